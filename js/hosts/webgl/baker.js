// Bakes for WebGL, on a WebGPU device of its own. This module and all that it imports are fetched on first use.

import { Birnam } from '../../core/birnam.js';
import { createCore } from '../../core/gpu-core.js';

/** @import { Object3D } from 'three' */
/** @import { GpuCore } from '../../core/gpu-core.js' */
/** @import { ImportOptions } from '../../core/import-types.js' */
/** @import { Task } from '../../core/types.js' */

export class Baker {
  #core;

  /** @param {GpuCore} core */
  constructor(core) {
    this.#core = core;
    this.birnam = new Birnam(core);
  }

  static async create() {
    return new Baker(await createCore({}));
  }

  /**
   * Gives the asset as bytes, and keeps nothing.
   * @param {Parameters<Birnam['bake']>} given
   */
  async bake(...given) {
    const [core, asset] = [this.#core, await this.birnam.bake(...given)];
    const pack = core.run({ signal: given[1]?.signal }, (task) =>
      core.engine.packAsset(core.numberOf('asset', asset), true, task),
    );
    return pack.finally(() => asset.dispose());
  }

  /**
   * @param {Object3D} object
   * @param {ImportOptions & Task} options
   */
  async modelOf(object, options) {
    const [{ WebGPURenderer }, { modelOf }] = await Promise.all([import('three/webgpu'), import('../three/model.js')]);
    // It only reads textures back.
    const renderer = await new WebGPURenderer({ device: this.birnam.device }).init();
    return modelOf(this.birnam, renderer, object, options).finally(() => renderer.dispose());
  }

  dispose() {
    this.birnam.dispose();
  }
}
