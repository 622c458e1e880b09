// Saving, loading and caching on the forest page.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch, open, screenshot, serve } from './support/browser.js';
import { choose, downloaded, holdForestFrames, tiles } from './support/pages.js';

const [origin, browser] = [await serve(), await launch({ pictures: false })];
const DESKTOP = { viewport: { width: 900, height: 700 }, reducedMotion: 'reduce' };
const ready = (page) => page.waitForSelector('body[data-state=ready]');

test("the forest's second visit bakes nothing, and it saves and loads assets", async (t) => {
  const countCaptures = () => {
    const begin = GPUCommandEncoder.prototype.beginRenderPass;
    globalThis.captures = 0;
    GPUCommandEncoder.prototype.beginRenderPass = function (descriptor) {
      if (descriptor.label === 'capture') globalThis.captures++;
      return begin.call(this, descriptor);
    };
  };
  const light = 'variants=1&count=100&scale=0.05&views=2&tileSize=8&undergrowth=0&shadows=0&representation=impostor';
  const page = await open(t, browser, `${origin}/?${light}`, {
    ...DESKTOP,
    prepare: [countCaptures, holdForestFrames],
  });
  await ready(page);
  assert.ok(await page.evaluate(() => globalThis.captures > 0));
  await page.reload();
  await ready(page);

  await page.getByText('Settings').click();
  const pressed = (name, pattern) => downloaded(page, () => page.getByRole('button', { name }).click(), pattern);
  const file = await pressed('Save as .glb', /^spruce-0\.impostor\.glb$/);
  await choose(page, { 'mine.glb': file.buffer });
  await tiles(page, 1);
  await ready(page);
  await page.getByText('Settings').click();
  await page.getByLabel('Asset').selectOption('mine');
  const { buffer } = await pressed('Export PNG', /^mine\.impostor\.json$/);
  assert.equal(JSON.parse(buffer).impostor.tiles.length, 4);
  await screenshot(page, 'forest-saving');
  const counts = async () => [await page.evaluate(() => globalThis.captures), await page.locator('.error').count()];
  assert.deepEqual(await counts(), [0, 0]);

  await page.route('**/download?id=7', (route) => route.fulfill({ body: file.buffer }));
  await page.goto(`${origin}/?${light}&model=download%3Fid%3D7`);
  await tiles(page, 1);
  assert.deepEqual(await counts(), [0, 0], 'an address is told by its content too');
});
