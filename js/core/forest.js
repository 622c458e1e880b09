import { fields, finite, json, merged, nothingElse, numbers, optionalNumbers } from './arguments.js';
import { badArgument } from './error.js';
import { hostPlanting } from './fields.js';
import { hostGroups, idList, idsBetween, readGroups, transformArrays } from './instances.js';
import { meshGround } from './mesh-ground.js';

/** @import { Asset } from './asset.js' */
/** @import { Core } from './core.js' */
/** @import { Running } from './task.js' */
/** @import * as T from './types.js' */

/**
 * Instances and their surroundings, whatever draws them. It sends a `statechange` event when `state` changes, an
 * `assetload` when a finer mip or a mesh has arrived, and an `asseterror` when one has not.
 */
export class Forest extends EventTarget {
  #core;

  /**
   * @internal
   * @param {Core} core
   */
  constructor(core) {
    super();
    this.#core = core;
    core.onChange = () => this.dispatchEvent(new Event('statechange'));
    core.dispatch = (event) => this.dispatchEvent(event);
  }

  /** While `'lost'`, `render` does nothing, and edits and `read` work. */
  get state() {
    return this.#core.state;
  }

  /** Frees everything and rejects pending tasks. It never destroys a device that was supplied. */
  dispose() {
    this.#core.dispose();
  }

  /**
   * Resolves once the fine mips and meshes that the views' last frames needed have arrived, as far as `maxAssetBytes`
   * has room. The next frame shows them. It rejects if one fails to load.
   */
  async settled() {
    await this.#core.residency.settled();
  }

  /**
   * How the assets stand against `maxAssetBytes`.
   * @returns {import('../wasm/birnam.js').ResidencyStats}
   */
  get residency() {
    return JSON.parse(this.#core.engine.residency());
  }

  /**
   * Makes every instance of one asset an instance of another, such as a fresh bake.
   * @param {Asset} from
   * @param {Asset} to
   */
  replaceAsset(from, to) {
    const core = this.#core;
    core.engine.replaceAsset(core.numberOf('from', from), core.numberOf('to', to));
  }

  // Instances

  /**
   * Fills a jittered grid, on its own ground or else the terrain. No two are nearer than 0.3 × spacing. Returns the ids.
   * @param {import('./placing-types.js').ScatterOptions & T.Task} options
   * @returns {Promise<Uint32Array>}
   */
  async scatter(options) {
    const core = this.#core;
    const { signal, onProgress, ...settings } = fields('options', options);
    /** @param {Running} task */
    const scatter = async (task) => {
      if (settings.area === undefined) finite('count', settings.count);
      // To the engine, an area with a count of 0 is one without a count.
      const given = settings.count === 0 ? { ...settings, area: undefined } : settings;
      const planting = hostPlanting(core, given, task.signal, true);
      const ended = new AbortController();
      const running = { ...task, signal: AbortSignal.any([task.signal, ended.signal]) };
      const scattering = core.engine.scatter(planting, running);
      const [ends] = await Promise.all([scattering, planting.coming]).finally(() => ended.abort());
      return idsBetween(ends);
    };
    return core.run({ signal, onProgress }, scatter);
  }

  /**
   * Adds an instance at each position, and returns their ids in the same order.
   * @param {Asset} asset
   * @param {T.Placements} placements
   * @returns {Uint32Array}
   */
  add(asset, placements) {
    const { engine } = this.#core;
    const { yaws, tints, ...transforms } = fields('placements', placements);
    const [positions, rotations, scales] = transformArrays(transforms, 'positions, rotations, yaws, scales and tints');
    const extras = [optionalNumbers('yaws', yaws), optionalNumbers('tints', tints)];
    const number = this.#core.numberOf('asset', asset);
    engine.checkInstances(numbers('positions', positions).length / 3);
    return idsBetween(engine.add(number, positions, rotations, scales, ...extras));
  }

  /**
   * Replaces the parts of their transforms that are given.
   * @param {T.Ids} ids
   * @param {Partial<Omit<T.Placements, 'tints'>>} transforms
   */
  update(ids, transforms) {
    const { yaws, ...rest } = fields('transforms', transforms);
    const arrays = transformArrays(rest, 'positions, rotations, yaws and scales');
    this.#core.engine.update(idList(ids), ...arrays, optionalNumbers('yaws', yaws));
  }

  /**
   * For each id, 1 if it is an instance of the scene now, and otherwise 0.
   * @param {T.Ids} ids
   * @returns {Uint8Array}
   */
  has(ids) {
    return this.#core.engine.has(idList(ids));
  }

  /**
   * The cells in which these instances were scattered, for the `erased` option of the same scatter.
   * @param {T.Ids} ids
   * @returns {Int32Array}
   */
  cellsOf(ids) {
    return this.#core.engine.cellsOf(idList(ids));
  }

  /** The covers that have not been disposed, oldest first. */
  get covers() {
    return [...this.#core.covers.values()];
  }

  /** @param {T.Ids} ids */
  remove(ids) {
    this.#core.engine.remove(idList(ids));
  }

  /** Removes every instance. Assets stay. */
  clear() {
    this.#core.engine.clear();
  }

  /**
   * @param {T.Ids} ids
   * @param {T.Numbers} tints Linear RGB multipliers from 0 to 2: three for them all, or three for each.
   */
  setTint(ids, tints) {
    this.#core.engine.setTint(idList(ids), numbers('tints', tints));
  }

  /**
   * Replaces the hue and keeps the light and dark, so that a legend can match it.
   * @param {T.Ids} ids
   * @param {T.Numbers} colors Linear RGB from 0 to 1: three for them all, or three for each.
   * @param {T.ColorOptions} [options]
   */
  setColor(ids, colors, options = {}) {
    this.#core.engine.setColor(idList(ids), numbers('colors', colors), json('options', options));
  }

  /**
   * Changes the flags that are given: `setFlags(ids, { hidden: true })`.
   * @param {T.Ids} ids
   * @param {T.Flags} flags
   */
  setFlags(ids, flags) {
    this.#core.engine.setFlags(idList(ids), json('flags', flags));
  }

  /**
   * Everything about these instances, or all, grouped by asset.
   * @param {T.Ids} [ids]
   * @returns {T.Group[]}
   */
  read(ids) {
    return readGroups(this.#core, ids === undefined ? undefined : idList(ids));
  }

  /**
   * Puts instances back exactly, with their ids, in place of any that have them now: all or nothing.
   * Many are prepared in slices, and then come at once.
   * @param {T.GroupInput[]} groups
   * @param {T.Task} [options]
   */
  async restore(groups, options = {}) {
    const core = this.#core;
    await core.run(fields('options', options), (task) => core.engine.restore(hostGroups(core, groups), task));
  }

  /**
   * The ids of the instances whose positions lie in a sphere. It costs in proportion to the region.
   * @param {{ center: T.Vec3, radius: number }} region
   * @returns {Uint32Array}
   */
  query(region) {
    const { center, radius, ...rest } = fields('region', region);
    nothingElse(rest, 'center and radius');
    if (typeof radius !== 'number') throw badArgument('radius', 'must be a number');
    return this.#core.engine.query(numbers('center', center), radius);
  }

  /** @returns {T.Bounds | null} A box around every stored instance, with some to spare. */
  get bounds() {
    const [x, y, z, ...max] = this.#core.engine.bounds();
    return max.length > 0 ? { min: [x, y, z], max: /** @type {T.Vec3} */ (max) } : null;
  }

  // Settings and surroundings

  /** @returns {T.Settings} */
  get settings() {
    return JSON.parse(this.#core.engine.settings());
  }

  /**
   * Changes the settings that are given.
   * @param {Partial<T.Settings>} options
   */
  configure(options) {
    const { engine } = this.#core;
    engine.configure(merged(engine.settings(), options));
  }

  /** @returns {T.Environment} */
  get environment() {
    return JSON.parse(this.#core.engine.environment());
  }

  /**
   * Changes the parts of the light and the weather that are given.
   * @param {Partial<T.Environment>} options
   */
  setEnvironment(options) {
    this.#core.surroundings.setEnvironment(options);
  }

  /**
   * Sets the ground that is drawn and that later scatters follow, or with `null` removes it.
   * @param {T.Terrain | null} terrain
   * @param {T.Task} [options]
   */
  async setTerrain(terrain, options = {}) {
    await this.#core.run(fields('options', options), (task) => this.#core.surroundings.setTerrain(terrain, task));
  }

  /**
   * The top of a mesh, as a raster for `ground`. By default it has 1025 samples along its longer side.
   * @param {import('./placing-types.js').GroundMesh} mesh
   * @param {{ spacing?: number }} [options]
   */
  groundOf(mesh, options = {}) {
    return meshGround(this.#core, mesh, options);
  }

  /**
   * The height of the terrain, or 0 without one.
   * @param {number} x
   * @param {number} z
   * @returns {number}
   */
  heightAt(x, z) {
    return this.#core.engine.heightAt(finite('x', x), finite('z', z));
  }

  /**
   * Sets the clock that the wind runs on. It stands still between calls.
   * @param {number} seconds
   */
  setTime(seconds) {
    this.#core.engine.setTime(finite('seconds', seconds));
  }
}
