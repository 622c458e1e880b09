// Pages in which the real three.js and Babylon.js can be imported, and checks of the colours that they draw.

import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../../scripts/setup/shell.js';
import { launch, runner, screenshot, serve } from './browser.js';
import { packedProject } from './consumer.js';

const imports = {
  birnam: '/birnam/index.js',
  'birnam/three': '/birnam/three.js',
  'birnam/three/webgl': '/birnam/three/webgl.js',
  'birnam/babylon': '/birnam/babylon.js',
  'birnam/controls': '/birnam/controls.js',
  three: '/node_modules/three/build/three.module.js',
  'three/webgpu': '/node_modules/three/build/three.webgpu.js',
  'three/tsl': '/node_modules/three/build/three.tsl.js',
  '@babylonjs/core/': '/node_modules/@babylonjs/core/',
};

export const IMPORT_MAP = `<script type="importmap">${JSON.stringify({ imports })}</script>`;
export const ROUTES = {
  '/birnam/': join(ROOT, 'js'),
  '/node_modules/': join(ROOT, 'node_modules'),
  '/saved/': join(ROOT, 'tests', 'fixtures', 'v1'),
  '/saved/v2/': join(ROOT, 'tests', 'fixtures', 'v2'),
};

/**
 * A `runner` whose pages can import the engines. Those keep state in their modules, so each body has a fresh one.
 * `three` and `babylon` name the folders of other versions in node_modules.
 */
export async function engineRunner(module, { three = 'three', babylon = '@babylonjs/core', routes } = {}) {
  const origin = await serve({
    ...ROUTES,
    '/node_modules/three/': join(ROOT, 'node_modules', three),
    '/node_modules/@babylonjs/core/': join(ROOT, 'node_modules', babylon),
    '/blank.html': Buffer.from(`<!doctype html>${IMPORT_MAP}<body>`),
    ...routes,
  });
  const context = await (await launch()).newContext();
  const folder = join(ROOT, 'out', 'e2e');
  mkdirSync(folder, { recursive: true });
  await context.exposeFunction('keepPicture', (name, url) =>
    writeFileSync(join(folder, `${name}.png`), url.split(',')[1], 'base64'),
  );
  const requests = new Set();
  context.on('request', (request) => requests.add(request));
  for (const event of ['requestfinished', 'requestfailed']) context.on(event, (request) => requests.delete(request));
  await context.exposeFunction('isFetching', () => requests.size > 0);
  const isComplaint = (message) =>
    /^(THREE|BJS)/.test(message.text()) &&
    message.type() !== 'log' &&
    // The clock is react-three-fiber's.
    !/context (lost|successfully)|^THREE.Clock/.test(message.text());
  return runner(context, origin, module, isComplaint).fresh;
}

/** A project outside the checkout that has installed the packed package, and has the checkout's engines. */
export function projectWithEngines() {
  const project = packedProject();
  for (const name of ['three', '@babylonjs', '@types', '@zip.js', 'idb-keyval']) {
    symlinkSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name), 'junction');
  }
  return project;
}

/** Waits for a page that draws in its own time to show a picture that passes a test. */
export async function screenshotWhen(page, name, passes) {
  for (let attempt = 0; attempt < 60; attempt++) {
    const picture = await screenshot(page, name);
    if (passes(picture)) return picture;
    await page.waitForTimeout(500);
  }
  assert.fail(`the page never showed "${name}". Its last picture is in out/e2e/`);
}
