// Checks the layer's options, and copies them. The engine checks the ranges of an area's numbers when it is planted.

import { fields, finite, nothingElse } from '../../core/arguments.js';
import { badArgument, BirnamError } from '../../core/error.js';
import { compileFilter, compileValue, linearColor, POINT_VALUES } from './expressions.js';

/** @import * as T from './types.js' */
/** @typedef {Required<T.LayerStyle>} Style */

/** The shaders tell this many `points` entries apart, by this stretch. `shaders/webgl/map/uniforms.wgsl` says how. */
export const [MAX_POINT_ENTRIES, ENTRY_STRETCH] = [15, 1 / 256];
/** Each is a cover, and is two for a moment when it changes. The engine holds 16. */
const MAX_AREAS = 8;
const MAX_MIN_PIXELS = 16;

/** @type {Style} */
export const DEFAULT_STYLE = { points: [], areas: [], sun: null, shade: 0.5, splatPixels: 18, meshSwitch: 2 };

/** @type {(name: string, value: unknown, min: number, max: number) => void} It may be absent. */
export function within(name, value, min, max) {
  if (value === undefined) return;
  if (finite(name, value) < min || Number(value) > max) throw badArgument(name, `must be from ${min} to ${max}`);
}

/** @type {(name: string, value: object, known: string[]) => void} */
function only(name, value, known) {
  const unknown = Object.entries(fields(name, value)).filter(([key]) => !known.includes(key));
  nothingElse(Object.fromEntries(unknown.map(([key, field]) => [`${name}.${key}`, field])), known.join(', '));
}

/** @type {<Item>(name: string, list: Item[], max: number, check: (name: string, item: Item) => void) => void} */
function each(name, list, max, check) {
  if (!Array.isArray(list)) throw badArgument(name, 'must be an array');
  if (list.length > max) throw new BirnamError('limit-exceeded', `\`${name}\` holds more than ${max} entries.`);
  list.forEach((item, index) => check(`${name}[${index}]`, item));
}

/** @type {(name: string, range: unknown) => void} It may be absent. */
function checkRange(name, range) {
  if (range === undefined) return;
  if (!(Array.isArray(range) && range.length === 2 && finite(name, range[0]) <= finite(name, range[1])))
    throw badArgument(name, 'must be a minimum and a maximum');
}

/** @type {(name: string, selection: Partial<T.Selection>, others: string[]) => { needGeometry: boolean }} */
function checkSelection(name, selection, others) {
  only(name, selection, ['source', 'source-layer', 'filter', ...others]);
  if (typeof selection.source !== 'string')
    throw badArgument(`${name}.source`, "must be the id of one of the map's sources");
  if (!['string', 'undefined'].includes(typeof selection['source-layer']))
    throw badArgument(`${name}.source-layer`, 'must be a string');
  return compileFilter(`${name}.filter`, selection.filter);
}

/** @type {(name: string, model: unknown, models: string[]) => void} */
function checkModel(name, model, models) {
  if (!models.includes(/** @type {string} */ (model))) throw badArgument(name, `must be one of ${models.join(', ')}`);
}

/** @type {(name: string, points: T.PointOptions, models: string[]) => void} */
function checkPoints(name, points, models) {
  checkSelection(name, points, ['model', 'height', 'color', 'colorPart', 'bearing', 'minPixels']);
  for (const [key, spec] of Object.entries(POINT_VALUES)) compileValue(`${name}.${key}`, Object(points)[key], spec);
  if (typeof points.model === 'string') checkModel(`${name}.model`, points.model, models);
  if (typeof points.height === 'number') within(`${name}.height`, points.height, 0.01, 10_000);
  if (![undefined, 'all', 'leaves'].includes(points.colorPart))
    throw badArgument(`${name}.colorPart`, "must be 'all' or 'leaves'");
  within(`${name}.minPixels`, points.minPixels, 0, MAX_MIN_PIXELS);
}

/** @type {(name: string, area: T.AreaOptions, models: string[]) => void} */
function checkArea(name, area, models) {
  /** @type {typeof checkSelection} */
  const checkShapes = (name, selection, others) => {
    const filter = checkSelection(name, selection, others);
    if (filter.needGeometry)
      throw badArgument(`${name}.filter`, 'cannot use `within` or `distance`, which are for points');
    return filter;
  };
  checkShapes(name, area, ['spacing', 'rules', 'exclude', 'seed', 'density', 'clearings', 'patchSize', 'tint']);
  within(`${name}.spacing`, area.spacing, 1, 100);
  if (area.rules?.length === 0) throw badArgument(`${name}.rules`, 'must hold a rule, or be left out');
  each(`${name}.rules`, area.rules ?? [], 64, (name, rule) => {
    only(name, rule, ['model', 'height', 'altitude', 'slope', 'weight', 'patchiness', 'stand', 'shrink']);
    checkModel(`${name}.model`, rule.model, models);
    if (typeof rule.height !== 'number') checkRange(`${name}.height`, rule.height);
    for (const height of [rule.height].flat()) within(`${name}.height`, height, 0.01, 10_000);
    checkRange(`${name}.altitude`, rule.altitude);
    checkRange(`${name}.slope`, rule.slope);
    for (const slope of rule.slope ?? []) within(`${name}.slope`, slope, 0, 90);
  });
  each(`${name}.exclude`, area.exclude ?? [], 64, (name, exclusion) => {
    checkShapes(name, { source: area.source, ...fields(name, exclusion) }, ['width']);
    compileValue(`${name}.width`, exclusion.width, { type: 'number' });
  });
}

/** @param {T.Sun} sun */
function checkSun(sun) {
  only('sun', sun, ['azimuth', 'elevation', 'color', 'intensity', 'ambient']);
  finite('sun.azimuth', sun.azimuth);
  within('sun.elevation', finite('sun.elevation', sun.elevation), -90, 90);
  linearColor('sun.color', sun.color ?? 'white');
  within('sun.intensity', sun.intensity, 0, 100);
  within('sun.ambient', sun.ambient, 0, 100);
}

/**
 * A style with the given fields replaced.
 * @param {Style} current
 * @param {T.LayerStyle} changes
 * @param {string[]} models
 * @returns {Style}
 */
export function changedStyle(current, changes, models) {
  const { points, areas, sun, shade, splatPixels, meshSwitch, ...rest } = {
    ...current,
    ...JSON.parse(JSON.stringify(fields('options', changes))),
  };
  nothingElse(
    rest,
    'points, areas, sun, shade, splatPixels and meshSwitch, and in the constructor id, models, minzoom, maxzoom, maxGpuBytes and maxAssetBytes',
  );
  each('points', changes.points ?? points, MAX_POINT_ENTRIES, (name, entry) => checkPoints(name, entry, models));
  each('areas', changes.areas ?? areas, MAX_AREAS, (name, entry) => checkArea(name, entry, models));
  if (sun !== null) checkSun(sun);
  within('shade', shade, 0, 1);
  within('splatPixels', splatPixels, 1, 64);
  within('meshSwitch', meshSwitch, 0.1, 100);
  return { points, areas, sun, shade, splatPixels, meshSwitch };
}
