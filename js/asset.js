import { finite } from './arguments.js';

/** @import { Core } from './core.js' */
/** @import { AssetInfo } from './types.js' */

/** A baked impostor with its mesh, in one Birnam. */
export class Asset {
  #core;

  /**
   * @internal
   * @param {Core} core
   */
  constructor(core) {
    this.#core = core;
  }

  /** The GPU memory of its atlas, or 0 once disposed. */
  get gpuBytes() {
    return this.#core.holds(this) ? this.info.gpuBytes : 0;
  }

  /** @returns {AssetInfo} */
  get info() {
    return JSON.parse(this.#core.engine.assetInfo(this.#core.numberOf('asset', this)));
  }

  /**
   * Sets the width of its bounding sphere on screen above which the mesh takes over.
   * @param {number} pixels
   */
  setSwitchPixels(pixels) {
    this.#core.engine.setSwitchPixels(this.#core.numberOf('asset', this), finite('pixels', pixels));
  }

  /** Frees it. While it has instances, this is an `in-use` error. */
  dispose() {
    this.#core.disposeAsset(this);
  }
}
