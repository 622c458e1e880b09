// Times a wall of meshes against the same wall of impostors. It needs no DOM and no canvas.
// docs/reference/lab.md has the method.

import { Birnam, Model } from 'birnam';

/** @import { BakeOptions, Bounds, Budget, Camera, Score, Source, Stats, Task } from 'birnam' */

/**
 * @typedef {object} BenchmarkOptions
 * @property {Model | Source} model
 * @property {BakeOptions & Budget} [bake]
 * @property {Source} [saved] A saved asset, to time in place of a bake.
 * @property {number} [count] On a grid twice as wide as it is high. The default is 5,000, which is 100×50.
 * @property {number} [width]
 * @property {number} [height]
 * @property {'tuned' | 'plain'} [pipeline] For the impostors.
 * @property {number} [frames] In each of the four runs.
 * @property {number} [warmUp] The frames before each run.
 * @property {number} [directions] Those that the error is measured from.
 * @property {boolean} [pictures] Whether each side also gets a `picture` of its frame.
 * @property {GPUDevice} [device] By default it makes its own.
 */

/**
 * Times are in milliseconds.
 * @typedef {object} Side
 * @property {Stats['drawn']} drawn
 * @property {number} triangles Of the instances. Meshes draw theirs twice: for depth, then for colour.
 * @property {number} draws
 * @property {number} dispatches
 * @property {number} cpu The mean time in `render`.
 * @property {number} frame The mean over queued frames, until the GPU is done.
 * @property {{ median: number, p95: number } | null} gpu From timestamps, where the device has them.
 * @property {Stats['passes']} passes Those of one frame.
 * @property {ImageData} [picture]
 */

/**
 * @typedef {object} BenchmarkReport
 * @property {string} adapter
 * @property {string} technique
 * @property {[number, number]} grid
 * @property {number} pixelsWide The width on screen of an instance's box.
 * @property {number} gpuBytes The atlas.
 * @property {Side} mesh
 * @property {Side} impostor
 * @property {number} ratio The meshes' time over the impostors': by `gpu` where there is one, or else by `frame`.
 * @property {Score & { pixels: number }} error Of one instance at the size that they have.
 */

const ORDER = /** @type {const} */ (['mesh', 'impostor', 'impostor', 'mesh']);
const FOV_Y = 30;
/** Instances lean to the camera by more than half the field of view, so that none is seen from below. */
const TILT = (20 * Math.PI) / 180;
/** The share of its cell that an instance's box may take. */
const FILL = 0.97;
const MAX_INSTANCES = 1e6;

/**
 * A grid in the plane z = 0 that just fills the frame, in units of one pixel there.
 * @param {Bounds} bounds
 * @param {{ count: number, width: number, height: number }} frame
 */
function wall({ min, max }, { count, width, height }) {
  const columns = Math.min(count, Math.ceil(Math.sqrt(2 * count)));
  const rows = Math.ceil(count / columns);
  const [sine, cosine] = [Math.sin(TILT), Math.cos(TILT)];
  const size = max.map((high, axis) => high - min[axis]);
  const [x, y, z] = max.map((high, axis) => (high + min[axis]) / 2);
  const scale = FILL * Math.min(width / columns / size[0], height / rows / (size[1] * cosine + size[2] * sine));
  const center = [x, y * cosine - z * sine, y * sine + z * cosine].map((along) => along * scale);
  /** @param {(index: number) => number[]} values */
  const each = (values) => Array.from({ length: count }, (_, index) => values(index)).flat();
  const transforms = {
    positions: each((index) => [
      (((index % columns) + 0.5) / columns - 0.5) * width - center[0],
      (0.5 - (Math.floor(index / columns) + 0.5) / rows) * height - center[1],
      -center[2],
    ]),
    rotations: each(() => [Math.sin(TILT / 2), 0, 0, Math.cos(TILT / 2)]),
    scales: each(() => [scale, scale, scale]),
  };
  /** @type {(frame: number) => Camera} It sways by a fraction of a pixel, so that no frame is like the last. */
  const camera = (frame) => {
    const sway = 0.25 * Math.sin(frame);
    return { position: [sway, 0, height / 2 / Math.tan((FOV_Y * Math.PI) / 360)], target: [sway, 0, 0], fovY: FOV_Y };
  };
  return { columns, rows, transforms, camera, pixelsWide: size[0] * scale, sphere: Math.hypot(...size) * scale };
}

/**
 * Counts the WebGPU calls that some synchronous work makes.
 * @param {() => void} work
 */
function countCalls(work) {
  const counts = { draws: 0, dispatches: 0 };
  const restorers = [GPURenderPassEncoder, GPURenderBundleEncoder, GPUComputePassEncoder].flatMap(({ prototype }) => {
    const names = Object.getOwnPropertyNames(prototype).filter((name) => /^(draw|dispatch)/.test(name));
    return names.map((name) => {
      const original = Reflect.get(prototype, name);
      /** @type {(this: unknown, ...args: unknown[]) => void} */
      const counted = function (...args) {
        counts[name.startsWith('draw') ? 'draws' : 'dispatches']++;
        original.apply(this, args);
      };
      Reflect.set(prototype, name, counted);
      return () => Reflect.set(prototype, name, original);
    });
  });
  try {
    work();
  } finally {
    restorers.forEach((restore) => restore());
  }
  return counts;
}

/** @param {number[]} values */
function spread(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (/** @type {number} */ share) => sorted[Math.round(share * (sorted.length - 1))];
  return values.length > 0 ? { median: at(0.5), p95: at(0.95) } : null;
}

/**
 * One run of one side. Timestamps are collected apart from frame times, since reading them costs time too.
 * @param {Birnam} birnam
 * @param {{ color: GPUTexture, camera: (frame: number) => Camera, frames: number, warmUp: number, signal?: AbortSignal }} run
 */
async function time(birnam, { color, camera, frames, warmUp, signal }) {
  // A new view records its bundles in its first frame, so all its draws can be counted there.
  const [view, { queue }] = [birnam.createView(), birnam.device];
  let drawn = 0;
  const draw = () => {
    signal?.throwIfAborted();
    view.setCamera(camera(drawn++));
    view.render({ color });
  };
  const calls = countCalls(draw);
  while (drawn < warmUp) draw();
  await queue.onSubmittedWorkDone();

  const stats = [];
  while (stats.length < frames) {
    draw();
    stats.push(await view.stats());
  }
  const start = performance.now();
  for (let frame = 0; frame < frames; frame++) draw();
  const cpu = (performance.now() - start) / frames;
  await queue.onSubmittedWorkDone();
  const frame = (performance.now() - start) / frames;
  view.dispose();
  return { calls, stats, cpu, frame };
}

/**
 * Bakes the model in a Birnam of its own, and runs meshes, impostors, impostors, meshes.
 * @param {BenchmarkOptions & Task} options
 * @returns {Promise<BenchmarkReport>}
 */
export async function runBenchmark(options) {
  const { count = 5000, width = 1920, height = 1080, frames = 30, warmUp = 5, directions = 32 } = options;
  const { model: given, bake, saved, pipeline = 'tuned', pictures = false, device, signal, onProgress } = options;
  for (const [name, value] of Object.entries({ count, width, height, frames })) {
    const most = name === 'count' ? MAX_INSTANCES : 8192;
    if (!Number.isInteger(value) || value < 1 || value > most) {
      throw new RangeError(`\`${name}\` must be a whole number from 1 to ${most}.`);
    }
  }
  /** @type {(step: number) => (fraction: number) => void} The bake, the runs and the error take a step each. */
  const during = (step) => (fraction) => onProgress?.((step + fraction) / (ORDER.length + 2));

  const birnam = await Birnam.create({ device, signal });
  const usage = GPUTextureUsage.RENDER_ATTACHMENT;
  const color = birnam.device.createTexture({ size: [width, height], format: 'rgba8unorm', usage });
  try {
    const model = given instanceof Model ? given : await birnam.loadModel(given, { signal });
    const task = { signal, onProgress: during(0) };
    const asset = await (saved ? birnam.loadAsset(saved, task) : birnam.bake(model, { ...bake, ...task }));
    if (asset.info.meshBytes === 0)
      throw new Error('It was saved without its mesh, so there is nothing to time it against.');
    const { columns, rows, transforms, camera, pixelsWide, sphere } = wall(model.bounds, { count, width, height });
    birnam.add(asset, transforms);
    birnam.setCamera(camera(0));
    // Uploads the instances, which is no part of any run.
    birnam.configure({ representation: 'impostor', pipeline });
    birnam.render({ color, viewport: [0, 0, 1, 1] });

    /** @type {Record<'mesh' | 'impostor', (Awaited<ReturnType<typeof time>> & { picture?: ImageData })[]>} */
    const runs = { mesh: [], impostor: [] };
    for (const [index, representation] of ORDER.entries()) {
      birnam.configure({ representation, pipeline: representation === 'mesh' ? 'tuned' : pipeline });
      const run = await time(birnam, { color, camera, frames, warmUp, signal });
      const wanted = pictures && runs[representation].length > 0;
      runs[representation].push({ ...run, picture: wanted ? await birnam.snapshot({ width, height }) : undefined });
      during(1 + index)(1);
    }
    const [mesh, impostor] = [runs.mesh, runs.impostor].map(([first, second]) => {
      const stats = [...first.stats, ...second.stats];
      const { drawn, passes } = stats[stats.length - 1];
      return {
        drawn,
        // Tuned impostors are traced by a compute pass, with no triangle at all.
        triangles: drawn.meshes * model.triangles + (pipeline === 'plain' ? 2 * drawn.cards : 0),
        ...second.calls,
        cpu: (first.cpu + second.cpu) / 2,
        frame: (first.frame + second.frame) / 2,
        gpu: spread(stats.flatMap((frame) => frame.passes.at(-1)?.milliseconds ?? [])),
        passes,
        picture: second.picture,
      };
    });

    const sizes = [Math.min(Math.max(Math.round(sphere), 1), 1024)];
    const measured = await birnam.measure(asset, { directions, sizes, signal, onProgress: during(1 + ORDER.length) });
    const { vendor, architecture, description } = birnam.device.adapterInfo;
    return {
      adapter: description || `${vendor} ${architecture}`,
      technique: asset.info.technique,
      grid: [columns, rows],
      pixelsWide,
      gpuBytes: measured.gpuBytes,
      mesh,
      impostor,
      ratio: mesh.gpu && impostor.gpu?.median ? mesh.gpu.median / impostor.gpu.median : mesh.frame / impostor.frame,
      error: measured.sizes[0],
    };
  } finally {
    color.destroy();
    birnam.dispose();
  }
}
