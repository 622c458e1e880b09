import { fields, finite, nothingElse, numbers } from './arguments.js';
import { badArgument } from './error.js';
import { hostPlanting } from './fields.js';
import { idsBetween } from './instances.js';
import { Stream, tileOptions } from './tiles.js';

/** @import { Core } from './core.js' */
/** @import { GpuCore } from './gpu-core.js' */
/** @import { Cells, CoverOptions, Hit, Spot } from './placing-types.js' */
/** @import { Task } from './types.js' */

/** @type {WeakMap<Core, Map<number, Cover>>} */
const COVERS = new WeakMap();

/**
 * @internal
 * @param {GpuCore} core
 * @param {CoverOptions & Task} options
 */
export function createCover(core, options) {
  const { signal, onProgress, reach, tiles, ...settings } = fields('options', options);
  /** @param {import('./task.js').Running} task */
  const create = async (task) => {
    const reachM = reach === undefined ? undefined : finite('reach', reach);
    const tiling = tiles === undefined ? undefined : { ...tiles, text: tileOptions(tiles) };
    const planting = await hostPlanting(core, settings);
    await core.engine.prepare('{"cover":true}', task);
    const feed = tiling && core.engine.tiledCover(planting, reachM, tiling.text);
    const number = feed?.cover ?? core.engine.cover(planting, reachM);
    const cover = new Cover(core, number, feed && new Stream(core, feed, tiling));
    COVERS.set(core, (COVERS.get(core) ?? new Map()).set(number, cover));
    return cover;
  };
  return core.run({ signal, onProgress }, create, (cover) => cover.dispose());
}

/**
 * A pick's answer, with objects in place of the engine's numbers.
 * @internal
 * @param {Core} core
 * @param {string} text
 * @returns {Hit | null}
 */
export function readHit(core, text) {
  const hit = JSON.parse(text);
  if (!hit) return null;
  const { position, id, cover: numbers, cell } = hit;
  if (id !== null) return { id, position };
  if (!numbers) return { ground: true, position };
  const cover = COVERS.get(core)?.get(numbers[0]);
  return cover ? { cover, cell, asset: core.asset(numbers[1]), position } : null;
}

/** A scatter that is never stored. The GPU derives what each view sees of it. */
export class Cover {
  #core;
  #number;
  #stream;

  /**
   * @internal
   * @param {Core} core
   * @param {number} number
   * @param {Stream} [stream] Of its tiles.
   */
  constructor(core, number, stream) {
    this.#stream = stream;
    this.#core = core;
    this.#number = number;
  }

  /**
   * Every cell that was erased or taken. Setting it puts saved edits back, on any cover with the same grid.
   * @returns {Int32Array}
   */
  get erased() {
    return this.#core.engine.erased(this.#number);
  }

  /** @param {Cells} cells */
  set erased(cells) {
    this.#core.engine.setErased(this.#number, words(cells));
  }

  /**
   * Empties a sphere, or the cell of a pick. Returns the cells that this call erased, for `restore`.
   * @param {Spot} spot
   * @returns {Int32Array}
   */
  erase(spot) {
    return this.#core.engine.erase(this.#number, ...this.#placeOf(spot));
  }

  /**
   * Fills cells again.
   * @param {Cells} cells
   */
  restore(cells) {
    this.#core.engine.restoreCover(this.#number, words(cells));
  }

  /**
   * Makes the instances in a sphere, or the one of a pick, ordinary instances. Returns their ids.
   * @param {Spot} spot
   * @returns {Uint32Array}
   */
  take(spot) {
    return idsBetween(this.#core.engine.take(this.#number, ...this.#placeOf(spot)));
  }

  /** Frees it. Instances that were taken from it stay. */
  dispose() {
    this.#stream?.dispose();
    COVERS.get(this.#core)?.delete(this.#number);
    if (this.#core.state !== 'disposed') this.#core.engine.disposeCover(this.#number);
  }

  /**
   * @param {Spot} spot
   * @returns {[Float64Array, number | undefined]}
   */
  #placeOf(spot) {
    const given = fields('spot', spot);
    if ('cell' in given) {
      if (given.cover !== this) throw badArgument('spot', 'is a pick of another cover');
      return [numbers('cell', given.cell), undefined];
    }
    const { center, radius, ...rest } = given;
    nothingElse(rest, 'center and radius, or else those of a pick');
    return [numbers('center', center), finite('radius', radius)];
  }
}

/** @param {Cells} cells */
function words(cells) {
  const list = numbers('cells', cells);
  if (!list.every((word) => (word | 0) === word)) throw badArgument('cells', 'must be what `erase` or `erased` gave');
  return Int32Array.from(list);
}
