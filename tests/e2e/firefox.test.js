// Firefox, whose WebGPU and shader compiler are not Chrome's.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launchFirefox, runner, serve } from './support/browser.js';
import { IMPORT_MAP, ROUTES } from './support/engines.js';
import { dracoCone } from './support/models.js';

const firefox = await launchFirefox();
const inFirefox = runner(firefox, await serve({ '/cone.gltf': dracoCone() }), 'kit.js');

test('Firefox bakes, draws, picks and saves', async (t) => {
  const seen = await inFirefox(t, async ({ oneGem, middle, picture }) => {
    const canvas = new OffscreenCanvas(32, 32);
    const { birnam, asset, ids } = await oneGem({ canvas });
    birnam.device.pushErrorScope('validation');
    birnam.render();
    const context = new OffscreenCanvas(32, 32).getContext('2d');
    context.drawImage(canvas, 0, 0);
    const [r, g, , a] = context.getImageData(16, 16, 1, 1).data;
    const seen = { canvas: r > 200 && g < 90 && a === 255 };
    seen.picks = [(await birnam.pick(0.5, 0.5)).id === ids[0], await birnam.pick(0.05, 0.05)];
    seen.snapshot = await middle(birnam);

    const before = await picture(birnam);
    const loaded = await birnam.loadAsset(await asset.save());
    birnam.replaceAsset(asset, loaded);
    seen.saved = [loaded.info.origin, String(await picture(birnam)) === String(before)];
    return { ...seen, error: (await birnam.device.popErrorScope())?.message ?? null };
  });
  assert.deepEqual(seen, { canvas: true, picks: [true, null], snapshot: 'red', saved: ['file', true], error: null });
});

test('Firefox draws a Draco model as meshes, cards and splats, with sky, ground, shadows and wind', async (t) => {
  const { drawn, sky, tree, error } = await inFirefox(t, async ({ Birnam, TINY }) => {
    const birnam = await Birnam.create({ canvas: new OffscreenCanvas(48, 48) });
    birnam.device.pushErrorScope('validation');
    const asset = await birnam.bake(await birnam.loadModel('/cone.gltf'), TINY);
    birnam.setEnvironment({ sky: 'clear', shadows: true, wind: 1, haze: 0.2 });
    await birnam.setTerrain({ height: 0 });
    birnam.add(asset, { positions: [0, 0, 0] });
    await birnam.scatter({ assets: [asset], count: 2500, spacing: 6, center: [0, 0, -200] });
    birnam.setCamera({ position: [0, 4, 16], target: [0, 4, 0], fovY: 40 });
    birnam.render();
    const { drawn } = await birnam.stats();
    const { data } = await birnam.snapshot({ width: 48, height: 48 });
    const [sky, tree] = [0, 48 * 24 + 24].map((pixel) => [...data.slice(4 * pixel, 4 * pixel + 3)]);
    return { drawn, sky, tree, error: (await birnam.device.popErrorScope())?.message ?? null };
  });
  assert.equal(error, null);
  assert.ok(drawn.meshes > 0 && drawn.cards > 0 && drawn.splats > 0, JSON.stringify(drawn));
  assert.ok(sky[2] > sky[0] && sky[2] > 120 && tree[1] > Math.max(tree[0], tree[2]), `${sky} and ${tree}`);
});

test('Firefox without WebGPU loads, scatters, draws, picks, edits and recovers with WebGL', async (t) => {
  const origin = await serve({ ...ROUTES, '/blank.html': Buffer.from(`<!doctype html>${IMPORT_MAP}<body>`) });
  const round = async ({ wholeRound, WHOLE_ROUND }) => [await wholeRound(), WHOLE_ROUND];
  assert.deepEqual(...(await runner(firefox, origin, 'webgl.js').fresh(t, round)));
});
