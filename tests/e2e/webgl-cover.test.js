// Covers in three.js's WebGLRenderer.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineRunner } from './support/engines.js';

const inBrowser = await engineRunner('webgl.js');

test('a cover shows what its scatter would, near and far, and is picked, edited and recovered', async (t) => {
  const seen = await inBrowser(t, async ({ stage, meanOf, SIZE: [width, height] }) => {
    /** The share of squares of 4 × 4 pixels whose green differs plainly. An instance's dither depends on its slot. */
    const differing = (a, b) => {
      const sums = new Float32Array((width * height) / 16);
      for (let i = 0; i < width * height; i++)
        sums[((i / width) >> 2) * (width / 4) + ((i % width) >> 2)] += (a.data[4 * i + 1] - b.data[4 * i + 1]) / 16;
      return sums.filter((mean) => Math.abs(mean) > 25).length / sums.length;
    };
    const { renderer, camera, sun, floor, birnam, asset, shot, pickAt } = await stage({ antialias: true });
    floor.visible = sun.castShadow = false;
    Object.assign(camera, { far: 1e5 }).updateProjectionMatrix();
    const area = [-1200, -1200, 1200, 1200];
    const ground = { values: [0, 300, 0, 300], columns: 2, area };
    const options = { assets: [asset], spacing: 8, area, ground, mask: { ...ground, values: [0.3, 0.3, 1, 1] } };
    const views = { near: [0, 175, 50], slanted: [0, 700, 2500], above: [0, 4500, 1] };
    let pending = 0;
    birnam.addEventListener('needsframe', () => pending++);
    const settled = async (name) => {
      for (let before = -1; before !== pending; await new Promise((resolve) => setTimeout(resolve))) {
        before = pending;
        shot();
      }
      return shot(name);
    };
    const pictures = async (kind) => {
      const all = {};
      for (const [name, eye] of Object.entries(views)) {
        camera.position.set(...eye);
        camera.lookAt(0, 150, 0);
        all[name] = { ...(await settled(`${kind}-${name}`)), ...(await birnam.stats()).drawn };
      }
      return all;
    };
    await birnam.scatter(options);
    const stored = await pictures('scatter');
    birnam.clear();
    const cover = await birnam.cover(options);
    const covered = await pictures('cover');
    const light = ({ data }) => data.reduce((sum, byte, i) => sum + (i % 4 === 1 ? byte : 0), 0);
    const seen = {
      near: differing(stored.near, covered.near),
      light: ['slanted', 'above'].map((name) => light(covered[name]) / light(stored[name])),
      splats: covered.above.splats / stored.above.splats,
      green: meanOf(covered.near)[1],
    };

    const [tree] = cover.query({ center: [0, 150, 0], radius: 12 });
    const [x, y, z] = tree.position;
    camera.position.set(x, y + 40, z + 1);
    camera.lookAt(x, y, z);
    const [whole, hit] = [await settled(), await pickAt(x, y + 5, z)];
    seen.picked = [hit.cover === cover, hit.asset === asset, `${hit.cell}` === `${tree.cell}`, hit.base.x === x];
    cover.select(hit);
    seen.outlined = shot().share('orange') > 0;
    cover.select(null);
    const undo = cover.erase({ center: [x, y, z], radius: 60 });
    seen.erased = shot().share('green');
    cover.restore(undo);
    const ids = cover.take({ center: [x, y, z], radius: 30 });
    seen.taken = [differing(whole, shot()) < 0.02, ids.includes((await pickAt(x, y + 5, z)).id)];

    const loss = renderer.getContext().getExtension('WEBGL_lose_context');
    const changed = () =>
      new Promise((resolve) => birnam.addEventListener('statechange', () => setTimeout(resolve), { once: true }));
    birnam.remove(ids);
    cover.erased = [];
    await Promise.all([changed(), loss.loseContext()]);
    await Promise.all([changed(), loss.restoreContext()]);
    seen.recovered = differing(whole, await settled()) < 0.02;
    cover.dispose();
    return { ...seen, disposed: shot().share('green') };
  });
  t.diagnostic(JSON.stringify(seen));
  const { near, light, splats, green, ...edits } = seen;
  assert.ok(near < 0.02 && green > 0.1, `${near} of the near picture differs`);
  light.forEach((ratio) => assert.ok(Math.abs(ratio - 1) < 0.1, `a far cover has ${ratio} times the light`));
  assert.ok(splats < 0.2, `it takes ${splats} times the splats`);
  assert.deepEqual(edits, {
    picked: [true, true, true, true],
    outlined: true,
    erased: 0,
    taken: [true, true],
    recovered: true,
    disposed: 0,
  });
});

test('a cover with a reach follows the camera anywhere, and a tiled one shows only where tiles have come', async (t) => {
  const seen = await inBrowser(t, async ({ stage }) => {
    const { camera, sun, floor, birnam, asset, shot } = await stage();
    floor.visible = sun.castShadow = false;
    birnam.configure({ representation: 'impostor' });
    const from = (x, height) => {
      camera.position.set(x, height, 0);
      camera.lookAt(x, 0, -1);
      return shot().share('green');
    };
    const near = await birnam.cover({ assets: [asset], spacing: 8, reach: 200 });
    const reach = [from(0, 60) > 0.1, from(5e6, 60) > 0.1, from(0, 170) < 0.8 * from(0, 100), from(0, 230)];
    near.dispose();

    const load = (x) => (x < 0 ? null : { ground: { values: [0, 0, 0, 0], columns: 2 } });
    await birnam.cover({ assets: [asset], spacing: 8, area: [-200, -99, 200, 0], tiles: { size: 200, load } });
    let left = 2;
    const loaded = new Promise((resolve) => birnam.addEventListener('tileload', () => --left || resolve()));
    const before = from(100, 60);
    await loaded;
    return { reach, tiled: [before, from(100, 60) > 0.05, from(-100, 60)] };
  });
  assert.deepEqual(seen, { reach: [true, true, true, 0], tiled: [0, true, 0] });
});
