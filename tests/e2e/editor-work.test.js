// Each way in which the editor could lose work, and the projects that earlier releases saved.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { unzipSync, zipSync } from 'three/addons/libs/fflate.module.js';
import { build } from 'vite';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, screenshot, serve } from './support/browser.js';
import { emptyProject } from './support/consumer.js';
import { instancesIn, openEditor } from './support/editor.js';
import { cone, pack } from './support/models.js';
import { assertInView, choose, loseDevice, tiles } from './support/pages.js';

const [root, outDir] = [join(ROOT, 'examples'), emptyProject()];
const rolldownOptions = { input: join(root, 'editor', 'index.html') };
await build({ root, configFile: false, logLevel: 'error', build: { outDir, minify: false, rolldownOptions } });
const origin = await serve({ '/': outDir });
const context = await (await launch({ pictures: false })).newContext();
const [V1, V2] = [1, 2].map((n) => readFileSync(join(ROOT, 'tests', 'fixtures', 'editor', `v${n}.landscape`)));

const names = async (page, count) => (await tiles(page, count)).map(({ name }) => name);
const restore = (page, nth = 0) => page.getByRole('button', { name: 'Restore' }).nth(nth).click();

test('the editor loses no work', async (t) => {
  let editor = await openEditor(t, context, origin);
  const reload = async () => {
    await editor.kept();
    await editor.page.reload();
    await restore(editor.page);
  };

  await t.test('a project of version 1 opens whole', async () => {
    await editor.idle();
    await editor.take({ 'renamed.zip': V1 });
    assert.deepEqual(await names(editor.page, 3), ['red cone', 'ель', 'unplanted']);
    assert.equal(await editor.text('#count'), '31 planted');
    assert.deepEqual(await editor.instances(), instancesIn(V1));
  });

  await t.test('a damaged project is refused by name, and the open one stays', async () => {
    const { page, take, drag, instances } = editor;
    await drag([600, 300], [610, 300]);
    const before = await instances();
    const contents = unzipSync(V1);
    const positions = V1.indexOf(contents['0/positions']);
    const damaged = {
      zeroed: Buffer.from(V1).fill(0, positions, positions + 48),
      flipped: V1.map((byte, at) => (at === V1.lastIndexOf('1/ids') + 2 ? byte ^ 1 : byte)),
      asset: zipSync({ ...contents, '1/asset.glb': contents['1/asset.glb'].slice(0, 999) }),
      numbers: zipSync({ ...contents, '1/positions': new Uint8Array(contents['1/positions'].length).fill(255) }),
    };
    for (const [name, bytes] of Object.entries(damaged)) {
      await take({ [`${name}.landscape`]: bytes });
      assert.match(await page.locator('.error').last().textContent(), new RegExp(`^${name}\\.landscape`));
    }
    assert.deepEqual(await instances(), before);
  });

  await t.test('with the GPU gone it still paints and saves, and it can try again', async () => {
    const { page, take, drag, instances, kept } = editor;
    await take({ 'fresh.gltf': cone() });
    await kept();
    const before = await instances();
    await loseDevice(page, { forGood: true });
    await drag([700, 450], [710, 450]);
    await page.getByText('The GPU has not come back').waitFor();
    const after = await instances();
    assert.ok(after.size > before.size);
    await page.evaluate(() => (globalThis.gpuIsGone = false));
    await page.getByRole('button', { name: 'Try again' }).click();
    await page.getByText('Restoring the picture').waitFor({ state: 'detached' });
    await take({ 'pack.gltf': pack(), 'broken.glb': 'Not a model.' });
    assert.match(await page.locator('.error').last().textContent(), /broken\.glb/);
    assert.deepEqual(await instances(), after);
  });

  await t.test('imports, names, sizes, a refused download and the oldest of 201 edits outlast a reload', async () => {
    const { page, instances, idle } = editor;
    const imported = (await tiles(page, 7)).slice(4).map(({ name, height, colour }) => [name, height, colour]);
    assert.deepEqual(imported, [
      ['Tall', 12, 'red'],
      ['Middling', 8, 'green'],
      ['Short', 4, 'blue'],
    ]);
    const before = await instances();
    await page.fill('#radius', '2');
    await page.evaluate(async () => {
      const settle = async () => {
        while (document.body.ariaBusy === 'true') await new Promise((resolve) => setTimeout(resolve));
      };
      // Painting and erasing in turn, so that each is an edit.
      for (let edit = 0; edit < 201; edit++) {
        document.querySelector(`[name=tool][value=${edit % 2 ? 'erase' : 'paint'}]`).click();
        for (const type of ['pointerdown', 'pointerup']) {
          const at = { clientX: 320, clientY: 520, pointerId: 1, isPrimary: true, bubbles: true };
          document.querySelector('#landscape').dispatchEvent(new PointerEvent(type, at));
        }
        await settle();
      }
      for (let edit = 0; edit < 200; edit++) document.querySelector('#undo').click();
    });
    await idle();
    assert.ok(await page.isDisabled('#undo'));
    const after = await instances();
    assert.ok(after.size > before.size);

    await page.getByLabel('Height in metres').last().fill('6');
    await page.getByLabel('Name', { exact: true }).last().fill('<b>vex');
    await page.evaluate(() => (HTMLAnchorElement.prototype.click = () => {}));
    await editor.press('Control+s');
    await reload();
    const { name, height } = (await tiles(page, 7)).at(-1);
    assert.deepEqual([name, height], ['<b>vex', 6]);
    assert.deepEqual(await instances(), after);
  });

  await t.test('a removed model comes back by undo', async () => {
    const { page, instances, press, text } = editor;
    const before = await instances();
    await page.getByLabel('Remove ель').click();
    assert.ok(!(await names(page, 6)).includes('ель'));
    assert.ok(parseInt(await text('#count')) <= before.size - 15);
    await press('Control+z');
    assert.deepEqual(await instances(), before);
  });

  await t.test('when the browser cannot keep it, it says so and asks before leaving', async () => {
    const { page, drag, kept } = editor;
    const asksFirst = () => page.evaluate(() => !dispatchEvent(new Event('beforeunload', { cancelable: true })));
    await page.evaluate(() => {
      const { put } = IDBObjectStore.prototype;
      globalThis.makeRoom = () => (IDBObjectStore.prototype.put = put);
      IDBObjectStore.prototype.put = () => {
        throw new DOMException('The disk is full.', 'QuotaExceededError');
      };
    });
    await drag([500, 500], [510, 500]);
    await page.getByText('cannot keep your work').waitFor();
    assert.ok(await asksFirst());
    await page.evaluate(() => globalThis.makeRoom());
    await drag([400, 280], [410, 280]);
    await kept();
    assert.ok(!(await asksFirst()));
    assert.equal(await page.getByText('cannot keep your work').count(), 0);
  });

  const work = await editor.instances();
  const first = editor.page;
  editor = await openEditor(t, context, origin, { width: 375, height: 667 });

  await t.test("another tab leaves this one's work alone, and offers it once this one has crashed", async () => {
    const { page, idle, take, instances } = editor;
    await idle();
    await take({ 'other.landscape': V1 });
    await page.click('#recent');
    await page.waitForSelector('dialog[open]');
    assert.equal(await page.locator('#draft-list li').count(), 0);
    await page.keyboard.press('Escape');

    const crashed = first.waitForEvent('crash');
    (await context.newCDPSession(first)).send('Page.crash').catch(() => {});
    await crashed;
    await page.waitForFunction(async () => (await navigator.locks.query()).held.length === 1, null, { polling: 100 });
    await page.click('#recent');
    await page.waitForSelector('dialog[open]');
    await assertInView(page, 'dialog button');
    await screenshot(page, 'editor-drafts');
    await restore(page);
    assert.deepEqual(await instances(), work);
  });

  await t.test('what was open before stays until it is discarded, and all fits a phone', async () => {
    const { page } = editor;
    await page.click('#recent');
    assert.match(await page.textContent('dialog[open] li'), /31 planted: red cone, ель, unplanted/);
    page.once('dialog', (dialog) => dialog.accept());
    await page.getByRole('button', { name: 'Discard' }).click();
    await page.waitForSelector('#draft-list li', { state: 'detached' });
    await page.keyboard.press('Escape');
    await choose(page, { 'notes.txt': 'Not a model.' });
    await page.waitForSelector('.error');
    await assertInView(page, 'header button, .error, aside, footer');
    await screenshot(page, 'editor-phone');
  });
});

test('what is sown can be erased, undone, removed, saved and restored', async (t) => {
  const editor = await openEditor(t, await context.browser().newContext(), origin);
  const { page, press, drag, take, idle } = editor;
  const masksIn = (file) => Object.entries(unzipSync(new Uint8Array(file))).filter(([name]) => name.endsWith('/mask'));
  const sum = (file) => masksIn(file).reduce((all, [, mask]) => mask.reduce((total, byte) => total + byte, all), 0);
  const sown = async () => sum(await editor.save());
  await idle();
  await take({ 'sown.landscape': V2 });
  assert.deepEqual(masksIn(await editor.save()), masksIn(V2));
  assert.deepEqual(await editor.instances(), instancesIn(V2));

  const count = await editor.text('#count');
  await press('c');
  await drag([650, 300], [700, 300]);
  const more = await sown();
  assert.ok(sum(V2) > 0 && more > sum(V2) && (await editor.text('#count')) === count);
  await press('x');
  await drag([650, 300], [660, 300]);
  assert.ok((await sown()) < more);
  await press('Control+z');
  assert.equal(await sown(), more);
  await press('c');
  await page.getByLabel('Remove red cone').click();
  assert.ok((await sown()) < more);
  await press('Control+z');

  await editor.kept();
  await page.reload();
  await restore(page);
  assert.equal(await sown(), more);
  const contents = unzipSync(V2);
  await take({ 'cut.landscape': zipSync({ ...contents, '0/mask': contents['0/mask'].slice(1) }) });
  assert.match(await page.locator('.error').last().textContent(), /^cut\.landscape is damaged: the mask of red cone/);
  assert.equal(await sown(), more);
});

test('with fifteen models sown it opens, undoes and outlasts its device, and refuses one more', async (t) => {
  const editor = await openEditor(t, await context.browser().newContext(), origin);
  const { page, press, drag, take, idle } = editor;
  const [{ '0/asset.glb': asset }, mask] = [unzipSync(V2), new Uint8Array(513 ** 2).fill(3)];
  const palette = Array.from({ length: 16 }, (_, i) => `cone ${i}`);
  const details = palette.map((_, seed) => (seed < 15 ? { sowing: { seed, spacing: 30, size: 1 } } : {}));
  const files = palette.flatMap((_, i) => [[`${i}/asset.glb`, asset], ...(i < 15 ? [[`${i}/mask`, mask]] : [])]);
  const index = Buffer.from(JSON.stringify({ version: 2, palette, details }));
  const file = zipSync({ 'landscape.json': index, ...Object.fromEntries(files) });
  const cleared = async () => unzipSync(new Uint8Array(await editor.save()))['14/mask'].includes(0);
  await idle();
  for (const name of ['first', 'again']) await take({ [`${name}.landscape`]: file });
  await press('x');
  await drag([650, 300], [655, 300]);
  assert.ok(await cleared());
  await press('Control+z');
  assert.deepEqual([await cleared(), await page.locator('.error').count()], [false, 0]);

  await press('c');
  await drag([650, 300], [655, 300]);
  await page.getByText('Up to 15 models can be sown').waitFor();
  await loseDevice(page, { forGood: true });
  await page.getByText('The GPU has not come back').waitFor();
  await press('Control+Shift+z');
  assert.ok(await cleared());
});
