// MapLibre's expressions, filters and colours, through its own library.

import { badArgument } from '../../core/error.js';
import { Color, createExpression, featureFilter } from '../../wasm/maplibre-libraries.js';

/** @typedef {(globals: { zoom: number }, feature?: any, state?: any) => any} Evaluate Gives null where there is no value. */

/**
 * @param {string} name
 * @param {any} filter
 */
export function compileFilter(name, filter) {
  try {
    if (!Array.isArray(filter) && !['boolean', 'undefined'].includes(typeof filter)) throw new Error('It is no array');
    return featureFilter(filter, name);
  } catch (error) {
    throw badArgument(name, `is not a valid filter. ${/** @type {Error} */ (error).message.replace(/^: |\.$/g, '')}`);
  }
}

/**
 * @param {string} name
 * @param {unknown} value A constant or an expression. It may be absent.
 * @param {{ type: string }} spec As in the style specification.
 * @returns {Evaluate}
 */
export function compileValue(name, value, spec) {
  if (value === undefined) return () => null;
  const compiled = createExpression(value, name, /** @type {any} */ (spec));
  if (compiled.result === 'error') {
    throw badArgument(name, `must be a ${spec.type} or an expression. ${compiled.value[0].message.replace(/\.$/, '')}`);
  }
  return (globals, feature, state) => compiled.value.evaluate(globals, feature, state);
}

/**
 * The name of the one property that decides a filter, if nothing else of a feature does.
 * @param {unknown} filter
 */
export function decidingProperty(filter = true) {
  const text = JSON.stringify(filter);
  const [first] = /\["get","[^"\\]*"\]/.exec(text) ?? [];
  const readsMore = /\["(get|has|properties|id|within|distance)"/.test(text.replaceAll(first ?? '', ''));
  return first && !readsMore ? /** @type {string} */ (JSON.parse(first)[1]) : undefined;
}

/** @param {unknown} value */
export const usesZoom = (value) => JSON.stringify(value).includes('["zoom"]');

/**
 * Linear RGB, and alpha.
 * @param {string} name
 * @param {unknown} value A CSS colour, or what an expression gives.
 */
export function linearColor(name, value) {
  const color = typeof value === 'string' ? Color.parse(value) : value;
  if (!(color instanceof Color)) throw badArgument(name, 'must be a CSS colour');
  return color.rgb.map((c, i) => (i === 3 ? c : c <= 0.04045 ? c / 12.92 : Math.min(((c + 0.055) / 1.055) ** 2.4, 1)));
}

/** The type of each of a point's values. */
export const POINT_VALUES = {
  model: { type: 'string' },
  height: { type: 'number' },
  color: { type: 'color' },
  bearing: { type: 'number' },
};
