// The options of a scatter or a cover, as the engine takes them: their fields apart, and the rest as JSON.

import { fields, finite, json, nothingElse, numbers, object, whole } from './arguments.js';
import { cellWords } from './cells.js';
import { badArgument, BirnamError } from './error.js';
import { runImageJob } from './images.js';
import { rasterizeInWorker } from './mesh-ground.js';
import { abortable } from '../workers.js';

/** @import { Core } from './core.js' */
/** @import { Area, Field, ImageField, Raster, Rectangle, ScatterOptions } from './placing-types.js' */

const CHANNELS = ['r', 'g', 'b', 'a'];

/**
 * Everything is checked and copied before this returns.
 * @internal
 * @param {Core} core
 * @param {ScatterOptions} options
 * @param {AbortSignal} signal
 * @param {boolean} [takesPromises] Whether assets may be promises. `coming` then resolves once they are all numbered.
 */
export function hostPlanting(
  core,
  { assets, area, ground, mask, rules, erased = [], ...settings },
  signal,
  takesPromises,
) {
  if (!Array.isArray(assets)) throw badArgument('assets', 'must be an array of assets');
  if (rules !== undefined && !Array.isArray(rules)) throw badArgument('rules', 'must be an array');
  finite('spacing', settings.spacing);
  /** @type {Map<Field, { name: string, index: number }>} A field that several rules share is read once. */
  const known = new Map();
  /** @type {(name: string, field?: Field) => number} */
  const indexOf = (name, field) => {
    if (field === undefined) return -1;
    const entry = known.get(field) ?? { name, index: known.size };
    known.set(field, entry);
    return entry.index;
  };
  const uses = [indexOf('ground', ground), indexOf('mask', mask)];
  const plainRules = rules?.map((rule, index) => {
    const { mask, size, ...rest } = fields('rules', rule);
    uses.push(indexOf(`rules[${index}].mask`, mask), indexOf(`rules[${index}].size`, size));
    return rest;
  });
  const numbered = new Uint32Array(assets.length);
  const number = (/** @type {any[]} */ all) => numbered.set(all.map((asset) => core.numberOf('assets', asset)));
  const pending = takesPromises ? whenAll([...assets], number) : number([...assets]);
  const coming = pending && abortable(pending, signal);
  // The call may fail for another reason before it looks at this.
  coming?.catch(() => {});
  return {
    assets: numbered,
    coming,
    json: json('options', { ...settings, rules: plainRules }),
    area: area === undefined ? area : hostArea(area, (points) => core.engine.checkPolygon(points)),
    erased: cellWords(core, 'erased', erased),
    uses,
    fields: Array.from(known, ([field, { name }]) => hostField(core, name, field, signal)),
  };
}

/**
 * Waits only if it must, so that a call without promises takes effect before it returns.
 * @internal
 * @template T, R
 * @param {(T | Promise<T>)[]} values
 * @param {(values: T[]) => R} use
 * @returns {R | Promise<Awaited<R>>}
 */
export function whenAll(values, use) {
  const waits = values.some((value) => value instanceof Promise);
  return waits ? /** @type {Promise<Awaited<R>>} */ (Promise.all(values).then(use)) : use(/** @type {T[]} */ (values));
}

/**
 * What `HostArea` reads: a rectangle's four numbers, or a polygon's points with the length of each ring.
 * @internal
 * @param {Area} area
 * @param {(points: number) => void} [checkSize] Called before a polygon is copied.
 */
export function hostArea(area, checkSize) {
  if (Array.isArray(area) || ArrayBuffer.isView(area)) return { points: Float64Array.from(numbers('area', area)) };
  const { outline, holes = [], ...rest } = /** @type {Exclude<Area, Rectangle>} */ (fields('area', area));
  nothingElse(rest, 'outline and holes');
  const rings = Array.isArray(holes) ? [outline].concat(holes) : [];
  const notRings = () =>
    badArgument('area', 'must have an `outline` that is a list of [x, z], and `holes` that is a list of those');
  if (rings.length === 0 || !rings.every(Array.isArray)) throw notRings();
  const count = rings.reduce((sum, ring) => sum + ring.length, 0);
  checkSize?.(count);
  const points = new Float64Array(2 * count);
  let next = 0;
  for (const ring of rings) {
    for (const point of ring) {
      if (point?.length !== 2 || typeof point[0] !== 'number' || typeof point[1] !== 'number') throw notRings();
      points[next++] = point[0];
      points[next++] = point[1];
    }
  }
  return { points, rings: rings.map((ring) => ring.length) };
}

/**
 * What `src/web/engine/fields.rs` reads. A raster's size is checked before its values are copied.
 * @internal
 * @param {Core} core
 * @param {string} name
 * @param {Field} field
 * @param {AbortSignal} signal
 * @param {ArrayLike<number>} [defaultArea]
 * @returns {object}
 */
export function hostField(core, name, field, signal, defaultArea) {
  if (typeof field === 'function') return { name, at: guarded(field) };
  if (typeof field !== 'object' || !field || !('values' in field || 'image' in field) || 'length' in field) {
    throw badArgument(name, 'must be a function, { values, columns, area } or { image, area }');
  }
  const rasterizing = rasterizeInWorker(field);
  if (rasterizing) return whenReady({ name, area: [], format: '{}' }, abortable(rasterizing, signal));

  const { area: givenArea = defaultArea, noData, classes, ...rest } = /** @type {Raster & ImageField} */ (field);
  const area = Array.from(numbers(`${name}.area`, givenArea));
  // A GeoTIFF without a no-data value gives null, and NaN needs no mention.
  const format = { noData: noData === null || Number.isNaN(noData) ? undefined : noData, classes };
  if (!('image' in field)) {
    const { values, columns, ...unknown } = rest;
    nothingElse(unknown, 'values, columns, area, noData and classes');
    const list = numbers(`${name}.values`, values);
    core.engine.checkRaster(name, list.length, whole(`${name}.columns`, columns));
    return { name, area, columns, format: json(name, format), values: new Float32Array(list) };
  }
  const { image, channel, range, encoding, ...unknown } = rest;
  nothingElse(unknown, 'image, area, channel, range, encoding, noData and classes');
  if (channel !== undefined && !CHANNELS.includes(channel)) {
    throw badArgument(`${name}.channel`, "must be 'r', 'g', 'b' or 'a'");
  }
  if ('data' in object(`${name}.image`, image)) {
    const { width, data } = /** @type {import('./types.js').Pixels} */ (image);
    core.engine.checkRaster(name, Math.floor(data?.length / 4), whole(`${name}.image.width`, width));
  }
  const decoding = runImageJob(
    'decodeField',
    'image',
    image,
    json(name, { ...format, channel, range, encoding }),
    signal,
  );
  // The worker has already turned classes into 0 and 1.
  const read = { name, area, isImage: true, format: json(name, { classes: classes && [1] }) };
  return whenReady(
    read,
    decoding.then(([values, columns]) => ({ values, columns })),
  );
}

/**
 * A field whose other parts are still being made. Its failure crosses as JSON.
 * @param {object} field
 * @param {Promise<object>} parts
 */
function whenReady(field, parts) {
  const ready = parts.then(
    (made) => void Object.assign(field, made),
    (error) =>
      JSON.stringify({
        code: error instanceof BirnamError ? error.code : 'invalid-argument',
        message: String(error?.message),
      }),
  );
  return Object.assign(field, { ready });
}

/**
 * What it throws crosses as text. A mask may answer true or false.
 * @param {(x: number, z: number) => unknown} field
 */
function guarded(field) {
  return (/** @type {number} */ x, /** @type {number} */ z) => {
    let value;
    try {
      value = field(x, z);
    } catch (error) {
      throw error instanceof Error ? String(error) : 'it threw.';
    }
    if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
    throw `it returned ${value === null ? 'null' : typeof value}, not a number.`;
  };
}
