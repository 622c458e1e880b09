// The parts of the pages that need no browser.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { unzipSync, zipSync } from 'three/addons/libs/fflate.module.js';
import { packProject, unpackProject } from '../../examples/editor/project.js';
import { ROOT } from '../../scripts/setup/shell.js';
import { placeUserModels } from '../../www/forest/placement.js';
import { bakeOptions, inFormUnits } from '../../www/lab/recipe.js';
import { bestOf, passingRange } from '../../www/lab/verdict.js';
import { adviceFor } from '../../www/shared/advice.js';
import { itemsOf } from '../../www/shared/items.js';
import { Pacer } from '../../www/shared/pacer.js';
import { plausibleScale } from '../../www/shared/sizes.js';
import { cone, redSky } from './support/models.js';

const fixture = (...path) => readFileSync(join(ROOT, 'tests', 'fixtures', ...path));
const V1 = fixture('editor', 'v1.landscape');

async function opened(bytes) {
  const project = await unpackProject(new File([bytes], 'my.landscape'));
  return Promise.all(
    project.models.map(async (kind) => ({ ...kind, file: Buffer.from(await kind.file.arrayBuffer()) })),
  );
}

test('a project with a byte changed opens as it was saved, or is refused by name', async () => {
  const [{ instances }] = await opened(V1);
  const tiny = { name: 'cone', scale: 2, warnings: ['Odd.'], file: new Blob(['glTF']) };
  const one = Object.entries(instances).map(([name, array]) => [name, array.slice(0, array.length / 16)]);
  const bytes = new Uint8Array(
    await (await packProject({ models: [{ ...tiny, instances: Object.fromEntries(one) }], sowings: [] })).arrayBuffer(),
  );
  const whole = await opened(bytes);
  assert.deepEqual(whole, [{ ...tiny, file: Buffer.from('glTF'), instances: Object.fromEntries(one) }]);
  // In steps that miss no name.
  for (let at = 0; at < bytes.length; at += 5) {
    const result = await opened(bytes.with(at, bytes[at] ^ 1)).catch((error) => error);
    if (result instanceof Error) assert.match(result.message, /^my\.landscape is .*damaged/);
    else assert.deepEqual(result, whole, `byte ${at}`);
  }
});

test('a project that was zipped again opens, and one that lacks something does not', async () => {
  const contents = unzipSync(V1);
  assert.deepEqual(await opened(zipSync({ ...contents, '.DS_Store': new Uint8Array(4) })), await opened(V1));
  const index = (json) => ({ 'landscape.json': Buffer.from(JSON.stringify(json)) });
  for (const [change, message] of [
    [{ '0/ids': undefined }, /lacks the ids of red cone/],
    [{ '1/positions': contents['1/positions'].slice(3) }, /the positions of ель are incomplete/],
    [index({ version: 1, palette: ['one'] }), /its palette lacks a model/],
    [index({ version: 4 }), /a newer editor/],
    [{ 'landscape.json': undefined }, /not a landscape/],
  ]) {
    const changed = Object.entries({ ...contents, ...change }).filter(([, bytes]) => bytes);
    await assert.rejects(opened(zipSync(Object.fromEntries(changed))), message);
  }
});

test('files are told by their content, alone, in a folder or in a zip', async () => {
  const [saved, model, png] = [fixture('v1', 'ring.glb'), cone(), Buffer.from('\x89PNG')];
  const told = async (files) => {
    const items = await itemsOf(Object.entries(files).map(([name, bytes]) => new File([bytes], name)));
    return items.map(({ kind, name, source }) => `${kind} ${name} ${source.length}`);
  };
  assert.deepEqual(await told({ 'a.bin': saved, 'b.impostor.glb': model, sky: redSky(), 'c.zip': V1 }), [
    'asset a 1',
    'model b 1',
    'sky sky 1',
    'landscape c 1',
  ]);
  const folder = { 'oak/scene.gltf': model, 'oak/bark.png': png, 'oak/._scene.gltf': png, 'fir/mine.glb': saved };
  assert.deepEqual(await told(folder), ['model oak 2', 'asset mine 1']);
  assert.deepEqual(await told({ 'all.zip': zipSync(folder) }), ['model oak 2', 'asset mine 1']);
  assert.deepEqual(await told({ 'elm.zip': zipSync({ 'scene.gltf': model, 'bark.png': png }) }), ['model elm 1']);
  assert.deepEqual(await told({ 'glb/ash.glb': model, 'gltf/ash.gltf': model }), ['model ash 1']);
  assert.deepEqual(await told({ 'tree.fbx': png, 'bark.png': png }), ['model tree 2']);
});

test('models keep a believable size, and are spaced by it', () => {
  const scale = (...sizes) => plausibleScale(sizes.map(([width, height]) => ({ width, height })));
  assert.deepEqual(
    [scale([5, 8]), scale([1, 0.4], [0.1, 0.1]), scale([500, 788]), scale([5e3, 8e3])],
    [1, 1, 0.01, 0.001],
  );
  assert.ok(0.06 * scale([0.04, 0.06]) > 5 && 0.04 * scale([0.04, 0.06]) <= 9);

  const guest = (width, height) => ({
    scale: 1,
    asset: { info: { bounds: { min: [0, 0, 0], max: [width, height, width] } } },
  });
  const [slim, broad, fern] = [guest(5, 12), guest(40, 12), guest(1, 0.5)];
  const mixed = placeUserModels([slim, broad, fern], { weight: 100, spacing: 7 });
  const [slimArea, broadArea] = mixed.canopy.map(({ rule }, i) => rule.weight * [5, 40][i] ** 2);
  assert.ok(mixed.spacing === 7 && broadArea < 3 * slimArea, 'a broad one covers little more ground');
  assert.deepEqual([mixed.floor.choices.length, mixed.floor.choices[0].asset], [1, fern.asset]);
  const alone = (...guests) => placeUserModels(guests, { weight: 0, spacing: 7 }).spacing;
  assert.deepEqual([alone(broad), alone(fern)], [36, 0.9]);
});

/** Ten seconds of a loop at 60 Hz, on a GPU whose finished frames are reported every `reportMs`. */
async function paced(t, { costMs, reportMs }) {
  let [now, frames, freeAt, longestMs, running] = [0, 0, 0, 0, []];
  const clock = t.mock.method(performance, 'now', () => now);
  const pacer = new Pacer();
  for (; now < 10_000; now++) {
    if (now % reportMs === 0) {
      for (const { endsAt, resolve } of running) if (endsAt <= now) resolve();
      running = running.filter(({ endsAt }) => endsAt > now);
      await Promise.resolve();
    }
    if (now % 16 !== 0 || !pacer.open) continue;
    freeAt = Math.max(freeAt, now) + costMs;
    [frames, longestMs] = [frames + 1, Math.max(longestMs, freeAt - now)];
    pacer.track(new Promise((resolve) => running.push({ endsAt: freeAt, resolve })));
  }
  clock.mock.restore();
  return { rate: frames / 10, longestMs };
}

test('a frame loop keeps its rate when frames are reported late, and stays close to a slow GPU', async (t) => {
  assert.ok((await paced(t, { costMs: 4, reportMs: 1 })).rate > 60);
  assert.ok((await paced(t, { costMs: 4, reportMs: 100 })).rate > 60);
  assert.ok((await paced(t, { costMs: 30, reportMs: 100 })).rate > 30);
  assert.ok((await paced(t, { costMs: 40, reportMs: 1 })).longestMs <= 120);
  assert.equal((await paced(t, { costMs: 500, reportMs: 1 })).longestMs, 500);
});

test('advice on WebGPU fits the device', () => {
  const advice = (userAgent, maxTouchPoints = 0, secure = true) =>
    adviceFor({ userAgent, maxTouchPoints }, secure).join();
  assert.match(advice('(X11; Linux x86_64) Chrome/140 Safari/537'), /enable-vulkan/);
  assert.doesNotMatch(advice('(Windows NT 10.0) Chrome/140 Safari/537'), /Linux/);
  assert.match(advice('(Linux; Android 10; K) Chrome/140 Mobile Safari/537', 5), /^Open .* Android 12 or later\.$/);
  assert.match(advice('(Macintosh) Version/18 Safari/605', 5), /iPadOS 26/);
  assert.match(advice('(Macintosh) Version/18 Safari/605'), /Safari 26/);
  assert.match(advice('(X11; Linux x86_64) Firefox/140'), /about:config/);
  assert.match(advice('(iPhone)', 5, false), /HTTPS/);
});

test("the lab names the sizes that pass, the best slot, and a field's own units", () => {
  const measured = (passPixels, ...errors) => ({
    passPixels,
    sizes: errors.map((visibility, i) => ({ pixels: 2 << i, visibility })),
  });
  assert.equal(passingRange(measured(10, 3.7, 3.7, 0.9, 1.5)), 'Passes for the mesh from 8 to 10 px, but not at 4');
  assert.equal(passingRange(measured(4, 0.5, 0.9)), 'Passes for the mesh up to at least 4 px');
  assert.equal(passingRange(measured(0, 2, 2)), 'Passes at no size measured');
  const entries = [measured(3, 0.9, 2), measured(3, 0.5, 2, 9), undefined].map((measurement) => ({ measurement }));
  assert.deepEqual([bestOf(entries), bestOf(entries.slice(1))], [entries[1], undefined]);

  assert.throws(() => bakeOptions('ring,views:-1'), /^RangeError: Views must be a whole number/);
  assert.throws(() => bakeOptions('budget,megabytes:0'), /Megabytes must be/);
  assert.equal(inFormUnits('`maxBytes` is too small. 123456 would do.'), 'The budget is too small. 0.13 MB would do.');
});
