// The forest page, as a visitor uses it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch, open, screenshot, serve } from './support/browser.js';
import { cone, pack, redSky } from './support/models.js';
import {
  assertInView,
  choose,
  drop,
  holdForestFrames,
  loseDevice,
  tiles,
  watchDevices,
  withoutWebgpu,
} from './support/pages.js';
import { detail, isGreen, share } from './support/pixels.js';

const origin = await serve({ '/cone.gltf': cone() });
const [drawing, browser] = [await launch(), await launch({ pictures: false })];
/** What a software adapter can bake and draw in seconds. */
const LIGHT = 'views=3&tileSize=16&undergrowth=0&shadows=0&wind=0&representation=impostor&hour=13';
const SMALL = `${origin}/?model=cone.gltf&count=1000&scale=0.15&${LIGHT}`;
const prepare = [watchDevices, holdForestFrames];
const DESKTOP = { viewport: { width: 800, height: 600 }, reducedMotion: 'reduce', prepare };
const PHONE = { viewport: { width: 360, height: 640 }, deviceScaleFactor: 2, hasTouch: true, isMobile: true };

const ready = (page) => page.waitForSelector('body[data-state=ready]');
const address = (page, name, pattern) => page.waitForURL((url) => pattern.test(url.searchParams.get(name) ?? ''));
const eyeOf = (page) => new URL(page.url()).searchParams.get('camera').split(',').slice(0, 3).map(Number);
const eyeNow = (page) => page.evaluate(() => globalThis.camera.position);
/** Sets one of the settings, whether or not they are open. */
const set = (page, name, value) => page.selectOption(`[name=${name}]`, value, { force: true });

/** Draws frames until the canvas shows what `passes` looks for. */
async function canvasWhen(page, name, passes) {
  for (let tries = 0; tries < 20; tries++) {
    await page.evaluate(() => (globalThis.framesWanted = 1));
    await page.waitForFunction(() => globalThis.framesWanted === 0);
    const picture = await screenshot(page, name);
    if (passes(picture)) return picture;
  }
  assert.fail(`out/e2e/${name}.png does not pass ${passes}`);
}

test('the picture', async (t) => {
  const viewport = { width: 240, height: 150 };
  const page = await open(t, drawing, `${origin}/?variants=4&scale=1&haze=0&${LIGHT}`, { ...DESKTOP, viewport });
  await page.addStyleTag({ content: 'header, aside, footer, #messages { display: none !important }' });

  await t.test('it grows a million trees, under a sky', async () => {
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

  await t.test('dropped models join the forest, a sky lights it, and a bad file is named', async () => {
    const isMagenta = (r, g, b) => r > g + 60 && b > g + 60;
    await page.$eval('[name=count]', (slider) =>
      Object.assign(slider, { value: 1 }).dispatchEvent(new Event('change')),
    );
    await set(page, 'scale', '0.5');
    await set(page, 'shading', 'albedo');
    await page.keyboard.press('Digit2');
    await ready(page);
    await canvasWhen(page, 'before-drop', (picture) => share(picture, [0, 1], isMagenta) === 0);

    await drop(page, { '<b>notes.glb': 'Not a model.' });
    assert.match(await page.textContent('.error'), /<b>notes\.glb/);
    await drop(page, { 'tiny.gltf': cone({ height: 0.01, color: [1, 0, 1] }) });
    await tiles(page, 1);
    await ready(page);
    await canvasWhen(page, 'after-drop', (picture) => share(picture, [0, 1], isMagenta) > 0.05);

    await set(page, 'shading', 'lit');
    await drop(page, { 'sunset.hdr': redSky() });
    await page.waitForFunction(() => globalThis.birnam.environment.sky === 'panorama');
    await canvasWhen(page, 'red-sky', (picture) => share(picture, [0, 1], (r, g, b) => r > g && r > b) > 0.5);
  });

  await t.test('on a slow GPU it lowers its resolution', async () => {
    await page.evaluate(() => (globalThis.framesWanted = Infinity));
    await set(page, 'scale', '0');
    // A still picture costs next to nothing.
    await page.keyboard.down('w');
    await page.waitForFunction(() => document.querySelector('canvas').width < 120);
  });
});

test('at a desk', async (t) => {
  const page = await open(t, browser, SMALL, DESKTOP);
  await ready(page);

  await t.test('keys, the mouse and the panel steer it, and its address brings the view back', async () => {
    assert.match(await page.innerText('header'), /any glTF model.*W, A, S and D.*a model of your own/s);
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
    await page.waitForFunction(([x]) => Math.abs(globalThis.camera.position[0] - x) > 0.1, before);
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

  await t.test('the address keeps up with a planting during a glide, and with the tour', async () => {
    await page.emulateMedia({ reducedMotion: 'no-preference' });
    await page.evaluate(() => {
      [...document.querySelectorAll('#views button')].at(-1).click();
      Object.assign(document.querySelector('[name=count]'), { value: 0 }).dispatchEvent(new Event('change'));
    });
    // The overview of a thousand cones 4.8 m apart.
    const x = 0.5 * 0.55 * 4.8 * Math.sqrt(1000);
    await page.waitForFunction((x) => Math.abs(globalThis.camera.position[0] - x) < 1e-3, x, { timeout: 60_000 });
    await page.emulateMedia({ reducedMotion: 'reduce' });
    await page.click('#tour');
    await address(page, 'camera', /,/);
    const first = page.url();
    await page.waitForURL((url) => url.href !== first);
    await page.click('#tour');
    await page.getByText('Copy link').click();
    const now = await eyeNow(page);
    await address(page, 'camera', new RegExp(`^${Number(now[0].toFixed(2))},`));
  });

  await t.test('a pack in centimetres becomes three models, which can be resized and removed', async () => {
    const heights = async () => {
      await ready(page);
      return page.evaluate(() =>
        globalThis.birnam
          .read()
          .map(({ asset, transforms }) => (Math.max(...transforms.scales) * asset.info.bounds.max[1]) / 1.15)
          .map(Math.round)
          .sort((a, b) => a - b),
      );
    };
    await choose(page, { 'pack.gltf': pack(100) });
    const listed = await tiles(page, 4);
    assert.deepEqual(
      listed.map(({ name, height, colour }) => `${name} ${height} ${colour}`),
      ['cone 12 green', 'Tall 12 red', 'Middling 8 green', 'Short 4 blue'],
    );
    assert.match(listed[1].text, /1200 m tall in its file.*1 warning.*set its height in the list/s);
    assert.deepEqual(await heights(), [4, 8, 12, 12]);
    await page.selectOption('#asset', 'Middling', { force: true });
    await page.getByLabel('Height in metres').last().selectText();
    await page.keyboard.press('Digit6');
    assert.equal(await page.getAttribute('#views button:last-child', 'aria-pressed'), 'false', 'typing is no shortcut');
    await page.getByLabel('Remove cone').click();
    assert.deepEqual(await heights(), [6, 8, 12]);
    assert.equal(await page.inputValue('#asset'), 'Middling');
    await address(page, 'model', /^$/);
  });

  await t.test('when the GPU does not come back, it says so and can try again', async () => {
    // The waits between attempts are not what is tested.
    await page.evaluate(() => {
      const wait = setTimeout;
      globalThis.setTimeout = (work, ms) => wait(work, Math.min(ms, 50));
    });
    await loseDevice(page, { forGood: true });
    await page.getByText('The GPU has not come back').waitFor();
    await page.evaluate(() => (globalThis.gpuIsGone = false));
    await page.getByRole('button', { name: 'Try again' }).click();
    await page.waitForFunction(() => globalThis.birnam.state === 'ready');
    await ready(page);
    assert.equal(await page.locator('.error').count(), 0);
  });
});

test('on a phone', async (t) => {
  const phone = await browser.newContext(PHONE);
  await phone.route('**/slow.glb', () => {});
  const page = await open(t, phone, `${SMALL.replace('cone.gltf', 'slow.glb')}&mode=fly`, { prepare });

  await t.test('a model that never comes does not hold up the forest, and can be cancelled', async () => {
    await page.getByText('1,000 trees').waitFor();
    await page.getByText('Settings').click();
    await assertInView(page, '.task');
    // The 27 kinds that it would grow next are not needed here.
    await page.$eval('[name=variants]', (menu) => menu.add(new Option('3')));
    await set(page, 'variants', '3');
    await page.getByRole('button', { name: 'Cancel' }).click();
    await ready(page);
    assert.equal(await page.locator('#messages > *').count(), 0);
  });

  await t.test('errors are few, and show over the settings', async () => {
    for (const name of ['a', 'b', 'c', 'd', 'd']) {
      await choose(page, { [`${name}.glb`]: 'Not a model.' });
      await page.waitForFunction(() => document.querySelector('.error') && !document.querySelector('.task'));
      await page.locator('.error', { hasText: `${name}.glb` }).waitFor();
    }
    assert.equal(await page.locator('.error').count(), 3);
    await assertInView(page, '.error');
    await screenshot(page, 'phone-errors');
    for (let left = 3; left > 0; left--) await page.getByText('Dismiss').first().click();
    await page.getByText('Settings').click();
  });

  await t.test('it fits, follows its pixel ratio and takes touch', async () => {
    assert.equal(await page.evaluate(() => document.querySelector('canvas').width), 360 * 2 * 0.15);
    await assertInView(page, 'summary, header button, footer button, #modes label, #stick');
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...xs) =>
      session.send('Input.dispatchTouchEvent', { type, touchPoints: xs.map((x, id) => ({ x, y: 300, id })) });
    await touch('touchStart', 150, 210);
    await touch('touchMove', 100, 260);
    await touch('touchEnd');
    await address(page, 'camera', /,/);
    await screenshot(page, 'phone');
  });
});

test('without WebGPU it shows a picture, says what it is and what to do', async (t) => {
  const page = await open(t, browser, origin, { viewport: { width: 375, height: 667 }, prepare: withoutWebgpu });
  await page.getByText('This browser has no WebGPU').waitFor();
  assert.match(await page.innerText('body'), /any glTF model.*chrome:\/\/gpu/s);
  await page.waitForFunction(() => document.querySelector('#failure img').naturalWidth > 0);
  await assertInView(page, '#failure img, #failure li');
  assert.equal(await page.getByText('A simpler forest').getAttribute('href'), 'www/hills/');
  await screenshot(page, 'no-webgpu');
});

test('when a script does not load, it says so', async (t) => {
  const page = await open(t, browser, 'about:blank');
  await page.route('**/shared/dom.js', (route) => route.abort());
  for (const path of ['/', '/www/lab/']) {
    await page.goto(origin + path);
    await page.getByText('scripts did not load').waitFor();
  }
});
