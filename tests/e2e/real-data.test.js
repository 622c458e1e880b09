// Images, meshes, streams and sets of cells as JavaScript gives them. What the engine makes of them is tested natively.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { PNG } from 'pngjs';
import { ROOT } from '../../scripts/setup/shell.js';
import { kitRunner } from './support/browser.js';

/** A PNG of 2 × 2 equal pixels. */
function png(pixel, options) {
  const data = (options?.bitDepth === 16 ? Uint16Array : Uint8Array).from(Array(4).fill(pixel).flat());
  return PNG.sync.write({ width: 2, height: 2, data: Buffer.from(data.buffer) }, options);
}

const run = await kitRunner({
  '/three/': join(ROOT, 'node_modules', 'three', 'build'),
  '/deep.png': png([12345], { bitDepth: 16, colorType: 0, inputColorType: 0, inputHasAlpha: false }),
  '/splat.png': png([128, 200, 64, 0]),
});

test('an image keeps its depth and the colour under its alpha, in every form and every place that takes one', async (t) => {
  const { heights, failures, terrain, model } = await run(t, async ({ oneGem, failure, middle, TINY }) => {
    const { birnam, asset } = await oneGem();
    const area = [0, 0, 10, 10];
    const heightOn = async (field) => {
      const ids = await birnam.scatter({ assets: [asset], spacing: 5, area, ground: { area, ...field } });
      return ids.length > 0 ? Math.round(birnam.read(ids)[0].transforms.positions[1]) : 'none';
    };
    const [deep, splat] = await Promise.all(['/deep.png', '/splat.png'].map(async (url) => (await fetch(url)).blob()));
    const [element, revoked] = ['/deep.png', URL.createObjectURL(splat)].map((src) =>
      Object.assign(new Image(), { src }),
    );
    await Promise.all([element.decode(), revoked.decode()]);
    URL.revokeObjectURL(revoked.src);
    const canvas = new OffscreenCanvas(2, 2);
    Object.assign(canvas.getContext('2d'), { fillStyle: 'rgb(128 200 0)' }).fillRect(0, 0, 2, 2);
    const green = { channel: 'g', range: [0, 255] };
    const heights = [];
    for (const field of [
      { image: deep, range: [0, 65535] },
      { image: element, range: [0, 65535] },
      { image: deep, noData: 12345 },
      { image: deep, classes: [7, 12345] },
      { image: splat, ...green },
      { image: revoked, ...green },
      { image: await createImageBitmap(splat, { premultiplyAlpha: 'none' }), ...green },
      { image: await canvas.convertToBlob({ type: 'image/webp', quality: 1 }), ...green },
      { image: canvas, encoding: 'terrarium' },
      { values: Int16Array.of(-1, -1, -1, -1), columns: 2, noData: -1 },
    ]) {
      heights.push(await heightOn(field));
    }
    const huge = { values: new Uint8Array(8192 * 2050), columns: 8192 };
    const bad = [{ image: deep.slice(0, 50) }, { image: new Blob(['text']) }, { image: splat, encoding: 'srtm' }];
    const failures = await Promise.all([...bad, huge].map((field) => failure(() => heightOn(field))));
    await birnam.setTerrain({ ground: { image: deep, area, range: [0, 65535] }, color: splat });
    const terrain = Math.round(birnam.heightAt(5, 5));

    // An opaque material ignores alpha, so its texture's colour must have survived under it.
    await birnam.setTerrain(null);
    birnam.clear();
    const material = { baseColor: [0, 1, 0, 1], baseColorTexture: splat, unlit: true, doubleSided: true };
    const parts = [{ positions: [-9, -9, 0, 9, -9, 0, 0, 9, 0], uvs: [0, 0, 1, 0, 0, 1], material }];
    birnam.add(await birnam.bake(await birnam.createModel({ parts }), TINY), { positions: [0, 0, 0] });
    birnam.configure({ representation: 'mesh' });
    return { heights, failures, terrain, model: await middle(birnam) };
  });
  assert.deepEqual([...heights, terrain], [12345, 12345, 'none', 1, 200, 200, 200, 200, 200, 'none', 12345]);
  assert.match(model, /^(green|0,(19|20)\d,0,255)$/);
  const expected = [
    /^invalid-file: In `ground`/,
    /^invalid-argument: In `ground`/,
    /`encoding`/,
    /^limit-exceeded: In `ground`/,
  ];
  failures.forEach((message, index) => assert.match(message, expected[index]));
});

test('what is past a limit is refused before it is copied', async (t) => {
  const { codes, grown } = await run.fresh(t, async ({ oneGem, failure }) => {
    const { birnam, asset } = await oneGem();
    const { memory } = await (await import('/birnam/wasm/birnam.js')).default();
    const [before, area] = [memory.buffer.byteLength, [0, 0, 9, 9]];
    const bytes = new Uint8Array(3 * 12_000_001);
    const ground = { values: [0, 0, 0, 0], columns: 2, area };
    const scatter = (options) => birnam.scatter({ assets: [asset], spacing: 5, area, ...options });
    const failures = await Promise.all(
      [
        () => scatter({ mask: { values: bytes.subarray(0, 5000 * 5000), columns: 5000, area } }),
        () => scatter({ area: { outline: Array(1e6).fill([0, 0]) } }),
        () => scatter({ erased: new Int32Array(4e6) }),
        () => birnam.setTerrain({ heights: bytes.subarray(0, 5000 * 5000), size: 9 }),
        () => birnam.setTerrain({ ground, color: { width: 9000, height: 1000, data: bytes.subarray(0, 36e6) } }),
        () => birnam.add(asset, { positions: bytes }),
        () => birnam.restore([{ asset, ids: [], transforms: { positions: bytes } }]),
      ].map(failure),
    );
    return { codes: failures.map((message) => message.split(':')[0]), grown: memory.buffer.byteLength - before };
  });
  assert.deepEqual(codes, Array(7).fill('limit-exceeded'));
  assert.ok(grown < 1e6, `wasm memory grew by ${grown} bytes`);
});

test('groundOf reads the surface that three.js draws, in the worker or on the spot', async (t) => {
  const { tops, same, failures } = await run(t, async ({ oneGem, failure }) => {
    const [THREE, { groundOf }] = await Promise.all([
      import('/three/three.core.js'),
      import('/birnam/hosts/three/ground.js'),
    ]);
    const { birnam, asset } = await oneGem();
    const frame = Object.assign(new THREE.Object3D().translateY(-100), { birnam });
    const plane = () => new THREE.PlaneGeometry(8, 8, 4, 4).rotateX(-Math.PI / 2);
    const at = (y, object = new THREE.Mesh(plane())) => object.translateY(y);
    const displaced = (map) =>
      new THREE.Mesh(
        plane(),
        new THREE.MeshStandardMaterial({ displacementMap: map, displacementScale: 10, displacementBias: 1 }),
      );
    const canvas = new OffscreenCanvas(1, 2);
    Object.assign(canvas.getContext('2d'), { fillStyle: 'red' }).fillRect(0, 0, 1, 1);
    const instanced = new THREE.InstancedMesh(plane(), undefined, 2);
    [3, 7].forEach((y, index) => instanced.setMatrixAt(index, new THREE.Matrix4().makeTranslation(0, y, 0)));
    const batched = new THREE.BatchedMesh(3, 99, 999);
    const geometry = batched.addGeometry(plane());
    [9, 4, 8].forEach((y) =>
      batched.setMatrixAt(batched.addInstance(geometry), new THREE.Matrix4().makeTranslation(0, y, 0)),
    );
    batched.deleteInstance(0).setVisibleAt(2, false);
    const objects = [
      displaced(new THREE.CanvasTexture(canvas)),
      displaced(new THREE.DataTexture(Float32Array.of(0.5, 0.2), 1, 2, THREE.RedFormat, THREE.FloatType)),
      instanced,
      batched,
      at(2).add(Object.assign(at(5), { visible: false })),
      new THREE.LOD().addLevel(Object.assign(at(1), { visible: false }), 0).addLevel(at(6), 50),
    ];
    const tops = objects.map((object) => {
      const { values } = groundOf(object, frame, { spacing: 2 });
      return [values[0], values.at(-1)].map((y) => Math.round(y - 100));
    });
    const plant = async (ground) =>
      String(
        birnam.read(await birnam.scatter({ assets: [asset], spacing: 2, area: [-4, -4, 4, 4], ground }))[0].transforms
          .positions,
      );
    const [lazy, read] = [0, 1].map(() => groundOf(objects[0], frame, { spacing: 1 }));
    const failures = [
      await failure(() => plant(groundOf(new THREE.Mesh(new THREE.PlaneGeometry()), frame, {}))),
      await failure(() => groundOf(displaced(new THREE.Texture()), frame, {})),
    ];
    return { tops, same: (await plant(lazy)) === (await plant({ ...read })), failures };
  });
  assert.deepEqual(tops.map(String), ['11,1', '3,6', '7,7', '4,4', '2,2', '1,1']);
  assert.ok(same);
  assert.match(failures.join('|'), /^invalid-argument: .*face up.*\|invalid-argument: .*`displacementMap`/);
});

test("a stream announces a tile before it goes, and the user's code may do anything meanwhile", async (t) => {
  const { log, left } = await run(t, async ({ oneGem }) => {
    const { birnam, asset, ids: own } = await oneGem();
    const load = (x) => [{ asset, ...(x === 2 && { ids: own }), transforms: { positions: [10 * x, 0, 0] } }];
    const stream = await birnam.stream({ area: [0, 0, 90, 10], reach: 1, tiles: { size: 10, maxTiles: 1, load } });
    const log = [];
    let settle;
    for (const type of ['tileload', 'tileunload', 'tileerror']) {
      birnam.addEventListener(type, (event) => {
        event.preventDefault();
        const where = event.ids ? birnam.read(event.ids)[0].transforms.positions[0] : event.error.code;
        log.push(`${type} ${event.tile.x} ${where} ${event.stream === stream || 'cover'}`);
        if (type !== 'tileunload') settle();
      });
    }
    const visit = (x) => {
      birnam.setCamera({ position: [x, 1, 5], target: [x, 1, 0], fovY: 40 });
      birnam.render();
      return new Promise((resolve) => (settle = resolve));
    };
    for (const x of [5, 15, 25]) await visit(x);
    const left = [birnam.has(own)[0], birnam.read()[0].ids.length];
    birnam.clear();
    await visit(15);
    birnam.addEventListener('tileunload', () => (stream.dispose(), settle()));
    await visit(35);

    // A field may call the Birnam, and dispose of its own cover.
    const rules = [{ altitude: [-1, 1] }];
    await birnam.scatter({ assets: [asset], spacing: 5, count: 4, rules, ground: (x, z) => birnam.heightAt(x, z) });
    const tiles = { size: 99, samples: 2, load: () => ({ mask: () => (cover.dispose(), settle(), 1) }) };
    const cover = await birnam.cover({ assets: [asset], spacing: 5, area: [0, 0, 99, 99], tiles });
    await visit(5);
    cover.dispose();
    return { log, left: [...left, birnam.read()[0].ids.length, birnam.covers.length] };
  });
  const expected = ['load 0 0', 'unload 0 0', 'load 1 10', 'error 2 in-use', 'load 1 10', 'unload 1 10'];
  assert.deepEqual(
    log,
    expected.map((entry) => `tile${entry} true`),
  );
  assert.deepEqual(left, [1, 2, 4, 0]);
});

test('a slow field can be aborted at once, and a cover keeps the terrain of the moment of its call', async (t) => {
  const { reason, calls, heights } = await run(t, async ({ oneGem }) => {
    const { birnam, asset } = await oneGem();
    const [options, controller] = [{ assets: [asset], spacing: 5, area: [0, 0, 320, 320] }, new AbortController()];
    let calls = 0;
    const mask = () => {
      for (const start = performance.now(); performance.now() - start < 0.5;);
      if (++calls === 1) controller.abort();
      return 1;
    };
    const reason = await birnam.scatter({ ...options, mask, signal: controller.signal }).catch(({ name }) => name);
    const image = { width: 2, height: 2, data: new Uint8Array(16).fill(255) };
    const heights = [];
    for (const [before, after] of [
      [{ height: 7 }, null],
      [null, { height: 9 }],
    ]) {
      await birnam.setTerrain(before);
      const masked = { ...options, mask: { image, area: options.area } };
      const [ids, cover] = await Promise.all([birnam.scatter(masked), birnam.cover(masked), birnam.setTerrain(after)]);
      heights.push(
        birnam.read(ids)[0].transforms.positions[1],
        cover.query({ center: [0, 0, 0], radius: 30 })[0].position[1],
      );
    }
    return { reason, calls, heights };
  });
  assert.deepEqual([reason, calls <= 128, heights], ['AbortError', true, [7, 7, 0, 0]]);
});

test("a cover's edit, a new cover and a tile upload only their own data", async (t) => {
  const found = await run(t, async ({ oneGem, record, failure }) => {
    const { birnam, asset } = await oneGem();
    const area = [-900, -900, 900, 900];
    const erased = Int32Array.from(
      { length: 4 * 10_000 },
      (_, i) => [10 + ((i >> 2) % 100), 10 + Math.floor(i / 400), -1, -1][i & 3],
    );
    const ground = { values: new Float32Array(512 * 512), columns: 512, area };
    const cover = await birnam.cover({ assets: [asset], spacing: 3, area, ground, erased });
    const color = birnam.device.createTexture({ size: [32, 32], format: 'rgba8unorm', usage: 16 });
    const frame = () =>
      record(() => birnam.render({ color })).calls.filter((call) => /draw|dispatch/.test(call)).length;
    let bytes = 0;
    const { queue } = birnam.device;
    queue.writeBuffer = (...args) => {
      bytes += args[2].byteLength;
      GPUQueue.prototype.writeBuffer.apply(queue, args);
    };
    const uploaded = async (work) => {
      bytes = 0;
      await work();
      return bytes;
    };
    const trees = cover.query({ center: [-20, 0, -20], radius: 9 });
    let arrive;
    const tiles = { size: 100, samples: 2, maxTiles: 1, load: () => new Promise((resolve) => (arrive = resolve)) };
    const uploads = [
      await uploaded(() => cover.restore(cover.erase({ center: [0, 0, 0], radius: 9 }))),
      await uploaded(() => cover.select(trees)),
      await uploaded(() => cover.select(null)),
      await uploaded(() => birnam.cover({ assets: [asset], spacing: 3, area: [300, 300, 400, 400], tiles })),
    ];
    birnam.setEnvironment({ shadows: true });
    for (let i = 0; i < 3 || !arrive; i++) await new Promise((resolve) => setTimeout(resolve, 0, frame()));
    const still = frame();
    uploads.push(
      await uploaded(() => new Promise((resolve) => birnam.addEventListener('tileload', resolve, arrive({})))),
    );
    const afterTile = frame();
    delete queue.writeBuffer;

    // Every form of a set of cells names the same ones.
    const forms = [
      trees,
      trees.map(({ cell }) => cell),
      birnam.cellsOf(cover.take({ center: [-20, 0, -20], radius: 9 })),
    ];
    const sets = [...forms, [...forms[2]], [forms[2], trees[0]]].map(
      (cells) => ((cover.erased = cells), String(cover.erased)),
    );
    return {
      uploads,
      calls: [still, afterTile],
      sets: new Set(sets).size,
      bad: await failure(() => cover.select([1, 2, 3])),
    };
  });
  // The first cover's raster is 1 MB, and its table of erased cells half that.
  assert.ok(
    found.uploads.every((bytes) => bytes > 0 && bytes < 12_000),
    String(found.uploads),
  );
  assert.ok(found.calls[1] <= found.calls[0], String(found.calls));
  assert.deepEqual([found.sets, found.bad.slice(0, 25)], [1, 'invalid-argument: `cells`']);
});
