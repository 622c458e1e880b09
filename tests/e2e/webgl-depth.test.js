// What three.js's WebGLRenderer draws more cheaply or more exactly than a plain card: kept shadows, solids, and the far wood.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineRunner } from './support/engines.js';

const inBrowser = await engineRunner('webgl.js');

test('a kept shadow map shows what a fresh one would, as its light moves and after edits, and draws only what changed', async (t) => {
  const rows = await inBrowser(t, async ({ stage, differing }) => {
    const rows = [];
    for (const reversedDepthBuffer of [false, true]) {
      const { renderer, camera, sun, scene, impostors, birnam, asset, shot } = await stage({ reversedDepthBuffer });
      const ids = await birnam.scatter({ assets: [asset], spacing: 9, area: [-50, -50, 50, 50], scale: [0.6, 0.8] });
      birnam.configure({ representation: 'impostor' });
      sun.shadow.mapSize.set(512, 512);
      Object.assign(sun.shadow.camera, { left: -40, right: 40, top: 40, bottom: -40, far: 200 });
      scene.add(sun.target);
      camera.position.set(0, 50, 1);
      camera.lookAt(0, 0, 0);
      const [mesh] = impostors.children;
      const step = (x, z) => {
        sun.target.position.set(x, 0, z);
        sun.position.set(x + 60, 60, z + 20);
        return [shot(), renderer.info.render.calls];
      };
      step(-19, 13);
      const [, whole] = step(-19, 13);
      const [, still] = step(-19, 13);
      for (let x = -19; x < 0; x += 4.3) step(x, -0.7 * x);
      const [moved] = step(0, 0);
      birnam.remove(ids.filter((id) => id % 2));
      const [edited] = step(0, 0);
      const keptBytes = (await birnam.stats()).gpuBytes;
      // A material with a hook is never kept.
      mesh.customDepthMaterial.onBeforeCompile = () => {};
      const [fresh] = step(0, 0);
      impostors.castShadow = false;
      const [none] = step(0, 0);
      rows.push({
        wrong: differing(edited, fresh) / differing(fresh, none),
        edited: differing(moved, edited) > 0.05,
        saved: whole > still,
        hasMap: keptBytes > 4 * 512 * 512,
      });
    }
    return rows;
  });
  t.diagnostic(JSON.stringify(rows));
  for (const { wrong, ...rest } of rows) {
    assert.ok(wrong < 0.15, `${wrong} of the shadows differ`);
    assert.deepEqual(rest, { edited: true, saved: true, hasMap: true });
  }
});

test('a wall cuts a rigid card or a large crown where it cuts its mesh, and trimmed quads keep all of a dense tree', async (t) => {
  const seen = await inBrowser(t, async ({ stage, THREE }) => {
    const { renderer, scene, camera, impostors, birnam, floor, shot } = await stage({ antialias: true });
    floor.visible = false;
    const model = await birnam.loadModel('/saved/hemi-octahedral.glb');
    const shares = (asset, name) => {
      birnam.clear();
      birnam.add(asset, { positions: [0, 0, 0] });
      const [mesh, card] = ['mesh', 'impostor'].map((representation) => {
        birnam.configure({ representation });
        return shot(`${name}-${representation}`).share('green');
      });
      return card / mesh;
    };
    const [gl, { material }] = [renderer.getContext(), impostors.children[0]];
    birnam.add(await birnam.bake(model, { views: 10, tileSize: 48 }), {
      positions: [-5, 0, 0, 5, 0, 0],
      yaws: [20, 130],
    });
    birnam.configure({ representation: 'impostor' });
    const fromHeights = () =>
      [1, 12, 30, 70].map((height) => {
        camera.position.set(0, height, 35);
        camera.lookAt(0, 5, 0);
        return shot(`trimmed-${height}`).data.reduce((sum, byte, i) => sum + (i % 4 === 1 ? byte : 0), 0);
      });
    const withTrimming = fromHeights();
    let patched = 0;
    gl.shaderSource = (shader, text) => {
      // That is `has_close_views`, whose constant the build has inlined.
      const untrimmed = text.replace('.y>=10.0)', () => (patched++, '.y>=99.0)'));
      WebGL2RenderingContext.prototype.shaderSource.call(gl, shader, untrimmed);
    };
    Object.assign(material, { defines: { ...material.defines, UNTRIMMED: '' }, needsUpdate: true });
    const trimmed = fromHeights().map((whole, i) => withTrimming[i] / whole);
    // A wall at a slant, through the middle of a ball.
    scene.add(new THREE.Mesh(new THREE.PlaneGeometry(40, 40).rotateY(-1), new THREE.MeshBasicMaterial()));
    camera.position.set(0, 6, 30);
    camera.lookAt(0, 5, 0);
    const ball = new THREE.Mesh(new THREE.SphereGeometry(5), new THREE.MeshStandardMaterial({ color: 'green' }));
    ball.geometry.translate(0, 5, 0);
    const cut = shares(await impostors.bake(ball, { views: 7, tileSize: 48 }), 'cut');
    const tree = await birnam.loadAsset('/saved/hemi-octahedral.glb');
    return { trimmed, patched, cut, crown: shares(tree, 'crown') };
  });
  t.diagnostic(JSON.stringify(seen));
  assert.ok(seen.patched > 0 && seen.trimmed.some((ratio) => ratio !== 1), 'the patch did not turn trimming off');
  assert.ok(Math.min(...seen.trimmed) > 0.995, 'trimming loses coverage');
  assert.ok(Math.abs(seen.cut - 1) < 0.05, `the card shows ${seen.cut} times the mesh`);
  // A flat card shows 1.5 times as much.
  assert.ok(Math.abs(seen.crown - 1) < 0.15, `the crown shows ${seen.crown} times the mesh`);
});

test('a wood is as bright with small cards and with hidden chunks as splats as it is without them', async (t) => {
  const seen = await inBrowser(t, async ({ stage, meanOf }) => {
    const { camera, sun, birnam, asset, floor, shot } = await stage({ antialias: true });
    floor.visible = sun.castShadow = false;
    const dense = await birnam.bake(await birnam.loadModel('/saved/hemi-octahedral.glb'), { views: 10, tileSize: 24 });
    await birnam.scatter({ assets: [dense], spacing: 3.5, area: [-150, -600, 150, -150] });
    const look = async (height, settings) => {
      camera.position.set(0, height, 0);
      camera.lookAt(0, 0, -375);
      birnam.configure({ representation: 'impostor', splatPixels: 3, ...settings });
      const picture = shot(`wood-${height}`);
      return [meanOf(picture)[1] * picture.share('green'), (await birnam.stats()).drawn.splats];
    };
    // While a sparse asset is loaded, no card is a small one.
    const [general] = await look(200);
    asset.dispose();
    const [[small], [hidden, splats]] = [await look(200), await look(2)];
    const [whole, noSplats] = await look(2, { farFieldCache: false });
    return { ratios: [small / general, hidden / whole], splats, noSplats };
  });
  t.diagnostic(JSON.stringify(seen));
  assert.ok(seen.splats > 2000 && seen.noSplats === 0 && seen.ratios[0] !== 1);
  seen.ratios.forEach((ratio) => assert.ok(Math.abs(ratio - 1) < 0.05, `${ratio} times the light`));
});

test('thinned splats cover as much as all of them do, with a fraction of the triangles', async (t) => {
  const rows = await inBrowser(t, async ({ stage }) => {
    const { renderer, camera, sun, floor, birnam, asset, shot } = await stage({ antialias: true });
    floor.visible = sun.castShadow = false;
    await birnam.scatter({ assets: [asset], spacing: 10, area: [-900, -900, 900, 900] });
    Object.assign(camera, { far: 1e5 }).updateProjectionMatrix();
    return [
      [0, 2500, 1],
      [0, 1200, 2500],
      [0, 5000, 1],
      [0, 2500, 4500],
    ].map((eye) => {
      camera.position.set(...eye);
      camera.lookAt(0, 0, 0);
      const [thinned, whole] = [true, false].map((farFieldCache) => {
        birnam.configure({ farFieldCache });
        const light = shot(`thinned-${eye[1]}-${farFieldCache}`).data.reduce(
          (sum, byte, i) => sum + (i % 4 === 1 ? byte : 0),
          0,
        );
        return [light, renderer.info.render.triangles];
      });
      return thinned.map((value, i) => value / whole[i]);
    });
  });
  t.diagnostic(JSON.stringify(rows));
  for (const [light, triangles] of rows) assert.ok(Math.abs(light - 1) < 0.06 && triangles < 0.3);
});
