// What a visitor sets or brings to the forest, the hills and the lab is neither lost nor misreported.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { PNG } from 'pngjs';
import { ROOT } from '../../scripts/setup/shell.js';
import { bakeOptions } from '../../www/lab/recipe.js';
import { bestOf } from '../../www/lab/verdict.js';
import { itemsOf } from '../../www/shared/items.js';
import { forVisitors } from '../../www/shared/wording.js';
import { launch, open, serve } from './support/browser.js';
import { cone, pack } from './support/models.js';
import { choose, downloaded, holdForestFrames, loseDevice, tiles, watchDevices } from './support/pages.js';

const [origin, browser] = [await serve({ '/pack.gltf': pack() }), await launch({ pictures: false })];
const ready = (page) => page.waitForSelector('body[data-state=ready]');
const listed = async (page, count) => (await tiles(page, count)).map(({ name, height }) => `${name} ${height}`);

test('models of one name in different folders are all taken, and other formats are named', async () => {
  const names = async (...paths) =>
    (await itemsOf(paths.map((path) => new File([cone()], path)))).map(({ kind, name }) => `${kind} ${name}`);
  assert.deepEqual(await names('oak/model.glb', 'birch/model.gltf'), ['model oak', 'model birch']);
  assert.deepEqual(await names('oak/tree.glb', 'birch/tree.gltf'), ['model tree', 'model tree']);
  assert.deepEqual(await names('fox/glTF-Binary/Fox.glb', 'fox/glTF/Fox.gltf'), ['model Fox']);
  assert.deepEqual(await names('oak.glb', 'elm.FBX', 'bark.png'), ['model oak', 'unsupported elm']);
});

test('visitors are given no advice that needs the API', () => {
  const reworded = {
    "The GPU device was lost. Wait until the state is 'ready', and try again.": /lost\. Try again once the picture/,
    'Hidden nodes were left out: "a". Name one in `node` to load it.': /^Hidden nodes were left out: "a"\.$/,
    'It has holes. To cut them out, pass `materials: { "*": { alphaMode: \'mask\' } }`.': /out, export it .* clip\.$/,
    'It refers to "x". Put that file beside the model, or allow it with the `resolve` option.': /beside the model\.$/,
    'The hue of `specularColorFactor` is ignored.': /^The hue of specularColorFactor is ignored\.$/,
  };
  for (const [message, pattern] of Object.entries(reworded)) assert.match(forVisitors(message), pattern);
});

test('the lab bakes a budget from below too, and stars nothing that fails', () => {
  assert.equal(bakeOptions('budget', true).trial.below, true);
  const failing = (visibility) => ({ measurement: { passPixels: 0, sizes: [{ pixels: 2, visibility }] } });
  assert.equal(bestOf([failing(2), failing(3)]), undefined);
});

test('the forest', async (t) => {
  const light = 'count=100000&scale=0.05&views=2&tileSize=16&undergrowth=0&shadows=0&representation=impostor';
  const page = await open(t, browser, `${origin}/?model=pack.gltf&${light}`, {
    viewport: { width: 800, height: 600 },
    reducedMotion: 'reduce',
    prepare: [watchDevices, holdForestFrames],
  });
  const save = () => downloaded(page, () => page.$eval('#save', (button) => button.click()));
  await ready(page);

  await t.test('a double click removes one model, and the address keeps that and a new height', async () => {
    await page.getByText('Models', { exact: true }).click();
    await page.getByLabel('Remove Tall').dblclick();
    await page.getByLabel('Height in metres').last().fill('20');
    await page.keyboard.press('Enter');
    await page.waitForURL(/heights=0,8,20/);
    await page.reload();
    assert.deepEqual(await listed(page, 2), ['Middling 8', 'Short 20']);
    await ready(page);
  });

  await t.test('a saved asset has the height that was set, and Save follows a drop', async () => {
    await page.selectOption('#asset', 'Short', { force: true });
    await choose(page, { 'mine.glb': (await save()).buffer, 'elm.fbx': 'Kaydara FBX' });
    const { height, colour, text } = (await tiles(page, 3)).at(-1);
    assert.deepEqual([height, colour, text.includes('in its file')], [20, 'blue', false]);
    assert.match(await page.textContent('.error'), /elm\.fbx.*only glTF/);
    assert.equal((await save()).name, 'mine.impostor.glb');
  });

  await t.test('a low plant is in view from the ground, among trees and alone', async () => {
    const assertShown = async () => {
      await ready(page);
      await page.waitForFunction(
        () =>
          globalThis.camera.position[1] < globalThis.birnam.heightAt(...globalThis.camera.position.toSpliced(1, 1)) + 2,
      );
      const magenta = await page.evaluate(async () => {
        await new Promise(requestAnimationFrame);
        const { data } = await globalThis.birnam.snapshot({ width: 96, height: 64, output: 'albedo' });
        return data.filter((red, at) => at % 4 === 0 && Math.min(red, data[at + 2]) > data[at + 1] + 40).length;
      });
      assert.ok(magenta > 60, `${magenta} pixels show it`);
    };
    await choose(page, { 'tuft.gltf': cone({ height: 0.4, color: [1, 0, 1] }) });
    await page.getByText('here it is from the ground').waitFor();
    await assertShown();
    for (const name of ['Middling', 'Short', 'mine']) await page.getByLabel(`Remove ${name}`).press('Enter');
    await assertShown();
  });

  await t.test('thumbnails are drawn again after a lost device', async () => {
    await page.$eval('.tile canvas', (canvas) => (canvas.width = 0));
    await loseDevice(page);
    assert.equal((await tiles(page, 1))[0].colour, 'red');
  });
});

test('the lab', async (t) => {
  const light = 'a=ring,views:4,tileSize:8&b=&c=&directions=1&sizes=8&size=8&count=2&frames=1&height=18&metric=detail';
  const page = await open(t, browser, `${origin}/www/lab/?model=/pack.gltf&part=2&${light}`, {
    viewport: { width: 920, height: 600 },
    prepare: watchDevices,
  });
  await ready(page);

  await t.test('the model chosen from a pack is in the address', async () => {
    assert.ok(await page.getByLabel('Short').isChecked());
    await page.getByLabel('Middling').check();
    await page.waitForURL(/part=1/);
  });

  await t.test('the Detail plot shows blur below 0 and noise above', async () => {
    await ready(page);
    assert.match(await page.textContent('#plot'), /^-0\.\d/);
    assert.equal(await page.locator('#plot .limit').count(), 2);
  });

  await t.test('Export PNG has the grid that is on screen', async () => {
    const { buffer } = await downloaded(page, () => page.click('#export'), /albedo/);
    const { width, height, data } = PNG.sync.read(buffer);
    const shown = await page.$eval('#sheet canvas', (canvas) => {
      const { width, height, data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return [width, height, [...data.filter((_, at) => at % 4 === 3)]];
    });
    assert.deepEqual([width, height, [...data.filter((_, at) => at % 4 === 3)]], shown);
  });

  await t.test("the benchmark's table goes when its settings change", async () => {
    await page.getByRole('button', { name: 'Run' }).click();
    await page.waitForSelector('#results table');
    await page.getByLabel('Blend').selectOption('off');
    assert.equal(await page.textContent('#results'), '');
  });

  await t.test('opened files outlast Seed and an empty address, and one without a mesh gets no verdict', async () => {
    const bare = await page.evaluate(
      async (saved) => {
        const birnam = await (await import('birnam')).Birnam.create({ device: globalThis.devices[0] });
        return [...(await (await birnam.loadAsset(new Uint8Array(saved))).save({ mesh: false }))];
      },
      [...readFileSync(join(ROOT, 'tests', 'fixtures', 'v1', 'ring.glb'))],
    );
    await choose(page, { 'bare.glb': bare });
    await page.waitForURL(/a=saved/);
    assert.ok(await page.getByLabel('Seed').isDisabled());
    await page.getByLabel("A model's URL").press('Enter');
    await ready(page);
    assert.match(await page.textContent('#bench'), /bareIt was saved without its mesh.*Not measured/);
  });
});

test('the hills say why they cannot be drawn', async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.route('**/spruce.impostor.glb', (route) => route.fulfill({ status: 404 }));
  await page.goto(`${origin}/www/hills/?draft&webgl`);
  await page.locator('#failure', { hasText: 'spruce.impostor.glb' }).getByRole('button', { name: 'Reload' }).waitFor();
  await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
  await page.reload();
  await page.getByText('Turn on graphics acceleration').waitFor();
});

test("the benchmark's chart fits its bars, and a stopped run can be copied", async (t) => {
  const page = await open(
    t,
    browser,
    `${origin}/www/bench/?sections=scale&frames=1&count=4&width=16&height=9&views=2&tileSize=8`,
  );
  const { boxes, width, height } = await page.evaluate(async () => {
    const [{ chart }, { ENTRIES }] = await Promise.all([import('./chart.js'), import('./contenders.js')]);
    const timings = Object.fromEntries(ENTRIES.map(({ id }) => [id, { near: { frameMs: 9 }, far: { frameMs: 9 } }]));
    const blob = chart({ options: { count: 1 } }, { views: ['near', 'far'], timings, speedUps: {} });
    const svg = new DOMParser().parseFromString(await blob.text(), 'image/svg+xml').documentElement;
    const [width, height] = [svg.width, svg.height].map(({ baseVal }) => baseVal.value);
    const boxOf = (rect) => ['x', 'y', 'width', 'height'].map((name) => rect[name].baseVal.value);
    return { width, height, boxes: [...svg.querySelectorAll('rect')].map(boxOf) };
  });
  const overlap = (a, b) => [0, 1].every((i) => a[i] < b[i] + b[i + 2] && b[i] < a[i] + a[i + 2]);
  assert.ok(boxes.length > 8 && boxes.every(([x, y, wide, tall]) => x + wide <= width && y + tall <= height));
  assert.ok(boxes.every((box, i) => !boxes.slice(0, i).some((other) => overlap(box, other))));

  await page.getByRole('button', { name: 'Run' }).click();
  await page.getByRole('button', { name: 'Stop' }).click();
  await page.getByText('Stopped.').waitFor();
  assert.ok(await page.isEnabled('#copy'));
});
