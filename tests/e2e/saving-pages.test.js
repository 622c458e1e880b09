// Saving and loading on the forest page and in the lab.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { launch, open, screenshot, serve } from './support/browser.js';
import { cone } from './support/models.js';

const [origin, browser] = [await serve({ '/cone.gltf': cone() }), await launch()];
const DESKTOP = { viewport: { width: 900, height: 700 }, reducedMotion: 'reduce' };
const ready = (page) => page.waitForSelector('body[data-state=ready]');

/** Presses a button, and gives the download whose name matches as a file to choose. */
async function downloaded(page, button, pattern) {
  const coming = page.waitForEvent('download', (download) => pattern.test(download.suggestedFilename()));
  await page.getByRole('button', { name: button }).click();
  const download = await coming;
  return { name: download.suggestedFilename(), mimeType: '', buffer: readFileSync(await download.path()) };
}

test("the forest's second visit bakes nothing, and it saves and loads assets", async (t) => {
  const prepare = () => {
    const begin = GPUCommandEncoder.prototype.beginRenderPass;
    globalThis.captures = 0;
    GPUCommandEncoder.prototype.beginRenderPass = function (descriptor) {
      if (descriptor.label === 'capture') globalThis.captures++;
      return begin.call(this, descriptor);
    };
  };
  const light = 'variants=1&count=100&scale=0.05&views=2&tileSize=8&undergrowth=0&shadows=0&representation=impostor';
  const page = await open(t, browser, `${origin}/?${light}`, { ...DESKTOP, prepare });
  await ready(page);
  assert.ok(await page.evaluate(() => globalThis.captures > 0));
  await page.reload();
  await ready(page);

  await page.getByText('Settings').click();
  const file = await downloaded(page, 'Save as .glb', /^spruce-0\.impostor\.glb$/);
  await page.setInputFiles('#files', { ...file, name: 'mine.glb' });
  await page.locator('#asset option', { hasText: 'mine.glb' }).waitFor({ state: 'attached' });
  const { buffer } = await downloaded(page, 'Export PNG', /^mine\.impostor\.json$/);
  assert.equal(JSON.parse(buffer).impostor.tiles.length, 4);
  await screenshot(page, 'forest-saving');
  assert.deepEqual([await page.evaluate(() => globalThis.captures), await page.locator('.error').count()], [0, 0]);
});

test('the lab saves an impostor, and shows it as it was saved', async (t) => {
  const light = 'a=ring,views:5,tileSize:16&b=&c=&directions=0&size=24';
  const page = await open(t, browser, `${origin}/www/lab/?model=/cone.gltf&${light}`, DESKTOP);
  await page.getByText('6 × 16²').waitFor();
  await page.setInputFiles('#files', await downloaded(page, 'Save as .glb', /^cone\.impostor\.glb$/));
  await page.waitForURL(/a=saved/);
  await page.getByText('6 × 16²').waitFor();
  await ready(page);
  await screenshot(page, 'lab-saving');
  assert.equal(await page.locator('.error, .fault').count(), 0);
});
