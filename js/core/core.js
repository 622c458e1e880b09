// What a Birnam, its views and its assets share, and users do not see.

import { Asset } from './asset.js';
import { badArgument, BirnamError } from './error.js';
import { Residency } from './residency.js';
import { Surroundings } from './surroundings.js';
import { runTask } from './task.js';
import { abortable, runJob } from '../workers.js';

/** @import { Running } from './task.js' */
/** @import { Task } from './types.js' */
/** @import { Engine } from '../wasm/birnam.js' */

export class Core {
  #engine;
  #lifetime = new AbortController();
  /** @type {Map<number, Asset>} */
  #assets = new Map();
  /** @type {Map<Asset, number>} */
  #numbers = new Map();
  /** Called when `state` has changed. */
  onChange = () => {};
  /** @type {(event: Event) => boolean} Sends an event from the Birnam. */
  dispatch = () => true;
  /** @type {Set<(view: number) => void>} Called after each frame but a shadow map's. */
  afterFrame = new Set();
  /** @type {Map<number, import('./cover.js').Cover>} By the engine's number. */
  covers = new Map();
  surroundings = new Surroundings(this);

  /**
   * @param {Engine} engine
   * @param {number} [maxAssetBytes]
   */
  constructor(engine, maxAssetBytes) {
    this.#engine = engine;
    this.residency = new Residency(this, maxAssetBytes);
  }

  /** Aborts on `dispose`. */
  get lifetime() {
    return this.#lifetime.signal;
  }

  /** Whether there is nothing to draw on for now. */
  get lost() {
    return false;
  }

  /** Throws once disposed. */
  get engine() {
    this.#lifetime.signal.throwIfAborted();
    return this.#engine;
  }

  /** @returns {'ready' | 'lost' | 'disposed'} */
  get state() {
    if (this.#lifetime.signal.aborted) return 'disposed';
    return this.lost ? 'lost' : 'ready';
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
   * Runs one of the decoder module's jobs in a worker.
   * @param {string} name
   * @param {unknown[]} args
   * @param {Task} [task]
   */
  runDecoder(name, args, task = { signal: this.lifetime }) {
    return runJob(name, args, task);
  }

  /**
   * Runs a job on a saved asset in a worker, in whichever module that has it costs the least to fetch.
   * @param {string} name
   * @param {unknown[]} args
   * @param {Task} [task]
   */
  runJob(name, args, task) {
    return this.runDecoder(name, args, task);
  }

  /**
   * Waits for hills that are being made, and for whatever drawing a ground needs.
   * @template T
   * @param {Promise<T>} hills
   * @param {Running} task
   */
  withGround(hills, task) {
    return abortable(hills, task.signal);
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

  /**
   * Likewise, unless it has been disposed or its load has yet to end.
   * @param {number} number
   */
  knownAsset(number) {
    return this.#assets.get(number);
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
    this.covers.clear();
    this.#numbers.clear();
    this.onChange();
  }
}
