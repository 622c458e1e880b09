// The core of a Birnam that draws with WebGPU.

import { adopt } from './adopt.js';
import { boolean, fields, json, merged, nothingElse } from './arguments.js';
import { cacheFrom } from './cache.js';
import { Canvas } from './canvas.js';
import { Core } from './core.js';
import { checkDevice, DeviceLink, findAdapter, noWebgpu, requestDevice, warnIfUncompressed } from './device.js';
import { badArgument } from './error.js';
import { compileRenderer, starter } from '../module.js';
import { checkMaxAssetBytes } from './residency.js';
import { runTask } from './task.js';
import init, { Engine, setErrorClass } from '../wasm/birnam.js';
import { abortable } from '../workers.js';

/** @import { BakeCache } from './cache.js' */
/** @import { Running } from './task.js' */
/** @import { CreateOptions } from './types.js' */

const startRenderer = starter(compileRenderer, init, setErrorClass);

/** The share of the start's progress that goes to the download. */
const DOWNLOADING = 0.95;

/** @param {CreateOptions} options */
export async function createCore(options) {
  const {
    canvas: element,
    device: given,
    maxGpuBytes,
    maxAssetBytes,
    maxPixels,
    compress,
    cache: caching,
    layers,
    leftHanded,
    signal,
    onProgress,
    ...rest
  } = fields('options', options);
  nothingElse(
    rest,
    'canvas, device, maxGpuBytes, maxAssetBytes, maxPixels, compress, cache, layers, leftHanded, signal and onProgress',
  );
  if (!globalThis.navigator?.gpu) throw noWebgpu();
  if (given !== undefined) checkDevice(given);
  if (maxGpuBytes !== undefined && !(typeof maxGpuBytes === 'number' && maxGpuBytes > 0)) {
    throw badArgument('maxGpuBytes', 'must be a number above 0');
  }
  checkMaxAssetBytes(maxAssetBytes);
  if (compress !== undefined) boolean('compress', compress);
  if (leftHanded !== undefined) boolean('leftHanded', leftHanded);
  const cache = cacheFrom(caching);
  /** @param {Running} task */
  const start = async (task) => {
    const renderer = startRenderer((done) => task.onProgress(DOWNLOADING * done));
    const [adapter] = await abortable(Promise.all([given ? undefined : findAdapter(), renderer]), task.signal);
    const device = given ?? (await requestDevice(adapter));
    warnIfUncompressed(device, compress);
    try {
      const canvas = element === undefined ? undefined : new Canvas(element);
      const engine = new Engine(await adopt(device), maxGpuBytes);
      engine.setCompression(compress);
      if (maxPixels !== undefined) engine.configure(merged(engine.settings(), { maxPixels }));
      if (leftHanded) engine.makeLeftHanded();
      engine.expectLayers(json('options', { layers }));
      if (canvas) engine.expectCanvas(navigator.gpu.getPreferredCanvasFormat() === 'bgra8unorm');
      return new GpuCore({ engine, device, owned: !given, canvas, cache, maxAssetBytes });
    } catch (error) {
      if (!given) device.destroy();
      throw error;
    }
  };
  return runTask(new AbortController().signal, { signal, onProgress }, start, (core) => core.dispose());
}

export class GpuCore extends Core {
  /** @type {(error: unknown) => void} Called when a lost device of its own cannot be replaced. */
  onFailure = () => {};

  /** @param {{ engine: Engine, device: GPUDevice, owned: boolean, canvas?: Canvas, cache?: BakeCache, maxAssetBytes?: number }} parts */
  constructor({ engine, device, owned, canvas, cache, maxAssetBytes }) {
    super(engine, maxAssetBytes);
    this.canvas = canvas;
    this.cache = cache;
    const [onChange, onFailure] = [() => this.onChange(), (/** @type {unknown} */ error) => this.onFailure(error)];
    this.link = new DeviceLink({ engine, device, owned, lifetime: this.lifetime, onChange, onFailure });
    this.lifetime.addEventListener('abort', () => [canvas, this.link].forEach((held) => held?.release()));
  }

  get lost() {
    return this.link.lost;
  }

  /**
   * Starts compiling while a model or a saved asset is on its way, once the caller's other calls have been made.
   * @param {{ bake: boolean }} coming
   */
  anticipate({ bake }) {
    queueMicrotask(() => this.state === 'ready' && this.engine.anticipate(bake));
  }

  /**
   * @template T
   * @param {Promise<T>} hills
   * @param {Running} task
   */
  async withGround(hills, task) {
    const { engine } = this;
    engine.expectTerrain(true);
    // A ground can be set without a device, and a frame reports any other failure.
    const compiled = engine.prepare('{}', { ...task, onProgress() {} }).catch(() => {});
    const [heights] = await Promise.all([hills, compiled]).finally(() => engine.expectTerrain(false));
    task.signal.throwIfAborted();
    return heights;
  }
}
