// Features of three's WebGPURenderer and of Babylon.js, in which impostors must behave as the host's own meshes do.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineRunner } from './support/engines.js';

const inThree = await engineRunner('three.js');

function assertAlike(t, overlaps, least) {
  t.diagnostic(JSON.stringify(overlaps, (_, value) => (typeof value === 'number' ? +value.toFixed(2) : value)));
  for (const [name, overlap] of Object.entries(overlaps)) assert.ok(overlap > least, `${name}: ${overlap}`);
}

test("in three.js, any camera's matrices, clipping planes and replaced materials give what a mesh gives", async (t) => {
  const overlaps = await inThree(t, async ({ stage, THREE }) => {
    const { overlap } = await import('/support/hosts.js');
    const parts = await stage();
    const { renderer, scene, camera, sun, floor, ball, impostors, shot } = parts;
    const group = new THREE.ClippingGroup().add(impostors, ball);
    scene.add(group);
    const isRed = (r, g) => r > 40 && r > 2 * g;
    const isLime = (r, g) => g > 200 && r < 50;
    const overlaps = {};
    const compare = async (name, passes, draw) => {
      const pictures = [];
      for (const shown of [impostors, ball]) {
        for (const each of [impostors, ball]) each.visible = each === shown;
        pictures.push(await shot(`${name}-${shown === ball ? 'mesh' : 'impostor'}`, draw));
      }
      overlaps[name] = overlap(...pictures, passes);
    };

    Object.assign(group, { clippingPlanes: [new THREE.Plane(new THREE.Vector3(-1, 0, 0), 0)], clipShadows: true });
    await compare('clipped', isRed);
    group.clippingPlanes[0].normal.set(0, 0, 1);
    await compare('clipped-shadow', (r, g) => r === g && r > 40 && r < 150);
    group.enabled = sun.castShadow = floor.visible = false;

    // A map puts its whole view in the projection matrix.
    const { coordinateSystem, projectionMatrix, matrixWorldInverse } = camera;
    for (const [name, projection] of [
      ['map', projectionMatrix],
      ['flat-map', new THREE.Matrix4().makeOrthographic(-4, 4, 3, -3, -50, 50, coordinateSystem)],
      ['endless', projectionMatrix.clone().premultiply(new THREE.Matrix4().makeScale(1, 1, 0.995))],
    ]) {
      parts.camera = Object.assign(new THREE.Camera(), { coordinateSystem });
      parts.camera.projectionMatrix.multiplyMatrices(projection, matrixWorldInverse);
      await compare(name, isRed);
    }
    parts.camera = camera;

    // Selective bloom swaps every mesh's material, and an outline pass draws with its own.
    const lime = new THREE.MeshBasicMaterial({ color: 'lime' });
    const originals = new Map();
    scene.traverse((it) => it.isMesh && originals.set(it, it.material));
    originals.forEach((_, mesh) => (mesh.material = lime));
    await compare('swapped', isLime);
    originals.forEach((material, mesh) => (mesh.material = material.clone()));
    await compare('cloned', isRed);
    await compare('own-pass', isLime, () => {
      renderer.setRenderObjectFunction((...given) => renderer.renderObject(...given.with(4, lime)));
      renderer.render(scene, camera);
      renderer.setRenderObjectFunction(null);
    });
    return overlaps;
  });
  assertAlike(t, overlaps, 0.7);
});

test('a small plant takes the shadow of a wall beside it, under an environment and ten shadow lights', async (t) => {
  const kept = await inThree(t, async ({ stage, THREE }) => {
    const { scene, camera, sun, floor, box, ball, impostors, asset, id, shot } = await stage();
    const { birnam } = impostors;
    ball.material.userData.translucency = 0.3;
    birnam.replaceAsset(asset, await impostors.bake(ball, { views: 5, tileSize: 16 }));
    // It is 20 cm across, and the wall is 50 cm from it towards the sun.
    birnam.update(id, { scales: [0.1, 0.1, 0.1] });
    Object.assign(camera, { fov: 2 }).updateProjectionMatrix();
    camera.lookAt(0, 0.2, 0);
    Object.assign(sun.shadow.camera, { left: -1, right: 1, top: 1, bottom: -1 });
    sun.shadow.normalBias = 0;
    box.scale.set(0.05, 2, 1);
    box.position.x = 0.5;
    floor.visible = false;
    const sky = new THREE.DataTexture(new Uint8Array(4 * 64 * 32).fill(20), 64, 32);
    scene.environment = Object.assign(sky, { mapping: THREE.EquirectangularReflectionMapping, needsUpdate: true });
    for (let i = 1; i < 10; i++) scene.add(Object.assign(sun.clone(), { intensity: 0.01 }));
    const open = await shot('small-plant');
    box.visible = true;
    return (await shot('small-plant-shaded')).rgbAt(0.04, 0.27, 0.04)[0] / open.rgbAt(0.04, 0.27, 0.04)[0];
  });
  assert.ok(kept < 0.65, `it keeps ${kept} of its light`);
});

test('what keeps impostors out of a three.js frame, or costs memory, is reported once with its remedy', async (t) => {
  const warnings = await inThree(t, async ({ stage, newRenderer, THREE }) => {
    const [{ collectWarnings }, { Birnam, newDevice }] = [
      await import('/support/hosts.js'),
      await import('/support/kit.js'),
    ];
    const { renderer, scene, camera, sun, floor, impostors, shot } = await stage();
    sun.castShadow = floor.visible = false;
    const warnings = collectWarnings();
    const twice = async (draw) => [await shot(undefined, draw), await shot(undefined, draw)];

    await twice();
    const eye = Object.assign(camera.clone(), { viewport: new THREE.Vector4(0, 0, 80, 120) });
    await twice(() => renderer.render(scene, new THREE.ArrayCamera([eye])));
    const other = await newRenderer().init();
    await twice(() => other.render(scene, camera));
    await twice(() => renderer.render(scene, new THREE.PerspectiveCamera(50, 1, 5, 5)));
    scene.add(new THREE.BundleGroup().add(impostors));
    await twice();
    for (const compress of [true, false]) (await Birnam.create({ device: await newDevice(), compress })).dispose();
    return warnings;
  });
  const expected = [/ArrayCamera/, /setRenderer/, /`camera`.*near, far/, /BundleGroup/, /texture-compression-bc/];
  assert.equal(warnings.length, expected.length, warnings.join('\n'));
  expected.forEach((pattern, i) => assert.match(warnings[i], pattern));
});

for (const folder of ['babylon-oldest', '@babylonjs/core']) {
  test(`in ${folder}, impostors are in every pass that a mesh is in, or say why not`, async (t) => {
    const inBabylon = await engineRunner('babylon.js', { babylon: folder });
    const { overlaps, warnings } = await inBabylon(t, async ({ stage, babylon, Vector3 }) => {
      const { collectWarnings, overlap } = await import('/support/hosts.js');
      const B = await babylon(
        ...['Maths/math.plane', 'Meshes/Builders/polyhedronBuilder', 'Layers/glowLayer', 'Lights/spotLight'],
        ...['Lights/pointLight', 'Lights/Shadows/shadowGenerator', 'Lights/Shadows/shadowGeneratorSceneComponent'],
        ...['Rendering/depthRendererSceneComponent', 'Rendering/geometryBufferRendererSceneComponent'],
        ...['Rendering/prePassRendererSceneComponent', 'Engines/WebGPU/Extensions/engine.multiRender'],
        ...[
          'Sprites/spriteManager',
          'Sprites/sprite',
          'Materials/Textures/rawTexture',
          'Materials/Textures/mirrorTexture',
        ],
        ...[
          'PostProcesses/volumetricLightScatteringPostProcess',
          'Layers/effectLayerSceneComponent',
          'PostProcesses/postProcess',
          'PostProcesses/passPostProcess',
        ],
      );
      const { scene, camera, box, impostors, frame, loadedFrame, centre } = await stage();
      const twin = Object.assign(B.CreatePolyhedron('twin', { type: 1, size: Math.SQRT1_2 }, scene), {
        position: centre,
      });
      twin.material = box.material.clone('red');
      twin.material.emissiveColor.set(1, 0, 0);
      const [overlaps, warnings] = [{}, collectWarnings()];
      const compare = async (name, passes) => {
        const pictures = [];
        for (const ours of [true, false]) {
          impostors.meshes.forEach((mesh) => mesh.setEnabled(ours));
          twin.setEnabled(!ours);
          pictures.push(await loadedFrame(`${name}-${ours ? 'impostor' : 'mesh'}`));
        }
        overlaps[name] = overlap(...pictures, passes);
      };
      /** Compares the pixels of one of Babylon's targets that meet a condition on `value`. */
      const inTarget = async (name, texture, condition, setUp = () => {}) => {
        const { ShaderStore } = await babylon('Engines/shaderStore');
        ShaderStore.ShadersStoreWGSL[`show-${name}FragmentShader`] = `varying vUV: vec2f; var shown: texture_2d<f32>;
          @fragment fn main(input: FragmentInputs) -> FragmentOutputs {
            let value = textureLoad(shown, vec2u(input.vUV * vec2f(textureDimensions(shown))), 0);
            fragmentOutputs.color = vec4f(f32(${condition}), 0.0, 0.0, 1.0);
          }`;
        const show = new B.PostProcess(name, `show-${name}`, { samplers: ['shown'], camera, shaderLanguage: 1 });
        show.onApply = (effect) => effect.setTexture('shown', texture());
        setUp(show);
        await new Promise((resolve) => show.onEffectCreatedObservable.addOnce((it) => it.executeWhenCompiled(resolve)));
        await compare(name, isRed);
        show.dispose(camera);
      };
      const isRed = (r, g) => r > 100 && g < 60;

      scene.clipPlane = new B.Plane(1, 0, 0, -centre.x);
      await compare('clipped', isRed);
      scene.clipPlane = null;
      scene.imageProcessingConfiguration.exposure = 0.1;
      await compare('exposed', (r) => r > 40 && r < 150);
      scene.imageProcessingConfiguration.exposure = 1;

      // A blue sprite, in front of half of the gem.
      const sprites = new B.SpriteManager('sprites', '', 1, 1, scene);
      sprites.texture = B.RawTexture.CreateRGBATexture(new Uint8Array([0, 0, 255, 255]), 1, 1, scene);
      sprites.disableDepthWrite = true;
      Object.assign(new B.Sprite('sprite', sprites), { size: 2, position: new Vector3(0.6, 1.5, -1) });
      while ((await frame()).hueAt(0.6, 1.5, -1) !== 'blue');
      await compare('sprite', isRed);
      sprites.dispose();

      const mirror = new B.MirrorTexture('mirror', 128, scene);
      Object.assign(mirror, { mirrorPlane: new B.Plane(0, -1, 0, 0), renderList: [twin, ...impostors.meshes] });
      scene.customRenderTargets.push(mirror);
      await inTarget('mirror', () => mirror, 'value.r > 0.5');
      mirror.dispose();

      // The gem is 8 to 9 m from the camera, which sees for 100.
      const depth = scene.enableDepthRenderer(camera);
      await inTarget('depth', () => depth.getDepthMap(), 'abs(value.r - 0.08) < 0.012');
      scene.disableDepthRenderer(camera);
      const geometry = scene.enableGeometryBufferRenderer();
      await inTarget('geometry', () => geometry.getGBuffer().textures[0], 'abs(value.r - 8.5) < 1.0');
      await inTarget('normals', () => geometry.getGBuffer().textures[1], 'value.z < -0.1');
      scene.disableGeometryBufferRenderer();

      // A blue wall glows behind the gem, and then takes its shadows.
      const wall = Object.assign(box.clone(), { isVisible: true, receiveShadows: true });
      wall.scaling.set(30, 30, 0.01);
      wall.position.z = 4;
      const glow = new B.GlowLayer('glow', scene, { blurKernelSize: 2, mainTextureRatio: 1 });
      await compare('glow', (r, g, b) => r > 100 && b < 100);
      glow.dispose();
      // Babylon 8.0 has this effect only in GLSL, for which it would download a compiler.
      if (parseInt(scene.getEngine().constructor.Version) >= 9) {
        const rays = new B.VolumetricLightScatteringPostProcess('rays', 1, camera, wall, 2);
        await inTarget('rays', () => rays.getPass(), 'value.b < 0.1');
        rays.dispose(camera);
      }
      wall.material = null;
      for (const lamp of [
        new B.SpotLight('spot', new Vector3(6, 1.5, -3), new Vector3(-1, 0, 1), 1.2, 0, scene),
        new B.PointLight('point', new Vector3(6, 1.5, -3), scene),
      ]) {
        const shadows = new B.ShadowGenerator(128, Object.assign(lamp, { shadowMinZ: 1, shadowMaxZ: 30 }));
        shadows.addShadowCaster(twin).addShadowCaster(impostors.meshes[0]);
        scene.lights.forEach((light) => light.setEnabled(light === lamp));
        const { rgbAt } = await loadedFrame();
        const lit = rgbAt(-1, -0.6, 4)[1];
        await compare(lamp.name, (r, g) => lit > 60 && g < 20 && r < 20);
        shadows.dispose();
      }
      wall.dispose();

      const prePass = scene.enablePrePassRenderer();
      const DEPTH_TEXTURE = 5;
      const prePassDepth = () => prePass.getRenderTarget().textures[prePass.getIndex(DEPTH_TEXTURE)];
      await inTarget('prepass', prePassDepth, 'abs(value.r - 8.5) < 1.0', (show) => {
        show._prePassEffectConfiguration = { name: 'test', enabled: true, texturesRequired: [DEPTH_TEXTURE] };
        prePass.markAsDirty();
      });

      impostors.meshes.forEach((mesh) => Object.assign(mesh, { material: box.material }).setEnabled(true));
      await frame();
      await frame();
      return { overlaps, warnings };
    });
    assertAlike(t, overlaps, 0.65);
    assert.equal(warnings.length, 1, warnings.join('\n'));
    assert.match(warnings[0], /another material/);
  });
}
