// Hundreds of different plants and props, a bed of each, within a budget that would hold a tenth of them whole.
// `?mb=` sets the budget, `?count=` the number of models, and `?draft` asks for bakes that a software renderer can make.

import { Birnam } from 'birnam';
import { Controls } from 'birnam/controls';
import { watchDevice } from '../shared/device.js';
import { byId } from '../shared/dom.js';
import { showFatalError } from '../shared/failure.js';
import { showError } from '../shared/messages.js';
import { Pacer } from '../shared/pacer.js';
import { specimen } from '../shared/specimens.js';

const asked = new URLSearchParams(location.search);
const [COUNT, BUDGET_MB] = [Number(asked.get('count') ?? 400), Number(asked.get('mb') ?? 200)];
const draft = asked.has('draft');
/** Beds lie on a sunflower's spiral, this far apart, so the garden grows outwards as its models are baked. */
const BED_M = 44;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
/** So that one model grows while another bakes. */
const AT_ONCE = 3;

const [canvas, caption, memory] = [
  byId('garden', HTMLCanvasElement),
  byId('caption', HTMLElement),
  byId('memory', HTMLElement),
];
addEventListener('error', ({ error, message }) => showFatalError(error ?? message));
addEventListener('unhandledrejection', ({ reason }) => showError(reason));

const birnam = await Birnam.create({ canvas, maxAssetBytes: BUDGET_MB * 1e6 });
watchDevice(birnam, () => {});
birnam.setEnvironment({ sky: 'clear', shadows: !draft, wind: draft ? 0 : 0.5 });
await birnam.setTerrain({ seed: 4, size: 4000, height: 40 });
const ground = birnam.heightAt(0, 0);
const controls = new Controls(canvas, {
  ground: birnam,
  position: [0, ground + 30, 90],
  target: [0, ground + 6, 0],
  clearance: 2,
  maxDistance: 1500,
});

let [beds, instances] = [0, 0];

/** @param {number} number */
async function plantBed(number) {
  const model = await specimen(birnam, number);
  const asset = await birnam.bake(model, draft ? { views: 4, tileSize: 48 } : {});
  model.dispose();
  const { min, max } = asset.info.bounds;
  const [distance, half] = [0.56 * BED_M * Math.sqrt(number + 0.5), 0.36 * BED_M];
  const [x, z] = [distance * Math.cos(number * GOLDEN_ANGLE), distance * Math.sin(number * GOLDEN_ANGLE)];
  const spacing = Math.min(Math.max(1.2 * (max[0] - min[0]), 0.7 * (max[1] - min[1]), 1.5), half);
  const area = /** @type {[number, number, number, number]} */ ([x - half, z - half, x + half, z + half]);
  const ids = await birnam.scatter({ assets: [asset], area, spacing, scale: [0.8, 1.2], seed: number });
  [beds, instances] = [beds + 1, instances + ids.length];
}

function describe() {
  const { bytes, totalBytes } = birnam.residency;
  const megabytes = (/** @type {number} */ bytes) => Math.round(bytes / 1e6).toLocaleString('en');
  const planted = `${beds} different models, ${instances.toLocaleString('en')} instances.`;
  caption.textContent = `${planted} ${beds < COUNT ? 'Baking…' : 'Drag to orbit, and scroll to zoom.'}`;
  memory.textContent = `${megabytes(bytes)} MB on the GPU, for ${megabytes(totalBytes)} MB of assets.`;
}

const pacer = new Pacer();

/** @param {number} milliseconds */
function frame(milliseconds) {
  requestAnimationFrame(frame);
  // Frames share the GPU with the bakes, and must not queue up in front of them.
  if (!pacer.open || birnam.state !== 'ready') return;
  const scale = Math.min(devicePixelRatio, 1.5);
  const [width, height] = [innerWidth, innerHeight].map((side) => Math.max(1, Math.round(side * scale)));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  birnam.setCamera({ ...controls.update(), fovY: 55 });
  birnam.setTime(milliseconds / 1000);
  birnam.render();
  pacer.track(birnam.device.queue.onSubmittedWorkDone());
}
requestAnimationFrame(frame);
setInterval(describe, 1000);

const numbers = Array(COUNT).keys();
const plantAll = async () => {
  for (const number of numbers) await plantBed(number).catch(showError);
};
await Promise.all(Array.from({ length: AT_ONCE }, plantAll));
describe();
document.body.dataset.state = 'ready';
