// Calls the user's `load` for the tiles that the engine asks for, and hands it what comes.

import { fields, finite, json, nothingElse } from './arguments.js';
import { badArgument } from './error.js';
import { hostField, hostArea } from './fields.js';
import { hostGroups } from './instances.js';
import { nextTask } from './task.js';

/** @import { Core } from './core.js' */
/** @import { Field, Rectangle, StreamOptions, TileFields, Tiles } from './placing-types.js' */
/** @import { FeedHandle } from '../wasm/birnam.js' */

/** For Birnam's own WebGL hosts: a function in `tiles` that gives the x, z and level of each tile that is wanted. */
export const CHOOSE = Symbol();

/** Tiles follow one view, until that has not drawn for so long. Two viewports would otherwise cancel each other's. */
const VIEW_SWITCH_DELAY_S = 1;

const now = () => performance.now() / 1000;

/**
 * The engine's part of the `tiles` option.
 * @internal
 * @param {Tiles<any>} tiles
 */
export function tileOptions(tiles) {
  const { load, ...settings } = fields('tiles', tiles);
  if (typeof load !== 'function') throw badArgument('load', 'must be a function');
  return json('tiles', settings);
}

/**
 * @internal
 * @param {Core} core
 * @param {StreamOptions} options
 */
export function createStream(core, options) {
  const { tiles, area, reach, ...rest } = fields('options', options);
  nothingElse(rest, 'tiles, area and reach');
  const feed = core.engine.stream(
    tileOptions(tiles),
    area === undefined ? undefined : hostArea(area),
    reach === undefined ? undefined : finite('reach', reach),
  );
  return new Stream(core, feed, tiles);
}

/** Tiles that follow the camera. Each frame asks for those that it lacks. */
export class Stream {
  #core;
  /** @type {FeedHandle | undefined} */
  #feed;
  #cover;
  #size;
  #load;
  #choose;
  /** @type {Map<string, AbortController>} */
  #loading = new Map();
  /** @type {Promise<unknown>} */
  #lastSupply = Promise.resolve();
  #followed = { view: 0, seconds: -Infinity };

  /**
   * @internal
   * @param {Core} core
   * @param {FeedHandle} feed
   * @param {Tiles<any> & { [CHOOSE]?: () => Int32Array }} tiles
   */
  constructor(core, feed, { size, load, [CHOOSE]: choose }) {
    this.#core = core;
    this.#feed = feed;
    this.#cover = feed.cover;
    this.#size = size;
    this.#load = load;
    this.#choose = choose;
    core.afterFrame.add(this.#follow);
    core.lifetime.addEventListener('abort', this.#stop);
  }

  /** Cancels what is loading, and removes what has come. */
  dispose() {
    this.#stop();
  }

  #stop = () => {
    this.#core.afterFrame.delete(this.#follow);
    this.#core.lifetime.removeEventListener('abort', this.#stop);
    const feed = this.#feed;
    this.#feed = undefined;
    feed?.dispose(this.#listener);
    for (const controller of this.#loading.values()) controller.abort();
  };

  /** @type {Parameters<FeedHandle['dispose']>[0]} */
  #listener = {
    unload: (x, z, level, ids) => {
      // Once the Birnam is disposed, nothing can be read.
      if (this.#core.state !== 'disposed') this.#send(new Event('tileunload'), { x, z, level }, ids);
    },
  };

  /**
   * @param {Event} event
   * @param {{ x: number, z: number, level: number }} tile
   * @param {Uint32Array} [ids]
   */
  #send(event, tile, ids) {
    const source = this.#cover === undefined ? { stream: this } : { cover: this.#core.covers.get(this.#cover) };
    return this.#core.dispatch(Object.assign(event, { tile, ...source }, ids && { ids }));
  }

  /** @param {number} view */
  #follow = (view) => {
    if (view !== this.#followed.view && now() - this.#followed.seconds < VIEW_SWITCH_DELAY_S) return;
    this.#followed = { view, seconds: now() };
    this.#feed?.follow(view);
    if (this.#choose) Object(this.#feed).choose(this.#choose());
    this.#ask();
  };

  #ask() {
    const requests = this.#feed?.requests(now()) ?? new Int32Array();
    for (let i = 0; i < requests.length; i += 4) {
      const [load, x, z, level] = requests.subarray(i, i + 4);
      if (load) this.#fetch(x, z, level);
      else this.#loading.get(`${x} ${z} ${level}`)?.abort();
    }
  }

  /**
   * @param {number} x
   * @param {number} z
   * @param {number} level
   */
  async #fetch(x, z, level) {
    const [key, controller, width] = [`${x} ${z} ${level}`, new AbortController(), this.#size * 2 ** level];
    /** @type {Rectangle} */
    const area = [x * width, z * width, (x + 1) * width, (z + 1) * width];
    const [{ signal }, tile] = [controller, { x, z, level }];
    this.#loading.set(key, controller);
    try {
      // The user's code must not run within a frame, which may be in the middle of a host's own.
      await undefined;
      signal.throwIfAborted();
      const loaded = await this.#load.call(undefined, x, z, level, { signal, area });
      signal.throwIfAborted();
      const supply = this.#prepare(tile, area, loaded, signal);
      // Tiles go in one by one, in the order that they loaded, and each in a task of its own so that frames come between.
      const supplied = this.#lastSupply.then(nextTask).then(() => this.#core.run({ signal }, supply));
      this.#lastSupply = supplied.catch(() => {});
      const arrived = await supplied;
      if (arrived && this.#feed) this.#send(new Event('tileload'), tile, arrived === true ? undefined : arrived);
    } catch (error) {
      if (signal.aborted) return;
      this.#feed?.fail(x, z, level, now());
      const message = error instanceof Error ? error.message : String(error);
      const event = new ErrorEvent('tileerror', { error, message, cancelable: true });
      if (this.#send(event, tile)) console.error(`Birnam: tile ${key} failed, and will be tried again.`, error);
    } finally {
      if (this.#loading.get(key) === controller) this.#loading.delete(key);
    }
    this.#ask();
  }

  /**
   * Checks and copies a tile, and starts decoding it. Gives the work that resolves to a stream's ids, or for a cover to true, if the
   * tile is still wanted.
   * @param {{ x: number, z: number, level: number }} tile
   * @param {Rectangle} area
   * @param {any} loaded
   * @param {AbortSignal} signal
   * @returns {(task: import('./task.js').Running) => Promise<Uint32Array | boolean | undefined>}
   */
  #prepare({ x, z, level }, area, loaded, signal) {
    const core = this.#core;
    if (this.#cover === undefined) {
      // A loader may use its arrays again for the next tile.
      const groups = hostGroups(core, loaded === null ? [] : loaded, false).map((group) =>
        Object.fromEntries(
          Object.entries(group).map(([name, list]) => [name, typeof list === 'object' ? list.slice() : list]),
        ),
      );
      return async (task) => this.#feed?.supplyGroups(x, z, level, groups, this.#listener, task);
    }
    /** @type {TileFields} */
    const { ground, mask, ...rest } =
      loaded === null ? { mask: { values: [0, 0, 0, 0], columns: 2 } } : fields('tile', loaded);
    nothingElse(rest, 'ground and mask');
    const [groundField, maskField] = Object.entries({ ground, mask }).map(([name, field]) =>
      field === undefined ? field : hostField(core, name, /** @type {Field} */ (field), signal, area),
    );
    return async (task) => this.#feed?.supplyFields(x, z, level, groundField, maskField, task);
  }
}
