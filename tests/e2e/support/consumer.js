// A project outside the checkout that has installed the package, as a user's would.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { build, createServer } from 'vite';
import { ROOT } from '../../../scripts/setup/shell.js';
import { open, serve } from './browser.js';
import { cone, dracoCone } from './models.js';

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

/** Packs the package as the test runner has just built it, and returns the tarball's name. */
export function packInto(folder) {
  npm(ROOT, 'pack', '--ignore-scripts', '--pack-destination', folder);
  return readdirSync(folder).find((name) => /^birnam-.*\.tgz$/.test(name));
}

/** An empty project that has installed that tarball. */
export function packedProject() {
  const project = emptyProject();
  npm(project, 'install', '--offline', '--no-audit', `./${packInto(project)}`);
  return project;
}

/** The JavaScript blocks of one of the checkout's Markdown files. */
export function examplesIn(file) {
  return [...readFileSync(join(ROOT, file), 'utf8').matchAll(/^```js\r?\n(.*?)^```/gms)].map(([, code]) => code);
}

/** Writes a page that runs `code` with a `canvas`, and marks its body as done once the frame is on screen. */
export function writePage(folder, code, { importMap = true, size = [160, 90] } = {}) {
  const ending = `await birnam.device.queue.onSubmittedWorkDone();\ndocument.body.dataset.done = '';`;
  writeFileSync(join(folder, 'main.js'), `const canvas = document.querySelector('canvas');\n${code}\n${ending}`);
  const canvas = `<canvas width="${size[0]}" height="${size[1]}" style="display: block"></canvas>`;
  const html = `<!doctype html>${importMap ? IMPORT_MAP : ''}<body style="margin: 0">${canvas}<script type="module" src="./main.js"></script>`;
  writeFileSync(join(folder, 'index.html'), html);
}

/** Opens that page, and returns it once it is done. A failed `console.assert`, or a breach of its policy, fails the test. */
export async function runPage(t, browser, origin, size = [160, 90]) {
  const page = await open(t, browser, 'about:blank', { viewport: { width: size[0], height: size[1] } });
  const failed = new Promise((_, reject) => {
    page.on('pageerror', reject);
    page.on('console', (message) => {
      if (message.type() === 'assert') reject(new Error(`Assertion at ${JSON.stringify(message.location())}`));
      if (/Content.Security.Policy/.test(message.text())) reject(new Error(message.text()));
    });
  });
  await page.goto(origin);
  await Promise.race([failed, page.waitForSelector('body[data-done]')]);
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
    return serveBuilt(join(root, 'dist'));
  },
};

/** Serves what a bundler wrote, and nothing else of the project but the models that the docs name. */
export function serveBuilt(folder, routes, headers) {
  return serve({ '/': folder, '/tree.glb': cone(), '/oak.glb': dracoCone(), ...routes }, headers);
}
