// What Birnam costs apart from its frames: bakes, a scatter, edits, its layers' memory and the download.

import { weighLayers } from './memory.js';
import { SPACING_M, viewpoints } from './scene.js';
import { Stage } from './stage.js';
import { longestTaskMs, mean, median, sleep, untilDone } from './timing.js';

/** @import { Asset } from 'birnam' */
/** @import { Run } from './run.js' */
/** @import { Viewpoint } from './scene.js' */

const EDITED = 1000;
const MAX_REPEATS = 9;
const DISPLAY_FRAME_MS = 16;

/** @param {Run} run */
export async function work(run) {
  const { count, frames, bakes } = run.options;
  const repeats = Math.min(MAX_REPEATS, bakes);
  /**
   * @template T
   * @param {string} name
   * @param {() => Promise<T>} measure
   */
  const part = async (name, measure) => {
    const result = await run.attempt(`work: ${name}`, measure);
    run.step(`${name}: ${JSON.stringify(result)?.slice(0, 200) ?? 'failed'}`);
    return result;
  };

  const bake = await part('bake', () => timeBakes(run, repeats));
  const inForest = await run.attempt('work', () =>
    Stage.lend(run, async (stage) => {
      const [asset, [, view]] = [await stage.bake(), viewpoints(count)];
      const ids = await stage.plant(asset, count);
      await untilDone(stage.device, () => stage.draw(view, 0));
      // A circle of this radius holds a few more trees than are needed.
      const radius = 1.1 * SPACING_M * Math.sqrt(EDITED / Math.PI);
      const near = stage.birnam.query({ center: [0, 0, 0], radius }).slice(0, EDITED);
      const spread = near.map((_, index) => ids[Math.floor((index * count) / near.length)]);
      return {
        editNeighbours: await part('editing neighbours', () => timeEdits(stage, view, near, frames)),
        editSpread: await part('editing all over', () => timeEdits(stage, view, spread, frames)),
        bakesWhileDrawing: await part('bakes while drawing', () => bakeWhileDrawing(stage, view, bakes)),
        scatter: await part('scatter', () => timeScatters(stage, view, asset, count, repeats)),
      };
    }),
  );
  const layers = await part('layers', () => weighLayers(run));
  return { bake, ...inForest, layers, download: await part('download', weighDownload) };
}

/**
 * A model's first asset also uploads its mesh and textures, and later ones share them. The very first compiles the
 * pipelines, and is left out.
 * @param {Run} run
 * @param {number} repeats
 */
async function timeBakes(run, repeats) {
  /** @param {Stage} stage */
  const bakeOften = async (stage) => {
    const times = [];
    for (let repeat = 0; repeat <= repeats; repeat++) {
      const baking = /** @type {Asset[]} */ ([]);
      times.push(await untilDone(stage.device, async () => baking.push(await stage.bake())));
      baking[0].dispose();
    }
    const [firstMs, ...runsMs] = times;
    return { medianMs: median(runsMs), firstMs, runsMs };
  };
  const uncompressed = await Stage.lend(
    run,
    async (stage) => {
      const first = await bakeOften(stage);
      await stage.bake();
      return { uncompressed: first, 'uncompressed, mesh already uploaded': await bakeOften(stage) };
    },
    { compress: false },
  );
  const compressed = await run.attempt('work: compressed bake', () => Stage.lend(run, bakeOften, { compress: true }));
  return { ...uncompressed, compressed };
}

/**
 * A scatter uploads as it goes. The frame after it is timed apart, to show that it was left nothing to do.
 * @param {Stage} stage
 * @param {Viewpoint} view
 * @param {Asset} asset
 * @param {number} count
 * @param {number} repeats
 */
async function timeScatters(stage, view, asset, count, repeats) {
  const [runsMs, nextFramesMs] = /** @type {number[][]} */ ([[], []]);
  for (let repeat = 0; repeat < repeats; repeat++) {
    stage.birnam.clear();
    await untilDone(stage.device, () => stage.draw(view, 0));
    runsMs.push(await untilDone(stage.device, () => stage.plant(asset, count)));
    nextFramesMs.push(await untilDone(stage.device, () => stage.draw(view, 0)));
  }
  return { medianMs: median(runsMs), nextFrameMs: median(nextFramesMs), runsMs };
}

/**
 * What moving some instances adds to the frame that shows it.
 * @param {Stage} stage
 * @param {Viewpoint} view
 * @param {Uint32Array} chosen
 * @param {number} frames
 */
async function timeEdits(stage, view, chosen, frames) {
  const [{ ids, transforms }] = stage.birnam.read(chosen);
  const places = [transforms.positions.map((metres) => metres + 0.25), transforms.positions];
  const { queue } = stage.device;
  let bytes = 0;
  queue.writeBuffer = (buffer, offset, data, start = 0, size) => {
    const unit = 'BYTES_PER_ELEMENT' in data ? Number(data.BYTES_PER_ELEMENT) : 1;
    bytes += size === undefined ? data.byteLength - start * unit : size * unit;
    GPUQueue.prototype.writeBuffer.call(queue, buffer, offset, data, start, size);
  };
  /**
   * @param {number} frame
   * @param {Float64Array} [positions]
   */
  const cost = async (frame, positions) => {
    await queue.onSubmittedWorkDone();
    const [start, before] = [performance.now(), bytes];
    if (positions) stage.birnam.update(ids, { positions });
    stage.draw(view, frame);
    return { ms: performance.now() - start, bytes: bytes - before };
  };
  try {
    const extras = [];
    for (let frame = 0; frame < frames; frame++) {
      const [still, edited] = [await cost(frame), await cost(frame, places[frame % 2])];
      extras.push({ ms: edited.ms - still.ms, bytes: edited.bytes - still.bytes });
    }
    return { instances: ids.length, cpuMs: mean(extras.map((it) => it.ms)), bytes: mean(extras.map((it) => it.bytes)) };
  } finally {
    Reflect.deleteProperty(queue, 'writeBuffer');
  }
}

/**
 * @param {Stage} stage
 * @param {Viewpoint} view
 * @param {number} bakes
 */
async function bakeWhileDrawing(stage, view, bakes) {
  let [baking, frames] = [true, 0];
  const bakeAll = async () => {
    for (let bake = 0; bake < bakes; bake++) (await stage.bake()).dispose();
  };
  const keepDrawing = async () => {
    while (baking)
      await Promise.all([untilDone(stage.device, () => stage.draw(view, frames++)), sleep(DISPLAY_FRAME_MS)]);
  };
  const start = performance.now();
  const longest = await longestTaskMs(() => Promise.all([keepDrawing(), bakeAll().finally(() => (baking = false))]));
  return { bakes, frames, totalMs: performance.now() - start, longestTaskMs: longest };
}

const NOT_THE_RENDERERS = /birnam_(decoder|codecs)|webgl/;

/** Gzips each file of the package that the page has fetched, but for the workers' modules and WebGL's. */
async function weighDownload() {
  const folder = new URL('.', import.meta.resolve('birnam')).href;
  const urls = new Set(performance.getEntriesByType('resource').map(({ name }) => name));
  /** @type {Record<string, number>} */
  const files = {};
  for (const url of [...urls].filter((name) => name.startsWith(folder) && !NOT_THE_RENDERERS.test(name))) {
    const gzipped = (await fetch(url)).body?.pipeThrough(new CompressionStream('gzip'));
    files[url.slice(folder.length)] = (await new Response(gzipped).arrayBuffer()).byteLength;
  }
  return { gzipBytes: Object.values(files).reduce((sum, bytes) => sum + bytes, 0), files };
}
