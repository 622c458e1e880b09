// One entry of `areas`: a cover, whose tiles the worker makes from the map's polygons and its DEM.

import { CHOOSE } from '../../core/tiles.js';
import { albedoOf } from './light.js';
import { MASK_CELLS, MASK_CELLS_PER_TREE } from './wood-tiles.js';

/** @import { Cover } from '../../core/cover.js' */
/** @import { Context } from './scene.js' */
/** @import { AreaOptions, AreaRule, FeatureState } from './types.js' */
/** @import { MapView, SeenTile } from './view.js' */

/** A tile is split once a cell of its mask would be wider than this many CSS pixels. */
const MAX_MASK_CELL_PIXELS = 2.5;
/** Each takes about 1 MB. Those that are out of view are kept until their slots are needed. */
const [MAX_TILES, MAX_SEEN_TILES] = [64, 52];
/** In metres. The coarsest tiles are at least a quarter as wide. */
const REACH = 400_000;
/** With both its rasters, a tile is not resampled. */
const EMPTY_TILE = { ground: { values: [NaN, NaN, NaN, NaN], columns: 2 }, mask: { values: [0, 0, 0, 0], columns: 2 } };
const RADIANS = Math.PI / 180;

let lastJob = 0;

/** A cover, and the data that it is planted from. Any change to either makes a new one. */
class Wood {
  /** @type {Cover | undefined} */
  cover;
  /** @type {SeenTile[]} */
  seen = [];
  /** @type {Set<string>} The tiles that have been asked for, and have not yet come. */
  #loading = new Set();
  #isStarting = true;
  #hasAsked = false;
  #lifetime = new AbortController();
  /** @type {Map<string, { id: number, state: FeatureState }>} The trees that have a state, by cell. They are stored instances. */
  taken = new Map();

  /**
   * @param {Context} context
   * @param {AreaOptions} options
   * @param {Parameters<import('./worker/main.js').Jobs['woodTile']>[2]} data
   * @param {number} scale
   */
  constructor(context, options, data, scale) {
    this.context = context;
    this.data = data;
    this.scale = scale;
    this.size = ((options.spacing ?? 6) * MASK_CELLS) / MASK_CELLS_PER_TREE;
    this.levels = 1 + Math.ceil(Math.log2(REACH / 4 / this.size));
    this.#start(options)
      .catch(context.fail)
      .finally(() => ((this.#isStarting = false), context.repaint()));
  }

  get isBusy() {
    return this.#isStarting || (Boolean(this.cover) && !this.#hasAsked) || this.#loading.size > 0;
  }

  /** @param {SeenTile} tile */
  square({ level, x, y }) {
    const width = (this.size * 2 ** level) / this.scale;
    return { x: x * width, y: y * width, width, isFinest: level === 0 };
  }

  dispose() {
    this.#lifetime.abort();
    this.cover?.dispose();
    const { birnam } = this.context;
    if (birnam.state !== 'disposed') birnam.remove([...this.taken.values()].map(({ id }) => id));
  }

  /** @param {AreaOptions} options */
  async #start({ spacing = 6, rules: given, seed, density, clearings, patchSize, tint = 0.5 }) {
    const [{ birnam, models, repaint, fail }, { signal }] = [this.context, this.#lifetime];
    const rules = given ?? [...models.keys()].map((model) => ({ model }));
    const arrive = (/** @type {any} */ event) => {
      const { cover, tile, error } = event;
      if (cover !== this.cover) return;
      this.#loading.delete(`${tile.x} ${tile.z} ${tile.level}`);
      event.preventDefault();
      if (error) fail(error);
      else repaint();
    };
    for (const event of ['tileload', 'tileerror']) birnam.addEventListener(event, arrive, { signal });
    const choose = () => {
      this.#hasAsked = true;
      return Int32Array.from(this.seen.flatMap(({ x, y, level }) => [x, y, level]));
    };
    const tiles = { size: this.size, levels: this.levels, maxTiles: MAX_TILES, load: this.#load, [CHOOSE]: choose };
    this.cover = await birnam.cover({
      ...{ spacing, seed, density, clearings, patchSize, tint, tiles, signal, reach: REACH },
      assets: rules.map(({ model }) => Object(models.get(model)).asset),
      rules: rules.map((rule) => this.#scatterRule(rule)),
    });
  }

  /**
   * The cover's ground is exaggerated, so its rules' heights and slopes are too.
   * @param {AreaRule} rule
   */
  #scatterRule({ model, height, altitude, slope, ...rest }) {
    const [own, { exaggeration }] = [Object(this.context.models.get(model)).height, this.data];
    const heights = typeof height === 'number' ? [height, height] : (height ?? [0.8 * own, 1.2 * own]);
    this.context.tallest = Math.max(this.context.tallest, heights[1]);
    /** @type {(range: number[] | undefined, change: (value: number) => number) => any} */
    const onTerrain = (range, change) => (exaggeration > 0 ? range?.map(change) : undefined);
    return {
      ...rest,
      scale: /** @type {[number, number]} */ (heights.map((metres) => metres / own)),
      altitude: onTerrain(altitude, (metres) => metres * exaggeration),
      slope: onTerrain(slope, (angle) =>
        angle === 90 ? 90 : Math.atan(Math.tan(angle * RADIANS) * exaggeration) / RADIANS,
      ),
    };
  }

  /** @type {(x: number, y: number, level: number, request: { signal: AbortSignal }) => Promise<any>} */
  #load = (x, y, level, { signal }) => {
    const [{ sources }, job, key] = [this.context, ++lastJob, `${x} ${y} ${level}`];
    this.#loading.add(key);
    signal.addEventListener('abort', () => {
      this.#loading.delete(key);
      sources.run((jobs) => jobs.cancel(job)).catch(() => {});
    });
    return sources
      .run((jobs) => jobs.woodTile(job, this.square({ level, x, y, distance: 0 }), this.data))
      .then((tile) => tile ?? EMPTY_TILE);
  };
}

export class Woods {
  #context;
  #key = '';
  /** @type {Wood | undefined} */
  #current;
  /** @type {Wood | undefined} It is drawn until the current one's tiles have come. */
  #previous;

  /**
   * @param {Context} context
   * @param {AreaOptions} options
   */
  constructor(context, options) {
    this.#context = context;
    this.options = options;
  }

  get isBusy() {
    return Boolean(this.#previous || this.#current?.isBusy);
  }

  /**
   * Follows the options, the sources, the terrain and the camera.
   * @param {MapView} view
   * @param {boolean} isShown
   */
  update(view, isShown) {
    const [{ map, sources, terrain, repaint }, { options }] = [this.#context, this];
    const [woods, ...exclude] = [options, ...(options.exclude ?? [])].map((it) =>
      sources.query({ ...it, source: it.source ?? options.source }),
    );
    const demId = terrain.exaggeration > 0 ? map.getTerrain()?.source : undefined;
    const data = /** @type {Wood['data']} */ ({
      woods,
      exclude,
      dem: demId && sources.info(demId),
      exaggeration: terrain.exaggeration,
    });
    const key = JSON.stringify([options, data, view.scale]);
    if (key !== this.#key && woods && exclude.every(Boolean) && (data.dem || !demId)) {
      // The last wood that loaded in full stays for now, unless it is at another scale, and so in the wrong place.
      const shown = this.#previous ?? this.#current;
      const kept = shown?.scale === view.scale ? shown : undefined;
      for (const wood of [this.#previous, this.#current]) if (wood !== kept) wood?.dispose();
      kept?.seen.splice(0);
      [this.#key, this.#previous, this.#current] = [key, kept, new Wood(this.#context, options, data, view.scale)];
    }
    const wood = this.#current;
    if (!wood) return;
    if (this.#previous && !wood.isBusy && this.#context.isPlanted()) {
      this.#previous.dispose();
      this.#previous = undefined;
    }
    if (this.#previous && !wood.isBusy) repaint();
    const grid = {
      size: wood.size,
      levels: wood.levels,
      maxPixels: MASK_CELLS * MAX_MASK_CELL_PIXELS,
      maxTiles: MAX_SEEN_TILES,
    };
    wood.seen = isShown ? view.tiles(grid, terrain.range) : [];
  }

  /**
   * The tree of a pick, if it is one of these.
   * @param {{ id?: number, cover?: Cover, cell?: [number, number], base: number[] }} hit
   * @returns {Promise<import('./scene.js').Tree | undefined>}
   */
  async treeOf({ id, cover, cell, base: [x, , z] }) {
    const [wood, { sources }] = [this.#current, this.#context];
    const name = cell ? String(cell) : [...(wood?.taken ?? [])].find(([, tree]) => tree.id === id)?.[0];
    if (!wood?.cover || !name || (cover && cover !== wood.cover)) return undefined;
    const holds = (/** @type {SeenTile} */ it) =>
      [x, z].map((at) => Math.floor(at / wood.size / 2 ** it.level)).join() === `${it.x},${it.y}`;
    const square = wood.square(wood.seen.find(holds) ?? { level: 0, x: 0, y: 0, distance: 0 });
    const feature = await sources.run((jobs) =>
      jobs.shapeAt(square, wood.data.woods, [x / wood.scale, z / wood.scale]),
    );
    return {
      query: wood.data.woods,
      feature: feature ?? { type: 3, properties: {} },
      getState: () => wood.taken.get(name)?.state ?? {},
      setState: (state) => wood === this.#current && this.#setState(wood, name, state),
    };
  }

  /**
   * A cover's trees cannot be coloured, so one that gets a state becomes a stored instance.
   * @param {Wood} wood
   * @param {string} cell
   * @param {FeatureState} state
   */
  #setState(wood, cell, state) {
    const { birnam, repaint } = this.#context;
    const id =
      wood.taken.get(cell)?.id ?? wood.cover?.take(/** @type {any} */ ({ cell: cell.split(',').map(Number) }))[0];
    if (id === undefined) return;
    wood.taken.set(cell, { id, state });
    birnam.setFlags(id, { selected: Boolean(state.selected), hidden: Boolean(state.hidden) });
    const { albedo, mix } = albedoOf(state.color ?? 'transparent');
    birnam.setColor(id, albedo, { mix });
    repaint();
  }

  dispose() {
    for (const wood of [this.#previous, this.#current]) wood?.dispose();
    [this.#key, this.#previous, this.#current] = ['', undefined, undefined];
  }
}
