// The assets that components share. Each is loaded once, and freed after its last user.

/** @import { Asset } from '../../core/asset.js' */
/** @import { ImpostorsObject, Planted } from '../../react.js' */

export class Library {
  #birnam;
  /** @type {Map<string, { asset: Promise<Asset>, users: number }>} */
  #entries = new Map();

  /** @param {ImpostorsObject['birnam']} birnam */
  constructor(birnam) {
    this.#birnam = birnam;
  }

  /**
   * @param {string} url
   * @param {Planted} options
   * @param {import('./work.js').OnEnd} onEnd
   */
  borrow(url, { saved = /\.impostor\.glb([?#]|$)/i.test(url), bake }, onEnd) {
    const key = JSON.stringify([url, saved, bake]);
    const entry = this.#entries.get(key) ?? {
      asset: saved ? this.#birnam.loadAsset(url) : this.#bake(url, bake),
      users: 0,
    };
    this.#entries.set(key, entry);
    entry.users++;
    onEnd(() => {
      if (--entry.users > 0) return;
      this.#entries.delete(key);
      // It stays if the app has given it instances of its own.
      entry.asset.then((asset) => asset.dispose()).catch(() => {});
    });
    return entry.asset;
  }

  /**
   * @param {string} url
   * @param {Planted['bake']} options
   */
  async #bake(url, options) {
    const model = await this.#birnam.loadModel(url);
    return this.#birnam.bake(model, options).finally(() => model.dispose());
  }
}
