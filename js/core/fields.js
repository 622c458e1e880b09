// The options of a scatter or a cover, as the engine takes them: their fields apart, and the rest as JSON.

import { fields, finite, json, nothingElse, numbers, object, whole } from './arguments.js';
import { copyImage } from './arrays.js';
import { badArgument } from './error.js';
import { abortable } from '../workers.js';

/** @import { Core } from './core.js' */
/** @import { Area, Field, ImageField, Raster, ScatterOptions } from './placing-types.js' */

const CHANNELS = ['r', 'g', 'b', 'a'];

/**
 * All is checked and copied before it first waits, which it does only for images that must be decoded.
 * @internal
 * @param {Core} core
 * @param {ScatterOptions} options
 * @param {AbortSignal} [signal] With one, assets may be promises. `coming` then resolves once they are all numbered.
 */
export function hostPlanting(core, { assets, area, ground, mask, rules, ...settings }, signal) {
  if (!Array.isArray(assets)) throw badArgument('assets', 'must be an array of assets');
  if (rules !== undefined && !Array.isArray(rules)) throw badArgument('rules', 'must be an array');
  finite('spacing', settings.spacing);
  /** @type {Map<Field, string>} Rules that share a field are then seen to be equal. */
  const names = new Map();
  /** @type {(name: string, field?: Field) => number} */
  const place = (name, field) => {
    if (field === undefined) return -1;
    if (!names.has(field)) names.set(field, name);
    return [...names.keys()].indexOf(field);
  };
  const uses = [place('ground', ground), place('mask', mask)];
  const habits = rules?.map((rule, index) => {
    const { mask, size, ...rest } = fields('rules', rule);
    uses.push(place(`rules[${index}].mask`, mask), place(`rules[${index}].size`, size));
    return rest;
  });
  const numbered = new Uint32Array(assets.length);
  const number = (/** @type {any[]} */ all) => numbered.set(all.map((asset) => core.numberOf('assets', asset)));
  const pending = signal ? whenAll([...assets], number) : number([...assets]);
  const coming = pending && abortable(pending, signal);
  // The call may fail for another reason before it looks at this.
  coming?.catch(() => {});
  const planting = {
    assets: numbered,
    coming,
    json: json('options', { ...settings, rules: habits, area: area === undefined ? area : taggedArea(area) }),
    uses,
  };
  const copies = Array.from(names, ([field, name]) => hostField(name, field));
  return whenAll(copies, (fields) => ({ ...planting, fields }));
}

/**
 * Waits only if it must, so that a call without images takes its assets and the terrain as they are when it is made.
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
 * @internal
 * @param {Area} area
 */
export function taggedArea(area) {
  return Array.isArray(area) || ArrayBuffer.isView(area) ? { rectangle: area } : { polygon: fields('area', area) };
}

/**
 * @internal
 * @param {string} name
 * @param {Field} field
 * @returns {object | Promise<object>}
 */
export function hostField(name, field) {
  if (typeof field === 'function') return { name, at: guarded(field) };
  if (typeof field !== 'object' || !field || !('values' in field || 'image' in field) || 'length' in field) {
    throw badArgument(name, 'must be a function, { values, columns, area } or { image, area }');
  }
  const area = Array.from(numbers(`${name}.area`, field.area));
  if ('image' in field) return imageField(name, field, area);
  const { values, columns, ...rest } = /** @type {Raster} */ (field);
  nothingElse({ ...rest, area: undefined }, 'values, columns and area');
  return { name, area, columns: whole(`${name}.columns`, columns), values: numbers(`${name}.values`, values).slice() };
}

/**
 * @param {string} name
 * @param {ImageField} field
 * @param {number[]} area
 */
function imageField(name, { image, channel = 'r', range = [0, 1], ...rest }, area) {
  nothingElse({ ...rest, area: undefined }, 'image, area, channel and range');
  if (!CHANNELS.includes(channel)) throw badArgument(`${name}.channel`, "must be 'r', 'g', 'b' or 'a'");
  const reading = {
    name,
    area,
    channel: CHANNELS.indexOf(channel),
    range: Array.from(numbers(`${name}.range`, range)),
  };
  return hostImage(`${name}.image`, image).then(({ width, data }) => ({ ...reading, columns: width, rgba: data }));
}

/**
 * @internal
 * @param {string} name
 * @param {import('./types.js').ImageSource} image
 */
export async function hostImage(name, image) {
  const { width, height, data } = await copyImage(object(name, image));
  if (data.length !== 4 * whole(`${name}.width`, width) * whole(`${name}.height`, height)) {
    throw badArgument(name, `must hold ${width} × ${height} RGBA pixels, and holds ${data.length} bytes`);
  }
  return { width, height, data: new Uint8Array(data.buffer) };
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
