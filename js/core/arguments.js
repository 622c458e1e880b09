// What wasm would silently coerce, such as a string or a negative id, is refused here by name.

import { badArgument, BirnamError } from './error.js';

/** The most instances of a scene, times the four numbers of a rotation. Longer arrays could exhaust wasm's memory. */
const MAX_LENGTH = 4 << 24;
/** Far deeper than any options go. */
const MAX_DEPTH = 16;

/**
 * @template T
 * @param {string} name
 * @param {T} value
 */
export function object(name, value) {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw badArgument(name, 'must be an object');
  return value;
}

/**
 * An object that is nothing but its fields. A map, a promise, a signal or a canvas in its place would read as empty.
 * @template T
 * @param {string} name
 * @param {T} value
 */
export function fields(name, value) {
  const kind = kindOf(value);
  if (kind !== 'Object') throw badArgument(name, `must be an object of named fields, and is ${describe(kind)}`);
  return /** @type {T & object} */ (value);
}

/** @param {unknown} value Unlike with `instanceof`, it may come from another frame. */
export function kindOf(value) {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

/** @param {string} kind */
function describe(kind) {
  return kind === 'Null' || kind === 'Undefined' ? kind.toLowerCase() : `${/^[AEIO]/.test(kind) ? 'an' : 'a'} ${kind}`;
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function boolean(name, value) {
  if (typeof value !== 'boolean') throw badArgument(name, 'must be true or false');
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function finite(name, value) {
  if (typeof value !== 'number' || !Number.isFinite(value)) throw badArgument(name, 'must be a finite number');
  return value;
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function whole(name, value) {
  if (!isWhole(value)) throw badArgument(name, 'must be a whole number from 0 to 4294967295');
  return /** @type {number} */ (value);
}

/** @param {unknown} value */
function isWhole(value) {
  return typeof value === 'number' && value >>> 0 === value;
}

/**
 * A typed array, or a plain one of numbers. The glue converts either to the type that wasm wants as it copies.
 * @template {Float32Array | Float64Array} [T=Float64Array]
 * @param {string} name
 * @param {unknown} values
 * @returns {T}
 */
export function numbers(name, values) {
  const list = /** @type {T} */ (values);
  const typed = ArrayBuffer.isView(values) && list.length !== undefined && typeof list[0] !== 'bigint';
  if (!typed && !(Array.isArray(values) && values.every((value) => typeof value === 'number'))) {
    throw badArgument(name, 'must be a typed array or an array of numbers');
  }
  if (list.length > MAX_LENGTH) {
    throw new BirnamError('limit-exceeded', `\`${name}\` holds more than ${MAX_LENGTH} numbers. Use fewer.`);
  }
  return list;
}

/**
 * @template {Float32Array | Float64Array} [T=Float32Array]
 * @param {string} name
 * @param {unknown} values
 * @returns {T | undefined}
 */
export function optionalNumbers(name, values) {
  return values === undefined ? undefined : numbers(name, values);
}

/**
 * @param {string} name
 * @param {unknown} values
 */
export function wholeNumbers(name, values) {
  if (values instanceof Uint32Array && values.length <= MAX_LENGTH) return values;
  const list = numbers(name, values);
  if (!list.every(isWhole)) throw badArgument(name, 'must hold whole numbers from 0 to 4294967295');
  return Uint32Array.from(list);
}

/**
 * Options for the engine. Only what JSON carries faithfully may cross: it would drop a function, empty a map, and turn
 * a NaN into a null, and each of those reads as "use the default".
 * @param {string} name
 * @param {unknown} options
 */
export function json(name, options) {
  return JSON.stringify(plain(name, fields(name, options), 0));
}

/**
 * @param {string} name Of the field that holds the value.
 * @param {unknown} value
 * @param {number} depth
 * @returns {unknown}
 */
function plain(name, value, depth) {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) throw badArgument(name, 'must be finite');
    return value;
  }
  if (depth > MAX_DEPTH) throw badArgument(name, 'must not hold itself');
  if (Array.isArray(value) || ArrayBuffer.isView(value)) {
    return Array.from(Array.isArray(value) ? value : numbers(name, value), (item) => plain(name, item, depth + 1));
  }
  const kind = kindOf(value);
  if (kind !== 'Object') throw badArgument(name, `must hold plain values, and holds ${describe(kind)}`);
  const given = Object.entries(/** @type {object} */ (value)).filter(([, field]) => field !== undefined);
  return Object.fromEntries(given.map(([key, field]) => [key, plain(key, field, depth + 1)]));
}

/**
 * Like `json`, for options that change only the fields that they give.
 * @param {string} current As JSON.
 * @param {unknown} options
 */
export function merged(current, options) {
  return JSON.stringify({ ...JSON.parse(current), ...JSON.parse(json('options', options)) });
}

/**
 * Refuses what is left of an object once its known fields are taken out: most often a misspelling.
 * @param {object} rest
 * @param {string} known
 */
export function nothingElse(rest, known) {
  const [name] = Object.entries(rest).find(([, value]) => value !== undefined) ?? [];
  if (name) throw badArgument(name, `is not known here. The fields are ${known}`);
}
