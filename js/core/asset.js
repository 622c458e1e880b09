import { finite, json, numbers } from './arguments.js';
import { exportAtlas, save } from './saving.js';

/** @import { Core } from './core.js' */
/** @import { AtlasOptions, AtlasPicture } from './types.js' */
/** @import { AssetInfo, Task, Vec3 } from './types.js' */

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

  /** The GPU memory of its atlas with every mip resident, or 0 once disposed. */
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

  /**
   * One channel and level of its atlas, as a contact sheet whose straight alpha is coverage.
   * @param {AtlasOptions} [options]
   * @returns {Promise<AtlasPicture>}
   */
  async readAtlas(options = {}) {
    const core = this.#core;
    const read = () => core.engine.readAtlas(core.numberOf('asset', this), json('options', options));
    const [rgba, width, columns, level, levels] = await core.run({}, read);
    return { image: new ImageData(new Uint8ClampedArray(rgba.buffer), width), columns, level, levels };
  }

  /**
   * The tiles that show it to an eye in this direction from it, in the model's own space. Heaviest first.
   * @param {Vec3} direction
   * @returns {import('../wasm/birnam.js').ActiveTile[]}
   */
  activeTiles(direction) {
    const core = this.#core;
    return JSON.parse(core.engine.activeTiles(core.numberOf('asset', this), numbers('direction', direction)));
  }

  /**
   * One .glb for `loadAsset`, which other viewers show too. With `mesh: false`, it is an impostor at every distance.
   * With `lossless`, it keeps every bit of the bake, and is about twice the size.
   * @param {{ mesh?: boolean, lossless?: boolean } & Task} [options]
   * @returns {Promise<Uint8Array<ArrayBuffer>>}
   */
  async save(options = {}) {
    return save(this.#core, this, options);
  }

  /**
   * Its atlas as four PNG files and a JSON description, for other engines. Their names start with `name`.
   * `columns` is the number of tiles per row.
   * @param {{ name?: string, columns?: number } & Task} [options]
   * @returns {Promise<File[]>}
   */
  async exportAtlas(options = {}) {
    return exportAtlas(this.#core, this, options);
  }

  /** Frees it. While it has instances, this is an `in-use` error. */
  dispose() {
    this.#core.disposeAsset(this);
  }
}
