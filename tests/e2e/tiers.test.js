// The forest page's tiers: which a device gets, and what falls first when frames are slow.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Resolution } from '../../www/forest/resolution.js';
import { tierBelow, tierFor } from '../../www/forest/tiers.js';
import { Limiter } from '../../www/forest/concurrency.js';
import { launch, open, serve } from './support/browser.js';
import { holdForestFrames, loseDevice, watchDevices } from './support/pages.js';

test('a device gets the tier that suits it', () => {
  const tier = (userAgent, more, feature = 'texture-compression-bc') =>
    tierFor({ userAgent, maxTouchPoints: 0, ...more }, { features: new Set([feature]) });
  const touch = { maxTouchPoints: 5 };
  assert.equal(tier('(Windows NT 10.0) Chrome/140', { deviceMemory: 8, ...touch }), 'high');
  assert.equal(tier('(Macintosh) Version/26 Safari/605'), 'high');
  assert.equal(tier('(X11; CrOS) Chrome/140', { deviceMemory: 4 }), 'medium');
  assert.equal(tier('(Macintosh) Version/26 Safari/605', touch, 'texture-compression-astc'), 'low');
  assert.equal(tier('(iPhone) Version/26 Mobile/15E148 Safari/604', touch, 'texture-compression-astc'), 'phone');
  assert.equal(tier('(Windows NT 10.0) Chrome/140', {}, 'timestamp-query'), 'phone');
  assert.deepEqual(['high', 'low', 'phone'].map(tierBelow), ['medium', 'phone', undefined]);
});

test('slow frames cost resolution first, and then a tier', () => {
  globalThis.devicePixelRatio = 2;
  /** The scales at which it gave up, in a minute of frames that take this long at full resolution. */
  const strains = (fullMs) => {
    const [resolution, scales] = [new Resolution({ clientWidth: 1000, clientHeight: 500 }), []];
    resolution.onTooSlow = () => scales.push(resolution.scale);
    for (let now = 0; now < 60_000; now += 250) resolution.observe(fullMs * resolution.scale ** 2, now);
    return scales;
  };
  assert.deepEqual([strains(10), strains(45)], [[], []]);
  assert.ok(strains(200).length > 0 && strains(200).every((scale) => scale <= 0.5));
  assert.equal(Object.assign(new Resolution({ clientWidth: 1000, clientHeight: 500 }), { megapixels: 0.5 }).scale, 0.5);
});

test('bakes take turns, and one that fails holds up no other', async () => {
  let [running, most] = [0, 0];
  const limiter = new Limiter(2);
  const work = async (index) => {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    assert.notEqual(index, 1);
  };
  const ends = await Promise.allSettled([0, 1, 2, 3, 4].map((index) => limiter.run(() => work(index))));
  assert.deepEqual([most, ends.filter(({ status }) => status === 'fulfilled').length], [2, 4]);
});

test('a visitor can choose the tier, which keeps every tree, and the read-out names it', async (t) => {
  const url = `${await serve()}/?count=1000&views=2&tileSize=8&representation=impostor&scale=0.1&shadows=0`;
  const page = await open(t, await launch({ pictures: false }), url, { prepare: [watchDevices, holdForestFrames] });
  const shows = (pattern) =>
    page.waitForFunction((pattern) => pattern.test(document.querySelector('#figures').textContent), pattern);
  const scene = () =>
    page.evaluate(() => {
      const groups = globalThis.birnam.read();
      return [groups.reduce((sum, { ids }) => sum + ids.length, 0), globalThis.birnam.environment.shadows];
    });

  await shows(/Tierphone \(automatic\).*First trees[\d.]+ s.*Complete[\d.]+ s.*Longest pause\d+ ms/);
  assert.deepEqual(await scene(), [1000, false]);
  const marks = await page.evaluate(() => performance.getEntriesByType('mark').map(({ name }) => name));
  assert.deepEqual(marks, ['started', 'land shown', 'trees shown', 'complete']);

  await page.selectOption('[name=tier]', 'low', { force: true });
  await page.getByText('That quality also changed: Shadows.').waitFor();
  await shows(/Tierlow[^ ]/);
  await page.waitForSelector('body[data-state=ready]');
  assert.deepEqual(await scene(), [1000, true]);
  await page.waitForURL((url) => url.searchParams.get('tier') === 'low' && !url.searchParams.has('shadows'));

  await loseDevice(page);
  await page.getByText('the quality is now phone').waitFor();
  await page.waitForSelector('body[data-state=ready]');
  assert.deepEqual(await scene(), [1000, false]);
});
