// Runs in the browser: a WebGLRenderer's scene with a floor, a sun and a saved tree, 10 m tall.

import { Impostors } from 'birnam/three/webgl';
import * as THREE from 'three';
import { capture, SIZE } from './canvas.js';

export * from './canvas.js';
export { Impostors, THREE };

export async function stage(options, { sized = true, file = 'hemi-octahedral.glb' } = {}) {
  const canvas = Object.assign(document.createElement('canvas'), { width: SIZE[0], height: SIZE[1] });
  const renderer = new THREE.WebGLRenderer({ canvas, ...options });
  if (sized) renderer.setSize(...SIZE);
  renderer.shadowMap.enabled = true;
  const scene = Object.assign(new THREE.Scene(), { background: new THREE.Color('black') });
  const camera = new THREE.PerspectiveCamera(35, SIZE[0] / SIZE[1], 0.5, 5000);
  camera.position.set(0, 14, 30);
  camera.lookAt(0, 4, 0);
  const sun = Object.assign(new THREE.DirectionalLight('white', 3), { castShadow: true });
  sun.position.set(30, 30, 0);
  Object.assign(sun.shadow.camera, { left: -15, right: 15, top: 15, bottom: -15 });
  sun.shadow.mapSize.set(128, 128);
  const floor = new THREE.Mesh(new THREE.PlaneGeometry(40, 40).rotateX(-Math.PI / 2), new THREE.MeshLambertMaterial());
  const impostors = await Impostors.create(renderer);
  const { birnam } = impostors;
  scene.add(sun, new THREE.AmbientLight('white', 0.6), Object.assign(floor, { receiveShadow: true }), impostors);
  const asset = await birnam.loadAsset(`/saved/${file}`);

  /** Draws a frame. `share` counts the pixels of a hue. */
  const shot = (name, render = () => renderer.render(scene, camera)) => {
    render();
    const picture = capture(renderer.domElement, name && `webgl-${name}`);
    const pixels = Array.from({ length: SIZE[0] * SIZE[1] }, (_, i) => picture.data.subarray(4 * i, 4 * i + 3));
    const leads = {
      green: ([r, g, b]) => g > 1.2 * Math.max(r, b),
      red: ([r, g]) => r > 2 * g,
      orange: ([r, g, b]) => r > 240 && g > 140 && b < 70,
    };
    const share = (hue) => pixels.filter(leads[hue]).length / pixels.length;
    return { ...picture, share };
  };
  const pickAt = (...point) => impostors.pick(new THREE.Vector3(...point).project(camera), camera);
  return { renderer, scene, camera, sun, floor, impostors, birnam, asset, shot, pickAt };
}

/** The mean red, green and blue, from 0 to 1, of the pixels that are not black. */
export function meanOf({ data }) {
  const shown = [...Array(data.length / 4).keys()].filter((i) => data[4 * i] + data[4 * i + 1] + data[4 * i + 2] > 0);
  return [0, 1, 2].map((channel) => shown.reduce((sum, i) => sum + data[4 * i + channel], 0) / shown.length / 255);
}

/** How much green differs from one pixel to the next. */
export function grain({ data }) {
  return data.reduce((sum, byte, i) => sum + (i % 4 === 1 && i > 4 ? Math.abs(byte - data[i - 4]) : 0), 0);
}

/** With no WebGPU, it loads, scatters, draws, picks, edits and recovers. Any browser can run it. */
export async function wholeRound() {
  delete Navigator.prototype.gpu;
  const { renderer, birnam, asset, shot, pickAt } = await stage({ antialias: true });
  const far = await birnam.scatter({ assets: [asset], spacing: 8, area: [-150, -900, 150, -40] });
  const [id] = birnam.add(asset, { positions: [0, 0, 0] });
  const states = [];
  birnam.addEventListener('statechange', () => states.push(birnam.state));
  const seen = {
    states,
    green: shot().share('green') > 0.1,
    drawn: Object.values((await birnam.stats()).drawn).map(Boolean),
  };
  const hit = await pickAt(0, 1, 0);
  seen.picked = [hit?.id === id, hit?.point.distanceTo({ x: 0, y: 1, z: 0 }) < 0.5, await pickAt(10, 0, 10)];

  const loss = renderer.getContext().getExtension('WEBGL_lose_context');
  const changed = () =>
    new Promise((resolve) => birnam.addEventListener('statechange', () => setTimeout(resolve), { once: true }));
  await Promise.all([changed(), loss.loseContext()]);
  birnam.remove(far);
  birnam.setColor(id, [0.8, 0, 0]);
  await Promise.all([changed(), loss.restoreContext()]);
  const after = shot();
  seen.recovered = [after.share('green'), after.share('red') > 0.01, (await pickAt(0, 1, 0))?.id === id];
  seen.bake = await birnam.growTree('oak').catch(({ code, message }) => [code, /Ship a saved asset/.test(message)]);
  return seen;
}

export const WHOLE_ROUND = {
  states: ['lost', 'ready'],
  green: true,
  drawn: [true, true, true],
  picked: [true, true, null],
  recovered: [0, true, true],
  bake: ['no-webgpu', true],
};
