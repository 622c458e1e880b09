// Where models come from, where they may reach, and the workers that decode them.

import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, open, serve } from './support/browser.js';
import { BIN, triangle } from './support/triangle.js';

const MODELS = process.env.BIRNAM_MODELS;

/** A server, open to every origin, that can redirect and stall, and that logs what it is asked for. */
async function startHost() {
  const requests = [];
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin);
    requests.push(pathname);
    response.setHeader('access-control-allow-origin', '*');
    if (pathname === '/redirect') return response.writeHead(302, { location: searchParams.get('to') }).end();
    if (pathname === '/stall') return response.write('{');
    if (pathname === '/huge') return response.writeHead(200, { 'content-length': 2 ** 31 }).write('glTF');
    if (pathname === '/models/tree.gltf') return response.end(triangle({ uri: searchParams.get('uri') }));
    if (pathname === '/models/a%20b.bin') return response.end(BIN);
    if (pathname === '/' || pathname === '/favicon.ico') return response.end('<!doctype html>');
    if (/^\/(birnam|support)\//.test(pathname)) {
      response.setHeader('content-type', 'text/javascript');
      return response.end(readFileSync(join(ROOT, pathname.startsWith('/birnam') ? 'dist' : 'tests/e2e', pathname)));
    }
    response.writeHead(404).end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  return {
    origin,
    requests,
    model: (uri) => `${origin}/models/tree.gltf?${new URLSearchParams({ uri })}`,
    redirect: (to) => `${origin}/redirect?${new URLSearchParams({ to })}`,
  };
}

const [home, other, browser] = await Promise.all([startHost(), startHost(), launch()]);

/** A page of `origin` with the helpers, and the package, from `packageOrigin` as `h`. */
async function openPage(t, origin = `${home.origin}/`, packageOrigin = '') {
  const page = await open(t, browser, origin);
  home.requests.length = other.requests.length = 0;
  await page.evaluate(async (from) => void (globalThis.h = await import(`${from}/support/decoding.js`)), packageOrigin);
  return page;
}

/* global h */
const load = (page, url) => page.evaluate((source) => h.outcome(source), url);

test('every kind of source loads, and bytes stay with their owner', async (t) => {
  const page = await openPage(t);
  const results = await page.evaluate(async (url) => {
    const bytes = new TextEncoder().encode(`  ${h.triangle()}`);
    const files = [new File([h.BIN], 'MESH.bin'), new File([h.triangle({ uri: 'data\\mesh.bin' })], 'tree.gltf')];
    const blob = new Blob([bytes]);
    const sources = [url, new URL(url), URL.createObjectURL(blob), blob, bytes.subarray(2), bytes.buffer, files];
    const pending = sources.map((source) => h.outcome(source));
    bytes.fill(0);
    return [...(await Promise.all(pending)), bytes.length > 0];
  }, home.model('a b.bin'));
  assert.deepEqual(results, [1, 1, 1, 1, 1, 1, 1, true]);
  assert.ok(!home.requests.some((path) => path.endsWith('codecs_bg.wasm')));
});

test('failures name their cause, and the next load works', async (t) => {
  const page = await openPage(t);
  assert.match(await load(page, '/gone.glb'), /^fetch-failed: .*gone\.glb.*404/);
  assert.match(await load(page, home.model('gone.bin')), /^fetch-failed: .*gone\.bin.*404/);
  assert.match(await load(page, '/'), /^invalid-file: .*HTML/);
  assert.match(await load(page, home.model('/')), /^invalid-file: .*HTML/);
  assert.match(await load(page, '/huge'), /^limit-exceeded/);
  assert.match(await load(page, 42), /^invalid-argument: `source`/);
  const alone = await page.evaluate(() => h.outcome(new Blob([h.triangle({ uri: 'models/a%20b.bin' })])));
  assert.match(alone, /^missing-file: .*a b\.bin/);
  // Arguments of the wrong shape make the job throw without a code, as a trap does.
  const crash = await page.evaluate(() => h.runJob('decodeModel', [[{}], []]).catch(({ code }) => code));
  assert.equal(crash, 'invalid-file');
  assert.equal(await load(page, home.model('a b.bin')), 1);
});

test('a model reaches only the origin that it came from', async (t) => {
  const page = await openPage(t);
  const [homeFile, otherFile] = [home, other].map(({ origin }) => `${origin}/models/a%20b.bin`);
  for (const uri of [otherFile, otherFile.replace('http:', ''), home.redirect(otherFile)]) {
    assert.match(await load(page, home.model(uri)), /^forbidden-uri/);
  }
  assert.match(await page.evaluate((uri) => h.outcome(new Blob([h.triangle({ uri })])), otherFile), /^forbidden-uri/);
  assert.deepEqual(other.requests, []);
  for (const uri of [homeFile, other.redirect(homeFile)]) {
    assert.match(await load(page, other.model(uri)), /^forbidden-uri/);
  }
  assert.equal(await load(page, home.redirect(other.model('a%20b.bin'))), 1);
  assert.ok(!home.requests.includes('/models/a%20b.bin'));
  assert.equal(await load(page, home.model(home.redirect(homeFile))), 1);
});

test('a resolver answers, passes or fails', async (t) => {
  const page = await openPage(t);
  const results = await page.evaluate(
    ([model, file]) => {
      const resolvers = [() => h.BIN, async () => file, () => fetch(file), () => undefined, () => Promise.reject('no')];
      return Promise.all(resolvers.map((resolve) => h.outcome(model, { resolve })));
    },
    [home.model('asset://mesh'), `${other.origin}/models/a%20b.bin`],
  );
  assert.deepEqual(results.slice(0, 3), [1, 1, 1]);
  assert.match(results[3], /^forbidden-uri/);
  assert.match(results[4], /^fetch-failed: .*asset:\/\/mesh/);
});

test('rare decoders are fetched once, when needed, and progress only rises', async (t) => {
  const page = await openPage(t);
  const { sizes, progress } = await page.evaluate(async () => {
    const canvas = new OffscreenCanvas(5, 3);
    canvas.getContext('2d').fillRect(0, 0, 2, 2);
    const image = new File([await canvas.convertToBlob({ type: 'image/webp' })], 'leaf.png');
    const files = [image, new File([h.triangle({ image: 'leaf.png' })], 'tree.gltf')];
    const progress = [];
    await h.decodeModel(files);
    const bytes = await h.decodeModel(files, { onProgress: (x) => progress.push(x) });
    return { sizes: h.header(bytes).image_sizes, progress };
  });
  assert.deepEqual(sizes, [[5, 3]]);
  assert.equal(home.requests.filter((path) => path.endsWith('codecs_bg.wasm')).length, 1);
  assert.ok(progress.length > 1 && progress.at(-1) === 1 && progress.every((x, i) => x > (progress[i - 1] ?? 0)));
});

test('aborting ends a fetch, a wait or a worker, and idle workers end', async (t) => {
  const page = await openPage(t);
  let [alive, most] = [0, 0];
  page.on('worker', (worker) => {
    most = Math.max(most, ++alive);
    worker.on('close', () => alive--);
  });
  const results = await page.evaluate(async (model) => {
    const controller = new AbortController();
    const { signal } = controller;
    const onProgress = () => controller.abort(new RangeError('enough'));
    const heavy = new Blob([h.triangle({ copies: 500_000 })]);
    const aborted = await Promise.all([
      h.outcome('/stall', { signal }),
      h.outcome(model, { signal, resolve: () => new Promise(() => {}) }),
      ...Array.from({ length: 12 }, () => h.outcome(heavy, { signal, onProgress })),
    ]);
    return [...new Set(aborted), await h.outcome(model)];
  }, home.model('a b.bin'));
  assert.deepEqual(results, ['RangeError: enough', 1]);
  assert.ok(most >= 1 && most <= 5, `${most} workers at once`);
  await Promise.all(page.workers().map((worker) => worker.waitForEvent('close')));
  assert.equal(alive, 0);
});

test('the package works from another origin, and inside a worker', async (t) => {
  const page = await openPage(t, `${home.origin}/`, other.origin);
  assert.equal(await load(page, home.model('a b.bin')), 1);
  const parts = await page.evaluate((origin) => {
    const script = `import * as h from '${origin}/support/decoding.js';
      postMessage(await h.growModel('rock', { seed: 1 }).then((bytes) => h.header(bytes).parts.length, String));`;
    const worker = new Worker(URL.createObjectURL(new Blob([script], { type: 'text/javascript' })), { type: 'module' });
    return new Promise((resolve) => (worker.onmessage = worker.onerror = (event) => resolve(event.data)));
  }, home.origin);
  assert.equal(parts, 1);
});

test('a dropped folder loads', async (t) => {
  const folder = join(ROOT, 'out', 'e2e', 'dropped');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(folder, 'data'), { recursive: true });
  writeFileSync(join(folder, 'tree.gltf'), triangle({ uri: 'data/mesh.bin' }));
  writeFileSync(join(folder, 'data', 'mesh.bin'), BIN);
  // More than the browser lists in one batch, and a decoy that only its folder tells apart.
  for (let i = 0; i < 120; i++) writeFileSync(join(folder, i ? `${i}.txt` : 'mesh.bin'), '');

  const page = await openPage(t);
  await page.evaluate(() => {
    addEventListener('dragover', (event) => event.preventDefault());
    globalThis.dropped = new Promise((resolve) => {
      addEventListener('drop', (event) => {
        event.preventDefault();
        resolve(h.filesFromDrop(event.dataTransfer));
      });
    });
  });
  const session = await page.context().newCDPSession(page);
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    const data = { items: [], files: [folder], dragOperationsMask: 1 };
    await session.send('Input.dispatchDragEvent', { type, x: 10, y: 10, data });
  }
  const result = await page.evaluate(async () => {
    const files = await globalThis.dropped;
    return [files.length, await h.outcome(files)];
  });
  assert.deepEqual(result, [122, 1]);
});

test('real models decode', { skip: !MODELS && 'BIRNAM_MODELS is not set' }, async (t) => {
  const page = await openPage(t, `${await serve({ '/models/': MODELS })}/blank.html`);
  const paths = readdirSync(MODELS, { recursive: true }).filter((path) => /\.(glb|gltf)$/.test(path));
  assert.ok(paths.length > 0);
  for (const path of paths) {
    const result = await load(page, `/models/${path}`);
    assert.ok(result > 0, `${path}: ${result}`);
  }
});
