import { fields, finite, nothingElse, numbers } from './arguments.js';
import { cellWords } from './cells.js';
import { badArgument } from './error.js';
import { hostPlanting } from './fields.js';
import { idsBetween } from './instances.js';
import { Stream, tileOptions } from './tiles.js';

/** @import { Core } from './core.js' */
/** @import { GpuCore } from './gpu-core.js' */
/** @import { Cells, CoverInstance, CoverOptions, Hit, Spot } from './placing-types.js' */
/** @import { Task } from './types.js' */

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
    const given = hostPlanting(core, settings, task.signal);
    const [planting] = await Promise.all([
      core.engine.readPlanting(given, task),
      core.engine.prepare('{"cover":true}', task),
    ]);
    const feed = tiling && core.engine.tiledCover(given.assets, planting, reachM, tiling.text);
    const number = feed?.cover ?? core.engine.cover(given.assets, planting, reachM);
    const cover = new Cover(core, number, feed && new Stream(core, feed, tiling));
    core.covers.set(number, cover);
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
  const { position, base, id, cover: numbers, cell } = hit;
  if (id !== null) return { id, position, base };
  if (!numbers) return { ground: true, position };
  const cover = core.covers.get(numbers[0]);
  return cover ? { cover, cell, asset: core.asset(numbers[1]), position, base } : null;
}

/** A scatter that is never stored. What each view sees of it is derived as it is drawn. */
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
    this.#core.engine.setErased(this.#number, cellWords(this.#core, 'cells', cells));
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
    this.#core.engine.restoreCover(this.#number, cellWords(this.#core, 'cells', cells));
  }

  /**
   * Makes the instances in a sphere, or the one of a pick, ordinary instances. Returns their ids.
   * @param {Spot} spot
   * @returns {Uint32Array}
   */
  take(spot) {
    return idsBetween(this.#core.engine.take(this.#number, ...this.#placeOf(spot)));
  }

  /**
   * The instances in a sphere, or the one of a pick. It changes nothing.
   * @param {Spot} spot
   * @returns {CoverInstance[]}
   */
  query(spot) {
    const found = this.#core.engine.queryCover(this.#number, ...this.#placeOf(spot));
    return Array.from({ length: found.length / 11 }, (_, index) => {
      const [asset, cellX, cellZ, x, y, z, qx, qy, qz, qw, scale] = found.subarray(11 * index, 11 * index + 11);
      return {
        cover: this,
        cell: [cellX, cellZ],
        asset: this.#core.asset(asset),
        position: [x, y, z],
        rotation: [qx, qy, qz, qw],
        scale: [scale, scale, scale],
      };
    });
  }

  /**
   * Outlines the instances in these cells, in place of the last selection. An empty list or `null` clears it.
   * @param {Cells | null} cells
   */
  select(cells) {
    this.#core.engine.selectCells(this.#number, cellWords(this.#core, 'cells', cells === null ? [] : cells));
  }

  /** Frees it. Instances that were taken from it stay. */
  dispose() {
    this.#stream?.dispose();
    this.#core.covers.delete(this.#number);
    if (this.#core.state !== 'disposed') this.#core.engine.disposeCover(this.#number);
  }

  /**
   * @param {Spot} spot
   * @returns {[Float64Array, number | undefined]}
   */
  #placeOf(spot) {
    const given = fields('spot', spot);
    if ('cell' in given) {
      if (given.cover !== undefined && given.cover !== this) throw badArgument('spot', 'is a pick of another cover');
      return [numbers('cell', given.cell), undefined];
    }
    const { center, radius, ...rest } = given;
    nothingElse(rest, 'center and radius, or else those of a pick');
    return [numbers('center', center), finite('radius', radius)];
  }
}
