// Runs in the browser: what every supported version of a host must do.

import { capture, nextFrame, SIZE } from './canvas.js';

export * from './canvas.js';

/** A ball with a red texture, baked from a mesh, over a floor, in either of three's renderers. A blue box goes before it and then behind it. */
export async function inThree(kind) {
  const isWebGPU = kind === 'WebGPURenderer';
  const THREE = await import(isWebGPU ? 'three/webgpu' : 'three');
  const { Impostors } = await import(isWebGPU ? 'birnam/three' : 'birnam/three/webgl');
  const renderer = new THREE[kind]();
  renderer.setSize(...SIZE);
  renderer.shadowMap.enabled = true;
  const camera = new THREE.PerspectiveCamera(35, SIZE[0] / SIZE[1], 0.5, 100);
  camera.position.set(0, 6, 8);
  camera.lookAt(0, 2, 0);
  const sun = Object.assign(new THREE.DirectionalLight('white', 2.5), { castShadow: true });
  sun.position.set(10, 10, 0);
  sun.shadow.mapSize.set(96, 96);
  const floor = new THREE.Mesh(new THREE.PlaneGeometry(30, 30).rotateX(-Math.PI / 2), new THREE.MeshLambertMaterial());
  const box = new THREE.Mesh(new THREE.BoxGeometry(), new THREE.MeshBasicMaterial({ color: 'blue' }));
  const impostors = await Impostors.create(renderer);
  const map = new THREE.DataTexture(
    Uint8Array.from({ length: 36 }, (_, i) => [255, 0, 0, 255][i % 4]),
    3,
    3,
  );
  const material = new THREE.MeshStandardMaterial({ map: Object.assign(map, { needsUpdate: true }) });
  const ball = new THREE.Mesh(new THREE.SphereGeometry(1, 12, 6).translate(0, 1, 0), material);
  const [id] = impostors.birnam.add(await impostors.bake(ball, { views: 5, tileSize: 16 }), { positions: [0, 1, 0] });
  const scene = new THREE.Scene().add(sun, new THREE.AmbientLight('white', 0.5), floor, box, impostors);
  floor.receiveShadow = true;

  const seen = { version: `0.${THREE.REVISION}`, hues: [], picks: [] };
  const middle = { x: 0, y: 0 };
  for (const side of [1, -1]) {
    box.position.set(0, 2 + side, 2 * side);
    await nextFrame();
    renderer.render(scene, camera);
    const { hue, rgb } = capture(renderer.domElement, `${kind}-${THREE.REVISION}`);
    const lightAt = (x) => rgb(new THREE.Vector3(x, 0, 0).project(camera))[1];
    seen.hues.push(hue(middle));
    seen.casts = lightAt(-2) < 0.7 * lightAt(2);
    const hits = [await impostors.pick(middle, camera), await impostors.pick(middle, camera, { occluders: [] })];
    seen.picks.push(hits.map((hit) => hit?.id === id && hit.base.y === 1));
  }
  const { drawn } = await impostors.birnam.stats();
  return { ...seen, counts: drawn.meshes + drawn.cards > 0 };
}

/** The same in Babylon.js. */
export async function inBabylon() {
  const { stage, babylon, Vector3 } = await import('./babylon.js');
  const B = await babylon(
    'Lights/directionalLight',
    'Lights/Shadows/shadowGenerator',
    'Lights/Shadows/shadowGeneratorSceneComponent',
  );
  const { engine, scene, camera, box, impostors, frame, centre, pixelOf } = await stage();
  const sun = new B.DirectionalLight('sun', new Vector3(-1, 0, 1), scene);
  Object.assign(sun, { position: new Vector3(10, 0, -10), shadowFrustumSize: 16, shadowMinZ: 1, shadowMaxZ: 40 });
  new B.ShadowGenerator(128, sun).usePercentageCloserFiltering = true;
  const wall = Object.assign(box.clone(), { isVisible: true, receiveShadows: true, material: null });
  wall.scaling.set(30, 30, 0.01);
  wall.position.z = 5;

  const seen = { version: engine.constructor.Version, hues: [], picks: [] };
  for (const metres of [1.8, -1.8]) {
    const position = centre.add(camera.position.subtract(centre).normalize().scale(metres));
    Object.assign(box, { isVisible: true, position });
    await frame();
    const { hueAt, rgbAt } = await frame(seen.version);
    seen.hues.push(hueAt(...centre.asArray()));
    seen.casts = rgbAt(-2, 1.5, 5)[1] < 0.7 * rgbAt(-2, -2, 5)[1];
    const hits = [
      await impostors.pick(...pixelOf(centre)),
      await impostors.pick(...pixelOf(centre), camera, { occluders: [] }),
    ];
    seen.picks.push(hits.map((hit) => hit?.base.y === 0.5));
  }
  const { drawn } = await impostors.birnam.stats();
  return { ...seen, counts: drawn.meshes + drawn.cards > 0 };
}

/** Collects what Birnam tells the console, until the page closes. */
export function collectWarnings() {
  const warnings = [];
  for (const level of ['warn', 'error']) {
    const log = console[level];
    console[level] = (...parts) => (/^Birnam:/.test(parts[0]) ? warnings.push(parts.join(' ')) : log(...parts));
  }
  return warnings;
}

/** How much of the pixels that pass a test are in both pictures, of those in either. It is 0 if there are under 30. */
export function overlap(a, b, passes) {
  let [both, either] = [0, 0];
  for (let i = 0; i < a.data.length; i += 4) {
    const [inA, inB] = [a, b].map(({ data }) => passes(data[i], data[i + 1], data[i + 2]));
    both += inA && inB;
    either += inA || inB;
  }
  return either < 30 ? 0 : both / either;
}
