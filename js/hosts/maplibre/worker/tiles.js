// A source's features as shapes and points, from the tiles that the page fetches.

import { VectorTile } from '@mapbox/vector-tile';
import { PbfReader } from 'pbf';
import { compileFilter, compileValue } from '../expressions.js';
import { featureId, simpleGeometries } from '../features.js';
import { isTileWithin, mercatorX, mercatorY } from '../mercator.js';

/** @import { Feature } from '../features.js' */
/** @import { TileId } from '../mercator.js' */
/** @import { Query, SourceInfo } from '../sources.js' */

/** @typedef {(source: string, tile?: TileId) => Promise<any>} Load Gives a tile's bytes or null, or a GeoJSON source's features. */

/**
 * @typedef {object} Shape
 * @property {Feature} feature
 * @property {Float64Array[]} paths Mercator's x and y in turn.
 * @property {number[]} box The minimum x and y, and the maximum.
 * @property {number} width In metres.
 * @property {TileId} [tile] The vector tile that it comes from, and may reach beyond.
 */

/** A wood's tile that would need more of a source's than this is left empty. It is then far below the source's `minzoom`. */
const MAX_TILES_PER_SQUARE = 36;
/** Of a line, or of the margin around a polygon's outline, in metres. */
const DEFAULT_WIDTH = 4;

/** @type {Load} */
let load;

/** @param {Load} loader */
export function setLoader(loader) {
  load = loader;
}

/**
 * A cache of the most recently used results. A failure is not remembered.
 * @param {number} capacity
 */
export function recentResults(capacity) {
  /** @type {Map<string, Promise<any>>} */
  const results = new Map();
  /** @type {<T>(key: unknown[], make: () => Promise<T>) => Promise<T>} */
  return (parts, make) => {
    const key = JSON.stringify(parts);
    const result = results.get(key) ?? make();
    results.delete(key);
    results.set(key, result);
    result.catch(() => results.delete(key));
    if (results.size > capacity) results.delete(String(results.keys().next().value));
    return result;
  };
}

const [recentTiles, recentShapes] = [recentResults(64), recentResults(96)];

/** @type {(source: SourceInfo, tile: TileId) => Promise<any>} */
export const loadTile = async (source, tile) => (isTileWithin(tile, source.bounds) ? load(source.id, tile) : null);

/**
 * The tiles that cover a square, at the zoom nearest to the one that is wanted.
 * @param {SourceInfo} source
 * @param {{ x: number, y: number, width: number }} square
 * @param {number} zoom
 * @returns {TileId[]}
 */
export function tilesOver({ minzoom, maxzoom }, { x, y, width }, zoom) {
  const z = Math.max(Math.min(zoom, maxzoom), minzoom);
  const [west, north, east, south] = [x, y, x + width, y + width].map((along) => Math.floor(along * 2 ** z));
  const [columns, rows] = [east - west + 1, south - north + 1];
  const length = columns * rows > MAX_TILES_PER_SQUARE ? 0 : columns * rows;
  return Array.from({ length }, (_, i) => ({ z, x: west + (i % columns), y: north + Math.floor(i / columns) }));
}

/**
 * The features of a vector tile's layer, each with a function that gives its paths.
 * @param {Query} query
 * @param {TileId} tile
 */
async function vectorFeatures(query, tile) {
  const decoded = await recentTiles([query.source.key, tile], async () => {
    const bytes = await loadTile(query.source, tile);
    try {
      return bytes && new VectorTile(new PbfReader(bytes));
    } catch (cause) {
      throw new Error(`Tile ${tile.z}/${tile.x}/${tile.y} of "${query.source.id}" is not a vector tile (${cause}).`, {
        cause,
      });
    }
  });
  /** @type {import('@mapbox/vector-tile').VectorTileLayer | undefined} */
  const layer = decoded?.layers[String(query.layer)];
  return Array.from({ length: layer?.length ?? 0 }, (_, index) => {
    const found = /** @type {NonNullable<typeof layer>} */ (layer).feature(index);
    const feature = /** @type {Feature} */ ({
      type: found.type,
      id: featureId(query, found, index),
      properties: found.properties,
    });
    const place = (/** @type {{ x: number, y: number }} */ { x, y }) => [
      (tile.x + x / found.extent) / 2 ** tile.z,
      (tile.y + y / found.extent) / 2 ** tile.z,
    ];
    return { feature, paths: () => found.loadGeometry().map((path) => Float64Array.from(path.flatMap(place))) };
  });
}

/**
 * The same for a GeoJSON source. Each polygon of a feature comes by itself, since they may overlap.
 * @param {Query} query
 */
async function geoJsonFeatures(query) {
  /** @type {GeoJSON.Feature[]} */
  const features = await recentTiles([query.source.key], () => load(query.source.id));
  const project = (/** @type {number[][]} */ path) =>
    Float64Array.from(path.flatMap(([lng, lat]) => [mercatorX(lng), mercatorY(lat)]));
  return features.flatMap((given, index) =>
    simpleGeometries(given.geometry).flatMap(({ type: name, coordinates }) => {
      const type = name.endsWith('Point') ? 1 : name.endsWith('String') ? 2 : 3;
      const feature = /** @type {Feature} */ ({
        type,
        id: featureId(query, given, index),
        properties: given.properties ?? {},
      });
      /** @type {any[]} */
      const parts = name.startsWith('Multi') ? coordinates : [coordinates];
      return parts.map((part) => ({
        feature,
        paths: () => (type === 1 ? [[part]] : type === 2 ? [part] : part).map(project),
      }));
    }),
  );
}

/**
 * The shapes that pass a query's filter, in and around a square.
 * @param {Query} query
 * @param {{ x: number, y: number, width: number }} square
 * @param {number} zoom
 * @returns {Promise<Shape[]>}
 */
export async function shapesNear(query, square, zoom) {
  const shapesOf = (/** @type {TileId | undefined} */ tile) =>
    recentShapes([query, tile], async () => {
      const [{ filter }, globals] = [compileFilter('filter', query.filter), { zoom: tile?.z ?? query.source.maxzoom }];
      const widthOf = compileValue('width', query.width, { type: 'number' });
      const all = await (tile ? vectorFeatures(query, tile) : geoJsonFeatures(query));
      return all
        .filter(({ feature }) => filter(globals, feature))
        .map(({ feature, paths }) => ({
          ...shape(feature, paths()),
          tile,
          width: widthOf(globals, feature) ?? DEFAULT_WIDTH,
        }));
    });
  if (query.source.type === 'geojson') return shapesOf(undefined);
  return (await Promise.all(tilesOver(query.source, square, zoom).map(shapesOf))).flat();
}

/** @type {(feature: Feature, paths: Float64Array[]) => Pick<Shape, 'feature' | 'paths' | 'box'>} */
function shape(feature, paths) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (const path of paths) {
    path.forEach((along, i) => {
      box[i % 2] = Math.min(box[i % 2], along);
      box[2 + (i % 2)] = Math.max(box[2 + (i % 2)], along);
    });
  }
  return { feature, paths, box };
}

/**
 * A vector tile's points, without those in its buffer, which its neighbours also have.
 * @param {Query} query
 * @param {TileId} tile
 * @returns {Promise<{ features: Feature[], places: number[] }>} `places` has Mercator's x and y for each.
 */
export async function pointsOf(query, tile) {
  const points = (await vectorFeatures(query, tile))
    .filter(({ feature }) => feature.type === 1)
    .flatMap(({ feature, paths }) => paths().map(([x, y]) => ({ feature, x, y })))
    .filter(({ x, y }) => Math.floor(x * 2 ** tile.z) === tile.x && Math.floor(y * 2 ** tile.z) === tile.y);
  return { features: points.map(({ feature }) => feature), places: points.flatMap(({ x, y }) => [x, y]) };
}
