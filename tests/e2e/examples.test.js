// The examples, built by Vite in a project that has installed the packed package, and driven as a user would.

import assert from 'node:assert/strict';
import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { PerspectiveCamera, Quaternion, Vector3 } from 'three';
import { build } from 'vite';
import { heightAt } from '../../examples/editor/hills.js';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, open, screenshot, serve } from './support/browser.js';
import { instancesIn, openEditor } from './support/editor.js';
import { projectWithEngines } from './support/engines.js';
import { cone } from './support/models.js';
import { choose, holdAnimationFrames, loseDevice, tiles, watchDevices, withoutWebgpu } from './support/pages.js';
import { detail, isGreen, share } from './support/pixels.js';

const project = projectWithEngines();
for (const name of ['react', 'react-dom', '@react-three', 'maplibre-gl']) {
  const link = join(project, 'node_modules', name);
  if (!existsSync(link)) symlinkSync(join(ROOT, 'node_modules', name), link, 'junction');
}
for (const folder of ['examples', 'www/shared', 'www/hills'])
  cpSync(join(ROOT, folder), join(project, folder), { recursive: true });
await build({ root: join(project, 'examples'), logLevel: 'error', build: { minify: false } });
const origin = await serve({ '/': join(project, 'examples', 'dist') });
const browser = await launch();

const isRed = (r, g, b) => r > 1.5 * g && r > 1.5 * b;

/** Lets frames pass until the page shows what `passes` looks for. */
async function shownWhen(page, name, passes) {
  for (let tries = 0; tries < 10; tries++) {
    await page.evaluate(() => globalThis.letFramesPass(2));
    const picture = await screenshot(page, name);
    if (passes(picture)) return picture;
  }
  assert.fail(`out/e2e/${name}.png does not pass ${passes}`);
}

test('the editor imports, paints, erases, picks, moves, undoes, saves and reopens', async (t) => {
  const { page, idle, text, press, drag, take, save, instances } = await openEditor(t, browser, origin);
  const shown = (name, passes) => shownWhen(page, `editor-${name}`, passes);
  const frames = () => page.evaluate(() => globalThis.letFramesPass(2));

  await idle();
  await take({ 'notes.glb': 'not a model' });
  assert.match(await text('.error'), /notes\.glb/);
  await page.getByText('Dismiss').click();
  // The first stroke is made while its model bakes.
  await choose(page, { '<b>cone.gltf': cone({ color: [0.6, 0.02, 0.02] }) });
  await drag([420, 360], [640, 360]);
  assert.notEqual(await text('#count'), '0 planted');
  assert.equal((await tiles(page, 1))[0].name, '<b>cone');
  assert.equal(await page.inputValue('#spacing'), '4.8');
  await page.fill('#spacing', '7');
  // Keys that are typed in a menu are the menu's, and Ctrl+Z goes by its place on a Cyrillic layout.
  await page.press('#species', 'x');
  assert.equal(await page.getAttribute('body', 'data-tool'), 'paint');
  await page.dispatchEvent('body', 'keydown', { key: 'я', code: 'KeyZ', ctrlKey: true });
  assert.equal(await text('#count'), '0 planted');
  await page.locator('#species').blur();

  for (let pass = 0; pass < 2; pass++) await drag([420, 360], [640, 360]);
  const painted = await instances();
  const gaps = [...painted.values()].flatMap(({ position: a }, i, all) =>
    all.slice(0, i).map(({ position: b }) => Math.hypot(a[0] - b[0], a[2] - b[2])),
  );
  assert.ok(painted.size > 25, `${painted.size} were painted`);
  assert.ok(Math.min(...gaps) >= 7 && Math.min(...gaps) < 8, `the nearest two are ${Math.min(...gaps)} m apart`);
  await shown('painted', (picture) => share(picture, [0.45, 0.9], isRed) > 0.01);

  await press('x');
  await drag([420, 360], [425, 360]);
  const thinned = await instances();
  assert.ok(thinned.size > 0 && thinned.size < painted.size - 5);
  await press('Control+z');
  assert.deepEqual(await instances(), painted);

  // With one instance, the gizmo is where the brush was.
  await press('Control+z').then(() => press('Control+z'));
  assert.equal(await text('#count'), '0 planted');
  await press('b');
  await page.fill('#radius', '2');
  await page.fill('#size', '2');
  await page.mouse.click(520, 400);
  const [[id, start], ...others] = await instances();
  assert.deepEqual(others, []);
  await press('v');
  await shown(
    'one',
    (picture) => share(picture, [0.62, 0.66], isRed) > 0.01 && share(picture, [0.62, 0.66], isRed) < 0.1,
  );
  await page.mouse.click(700, 250);
  assert.equal(await text('#selected'), 'Nothing selected');
  await page.mouse.click(520, 375);
  assert.equal(await text('#selected'), '1 selected');
  const isBlue = (r, g, b) => b > 150 && r < 80 && g < 80;
  const { width, data } = await shown('selected', (picture) => share(picture, [0.6, 0.9], isBlue) > 0);
  // The arrow along x is a purer red than the cone. Its tip is the rightmost of that.
  const arrow = [];
  for (let i = 0; i < data.length / 4; i++)
    if (data[4 * i] > 200 && data[4 * i + 1] < 60) arrow.push([i % width, Math.floor(i / width)]);
  const [x, y] = arrow.reduce((a, b) => (b[0] > a[0] ? b : a));
  await drag([x - 8, y], [x + 100, y]);
  const saved = await save();
  const moved = instancesIn(saved);
  const [from, to] = [start, moved.get(id)].map(({ position }) => position);
  assert.ok(to[0] > from[0] + 10 && Math.abs(to[2] - from[2]) < 1e-6, `it went from ${from} to ${to}`);

  await press('Control+z');
  assert.deepEqual((await instances()).get(id), start);
  await press('Control+Shift+z');
  assert.deepEqual(await instances(), moved);

  await t.test(
    "the gizmo's centre slides over the ground and scales evenly, and a handle stretches its own axis",
    async () => {
      const onScreen = (point) => screenOf(point, page.viewportSize());
      const dragged = async (mode, handleOf, by) => {
        await press(mode);
        const before = (await instances()).get(id);
        const foot = onScreen(new Vector3(...before.position));
        await frames();
        await page.mouse.click(foot[0], foot[1] - 25);
        assert.equal(await text('#selected'), '1 selected');
        await frames();
        const handle = handleOf(before, foot);
        await drag(handle, by(handle, foot));
        const after = (await instances()).get(id);
        await press('Control+z');
        return { ...after, growth: after.scale.map((scale, axis) => Number((scale / before.scale[axis]).toFixed(2))) };
      };
      const centre = (_, foot) => foot;
      const { position } = await dragged('w', centre, ([x, y]) => [x, y - 40]);
      assert.ok(position[2] < to[2] - 10 && Math.abs(position[1] - heightAt(position[0], position[2])) < 1e-3);
      assert.deepEqual((await dragged('r', centre, ([x, y]) => [x + 35, y])).growth, [1.22, 1.22, 1.22]);

      // Of its two level axes, the one that lies more across the view.
      let axis;
      const handleOf = ({ position, rotation }, foot) => {
        const ends = [new Vector3(1, 0, 0), new Vector3(0, 0, 1)].map((along) =>
          onScreen(
            along
              .applyQuaternion(new Quaternion(...rotation))
              .multiplyScalar(9)
              .add(new Vector3(...position)),
          ),
        );
        axis = Math.abs(ends[0][0] - foot[0]) > Math.abs(ends[1][0] - foot[0]) ? 0 : 2;
        return ends[axis / 2];
      };
      const { growth } = await dragged('r', handleOf, (handle, foot) => handle.map((at, i) => 2 * at - foot[i]));
      assert.ok(growth[axis] > 1.5 && growth[1] === 1 && growth[2 - axis] === 1, `along ${axis} it grew by ${growth}`);
    },
  );

  await take({ 'bad.landscape': saved.subarray(0, 99) });
  assert.match(await text('.error'), /^bad\.landscape is not a landscape/);
  assert.equal(await text('#count'), '1 planted');
  await page.getByText('Dismiss').click();
  await press('b');
  await page.getByLabel('Remove <b>cone').click();
  assert.equal(await text('#count'), '0 planted');
  await take({ 'saved.landscape': saved });
  assert.equal((await tiles(page, 1))[0].name, '<b>cone');
  assert.deepEqual(await instances(), moved);

  await t.test('it draws again after a lost device', async () => {
    await loseDevice(page);
    await page.waitForFunction(() => globalThis.devices.length === 2 && !document.querySelector('.task'), null, {
      polling: 100,
    });
    assert.deepEqual(await instances(), moved);
    await shown('recovered', (picture) => share(picture, [0.62, 0.66], isRed) > 0.01);
  });
});

/** Where the editor's camera shows a point, as it stands at the start. */
function screenOf(point, { width, height }) {
  const camera = new PerspectiveCamera(42, width / height).translateX(20).translateY(52).translateZ(135);
  camera.lookAt(0, 12, 0);
  camera.updateMatrixWorld();
  const { x, y } = point.project(camera);
  return [((1 + x) / 2) * width, ((1 - y) / 2) * height];
}

for (const example of ['babylon', 'raw']) {
  test(`the ${example} example shows a forest`, async (t) => {
    const options = { viewport: { width: 160, height: 120 }, prepare: [watchDevices, holdAnimationFrames] };
    const page = await open(t, browser, `${origin}/${example}/?draft`, options);
    await page.waitForSelector('body[data-state=ready]', { state: 'attached' });
    await shownWhen(page, `example-${example}`, (picture) => detail(picture, [0.75, 1]) > 2);
    if (example === 'raw') {
      await loseDevice(page);
      await page.waitForFunction(() => globalThis.devices.length === 2 && !document.querySelector('.task'), null, {
        polling: 100,
      });
      // Looking straight down, there are trees where the sky was.
      await page.mouse.move(80, 60);
      await page.mouse.down();
      await page.mouse.move(80, 119);
      await page.mouse.up();
      await shownWhen(page, 'example-raw-recovered', (picture) => share(picture, [0, 0.1], isGreen) > 0.8);
      return;
    }
    assert.match(await page.innerText('body'), /Click a tree to fell it/);
    // A pick reads the GPU back.
    await page.evaluate(() => {
      const { mapAsync } = GPUBuffer.prototype;
      GPUBuffer.prototype.mapAsync = function (...args) {
        globalThis.picks = (globalThis.picks ?? 0) + 1;
        return mapAsync.apply(this, args);
      };
    });
    await page.mouse.click(80, 110, { button: 'right' });
    await page.evaluate(() => globalThis.letFramesPass(1));
    assert.equal(await page.evaluate(() => globalThis.picks), undefined);
    await page.mouse.click(40, 110);
    await page.waitForFunction(() => globalThis.picks > 0, null, { polling: 100 });
  });
}

test('without WebGPU, each example says what it is and what to do', async (t) => {
  const page = await open(t, browser, 'about:blank', { viewport: { width: 375, height: 400 }, prepare: withoutWebgpu });
  for (const example of ['editor', 'babylon', 'raw']) {
    await page.goto(`${origin}/${example}/`);
    await page.getByText('This browser has no WebGPU').waitFor();
    assert.match(await page.innerText('body'), /cannot run here.*chrome:\/\/gpu/s);
  }
  await screenshot(page, 'example-no-webgpu');
});
