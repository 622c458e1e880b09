// The lab page, as a visitor uses it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { zipSync } from 'three/addons/libs/fflate.module.js';
import { launch, open, screenshot, serve } from './support/browser.js';
import { cone, pack } from './support/models.js';
import { assertInView, choose, downloaded, tiles, watchDevices } from './support/pages.js';

const [origin, browser] = [await serve({ '/cone.gltf': cone() }), await launch({ pictures: false })];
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
    prepare: watchDevices,
    permissions: ['clipboard-read', 'clipboard-write'],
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
  assert.match(
    await page.textContent('#sheet-note'),
    new RegExp(`of 0 to ${await page.getAttribute('#level', 'max')},`),
  );
  assert.ok(await page.isVisible('#key'));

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
  await page.getByRole('button', { name: 'Copy' }).click();
  await page.getByText('Copied the table').waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^\| Meshes \| 8 \| 48 \|/m);

  const verdict = () => settled(page).then(() => page.textContent('[data-slot=a] .verdict'));
  const save = () => downloaded(page, () => page.getByRole('button', { name: 'Save as .glb' }).click());
  const saved = await save();
  assert.equal(saved.name, 'cone-a-hemi-octahedral.impostor.glb');
  assert.match(await verdict(), /up to at least 12 px.*takes over at 12 px/);

  await page.getByLabel('Views', { exact: true }).fill('99');
  await page.keyboard.press('Enter');
  await page.waitForURL(/a=hemi-octahedral,views:99,tileSize:16/);
  assert.match(await page.textContent('[data-slot=a] .fault'), /^Views must be from/);
  await page.getByLabel("A model's URL").fill('/missing.glb');
  await page.keyboard.press('Enter');
  assert.match(await page.textContent('.error'), /missing\.glb/);
  await settled(page);
  assert.ok((await pixels(page))[0].green > 20, 'the model on show stays');
  assert.match(page.url(), /model=%2Fcone/);
  await page.getByText('Dismiss').click();

  await t.test('Save waits for a bake', async () => {
    await page.getByLabel('Directions measured').selectOption('0');
    const { buffer } = await downloaded(page, () =>
      page.evaluate(() => {
        const menu = document.querySelector('[data-slot=a] > select');
        Object.assign(menu, { value: 'ring' }).dispatchEvent(new Event('change'));
        Object.assign(menu.nextSibling.tileSize, { value: 8 }).dispatchEvent(new Event('change', { bubbles: true }));
        document.querySelector('#save').click();
      }),
    );
    assert.match(buffer.toString('latin1'), /"technique":"ring"/);
    assert.match(await verdict(), /25 × 8²/);
  });

  await t.test('a saved asset shows as it was saved, however it is packed, and can be benchmarked', async () => {
    await choose(page, { 'mine.zip': zipSync({ 'folder/renamed.glb': saved.buffer }) });
    await page.waitForURL((url) => url.searchParams.get('a') === 'saved' && !url.searchParams.has('model'));
    assert.match(await verdict(), /Hemi-octahedral, .* 25 × 16².*takes over at 12 px/);
    assert.deepEqual([await page.inputValue('#address'), await page.textContent('#results')], ['', '']);
    await page.$eval('[name=directions]', (menu) => menu.add(new Option('1')));
    await page.getByLabel('Directions measured').selectOption('1');
    await settled(page);
    await page.getByRole('button', { name: 'Run' }).click();
    await page.waitForSelector('#results table, .error');
    assert.match(await page.textContent('#results'), /Hemi-octahedral8/);
    assert.equal(await page.locator('.error, .fault').count(), 0);
  });

  await t.test('a pack and a model can each be chosen, under their own names, on a phone too', async () => {
    await page.setViewportSize({ width: 375, height: 667 });
    await page.getByLabel('Lit', { exact: true }).check();
    await page.getByLabel('Directions measured').selectOption('0');
    await choose(page, { 'pack.gltf': pack(), 'other.gltf': cone({ height: 2 }) });
    assert.deepEqual(
      (await tiles(page, 4)).map(({ name, height, colour }) => `${name} ${height} ${colour}`),
      ['Tall 12 red', 'Middling 8 green', 'Short 4 blue', 'other 2 green'],
    );
    assert.match(await verdict(), /25 × 8²/);
    assert.equal((await pixels(page))[0].green, 0);
    await page.getByLabel('other').check();
    await settled(page);
    assert.ok((await pixels(page))[0].green > 20);
    assert.equal((await save()).name, 'other-a-ring.impostor.glb');
    await page.evaluate(() => scrollTo(0, 0));
    await assertInView(page, '#source > *, .panel:nth-child(-n + 2) .frame');
    await screenshot(page, 'lab-phone');
  });

  const budgeted = await page.evaluate(async () => {
    const birnam = await (await import('birnam')).Birnam.create({ device: globalThis.devices[0] });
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
