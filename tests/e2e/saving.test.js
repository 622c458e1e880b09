import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { test } from 'node:test';
import validator from 'gltf-validator';
import { PNG } from 'pngjs';
import { ensureLavapipe } from '../../scripts/setup/graphics.js';
import { ensureRust } from '../../scripts/setup/rust.js';
import { output, ROOT } from '../../scripts/setup/shell.js';
import { kitRunner } from './support/browser.js';

const MODELS = process.env.BIRNAM_MODELS;
const FIXTURES = join(ROOT, 'tests', 'fixtures');
const OUT = join(ROOT, 'out', 'saving');
rmSync(OUT, { recursive: true, force: true });
mkdirSync(OUT, { recursive: true });

const page = `<!doctype html><script type="importmap">{"imports":{"birnam":"/birnam/index.js","three":"/three/build/three.module.js"}}</script>`;
const inBrowser = await kitRunner({
  '/blank.html': Buffer.from(page),
  '/fixtures/': FIXTURES,
  '/out/': OUT,
  '/three/': join(ROOT, 'node_modules', 'three'),
});

/** Runs the command that the native tests build. `cargo run` would build another, without their features. */
function birnam(...args) {
  ensureRust();
  const built = output('cargo', ['test', '--all-features', '--test=gpu', '--no-run', '--message-format=json']);
  const [, command] = /"kind":\["bin"\].*"executable":(".*?")/.exec(built);
  const options = { cwd: OUT, env: { ...process.env, ...ensureLavapipe() }, stdio: ['ignore', 'pipe', 'pipe'] };
  return JSON.parse(execFileSync(JSON.parse(command), [...args, '--json'], options));
}

/** Validates every .glb in a folder, and opens it in three.js. Gives the triangles that each shows there. */
async function checkAsGltf(t, folder, route) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.glb'));
  for (const name of names) {
    const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(join(folder, name))));
    assert.deepEqual(issues.messages.filter(({ severity }) => severity === 0).slice(0, 3), [], name);
  }
  writeFileSync(join(OUT, 'list.json'), JSON.stringify(names.map((name) => route + name)));
  return inBrowser(t, async () => {
    const { GLTFLoader } = await import('/three/examples/jsm/loaders/GLTFLoader.js');
    const { MeshoptDecoder } = await import('/three/examples/jsm/libs/meshopt_decoder.module.js');
    const triangles = {};
    for (const url of await (await fetch('/out/list.json')).json()) {
      triangles[url] = 0;
      const { scene } = await new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).loadAsync(url);
      scene.traverse(({ geometry }) => (triangles[url] += (geometry?.index.count ?? 0) / 3));
    }
    return triangles;
  });
}

test('the files of each version are valid glTF that shows the mesh or crossed cards', async (t) => {
  const triangles = await checkAsGltf(t, FIXTURES, '/fixtures/');
  assert.equal(Object.keys(triangles).length, 19);
  for (const folder of ['/fixtures/v1', '/fixtures/v2'])
    assert.deepEqual([triangles[`${folder}/hemi-octahedral.glb`], triangles[`${folder}/ring.glb`]], [252, 4]);
});

test('an asset comes back the same, compressed or not, and outlives its device', async (t) => {
  const seen = await inBrowser(t, async ({ oneGem, picture, failure, newDevice, middle }) => {
    const seen = { same: [], compressed: [] };
    for (const compress of [false, true]) {
      const { birnam, asset } = await oneGem({ compress });
      const [before, bytes] = [await picture(birnam), await asset.save({ mesh: !compress })];
      const loaded = await birnam.loadAsset(new Blob([bytes]));
      birnam.replaceAsset(asset, loaded);
      asset.dispose();
      seen.same.push(String(await picture(birnam)) === String(before), String(await loaded.save()) === String(bytes));
      seen.compressed.push(loaded.info.compressed);
      if (compress) {
        await birnam.setDevice(await newDevice());
        seen.withoutBc = [await middle(birnam), loaded.info.compressed, loaded.info.meshBytes];
        seen.cutShort = await failure(() => birnam.loadAsset(bytes.slice(0, -9)));
        const files = await loaded.exportAtlas({ name: 'gem' });
        seen.names = files.map(({ name }) => name).join(' ');
        seen.albedo = [...new Uint8Array(await files[0].arrayBuffer())];
      }
      birnam.dispose();
    }
    return seen;
  });
  assert.deepEqual(seen.same, [true, true, true, true]);
  assert.deepEqual([...seen.compressed, ...seen.withoutBc], [false, true, 'red', false, 0]);
  assert.match(seen.cutShort, /^invalid-file: .*cut short/);
  assert.equal(seen.names, 'gem.albedo.png gem.normal.png gem.material.png gem.emission.png gem.json');
  const { width, height, data } = PNG.sync.read(Buffer.from(seen.albedo));
  assert.deepEqual([width, height, data[4 * (8 * width + 8) + 3]], [9 * 16, 16, 255]);
});

test('a save and an export finish though the asset is disposed at once', async (t) => {
  const seen = await inBrowser(t, async ({ Birnam, bakeGem }) => {
    const birnam = await Birnam.create();
    const asset = await bakeGem(birnam);
    const work = [asset.save(), asset.exportAtlas()];
    asset.dispose();
    const [bytes, files] = await Promise.all(work);
    return [(await birnam.loadAsset(bytes)).info.tiles, files.length];
  });
  assert.deepEqual(seen, [9, 5]);
});

test('files pass from the browser to the command line and back', async (t) => {
  const saved = await inBrowser(t, async ({ oneGem }) => [...(await (await oneGem()).asset.save())]);
  writeFileSync(join(OUT, 'gem.glb'), Buffer.from(saved));
  const [{ coverage }] = birnam('measure', 'gem.glb', '--directions', '1', '--sizes', '8').sizes;
  assert.ok(Math.abs(coverage - 1) < 0.3, `its coverage is ${coverage}`);

  // A saved asset is a model too.
  assert.equal(birnam('bake', 'gem.glb', '--out', 'baked', '--views', '3', '--tile-size', '16').failed, 0);
  const triangles = await checkAsGltf(t, join(OUT, 'baked'), '/out/baked/');
  assert.equal(triangles['/out/baked/gem.impostor.glb'], 8);
  const shown = await inBrowser(t, async ({ oneGem, middle }) => {
    const { birnam, asset } = await oneGem();
    birnam.replaceAsset(asset, await birnam.loadAsset('/out/baked/gem.impostor.glb'));
    return middle(birnam);
  });
  assert.equal(shown, 'red');
});

test('every real model bakes, to valid glTF', { skip: !MODELS && 'BIRNAM_MODELS is not set' }, async (t) => {
  const { baked, failed } = birnam('bake', resolve(MODELS), '--out', 'real', '--views', '3', '--tile-size', '16');
  assert.ok(baked > 0 && failed === 0);
  birnam('inspect', 'real');
  const triangles = Object.values(await checkAsGltf(t, join(OUT, 'real'), '/out/real/'));
  assert.ok(triangles.length === baked && triangles.every((count) => count > 0));
});

test('the cache spares a second bake, keeps to its size, and fails only into baking', async (t) => {
  const seen = await inBrowser(t, async ({ Birnam, gem, TINY, FRONT, middle }) => {
    const birnam = await Birnam.create({ cache: { name: 'test', maxBytes: 1.4e6 } });
    const store = await caches.open('test');
    const bake = async (color, options = TINY) => {
      const model = await birnam.createModel(gem(color));
      const baking = birnam.bake(model, options);
      model.dispose();
      return baking;
    };
    const origins = async (...bakes) => {
      const found = [];
      for (const [color, options] of bakes) found.push((await bake(color, options)).info.origin);
      return found.join(' ');
    };
    const [red, green, blue] = [
      [1, 0, 0],
      [0, 1, 0],
      [0, 0, 1],
    ];
    const seen = { keyed: await origins([red], [red], [green], [red, { ...TINY, views: 2 }], [red]) };
    birnam.add(await bake(green), { positions: [0, 0, 0] });
    birnam.configure({ representation: 'impostor' });
    birnam.setCamera(FRONT);
    seen.shown = await middle(birnam);
    // Each takes a third of a megabyte, so a fifth pushes the first out.
    seen.capped = [await origins([blue], [[1, 1, 0]], [green], [red]), (await store.keys()).length];

    const request = (await store.keys()).at(-1);
    const stored = await store.match(request);
    const bytes = new Uint8Array(await stored.arrayBuffer());
    bytes[bytes.length >> 1] ^= 1;
    await store.put(request, new Response(bytes, { headers: stored.headers }));
    seen.damaged = await origins([red], [red]);
    Cache.prototype.put = () => Promise.reject(new DOMException('Full', 'QuotaExceededError'));
    seen.full = await origins([[0, 1, 1]], [[0, 1, 1]]);
    caches.open = () => Promise.reject(new DOMException('Denied', 'SecurityError'));
    seen.denied = await origins([red]);
    return seen;
  });
  assert.deepEqual(seen, {
    keyed: 'bake cache bake bake cache',
    shown: 'green',
    capped: ['bake bake cache bake', 4],
    damaged: 'bake cache',
    full: 'bake bake',
    denied: 'bake',
  });
});

test('a deferred cache stores a bake later, as it was baked, unless it has been disposed', async (t) => {
  const seen = await inBrowser(t, async ({ Birnam, gem, TINY }) => {
    const birnam = await Birnam.create({ cache: { name: 'deferred', deferred: true } });
    const store = await caches.open('deferred');
    const [red, green] = await Promise.all([birnam.createModel(gem([1, 0, 0])), birnam.createModel(gem([0, 1, 0]))]);
    (await birnam.bake(green, TINY)).dispose();
    const asset = await birnam.bake(red, TINY);
    const baked = asset.info.switchPixels;
    asset.setSwitchPixels(2 * baked);
    const atOnce = (await store.keys()).length;
    while ((await store.keys()).length === 0) await new Promise((resolve) => setTimeout(resolve, 50));
    const [again, other] = [await birnam.bake(red, TINY), await birnam.bake(green, TINY)];
    await birnam.settled();
    const [origins, settled] = [[again.info.origin, other.info.origin], (await store.keys()).length];
    return { atOnce, origins, ratio: again.info.switchPixels / baked, settled };
  });
  assert.deepEqual(seen, { atOnce: 0, origins: ['cache', 'bake'], ratio: 1, settled: 2 });
});
