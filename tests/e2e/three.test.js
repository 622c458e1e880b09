// `birnam/three`, in the real three.js.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { engineRunner } from './support/engines.js';

const inBrowser = await engineRunner('three.js');
const HIDES_THEN_HIDDEN = ['blue', 'red'];

test("impostors and three's objects hide, shadow and show through each other", async (t) => {
  const seen = await inBrowser(t, async ({ stage, solid, differing, THREE }) => {
    const { scene, box, ball, impostors, shot, inLine, occlusion } = await stage({ antialias: true });
    const [sunnySide, shadowSpot] = [
      [0.5, 2.7, 0.5],
      [-2, 0, 0],
    ];
    const alone = await shot('alone');
    const seen = {
      floorShade: alone.rgbAt(...shadowSpot)[1] / alone.rgbAt(2, 0, 0)[1],
      occlusion: await occlusion('msaa'),
    };

    box.visible = true;
    box.position.set(2.5, 4.7, 0.5);
    seen.ballShade = (await shot('shadowed')).rgbAt(...sunnySide)[0] / alone.rgbAt(...sunnySide)[0];
    box.visible = false;

    const pane = solid(
      new THREE.PlaneGeometry(3, 1),
      { color: 'blue', transparent: true, opacity: 0.4 },
      THREE.MeshBasicMaterial,
    );
    scene.add(Object.assign(pane, { castShadow: false }));
    inLine(pane, 2);
    seen.glass = [(await shot('glass-before')).hueAt(0, 2, 0)];
    inLine(pane, -2);
    seen.glass.push((await shot('glass-behind')).hueAt(0, 2, 0));
    pane.material = new THREE.MeshPhysicalMaterial({ transmission: 1, roughness: 0 });
    inLine(pane, 2);
    seen.glass.push((await shot('refracting')).hueAt(0, 2, 0));
    pane.visible = false;

    // A lamp and fog depend on where each pixel is, so three's own mesh is the reference.
    const lamp = new THREE.PointLight('white', 12);
    lamp.position.set(-2, 2, 2);
    scene.add(lamp).fog = new THREE.Fog('lime', 8, 16);
    const asImpostor = await shot('lamp-and-fog');
    impostors.visible = false;
    const without = await shot();
    scene.add(ball);
    const asMesh = await shot('lamp-and-fog-mesh');
    return { ...seen, error: differing(asImpostor, asMesh) / differing(without, asMesh) };
  });
  assert.deepEqual(seen.occlusion, HIDES_THEN_HIDDEN);
  assert.ok(seen.floorShade < 0.65, `its shadow leaves ${seen.floorShade} of the floor's light`);
  assert.ok(seen.ballShade < 0.65, `the box's shadow leaves ${seen.ballShade} of its light`);
  assert.deepEqual(seen.glass, ['magenta', 'red', 'red']);
  assert.ok(seen.error < 0.15, `${seen.error} of the ball and its shadow differ from three's own`);
});

test('it follows resizes, viewports, other cameras, post-processing and its own transform', async (t) => {
  const seen = await inBrowser(t, async ({ stage, THREE, TSL }) => {
    const parts = await stage({ reversedDepthBuffer: true });
    const { renderer, scene, camera, impostors, id, shot, occlusion } = parts;
    const seen = { reversed: await occlusion('reversed') };
    const { gpuBytes } = await impostors.birnam.stats();
    for (const width of [120, 140, 160]) {
      renderer.setSize(width, 0.75 * width);
      (seen.resized ??= []).push((await shot()).hueAt(0, 2, 0));
    }
    seen.leaked = (await impostors.birnam.stats()).gpuBytes - gpuBytes;

    const pipeline = new THREE.RenderPipeline(renderer, TSL.pass(scene, camera).getTextureNode().grba);
    seen.swapped = await occlusion('post', () => pipeline.render());

    parts.camera = new THREE.OrthographicCamera(-4, 4, 3, -3, 1, 50);
    parts.camera.position.set(8, 6, 8);
    parts.camera.lookAt(0, 2, 0);
    seen.orthographic = await occlusion('orthographic');
    const halves = await shot('viewports', () => {
      renderer.setScissorTest(true);
      [camera, parts.camera].forEach((each, i) => {
        renderer.setViewport(80 * i, 60 * i, 80, 60);
        renderer.setScissor(80 * i, 60 * i, 80, 60);
        renderer.render(scene, each);
      });
      renderer.setScissorTest(false);
      renderer.setViewport(0, 0, 160, 120);
    });
    seen.viewports = [halves.hue({ x: -0.5, y: 0.62 }), halves.hue({ x: 0.5, y: -0.5 })];

    parts.camera = camera;
    impostors.position.set(3, 0, 0);
    impostors.scale.setScalar(0.5);
    const moved = await shot('moved');
    const centre = new THREE.Vector3(3, 1, 0);
    const hit = await impostors.pick(centre.clone().project(camera), camera);
    seen.moved = [
      moved.hueAt(3, 1, 0),
      moved.hueAt(0, 2, 0),
      hit.id === id,
      Math.round(10 * hit.point.distanceTo(centre)),
    ];
    seen.missed = await impostors.pick({ x: 0, y: 0 }, camera);
    const near = (x) =>
      impostors
        .near({ x, y: 0, z: 0 }, 1)
        .map((each) => [each.id === id, ...new THREE.Vector3(0, 2, 0).applyMatrix4(each.matrix)]);
    return { ...seen, near: [near(3.2), near(0)] };
  });
  assert.deepEqual(seen, {
    reversed: HIDES_THEN_HIDDEN,
    resized: ['red', 'red', 'red'],
    leaked: 0,
    swapped: ['blue', 'green'],
    orthographic: HIDES_THEN_HIDDEN,
    viewports: ['red', 'red'],
    moved: ['red', 'grey', true, 5],
    missed: null,
    near: [[[true, 3, 1, 0]], []],
  });
});

test('it is cloned, bounded, overridden, reflected and tracked as an object of three is', async (t) => {
  const seen = await inBrowser(t, async ({ stage, differing, THREE, TSL }) => {
    const { renderer, scene, camera, sun, floor, ball, impostors, shot } = await stage();
    const box = new THREE.Box3().setFromObject(impostors);
    const seen = {
      clones: scene.clone().children.length,
      box: [2.9, 9].map((y) => box.containsPoint({ x: 0, y, z: 0 })),
    };
    sun.castShadow = false;
    scene.add(ball);
    /** How much of what three's own ball adds to a picture is missed. */
    const error = async (name, draw) => {
      const pictures = [];
      for (const shown of [impostors, ball, null]) {
        for (const each of [impostors, ball]) each.visible = each === shown;
        await shot(undefined, draw);
        pictures.push(await shot(shown && `${name}-${shown === ball ? 'mesh' : 'impostor'}`, draw));
      }
      return differing(pictures[0], pictures[1]) / differing(pictures[2], pictures[1]);
    };
    scene.overrideMaterial = new THREE.MeshNormalMaterial();
    seen.errors = { overridden: await error('overridden') };
    scene.overrideMaterial = null;

    const pass = TSL.pass(scene, camera).setMRT(TSL.mrt({ output: TSL.output, velocity: TSL.velocity }));
    const motion = new THREE.RenderPipeline(renderer, TSL.vec4(pass.getTextureNode('velocity').xy.abs().mul(4), 0, 1));
    let side = 0.5;
    floor.visible = false;
    seen.errors.moving = await error('moving', () => {
      camera.position.x = side = -side;
      motion.render();
    });

    // The water cuts the ball in half.
    const mirror = TSL.reflector();
    floor.add(mirror.target.rotateX(-Math.PI / 2)).position.y = 2;
    Object.assign(floor, { visible: true, material: new THREE.MeshBasicNodeMaterial({ colorNode: mirror.grba }) });
    camera.position.set(0, 4, 5);
    camera.lookAt(0, 2, 0);
    seen.errors.reflected = await error('reflected');
    return seen;
  });
  t.diagnostic(JSON.stringify(seen.errors));
  assert.deepEqual([seen.clones, seen.box], [5, [true, false]]);
  for (const [what, error] of Object.entries(seen.errors))
    assert.ok(error < 0.25, `${what}, ${error} of the ball differs`);
});

test('motion vectors say how far the wind has carried a mesh and an impostor', async (t) => {
  const seen = await inBrowser(t, async ({ stage, THREE, TSL, SIZE }) => {
    const { renderer, scene, camera, floor, ball, impostors, asset, id, shot } = await stage();
    const { birnam } = impostors;
    floor.visible = false;
    // Leaves' phases follow the model's own units, so a small ball flutters as one.
    ball.geometry.translate(0, 10, 0).scale(0.1, 0.1, 0.1);
    ball.material.userData.translucency = 0.3;
    birnam.replaceAsset(asset, await impostors.bake(ball, { views: 9, tileSize: 32, origin: 'file' }));
    birnam.update(id, { scales: [10, 10, 10] });
    birnam.setEnvironment({ wind: 2, windDirection: 0 });
    Object.assign(camera, { fov: 3 }).updateProjectionMatrix();
    camera.position.set(0, 12, 90);
    camera.lookAt(0, 12, 0);

    // Red is coverage, and green the motion along x, in sixteenths of a pixel from 128.
    const pass = TSL.pass(scene, camera).setMRT(TSL.mrt({ output: TSL.output, velocity: TSL.velocity }));
    const pixels = pass.getTextureNode('velocity').x.mul(SIZE[0] / 2);
    const covered = pass.getTextureNode('output').r.greaterThan(0.01).toFloat();
    const motion = new THREE.RenderPipeline(renderer, TSL.vec4(covered, pixels.mul(16).add(128).div(255), 0, 1));
    motion.outputColorTransform = false;
    // Each frame has another pass before that one, as a frame with ambient occlusion does.
    const at = async (seconds) => {
      birnam.setTime(seconds);
      const { data } = await shot(undefined, () => (renderer.render(scene, camera), motion.render()));
      const inside = [...data.keys()].filter((i) => i % 4 === 0 && data[i] > 128);
      const mean = (of) => inside.reduce((sum, i) => sum + of(i), 0) / inside.length;
      return { middle: mean((i) => (i / 4) % SIZE[0]), said: mean((i) => (data[i + 1] - 128) / 16) };
    };
    const seen = {};
    for (const representation of ['mesh', 'impostor']) {
      birnam.configure({ representation });
      const [, before, after, still] = [await at(4), await at(4), await at(4.6), await at(4.6)];
      seen[representation] = { moved: after.middle - before.middle, said: after.said, still: still.said };
    }
    return seen;
  });
  t.diagnostic(JSON.stringify(seen));
  for (const { moved, said, still } of Object.values(seen)) {
    assert.ok(Math.abs(moved) > 2, `it moved only ${moved} pixels`);
    assert.ok(Math.abs(said / moved - 1) < 0.07, `it moved ${moved} pixels, and said ${said}`);
    assert.equal(still, 0);
  }
});

test("the far forest behind a host's hill does not take away the one before it", async (t) => {
  const hues = await inBrowser(t, async ({ stage }) => {
    const { camera, floor, box, impostors, asset, shot } = await stage();
    Object.assign(camera, { far: 5000 }).updateProjectionMatrix();
    camera.lookAt(0, 6, 0);
    const bank = (z, side) =>
      Array.from({ length: side ** 2 }, (_, i) => [
        (i % side) - side / 2,
        4 + Math.floor(i / side) - side / 2,
        z,
      ]).flat();
    impostors.birnam.clear();
    impostors.birnam.add(asset, { positions: bank(-400, 24) });
    impostors.birnam.add(asset, { positions: bank(-1200, 72) });
    [floor.visible, box.visible] = [false, true];
    box.scale.set(200, 200, 1);
    box.position.z = -450;
    const before = (await shot('before-hill')).hueAt(0, 6, -400);
    box.position.z = -350;
    return [before, (await shot()).hueAt(0, 6, -400), (await impostors.birnam.stats()).drawn.cards];
  });
  assert.deepEqual(hues, ['red', 'blue', 0]);
});

test("a tree has the colour of Birnam's own picture, lit from the front and from behind, with shadows too", async (t) => {
  const ratios = await inBrowser(t, async ({ Impostors, newRenderer, nextFrame }) => {
    const [renderer, like] = [newRenderer(), await import('/support/likeness.js')];
    const impostors = await Impostors.create(renderer);
    const { birnam } = impostors;
    const asset = await birnam.loadAsset('/saved/hemi-octahedral.glb');
    const [hosted, ratios] = [like.hostPictures(renderer, impostors), []];
    const { camera, transforms } = like.grid(asset.info.bounds, 100, 20);
    birnam.add(asset, transforms);
    birnam.configure({ representation: 'impostor' });
    for (const shadows of [false, true]) {
      for (const sunDirection of [
        [0.3, 0.6, 0.75],
        [0.2, 0.5, -0.85],
      ]) {
        await nextFrame();
        birnam.setEnvironment({ sunDirection, toneMapping: false });
        ratios.push(
          like.colour(hosted(camera, sunDirection, shadows)) / like.colour(await like.ownPicture(birnam, camera)),
        );
      }
    }
    return ratios;
  });
  t.diagnostic(ratios.map((ratio) => ratio.toFixed(3)).join(' '));
  for (const ratio of ratios) assert.ok(Math.abs(ratio - 1) < 0.1, String(ratios));
});

test("a mesh's edges are antialiased, unless that is turned off", async (t) => {
  const [smooth, plain] = await inBrowser(t, async ({ Impostors, THREE, newRenderer, nextFrame, solid, capture }) => {
    const [renderer, like] = [newRenderer(), await import('/support/likeness.js')];
    const impostors = await Impostors.create(renderer);
    const { birnam } = impostors;
    const plank = solid(new THREE.BoxGeometry(1, 6, 1).rotateZ(0.25), { color: 'green' });
    const asset = await impostors.bake(plank, { views: 3, tileSize: 16 });
    const [hosted, { camera, transforms }] = [
      like.hostPictures(renderer, impostors),
      like.grid(asset.info.bounds, 110, 20),
    ];
    birnam.add(asset, transforms);
    birnam.configure({ representation: 'mesh' });
    const reference = await like.ownPicture(birnam, camera, 3);
    const errors = [];
    for (const antialias of [true, false]) {
      await nextFrame();
      birnam.configure({ antialias });
      const picture = hosted(camera, [0.3, 0.6, 0.75]);
      capture(renderer.domElement, `three-antialias-${antialias}`);
      errors.push(1 - like.overlap(picture, reference));
    }
    return errors;
  });
  t.diagnostic(`${smooth} against ${plain}`);
  assert.ok(smooth < 0.5 * plain, `${smooth} of its outline is wrong, against ${plain}`);
});

test('it outlives its renderer, and leaves the next one alone when disposed', async (t) => {
  const seen = await inBrowser(t, async ({ stage, newRenderer }) => {
    const parts = await stage();
    const { impostors, shot, occlusion } = parts;
    await shot();
    await parts.renderer.dispose();
    await impostors.birnam.device.lost;
    parts.renderer = await newRenderer({ logarithmicDepthBuffer: true }).init();
    const warnings = [];
    console.warn = (message) => warnings.push(message);
    await shot();
    const seen = { lost: [impostors.birnam.state, (await shot()).hueAt(0, 2, 0)] };
    seen.told = warnings.map((message) => message.includes('setRenderer'));
    await impostors.setRenderer(parts.renderer);
    seen.logarithmic = await occlusion('logarithmic');
    impostors.dispose();
    impostors.dispose();
    return { ...seen, disposed: [impostors.birnam.state, (await shot()).hueAt(0, 2, 0)] };
  });
  assert.deepEqual(seen, {
    lost: ['lost', 'grey'],
    told: [true],
    logarithmic: HIDES_THEN_HIDDEN,
    disposed: ['disposed', 'grey'],
  });
});

test('a nested, instanced, batched, skinned and textured object bakes as three draws it', async (t) => {
  const seen = await inBrowser(t, async ({ Impostors, newRenderer, nextFrame, capture, differing, refusal, THREE }) => {
    const renderer = newRenderer();
    const impostors = await Impostors.create(renderer);
    const unlit = (parameters) => new THREE.MeshBasicMaterial(parameters);
    const square = () => new THREE.PlaneGeometry(1.6, 1.6);
    const at = (x, y) => new THREE.Matrix4().makeTranslation(x, y, 0);

    // Red above green, with the top right corner cut out.
    const drawing = new OffscreenCanvas(32, 32).getContext('2d');
    Object.assign(drawing, { fillStyle: 'lime' }).fillRect(0, 16, 32, 16);
    Object.assign(drawing, { fillStyle: '#c04000' }).fillRect(0, 0, 16, 16);
    const map = Object.assign(new THREE.CanvasTexture(drawing.canvas), { colorSpace: THREE.SRGBColorSpace });
    const textured = new THREE.Mesh(square(), unlit({ map, alphaTest: 0.5 }));
    const mirror = new THREE.Group().add(
      textured,
      Object.assign(new THREE.Mesh(square().scale(9, 9, 9), unlit()), { visible: false }),
    );
    mirror.applyMatrix4(at(-2, 1).scale(new THREE.Vector3(-1, 1, 1)));

    const instanced = new THREE.InstancedMesh(square(), unlit(), 2);
    ['blue', 'yellow'].forEach((color, i) => {
      instanced.setMatrixAt(i, at(2 * i, 1));
      instanced.setColorAt(i, new THREE.Color(color));
    });
    const batch = new THREE.BatchedMesh(2, 4, 6, unlit({ color: 'cyan' }));
    const geometry = batch.addGeometry(square());
    const [first, second] = [batch.addInstance(geometry), batch.addInstance(geometry)];
    batch.setMatrixAt(second, at(-2, -1)).deleteInstance(first);

    const skinned = new THREE.SkinnedMesh(square(), unlit({ color: 'magenta' }));
    skinned.geometry.setAttribute('skinIndex', new THREE.Uint16BufferAttribute(new Array(16).fill(0), 4));
    skinned.geometry.setAttribute(
      'skinWeight',
      new THREE.Float32BufferAttribute(
        [0, 1, 2, 3].flatMap(() => [1, 0, 0, 0]),
        4,
      ),
    );
    const bone = new THREE.Bone();
    skinned.add(bone).bind(new THREE.Skeleton([bone]));
    bone.position.set(1.5, -1.2, 0);
    bone.rotation.z = 0.5;

    // Their normals lean towards the light, and with green the wrong way up they would be in shade.
    const normalMap = Object.assign(new THREE.DataTexture(new Uint8Array([128, 218, 218, 255]), 1, 1), {
      needsUpdate: true,
    });
    const bumpy = [-2, 0].map(
      (x) =>
        new THREE.Mesh(square().scale(1, 0.5, 1).translate(x, -2.6, 0), new THREE.MeshStandardMaterial({ normalMap })),
    );
    bumpy[1].geometry.computeTangents();
    bumpy[1].material.normalMap = Object.assign(normalMap.clone(), { flipY: true });

    const object = new THREE.Group().add(mirror, instanced, batch, skinned, ...bumpy);
    object.position.set(50, 0, 0);
    object.scale.setScalar(0.9);
    const camera = new THREE.OrthographicCamera(46, 54, 3, -3, -5, 5);
    const draw = async (name, shown) => {
      await nextFrame();
      renderer.render(new THREE.Scene().add(shown, new THREE.DirectionalLight('white', 3)), camera);
      return capture(renderer.domElement, `three-${name}`);
    };
    impostors.birnam.configure({ representation: 'mesh' });
    impostors.birnam.add(await impostors.bake(object, { views: 3, tileSize: 16 }), { positions: [50, 0, 0] });
    const [own, baked] = [await draw('object', object), await draw('object-baked', impostors)];
    const brown = { x: -0.35, y: 0.42 };
    map.image = null;
    const refusals = [new THREE.Group(), {}, textured].map((each) => refusal(impostors.bake(each)));
    return {
      error: differing(own, baked),
      browns: [own.rgb(brown), baked.rgb(brown)],
      refusals: await Promise.all(refusals),
    };
  });
  assert.ok(seen.error < 0.01, `${seen.error} of the picture differs`);
  for (const rgb of seen.browns)
    assert.ok(
      [192, 64, 0].every((value, i) => Math.abs(rgb[i] - value) < 8),
      String(rgb),
    );
  assert.match(
    seen.refusals.join('\n'),
    /^empty-model: .*\ninvalid-argument: .*Object3D.*\ninvalid-argument: .*has not loaded/,
  );
});

test('it refuses WebGL by name', async (t) => {
  const [classic, fallback] = await inBrowser(t, async ({ Impostors, newRenderer, refusal }) => {
    const { WebGLRenderer } = await import('three');
    return Promise.all(
      [new WebGLRenderer(), newRenderer({ forceWebGL: true })].map((each) => refusal(Impostors.create(each))),
    );
  });
  assert.match(classic, /^invalid-argument: `renderer` is a WebGLRenderer.*Use WebGPURenderer.*birnam\/three\/webgl/);
  assert.match(fallback, /^no-webgpu: .*WebGL fallback/);
});

test("a cover stands on three's ground, casts a shadow, and is picked and taken", async (t) => {
  const seen = await inBrowser(t, async ({ stage, THREE }) => {
    const { impostors, asset, floor, camera, shot } = await stage();
    const { birnam } = impostors;
    const ground = impostors.groundOf(floor, { spacing: 10 });
    const options = { assets: [asset], spacing: 4, area: [-2, -2, 2, 2], ground };
    const [x, , z] = birnam.read(await birnam.scatter(options))[0].transforms.positions;
    birnam.clear();
    const cover = await birnam.cover(options);
    const picture = await shot('cover');
    const hit = await impostors.pick(new THREE.Vector3(x, 2, z).project(camera), camera);
    return {
      hue: picture.hueAt(x, 2, z),
      isShaded: picture.rgbAt(x - 2, 0, z)[1] < 0.8 * picture.rgbAt(4, 0, 3)[1],
      isTaken: birnam.read(cover.take(hit))[0].transforms.positions[0] === x,
    };
  });
  assert.deepEqual(seen, { hue: 'red', isShaded: true, isTaken: true });
});
