// The forest page, as a visitor uses it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch, open, screenshot, serve } from './support/browser.js';
import { cone, redSky } from './support/models.js';
import { detail, isGreen, share } from './support/pixels.js';

const [origin, browser] = [await serve({ '/cone.gltf': cone() }), await launch()];
/** What a software adapter can bake and draw in seconds. */
const LIGHT = 'views=3&tileSize=16&undergrowth=0&shadows=0&wind=0&representation=impostor&hour=13';
const SMALL = `${origin}/?model=cone.gltf&count=1000&scale=0.15&${LIGHT}`;
const DESKTOP = { viewport: { width: 800, height: 600 }, reducedMotion: 'reduce' };

const ready = (page) => page.waitForSelector('body[data-state=ready]');
const address = (page, name, pattern) => page.waitForURL((url) => pattern.test(url.searchParams.get(name) ?? ''));
const eyeOf = (page) => new URL(page.url()).searchParams.get('camera').split(',').slice(0, 3).map(Number);

/** The canvas alone, once it shows what `passes` looks for. */
async function canvasWhen(page, name, passes) {
  const style = await page.addStyleTag({ content: 'header, aside, footer { visibility: hidden }' });
  let picture = await screenshot(page, name);
  for (let tries = 0; tries < 20 && !passes(picture); tries++) picture = await screenshot(page, name);
  await style.evaluate((element) => element.remove());
  assert.ok(passes(picture), `out/e2e/${name}.png does not pass ${passes}`);
  return picture;
}

test('it grows a million trees, under a sky', async (t) => {
  const page = await open(t, browser, `${origin}/?variants=4&scale=1&haze=0&${LIGHT}`, {
    viewport: { width: 240, height: 150 },
  });
  await ready(page);
  const picture = await canvasWhen(page, 'forest', (picture) => share(picture, [0.6, 1], isGreen) > 0.7);
  assert.ok(share(picture, [0, 0.1], (r, g, b) => b > r && b > 120) > 0.9, 'the top is sky');
  assert.ok(detail(picture, [0.6, 1]) > 3, 'the trees are distinct');
  assert.equal(await page.textContent('#census'), '1,000,000 trees');
  await page.waitForFunction(() =>
    /Instances1,000,000.*splats[1-9].*GPU memory\d+ MB/.test(document.querySelector('#figures').textContent),
  );
  assert.equal(await page.locator('.error').count(), 0);
});

test('keys, the mouse and the panel steer it, and its address brings the view back', async (t) => {
  const page = await open(t, browser, SMALL, DESKTOP);
  await ready(page);
  await page.keyboard.press('Digit4');
  await address(page, 'view', /trunks/);
  assert.ok(await page.getByLabel('Walk').isChecked());

  await page.mouse.move(400, 300);
  await page.mouse.down();
  await page.mouse.move(500, 300);
  await page.mouse.up();
  await address(page, 'camera', /,/);
  const [before, turned] = [eyeOf(page), page.url()];
  await page.keyboard.down('w');
  await page.waitForTimeout(1500);
  await page.keyboard.up('w');
  await page.waitForURL((url) => url.href !== turned);
  assert.notDeepEqual(eyeOf(page), before);

  await page.getByText('Settings').click();
  await page.getByLabel('Colour').selectOption('classes');
  await page.getByRole('slider', { name: 'Trees' }).press('ArrowRight');
  await page.getByText('10,000 trees').waitFor();
  await address(page, 'count', /^10000$/);
  await screenshot(page, 'panel');
  await page.setViewportSize({ width: 600, height: 400 });
  await page.waitForFunction(() => document.querySelector('canvas').width === 90);

  const shared = page.url();
  await page.goto(shared);
  await ready(page);
  await page.getByText('Settings').click();
  await page.getByText('Copy link').click();
  await page.getByText('link to this view').waitFor();
  await page.waitForTimeout(500);
  assert.equal(page.url(), shared);
});

test('dropped models join the forest, a sky lights it, and a bad file is named', async (t) => {
  const page = await open(t, browser, `${SMALL}&view=canopy&shading=albedo`, DESKTOP);
  const drop = async (name, bytes) => {
    const dataTransfer = await page.evaluateHandle(
      ([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
      },
      [name, [...bytes]],
    );
    await page.dispatchEvent('canvas', 'drop', { dataTransfer });
  };
  const isMagenta = (r, g, b) => r > g + 60 && b > g + 60;
  await ready(page);
  await canvasWhen(page, 'before-drop', (picture) => share(picture, [0, 1], isMagenta) === 0);

  await drop('<b>notes.glb', Buffer.from('Not a model.'));
  assert.match(await page.textContent('.error'), /<b>notes\.glb/);
  await drop('tiny.gltf', cone({ height: 0.01, color: [1, 0, 1] }));
  await page.getByText('Loading tiny.gltf').waitFor({ state: 'detached' });
  await ready(page);
  await canvasWhen(page, 'after-drop', (picture) => share(picture, [0, 1], isMagenta) > 0.05);

  await page.getByText('Settings').click();
  await page.getByLabel('Colour').selectOption('lit');
  await drop('sunset.hdr', redSky());
  await canvasWhen(page, 'red-sky', (picture) => share(picture, [0, 1], (r, g, b) => r > g && r > b) > 0.5);
});

test('it fits a phone, follows its pixel ratio and takes touch', async (t) => {
  const phone = { viewport: { width: 360, height: 640 }, deviceScaleFactor: 2, hasTouch: true, isMobile: true };
  const page = await open(t, browser, `${SMALL}&mode=fly`, phone);
  await ready(page);
  assert.equal(await page.evaluate(() => document.querySelector('canvas').width), 360 * 2 * 0.15);
  for (const control of await page.locator('summary, footer button, #modes label, #stick').all()) {
    const { x, y, width, height } = await control.boundingBox();
    assert.ok(x >= 0 && y >= 0 && x + width <= 360 && y + height <= 640, `${await control.textContent()} is in view`);
  }
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...xs) =>
    session.send('Input.dispatchTouchEvent', { type, touchPoints: xs.map((x, id) => ({ x, y: 300, id })) });
  await touch('touchStart', 150, 210);
  await touch('touchMove', 100, 260);
  await touch('touchEnd');
  await address(page, 'camera', /,/);
  await screenshot(page, 'phone');
});

test('on a slow GPU it lowers its resolution', async (t) => {
  const page = await open(t, browser, `${SMALL}&scale=0`.replace('scale=0.15&', ''));
  await ready(page);
  await page.waitForFunction(() => document.querySelector('canvas').width < 200);
});

test('without WebGPU it says so, and what to do', async (t) => {
  const page = await open(t, browser, origin, { ...DESKTOP, prepare: () => delete Navigator.prototype.gpu });
  await page.getByText('This browser has no WebGPU').waitFor();
  assert.ok(await page.getByText('chrome://gpu').isVisible());
  await screenshot(page, 'no-webgpu');
});
