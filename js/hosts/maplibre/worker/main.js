// The map layer's worker. It decodes tiles, and turns polygons into masks. The build bundles it as `wasm/maplibre-worker.js`.

import { expose, transfer } from '../../../wasm/maplibre-libraries.js';
import { groundOf } from './ground.js';
import { maskOf, shapeAt } from './mask.js';
import { pointsOf, setLoader } from './tiles.js';

/** @import { Query, SourceInfo } from '../sources.js' */

/**
 * @typedef {object} Square A tile of a wood, in Mercator's units.
 * @property {number} x Of its west edge.
 * @property {number} y Of its north edge.
 * @property {number} width
 * @property {boolean} isFinest
 */

/** @type {Set<number>} The wood tiles that are under way, and still wanted. */
const wanted = new Set();

const jobs = {
  setLoader,
  pointsOf,
  shapeAt,

  /**
   * A cover's tile, or null if no tree stands in it.
   * @param {number} job For `cancel`.
   * @param {Square} square
   * @param {{ woods: Query, exclude: Query[], dem?: SourceInfo, exaggeration: number }} area
   */
  async woodTile(job, square, { woods, exclude, dem, exaggeration }) {
    wanted.add(job);
    try {
      const mask = await maskOf(square, woods, exclude, () => wanted.has(job));
      const ground = mask && (await groundOf(square, dem, exaggeration));
      return mask && ground && transfer({ mask, ground }, [mask.values.buffer, ground.values.buffer]);
    } finally {
      wanted.delete(job);
    }
  },

  /** @param {number} job */
  cancel: (job) => void wanted.delete(job),
};

/** @typedef {typeof jobs} Jobs */

expose(jobs);
