// A project outside the checkout that has installed the package, as a user's would.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { build, createServer } from 'vite';
import { ROOT } from '../../../scripts/setup/shell.js';
import { open, screenshot, serve } from './browser.js';
import { cone } from './models.js';
import { isGreen, share } from './pixels.js';

const IMPORT_MAP = '<script type="importmap">{ "imports": { "birnam": "./node_modules/birnam/js/index.js" } }</script>';

export function npm(cwd, ...args) {
  const { npm_execpath: script } = process.env;
  // The settings of the npm that runs the tests would point this one at the checkout.
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(config_local_prefix|package|command)/.test(name)),
  );
  const result = spawnSync(script ? process.execPath : 'npm', [...(script ? [script] : []), ...args], {
    cwd,
    env,
    encoding: 'utf8',
  });
  assert.equal(result.status, 0, result.stderr);
  return result.stdout;
}

export function emptyProject() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'birnam-')));
  after(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  return folder;
}

/** The JavaScript blocks of one of the checkout's Markdown files. */
export function examplesIn(file) {
  return [...readFileSync(join(ROOT, file), 'utf8').matchAll(/^```js\r?\n(.*?)^```/gms)].map(([, code]) => code);
}

/** Writes a page that runs `code` with a `canvas`, and sets its title to "done" once the frame is on screen. */
export function writePage(folder, code, { importMap = true, size = [160, 90] } = {}) {
  const ending = `await birnam.device.queue.onSubmittedWorkDone();\ndocument.title = 'done';`;
  writeFileSync(join(folder, 'main.js'), `const canvas = document.querySelector('canvas');\n${code}\n${ending}`);
  const canvas = `<canvas width="${size[0]}" height="${size[1]}" style="display: block"></canvas>`;
  const html = `<!doctype html>${importMap ? IMPORT_MAP : ''}<body style="margin: 0">${canvas}<script type="module" src="./main.js"></script>`;
  writeFileSync(join(folder, 'index.html'), html);
}

/** Opens that page, and returns it once it is done. A failed `console.assert` fails the test. */
export async function runPage(t, browser, origin, size = [160, 90]) {
  const page = await open(t, browser, 'about:blank', { viewport: { width: size[0], height: size[1] } });
  const failed = new Promise((_, reject) => {
    page.on('pageerror', reject);
    page.on(
      'console',
      (message) =>
        message.type() === 'assert' && reject(new Error(`Assertion at ${JSON.stringify(message.location())}`)),
    );
  });
  await page.goto(origin);
  await Promise.race([failed, page.waitForFunction(() => document.title === 'done', null, { polling: 200 })]);
  return page;
}

/** Ways to serve a project. Each resolves to an origin. */
export const SERVERS = {
  'without a bundler': (t, root) => serve({ '/': root }),
  async "under Vite's development server"(t, root) {
    const server = await createServer({ root, logLevel: 'warn', server: { host: '127.0.0.1', port: 0 } });
    t.after(() => server.close());
    return (await server.listen()).resolvedUrls.local[0];
  },
  async 'built by Vite'(t, root) {
    await build({ root, logLevel: 'error' });
    return serve({ '/': join(root, 'dist'), '/tree.glb': cone() });
  },
};

/** Runs the reference's first example in an installed project, and checks that it draws a forest. */
export async function checkFirstExample(t, browser, project, way) {
  writeFileSync(join(project, 'tree.glb'), cone());
  writePage(project, examplesIn('docs/api.md')[0], { importMap: way === 'without a bundler' });
  const picture = await screenshot(await runPage(t, browser, await SERVERS[way](t, project)), 'installed');
  assert.ok(share(picture, [0.6, 0.8], isGreen) > 0.5);
  assert.equal(share(picture, [0, 0.3], isGreen), 0);
}
