// The examples, built by Vite in a project that has installed the packed package, and driven as a user would.

import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { unzipSync } from 'three/addons/libs/fflate.module.js';
import { build } from 'vite';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, open, serve } from './support/browser.js';
import { projectWithEngines, screenshotWhen } from './support/engines.js';
import { cone } from './support/models.js';
import { detail, share } from './support/pixels.js';

const project = projectWithEngines();
cpSync(join(ROOT, 'examples'), join(project, 'examples'), { recursive: true });
await build({ root: join(project, 'examples'), logLevel: 'error', build: { minify: false } });
const origin = await serve({ '/': join(project, 'examples', 'dist') });
const browser = await launch();

const isRed = (r, g, b) => r > 1.5 * g && r > 1.5 * b;

test('the editor imports, paints, erases, picks, moves, undoes, saves and reopens', async (t) => {
  const page = await open(t, browser, `${origin}/editor/?draft`, { viewport: { width: 800, height: 560 } });
  const idle = () => page.waitForSelector('body[aria-busy=false]');
  const text = (selector) => idle().then(() => page.textContent(selector));
  const press = (key) => page.keyboard.press(key).then(idle);
  const drag = async (from, to) => {
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to, { steps: 2 });
    await page.mouse.up();
  };
  const save = async () => {
    const [download] = await Promise.all([page.waitForEvent('download'), press('Control+s')]);
    const buffer = readFileSync(await download.path());
    const contents = unzipSync(new Uint8Array(buffer));
    const positions = new Float64Array(contents['0/positions']?.buffer);
    const ids = [...new Uint32Array(contents['0/ids']?.buffer)];
    return { buffer, places: new Map(ids.map((id, i) => [id, [...positions.subarray(3 * i, 3 * i + 3)]])) };
  };
  const places = async () => (await save()).places;
  const shown = (name, passes) => screenshotWhen(page, `editor-${name}`, passes);
  const planted = (picture) => share(picture, [0.3, 0.9], isRed) > 0.01;

  await idle();
  await page.setInputFiles('#models', {
    name: 'notes.glb',
    mimeType: 'text/plain',
    buffer: Buffer.from('not a model'),
  });
  assert.match(await text('#status.failed'), /notes\.glb/);
  await page.setInputFiles('#models', {
    name: '<b>cone.gltf',
    mimeType: 'text/plain',
    buffer: cone({ color: [0.6, 0.02, 0.02] }),
  });
  assert.equal(await text('#palette'), '<b>cone');

  for (let pass = 0; pass < 2; pass++) await drag([420, 360], [640, 360]);
  const painted = await places();
  const gaps = [...painted.values()].flatMap((a, i, all) =>
    all.slice(0, i).map((b) => Math.hypot(a[0] - b[0], a[2] - b[2])),
  );
  assert.ok(painted.size > 25, `${painted.size} were painted`);
  assert.ok(Math.min(...gaps) >= 7 && Math.min(...gaps) < 8, `the nearest two are ${Math.min(...gaps)} m apart`);
  await shown('painted', planted);

  await press('x');
  await drag([420, 360], [425, 360]);
  const thinned = await places();
  assert.ok(thinned.size > 0 && thinned.size < painted.size - 5);
  await press('Control+z');
  assert.deepEqual(await places(), painted);

  // With one instance, the gizmo is where the brush was.
  await press('Control+z').then(() => press('Control+z'));
  assert.equal(await text('#count'), '0 planted');
  await press('b');
  await page.fill('#radius', '2');
  await page.fill('#size', '2');
  await page.mouse.click(520, 400);
  const [[id, start], ...others] = await places();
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
  const moved = await save();
  const end = moved.places.get(id);
  assert.ok(end[0] > start[0] + 10 && Math.abs(end[2] - start[2]) < 1e-6, `it went from ${start} to ${end}`);

  await press('Control+z');
  assert.deepEqual((await places()).get(id), start);
  await press('Control+Shift+z');
  assert.deepEqual(await places(), moved.places);

  await page.setInputFiles('#project', {
    name: 'bad.landscape',
    mimeType: 'text/plain',
    buffer: moved.buffer.subarray(0, 99),
  });
  assert.match(await text('#status.failed'), /^bad\.landscape is not a landscape/);
  assert.equal(await text('#count'), '1 planted');
  await page.reload();
  assert.equal(await text('#count'), '0 planted');
  await page.setInputFiles('#project', { name: 'saved.landscape', mimeType: 'application/zip', buffer: moved.buffer });
  assert.equal(await text('#palette'), '<b>cone');
  assert.deepEqual(await places(), moved.places);
  await shown('reopened', (picture) => share(picture, [0.62, 0.66], isRed) > 0.01);
});

for (const example of ['babylon', 'raw']) {
  test(`the ${example} example shows a forest`, async (t) => {
    const page = await open(t, browser, `${origin}/${example}/?draft`, { viewport: { width: 160, height: 120 } });
    await page.waitForSelector('[role=status]:empty', { state: 'attached' });
    await screenshotWhen(page, `example-${example}`, (picture) => detail(picture, [0.75, 1]) > 2);
  });
}
