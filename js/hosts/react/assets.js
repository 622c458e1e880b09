// The assets that components share. Each is loaded once, and freed after its last user.

import { abortable } from '../../workers.js';
import { Reporter } from '../bridge/report.js';

/** @import { Asset } from '../../core/asset.js' */
/** @import { ImpostorsObject, Planted } from './components.js' */

/** @typedef {{ loading: Promise<Asset>, asset?: Asset, download: AbortController, users: number }} Entry */

export class AssetCache {
  #birnam;
  #isWebGL;
  #reporter = new Reporter();
  /** @type {Map<string, Entry>} */
  #entries = new Map();

  /**
   * @param {ImpostorsObject['birnam']} birnam
   * @param {boolean} isWebGL
   */
  constructor(birnam, isWebGL) {
    this.#birnam = birnam;
    this.#isWebGL = isWebGL;
  }

  /**
   * The asset, which is held until the job ends.
   * @param {string} url
   * @param {Planted} options
   * @param {import('./job.js').JobScope} job
   */
  acquire(url, { saved = /\.impostor\.glb([?#]|$)/i.test(url), bake }, { signal, onEnd }) {
    const key = JSON.stringify([url, saved, bake]);
    let entry = this.#entries.get(key);
    // The app may have disposed of it.
    if (!entry || entry.asset?.gpuBytes === 0) this.#entries.set(key, (entry = this.#load(url, saved, bake)));
    entry.users++;
    onEnd(() => {
      entry.users--;
      this.#freeUnused();
    });
    return abortable(entry.loading, signal);
  }

  /** An asset that the app has given instances of its own is kept for the next component, and tried again later. */
  #freeUnused() {
    for (const [key, { users, asset, download }] of this.#entries) {
      if (users > 0) continue;
      download.abort();
      try {
        asset?.dispose();
        this.#entries.delete(key);
      } catch (error) {
        if (Object(error).code !== 'in-use') throw error;
      }
    }
  }

  /**
   * @param {string} url
   * @param {boolean} saved
   * @param {Planted['bake']} bake
   */
  #load(url, saved, bake) {
    const download = new AbortController();
    const { signal } = download;
    const loading = saved ? this.#birnam.loadAsset(url, { signal }) : this.#bake(url, bake, signal);
    /** @type {Entry} */
    const entry = { loading, download, users: 0 };
    // Its users get the error.
    loading.then((asset) => (signal.aborted ? asset.dispose() : (entry.asset = asset))).catch(() => {});
    return entry;
  }

  /**
   * @param {string} url
   * @param {Planted['bake']} options
   * @param {AbortSignal} signal
   */
  async #bake(url, options, signal) {
    if (this.#isWebGL) {
      const remedy = 'Bake it ahead with `birnam bake`, and give the .impostor.glb file as `src`';
      this.#reporter.warn(`${url} is baked in the browser, which fails for visitors without WebGPU. ${remedy}.`);
    }
    const model = await this.#birnam.loadModel(url, { signal });
    return this.#birnam.bake(model, { ...options, signal }).finally(() => model.dispose());
  }
}
