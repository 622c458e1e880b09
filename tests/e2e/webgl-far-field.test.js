// WebGL's far-field cache, held to the pictures that are drawn without it.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineRunner } from './support/engines.js';

const inBrowser = await engineRunner('far-wood.js');

/** `compare` in far-wood.js describes the figures. */
function assertAlike({ isKept, light, detail, wrong }, name) {
  assert.ok(isKept, `${name}: the frame did not use the cache`);
  assert.ok(Math.abs(light - 1) < 0.04, `${name}: ${light} times the light`);
  assert.ok(detail > 0.8 && detail < 1.25, `${name}: ${detail} times the detail`);
  assert.ok(wrong < 0.01, `${name}: ${wrong} of the picture differs`);
}

test('a kept far field looks like a fresh one in flight, and shows edits, lights and ridges in the same frame', async (t) => {
  const { rest, leak, ...frames } = await inBrowser(t, async ({ farWood, THREE }) => {
    const { scene, sun, birnam, fly, compare, draw } = await farWood({ antialias: true });
    fly(8);
    const flying = compare('flying');
    const patch = birnam.query({ center: [60, 0, -500], radius: 80 });
    birnam.setColor(patch, [0.8, 0.8, 0.8]);
    const colored = compare('colored');
    birnam.remove(patch);
    const removed = compare('removed');
    sun.position.set(-30, 10, 20);
    scene.fog = new THREE.Fog('navy', 100, 2000);
    const relit = compare('relit');
    scene.fog = null;

    // A host that draws on demand is asked for frames until the layer is exact, and then no more.
    let frames = 0;
    for (let isAsked = true; isAsked && frames < 30; frames++) {
      draw();
      isAsked = await new Promise((resolve) => {
        birnam.addEventListener('needsframe', () => resolve(true), { once: true });
        setTimeout(resolve, 150, false);
      });
    }

    // The host's ridge hides a red wood, which the layer holds behind the green one.
    const ridge = new THREE.Mesh(new THREE.PlaneGeometry(4000, 600), new THREE.MeshBasicMaterial({ color: 'black' }));
    scene.add(ridge.translateZ(-700));
    const [{ ids: all, transforms }] = birnam.read();
    birnam.setColor(
      all.filter((_, i) => transforms.positions[3 * i + 2] < -730),
      [0.8, 0, 0],
    );
    fly(8);
    const hidden = compare('ridge');
    return { flying, colored, removed, relit, hidden, rest: frames, leak: hidden.red };
  });
  t.diagnostic(JSON.stringify({ rest, ...frames }));
  for (const [name, frame] of Object.entries(frames)) assertAlike(frame, name);
  assert.ok(rest > 2 && rest < 16, `${rest} frames came after the camera had stopped`);
  assert.ok(leak < 0.005, `${leak} of the picture shows the wood behind the ridge`);
});

test('kept trees under a pixel high are not lost in the ground, without MSAA, with any depth buffer, or after a lost context', async (t) => {
  const frames = await inBrowser(t, async ({ farWood }) => {
    const frames = {};
    for (const [name, options] of Object.entries({
      reversed: { reversedDepthBuffer: true, antialias: true },
      logarithmic: { logarithmicDepthBuffer: true },
    })) {
      // Each frame is a sample of which trees hit a pixel. The wood fills the picture, to lessen that noise.
      const flight = { height: 3000, pitch: -1, halfWidth: 2400 };
      const { renderer, birnam, fly, compare, untilKept } = await farWood(options, flight);
      if (name === 'reversed') {
        const loss = renderer.getContext().getExtension('WEBGL_lose_context');
        const changed = () =>
          new Promise((resolve) => birnam.addEventListener('statechange', () => setTimeout(resolve), { once: true }));
        await Promise.all([changed(), loss.loseContext()]);
        await Promise.all([changed(), loss.restoreContext()]);
        await untilKept();
      }
      fly(6);
      frames[name] = compare(name);
    }
    return frames;
  });
  t.diagnostic(JSON.stringify(frames));
  // All of a fresh frame's detail is aliasing here.
  for (const [name, frame] of Object.entries(frames)) assertAlike({ ...frame, detail: 1 }, name);
});
