// The react-three-fiber example and its guide, played as a user would.

import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'vite';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, open, screenshot, serve } from './support/browser.js';
import { emptyProject } from './support/consumer.js';
import { holdAnimationFrames } from './support/pages.js';
import { isGreen, share } from './support/pixels.js';

const browser = await launch();

/** Builds a page, with React's checks on, and serves it. */
async function built(root, routes) {
  const outDir = emptyProject();
  process.env.NODE_ENV = 'development';
  await build({ root, configFile: false, mode: 'development', logLevel: 'error', build: { outDir, minify: false } });
  return serve({ '/': outDir, ...routes });
}

/** Runs in the game. It stops the frame loop, and `play` then steps it without drawing. */
function takeControl() {
  const { scene, gl, advance, setFrameloop } = globalThis.game;
  const { birnam } = scene.getObjectByName('player').parent;
  const { render } = gl;
  let seconds = 0;
  setFrameloop('never');
  globalThis.trees = () =>
    birnam.read().flatMap(({ asset, ids, transforms: { positions, scales } }) =>
      Array.from(ids, (_, i) => ({
        x: positions[3 * i],
        z: positions[3 * i + 2],
        radius: asset.info.trunk.radius * scales[3 * i],
      })),
    );
  globalThis.play = (frames, draws) => {
    gl.render = draws ? render : () => {};
    return Array.from({ length: frames }, () => {
      advance((seconds += 0.1));
      return { ...scene.getObjectByName('player').position };
    });
  };
}

test('in the game, a trunk stops the player, and a felled tree stays felled', async (t) => {
  const origin = await built(join(ROOT, 'examples', 'game'));
  const page = await open(t, browser, `${origin}/?draft`, { viewport: { width: 360, height: 400 } });
  const start = async (felled) => {
    await page.getByText(`${felled} felled`).waitFor();
    await page.evaluate(takeControl);
  };
  const play = (frames, draws) => page.evaluate(([frames, draws]) => globalThis.play(frames, draws), [frames, draws]);
  const trees = () => page.evaluate(() => globalThis.trees().sort((a, b) => a.x - b.x));
  const countIs = (count) =>
    page.waitForFunction((count) => globalThis.trees().length === count, count, { polling: 100 });
  const gap = (a, b) => Math.hypot(a.x - b.x, a.z - b.z);

  await start(0);
  await play(1, true);
  const isFoliage = (r, g, b) => isGreen(r, g, b) && g < 70;
  assert.ok(share(await screenshot(page, 'game'), [0.2, 0.8], isFoliage) > 0.03);
  assert.ok(await page.isDisabled('#fell'));
  await page.keyboard.down('w');
  assert.ok((await play(3)).at(-1).z < -1);
  await page.keyboard.up('w');

  // A click on the ground at a tree's foot walks straight into it.
  const wood = await trees();
  const tree = wood.reduce((a, b) => (gap(a, { x: 0, z: -6 }) < gap(b, { x: 0, z: -6 }) ? a : b));
  const foot = await page.evaluate(({ x, z }) => {
    const { camera, raycaster, scene } = globalThis.game;
    raycaster.set(camera.position.clone().set(x, 50, z), camera.up.clone().negate());
    scene.updateMatrixWorld();
    camera.updateMatrixWorld();
    const at = raycaster.intersectObject(scene.getObjectByName('terrain'))[0].point.project(camera);
    return [((1 + at.x) / 2) * innerWidth, ((1 - at.y) / 2) * innerHeight];
  }, tree);
  await page.mouse.click(...foot);
  const nearest = Math.min(...(await play(40)).map((place) => gap(place, tree)));
  assert.ok(tree.radius > 0.05 && Math.abs(nearest - tree.radius - 0.45) < 0.01, `it came within ${nearest} m`);

  await page.waitForSelector('#fell:enabled');
  await page.keyboard.press('Space');
  await page.getByText('1 felled').waitFor();
  await play(10);
  await play(1, true);
  await screenshot(page, 'game-falling');
  assert.ok(gap((await play(20)).at(-1), tree) < 0.3, 'the way is clear');
  await countIs(wood.length - 1);
  const rest = wood.filter((other) => other !== tree);
  assert.deepEqual(await trees(), rest);

  await page.reload();
  await start(1);
  assert.deepEqual(await trees(), rest);
  page.once('dialog', (dialog) => dialog.accept());
  await page.getByRole('button', { name: 'Replant' }).click();
  await countIs(wood.length);
});

test("the guide's game runs as pasted, and its felled tree is gone after a reload", async (t) => {
  const project = emptyProject();
  mkdirSync(join(project, 'node_modules'));
  for (const name of ['birnam', 'three', 'react', 'react-dom', '@react-three']) {
    symlinkSync(
      name === 'birnam' ? ROOT : join(ROOT, 'node_modules', name),
      join(project, 'node_modules', name),
      'junction',
    );
  }
  const guide = readFileSync(join(ROOT, 'docs', 'guide', 'react-three-fiber.md'), 'utf8');
  writeFileSync(join(project, 'App.jsx'), /^```jsx\r?\n(.*?)^```/ms.exec(guide)[1]);
  const main = `import { createRoot } from 'react-dom/client';
    import App from './App.jsx';
    createRoot(document.querySelector('div')).render(<App />);`;
  writeFileSync(join(project, 'main.jsx'), main);
  const html =
    '<body style="margin: 0"><div style="height: 100vh"></div><script type="module" src="./main.jsx"></script>';
  writeFileSync(join(project, 'index.html'), html);
  const tree = readFileSync(join(ROOT, 'tests', 'fixtures', 'v1', 'hemi-octahedral.glb'));
  const page = await open(t, browser, await built(project, { '/tree.impostor.glb': tree }), {
    viewport: { width: 96, height: 64 },
    prepare: holdAnimationFrames,
  });
  const pictureWhen = async (passes) => {
    for (let tries = 0; tries < 100; tries++) {
      await page.evaluate(() => globalThis.letFramesPass(1));
      const picture = await screenshot(page, 'guide-game');
      if (passes(picture)) return picture;
    }
    assert.fail(`out/e2e/guide-game.png does not pass ${passes}`);
  };

  const green = (picture) => share(picture, [0, 1], isGreen);
  const before = await pictureWhen((picture) => green(picture) > 0.2);
  await page.mouse.click(12, 40);
  // A pick in WebGL waits for frames.
  while (!(await page.evaluate(() => globalThis.letFramesPass(1).then(() => localStorage.getItem('felled')))));
  await page.reload();
  await pictureWhen((picture) => green(picture) > 0.1 && green(picture) < green(before) - 0.01);
});
