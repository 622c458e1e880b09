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
const fixture = (name) => readFileSync(join(ROOT, 'tests', 'fixtures', 'editor', name));
const [V1, V2, V3] = [1, 2, 3].map((version) => fixture(`v${version}.landscape`));
/** Where the release that saved a project showed its sown plants. */
const sownIn = (version) => JSON.parse(fixture(`v${version}-sown.json`)).sort((a, b) => a[1] - b[1]);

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

  await t.test('opening alone keeps no copy, and the first change asks for persistent storage', async () => {
    const { page, take, kept } = editor;
    await page.evaluate(() => (navigator.storage.persist = async () => (globalThis.askedToPersist = true)));
    await take({ 'renamed.zip': V1 });
    await page.click('#recent');
    await page.waitForSelector('dialog[open]');
    assert.equal(await page.locator('#draft-list li').count(), 0);
    await page.keyboard.press('Escape');
    await page.getByLabel('Name', { exact: true }).last().fill('spare');
    await kept();
    assert.ok(await page.evaluate(() => globalThis.askedToPersist));
  });

  await t.test('a half-typed name and height and a stroke under way outlast a reload', async () => {
    const { page, asksBeforeLeaving, text } = editor;
    await page.getByLabel('Height in metres').last().fill('9');
    await editor.kept();
    await page.reload();
    await restore(page);
    const { name, height } = (await tiles(page, 3)).at(-1);
    assert.deepEqual([name, height], ['spare', 9]);

    await editor.idle();
    await page.evaluate(() => {
      const { put } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.put = function (...record) {
        this.transaction.addEventListener('complete', () => (globalThis.written = true));
        return put.apply(this, record);
      };
    });
    await page.mouse.move(450, 500);
    await page.mouse.down();
    await page.waitForFunction(() => globalThis.written, null, { polling: 100 });
    const count = await page.textContent('#count');
    assert.deepEqual([await page.textContent('#kept'), await asksBeforeLeaving()], ['Keeping…', true]);
    page.once('dialog', (dialog) => dialog.accept());
    await page.reload();
    await page.mouse.up();
    await restore(page);
    assert.ok(parseInt(count) > 31 && (await text('#count')) === count);
  });

  await t.test('during an import it asks before leaving, and does not claim to be kept', async () => {
    const { page, asksBeforeLeaving } = editor;
    await page.evaluate(() => {
      const { slice } = Blob.prototype;
      const gate = new Promise((resolve) => (globalThis.letImportRun = resolve));
      // An import starts by reading the head of its file.
      Blob.prototype.slice = function (...range) {
        Blob.prototype.slice = slice;
        const head = this.slice(...range);
        return Object.assign(head, { text: () => gate.then(() => Blob.prototype.text.call(head)) });
      };
    });
    await choose(page, { 'slow.glb': 'Not a model.' });
    assert.deepEqual([await page.textContent('#kept'), await asksBeforeLeaving()], ['Keeping…', true]);
    await page.evaluate(() => globalThis.letImportRun());
    await editor.kept();
    assert.ok(!(await asksBeforeLeaving()));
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
    // A plant within the spacing of the dab would leave it nowhere to paint.
    await page.evaluate(() => document.querySelector('[name=tool][value=erase]').click());
    await page.fill('#radius', '20');
    await editor.drag([320, 520], [321, 520]);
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
    const { page, drag, kept, asksBeforeLeaving: asksFirst } = editor;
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
    await page.getByLabel('Height in metres').last().fill('9');
    await editor.kept();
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
    assert.match(await page.textContent('dialog[open] li'), /^other, .*31 planted: red cone, ель, unplanted/);
    page.once('dialog', (dialog) => dialog.accept());
    await page.getByRole('button', { name: 'Discard' }).click();
    await page.waitForSelector('#draft-list li', { state: 'detached' });
    await page.keyboard.press('Escape');
    await choose(page, { 'notes.txt': 'Not a model.' });
    await page.waitForSelector('.error');
    await assertInView(page, 'header button, .error, aside, footer');
    await screenshot(page, 'editor-phone');
    await page.getByText('Dismiss').click();
    for (const width of [560, 640, 730]) {
      await page.setViewportSize({ width, height: 667 });
      await assertInView(page, 'header button, aside');
    }
  });
});

test('sowing', async (t) => {
  const editor = await openEditor(t, await context.browser().newContext(), origin);
  const { page, press, take, idle, sown, text } = editor;
  const reload = async () => {
    await editor.kept();
    await page.reload();
    await restore(page);
    await idle();
  };
  const dab = async (x, y) => {
    await page.mouse.click(x, y);
    await idle();
    return page.evaluate(
      ([offsetX, offsetY]) => ({ ...globalThis.editor.stage.groundUnder({ offsetX, offsetY }) }),
      [x, y],
    );
  };
  const notIn = (list, others) => list.filter((plant) => !others.some((other) => `${other}` === `${plant}`));
  const distance = ([, x, , z], point) => Math.hypot(x - point.x, z - point.z);
  await idle();

  for (const [version, file] of [
    [3, V3],
    [2, V2],
  ]) {
    await t.test(
      `a project of version ${version} opens with every plant where it was, and again once saved`,
      async () => {
        await take({ 'old.landscape': file });
        assert.deepEqual([await sown(), await editor.instances()], [sownIn(version), instancesIn(file)]);
        await take({ 'again.landscape': await editor.save() });
        assert.deepEqual([await sown(), await editor.instances()], [sownIn(version), instancesIn(file)]);
      },
    );
  }

  await t.test('a draft of version 2 is restored with every plant where it was', async () => {
    const contents = Object.entries(unzipSync(V2)).map(([name, bytes]) => [
      name,
      Buffer.from(bytes).toString('base64'),
    ]);
    await page.evaluate(async (contents) => {
      const files = new Map(
        contents.map(([name, text]) => [name, Uint8Array.from(atob(text), (it) => it.charCodeAt(0))]),
      );
      const { palette, details } = JSON.parse(new TextDecoder().decode(files.get('landscape.json')));
      const { target } = await new Promise((resolve) => (indexedDB.open('birnam-editor').onsuccess = resolve));
      const store = target.result.transaction('drafts', 'readwrite').objectStore('drafts');
      const kinds = details.map(({ sowing, ...rest }, i) => {
        store.put(files.get(`${i}/asset.glb`).buffer, `old/${i}`);
        return {
          ...rest,
          name: palette[i],
          key: `old/${i}`,
          sowing: sowing && { ...sowing, mask: files.get(`${i}/mask`) },
        };
      });
      store.put(kinds, 'old/kinds');
      store.put({ id: 'old', changedAt: 0, planted: 0, sown: true, names: palette }, 'old/summary');
      await new Promise((resolve) => (store.transaction.oncomplete = resolve));
    }, contents);
    await page.reload();
    await restore(page);
    assert.deepEqual(await sown(), sownIn(2));
  });

  await t.test('a stroke adds plants inside its ring, clear of all others, and moves none', async () => {
    await press('c');
    for (const [radius, spacing, x] of [
      ['30', '4', 560],
      ['30', '5', 620],
      ['3', '1', 420],
    ]) {
      const before = await sown();
      await page.fill('#radius', radius);
      await page.fill('#spacing', spacing);
      const center = await dab(x, 380);
      const after = await sown();
      const added = notIn(after, before);
      assert.deepEqual(notIn(before, after), []);
      assert.ok(added.length > 10 && new Set(added.map(([name]) => name)).size === 3);
      assert.ok(added.every((plant) => distance(plant, center) <= Number(radius) + 0.01));
      if (spacing === '1') continue;
      const gaps = added.flatMap(([, x, , z]) => after.map((plant) => distance(plant, { x, z }) || Infinity));
      assert.ok(Math.min(...gaps) > 0.29 * 4);
    }
  });

  await t.test('after a reload the brush is as it was, and a new height changes nothing that stands', async () => {
    const before = await sown();
    await reload();
    assert.deepEqual([await sown(), await page.inputValue('#spacing')], [before, '1']);
    await press('c');
    await page.getByLabel('Height in metres').first().fill('5');
    await dab(500, 500);
    assert.deepEqual(notIn(before, await sown()), []);
    await press('Control+z');
    assert.deepEqual(await sown(), before);
  });

  await t.test('the eraser takes exactly what is in its ring, and sowing there again fills it', async () => {
    const [before, count] = [await sown(), await text('#count')];
    await press('x');
    await page.fill('#radius', '2');
    const center = await dab(420, 380);
    const inside = before.filter((plant) => distance(plant, center) <= 2);
    assert.ok(inside.length > 5);
    assert.deepEqual(notIn(before, await sown()), inside);
    assert.equal(
      parseInt(count.replace('About', '')) - parseInt((await text('#count')).replace('About', '')),
      inside.length,
    );
    await press('c');
    await dab(420, 380);
    assert.ok((await sown()).filter((plant) => distance(plant, center) <= 2).length > 5);
    await press('Control+z').then(() => press('Control+z'));
    assert.deepEqual(await sown(), before);
  });

  await t.test('removing a model leaves the others of its sowing in place', async () => {
    const before = await sown();
    await page.getByLabel('Remove red cone').click();
    await take({ 'fewer.landscape': await editor.save() });
    assert.deepEqual(
      await sown(),
      before.filter(([name]) => name !== 'red cone'),
    );
  });

  await t.test('a sown plant can be selected, deleted and moved, and undo puts it back', async () => {
    const before = await sown();
    const select = async () => {
      await page.evaluate(() => globalThis.letFramesPass(2));
      await page.mouse.click(580, 350);
      assert.equal(await text('#selected'), '1 selected');
    };
    await press('v');
    await select();
    assert.deepEqual(await sown(), before);
    await press('Delete');
    const [gone, ...others] = notIn(before, await sown());
    assert.deepEqual(others, []);
    await press('Control+z');

    await select();
    await page.evaluate(() => globalThis.letFramesPass(2));
    const foot = await page.evaluate(([, ...position]) => {
      const { camera } = globalThis.editor.stage;
      const { x, y } = camera.position
        .clone()
        .set(...position)
        .project(camera);
      return [((1 + x) / 2) * innerWidth, ((1 - y) / 2) * innerHeight];
    }, gone);
    await editor.drag(foot, [foot[0] + 40, foot[1]]);
    const [moved] = (await editor.instances()).values();
    assert.deepEqual(notIn(before, await sown()), [gone]);
    assert.ok(moved.position[0] > gone[1] + 3);
    await press('Control+z');
    assert.deepEqual([await sown(), (await editor.instances()).size], [before, 0]);
  });

  await t.test('a project whose sowing is damaged is refused', async () => {
    const [before, [two, three]] = [await sown(), [V2, V3].map((file) => unzipSync(file))];
    const index = JSON.parse(Buffer.from(three['landscape.json']));
    index.sowings[0].models[0] = 9;
    for (const [contents, message] of [
      [{ ...two, '0/mask': two['0/mask'].slice(1) }, /^cut\.landscape is damaged: the mask of red cone/],
      [{ ...three, 'sowings/0/erased': new Uint8Array(5) }, /the erased of sowing 1 is incomplete/],
      [{ ...three, 'landscape.json': Buffer.from(JSON.stringify(index)) }, /a sowing's settings are wrong/],
    ]) {
      await take({ 'cut.landscape': zipSync(contents) });
      assert.match(await page.locator('.error').last().textContent(), message);
    }
    assert.deepEqual(await sown(), before);
  });
});

test('with fifteen models sown it opens, undoes and outlasts its device, and refuses one more', async (t) => {
  const editor = await openEditor(t, await context.browser().newContext(), origin);
  const { page, press, drag, take, idle } = editor;
  const [{ '0/asset.glb': asset }, mask] = [unzipSync(V2), new Uint8Array(513 ** 2).fill(255)];
  const palette = Array.from({ length: 16 }, (_, i) => `cone ${i}`);
  const details = palette.map((_, seed) => (seed < 15 ? { sowing: { seed, spacing: 30, size: 1 } } : {}));
  const files = palette.flatMap((_, i) => [[`${i}/asset.glb`, asset], ...(i < 15 ? [[`${i}/mask`, mask]] : [])]);
  const index = Buffer.from(JSON.stringify({ version: 2, palette, details }));
  const file = zipSync({ 'landscape.json': index, ...Object.fromEntries(files) });
  const cleared = async () => {
    const contents = unzipSync(new Uint8Array(await editor.save()));
    return palette.some((_, i) => contents[`sowings/${i}/erased`]?.length > 0);
  };
  await idle();
  for (const name of ['first', 'again']) await take({ [`${name}.landscape`]: file });
  await press('x');
  await drag([650, 300], [655, 300]);
  assert.ok(await cleared());
  await press('Control+z');
  assert.deepEqual([await cleared(), await page.locator('.error').count()], [false, 0]);

  await press('c');
  await drag([650, 300], [655, 300]);
  await page.getByText('A landscape can have 15 sowings').waitFor();
  await loseDevice(page, { forGood: true });
  await page.getByText('The GPU has not come back').waitFor();
  await press('Control+Shift+z');
  assert.ok(await cleared());
});
