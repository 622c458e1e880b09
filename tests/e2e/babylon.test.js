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

test('it refuses WebGL by name', async (t) => {
  const message = await inBrowser(t, async ({ Impostors, Scene, refusal }) => {
    const { Engine } = await import('@babylonjs/core/Engines/engine.js');
    return refusal(Impostors.create(new Scene(new Engine(document.createElement('canvas')))));
  });
  assert.match(message, /^invalid-argument: `scene` is on a WebGL Engine.*use WebGPUEngine/);
});
