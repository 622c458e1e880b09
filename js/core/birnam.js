import { fields, finite, json, merged, nothingElse } from './arguments.js';
import { buildModel } from './arrays.js';
import { loadAsset } from './asset-file.js';
import { createCover } from './cover.js';
import { growModel } from './decode.js';
import { checkDevice, findAdapter, reportFailedRecovery } from './device.js';
import { badArgument } from './error.js';
import { Forest } from './forest.js';
import { createCore, GpuCore } from './gpu-core.js';
import { loadModel, loadModels } from './importing.js';
import { Model, modelHandle } from './model.js';
import { bakeThroughCache } from './saving.js';
import { SceneGraph } from './scene-graph.js';
import { createStream } from './tiles.js';
import { texture, View } from './view.js';

/** @import { Asset } from './asset.js' */
/** @import { Source } from './sources.js' */
/** @import { Running } from './task.js' */
/** @import * as T from './types.js' */

/**
 * A scene of impostors and the means to draw it. It sends a `recoveryfailed`
 * `ErrorEvent` when it gives up replacing a lost device.
 */
export class Birnam extends Forest {
  #core;
  #view;
  /** @internal @type {() => View | undefined} The view through which a host's adapter shows the scene. */
  hostView = () => undefined;

  /**
   * @internal
   * @param {GpuCore} core
   */
  constructor(core) {
    if (!(core instanceof GpuCore)) throw badArgument('new Birnam', 'cannot be called. Await Birnam.create');
    super(core);
    this.#core = core;
    this.#view = new View(core, 0);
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

  /**
   * Compiles, off the frame, what drawing with these settings needs. It changes none of them.
   * @param {T.PrepareOptions & T.Task} [options]
   */
  async prepare(options = {}) {
    const core = this.#core;
    const { signal, onProgress, shadows, terrain, cover, layers, target, ...changes } = fields('options', options);
    /** @param {Running} task */
    const prepare = (task) => {
      const { engine } = core;
      const settings = JSON.parse(merged(engine.settings(), changes));
      engine.expectLayers(json('options', { layers }));
      if (target !== undefined) {
        const { color, depth, ...rest } = fields('target', target);
        nothingElse({ ...rest, viewport: undefined }, 'color, depth and viewport');
        engine.expectTarget(texture('color', color), texture('depth', depth));
      }
      return engine.prepare(json('options', { settings, shadows, terrain, cover }), task);
    };
    await core.run({ signal, onProgress }, prepare);
  }

  // Models and assets

  /**
   * Loads glTF in a worker: a .glb, a .gltf with its files, or a .zip.
   * @param {Source} source
   * @param {T.LoadOptions & T.Task} [options]
   */
  async loadModel(source, options = {}) {
    this.#core.anticipate({ bake: true });
    return loadModel(this.#core, source, options);
  }

  /**
   * Loads a pack: a model for each separate thing in it, each on its own foot.
   * @param {Source} source
   * @param {T.LoadOptions & T.SplitOptions & T.Task} [options]
   */
  async loadModels(source, options = {}) {
    this.#core.anticipate({ bake: true });
    return loadModels(this.#core, source, options);
  }

  /**
   * Grows a plant or a rock in a worker. Each seed is a different specimen.
   * @param {T.Species | (string & {})} species
   * @param {T.GrowOptions & T.Task} [options]
   */
  async growTree(species, options = {}) {
    const { signal, onProgress, ...growing } = fields('options', options);
    return this.#model({ signal, onProgress }, (task) => growModel(species, growing, task));
  }

  /**
   * Makes a model from typed arrays and images, which are copied.
   * @param {T.ModelData} data
   * @param {T.Task} [options]
   */
  async createModel(data, options = {}) {
    return this.#model(options, (task) => (data instanceof SceneGraph ? data.import(task) : buildModel(data, task)));
  }

  /**
   * @param {T.Task} options
   * @param {(task: Running) => Promise<Uint8Array>} make
   */
  #model(options, make) {
    this.#core.anticipate({ bake: true });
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
   * @param {T.BakeOptions & T.Budget & T.Task} [options]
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

  /** Resolves once the details that the last frames needed have arrived, and a deferred cache has stored its bakes. */
  async settled() {
    await super.settled();
    await this.#core.cache?.flush();
  }

  /**
   * Compares an asset's impostor with its mesh, by size and by direction. It works in slices, in a scene of its own.
   * @param {Asset} asset
   * @param {T.MeasureOptions & T.Task} [options]
   * @returns {Promise<T.Measurement>}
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
    this.#core.anticipate({ bake: false });
    return loadAsset(this.#core, source, options);
  }

  /**
   * Lights the scene by a Radiance .hdr panorama, and sets the environment's `sky` to `'panorama'`.
   * @param {Source} source
   * @param {T.Task} [options]
   */
  async loadSky(source, options = {}) {
    await this.#core.run(fields('options', options), (task) => this.#core.surroundings.loadSky(source, task));
  }

  /**
   * Draws the instances that `scatter` would place, without storing them: billions, or all within `reach` of the eye.
   * @param {import('./placing-types.js').CoverOptions & T.Task} options
   */
  async cover(options) {
    return createCover(this.#core, options);
  }

  /**
   * Stored instances that come in tiles as the camera nears them, and go when their room is wanted.
   * @param {import('./placing-types.js').StreamOptions} options
   */
  async stream(options) {
    return createStream(this.#core, options);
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
   * @param {{ ground?: boolean }} [options] With `ground`, the terrain counts too.
   */
  pick(x, y, options) {
    return this.#view.pick(x, y, options);
  }

  /** The scene's totals, and the counts and timings of the last frame: a host's main camera's, or the default view's. */
  stats() {
    return (this.hostView() ?? this.#view).stats();
  }
}
