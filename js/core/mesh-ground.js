// The top of a mesh, as a raster of heights. A scatter, a cover or a terrain has the worker rasterise it. Only if a user
// reads the raster first is that done on the page's thread.

import { fields, finite, nothingElse, numbers, wholeNumbers } from './arguments.js';
import { runJob } from '../workers.js';

/** @import { Core } from './core.js' */
/** @import { GroundMesh, Raster, Rectangle } from './placing-types.js' */
/** @typedef {Raster & { values: Float32Array }} Heights */

/** @type {WeakMap<object, () => Promise<Heights> | undefined>} */
const IN_WORKER = new WeakMap();

/**
 * @internal
 * @param {Core} core
 * @param {GroundMesh} mesh
 * @param {{ spacing?: number }} options
 * @returns {Heights}
 */
export function meshGround(core, mesh, options) {
  const [{ positions, indices, ...unknown }, { spacing, ...rest }] = [fields('mesh', mesh), fields('options', options)];
  nothingElse(unknown, 'positions and indices');
  nothingElse(rest, 'spacing');
  const points = Float64Array.from(numbers('positions', positions));
  const corners =
    indices === undefined
      ? new Uint32Array(points.length / 3).map((_, index) => index)
      : wholeNumbers('indices', indices).slice();
  const step = spacing === undefined ? undefined : finite('spacing', spacing);

  /** @type {Heights | undefined} */
  let raster;
  /** @type {Promise<Heights> | undefined} */
  let job;
  /** @param {any} result */
  const keep = ([values, columns, area]) =>
    (raster ??= { values, columns, area: /** @type {Rectangle} */ (/** @type {unknown} */ ([...area])) });
  const now = () => raster ?? keep(core.engine.meshHeights(points, corners, step));
  const ground = {
    get values() {
      return now().values;
    },
    get columns() {
      return now().columns;
    },
    get area() {
      return now().area;
    },
  };
  const start = () =>
    runJob('meshHeights', [points, corners, step])
      .then(keep)
      .finally(() => (job = undefined));
  IN_WORKER.set(ground, () => (raster ? undefined : (job ??= start())));
  return ground;
}

/**
 * If a field is the ground of a mesh that has not been rasterised yet, this has the worker do so.
 * @internal
 * @param {object} field
 */
export function rasterizeInWorker(field) {
  return IN_WORKER.get(field)?.();
}
