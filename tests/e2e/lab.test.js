// The lab page, as a visitor uses it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch, open, screenshot, serve } from './support/browser.js';
import { cone } from './support/models.js';

const [origin, browser] = [await serve({ '/cone.gltf': cone() }), await launch()];
/** What a software adapter can bake, measure and time in seconds. */
const LIGHT = 'a=hemi-octahedral,views:5,tileSize:16&b=&c=&directions=2&sizes=12&size=24&count=8&frames=1&height=54';

/** Waits out the frame that a change asks for, and all that follows from it. */
async function settled(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.waitForSelector('body[data-state=ready]');
}

/** For each picture, how many of its pixels are green and how many opaque. */
const pixels = (page) =>
  page.$$eval('.frame canvas', (canvases) =>
    canvases.map((canvas) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      const count = (passes) => data.filter((_, at) => at % 4 === 0 && passes(...data.subarray(at, at + 4))).length;
      return {
        green: count((r, g, b, a) => a > 127 && g > r + 20 && g > b + 20),
        opaque: count((r, g, b, a) => a > 127),
      };
    }),
  );

test('it shows, measures and times an impostor beside its mesh, and keeps its state in the address', async (t) => {
  const page = await open(t, browser, `${origin}/www/lab/?model=/cone.gltf&${LIGHT}`, {
    viewport: { width: 920, height: 600 },
  });
  await settled(page);
  const [mesh, impostor, unused] = await pixels(page);
  assert.ok(mesh.green > 50 && Math.abs(impostor.green / mesh.green - 1) < 0.3, JSON.stringify([mesh, impostor]));
  assert.equal(unused.opaque, 0);
  assert.match(await page.textContent('[data-slot=a] .verdict'), /Passes.*25 × 16²\. Overlap 0\.[6-9]\d at 12 px/);
  assert.equal(await page.locator('#plot circle').count(), 1);
  assert.equal(await page.locator('#sheet i').count(), 3);

  await page.getByRole('application').first().press('ArrowUp');
  await page.waitForURL(/elevation=15/);
  await page.getByRole('button', { name: /worst/ }).click();
  await page.waitForURL(/elevation=(14\.33|47\.9)/);
  await page.getByLabel('Difference').check();
  await page.getByLabel('Mip').fill('1');
  await settled(page);
  assert.ok((await pixels(page))[1].opaque > 4 * mesh.opaque, 'a difference fills its frame');
  assert.match(await page.textContent('#sheet-note'), /8 texels a tile/);

  await page.getByRole('button', { name: 'Run' }).click();
  await page.waitForSelector('#results table, .error');
  assert.deepEqual(await page.locator('.error').allTextContents(), []);
  const [meshes, impostors] = await page.$$eval('#results tbody tr', (rows) =>
    rows.map((row) => [...row.querySelectorAll('td')].map((cell) => parseFloat(cell.textContent))),
  );
  assert.deepEqual(
    [meshes.slice(0, 2), impostors.slice(0, 2)],
    [
      [8, 48],
      [8, 0],
    ],
  );
  assert.ok(meshes[2] > impostors[2] && impostors[3] > 0, 'draws and dispatches are counted');
  await screenshot(page, 'lab');

  await page.getByLabel('Views', { exact: true }).fill('99');
  await page.keyboard.press('Enter');
  await page.waitForURL(/a=hemi-octahedral,views:99,tileSize:16/);
  assert.match(await page.textContent('[data-slot=a] .fault'), /`views` must be from/);
  await page.getByLabel("A model's URL").fill('/missing.glb');
  await page.keyboard.press('Enter');
  assert.match(await page.textContent('.error'), /missing\.glb/);
  await settled(page);
  assert.ok((await pixels(page))[0].green > 20, 'the model on show stays');

  const budgeted = await page.evaluate(async () => {
    const birnam = await (await import('birnam')).Birnam.create();
    const model = await birnam.loadModel('/cone.gltf');
    const options = { technique: 'hemi-octahedral', views: 5, trial: { directions: 1, sizes: [12] } };
    const refusal = await birnam.bake(model, { ...options, maxBytes: 10 }).catch((error) => error.message);
    return { refusal, ...(await birnam.bake(model, { ...options, maxBytes: 4e5 })).info };
  });
  assert.match(budgeted.refusal, /`maxBytes` is too small/);
  assert.ok(
    budgeted.gpuBytes > 1e5 && budgeted.gpuBytes <= 4e5 && budgeted.switchPixels === 12,
    JSON.stringify(budgeted),
  );
});
