// What a Birnam, its views and its assets share, and users do not see.

import { adopt } from './adopt.js';
import { fields, nothingElse } from './arguments.js';
import { Asset } from './asset.js';
import { cacheFrom } from './cache.js';
import { Canvas } from './canvas.js';
import { checkDevice, DeviceLink, findAdapter, noWebgpu, requestDevice } from './device.js';
import { badArgument, BirnamError } from './error.js';
import { startRenderer } from './module.js';
import { runTask } from './task.js';
import { Engine } from './wasm/birnam.js';
import { abortable } from './workers.js';

/** @import { BakeCache } from './cache.js' */
/** @import { Running } from './task.js' */
/** @import { CreateOptions, Task } from './types.js' */

/** The share of the start's progress that goes to the download. */
const DOWNLOADING = 0.95;

/** @param {CreateOptions} options */
export async function createCore(options) {
  const {
    canvas: element,
    device: given,
    maxGpuBytes,
    compress,
    cache: caching,
    signal,
    onProgress,
    ...rest
  } = fields('options', options);
  nothingElse(rest, 'canvas, device, maxGpuBytes, compress, cache, signal and onProgress');
  if (!globalThis.navigator?.gpu) throw noWebgpu();
  if (given !== undefined) checkDevice(given);
  if (maxGpuBytes !== undefined && !(typeof maxGpuBytes === 'number' && maxGpuBytes > 0)) {
    throw badArgument('maxGpuBytes', 'must be a number above 0');
  }
  if (compress !== undefined && typeof compress !== 'boolean') throw badArgument('compress', 'must be true or false');
  const cache = cacheFrom(caching);
  /** @param {Running} task */
  const start = async (task) => {
    const renderer = startRenderer((done) => task.onProgress(DOWNLOADING * done));
    const [adapter] = await abortable(Promise.all([given ? undefined : findAdapter(), renderer]), task.signal);
    const device = given ?? (await requestDevice(adapter));
    try {
      const canvas = element === undefined ? undefined : new Canvas(element);
      const engine = new Engine(await adopt(device), maxGpuBytes);
      engine.setCompression(compress);
      return new Core({ engine, device, owned: !given, canvas, cache });
    } catch (error) {
      if (!given) device.destroy();
      throw error;
    }
  };
  return runTask(new AbortController().signal, { signal, onProgress }, start, (core) => core.dispose());
}

export class Core {
  #engine;
  #lifetime = new AbortController();
  /** @type {Map<number, Asset>} */
  #assets = new Map();
  /** @type {Map<Asset, number>} */
  #numbers = new Map();
  /** Called when `state` has changed. */
  onChange = () => {};
  /** @type {(error: unknown) => void} Called when a lost device of its own cannot be replaced. */
  onFailure = () => {};

  /** @param {{ engine: Engine, device: GPUDevice, owned: boolean, canvas?: Canvas, cache?: BakeCache }} parts */
  constructor({ engine, device, owned, canvas, cache }) {
    this.#engine = engine;
    this.canvas = canvas;
    this.cache = cache;
    const { signal: lifetime } = this.#lifetime;
    this.link = new DeviceLink({
      engine,
      device,
      owned,
      lifetime,
      onChange: () => this.onChange(),
      onFailure: (error) => this.onFailure(error),
    });
  }

  /** Throws once disposed. */
  get engine() {
    this.#lifetime.signal.throwIfAborted();
    return this.#engine;
  }

  /** @returns {'ready' | 'lost' | 'disposed'} */
  get state() {
    if (this.#lifetime.signal.aborted) return 'disposed';
    return this.link.lost ? 'lost' : 'ready';
  }

  /**
   * Runs work that `dispose` cancels too. See `runTask`.
   * @template T
   * @param {Task} task
   * @param {(task: Running) => Promise<T>} work
   * @param {(result: T) => void} [undo]
   */
  run(task, work, undo) {
    return runTask(this.#lifetime.signal, task, work, undo);
  }

  /**
   * The one object for the engine's number.
   * @param {number} number
   */
  asset(number) {
    const asset = this.#assets.get(number) ?? new Asset(this);
    this.#assets.set(number, asset);
    this.#numbers.set(asset, number);
    return asset;
  }

  /** @param {Asset} asset */
  holds(asset) {
    return this.#numbers.has(asset);
  }

  /**
   * @param {string} name
   * @param {Asset} asset
   */
  numberOf(name, asset) {
    if (!(asset instanceof Asset)) throw badArgument(name, 'must be an Asset. Await bake');
    const number = this.#numbers.get(asset);
    if (number !== undefined) return number;
    if (asset.gpuBytes > 0) throw badArgument(name, 'belongs to another Birnam. Bake the model in this one');
    throw new BirnamError('disposed', `\`${name}\` has been disposed. Bake it again.`);
  }

  /** @param {Asset} asset */
  disposeAsset(asset) {
    const number = this.#numbers.get(asset);
    if (number === undefined) return;
    this.#engine.disposeAsset(number);
    this.#numbers.delete(asset);
    this.#assets.delete(number);
  }

  dispose() {
    if (this.#lifetime.signal.aborted) return;
    this.#lifetime.abort(new BirnamError('disposed', 'This Birnam has been disposed. Create another.'));
    this.#engine.dispose();
    this.#assets.clear();
    this.#numbers.clear();
    this.canvas?.release();
    this.link.release();
    this.onChange();
  }
}
