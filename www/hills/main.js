// A wood on an app's own terrain and off its road, drawn with WebGPU where there is that and with WebGL elsewhere.
// `?webgl` asks for WebGL, and `?draft` for a copse that a software renderer can draw.

import { Controls } from 'birnam/controls';
import * as THREE from 'three';
import { byId } from '../shared/dom.js';
import { showFatalError } from '../shared/failure.js';
import { showError } from '../shared/messages.js';
import { HALF_M, heightAt, roadAt, terrain, woodMap } from './land.js';

const [canvas, caption] = [byId('forest', HTMLCanvasElement), byId('caption', HTMLElement)];
const asked = new URLSearchParams(location.search);
const draft = asked.has('draft');
addEventListener('error', ({ error, message }) => showFatalError(error ?? message));
addEventListener('unhandledrejection', ({ reason }) => showError(reason));

/** The only lines that differ between the two. */
async function start() {
  const options = { canvas, antialias: !draft };
  if (!asked.has('webgl') && (await navigator.gpu?.requestAdapter())) {
    const [{ WebGPURenderer }, { Impostors }] = await Promise.all([import('three/webgpu'), import('birnam/three')]);
    const renderer = new WebGPURenderer(options);
    return { name: 'WebGPU', renderer, impostors: await Impostors.create(renderer) };
  }
  if (!document.createElement('canvas').getContext('webgl2')) {
    throw new Error("WebGL 2 is off in this browser. Turn on graphics acceleration in the browser's settings.");
  }
  const [renderer, { Impostors }] = [new THREE.WebGLRenderer(options), await import('birnam/three/webgl')];
  return { name: 'WebGL', renderer, impostors: await Impostors.create(renderer) };
}

const { name, renderer, impostors } = await start();
const [land, haze] = [terrain(draft ? 512 : 2048), new THREE.Color('#b9cde0')];
const sun = Object.assign(new THREE.DirectionalLight('#fff2dd', 5), { castShadow: true });
Object.assign(sun.shadow.camera, { left: -300, right: 300, top: 300, bottom: -300, far: 1500 });
sun.shadow.mapSize.setScalar(2048);
renderer.shadowMap.enabled = !draft;
const scene = new THREE.Scene().add(
  impostors,
  land,
  sun,
  sun.target,
  new THREE.HemisphereLight('#cfe0ff', '#55603a', 1.8),
);
Object.assign(scene, { background: haze, fog: new THREE.FogExp2(haze, 0.00035) });

const { birnam } = impostors;
const reach = draft ? 150 : HALF_M;
// `birnam bake spruce.glb --views 12 --tile-size 64` made it.
const spruce = await birnam.loadAsset(new URL('spruce.impostor.glb', import.meta.url));
const trees = await birnam.scatter({
  assets: [spruce],
  spacing: 6,
  area: [-reach, -reach, reach, reach],
  ground: impostors.groundOf(land),
  mask: { image: woodMap(), area: [-HALF_M, -HALF_M, HALF_M, HALF_M] },
  scale: [0.55, 1],
  tint: 0.4,
});
birnam.setEnvironment({ wind: 0.7 });
if (draft) birnam.configure({ representation: 'impostor' });

const camera = new THREE.PerspectiveCamera(55, 1, 1, 4 * HALF_M);
const controls = new Controls(canvas, {
  position: [roadAt(220), 55, 220],
  target: [0, 10, 0],
  ground: { heightAt },
  // Above the treetops, so that a drag never ends inside a crown.
  clearance: 24,
  minDistance: 20,
  maxDistance: HALF_M,
  area: [-0.8 * HALF_M, -0.8 * HALF_M, 0.8 * HALF_M, 0.8 * HALF_M],
});

/** @type {HTMLElement | undefined} */
let lossMessage;
birnam.addEventListener('statechange', () => {
  lossMessage?.remove();
  if (birnam.state !== 'lost') return;
  lossMessage = showError('The GPU was reset.', { label: 'Reload', act: () => location.reload() });
});

let pressed = new THREE.Vector2();
canvas.addEventListener('pointerdown', ({ x, y }) => (pressed = new THREE.Vector2(x, y)));
canvas.addEventListener('click', async ({ x, y }) => {
  if (pressed.distanceTo({ x, y }) > 4) return;
  const hit = await impostors.pick({ x: (2 * x) / innerWidth - 1, y: 1 - (2 * y) / innerHeight }, camera);
  if (hit?.id !== undefined) birnam.setColor(hit.id, [0.6, 0.2, 0.02]);
});

function resize() {
  renderer.setDrawingBufferSize(innerWidth, innerHeight, Math.min(devicePixelRatio, 1.5));
  Object.assign(camera, { aspect: innerWidth / innerHeight }).updateProjectionMatrix();
}
addEventListener('resize', resize);
resize();

renderer.setAnimationLoop((milliseconds) => {
  if (birnam.state !== 'ready') return;
  const { position, target } = controls.update();
  camera.position.set(...position);
  camera.lookAt(...target);
  // The shadows are around what the camera looks at.
  sun.target.position.set(...target).round();
  sun.position.set(400, 450, 250).add(sun.target.position);
  birnam.setTime(milliseconds / 1000);
  renderer.render(scene, camera);
});
caption.textContent = `${trees.length.toLocaleString('en')} spruces, with ${name}. Drag to orbit, scroll to zoom, and click to mark a tree.`;
