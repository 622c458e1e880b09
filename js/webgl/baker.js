// Bakes for WebGL, on a WebGPU device of its own. This module and all that it imports are fetched on first use.

import { Birnam } from '../core/birnam.js';
import { createCore } from '../core/gpu-core.js';

/** @import { GpuCore } from '../core/gpu-core.js' */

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
      core.engine.packAsset(core.numberOf('asset', asset), true, false, task),
    );
    return pack.finally(() => asset.dispose());
  }

  dispose() {
    this.birnam.dispose();
  }
}
