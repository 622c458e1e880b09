// `birnam/react` on the oldest and newest React: what components hold and let go of, and their pointer events.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { ROOT } from '../../scripts/setup/shell.js';
import { engineRunner } from './support/engines.js';

/** Birnam's React code is bundled with React. The rest of it is fetched as it is. */
async function runnerWith(alias) {
  const unbundled = {
    name: 'unbundled',
    setup: ({ onResolve }) =>
      onResolve({ filter: /^\.\.\/\.\.\// }, ({ path, importer }) =>
        importer.includes('node_modules') ? null : { path: path.replace('../../', '/birnam/'), external: true },
      ),
  };
  const { outputFiles } = await build({
    entryPoints: [join(ROOT, 'tests/e2e/support/react.js')],
    absWorkingDir: ROOT,
    alias: { ...alias, 'birnam/react': './js/react.js' },
    external: ['three'],
    plugins: [unbundled],
    bundle: true,
    format: 'esm',
    write: false,
  });
  return engineRunner('react.js', { routes: { '/support/react.js': Buffer.from(outputFiles[0].contents) } });
}

const newest = await runnerWith({});
const oldest = await runnerWith({ react: 'react-oldest', '@react-three/fiber': 'fiber-oldest' });

for (const [version, inBrowser] of Object.entries({ oldest, newest })) {
  test(`on the ${version} React, a portal's instances get the pointer events that its meshes would`, async (t) => {
    const calls = await inBrowser(t, async ({ app, until, createPortal, Instances, THREE }) => {
      const { canvas, ref, place } = await app({ hasEvents: true });
      const calls = [];
      const names = ['onClick', 'onPointerEnter', 'onPointerLeave', 'onPointerMissed'];
      const note = (name) => (event) => (
        event.stopPropagation(),
        calls.push(`${name} ${event.instanceId} ${event.shiftKey}`)
      );
      // As drei's View does, the portal has an element and a mapping of its own: the middle of the view is at x = 200.
      const track = document.body.appendChild(document.createElement('div'));
      const compute = (event, { pointer, raycaster, camera }) =>
        raycaster.setFromCamera(pointer.set((event.clientX - 200) / 60, 0), camera);
      const scene = new THREE.Scene();
      const inPortal = (child) => createPortal(child, scene, { events: { compute, connected: track } });
      await place(Instances, { positions: [0, 0, 0] }, Object.fromEntries(names.map((it) => [it, note(it)])), inPortal);
      const { gl, camera } = ref.current.__r3f.root.getState();
      gl.render(scene, camera);

      const send = (element, types, clientX) =>
        types.forEach((type) => element.dispatchEvent(new PointerEvent(type, { clientX, shiftKey: true })));
      send(canvas, ['pointerdown', 'click'], 200);
      send(track, ['pointermove', 'pointerdown', 'click', 'pointerleave'], 200);
      // A click that began beside the tree.
      send(track, ['pointerdown'], 250);
      send(track, ['click'], 200);
      send(track, ['pointerdown', 'click'], 250);
      await until(() => calls.at(-1)?.startsWith('onPointerMissed'));
      return calls;
    });
    const expected = ['onPointerEnter 1', 'onClick 1', 'onPointerLeave 1', 'onPointerMissed undefined'];
    assert.deepEqual(
      calls,
      expected.map((call) => `${call} true`),
    );
  });
}

test("a component's work follows its own life and size, in a root without events", async (t) => {
  const seen = await newest(t, async ({ app, until, h, Instances, Scatter, THREE }) => {
    const { ref, show, place } = await app({ hasEvents: false });
    const count = async () => (await ref.current.birnam.stats()).instances;
    const spy = (object, name, calls = []) => {
      const original = object[name];
      object[name] = (...given) => (calls.push(given), original.apply(object, given));
      return calls;
    };
    await place(Instances, { positions: [0, 0, 0] });
    const { birnam } = ref.current;
    const [{ asset }] = birnam.read();
    const seen = {};

    // Nothing may go through the whole scene.
    const scans = [...['query', 'read'].map((name) => spy(birnam, name))];
    birnam.remove((await place(Instances, { positions: [1, 0, 0, 2, 0, 0] }))[0]);
    await place(Instances, { positions: [3, 0, 0] });
    seen.changed = [scans.flat().length, await count()];

    const ground = new THREE.Mesh(new THREE.PlaneGeometry(40, 40).rotateX(-Math.PI / 2));
    const reads = spy(ref.current, 'groundOf');
    for (const seed of [1, 2]) await place(Scatter, { spacing: 10, area: [-20, -20, 20, 20], ground, seed });
    seen.groundReads = reads.length;

    const wood = { spacing: 10, area: [-20, -20, 20, 20] };
    const standing = await place(Scatter, wood);
    const erased = birnam.cellsOf(standing.subarray(0, 3));
    seen.felled = standing.length - (await place(Scatter, { ...wood, erased })).length;

    // A scene with room for only one of the two scatters.
    const { scatter } = birnam;
    const { BirnamError } = await import('/birnam/core/error.js');
    birnam.scatter = async (options) =>
      (await count()) > 0 ? Promise.reject(new BirnamError('limit-exceeded', '')) : scatter.call(birnam, options);
    seen.whenFull = [(await place(Scatter, { spacing: 10, count: 7 })).length, await count()];
    delete birnam.scatter;

    const own = birnam.add(asset, { positions: [0, 0, 0] });
    show();
    await until(() => birnam.read().flatMap(({ ids }) => [...ids]).length === 1);
    birnam.remove(own);
    seen.isShared = birnam.read(await place(Instances, { positions: [0, 0, 0] }))[0].asset === asset;
    show();
    await until(() => asset.gpuBytes === 0);

    seen.wrong = [];
    for (const props of [{ ground: 5 }, { scale: null }, { height: NaN }, { height: 0 }, { src: [] }]) {
      const { code, message } = await place(Scatter, { count: 5, spacing: 5, ...props });
      seen.wrong.push(`${code} ${/`(\w+)`/.exec(message)?.[1]}`);
    }

    const [downloads, warnings] = [[], []];
    globalThis.fetch = (_, { signal } = {}) => new Promise(() => downloads.push(signal));
    console.warn = (message) => warnings.push(message);
    show(h(Scatter, { src: 'slow.impostor.glb', count: 5, spacing: 5 }));
    await until(() => downloads.length > 0);
    show(h(Scatter, { src: 'oak.glb', count: 5, spacing: 5 }));
    await until(() => downloads[0].aborted);
    return { ...seen, warned: warnings.map((message) => /oak\.glb.*without WebGPU/.test(message)) };
  });
  assert.deepEqual(seen, {
    changed: [0, 1],
    groundReads: 1,
    felled: 3,
    whenFull: [7, 7],
    isShared: true,
    wrong: ['ground', 'scale', 'height', 'height', 'src'].map((name) => `invalid-argument ${name}`),
    warned: [true],
  });
});
