import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kitRunner } from './support/browser.js';

const inBrowser = await kitRunner();

test('edits show in the picture, and read and restore undo them', async (t) => {
  const seen = await inBrowser(t, async ({ oneGem, bakeGem, middle, FLAGS }) => {
    const { birnam, asset, ids } = await oneGem();
    const seen = { added: await middle(birnam) };
    birnam.render();
    const hit = await birnam.pick(0.5, 0.5);
    seen.picked = [hit.id === ids[0], Math.round(hit.position[1]), await birnam.pick(0.05, 0.05)];

    birnam.setFlags(ids, { hidden: true });
    seen.hidden = [await middle(birnam), birnam.read(ids)[0].flags[0] === FLAGS.hidden];
    birnam.setFlags(ids, { hidden: false });
    const saved = birnam.read();
    birnam.update(ids, { positions: new Float64Array([100_000.001, 0, 0]) });
    seen.moved = [await middle(birnam), birnam.read()[0].transforms.positions[0]];
    seen.near = [0, 100_000].map((x) => birnam.query({ center: [x, 0, 0], radius: 1 }).length);
    birnam.remove(ids);
    await birnam.restore(saved);
    seen.restored = [await middle(birnam), birnam.read()[0].ids[0] === ids[0], saved[0].asset === asset];

    const cyan = await bakeGem(birnam, [0, 1, 1]);
    birnam.replaceAsset(asset, cyan);
    asset.dispose();
    birnam.setTint(ids, [1, 0, 1]);
    seen.replaced = [await middle(birnam), cyan.info.instances, asset.gpuBytes];
    return seen;
  });
  assert.deepEqual(seen, {
    added: 'red',
    picked: [true, 1, null],
    hidden: ['nothing', true],
    moved: ['nothing', 100_000.001],
    near: [0, 1],
    restored: ['red', true, true],
    replaced: ['blue', 1, 0],
  });
});

test('a seeded sequence of edits gives the picture of its end state built afresh', async (t) => {
  const { edited, fresh, counts } = await inBrowser(t, async ({ Birnam, bakeGem, newDevice, picture }) => {
    let seed = 7;
    const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
    const between = (low, high, length) => Array.from({ length }, () => low + (high - low) * random());
    const pose = () => ({ positions: between(-14, 14, 3), rotations: between(-1, 1, 4), scales: between(0.7, 1.6, 3) });
    const device = await newDevice();
    const start = async () => {
      const birnam = await Birnam.create({ device });
      birnam.configure({ representation: 'impostor' });
      birnam.setCamera({ position: [0, 20, 34], target: [0, 0, 0], fovY: 50 });
      return { birnam, assets: [await bakeGem(birnam, [1, 1, 0]), await bakeGem(birnam, [0, 1, 1])] };
    };

    // The end state is kept here too, so that it does not depend on `read`.
    const { birnam, assets } = await start();
    const kept = new Map();
    let saved = () => {};
    const add = () => {
      const entry = { kind: Math.floor(2 * random()), pose: pose(), tint: [1, 1, 1], hidden: false };
      kept.set(birnam.add(assets[entry.kind], entry.pose)[0], entry);
    };
    const edits = [
      add,
      (id, entry) => birnam.update([id], (entry.pose = pose())),
      (id, entry) => birnam.setTint([id], (entry.tint = between(0.2, 1, 3))),
      (id, entry) => birnam.setFlags([id], { hidden: (entry.hidden = !entry.hidden) }),
      (id, entry) => {
        const groups = birnam.read([id]);
        birnam.remove([id]);
        kept.delete(id);
        saved = () => birnam.restore(groups).then(() => kept.set(id, entry) && (saved = () => {}));
      },
      () => saved(),
    ];
    Array.from({ length: 130 }, add);
    for (let step = 0; step < 600; step++) {
      await edits[Math.floor(edits.length * random())](...[...kept][Math.floor(kept.size * random())]);
      if (step % 60 === 0) birnam.renderLayer({ width: 16, height: 16, output: 'color' });
    }

    const other = await start();
    for (const { kind, pose, tint, hidden } of kept.values()) {
      const ids = other.birnam.add(other.assets[kind], pose);
      other.birnam.setTint(ids, tint);
      other.birnam.setFlags(ids, { hidden });
    }
    const counts = [kept.size, (await birnam.stats()).instances];
    return { edited: await picture(birnam, 96), fresh: await picture(other.birnam, 96), counts };
  });
  assert.equal(counts[1], counts[0]);
  assert.ok(edited.filter((value, index) => index % 4 === 3 && value > 128).length > 1000);
  assert.deepEqual(
    edited.filter((value, index) => Math.abs(value - fresh[index]) > 2),
    [],
  );
});

test('bad arguments are refused by name, and change nothing', async (t) => {
  const { failures, unchanged } = await inBrowser(t, async ({ Birnam, oneGem, gem, failure, FRONT }) => {
    const { birnam, asset, ids } = await oneGem();
    const foreign = (await oneGem({ device: birnam.device })).asset;
    const [model, disposed] = [await birnam.createModel(gem()), await birnam.createModel(gem())];
    disposed.dispose();
    const taken = new OffscreenCanvas(1, 1);
    taken.getContext('2d');
    const scatter = (options) => birnam.scatter({ assets: [asset], count: 10, spacing: 1, ...options });
    const part = (fields) => birnam.createModel({ parts: [{ ...gem().parts[0], ...fields }] });
    const state = () => JSON.stringify([birnam.read(), birnam.settings, birnam.environment]);
    const before = state();

    const cases = [
      ['invalid-argument', 'positions', () => birnam.add(asset, { positions: [0, NaN, 0] })],
      ['invalid-argument', 'positions', () => birnam.add(asset, { positions: [0, 0] })],
      ['invalid-argument', 'positions', () => birnam.add(asset, {})],
      ['invalid-argument', 'scale', () => birnam.add(asset, { positions: [0, 0, 0], scale: [1, 1, 1] })],
      ['invalid-argument', 'asset', () => birnam.add(foreign, { positions: [0, 0, 0] })],
      ['invalid-argument', 'rotations', () => birnam.update(ids, { positions: [5, 5, 5], rotations: [0, 0, 1] })],
      ['invalid-argument', 'ids', () => birnam.remove([-1])],
      ['invalid-argument', 'ids', () => birnam.remove(String(ids[0]))],
      ['unknown-id', 'ids', () => birnam.remove([ids[0], 999])],
      ['invalid-argument', 'tints', () => birnam.setTint(ids, [3, 0, 0])],
      ['invalid-argument', 'visible', () => birnam.setFlags(ids, { hidden: true, visible: true })],
      ['invalid-argument', 'groups', () => birnam.restore({})],
      ['invalid-argument', 'radius', () => birnam.query({ center: [0, 0, 0], radius: NaN })],
      ['invalid-argument', 'count', () => scatter({ count: 1.5 })],
      ['invalid-argument', 'spacing', () => scatter({ spacing: NaN })],
      ['invalid-argument', 'scale', () => scatter({ scale: [1, Infinity] })],
      ['invalid-argument', 'weight', () => scatter({ rules: [{ weight: 'heavy' }] })],
      ['invalid-argument', 'density', () => scatter({ density: () => 0 })],
      ['invalid-argument', 'rules', () => scatter({ rules: [new Map([['weight', 0]])] })],
      ['invalid-argument', 'nonsense', () => birnam.configure({ nonsense() {} })],
      ['invalid-argument', 'wind', () => birnam.setEnvironment({ wind: Symbol('gale') })],
      ['invalid-argument', 'options', () => birnam.bake(model, AbortSignal.abort())],
      ['invalid-argument', 'options', () => Birnam.create(taken)],
      ['invalid-argument', 'far', () => birnam.setCamera({ ...FRONT, far: 10 })],
      ['invalid-argument', 'fovY', () => birnam.setCamera({ view: [], projection: [], fovY: 10 })],
      ['invalid-argument', 'tint', () => birnam.restore([{ ...birnam.read()[0], tint: [0, 0, 0] }])],
      ['invalid-argument', 'size', () => birnam.setTerrain({ size: 4000, height: 200 })],
      ['invalid-argument', 'assets', () => scatter({ assets: [model] })],
      ['limit-exceeded', '', () => scatter({ count: 4e9 })],
      ['invalid-argument', 'technique', () => birnam.bake(model, { technique: 'cubist' })],
      ['invalid-argument', 'tilesize', () => birnam.bake(model, { tilesize: 8 })],
      ['invalid-argument', 'signal', () => birnam.bake(model, { signal: new AbortController() })],
      ['invalid-argument', 'model', () => birnam.bake(Promise.resolve(model))],
      ['disposed', 'model', () => birnam.bake(disposed)],
      ['in-use', '', () => asset.dispose()],
      ['invalid-argument', 'species', () => birnam.growTree('triffid')],
      ['invalid-argument', 'sead', () => birnam.growTree('oak', { sead: 1 })],
      ['invalid-argument', 'singal', () => birnam.setTerrain(null, { singal: 1 })],
      ['invalid-argument', 'normals', () => part({ normals: [0, 1, 0] })],
      ['invalid-argument', 'indices', () => part({ indices: [0, 1, 6] })],
      ['invalid-argument', 'fovY', () => birnam.setCamera({ ...FRONT, fovY: 0 })],
      ['invalid-argument', 'target', () => birnam.setCamera({ ...FRONT, target: [0, 0] })],
      [
        'invalid-argument',
        'view',
        () => birnam.setCamera({ view: new Float32Array(16), projection: new Float32Array(16) }),
      ],
      ['invalid-argument', 'depth', () => birnam.render({ depth: {} })],
      ['invalid-argument', 'width', () => birnam.snapshot({ width: -1, height: 1 })],
      ['invalid-argument', 'pipeline', () => birnam.configure({ shading: 'classes', pipeline: 'fancy' })],
      ['invalid-argument', 'hour', () => birnam.setEnvironment({ wind: 1, hour: 25 })],
      ['invalid-argument', 'heights', () => birnam.setTerrain({ heights: [1, 2, 3], size: 10 })],
      ['invalid-argument', 'canvas', () => Birnam.create({ canvas: taken })],
      ['invalid-argument', 'device', () => birnam.setDevice(null)],
    ];
    const failures = [];
    for (const [code, name, call] of cases)
      failures.push({ code, name, call: String(call), text: await failure(call) });
    return { failures, unchanged: state() === before };
  });
  const named = ({ code, name, text }) => text.startsWith(`${code}: `) && (!name || text.includes(`\`${name}\``));
  assert.deepEqual(
    failures.filter((failure) => !named(failure)),
    [],
  );
  assert.ok(unchanged);
});

test('a model is made from typed arrays and any kind of image', async (t) => {
  const seen = await inBrowser(t, async ({ Birnam, middle, TINY, FRONT }) => {
    const birnam = await Birnam.create();
    birnam.setCamera({ ...FRONT, position: [0, 1.5, 3], target: [0, 1.5, 0] });
    const canvas = new OffscreenCanvas(1, 2);
    canvas
      .getContext('2d')
      .putImageData(new ImageData(new Uint8ClampedArray([0, 0, 255, 255, 255, 0, 0, 255]), 1), 0, 0);
    const pixels = { width: 1, height: 2, data: new Uint8Array([0, 255, 0, 255, 255, 0, 0, 255]) };
    const seen = [];
    for (const image of [pixels, canvas, await canvas.convertToBlob()]) {
      const positions = new Float32Array([-1, 0, 0, 1, 0, 0, 1, 2, 0, -1, 2, 0]);
      const material = { baseColorTexture: { image, nearest: true }, doubleSided: true };
      const part = { positions, uvs: [0, 1, 1, 1, 1, 0, 0, 0], indices: new Uint16Array([0, 1, 2, 0, 2, 3]), material };
      const making = birnam.createModel({ parts: [part] });
      positions.fill(0);
      const model = await making;
      birnam.clear();
      birnam.add(await birnam.bake(model, TINY), { positions: [0, 0, 0] });
      seen.push([await middle(birnam), model.triangles, model.bounds.max]);
    }
    const picture = await birnam.createModel({ image: pixels, height: 2, standing: true });
    birnam.clear();
    birnam.add(await birnam.bake(picture, { technique: 'billboard', tileSize: 16 }), { positions: [0, 0, 0] });
    return { parts: seen, picture: [await middle(birnam), picture.bounds.max] };
  });
  assert.deepEqual(seen.picture, ['green', [0.5, 2, 0]]);
  assert.deepEqual(
    seen.parts,
    ['green', 'blue', 'blue'].map((top) => [top, 2, [1, 2, 0]]),
  );
});
