// Loads and grows models in a worker. The result is the bytes that the renderer's `Model::list_from_bytes` reads.

import { whole } from './arguments.js';
import { badArgument } from './error.js';
import { fetchReferenced, readSource } from './sources.js';
import { runJob } from './workers.js';

/** @typedef {import('./workers.js').Task} Task */

/**
 * @typedef {object} Decoding
 * @property {import('./sources.js').Resolver} [resolve]
 * @property {Promise<import('./import-options.js').PackedOptions>} [options]
 * @property {string} [split] How to split it, as JSON. Without, it is one model.
 */

/**
 * @param {import('./sources.js').Source} source
 * @param {Task & Decoding} [task]
 * @returns {Promise<Uint8Array>}
 */
export async function decodeModel(source, { signal, onProgress, resolve, options, split } = {}) {
  let reported = 0;
  /** Maps a step's progress to its share of the whole, which never goes back, even when a job starts again. */
  const step = (/** @type {number} */ from, /** @type {number} */ to) => ({
    signal,
    onProgress(/** @type {number} */ done) {
      const fraction = from + (to - from) * done;
      if (fraction <= reported || signal?.aborted) return;
      reported = fraction;
      try {
        onProgress?.(fraction);
      } catch (error) {
        reportError(error);
      }
    },
  });

  const read = async () => {
    if (resolve !== undefined && typeof resolve !== 'function') throw badArgument('resolve', 'must be a function');
    signal?.throwIfAborted();
    return readSource(source, step(0, 0.3));
  };
  // Both start before the first wait, so that what the caller changes afterwards has been copied.
  const [model, packed] = await Promise.all([read(), options]);
  let result = await runJob('decodeModel', [model.files, undefined, packed, split], step(reported, 1));
  if (Array.isArray(result)) {
    // No worker is held meanwhile, so a slow server or resolver delays no other load.
    const fetched = await fetchReferenced(result, model, { ...step(reported, 0.6), resolve });
    result = await runJob('decodeModel', [model.files, fetched, packed, split], step(reported, 1));
  }
  step(0, 1).onProgress(1);
  signal?.throwIfAborted();
  return /** @type {Uint8Array} */ (result);
}

/**
 * @param {string} species
 * @param {number} seed A whole number from 0 to 2³² - 1.
 * @param {{ signal?: AbortSignal }} [options]
 * @returns {Promise<Uint8Array>}
 */
export async function growModel(species, seed, { signal } = {}) {
  if (typeof species !== 'string') throw badArgument('species', 'must be a string');
  return /** @type {Uint8Array} */ (await runJob('growModel', [species, whole('seed', seed)], { signal }));
}
