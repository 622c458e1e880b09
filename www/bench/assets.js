// A flight through a thousand saved assets under a budget, and what loading and baking many costs.
// docs/reference/residency.md has the options and the figures.

import { Birnam } from 'birnam';
import { byId } from '../shared/dom.js';
import { specimen } from '../shared/specimens.js';
import { longestTaskMs, mean, percentile, sleep } from './timing.js';

/** @import { Asset } from 'birnam' */

const address = new URLSearchParams(location.search);
/** @type {(name: string, otherwise: number) => number} */
const number = (name, otherwise) => Number(address.get(name) ?? otherwise);
const [WIDTH, HEIGHT, FRAMES] = [number('width', 1920), number('height', 1080), number('frames', 900)];
const [ASSETS, FILES, BAKES, LOADS] = [
  number('assets', 1000),
  number('files', 20),
  number('bakes', 500),
  number('loads', 300),
];
const MAX_ASSET_BYTES = number('mb', 400) * 1e6;
const BAKE = address.has('tileSize') ? { views: number('views', 4), tileSize: number('tileSize', 0) } : {};
const SECTIONS = address.get('sections')?.split(',') ?? ['flight', 'loads', 'bakes'];
const POST = address.get('post');
if (POST !== null && new URL(POST, location.href).origin !== location.origin)
  throw new Error('`post` must be on this site.');

/** The world is a square of districts. Each has four assets of its own, with 100 instances each. */
const [ASSETS_PER_DISTRICT, SPACING_M] = [4, number('spacing', 15)];
const DISTRICT_M = 20 * SPACING_M;
const DISTRICTS_PER_ROW = Math.ceil(Math.sqrt(ASSETS / ASSETS_PER_DISTRICT));
const [FRAME_MS, METRES_PER_FRAME, EYE_M] = [1000 / 60, 0.6, 24];

/** @type {(name: string, body: BodyInit) => Promise<unknown>} */
const post = async (name, body) => POST !== null && fetch(`${POST}/${name}`, { method: 'POST', body });
/** @param {string} line */
const log = (line) => (POST === null ? byId('log', HTMLElement).append(`${line}\n`) : post('log', line));
/** @param {number} bytes */
const mb = (bytes) => `${(bytes / 1e6).toFixed(0)} MB`;

/**
 * Calls `work` with each number below `count`, a few at once.
 * @template T
 * @param {number} count
 * @param {(index: number) => Promise<T>} work
 */
async function inLanes(count, work) {
  /** @type {T[]} */
  const results = [];
  const indices = Array(count).keys();
  const lane = async () => {
    for (const index of indices) results[index] = await work(index);
  };
  await Promise.all([lane(), lane(), lane(), lane()]);
  return results;
}

/** The wasm module's memory, which never shrinks, and the JavaScript heap where the browser tells it. */
async function heap() {
  const { default: init } = await import(new URL('wasm/birnam.js', import.meta.resolve('birnam')).href);
  return `${mb((await init()).memory.buffer.byteLength)} of wasm memory, ${mb(Object(performance).memory?.usedJSHeapSize)} of JavaScript heap`;
}

/** @type {(birnam: Birnam, index: number) => Promise<Asset>} */
async function bakeSpecimen(birnam, index) {
  const model = await specimen(birnam, index);
  return birnam.bake(model, BAKE).finally(() => model.dispose());
}

/** Saving takes seconds, so the assets share these files in turn. Each asset still has mips and a mesh of its own. */
async function saveFiles() {
  const birnam = await Birnam.create({ compress: true });
  const files = await inLanes(FILES, async (index) => {
    const asset = await bakeSpecimen(birnam, index);
    return new Blob([await asset.save().finally(() => asset.dispose())]);
  });
  birnam.dispose();
  await log(
    `${FILES} files of ${mb(Math.min(...files.map(({ size }) => size)))} to ${mb(Math.max(...files.map(({ size }) => size)))}`,
  );
  return files;
}

/** @type {(birnam: Birnam, assets: Asset[]) => Promise<void>} */
async function plant(birnam, assets) {
  birnam.setEnvironment({ sky: 'clear', shadows: !address.has('tileSize') });
  await birnam.setTerrain({ height: 0 });
  for (let district = 0; district * ASSETS_PER_DISTRICT < ASSETS; district++) {
    const [x, z] = [district % DISTRICTS_PER_ROW, Math.floor(district / DISTRICTS_PER_ROW)].map(
      (it) => it * DISTRICT_M,
    );
    const own = assets.slice(district * ASSETS_PER_DISTRICT).slice(0, ASSETS_PER_DISTRICT);
    await birnam.scatter({
      assets: own,
      area: [x, z, x + DISTRICT_M, z + DISTRICT_M],
      spacing: SPACING_M,
      seed: district,
    });
  }
}

/** A level flight over the treetops, across the middle of the world. @type {(frame: number) => import('birnam').Camera} */
function cameraAt(frame) {
  const along = 0.5 * DISTRICTS_PER_ROW * DISTRICT_M + (frame - FRAMES / 2) * METRES_PER_FRAME * Math.SQRT1_2;
  return { position: [along + 70, EYE_M, along], target: [along + 170, 0, along + 100], fovY: 60 };
}

/** @param {Birnam} birnam */
function targetOf(birnam) {
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_DST;
  return { color: birnam.device.createTexture({ size: [WIDTH, HEIGHT], format: 'rgba8unorm', usage }) };
}

/** @param {number[]} times */
function spread(times) {
  const sorted = times.toSorted((a, b) => a - b);
  const over = times.filter((time) => time > 2 * mean(times)).length;
  const [average, rare, worst] = [mean(times), percentile(sorted, 99), sorted[sorted.length - 1]].map((it) =>
    it.toFixed(1),
  );
  return `mean ${average} ms, 99th percentile ${rare}, worst ${worst}, ${over} over twice the mean`;
}

/**
 * Draws frames at 60 a second, or as fast as they finish. A frame's time runs from when it was due until the GPU has
 * finished it, so it includes whatever held up the main thread or the queue.
 * @param {Birnam} birnam
 * @param {string} name
 */
async function fly(birnam, name) {
  const [target, times, intervals] = [targetOf(birnam), /** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
  const draw = (/** @type {number} */ frame) => {
    birnam.setCamera(cameraAt(frame));
    birnam.render(target);
    return birnam.device.queue.onSubmittedWorkDone();
  };
  await draw(-31).then(() => birnam.settled());
  for (let frame = -Math.min(30, FRAMES); frame < 0; frame++) await draw(frame);
  let [due, peak, pending, denied] = [performance.now(), 0, 0, 0];
  for (let frame = 0; frame < FRAMES; frame++) {
    await draw(frame);
    const now = performance.now();
    times.push(now - due);
    intervals.push(FRAME_MS * Math.max(1, Math.ceil((now - due) / FRAME_MS)));
    due += intervals[frame];
    const { residency } = birnam;
    [peak, pending, denied] = [
      Math.max(peak, residency.bytes),
      pending + residency.pending,
      Math.max(denied, residency.denied),
    ];
    await sleep(Math.ceil(due - performance.now()));
  }
  await log(`${name}: frames ${spread(times)}; on a 60 Hz display ${spread(intervals)}`);
  await log(
    `${name}: at most ${mb(peak)} of assets, ${(pending / FRAMES).toFixed(1)} details pending on average, at most ${denied} denied`,
  );
}

/** @param {Birnam} birnam */
async function pictures(birnam) {
  const found = [];
  for (const frame of [0, FRAMES / 2, FRAMES]) {
    // The view's last frame has needs too, so it is from the same place.
    birnam.setCamera(cameraAt(frame));
    birnam.render(targetOf(birnam));
    found.push(await birnam.snapshot({ width: WIDTH, height: HEIGHT }));
  }
  return found;
}

/** @param {Blob[]} files */
async function flight(files) {
  const birnam = await Birnam.create({ compress: true, maxAssetBytes: MAX_ASSET_BYTES });
  const start = performance.now();
  const assets = await inLanes(ASSETS, (index) => birnam.loadAsset(files[index % FILES]));
  await log(
    `${ASSETS} assets of ${mb(birnam.residency.totalBytes)} load in ${((performance.now() - start) / 1000).toFixed(1)} s`,
  );
  await plant(birnam, assets);
  await fly(birnam, 'streamed');
  const [{ instances, gpuBytes }, streamed] = [await birnam.stats(), await pictures(birnam)];
  await log(`${instances} instances; ${mb(gpuBytes)} on the GPU in all; ${await heap()}`);
  birnam.dispose();

  // The same world, from one whole asset for each file.
  const whole = await Birnam.create({ compress: true, maxAssetBytes: Infinity });
  const shared = await inLanes(FILES, (index) => whole.loadAsset(files[index]));
  await plant(
    whole,
    Array.from(assets.keys(), (index) => shared[index % FILES]),
  );
  if (address.has('baseline')) await fly(whole, 'resident');
  for (const [index, { data }] of (await pictures(whole)).entries()) {
    const errors = data.map((byte, i) => Math.abs(byte - streamed[index].data[i]));
    const [sum, far] = [errors.reduce((sum, error) => sum + error, 0), errors.filter((error) => error > 8).length];
    await log(
      `settled picture ${index}: off by ${(sum / data.length).toFixed(3)} of 255; ${((100 * far) / data.length).toFixed(3)}% by over 8`,
    );
  }
  whole.dispose();
  const canvas = new OffscreenCanvas(WIDTH, HEIGHT);
  canvas.getContext('2d')?.putImageData(streamed[1], 0, 0);
  await post('assets.jpg', await canvas.convertToBlob({ type: 'image/jpeg' }));
}

/** Each gives a scene that has room for coarse mips alone, and a way to draw it. */
const BACK_ENDS = {
  async WebGPU() {
    const birnam = await Birnam.create({ compress: true, maxAssetBytes: 1 });
    return { birnam, draw: () => birnam.render() };
  },
  async WebGL() {
    const [THREE, { Impostors }] = await Promise.all([import('three'), import('birnam/three/webgl')]);
    const renderer = new THREE.WebGLRenderer();
    const impostors = await Impostors.create(renderer, { maxAssetBytes: 1 });
    const [scene, camera] = [new THREE.Scene().add(impostors), new THREE.PerspectiveCamera()];
    return { birnam: impostors.birnam, draw: () => renderer.render(scene, camera) };
  },
};

/** One at a time, with a frame after each. @param {Blob[]} files */
async function loads(files) {
  for (const [name, create] of Object.entries(BACK_ENDS)) {
    for (const count of [LOADS / 10, LOADS]) {
      const { birnam, draw } = await create();
      const load = async (/** @type {number} */ index) => {
        birnam.add(await birnam.loadAsset(files[index % FILES]), { positions: [index, 0, -2000] });
        draw();
      };
      // The first few compile the shaders for the files' kinds of material.
      for (let index = 0; index < FILES; index++) await load(index);
      const start = performance.now();
      const longest = await longestTaskMs(async () => {
        for (let index = 0; index < count; index++) await load(index);
      });
      const each = (performance.now() - start) / count;
      await log(
        `${name}: ${count} loads take ${each.toFixed(1)} ms each, and the longest task ${longest.toFixed(0)} ms`,
      );
      birnam.dispose();
    }
  }
}

async function bakes() {
  const [birnam, start] = [await Birnam.create({ compress: true }), performance.now()];
  await inLanes(BAKES, (index) => bakeSpecimen(birnam, index));
  const [{ bytes, totalBytes }, seconds] = [birnam.residency, (performance.now() - start) / 1000];
  await log(
    `${BAKES} different bakes take ${seconds.toFixed(0)} s, and ${mb(bytes)} of ${mb(totalBytes)}; ${await heap()}`,
  );
  birnam.dispose();
}

try {
  const files = SECTIONS.some((name) => name !== 'bakes') ? await saveFiles() : [];
  for (const [name, run] of Object.entries({ flight, loads, bakes })) if (SECTIONS.includes(name)) await run(files);
  await post('done', '');
} catch (error) {
  await log(String(error));
  await post('done', String(error));
}
