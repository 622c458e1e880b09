// One entry of `points`: the points of a GeoJSON source, or of the vector tiles in view, kept up to date in slices.

import { runTask } from '../../core/task.js';
import { compileFilter, compileValue, decidingProperty, POINT_VALUES, usesZoom } from './expressions.js';
import { featureId, simpleGeometries } from './features.js';
import { isTileWithin, mercatorX, mercatorY } from './mercator.js';
import { MAX_BATCH_POINTS, PointBatch } from './point-batch.js';

/** @import { Running } from '../../core/task.js' */
/** @import { Feature } from './features.js' */
/** @import { TileId } from './mercator.js' */
/** @import { PointRules } from './point-batch.js' */
/** @import { Context, Tree } from './scene.js' */
/** @import { Query } from './sources.js' */
/** @import { PointOptions } from './types.js' */
/** @import { MapView } from './view.js' */

/**
 * @typedef {object} Part A tile, or a GeoJSON source as the tile of zoom 0.
 * @property {TileId} tile
 * @property {Query} query
 * @property {PointBatch[]} [batches] Absent while it loads.
 * @property {boolean} isWanted
 * @property {number} [retryTime] Set once it has failed.
 */

/** A batch's points lie in one tile of this zoom, which is about 2 km wide. */
const BATCH_ZOOM = 14;
/** A vector tile is split once it would be wider than this many CSS pixels, as the map's own are. */
const MAX_TILE_PIXELS = 1024;
const MAX_TILES = 48;
const RETRY_MS = 5000;
/** A long job shows its progress this often. */
const REPAINT_MS = 250;

/** @type {(a: TileId, b: TileId) => boolean} */
const overlap = (a, b) => (a.z > b.z ? overlap(b, a) : b.x >> (b.z - a.z) === a.x && b.y >> (b.z - a.z) === a.y);

export class Points {
  #context;
  #entry;
  /** @type {Map<string, Part>} By its source's key and its tile. */
  #parts = new Map();
  /** @type {PointRules | undefined} */
  #rules;
  /** Each rises when its key changes. */
  #versions = { values: 0, filter: 0 };
  #keys = { values: '', filter: '' };
  #eye = [0, 0, 0];
  #isWorking = false;

  /**
   * @param {Context} context
   * @param {PointOptions} options
   * @param {number} index In `points`.
   */
  constructor(context, options, index) {
    this.#context = context;
    this.options = options;
    this.#entry = index + 1;
  }

  get isBusy() {
    return this.#isWorking || [...this.#parts.values()].some((part) => !part.batches);
  }

  /**
   * Follows the options, the source, the terrain and the camera.
   * @param {MapView} view
   */
  update(view) {
    const query = this.#context.sources.query(this.options);
    if (query)
      this.#want(query, query.source.type === 'vector' ? this.#tilesInView(query, view) : [{ z: 0, x: 0, y: 0 }]);
    this.#eye = view.eye;
    this.restyle(view);
  }

  /**
   * Follows the options.
   * @param {MapView} view
   */
  restyle({ zoom, scale }) {
    const { filter, model, height, color, colorPart, bearing } = this.options;
    const globals = { zoom: Math.floor(zoom) };
    const given = { filter: [filter], values: [model, height, color, colorPart, bearing, scale] };
    for (const kind of /** @type {const} */ (['filter', 'values'])) {
      const key = JSON.stringify([given[kind], usesZoom(given[kind]) && globals]);
      if (key === this.#keys[kind]) continue;
      [this.#keys[kind], this.#rules] = [key, undefined];
      this.#versions[kind]++;
    }
    const name = `points[${this.#entry - 1}]`;
    this.#rules ??= {
      ...{ entry: this.#entry, scale, globals, colorPart, filter: compileFilter(`${name}.filter`, filter) },
      filterProperty: decidingProperty(filter),
      values: Object(
        Object.fromEntries(
          Object.entries(POINT_VALUES).map(([key, spec]) => [
            key,
            compileValue(`${name}.${key}`, Object(this.options)[key], spec),
          ]),
        ),
      ),
      stateOf: (feature) => this.#context.states.find(this.#sourceName, feature),
    };
    this.#work();
  }

  /**
   * Places the points of a feature again, after its state has changed.
   * @param {{ source: string, sourceLayer?: string }} name
   * @param {(feature: Feature) => boolean} matches
   */
  refresh({ source, sourceLayer }, matches) {
    const own = this.#sourceName();
    if (source !== own.source || sourceLayer !== own.sourceLayer) return;
    for (const batch of this.#batches()) {
      const indices = batch.features.some(matches)
        ? [...batch.features.keys()].filter((i) => matches(batch.features[i]))
        : [];
      if (indices.length === 0) continue;
      batch.remove(indices);
      batch.filter(/** @type {PointRules} */ (this.#rules));
    }
  }

  /**
   * The tree of a pick, if it is one of these.
   * @param {{ id?: number }} hit
   * @returns {Tree | undefined}
   */
  treeOf({ id = -1 }) {
    for (const { query, batches = [] } of this.#parts.values()) {
      const batch = batches.find(({ ids }) => ids.includes(id));
      if (batch) return { query, feature: batch.features[batch.ids.indexOf(id)] };
    }
    return undefined;
  }

  dispose() {
    this.#batches().forEach((batch) => batch.remove());
    this.#parts.clear();
  }

  /** A GeoJSON source has no layer, whatever the options say. */
  #sourceName = () => {
    const [part] = this.#parts.values();
    return { source: this.options.source, sourceLayer: part?.query.layer };
  };

  #batches() {
    return [...this.#parts.values()].flatMap((part) => part.batches ?? []);
  }

  /**
   * @param {Query} query
   * @param {MapView} view
   */
  #tilesInView({ source: { minzoom, maxzoom, bounds } }, view) {
    const grid = {
      size: view.scale / 2 ** maxzoom,
      levels: maxzoom + 1,
      maxPixels: MAX_TILE_PIXELS,
      maxTiles: MAX_TILES,
    };
    const tiles = view
      .tiles(grid, this.#context.terrain.range)
      .map(({ level, x, y }) => ({ z: maxzoom - level, x, y }));
    return tiles.filter((tile) => tile.z >= minzoom && isTileWithin(tile, bounds));
  }

  /**
   * @param {Query} query
   * @param {TileId[]} tiles
   */
  #want(query, tiles) {
    for (const part of this.#parts.values()) part.isWanted = false;
    for (const tile of tiles) {
      const key = `${query.source.key} ${query.layer} ${tile.z}/${tile.x}/${tile.y}`;
      const known = this.#parts.get(key);
      const part = known && performance.now() < (known.retryTime ?? Infinity) ? known : { tile, query, isWanted: true };
      part.isWanted = true;
      this.#parts.set(key, part);
      if (part !== known) this.#load(part);
    }
  }

  /** @param {Part} part */
  async #load(part) {
    const { sources, signal, fail } = this.#context;
    const { query, tile } = part;
    /** @type {Map<number, PointBatch>} Those that are being filled, by tile. */
    const open = new Map();
    /** @type {PointBatch[]} */
    const batches = [];
    /** @type {(feature: Feature, x: number, y: number) => void} */
    const push = (feature, x, y) => {
      const key = Math.floor(x * 2 ** BATCH_ZOOM) + 2 ** BATCH_ZOOM * Math.floor(y * 2 ** BATCH_ZOOM);
      let batch = open.get(key);
      if (!batch || batch.ids.length === MAX_BATCH_POINTS)
        open.set(key, (batch = batches[batches.length] = new PointBatch(this.#context)));
      batch.push(feature, x, y);
    };
    try {
      if (query.source.type === 'vector') {
        const { features, places } = await sources.run((jobs) => jobs.pointsOf(query, tile));
        features.forEach((feature, i) => push(feature, places[2 * i], places[2 * i + 1]));
      } else await runTask(signal, {}, (task) => this.#readGeoJson(query, push, task));
    } catch (error) {
      part.retryTime = performance.now() + RETRY_MS;
      fail(error);
    }
    part.batches = batches;
    this.#work();
    this.#context.repaint();
  }

  /**
   * @param {Query} query
   * @param {(feature: Feature, x: number, y: number) => void} push
   * @param {Running} task
   */
  async #readGeoJson(query, push, task) {
    const { sources, warn } = this.#context;
    const all = await sources.features(query.source.id);
    let count = 0;
    for (const [index, given] of all.entries()) {
      /** @type {Feature} */
      const feature = { type: 1, id: featureId(query, given, index), properties: given.properties ?? {} };
      for (const { type, coordinates } of simpleGeometries(given.geometry)) {
        for (const [lng, lat] of type === 'Point' ? [coordinates] : type === 'MultiPoint' ? coordinates : []) {
          const [x, y] = [mercatorX(lng), mercatorY(lat)];
          if (Number.isFinite(x) && Math.abs(lat) < 90 && y >= 0 && y <= 1) push(feature, x - Math.floor(x), y);
          else
            warn(
              `Some points of "${query.source.id}" are not a longitude and a latitude on the map, and are left out.`,
            );
          count++;
        }
      }
      if (index % 256 === 0 && task.isPauseDue()) await task.pause().then(() => task.signal.throwIfAborted());
    }
    if (count === 0 && all.length > 0)
      warn(`The source "${query.source.id}" has no points. To fill polygons, use \`areas\`.`);
  }

  /** Does one batch's worth of what is left to do. Returns whether that changed the picture, or nothing if all is done. */
  #step() {
    const [rules, { terrain }] = [/** @type {PointRules} */ (this.#rules), this.#context];
    const [latest, parts] = [{ ...this.#versions, terrain: terrain.revision }, [...this.#parts.values()]];
    const isStyled = (/** @type {PointBatch} */ { versions }) =>
      versions.values === latest.values && versions.filter === latest.filter;
    // A part that is no longer wanted stays until those that replace it are drawn.
    const coming = parts.filter((part) => part.isWanted && !part.batches?.every(isStyled));
    for (const [key, part] of this.#parts) {
      if (part.isWanted || coming.some(({ tile }) => overlap(tile, part.tile))) continue;
      part.batches?.pop()?.remove();
      if (!part.batches?.length) this.#parts.delete(key);
      return true;
    }
    const unstyled = coming.find((part) => part.batches)?.batches?.find((batch) => !isStyled(batch));
    if (unstyled) {
      const isNew = unstyled.versions.values !== latest.values;
      if (isNew) unstyled.remove();
      unstyled.versions = { ...latest, terrain: isNew ? latest.terrain : unstyled.versions.terrain };
      unstyled.filter(rules);
      return true;
    }
    for (const { batches = [] } of parts.filter((part) => part.isWanted)) {
      const moved = batches.find(({ versions }) => versions.terrain !== latest.terrain);
      if (!moved) continue;
      moved.versions.terrain = latest.terrain;
      return moved.followTerrain(rules, this.#eye);
    }
    return undefined;
  }

  async #work() {
    if (this.#isWorking) return;
    const { signal, repaint, fail } = this.#context;
    this.#isWorking = true;
    let [hasChanged, paintTime] = [false, performance.now()];
    /** @param {Running} task */
    const work = async (task) => {
      // This may be called within the map's frame, which must not wait for it.
      await task.pause();
      for (let changed; !signal.aborted && (changed = this.#step()) !== undefined;) {
        hasChanged ||= changed;
        if (hasChanged && performance.now() - paintTime > REPAINT_MS) [paintTime] = [performance.now(), repaint()];
        if (task.isPauseDue()) await task.pause();
      }
      this.#isWorking = false;
    };
    await runTask(signal, {}, work).catch((error) => ((this.#isWorking = false), fail(error)));
    if (hasChanged) repaint();
    else this.#context.onIdle();
  }
}
