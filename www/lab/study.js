// One model, and the impostors that are baked from it and measured. Work that is no longer wanted is cancelled.

import { messageOf } from '../shared/messages.js';
import { bakeOptions, inFormUnits } from './recipe.js';
import { SLOTS } from './state.js';

/** @import { Asset, Birnam, MeasureOptions, Measurement, Task } from 'birnam' */
/** @import { Specimen } from './specimens.js' */
/** @import { Slot, State } from './state.js' */

/**
 * @typedef {object} Entry
 * @property {Asset} [asset] The latest that was baked. It stays until the next is ready.
 * @property {Measurement} [measurement]
 * @property {string} [fault]
 * @property {{ verb: string, done: number }} [work]
 * @property {string} baked The recipe of `asset`.
 * @property {string} wanted The recipe and the way of measuring that the last job was for.
 * @property {AbortController} abort
 * @property {Promise<void>} [job] The last one.
 * @property {number} [usualSwitch] The size at which the mesh took over from `asset` before it was measured.
 */

/** The model is scaled to this radius in metres, so that no camera's near plane clips a tiny one. */
export const RADIUS = 8;

export class Study {
  #birnam;
  #onChange;
  /** The asset that the scene's one instance now is. */
  #shown;
  #jobs = new Set();
  /** @type {Record<Slot, Entry>} */
  entries = { a: blank(), b: blank(), c: blank() };

  /**
   * Takes over the scene.
   * @param {Birnam} birnam
   * @param {Specimen} specimen
   * @param {(what: 'progress' | 'result') => void} onChange
   */
  constructor(birnam, specimen, onChange) {
    this.#birnam = birnam;
    this.#onChange = onChange;
    this.specimen = specimen;
    this.#shown = specimen.asset;
    const { min, max } = specimen.model.bounds;
    const scale = (2 * RADIUS) / Math.hypot(...max.map((high, axis) => high - min[axis]));
    const positions = max.map((high, axis) => (-scale * (high + min[axis])) / 2);
    birnam.add(specimen.asset, { positions, scales: [scale, scale, scale] });
  }

  get busy() {
    return this.#jobs.size > 0;
  }

  /**
   * Makes the scene show an impostor, or the mesh.
   * @param {Asset} [asset]
   */
  show(asset) {
    this.#birnam.configure({ representation: asset ? 'impostor' : 'mesh' });
    this.#become(asset ?? this.specimen.asset);
  }

  /** @param {Asset} asset */
  #become(asset) {
    if (asset !== this.#shown) this.#birnam.replaceAsset(this.#shown, asset);
    this.#shown = asset;
  }

  /**
   * Starts whatever the state asks for that is not yet done or under way.
   * @param {State} state
   */
  update({ directions, below, sizes, ...state }) {
    const method = { directions, below, sizes: sizes ? sizes.split(',').map(Number) : undefined };
    for (const slot of SLOTS) {
      const [entry, wanted] = [this.entries[slot], JSON.stringify([state[slot], method])];
      if (entry.wanted === wanted) continue;
      entry.abort.abort();
      Object.assign(entry, { wanted, abort: new AbortController(), measurement: undefined, fault: undefined });
      const job = this.#work(entry, state[slot], method).finally(() => {
        this.#jobs.delete(job);
        this.#onChange('result');
      });
      this.#jobs.add((entry.job = job));
    }
  }

  /**
   * A slot, once what its form says has been baked and measured.
   * @param {Slot} slot
   */
  async settled(slot) {
    const entry = this.entries[slot];
    for (let job; job !== entry.job;) await (job = entry.job);
    return entry;
  }

  /** Has the next `update` try again whatever failed. */
  forgive() {
    for (const entry of Object.values(this.entries)) if (entry.fault) entry.wanted = '';
  }

  /**
   * @param {Entry} entry
   * @param {string} recipe
   * @param {MeasureOptions} method
   */
  async #work(entry, recipe, method) {
    const { signal } = entry.abort;
    /** @param {string} verb */
    const task = (verb) => {
      /** @param {number} done */
      const onProgress = (done) => {
        entry.work = { verb, done };
        this.#onChange('progress');
      };
      onProgress(0);
      return { signal, onProgress };
    };
    try {
      if (entry.usualSwitch) entry.asset?.setSwitchPixels(entry.usualSwitch);
      if (entry.baked !== recipe) {
        this.#replace(entry, recipe ? await this.#make(recipe, task) : undefined, recipe);
        this.#onChange('result');
      }
      if (entry.asset && method.directions) {
        const measurement = await this.#birnam.measure(entry.asset, { ...method, ...task('Measuring') });
        signal.throwIfAborted();
        entry.measurement = measurement;
        // So that a saved file turns to its mesh where the impostor stops passing for it.
        if (recipe !== 'saved' && measurement.passPixels > 0) entry.asset.setSwitchPixels(measurement.passPixels);
      }
    } catch (error) {
      if (signal.aborted) return;
      entry.fault = inFormUnits(messageOf(error));
      if (entry.baked !== recipe) this.#replace(entry, undefined, '');
    }
    if (!signal.aborted) entry.work = undefined;
  }

  /**
   * @param {string} recipe
   * @param {(verb: string) => Task} task
   */
  #make(recipe, task) {
    const { model, saved } = this.specimen;
    if (recipe !== 'saved') return this.#birnam.bake(model, { ...bakeOptions(recipe), ...task('Baking') });
    if (!saved) throw new Error('Open or drop a saved asset to see it here.');
    return this.#birnam.loadAsset(saved, task('Loading'));
  }

  /**
   * @param {Entry} entry
   * @param {Asset | undefined} asset
   * @param {string} recipe
   */
  #replace(entry, asset, recipe) {
    this.#become(this.specimen.asset);
    entry.asset?.dispose();
    Object.assign(entry, { asset, baked: recipe, usualSwitch: asset?.info.switchPixels });
  }

  dispose() {
    this.#onChange = () => {};
    this.#birnam.clear();
    for (const entry of Object.values(this.entries)) {
      entry.abort.abort();
      entry.asset?.dispose();
      entry.asset = undefined;
    }
  }
}

/** @returns {Entry} */
function blank() {
  return { baked: '', wanted: '', abort: new AbortController() };
}
