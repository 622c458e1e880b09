// The engine that WebGL draws from. It loads saved assets, and borrows WebGPU to make new ones.

import { loadAsset } from '../core/asset-file.js';
import { Core } from '../core/core.js';
import { BirnamError } from '../core/error.js';
import { Forest } from '../core/forest.js';
import { compileWebgl } from '../module.js';
import { runInWorker } from '../workers.js';

/** @import { Asset } from '../core/asset.js' */
/** @import { Birnam } from '../core/birnam.js' */
/** @import { Source } from '../core/sources.js' */
/** @import { Stats, Task } from '../core/types.js' */
/** @import { Engine } from '../wasm/birnam_webgl.js' */

/** @type {(what: string, remedy: string) => never} */
function refuse(what, remedy) {
  throw new BirnamError('no-webgpu', `${what} needs the WebGPU renderer. ${remedy}.`);
}

export class WebGLCore extends Core {
  /** @type {Promise<import('./baker.js').Baker> | undefined} */
  #baker;
  #isLost;
  /** Called when an asset starts to load or bake. */
  onLoadStart = () => {};

  /**
   * @param {Engine} engine
   * @param {() => boolean} isLost
   * @param {number} [maxAssetBytes]
   */
  constructor(engine, isLost, maxAssetBytes) {
    const read = () => refuse('This', "Load the asset's file in a Birnam of its own");
    super(
      /** @type {any} */ (Object.assign(engine, { readAtlas: read, activeTiles: read, prepare() {} })),
      maxAssetBytes,
    );
    this.own = engine;
    this.#isLost = isLost;
    this.lifetime.addEventListener('abort', () => this.#baker?.then((baker) => baker.dispose()).catch(() => {}));
  }

  get lost() {
    return this.#isLost();
  }

  /** @type {Core['runJob']} */
  async runJob(name, args, task = { signal: this.lifetime }) {
    return runInWorker({ name, args, module: await compileWebgl(), kind: 'webgl' }, task);
  }

  /** Fetches the WebGPU renderer, and starts it on a device of its own. A failure is not remembered. */
  async baker() {
    this.lifetime.throwIfAborted();
    try {
      if (!globalThis.navigator?.gpu) throw new BirnamError('no-webgpu', 'This browser has no WebGPU.');
      return await (this.#baker ??= import('./baker.js').then(({ Baker }) => Baker.create()));
    } catch (cause) {
      this.#baker = undefined;
      if (!(cause instanceof BirnamError && cause.code === 'no-webgpu')) throw cause;
      const remedy = 'Ship a saved asset, from `birnam bake` or `asset.save()`, and call loadAsset';
      throw new BirnamError('no-webgpu', `Baking needs WebGPU, and there is none here. ${remedy}.`, { cause });
    }
  }
}

/** The calls of a `Birnam` that do not draw. Those that make models or bake need WebGPU. */
export class WebGLForest extends Forest {
  #core;

  /**
   * @internal
   * @param {WebGLCore} core
   */
  constructor(core) {
    super(core);
    this.#core = core;
  }

  /**
   * Loads what `asset.save()` or the `birnam` command wrote.
   * @param {Source} source
   * @param {Task} [options]
   * @returns {Promise<Asset>}
   */
  async loadAsset(source, options = {}) {
    this.#core.lifetime.throwIfAborted();
    this.#core.onLoadStart();
    return loadAsset(this.#core, source, options);
  }

  /** @type {Birnam['bake']} */
  bake = async (model, options) => {
    const core = this.#core;
    core.onLoadStart();
    const packed = await (await core.baker()).bake(model, options);
    /** @param {import('../core/task.js').Running} task */
    const load = async (task) => core.asset(await core.own.loadAsset(packed, 0, undefined, task));
    return core.run({ signal: options?.signal }, load, (asset) => asset.dispose());
  };
  /** @type {Birnam['loadModel']} */
  loadModel = async (...given) => (await this.#core.baker()).birnam.loadModel(...given);
  /** @type {Birnam['loadModels']} */
  loadModels = async (...given) => (await this.#core.baker()).birnam.loadModels(...given);
  /** @type {Birnam['growTree']} */
  growTree = async (...given) => (await this.#core.baker()).birnam.growTree(...given);
  /** @type {Birnam['createModel']} */
  createModel = async (...given) => (await this.#core.baker()).birnam.createModel(...given);

  /** @type {Birnam['cover']} */
  cover = async (options) => (await import('../core/cover.js')).createCover(Object(this.#core), options);
  /** @type {Birnam['stream']} */
  stream = async (options) => (await import('../core/tiles.js')).createStream(this.#core, options);

  /**
   * The totals, and the counts of the last frame.
   * @returns {Promise<Stats>}
   */
  async stats() {
    this.#core.lifetime.throwIfAborted();
    const [instances, gpuBytes, meshes, cards, splats] = this.#core.own.stats();
    return { instances, gpuBytes, drawn: { meshes, cards, splats }, passes: [] };
  }
}
