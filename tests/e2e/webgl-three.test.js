// In a WebGLRenderer, the instances take part in three.js's features as its own meshes do.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineRunner } from './support/engines.js';

const inBrowser = await engineRunner('webgl.js');
const near = (what, ratio, tolerance) =>
  assert.ok(Math.abs(ratio - 1) <= tolerance, `${what} is ${ratio} times the reference`);

test('override, cloned and hooked materials draw every class, and a raw one says why it cannot', async (t) => {
  const seen = await inBrowser(t, async ({ stage, meanOf, THREE, warnings }) => {
    const { renderer, scene, camera, impostors, birnam, asset, floor, shot, pickAt } = await stage();
    birnam.add(asset, { positions: [0, 0, 0] });
    floor.visible = false;
    Object.assign(camera, { near: 10, far: 100 }).updateProjectionMatrix();
    const [mesh] = impostors.children;
    const { material } = mesh;
    const distance = new THREE.ShaderMaterial({
      vertexShader: `varying float away; void main() {
        vec4 point = modelMatrix * vec4(position, 1.0); away = distance(point.xyz, cameraPosition);
        gl_Position = projectionMatrix * viewMatrix * point; }`,
      fragmentShader: 'varying float away; void main() { gl_FragColor = vec4(away / 100.0, 1.0, 0.0, 1.0); }',
    });
    const overrides = { normal: new THREE.MeshNormalMaterial(), depth: new THREE.MeshDepthMaterial(), distance };
    const seen = {};
    for (const representation of ['mesh', 'impostor']) {
      birnam.configure({ representation });
      const row = (seen[representation] = {});
      for (const [name, overrideMaterial] of Object.entries(overrides)) {
        scene.overrideMaterial = overrideMaterial;
        row[name] = meanOf(shot(`override-${name}-${representation}`));
      }
      scene.overrideMaterial = null;
      const plain = shot().share('green');
      mesh.material = material.clone();
      row.cloned = shot().share('green') / plain;
      mesh.material.onBeforeCompile = (shader) => {
        shader.uniforms.paint = { value: new THREE.Color('red') };
        shader.fragmentShader = `uniform vec3 paint;\n${shader.fragmentShader}`.replace(
          '#include <fog_fragment>',
          'gl_FragColor.rgb = paint;',
        );
      };
      mesh.material.needsUpdate = true;
      row.hooked = shot().share('red') / plain;
      mesh.material = material;
      renderer.localClippingEnabled = true;
      material.clippingPlanes = [new THREE.Plane(new THREE.Vector3(0, -1, 0), 3)];
      row.clipped = [shot().share('green'), await pickAt(0, 8, 0), (await pickAt(0, 1, 0)) !== null];
      material.clippingPlanes = null;
    }
    const told = warnings();
    const [vertexShader, fragmentShader] = ['gl_Position', 'gl_FragColor'].map(
      (name) => `void main() { ${name} = vec4(1.0); }`,
    );
    scene.overrideMaterial = new THREE.RawShaderMaterial({ vertexShader, fragmentShader });
    [0, 1].forEach(() => shot());
    return { ...seen, told };
  });
  t.diagnostic(JSON.stringify(seen));
  for (const { normal, depth, distance, cloned, hooked, clipped } of [seen.mesh, seen.impostor]) {
    // The crown is about 31 m away, and what shows of it faces the camera.
    assert.ok(normal[2] > 0.7 && normal[2] > normal[0] + 0.15, `the mean normal is ${normal}`);
    near('the depth', depth[0] / ((10 / 30.5 - 0.1) / 0.9), 0.1);
    near('the distance', distance[0] / distance[1] / 0.305, 0.06);
    near('a hooked clone', hooked, 0.25);
    assert.deepEqual([cloned, clipped], [1, [0, null, true]]);
  }
  assert.equal(seen.told.length, 1);
  assert.match(seen.told[0], /RawShaderMaterial/);
});

test("under three's CSM a tree is as bright as under one light, whether or not its material is set up", async (t) => {
  const seen = await inBrowser(t, async ({ stage, meanOf, THREE }) => {
    const { scene, camera, sun, birnam, asset, floor, shot } = await stage({ antialias: true });
    birnam.add(asset, { positions: [0, 0, 0] });
    floor.visible = false;
    const single = meanOf(shot())[1];
    scene.remove(sun);
    const { CSM } = await import('/node_modules/three/examples/jsm/csm/CSM.js');
    const lightDirection = new THREE.Vector3(-1, -1, 0).normalize();
    const csm = new CSM({
      camera,
      parent: scene,
      maxFar: 90,
      cascades: 3,
      shadowMapSize: 256,
      lightIntensity: 3,
      lightDirection,
    });
    csm.update();
    const untouched = meanOf(shot('csm'))[1];
    scene.traverse(({ material }) => material && (csm.setupMaterial(material), (material.needsUpdate = true)));
    const swept = meanOf(shot())[1];
    csm.dispose();
    return [untouched / single, swept / single, meanOf(shot())[1] / single];
  });
  seen.forEach((ratio) => near('its brightness', ratio, 0.1));
});

test("it draws with three's defaults: no MSAA, no setSize, mediump, and a camera that is only a matrix", async (t) => {
  const seen = await inBrowser(t, async ({ stage, differing, grain, THREE }) => {
    const reference = await stage({ antialias: true });
    const plain = await stage({ precision: 'mediump' }, { sized: false });
    for (const { birnam, asset } of [reference, plain]) {
      birnam.add(asset, { positions: [0, 0, 0] });
      birnam.configure({ representation: 'impostor' });
    }
    // A shadow pass would set the viewport.
    [reference, plain].forEach(({ renderer, floor }) => (renderer.shadowMap.enabled = floor.visible = false));
    const [smooth, blended] = [reference.shot(), plain.shot('blended')];
    plain.birnam.configure({ antialias: false });
    const dithered = plain.shot('dithered');
    plain.birnam.configure({ antialias: true });
    plain.renderer.shadowMap.enabled = plain.floor.visible = true;
    const shadowed = plain.shot();
    plain.impostors.castShadow = false;
    const cast = differing(shadowed, plain.shot());

    const { camera, renderer, scene } = reference;
    const combined = new THREE.Camera();
    combined.projectionMatrix.multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
    const mapped = reference.shot('', () => renderer.render(scene, combined));
    const hit = await reference.impostors.pick(new THREE.Vector3(0, 1, 0).project(camera), combined);
    const shares = [blended, mapped].map((picture) => picture.share('green') / smooth.share('green'));
    return {
      shares,
      grain: [grain(blended) / grain(smooth), grain(blended) / grain(dithered)],
      cast,
      picked: hit !== null,
    };
  });
  t.diagnostic(JSON.stringify(seen));
  near('the blended tree', seen.shares[0], 0.25);
  near("the map camera's tree", seen.shares[1], 0.03);
  assert.ok(seen.grain[0] < 1 && seen.grain[1] < 0.5 && seen.cast > 0.002 && seen.picked);
});

test('a selected instance is outlined as a mesh, a card or a splat, and is otherwise unchanged', async (t) => {
  const seen = await inBrowser(t, async ({ stage }) => {
    const rows = [];
    for (const antialias of [true, false]) {
      const { birnam, asset, floor, shot } = await stage({ antialias });
      floor.visible = false;
      const [id] = birnam.add(asset, { positions: [-4, 0, 0, 4, 0, 0] });
      for (const settings of [{ representation: 'mesh' }, { representation: 'impostor' }, { splatPixels: 64 }]) {
        birnam.configure(settings);
        if (settings.splatPixels) birnam.update([id, id + 1], { scales: [0.4, 0.4, 0.4, 0.4, 0.4, 0.4] });
        const before = shot();
        birnam.setFlags(id, { selected: true });
        const after = shot(`selected-${rows.length}`);
        birnam.setFlags(id, { selected: false });
        const isRightHalf = (i) => (i >> 2) % 160 >= 80;
        rows.push({
          outline: [before.share('orange'), after.share('orange') > 0.001],
          green: after.share('green') > 0.7 * before.share('green'),
          neighbour: after.data.every((byte, i) => !isRightHalf(i) || byte === before.data[i]),
          splats: (await birnam.stats()).drawn.splats,
        });
      }
    }
    return rows;
  });
  const rows = [0, 0, 2, 0, 0, 2].map((splats) => ({ outline: [0, true], green: true, neighbour: true, splats }));
  assert.deepEqual(seen, rows);
});

test("a small plant takes a wall's shadow from close by, since the offset scales with it", async (t) => {
  const ratio = await inBrowser(t, async ({ stage, meanOf, THREE }) => {
    const { scene, camera, sun, birnam, asset, floor, shot } = await stage({ antialias: true });
    birnam.add(asset, { positions: [0, 0, 0], scales: [0.03, 0.03, 0.03] });
    floor.visible = false;
    camera.position.set(0, 0.3, 1);
    camera.lookAt(0, 0.15, 0);
    Object.assign(sun.shadow.camera, { left: -2, right: 2, top: 2, bottom: -2 });
    const open = meanOf(shot())[1];
    const wall = Object.assign(new THREE.Mesh(new THREE.BoxGeometry(0.05, 2, 0.6)), { castShadow: true });
    scene.add(wall.translateX(0.7).translateY(1));
    return meanOf(shot())[1] / open;
  });
  assert.ok(ratio < 0.7, `${ratio}`);
});

test('programs link while the first asset loads, assets save, and limits and a second renderer are reported', async (t) => {
  const seen = await inBrowser(t, async ({ stage, refusal, warnings, Impostors, THREE }) => {
    const { renderer, scene, camera, birnam, asset, floor, shot } = await stage({ antialias: true });
    floor.visible = false;
    birnam.add(asset, { positions: [0, 0, 0, 0, 0, 25] });
    await birnam.scatter({ assets: [asset], spacing: 20, area: [-100, -900, 100, -700] });
    const ahead = renderer.info.programs.length;
    const picture = shot();
    const seen = {
      programs: [ahead, renderer.info.programs.length],
      drawn: Object.values((await birnam.stats()).drawn).map(Boolean),
    };

    asset.setSwitchPixels(77);
    const copy = await birnam.loadAsset(await asset.save());
    const bare = await birnam.loadAsset(await asset.save({ mesh: false }));
    seen.saved = [
      copy.info.switchPixels,
      copy.info.meshBytes === asset.info.meshBytes,
      asset.info.meshBytes > 0,
      bare.info.meshBytes,
    ];

    const maxGpuBytes = 1.5 * (asset.gpuBytes + asset.info.meshBytes) + 2e5;
    const tight = (await Impostors.create(renderer, { maxGpuBytes })).birnam;
    const first = await tight.loadAsset('/saved/hemi-octahedral.glb');
    seen.refused = await Promise.all([
      refusal(tight.scatter({ assets: [first], count: 1e5, spacing: 5 })),
      refusal(Promise.all([1, 2, 3].map(() => tight.loadAsset('/saved/hemi-octahedral.glb')))),
      refusal(Impostors.create(renderer, { maxGpuBytes: 0 })),
    ]);
    const { instances, gpuBytes } = await tight.stats();
    seen.kept = [instances, gpuBytes <= maxGpuBytes, tight.add(first, { positions: [0, 0, 0] }).length];

    const [told, other] = [warnings(), new THREE.WebGLRenderer()];
    [0, 1].forEach(() => other.render(scene, camera));
    return {
      ...seen,
      told,
      second: [other.getContext().getError(), shot().share('green') > 0.9 * picture.share('green')],
    };
  });
  assert.ok(seen.programs[0] >= 5 && seen.programs[0] === seen.programs[1], `${seen.programs}`);
  assert.deepEqual(
    [seen.drawn, seen.saved, seen.kept, seen.second],
    [
      [true, true, true],
      [77, true, true, 0],
      [0, true, 1],
      [0, true],
    ],
  );
  [
    /^out-of-memory: With these instances/,
    /^out-of-memory: With this asset/,
    /^invalid-argument: `maxGpuBytes`/,
  ].forEach((cause, i) => assert.match(seen.refused[i], cause));
  assert.equal(seen.told.length, 1);
  assert.match(seen.told[0], /second WebGLRenderer/);
});

test('WebGL and WebGPU make the same instances meshes, and the same chunks splats', async (t) => {
  const [webgl, webgpu] = await inBrowser(t, async ({ stage, SIZE, THREE }) => {
    const { camera, renderer, birnam, asset, shot } = await stage();
    renderer.shadowMap.enabled = false;
    const own = await (await import('birnam')).Birnam.create();
    const both = [
      [birnam, asset],
      [own, await own.loadAsset('/saved/hemi-octahedral.glb')],
    ];
    for (const [each, tree] of both) {
      await each.scatter({ assets: [tree], spacing: 12, area: [-600, -900, 600, 0] });
      tree.setSwitchPixels(12);
      each.configure({ farFieldCache: false });
    }
    camera.fov = 80;
    camera.position.set(0, 14, 40);
    camera.updateProjectionMatrix();
    shot();
    const lens = Object.assign(camera.clone(), { coordinateSystem: THREE.WebGPUCoordinateSystem });
    lens.updateProjectionMatrix();
    own.setCamera({ view: camera.matrixWorldInverse.elements, projection: lens.projectionMatrix.elements });
    own.renderLayer({ width: SIZE[0], height: SIZE[1], output: 'color' });
    return Promise.all(both.map(async ([each]) => (await each.stats()).drawn));
  });
  assert.ok(webgl.meshes > 0 && webgl.cards > 0 && webgl.splats > 0, JSON.stringify(webgl));
  assert.deepEqual([webgl.meshes, webgl.splats], [webgpu.meshes, webgpu.splats]);
});
