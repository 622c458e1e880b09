import { fields, finite, json, merged, nothingElse, numbers, wholeNumbers } from './arguments.js';
import { buildModel } from './arrays.js';
import { Core, createCore } from './core.js';
import { growModel } from './decode.js';
import { checkDevice, findAdapter, reportFailedRecovery } from './device.js';
import { badArgument } from './error.js';
import { loadModel, loadModels } from './importing.js';
import { flagMasks, groupHandles, idsBetween, takeGroup, transformArrays } from './instances.js';
import { Model, modelHandle } from './model.js';
import { bakeThroughCache, loadAsset } from './saving.js';
import { Surroundings } from './surroundings.js';
import { View } from './view.js';

/** @import { Asset } from './asset.js' */
/** @import { Source } from './sources.js' */
/** @import { Running } from './task.js' */
/** @import * as I from './import-types.js' */
/** @import * as M from './measure-types.js' */
/** @import * as T from './types.js' */

/**
 * A scene of impostors and the means to draw it. It sends a `statechange` event when `state` changes, and a
 * `recoveryfailed` `ErrorEvent` when it gives up replacing a lost device.
 */
export class Birnam extends EventTarget {
  #core;
  #view;
  #surroundings;

  /**
   * @internal
   * @param {Core} core
   */
  constructor(core) {
    super();
    if (!(core instanceof Core)) throw badArgument('new Birnam', 'cannot be called. Await Birnam.create');
    this.#core = core;
    this.#view = new View(core, 0);
    this.#surroundings = new Surroundings(core);
    core.onChange = () => this.dispatchEvent(new Event('statechange'));
    core.onFailure = (error) => reportFailedRecovery(this, error);
  }

  /** Whether this browser has WebGPU and a GPU for it. */
  static async isSupported() {
    return findAdapter().then(Boolean, () => false);
  }

  /**
   * Without a canvas it renders off screen. A new one is empty: no ground, sky, haze or wind.
   * @param {T.CreateOptions} [options]
   * @returns {Promise<Birnam>}
   */
  static async create(options = {}) {
    return new Birnam(await createCore(options));
  }

  /** While `'lost'`, `render` does nothing, and edits and `read` work. */
  get state() {
    return this.#core.state;
  }

  /** The device that it draws on. It changes after a loss. */
  get device() {
    return this.#core.link.device;
  }

  /**
   * Moves to a device of the host's, baking every asset again there. Assets, views and ids stay valid.
   * @param {GPUDevice} device
   * @param {T.Task} [options]
   */
  async setDevice(device, options = {}) {
    checkDevice(device);
    await this.#core.run(fields('options', options), (task) => this.#core.link.move(device, task));
  }

  /**
   * Tries a failed recovery again. While the device is not lost, it does nothing.
   * @param {T.Task} [options]
   */
  async recover(options = {}) {
    await this.#core.run(fields('options', options), (task) => this.#core.link.recover(task));
  }

  /** Frees everything and rejects pending tasks. It never destroys a device that was supplied. */
  dispose() {
    this.#core.dispose();
  }

  // Models and assets

  /**
   * Loads glTF in a worker: a .glb, a .gltf with its files, or a .zip.
   * @param {Source} source
   * @param {I.LoadOptions & T.Task} [options]
   */
  async loadModel(source, options = {}) {
    return loadModel(this.#core, source, options);
  }

  /**
   * Loads a pack: a model for each separate thing in it, each on its own foot.
   * @param {Source} source
   * @param {I.LoadOptions & I.SplitOptions & T.Task} [options]
   */
  async loadModels(source, options = {}) {
    return loadModels(this.#core, source, options);
  }

  /**
   * Grows a plant or a rock in a worker. Each seed is a different specimen.
   * @param {T.Species | (string & {})} species
   * @param {T.Task & { seed?: number }} [options]
   */
  async growTree(species, options = {}) {
    const { seed, ...rest } = fields('options', options);
    return this.#model(rest, (task) => growModel(species, seed ?? 0, task));
  }

  /**
   * Makes a model from typed arrays and images, which are copied.
   * @param {T.ModelData} data
   * @param {T.Task} [options]
   */
  async createModel(data, options = {}) {
    return this.#model(options, (task) => buildModel(data, task));
  }

  /**
   * @param {T.Task} options
   * @param {(task: Running) => Promise<Uint8Array>} make
   */
  #model(options, make) {
    return this.#core.run(
      fields('options', options),
      async (task) => new Model(await make(task)),
      (model) => model.dispose(),
    );
  }

  /**
   * Bakes an impostor in slices. Frames, edits and other bakes go on meanwhile.
   * With `maxBytes` it bakes and measures a few, and keeps the best.
   * @param {Model} model
   * @param {T.BakeOptions & M.Budget & T.Task} [options]
   * @returns {Promise<Asset>}
   */
  async bake(model, options = {}) {
    const core = this.#core;
    const { signal, onProgress, maxBytes, trial, ...settings } = fields('options', options);
    /** @param {Running} task */
    const bake = async (task) => {
      const [handle, text] = [modelHandle(model), json('options', settings)];
      if (maxBytes === undefined && trial === undefined) {
        return core.asset(await bakeThroughCache(core, handle, text, task));
      }
      if (finite('maxBytes', maxBytes) < 1) throw badArgument('maxBytes', 'must be at least 1');
      const budget = { maxBytes: Math.floor(Math.min(Number(maxBytes), Number.MAX_SAFE_INTEGER)), trial };
      return core.asset(await core.engine.bakeWithin(handle, json('options', budget), text, task));
    };
    return core.run({ signal, onProgress }, bake, (asset) => asset.dispose());
  }

  /**
   * Compares an asset's impostor with its mesh, by size and by direction. It works in slices, in a scene of its own.
   * @param {Asset} asset
   * @param {M.MeasureOptions & T.Task} [options]
   * @returns {Promise<M.Measurement>}
   */
  async measure(asset, options = {}) {
    const core = this.#core;
    const { signal, onProgress, ...settings } = fields('options', options);
    /** @param {Running} task */
    const measure = (task) => core.engine.measure(core.numberOf('asset', asset), json('options', settings), task);
    return JSON.parse(await core.run({ signal, onProgress }, measure));
  }

  /**
   * Loads what `asset.save()` or the `birnam` command wrote.
   * @param {Source} source
   * @param {T.Task} [options]
   * @returns {Promise<Asset>}
   */
  async loadAsset(source, options = {}) {
    return loadAsset(this.#core, source, options);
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
   * Fills a jittered grid, on the terrain if there is one. No two are nearer than 0.3 × spacing. Returns the ids.
   * @param {T.ScatterOptions & T.Task} options
   * @returns {Promise<Uint32Array>}
   */
  async scatter(options) {
    const core = this.#core;
    const { assets, signal, onProgress, ...settings } = fields('options', options);
    /** @param {Running} task */
    const scatter = async (task) => {
      if (!Array.isArray(assets)) throw badArgument('assets', 'must be an array of assets');
      finite('count', settings.count);
      finite('spacing', settings.spacing);
      const chosen = Uint32Array.from(assets, (asset) => core.numberOf('assets', asset));
      return idsBetween(await core.engine.scatter(chosen, json('options', settings), task));
    };
    return core.run({ signal, onProgress }, scatter);
  }

  /**
   * Adds an instance at each position, and returns their ids in the same order.
   * @param {Asset} asset
   * @param {T.Transforms} transforms
   * @returns {Uint32Array}
   */
  add(asset, transforms) {
    const { engine } = this.#core;
    const [positions, rotations, scales] = transformArrays(transforms);
    return idsBetween(
      engine.add(this.#core.numberOf('asset', asset), numbers('positions', positions), rotations, scales),
    );
  }

  /**
   * Replaces the parts of their transforms that are given.
   * @param {T.Ids} ids
   * @param {Partial<T.Transforms>} transforms
   */
  update(ids, transforms) {
    this.#core.engine.update(wholeNumbers('ids', ids), ...transformArrays(transforms));
  }

  /** @param {T.Ids} ids */
  remove(ids) {
    this.#core.engine.remove(wholeNumbers('ids', ids));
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
    this.#core.engine.setTint(wholeNumbers('ids', ids), numbers('tints', tints));
  }

  /**
   * Changes the flags that are given: `setFlags(ids, { hidden: true })`.
   * @param {T.Ids} ids
   * @param {T.Flags} flags
   */
  setFlags(ids, flags) {
    const { engine } = this.#core;
    const [list, { on, off }] = [wholeNumbers('ids', ids), flagMasks(flags)];
    if (on || !off) engine.setFlags(list, on, true);
    if (off) engine.setFlags(list, off, false);
  }

  /**
   * Everything about these instances, or all, grouped by asset.
   * @param {T.Ids} [ids]
   * @returns {T.Group[]}
   */
  read(ids) {
    const handles = this.#core.engine.read(ids === undefined ? undefined : wholeNumbers('ids', ids));
    return handles.map((handle) => takeGroup(this.#core, handle));
  }

  /**
   * Puts instances back exactly, with their ids, in place of any that have them now: all or nothing.
   * Many are prepared in slices, and then come at once.
   * @param {T.GroupInput[]} groups
   * @param {T.Task} [options]
   */
  async restore(groups, options = {}) {
    const core = this.#core;
    await core.run(fields('options', options), (task) => core.engine.restore(groupHandles(core, groups), task));
  }

  /**
   * The ids of the instances whose positions lie in a sphere. It costs in proportion to the region.
   * @param {{ center: T.Vec3, radius: number }} region
   * @returns {Uint32Array}
   */
  query(region) {
    const { center, radius, ...rest } = fields('region', region);
    nothingElse(rest, 'center and radius');
    if (numbers('center', center).length !== 3) throw badArgument('center', 'must hold 3 numbers');
    if (typeof radius !== 'number') throw badArgument('radius', 'must be a number');
    return this.#core.engine.query(center[0], center[1], center[2], radius);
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
    this.#surroundings.setEnvironment(options);
  }

  /**
   * Lights the scene by a Radiance .hdr panorama, and sets the environment's `sky` to `'panorama'`.
   * @param {Source} source
   * @param {T.Task} [options]
   */
  async loadSky(source, options = {}) {
    await this.#core.run(fields('options', options), (task) => this.#surroundings.loadSky(source, task));
  }

  /**
   * Sets the ground that is drawn and that later scatters follow, or with `null` removes it.
   * @param {T.Terrain | null} terrain
   * @param {T.Task} [options]
   */
  async setTerrain(terrain, options = {}) {
    await this.#core.run(fields('options', options), (task) => this.#surroundings.setTerrain(terrain, task));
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

  // Views

  /** Another camera, with its own textures and history. */
  createView() {
    return new View(this.#core, this.#core.engine.createView());
  }

  /** @param {T.Camera} camera */
  setCamera(camera) {
    this.#view.setCamera(camera);
  }

  /**
   * Draws to the canvas, or over what a target already holds. Submits before it returns.
   * @param {T.Target} [target]
   */
  render(target) {
    this.#view.render(target);
  }

  /**
   * Draws into the default view's own textures, for a host to composite or light.
   * @param {T.LayerOptions} options
   */
  renderLayer(options) {
    return this.#view.renderLayer(options);
  }

  /**
   * The frame as a user sees it once settled: sRGB, with straight alpha that is coverage. Changes no view.
   * @param {T.SnapshotOptions} options
   */
  snapshot(options) {
    return this.#view.snapshot(options);
  }

  /**
   * The instance that shows at a point of the default view's last frame.
   * @param {number} x From 0 at the left to 1.
   * @param {number} y From 0 at the top to 1.
   */
  pick(x, y) {
    return this.#view.pick(x, y);
  }

  /** The scene's totals, and the counts and timings of the default view's last frame. */
  stats() {
    return this.#view.stats();
  }
}
