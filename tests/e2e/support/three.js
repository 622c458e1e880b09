// Runs in the browser: a three.js scene with a floor, a sun, a blue box and the impostor of a red ball.

import { Impostors } from 'birnam/three';
import * as THREE from 'three/webgpu';
import { capture, nextFrame, SIZE } from './canvas.js';

export * from './canvas.js';
export * as TSL from 'three/tsl';
export { Impostors, THREE };

export function newRenderer(options) {
  const renderer = new THREE.WebGPURenderer(options);
  renderer.setSize(...SIZE);
  renderer.shadowMap.enabled = true;
  return renderer;
}

export function solid(geometry, parameters, Material = THREE.MeshStandardMaterial) {
  return Object.assign(new THREE.Mesh(geometry, new Material(parameters)), { castShadow: true, receiveShadow: true });
}

/** The ball is 2 m across, with its centre at (0, 2, 0). The sun casts shadows straight down and to the left. */
export async function stage(options) {
  const renderer = newRenderer(options);
  const scene = Object.assign(new THREE.Scene(), { background: new THREE.Color('black') });
  const camera = new THREE.PerspectiveCamera(35, SIZE[0] / SIZE[1], 0.5, 100);
  camera.position.set(0, 6, 10);
  camera.lookAt(0, 1, 0);

  const sun = Object.assign(new THREE.DirectionalLight('white', 2.5), { castShadow: true });
  sun.position.set(10, 10, 0);
  sun.shadow.mapSize.set(96, 96);
  Object.assign(sun.shadow, { normalBias: 0.15 });
  const floor = solid(new THREE.PlaneGeometry(30, 30).rotateX(-Math.PI / 2), { color: 'white' });
  const box = Object.assign(solid(new THREE.BoxGeometry(), { color: 'blue' }), { visible: false });
  const ball = solid(new THREE.SphereGeometry(1, 24, 12).translate(0, 2, 0), { color: 'red' });

  const impostors = await Impostors.create(renderer);
  impostors.birnam.configure({ representation: 'impostor' });
  const asset = await impostors.bake(ball, { views: 9, tileSize: 32 });
  const [id] = impostors.birnam.add(asset, { positions: [0, 0, 0] });
  scene.add(sun, new THREE.AmbientLight('white', 0.5), floor, box, impostors);

  const parts = { renderer, scene, camera, sun, floor, box, ball, impostors, asset, id };
  return Object.assign(parts, {
    /** Draws a frame, and returns its colours at points in the world. */
    async shot(name, draw = () => parts.renderer.render(scene, parts.camera)) {
      await nextFrame();
      draw();
      const picture = capture(parts.renderer.domElement, name && `three-${name}`);
      const project = (point) => new THREE.Vector3(...point).project(parts.camera);
      return {
        ...picture,
        rgbAt: (...point) => picture.rgb(project(point)),
        hueAt: (...point) => picture.hue(project(point)),
      };
    },
    /** Puts an object on the line from the camera through the ball's centre. Positive is in front. */
    inLine(object, metres) {
      const centre = new THREE.Vector3(0, 2, 0);
      object.position.copy(parts.camera.position).sub(centre).setLength(metres).add(centre);
      object.visible = true;
    },
    /** The hue at the ball's centre with the box before it, and then behind it. */
    async occlusion(name, draw) {
      const hues = [];
      for (const metres of [1.8, -1.4]) {
        parts.inLine(box, metres);
        hues.push((await parts.shot(`${name}-box-${metres > 0 ? 'before' : 'behind'}`, draw)).hueAt(0, 2, 0));
      }
      box.visible = false;
      return hues;
    },
  });
}
