import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kitRunner } from './support/browser.js';

const SKY = Buffer.concat([Buffer.from('#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n'), Buffer.alloc(4 * 8, 128)]);
const inBrowser = await kitRunner({ '/sky.hdr': SKY });

test('it replaces a lost device of its own, and keeps edits made meanwhile', async (t) => {
  const seen = await inBrowser(t, async ({ oneGem, middle, until, failure }) => {
    const { birnam, asset, ids } = await oneGem({ canvas: new OffscreenCanvas(32, 32) });
    const [states, first] = [[], birnam.device];
    birnam.addEventListener('statechange', () => states.push(birnam.state));
    birnam.update(ids, { positions: [50, 0, 0] });
    birnam.render();
    first.destroy();
    await until(birnam, 'lost');
    birnam.render();
    birnam.update(ids, { positions: [0, 0, 0] });
    const whileLost = [birnam.read()[0].asset === asset, (await failure(() => middle(birnam))).split(':')[0]];
    await until(birnam, 'ready');
    birnam.render();
    const after = [birnam.device !== first, await middle(birnam), (await birnam.pick(0.5, 0.5)).id === ids[0]];
    birnam.dispose();
    return { states, whileLost, after, end: (await birnam.device.lost).reason };
  });
  assert.deepEqual(seen, {
    states: ['lost', 'ready', 'disposed'],
    whileLost: [true, 'device-lost'],
    after: [true, 'red', true],
    end: 'destroyed',
  });
});

test('a failed recovery is an event, and can be tried again', async (t) => {
  const seen = await inBrowser(t, async ({ oneGem, middle, until, failure }) => {
    const { birnam, asset } = await oneGem({ maxGpuBytes: 50e6 });
    const [{ requestAdapter }, wait] = [GPU.prototype, setTimeout];
    GPU.prototype.requestAdapter = async () => null;
    globalThis.setTimeout = (then) => wait(then);
    const failed = new Promise((resolve) =>
      birnam.addEventListener('recoveryfailed', (event) => resolve(event.error.code, event.preventDefault())),
    );
    birnam.device.destroy();
    await until(birnam, 'lost');
    const tooMany = await failure(() => birnam.add(asset, { positions: new Float32Array(3e6) }));
    const seen = [tooMany.split(':')[0], await failed, (await failure(() => birnam.recover())).split(':')[0]];
    GPU.prototype.requestAdapter = requestAdapter;
    await Promise.all([birnam.recover(), birnam.recover()]);
    return [...seen, birnam.state, await middle(birnam)];
  });
  assert.deepEqual(seen, ['out-of-memory', 'no-webgpu', 'no-webgpu', 'ready', 'red']);
});

test('a call that fails leaves an earlier one to take effect, and one that succeeds replaces it', async (t) => {
  const seen = await inBrowser(t, async ({ Birnam, bakeGem, newDevice }) => {
    const birnam = await Birnam.create();
    const outcomes = async (...calls) => (await Promise.allSettled(calls)).map(({ status }) => status).join(' ');
    const aborted = (start) => {
      const controller = new AbortController();
      const call = start({ signal: controller.signal });
      controller.abort();
      return call;
    };
    const seen = {};
    seen.sky = [await outcomes(birnam.loadSky('/sky.hdr'), birnam.loadSky('/missing.hdr')), birnam.environment.sky];
    const late = birnam.loadSky('/sky.hdr');
    birnam.setEnvironment({ sky: 'none' });
    seen.replaced = [await outcomes(late), birnam.environment.sky];

    const hills = (task) => birnam.setTerrain({ seed: 1, size: 1000, height: 100 }, task);
    seen.terrain = [
      await outcomes(hills(), birnam.setTerrain({ height: NaN }), aborted(hills)),
      birnam.heightAt(0, 0) > 0,
    ];

    await bakeGem(birnam);
    const devices = [await newDevice(), await newDevice()];
    const moves = outcomes(
      birnam.setDevice(devices[0]),
      aborted((task) => birnam.setDevice(devices[1], task)),
    );
    seen.device = [await moves, birnam.device === devices[0]];
    return seen;
  });
  assert.deepEqual(seen, {
    sky: ['fulfilled rejected', 'panorama'],
    replaced: ['fulfilled', 'none'],
    terrain: ['fulfilled rejected rejected', true],
    device: ['fulfilled rejected', true],
  });
});

test("it takes a host's new device, even before it hears that the old one is lost", async (t) => {
  const seen = await inBrowser(t, async ({ oneGem, middle, until, newDevice, FRONT }) => {
    const devices = [await newDevice(), await newDevice(), await newDevice()];
    const { birnam } = await oneGem({ device: devices[0] });
    const view = birnam.createView();
    view.setCamera(FRONT);
    devices[0].destroy();
    await until(birnam, 'lost');
    await birnam.setDevice(devices[1]);
    const seen = [birnam.state, await middle(view)];
    devices[1].destroy();
    await birnam.setDevice(devices[2]);
    return [...seen, birnam.state, await middle(view), birnam.device === devices[2]];
  });
  assert.deepEqual(seen, ['ready', 'red', 'ready', 'red', true]);
});

test("a cancelled task rejects with the signal's reason and leaves nothing behind", async (t) => {
  const { reasons, before, after } = await inBrowser(t, async ({ oneGem, gem }) => {
    const { birnam, asset } = await oneGem();
    const model = await birnam.createModel(gem());
    const cancelAt = (share, start) => {
      const controller = new AbortController();
      const onProgress = (fraction) => fraction >= share && controller.abort('enough');
      return start({ signal: controller.signal, onProgress }).catch((reason) => reason);
    };
    const bake = (task) => birnam.bake(model, { views: 6, tileSize: 16, ...task });
    const scatter = (task) => birnam.scatter({ assets: [asset], count: 300_000, spacing: 3, ...task });
    const { instances, gpuBytes } = await birnam.stats();
    const reasons = [await cancelAt(0, bake), await cancelAt(1, bake), await cancelAt(0, scatter)];
    reasons.push(await cancelAt(0.7, scatter), await cancelAt(1, scatter));
    reasons.push(await birnam.growTree('oak', { signal: AbortSignal.abort('enough') }).catch((reason) => reason));
    const after = await birnam.stats();
    return { reasons, before: [gpuBytes, instances], after: [after.gpuBytes, after.instances] };
  });
  assert.deepEqual(reasons, Array(6).fill('enough'));
  assert.deepEqual(after, before);
});

test('calls overlap, and dispose rejects those under way', async (t) => {
  const seen = await inBrowser(t, async ({ oneGem, gem, middle, failure, TINY }) => {
    const { birnam, asset, ids } = await oneGem({ canvas: new OffscreenCanvas(16, 16) });
    const models = await Promise.all([gem([0, 1, 0]), gem([0, 0, 1])].map((data) => birnam.createModel(data)));
    const progress = [];
    const onProgress = (fraction) => {
      progress.push(fraction);
      birnam.update(ids, { positions: [0, 0, fraction] });
      birnam.render();
    };
    const bakes = Promise.all([birnam.bake(models[0], { ...TINY, onProgress }), birnam.bake(models[1], TINY)]);
    models[0].dispose();
    const scatter = () => birnam.scatter({ assets: [asset], count: 20_000, spacing: 3, center: [0, 0, 1000] });
    const [[green, blue], one, two, during] = await Promise.all([bakes, scatter(), scatter(), middle(birnam)]);
    const colors = [during];
    for (const [from, to] of [
      [asset, green],
      [green, blue],
    ]) {
      birnam.replaceAsset(from, to);
      colors.push(await middle(birnam));
    }

    const view = birnam.createView();
    const pending = [birnam.bake(models[1], TINY), birnam.growTree('oak'), middle(birnam), birnam.stats()].map((task) =>
      failure(() => task),
    );
    birnam.dispose();
    [birnam, blue, view, models[0]].forEach((twice) => twice.dispose());
    const later = [() => birnam.render(), () => view.render(), () => birnam.read(), () => birnam.growTree('oak')].map(
      failure,
    );
    const codes = (await Promise.all([...pending, ...later])).map((text) => text.split(':')[0]);
    return { colors, ids: new Set([...ids, ...one, ...two]).size, progress, codes };
  });
  assert.deepEqual(seen.colors, ['red', 'green', 'blue']);
  assert.equal(seen.ids, 40_001);
  assert.deepEqual(
    seen.progress,
    seen.progress.toSorted((a, b) => a - b),
  );
  assert.equal(seen.progress.at(-1), 1);
  assert.deepEqual(seen.codes, Array(8).fill('disposed'));
});

test('passing the memory budget is a typed error that leaves the scene as it was', async (t) => {
  const { failures, before, after } = await inBrowser(t, async ({ oneGem, gem, middle, failure }) => {
    const { birnam, asset } = await oneGem({ maxGpuBytes: 100e6 });
    const look = async () => [await middle(birnam), await birnam.stats()];
    const before = await look();
    const failures = [
      await failure(async () => birnam.bake(await birnam.createModel(gem()), { views: 16, tileSize: 256 })),
      await failure(() => birnam.scatter({ assets: [asset], count: 4_000_000, spacing: 3 })),
    ];
    return { failures, before, after: await look() };
  });
  failures.forEach((text) => assert.match(text, /^out-of-memory: /));
  assert.deepEqual(after, before);
});

test('memory is flat over 100 rounds of bake, scatter and dispose', async (t) => {
  const rounds = await inBrowser(t, async ({ Birnam, gem }) => {
    // Counted at the device, so that it does not rest on Birnam's own account.
    const live = new Set();
    for (const [create, { prototype }] of [
      ['createBuffer', GPUBuffer],
      ['createTexture', GPUTexture],
    ]) {
      const [make, destroy] = [GPUDevice.prototype[create], prototype.destroy];
      GPUDevice.prototype[create] = function (descriptor) {
        const made = make.call(this, descriptor);
        live.add(made);
        return made;
      };
      prototype.destroy = function () {
        live.delete(this);
        destroy.call(this);
      };
    }
    const birnam = await Birnam.create({ canvas: new OffscreenCanvas(8, 8) });
    const { memory } = await (await import('/birnam/wasm/birnam.js')).default();
    birnam.configure({ representation: 'impostor' });
    const rounds = [];
    for (let round = 0; round < 100; round++) {
      const model = await birnam.createModel(gem());
      const asset = await birnam.bake(model, { views: 2, tileSize: 8 });
      await birnam.scatter({ assets: [asset], count: 5000, spacing: 20, seed: round });
      birnam.render();
      birnam.clear();
      [asset, model].forEach((made) => made.dispose());
      rounds.push({ gpu: (await birnam.stats()).gpuBytes, objects: live.size, wasm: memory.buffer.byteLength });
    }
    birnam.dispose();
    return [...rounds, live.size];
  });
  assert.equal(rounds.pop(), 0);
  assert.deepEqual(rounds[99], rounds[9]);
});
