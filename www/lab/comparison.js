// One model, and the impostors that are baked from it and measured. Work that is no longer wanted is cancelled.

import { bakeOptions, inFormUnits } from './recipe.js';
import { SLOTS } from './state.js';

/** @import { Asset, Birnam, MeasureOptions, Measurement, Task } from 'birnam' */
/** @import { Subject } from './sources.js' */
/** @import { Slot, State } from './state.js' */

/**
 * @typedef {object} Entry
 * @property {Asset} [asset] The latest that was baked. It stays until the next is ready.
 * @property {Measurement} [measurement]
 * @property {string} [fault]
 * @property {{ verb: string, done: number }} [work]
 * @property {string} baked The recipe of `asset`, and for a budget whether it was chosen from below too.
 * @property {string} wanted The recipe and the way of measuring that the last job was for.
 * @property {AbortController} abort
 * @property {Promise<void>} [job] The last one.
 * @property {number} [usualSwitch] The size at which the mesh took over from `asset` before it was measured.
 */

/** The model is scaled to this radius in metres, so that no camera's near plane clips a tiny one. */
export const RADIUS = 8;

export class Comparison {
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
   * @param {Subject} subject
   * @param {(what: 'progress' | 'result') => void} onChange
   */
  constructor(birnam, subject, onChange) {
    this.#birnam = birnam;
    this.#onChange = onChange;
    this.subject = subject;
    this.#shown = subject.asset;
    const { min, max } = subject.model.bounds;
    const scale = (2 * RADIUS) / Math.hypot(...max.map((high, axis) => high - min[axis]));
    const positions = max.map((high, axis) => (-scale * (high + min[axis])) / 2);
    birnam.add(subject.asset, { positions, scales: [scale, scale, scale] });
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
    this.#become(asset ?? this.subject.asset);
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
  retryFailed() {
    for (const entry of Object.values(this.entries)) if (entry.fault) entry.wanted = '';
  }

  /**
   * @param {Entry} entry
   * @param {string} recipe
   * @param {MeasureOptions} method
   */
  async #work(entry, recipe, method) {
    const { signal } = entry.abort;
    const key = recipe.startsWith('budget') && method.below ? `${recipe},below` : recipe;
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
      if (entry.baked !== key) {
        this.#replace(entry, recipe ? await this.#make(recipe, method, task) : undefined, key);
        this.#onChange('result');
      }
      if (entry.asset && method.directions && !this.subject.lacksMesh) {
        const measurement = await this.#birnam.measure(entry.asset, { ...method, ...task('Measuring') });
        signal.throwIfAborted();
        entry.measurement = measurement;
        // So that a saved file turns to its mesh where the impostor stops passing for it.
        if (recipe !== 'saved' && measurement.passPixels > 0) entry.asset.setSwitchPixels(measurement.passPixels);
      }
    } catch (error) {
      if (signal.aborted) return;
      entry.fault = inFormUnits(error);
      if (entry.baked !== key) this.#replace(entry, undefined, '');
    }
    if (!signal.aborted) entry.work = undefined;
  }

  /**
   * @param {string} recipe
   * @param {MeasureOptions} method
   * @param {(verb: string) => Task} task
   */
  #make(recipe, { below }, task) {
    const { model, saved, lacksMesh } = this.subject;
    if (recipe !== 'saved' && lacksMesh) throw new Error('There is no mesh to bake. Open the original model.');
    if (recipe !== 'saved') return this.#birnam.bake(model, { ...bakeOptions(recipe, below), ...task('Baking') });
    if (!saved) throw new Error('Open or drop a saved asset to see it here.');
    return this.#birnam.loadAsset(saved, task('Loading'));
  }

  /**
   * @param {Entry} entry
   * @param {Asset | undefined} asset
   * @param {string} recipe
   */
  #replace(entry, asset, recipe) {
    this.#become(this.subject.asset);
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
