// The benchmark's page, with a forest that a software adapter can draw. It checks what is measured, not how fast.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch, open, screenshot, serve } from './support/browser.js';

const [origin, browser] = [await serve(), await launch({ pictures: false })];
const LIGHT =
  'count=36&width=96&height=54&frames=1&bakes=1&views=3&tileSize=16&sections=forest,paths,usual,scale,cover,work';

/** The whole run can outlast a wait's time limit on a busy machine, so each step gets its own. A stall names its step. */
async function untilFinished(page) {
  for (let status; await page.locator('#run').isDisabled();) {
    status = await page.locator('#status').textContent();
    const hasMovedOn = (last) =>
      !document.querySelector('#run').disabled || document.querySelector('#status').textContent !== last;
    await page.waitForFunction(hasMovedOn, status, { polling: 500 }).catch((cause) => {
      throw new Error(`The run stalled after "${status}".`, { cause });
    });
  }
  assert.match(await page.locator('#status').textContent(), /^Finished/);
}

test('a visitor runs it, sees that every contender drew the forest, and copies the results', async (t) => {
  const page = await open(t, browser, `${origin}/www/bench/?${LIGHT}`, {
    viewport: { width: 960, height: 2300 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  await page.getByRole('button', { name: 'Run' }).click();
  await untilFinished(page);
  await page.getByRole('button', { name: 'Copy JSON' }).click();
  await page.getByText('Copied.').waitFor();
  await screenshot(page, 'bench');
  const { errors, k, forest, paths, usual, scale, cover, work } = JSON.parse(
    await page.evaluate(() => navigator.clipboard.readText()),
  );
  assert.deepEqual(errors, []);

  const { tuned, three, tunedMeshes } = forest.timings;
  assert.deepEqual(Object.keys(forest.timings), forest.pictureRows);
  for (const [id, { overview }] of Object.entries(forest.timings)) {
    const share = overview.coverage / tuned.overview.coverage;
    assert.ok(share > 0.5 && share < 2, `${id} covers ${share} times what the tuned pipeline does`);
  }
  assert.ok(three.overview.info.impostors > 0 && three.overview.info.clusters === 0);
  assert.ok(tuned.ground.drawn.meshes === 0 && tunedMeshes.ground.drawn.meshes > 0);
  assert.ok(forest.speedUps.three.worstView > 0 && k === 1 && tuned.ground.passes.trace > 0 && tuned.ground.cutMs > 0);
  assert.ok(paths.timings['overview, orbit'].coverage > 0 && paths.timings['nothing in view'].coverage === 0);
  assert.ok(usual.timings.WebGPURenderer.overview.coverage > 0 && usual.timings.WebGLRenderer.canopy.frameMs > 0);
  assert.ok(scale.count === 360 && scale.timings.overview.coverage > 0);
  assert.ok(cover.count === 36 * 1024 && cover.addedBytes > 0 && cover.timings['1 km, 90°'].coverage > 0.2);
  assert.ok(work.editSpread.bytes > 0 && work.bakesWhileDrawing.frames > 0 && work.scatter.medianMs > 0);
  assert.ok(work.download.files['wasm/birnam_bg.wasm'] > 100_000);
  assert.equal((await page.evaluate(() => Promise.all([...document.images].map((image) => image.decode())))).length, 2);
});

test('the benchmark of many assets flies in both back ends, and times its frames in even time', async (t) => {
  const light = 'sections=flight,webgl&assets=8&files=2&tileSize=16&width=96&height=54&frames=1';
  const page = await open(t, browser, `${origin}/www/bench/assets.html?${light}`);
  const log = await page.locator('#log', { hasText: /Finished|Error/ }).textContent();
  assert.match(log, /^WebGPU, in even time: mean [1-9]/m);
  assert.match(log, /^WebGL: [78]\d\d instances/m);
  assert.equal(log.match(/settled picture \d is off by 0\.0/g)?.length, 6, log);
});
