// The frame's contract, held by counting WebGPU calls.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kitRunner } from './support/browser.js';

const inBrowser = await kitRunner();

test('a frame writes one buffer and creates nothing, and an edit uploads in proportion', async (t) => {
  const { scenes, cached, passes, edits } = await inBrowser(t, async ({ Birnam, bakeGem, record }) => {
    const birnam = await Birnam.create({ canvas: new OffscreenCanvas(48, 32) });
    const assets = [await bakeGem(birnam), await bakeGem(birnam, [0, 1, 0])];
    let step = 0;
    const frame = () => {
      step++;
      birnam.setTime(step / 60);
      // A narrow view costs a software adapter little.
      birnam.setCamera({ position: [step / 4, 20, 0], target: [40, 0, 80], fovY: 30 });
      birnam.render();
    };
    const steadyFrame = async () => {
      // TAA alternates between two textures, and each gets its bind groups when it is first used.
      frame();
      frame();
      await birnam.stats();
      return record(frame).calls;
    };

    const scenes = { bare: [], full: [] };
    const cached = [];
    // The cache's calls follow the camera's motion, and a small scene does without it.
    birnam.configure({ farFieldCache: false });
    let ids;
    for (const count of [1000, 1_000_000]) {
      birnam.clear();
      ids = await birnam.scatter({ assets, count, spacing: 6 });
      birnam.setEnvironment({ sky: 'clear', shadows: true, wind: 1, haze: 0.2 });
      await birnam.setTerrain({ height: 0 });
      scenes.full.push(await steadyFrame());
      birnam.setEnvironment({ sky: 'none', shadows: false, wind: 0, haze: 0 });
      await birnam.setTerrain(null);
      scenes.bare.push(await steadyFrame());
    }
    birnam.configure({ farFieldCache: true });
    for (let warmUp = 0; warmUp < 12; warmUp++) frame();
    const passes = [];
    while (cached.length < 8) {
      cached.push(record(frame).calls);
      passes.push(...(await birnam.stats()).passes);
    }
    birnam.configure({ farFieldCache: false });
    frame();

    const edits = [10, 1000].map((count) => {
      const some = Uint32Array.from({ length: count }, (_, index) => ids[index * 997]);
      const { written } = record(() => {
        birnam.update(some, { scales: new Float32Array(3 * count).fill(0.5) });
        frame();
      });
      return written.reduce((sum, bytes) => sum + bytes);
    });
    return { scenes, cached, passes, edits };
  });

  for (const [few, many] of Object.values(scenes)) assert.deepEqual(many, few);
  assert.ok(passes.some(({ name }) => name === 'far field'));
  for (const many of [scenes.bare[1], scenes.full[1], ...cached]) {
    assert.deepEqual(
      many.filter((call) => call.includes('.write')),
      ['GPUQueue.writeBuffer'],
    );
    assert.deepEqual(
      many.filter((call) => call.startsWith('GPUDevice.create')),
      ['GPUDevice.createCommandEncoder'],
    );
    assert.equal(many.at(-1), 'GPUQueue.submit');
  }
  // The store holds 32 MB. An edit sends 96 bytes an instance, and now and then its whole chunk of 2 KB.
  assert.ok(edits[0] < 10 * 2200 + 16_384, `10 instances sent ${edits[0]} bytes`);
  assert.ok(edits[1] < 1000 * 300 + 16_384, `1000 instances sent ${edits[1]} bytes`);
});

test('a selection, a tint or instances out of view cost no more calls than a frame and their upload', async (t) => {
  const counts = await inBrowser(t, async ({ Birnam, bakeGem, record }) => {
    const birnam = await Birnam.create({ canvas: new OffscreenCanvas(48, 32) });
    const asset = await bakeGem(birnam);
    birnam.setEnvironment({ shadows: true });
    birnam.setCamera({ position: [0, 3, 12], target: [0, 0, 0], fovY: 40 });
    await birnam.scatter({ assets: [asset], count: 1000, spacing: 4 });
    const id = birnam.add(asset, { positions: [0, 0, 0] });
    const edits = {
      none() {},
      select: () => birnam.setFlags(id, { selected: true }),
      tint: () => birnam.setTint(id, [2, 0.5, 0.5]),
      behind: () => birnam.add(asset, { positions: [0, 0, 5000] }),
    };
    const count = (edit) => {
      for (let frame = 0; frame < 3; frame++) birnam.render();
      const { calls } = record(() => (edit(), birnam.render()));
      const named = (pattern) => calls.filter((call) => pattern.test(call)).length;
      return { passes: named(/begin\w+Pass/), work: named(/dispatch|draw|executeBundles/) };
    };
    return Object.fromEntries(Object.entries(edits).map(([name, edit]) => [name, count(edit)]));
  });
  // An upload is one pass with one dispatch.
  for (const [name, { passes, work }] of Object.entries(counts))
    assert.ok(passes <= counts.none.passes + 1 && work <= counts.none.work + 1, `${name}: ${JSON.stringify(counts)}`);
});

test('a hundred assets of mixed tile sizes take the same calls as two', async (t) => {
  const [few, many] = await inBrowser(t, async ({ Birnam, record }) => {
    const birnam = await Birnam.create({ canvas: new OffscreenCanvas(48, 32) });
    birnam.configure({ representation: 'impostor' });
    birnam.setCamera({ position: [0, 30, 60], target: [0, 0, 0], fovY: 40 });
    const positions = [-1, 0, 0, 1, 0, 0, 0, 3, 0];
    const model = await birnam.createModel({ parts: [{ positions, material: { doubleSided: true } }] });
    const [assets, frames] = [[], []];
    for (const count of [2, 100]) {
      while (assets.length < count) {
        assets.push(await birnam.bake(model, { views: 2, tileSize: [8, 12, 16][assets.length % 3] }));
      }
      birnam.clear();
      await birnam.scatter({ assets, count: 1000, spacing: 3 });
      birnam.render();
      const { drawn } = await birnam.stats();
      frames.push({ drawn: drawn.cards + drawn.splats, calls: record(() => birnam.render()).calls });
    }
    return frames;
  });
  assert.ok(many.drawn > 100);
  assert.deepEqual(many.calls, few.calls);
});
