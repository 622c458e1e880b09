// The seasons guide, the forest page's season control, and the example of the camera controls.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch, open, serve } from './support/browser.js';
import { examplesIn } from './support/consumer.js';
import { holdAnimationFrames, holdForestFrames, watchDevices } from './support/pages.js';

/** Runs in a page. The shares of an unlit picture of the scene that are green, and that are orange or red. */
async function sharesOf(birnam) {
  birnam.setEnvironment({ showSky: false });
  const { data } = await birnam.snapshot({ width: 64, height: 40, output: 'albedo' });
  const share = (passes) =>
    data.filter((_, at) => at % 4 === 0 && data[at + 3] > 127 && passes(...data.subarray(at))).length / 2560;
  return {
    green: share((r, g, b) => g > 1.1 * r && g > b),
    orange: share((r, g, b) => r > 1.15 * g && r > 2 * b),
    any: share(() => true),
  };
}

const imports = { birnam: '/birnam/index.js', 'birnam/controls': '/birnam/controls.js' };
const pageOf = (code) =>
  Buffer.from(`<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>
    <canvas width="64" height="40"></canvas><script type="module">
    const canvas = document.querySelector('canvas');
    ${sharesOf}
    ${code}
    document.body.dataset.done = '';</script>`);

// A default bake takes a software adapter minutes. The ground is taken away, so that only trees are counted.
const seasons = `
  const { bake } = Birnam.prototype;
  Birnam.prototype.bake = function (model) {
    this.configure({ representation: 'impostor' });
    return bake.call(this, model, { views: 2, tileSize: 32 });
  };
  globalThis.seen = [];
  console.assert = (passes) => (globalThis.asserted = passes);
  ${examplesIn('docs/guide/seasons-and-colliders.md').join('await birnam.setTerrain(null); seen.push(await sharesOf(birnam));')}`;
const origin = await serve({
  '/seasons.html': pageOf(seasons),
  '/controls.html': pageOf(
    `${examplesIn('docs/reference/controls.md')[0]} Object.assign(globalThis, { birnam, controls, sharesOf });`,
  ),
});
const browser = await launch({ pictures: false });

test('the seasons guide colours the leaves, takes them away and finds the trunks', async (t) => {
  const page = await open(t, browser, `${origin}/seasons.html`);
  await page.waitForSelector('body[data-done]');
  const [[summer, autumn, winter], asserted] = await page.evaluate(() => [globalThis.seen, globalThis.asserted]);
  assert.ok(
    summer.green > 0.1 && summer.orange < 0.01 && autumn.green < 0.02 && autumn.orange > 0.1,
    JSON.stringify([summer, autumn]),
  );
  assert.ok(winter.any > 0 && winter.any < 0.7 * summer.any && winter.orange < 0.01, JSON.stringify(winter));
  assert.equal(asserted, true);
});

test("the controls' example draws hills, and a drag stays above them", async (t) => {
  const page = await open(t, browser, `${origin}/controls.html`, { prepare: holdAnimationFrames });
  await page.waitForSelector('body[data-done]');
  await page.mouse.move(30, 40);
  await page.mouse.down();
  await page.mouse.move(50, 10, { steps: 20 });
  const [above, { any }] = await page.evaluate(async () => {
    const [x, y, z] = globalThis.controls.pose.position;
    return [y - globalThis.birnam.heightAt(x, z), await sharesOf(globalThis.birnam)];
  });
  assert.ok(above > 0.59 && above < 50 && any > 0.3, `${above} m up, with ${any} of the picture covered`);
});

test('on the forest page, the same trees go through the seasons', async (t) => {
  const light = 'variants=2&count=1000&scale=0.05&views=2&tileSize=16&undergrowth=0&shadows=0&representation=impostor';
  const page = await open(t, browser, `${origin}/?${light}&horizon=1`, { prepare: [watchDevices, holdForestFrames] });
  const stands = async (season) => {
    await page.waitForSelector('body[data-state=ready]');
    await page.selectOption('[name=season]', season, { force: true });
    await page.waitForSelector('body[data-state=ready]');
    const groups = await page.evaluate(() =>
      globalThis.birnam.read().map(({ asset, transforms, colors }) => ({
        places: transforms.positions.reduce((sum, value) => sum + value).toFixed(2),
        meshBytes: asset.info.meshBytes,
        isColored: Boolean(colors),
      })),
    );
    return groups.sort((a, b) => a.places - b.places);
  };
  const [summer, autumn, winter] = [await stands('summer'), await stands('autumn'), await stands('winter')];
  await page.waitForURL(/season=winter/);
  const beech = autumn.findIndex(({ isColored }) => isColored);
  assert.deepEqual(autumn, summer.with(beech, { ...summer[beech], isColored: true }));
  assert.deepEqual(winter, summer.with(beech, { ...summer[beech], meshBytes: winter[beech].meshBytes }));
  assert.ok(winter[beech].meshBytes < summer[beech].meshBytes);
  assert.equal(await page.locator('.error').count(), 0);
});
