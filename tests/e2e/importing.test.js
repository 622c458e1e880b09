// Packs and import options, from a file and from a three.js object. The rules themselves are tested in Rust.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, open, serve } from './support/browser.js';
import { triangle } from './support/triangle.js';

const pack = JSON.parse(triangle());
pack.materials = [{ name: 'leaves', pbrMetallicRoughness: { metallicFactor: 0 } }];
pack.nodes = [
  { name: 'Oak_LOD0.001', mesh: 0, scale: [200, 200, 200] },
  { name: 'Oak_LOD1.001', mesh: 0 },
  { name: 'UCX_Oak', mesh: 0 },
  { name: 'Ash', mesh: 0, scale: [100, 100, 100], translation: [900, 0, 0] },
];
pack.scenes = [{ nodes: [0, 1, 2, 3] }];
Object.assign(pack.accessors[0], { min: [0, 0, 0], max: [1, 1, 0] });

const imports = {
  birnam: '/birnam/index.js',
  three: '/three/build/three.webgpu.js',
  'three/webgpu': '/three/build/three.webgpu.js',
  'three/tsl': '/three/build/three.tsl.js',
};
const routes = {
  '/three/': join(ROOT, 'node_modules', 'three'),
  '/pack.gltf': Buffer.from(JSON.stringify(pack)),
  '/importing.html': Buffer.from(`<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>`),
};
const [origin, browser] = await Promise.all([serve(routes), launch()]);

test('importing', async (t) => {
  const page = await open(t, browser, `${origin}/importing.html`);
  await page.evaluate(async () => {
    const [THREE, { Impostors }] = await Promise.all([import('three/webgpu'), import('/birnam/three.js')]);
    const impostors = await Impostors.create(new THREE.WebGPURenderer());
    const brief = ({ name, nodes, triangles, bounds, warnings }) => {
      const [left, height] = [bounds.min[0], bounds.max[1] - bounds.min[1]].map((x) => Math.round(x * 100) / 100);
      return { name, nodes, triangles, left, height, warnings: warnings.join('\n') };
    };
    const refusal = (promise) => promise.then(String, ({ code, message }) => `${code}: ${message}`);
    Object.assign(globalThis, { THREE, impostors, birnam: impostors.birnam, brief, refusal });
  });

  await t.test('a pack gives its things, each at its size and on its foot', async () => {
    const [whole, things, chosen] = await page.evaluate(async () => {
      const { birnam, brief } = globalThis;
      const holes = { width: 2, height: 1, data: new Uint8Array([0, 0, 0, 0, 0, 99, 0, 255]) };
      const materials = { leaves: { baseColorTexture: holes, baseColor: [1, 1, 1, 0.5], alphaMode: 'blend' } };
      return [
        brief(await birnam.loadModel('/pack.gltf')),
        (await birnam.loadModels('/pack.gltf', { height: 14, materials })).map(brief),
        brief(await birnam.loadModel('/pack.gltf', { node: 'Ash', origin: 'file' })),
      ];
    });
    assert.equal(whole.triangles, 2);
    assert.match(whole.warnings, /UCX_Oak.*\n.*Oak_LOD1.*\n.*`loadModels`.*\n.*`height`/);
    assert.deepEqual(
      things.map(({ name, nodes, left, height }) => [name, nodes, left, height]),
      [
        ['Oak_LOD0.001', ['Oak_LOD0.001'], -7, 14],
        ['Ash', ['Ash'], -3.5, 7],
      ],
    );
    assert.deepEqual(chosen, { name: 'Ash', nodes: ['Ash'], triangles: 1, left: 900, height: 100, warnings: '' });
  });

  await t.test('a wrong option is named', async () => {
    const cases = [
      [{ node: 'Elm' }, /`node` names "Elm".*"Ash"/],
      [{ node: [] }, /`node`/],
      [{ node: 3 }, /`node`/],
      [{ origin: 'feet' }, /`origin`.*base/],
      [{ height: '14' }, /`height`/],
      [{ height: -1 }, /`height`/],
      [{ everything: 'no' }, /`everything`/],
      [{ materials: { bark: {} } }, /`materials` names "bark".*"leaves"/],
      [{ materials: { leaves: { metalness: 0 } } }, /metalness/],
      [{ materials: { leaves: 0 } }, /`materials.leaves`/],
      [{ materials: new Date() }, /`materials`/],
      [{ by: 'mesh' }, /`by`/],
      [{ hieght: 3 }, /`hieght`/],
    ];
    for (const [options, naming] of cases) {
      const refused = await page.evaluate(
        (options) => globalThis.refusal(globalThis.birnam.loadModels('/pack.gltf', options)),
        options,
      );
      assert.match(refused, /^invalid-argument/);
      assert.match(refused, naming);
    }
  });

  await t.test('a three.js object is imported as its file is', async () => {
    const [object, file, hidden, baked] = await page.evaluate(async () => {
      const { THREE, impostors, birnam, brief } = globalThis;
      const { GLTFLoader } = await import('/three/examples/jsm/loaders/GLTFLoader.js');
      const { scene } = await new GLTFLoader().loadAsync('/pack.gltf');
      const [object, file] = [await impostors.createModel(scene), await birnam.loadModel('/pack.gltf')];
      scene.getObjectByName('Ash').visible = false;
      scene.add(new THREE.Points());
      const hidden = await impostors.createModel(scene, { height: 2, origin: 'base' });
      const asset = await impostors.bake(scene, { node: 'Ash', height: 4, views: 2, tileSize: 8 });
      return [brief(object), brief(file), brief(hidden), asset.info.bounds];
    });
    assert.deepEqual({ ...object, name: '' }, { ...file, name: '' });
    assert.deepEqual([hidden.triangles, hidden.left, hidden.height], [1, -1, 2]);
    assert.match(hidden.warnings, /^Points.*Hidden nodes were left out: "Ash"/s);
    assert.deepEqual(baked, { min: [-2, 0, 0], max: [2, 4, 0] });
  });
});
