// Fields, colours, covers and terrain as JavaScript gives them. What they place and draw is tested natively.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kitRunner } from './support/browser.js';

const run = await kitRunner();

test('assets that are still coming get the places that they would have had, and their failure is passed on', async (t) => {
  const seen = await run(t, async ({ oneGem, gem, TINY, failure }) => {
    const { birnam, asset } = await oneGem();
    const baking = birnam.createModel(gem([0, 0, 1])).then((model) => birnam.bake(model, TINY));
    const scatter = (assets, signal) => birnam.scatter({ assets, count: 500, spacing: 5, signal });
    const placesOf = async (ids, kind) => [...birnam.read(ids).find((it) => it.asset === kind).transforms.positions];
    const early = await placesOf(await scatter([baking, asset]), await baking);
    const late = await placesOf(await scatter([await baking, asset]), await baking);

    const before = (await birnam.stats()).instances;
    const failures = [
      await scatter([asset, Promise.reject(new Error('No such tree'))]).catch(({ message }) => message),
      await scatter([new Promise(() => {})], AbortSignal.timeout(20)).catch(({ name }) => name),
      await failure(() => scatter([Promise.resolve('oak')])),
    ];
    await scatter([asset]);
    return { early, late, failures, added: (await birnam.stats()).instances - before };
  });
  assert.ok(seen.early.length > 3 * 200);
  assert.deepEqual(seen.early, seen.late);
  assert.match(seen.failures.join('|'), /^No such tree\|TimeoutError\|invalid-argument: `assets`/);
  assert.equal(seen.added, 500);
});

test('a function, a raster and a canvas give the same trees, and a bad field changes nothing', async (t) => {
  const { counts, failures, left } = await run(t, async ({ oneGem, failure }) => {
    const { birnam, asset } = await oneGem();
    const [area, canvas] = [[0, 0, 100, 100], new OffscreenCanvas(100, 100)];
    Object.assign(canvas.getContext('2d'), { fillStyle: 'lime' }).fillRect(0, 0, 100, 30);
    const values = new Uint8Array(2 * 1001).fill(1, 0, 2 * 300);
    const scatter = (options) => birnam.scatter({ assets: [asset], spacing: 5, area, ...options });
    const counts = [];
    for (const mask of [(x, z) => z < 30, { values, columns: 2, area }, { image: canvas, area, channel: 'g' }]) {
      counts.push((await scatter({ mask })).length);
    }
    counts.push((await scatter({ count: 0 })).length);
    counts.push(
      (
        await scatter({
          area: {
            outline: [
              [0, 0],
              [100, 0],
              [0, 100],
            ],
          },
          count: 7,
        })
      ).length,
    );
    birnam.clear();
    const bad = [
      { mask: () => JSON.parse('{') },
      { ground: () => {} },
      { rules: [{ size: { values: [1, 1, 1], columns: 2, area } }] },
      { mask: new Float32Array(4) },
      { mask: { image: canvas, area, channel: 'red' } },
      { area: undefined },
    ];
    const failures = await Promise.all(bad.map((options) => failure(() => scatter(options))));
    return { counts, failures, left: birnam.read().length };
  });
  assert.ok(
    counts.slice(0, 3).every((count) => Math.abs(count - counts[0]) <= 2 && Math.abs(count - 120) < 12),
    String(counts),
  );
  assert.deepEqual([...counts.slice(3), left], [0, 7, 0]);
  const expected = [
    /`mask` failed at x = .*SyntaxError/,
    /`ground` failed .* returned undefined/,
    /`rules\[0\].size`.* holds 3 in rows of 2/,
    /`mask` must be a function/,
    /`mask.channel`/,
    /`count`/,
  ];
  failures.forEach((message, index) =>
    assert.match(message, new RegExp(`^invalid-argument: .*${expected[index].source}`)),
  );
});

test('ids come as one or as any iterable, and colours survive a restore', async (t) => {
  const found = await run(t, async ({ oneGem, middle }) => {
    const { birnam, asset, ids } = await oneGem();
    birnam.setColor(ids[0], [0, 0, 1]);
    const undo = birnam.read(new Set(ids));
    birnam.remove(ids.values());
    await birnam.restore(undo);
    const added = birnam.add(asset, { positions: [9, 0, 0], yaws: [180], scales: [2], tints: [0.5, 1, 1] });
    const [{ transforms, tints, colors }] = birnam.read(added);
    return [await middle(birnam), [...transforms.scales], Math.round(transforms.rotations[1]), [...tints], colors];
  });
  assert.deepEqual(found, ['blue', [2, 2, 2], 1, [0.5, 1, 1], undefined]);
});

test("a cover has its scatter's instances, is picked and taken, and costs a frame one write", async (t) => {
  const found = await run(t, async ({ oneGem, picture, record, failure }) => {
    const { birnam, asset } = await oneGem();
    const options = {
      assets: [asset],
      spacing: 2.1,
      seed: 9,
      clearings: 0.3,
      patchSize: 9,
      area: [9e4, 0, 90_020, 20],
    };
    const ids = await birnam.scatter(options);
    const [x, , z] = birnam.read(ids.at(-1))[0].transforms.positions;
    birnam.setCamera({ position: [x, 30, z + 0.1], target: [x, 0, z], fovY: 60 });
    const stored = await picture(birnam);
    birnam.clear();
    const cover = await birnam.cover(options);
    const differing = (await picture(birnam)).filter((value, i) => i % 4 === 3 && Math.abs(value - stored[i]) > 4);
    const color = birnam.device.createTexture({ size: [32, 32], format: 'rgba8unorm', usage: 16 });
    // TAA alternates between two textures, and each gets its bind groups when it is first used.
    birnam.render({ color });
    birnam.render({ color });
    const { calls, written } = record(() => birnam.render({ color }));
    const hit = await birnam.pick(0.5, 0.5);
    const [taken] = birnam.read(cover.take(hit));
    cover.dispose();
    return {
      differing: differing.length,
      frame: [written.length, calls.filter((call) => /create(Buffer|BindGroup|Texture)$/.test(call)).length],
      hit: hit.cover === cover && hit.asset === asset && taken.transforms.positions[0] === x,
      disposed: (await failure(() => cover.erased)).split(':')[0],
    };
  });
  assert.deepEqual(found, { differing: 0, frame: [1, 0], hit: true, disposed: 'disposed' });
});

test('a stream asks for tiles after a frame, reports a failure, and cancels on dispose', async (t) => {
  const found = await run(t, async ({ oneGem }) => {
    const { birnam, asset } = await oneGem();
    const signals = [];
    const load = async (x, z, level, { signal, area }) => {
      signals.push(signal);
      if (x < 0) throw new Error('offline');
      if (z < 0) await new Promise(() => {});
      return [{ asset, ids: [500], transforms: { positions: [area[2], 0, area[3]] } }];
    };
    const stream = await birnam.stream({ reach: 9, tiles: { size: 10, load } });
    const next = (type) =>
      new Promise((resolve) => birnam.addEventListener(type, (event) => resolve(event, event.preventDefault())));
    const events = Promise.all([next('tileload'), next('tileerror')]);
    birnam.setCamera({ position: [4, 1, 4], target: [0, 1, 0], fovY: 40 });
    birnam.render();
    const [{ tile }, { message }] = await events;
    const held = birnam.read(500).length;
    stream.dispose();
    return {
      level: tile.level,
      message,
      held,
      left: birnam.read()[0].ids.length,
      aborted: signals.some((it) => it.aborted),
    };
  });
  assert.deepEqual(found, { level: 0, message: 'offline', held: 1, left: 1, aborted: true });
});
