// Loads and grows models in a worker. The result is the bytes that the renderer's `Model::list_from_bytes` reads.

import { json } from './arguments.js';
import { badArgument } from './error.js';
import { fetchReferenced } from './model-files.js';
import { readSource } from './sources.js';
import { stretch } from './task.js';
import { runJob } from '../workers.js';

/**
 * @typedef {object} Decoding
 * @property {import('./sources.js').Resolver} [resolve]
 * @property {Promise<import('./pack-options.js').PackedOptions>} [options]
 * @property {string} [split] How to split it, as JSON. Without, it is one model.
 */

/**
 * @param {import('./sources.js').Source} source
 * @param {import('./task.js').Running & Decoding} task
 * @returns {Promise<Uint8Array>}
 */
export async function decodeModel(source, { resolve, options, split, ...task }) {
  const read = async () => {
    if (resolve !== undefined && typeof resolve !== 'function') throw badArgument('resolve', 'must be a function');
    return readSource(source, stretch(task, 0, 0.3));
  };
  // Both start before the first wait, so that what the caller changes afterwards has been copied.
  const [model, packed] = await Promise.all([read(), options]);
  let result = await runJob('decodeModel', [model.files, undefined, packed, split], stretch(task, 0.3, 1));
  if (Array.isArray(result)) {
    // No worker is held meanwhile, so a slow server or resolver delays no other load.
    const fetched = await fetchReferenced(result, model, { ...stretch(task, 0.3, 0.6), resolve });
    result = await runJob('decodeModel', [model.files, fetched, packed, split], stretch(task, 0.6, 1));
  }
  return /** @type {Uint8Array} */ (result);
}

/**
 * @param {string} species
 * @param {import('./types.js').GrowOptions} options
 * @param {{ signal?: AbortSignal }} [task]
 * @returns {Promise<Uint8Array>}
 */
export async function growModel(species, options, { signal } = {}) {
  if (typeof species !== 'string') throw badArgument('species', 'must be a string');
  return /** @type {Uint8Array} */ (await runJob('growModel', [species, json('options', options)], { signal }));
}
