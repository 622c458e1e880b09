// `birnam/babylon`, in the real Babylon.js.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineRunner } from './support/engines.js';

const inBrowser = await engineRunner('babylon.js');
const HIDES_THEN_HIDDEN = ['blue', 'red'];

test("in a left-handed scene, impostors and Babylon's box hide each other, in render targets too", async (t) => {
  const seen = await inBrowser(t, async ({ stage, Scene }) => {
    const { PassPostProcess } = await import('@babylonjs/core/PostProcesses/passPostProcess.js');
    const { engine, scene, camera, impostors, shot, occlusion, picks } = await stage({ antialias: true });
    const seen = { canvas: await occlusion('canvas'), picks: await picks(), missed: await impostors.pick(2, 2) };

    Object.assign(scene, { fogMode: Scene.FOGMODE_LINEAR, fogStart: 1, fogEnd: 6 }).fogColor.set(0, 1, 0);
    seen.fog = [await shot('fog')];
    Object.assign(scene, { fogStart: 12, fogEnd: 20 });
    seen.fog.push(await shot());
    scene.fogMode = Scene.FOGMODE_NONE;

    const pass = new PassPostProcess('pass', 1, camera);
    await new Promise((resolve) =>
      pass.onEffectCreatedObservable.addOnce((effect) => effect.executeWhenCompiled(resolve)),
    );
    engine.setSize(120, 90);
    seen.target = await occlusion('target');
    Object.assign(camera, { mode: 1, orthoLeft: -4, orthoRight: 4, orthoBottom: -3, orthoTop: 3 });
    seen.orthographic = await occlusion('orthographic');
    scene.dispose();
    return { ...seen, state: impostors.birnam.state };
  });
  const hiding = { canvas: HIDES_THEN_HIDDEN, target: HIDES_THEN_HIDDEN, orthographic: HIDES_THEN_HIDDEN };
  assert.deepEqual(seen, { ...hiding, picks: true, missed: null, fog: ['green', 'red'], state: 'disposed' });
});

test('in a right-handed scene with reversed depth, it follows the engine to a new device', async (t) => {
  const seen = await inBrowser(t, async ({ stage }) => {
    const { impostors, shot, occlusion, picks } = await stage({ rightHanded: true, reversed: true });
    const seen = { before: await occlusion('right-handed'), picks: await picks() };
    impostors.birnam.device.destroy();
    await globalThis.kit.until(impostors.birnam, 'lost');
    await globalThis.kit.until(impostors.birnam, 'ready');
    seen.after = await occlusion('restored');
    impostors.dispose();
    return { ...seen, disposed: await shot() };
  });
  assert.deepEqual(seen, { before: HIDES_THEN_HIDDEN, picks: true, after: HIDES_THEN_HIDDEN, disposed: 'black' });
});

test("models are not mirrored, are lit by the scene's sun, and cast and receive its shadows with any filter", async (t) => {
  const seen = await inBrowser(t, async ({ stage, Vector3 }) => {
    const names = [
      'directionalLight',
      'Shadows/shadowGenerator',
      'Shadows/cascadedShadowGenerator',
      'Shadows/shadowGeneratorSceneComponent',
    ];
    const modules = await Promise.all(names.map((name) => import(`@babylonjs/core/Lights/${name}.js`)));
    const { DirectionalLight, ShadowGenerator, CascadedShadowGenerator } = Object.assign({}, ...modules);
    const { scene, camera, box, impostors, frame } = await stage();
    const { birnam } = impostors;
    // The gem lies 2 m along the model's +x, which Babylon's own loader turns into -x.
    const { positions, indices } = globalThis.kit.gem().parts[0];
    const shifted = positions.map((value, i) => value + (i % 3 === 0 ? 2 : 0));
    const parts = [{ positions: shifted, indices, material: { baseColor: [1, 0, 0, 1] } }];
    birnam.clear();
    birnam.add(await birnam.bake(await birnam.createModel({ parts }), { views: 7, tileSize: 32 }), {
      positions: [2, 1, 0],
    });
    camera.position.set(0, 7, -7);
    camera.setTarget(Vector3.Zero());
    const [facet, under, beside] = [
      [-0.3, 2.5, -0.2],
      [2, 0, 0],
      [-2, 0, 0],
    ];
    const sun = new DirectionalLight('sun', new Vector3(1, -1, 0), scene);
    Object.assign(sun, { position: new Vector3(-10, 10, 0), shadowFrustumSize: 16, shadowMinZ: 1, shadowMaxZ: 30 });
    const lit = await frame('sun');
    sun.direction.x = -1;
    const seen = {
      hue: lit.hueAt(...facet),
      turned: (await frame()).rgbAt(...facet)[0] / lit.rgbAt(...facet)[0],
      shade: {},
    };
    sun.direction.x = 1;
    sun.intensity = 1e6;
    await frame();
    seen.inLux = birnam.environment.sunColor;
    sun.intensity = 1;

    const floor = Object.assign(box.clone(), { isVisible: true, receiveShadows: true, material: null });
    floor.scaling.set(20, 0.01, 20);
    box.scaling.setAll(2);
    for (const [name, Generator, options] of [
      ['plain', ShadowGenerator, { bias: 0.01 }],
      ['exponential', ShadowGenerator, { useExponentialShadowMap: true, depthScale: 15 }],
      ['filtered', ShadowGenerator, { usePercentageCloserFiltering: true }],
      ['cascaded', CascadedShadowGenerator, { numCascades: 2, shadowMaxZ: 30 }],
    ]) {
      const generator = Object.assign(new Generator(128, sun), options).addShadowCaster(box);
      Object.assign(box, { isVisible: true, position: new Vector3(-4, 7, 0) });
      await frame();
      const shaded = await frame(`${name}-received`);
      box.position.z = 4;
      const cast = await frame(`${name}-cast`);
      seen.shade[`cast, ${name}`] = cast.rgbAt(...under)[1] / cast.rgbAt(...beside)[1];
      seen.shade[`received, ${name}`] = shaded.rgbAt(...facet)[0] / cast.rgbAt(...facet)[0];
      generator.dispose();
    }
    return seen;
  });
  assert.deepEqual([seen.hue, seen.inLux], ['red', [2, 2, 2]]);
  assert.ok(seen.turned < 0.85, `facing away from the sun leaves ${seen.turned} of its light`);
  for (const [what, share] of Object.entries(seen.shade)) assert.ok(share < 0.85, `${what}: ${JSON.stringify(seen)}`);
});

test("a tree has the colour of Birnam's own picture, lit from the front and from behind", async (t) => {
  const ratios = await inBrowser(t, async ({ stage, Vector3, SIZE }) => {
    const { DirectionalLight } = await import('@babylonjs/core/Lights/directionalLight.js');
    const { scene, camera, impostors, frame } = await stage({ rightHanded: true });
    const { birnam } = impostors;
    birnam.clear();
    birnam.add(await birnam.loadAsset('/saved/hemi-octahedral.glb'), { positions: [0, 0, 0] });
    camera.position.set(0, 8, 14);
    camera.setTarget(new Vector3(0, 5, 0));
    birnam.setCamera({ position: [0, 8, 14], target: [0, 5, 0], fovY: (180 * camera.fov) / Math.PI });
    const sun = new DirectionalLight('sun', Vector3.Down(), scene);
    const ratios = [];
    for (const z of [-0.75, 0.85]) {
      sun.direction.set(-0.3, -0.6, z);
      const hosted = await frame(`tree-${z < 0 ? 'front' : 'back'}-lit`);
      const own = await birnam.snapshot({ width: SIZE[0], height: SIZE[1] });
      const green = ({ data }) =>
        data.reduce((sum, byte, i) => sum + (i % 4 === 1 && own.data[i + 2] === 255 ? (byte / 255) ** 2.2 : 0), 0);
      ratios.push(green(hosted) / green(own));
    }
    return ratios;
  });
  t.diagnostic(ratios.map((ratio) => ratio.toFixed(3)).join(' '));
  for (const ratio of ratios) assert.ok(Math.abs(ratio - 1) < 0.1, String(ratios));
});

test('it refuses WebGL by name', async (t) => {
  const message = await inBrowser(t, async ({ Impostors, Scene, refusal }) => {
    const { Engine } = await import('@babylonjs/core/Engines/engine.js');
    return refusal(Impostors.create(new Scene(new Engine(document.createElement('canvas')))));
  });
  assert.match(message, /^invalid-argument: `scene` is on a WebGL Engine.*use WebGPUEngine/);
});
