// `birnam/three/webgl`, in the real three.js.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, open, serve } from './support/browser.js';
import { engineRunner, IMPORT_MAP, ROUTES, screenshotWhen } from './support/engines.js';
import { detail, share } from './support/pixels.js';

const [inBrowser, browser] = [await engineRunner('webgl.js'), await launch()];
const near = (what, ratio, tolerance) =>
  assert.ok(Math.abs(ratio - 1) <= tolerance, `${what} is ${ratio} times the reference`);

test('without WebGPU it loads, scatters, draws, picks, edits and recovers, in a small download', async (t) => {
  const page = await open(t, browser, `${await serve({ ...ROUTES, '/bare.html': Buffer.from(IMPORT_MAP) })}/bare.html`);
  const { green, seen, expected, fetched } = await page.evaluate(async () => {
    const { stage, wholeRound, WHOLE_ROUND } = await import('/support/webgl.js');
    // The decoder comes only for a mesh, or for a file of version 1, as the whole round has.
    const { birnam, asset, shot, pickAt } = await stage({ antialias: true }, { file: 'v2/octahedral.glb' });
    await birnam.scatter({ assets: [asset], spacing: 8, area: [-150, -900, 150, 0] });
    const green = shot().share('green');
    await Promise.all([birnam.settled(), pickAt(0, 1, 0)]);
    const fetched = performance.getEntriesByType('resource').flatMap(({ name }) => name.split('/birnam/').slice(1));
    return { green, seen: await wholeRound(), expected: WHOLE_ROUND, fetched };
  });
  assert.ok(green > 0.1);
  assert.deepEqual(seen, expected);
  assert.deepEqual(
    fetched.filter((name) => name.endsWith('.wasm')),
    ['wasm/birnam_webgl_bg.wasm'],
  );
  assert.ok(fetched.includes('wasm/webgl-worker.js'), 'the file is opened in a worker');
  // The page and the worker share some files, which are downloaded once.
  const bytes = [...new Set(fetched)].reduce(
    (sum, name) => sum + gzipSync(readFileSync(join(ROOT, 'js', name))).length,
    0,
  );
  t.diagnostic(`${bytes} bytes gzipped`);
  await t.test('which is at most 400 KB', { skip: Boolean(process.env.BIRNAM_QUICK) }, () =>
    assert.ok(bytes <= 400_000),
  );
});

test("the host's shadows, fog, clipping and transform apply, and so does the wind", async (t) => {
  const seen = await inBrowser(t, async ({ stage, differing, THREE }) => {
    const { renderer, scene, camera, impostors, birnam, asset, floor, shot, pickAt } = await stage({ antialias: true });
    const [id] = birnam.add(asset, { positions: [0, 0, 0] });
    const mean = ({ data }) => data.reduce((sum, byte, i) => sum + (i % 4 === 1 ? byte : 0), 0);
    const roof = Object.assign(new THREE.Mesh(new THREE.BoxGeometry(14, 1, 14)), { castShadow: true });
    roof.position.set(18, 24, 0);
    const seen = {};
    for (const representation of ['mesh', 'impostor']) {
      birnam.configure({ representation });
      const lit = shot(representation);
      impostors.castShadow = false;
      const cast = 1 - mean(lit) / mean(shot());
      floor.visible = false;
      const alone = shot();
      scene.add(roof);
      const received = mean(shot()) / mean(alone);
      birnam.setEnvironment({ wind: 2 });
      birnam.setTime(4);
      scene.remove(roof);
      seen[representation] = { cast, received, swayed: differing(alone, shot()), green: alone.share('green') };
      birnam.setEnvironment({ wind: 0 });
      impostors.castShadow = floor.visible = true;
    }
    floor.visible = false;
    renderer.clippingPlanes = [new THREE.Plane(new THREE.Vector3(-1, 0, 0), 0)];
    seen.clipped = shot().share('green') / seen.impostor.green;
    renderer.clippingPlanes = [];
    scene.fog = new THREE.Fog('red', 5, 25);
    seen.fogged = [shot().share('green'), shot().share('red') > 0];
    scene.fog = null;

    impostors.position.set(1e5, 0, 0);
    impostors.scale.setScalar(2);
    birnam.configure({ representation: 'mesh' });
    birnam.update(id, { positions: [-5e4, 0, 0], scales: [-0.5, 0.5, 0.5] });
    seen.moved = [
      shot().share('green') / seen.mesh.green,
      (await pickAt(0, 1, 0)).id === id,
      impostors.near(camera.position, 20).length,
    ];
    seen.object = [
      new THREE.Box3().setFromObject(impostors).containsPoint({ x: 0, y: 9, z: 0 }),
      scene.clone().children.length,
    ];
    impostors.layers.set(1);
    seen.otherLayer = shot().share('green');
    return seen;
  });
  for (const { cast, received, swayed } of [seen.mesh, seen.impostor]) {
    assert.ok(cast > 0.005 && received < 0.7 && swayed > 0.002, JSON.stringify(seen));
  }
  near('what a plane through the trunk leaves', 2 * seen.clipped, 0.25);
  near('a mirrored tree in a scaled, distant object', seen.moved[0], 0.1);
  assert.deepEqual(
    [seen.fogged, seen.moved.slice(1), seen.object, seen.otherLayer],
    [[0, true], [true, 1], [true, 4], 0],
  );
});

test('it draws view atlases and billboards together, refuses other techniques by name, and frees what it took', async (t) => {
  const seen = await inBrowser(t, async ({ stage, refusal, Impostors }) => {
    const { renderer, impostors, birnam, asset, floor, shot } = await stage();
    floor.visible = false;
    // Dithered, so that a count of green pixels measures coverage.
    birnam.configure({ representation: 'impostor', antialias: false });
    const load = (technique) => birnam.loadAsset(`/saved/${technique}.glb`);
    const others = await Promise.all(['octahedral', 'azimuth-elevation', 'billboard'].map(load));
    const shares = [asset, ...others].map((each) => {
      birnam.clear();
      birnam.add(each, { positions: [0, 0, 0] });
      return shot(each.info.technique).share('green');
    });
    const refusals = [load('ring'), birnam.loadAsset(new Uint8Array(9)), asset.readAtlas(), Impostors.create({})].map(
      refusal,
    );
    const [{ gpuBytes }, children] = [await birnam.stats(), impostors.children.length];
    [asset, ...others.slice(0, 2)].forEach((each) => each.dispose());
    const left = [shot().share('green') === shares[3], impostors.children.length < children, gpuBytes > 0];
    const messages = await Promise.all(refusals);
    impostors.dispose();
    return { shares, messages, left, end: [birnam.state, renderer.info.memory.geometries, shot().share('green')] };
  });
  seen.shares.forEach((share) => near("a technique's coverage", share / seen.shares[0], 0.3));
  const causes = [
    /^unsupported-file: .*"ring"/,
    /^unsupported-file: /,
    /^no-webgpu: /,
    /^invalid-argument: .*WebGLRenderer/,
  ];
  causes.forEach((cause, index) => assert.match(seen.messages[index], cause));
  assert.deepEqual(
    [seen.left, seen.end],
    [
      [true, true, true],
      ['disposed', 0, 0],
    ],
  );
});

test("what it bakes through WebGPU matches Birnam's own picture, from 128 pixels down to 2", async (t) => {
  const seen = await inBrowser(t, async ({ Impostors, THREE }) => {
    const [{ Birnam }, like] = await Promise.all([import('birnam'), import('/support/likeness.js')]);
    const renderer = new THREE.WebGLRenderer({ antialias: true });
    const [impostors, own] = await Promise.all([Impostors.create(renderer), Birnam.create()]);
    const model = await impostors.birnam.loadModel('/saved/hemi-octahedral.glb');
    const both = [impostors.birnam, own];
    const assets = await Promise.all(both.map((birnam) => birnam.bake(model, { views: 7, tileSize: 64 })));
    const hosted = like.hostPictures(renderer, impostors);
    const plant = (transforms, representation) =>
      both.forEach((birnam, index) => {
        birnam.clear();
        birnam.add(assets[index], transforms);
        birnam.configure({ representation });
      });
    const seen = { coverage: [], colour: [] };
    for (const [elevation, sunDirection] of [
      [8, [0.3, 0.6, 0.75]],
      [8, [0.2, 0.5, -0.85]],
      [35, [0.2, 0.5, -0.85]],
    ]) {
      own.setEnvironment({ sunDirection, toneMapping: false });
      for (const pixels of [128, 16, 4, 2]) {
        const { camera, transforms } = like.grid(model.bounds, pixels, elevation);
        plant(transforms, pixels > 4 ? 'mesh' : 'impostor');
        const reference = await like.ownPicture(own, camera, pixels > 4 ? 3 : 1);
        plant(transforms, 'impostor');
        const picture = hosted(camera, sunDirection);
        seen.coverage.push(like.coverage(picture) / like.coverage(reference));
        seen.colour.push(like.colour(picture) / like.colour(await like.ownPicture(own, camera)));
        if (seen.overlaps) continue;
        const draws = [() => hosted(camera, sunDirection), () => like.ownPicture(own, camera)];
        seen.overlaps = [];
        for (const draw of draws) seen.overlaps.push(like.overlap(await like.shifted(camera, draw), reference));
      }
    }
    return seen;
  });
  t.diagnostic(JSON.stringify(seen, (_, value) => value.toFixed?.(3) ?? value));
  seen.coverage.forEach((ratio) => near('coverage', ratio, 0.1));
  seen.colour.forEach((ratio) => near('colour', ratio, 0.1));
  assert.ok(seen.overlaps[0] > seen.overlaps[1] - 0.02);
});

for (const [name, prepare] of [
  ['WebGPU', []],
  ['WebGL', () => delete Navigator.prototype.gpu],
]) {
  test(`the hills are drawn with ${name}, and a click marks a tree`, async (t) => {
    const page = await open(t, browser, `${await serve()}/www/hills/?draft`, {
      prepare,
      viewport: { width: 200, height: 240 },
    });
    await page.getByText(`spruces, with ${name}.`).waitFor();
    const isMarked = (r, g) => r > 1.4 * g;
    const before = await screenshotWhen(page, `hills-${name}`, (picture) => detail(picture, [0.55, 0.8]) > 4);
    for (let x = 10; x < 200; x += 30) await page.mouse.click(x, 150);
    assert.equal(share(before, [0.5, 1], isMarked), 0);
    await screenshotWhen(page, `hills-${name}-marked`, (picture) => share(picture, [0.5, 1], isMarked) > 0);
  });
}
