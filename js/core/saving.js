// Assets to files, and to and from the cache. Files are packed in a worker.

import { boolean, fields, whole } from './arguments.js';
import { badArgument, BirnamError } from './error.js';
import { stretch } from './task.js';
import { abortable, runJob } from '../workers.js';

/** @import { Asset } from './asset.js' */
/** @import { Core } from './core.js' */
/** @import { Running } from './task.js' */
/** @import { Task } from './types.js' */
/** @import { ModelHandle } from '../wasm/birnam.js' */

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

/**
 * @param {Core} core
 * @param {Asset} asset
 * @param {{ mesh?: boolean, lossless?: boolean } & Task} options
 */
export function save(core, asset, options) {
  const { mesh = true, lossless = false, ...rest } = fields('options', options);
  boolean('mesh', mesh);
  boolean('lossless', lossless);
  return core.run(rest, async (task) => {
    const packed = await core.engine.packAsset(core.numberOf('asset', asset), mesh, lossless, task);
    task.onProgress(0.2);
    return /** @type {Bytes} */ (await runJob('writeAsset', [new Blob([packed])], task));
  });
}

/**
 * @param {Core} core
 * @param {Asset} asset
 * @param {{ name?: string, columns?: number } & Task} options
 */
export function exportAtlas(core, asset, options) {
  const { name = 'atlas', columns, ...rest } = fields('options', options);
  if (typeof name !== 'string' || name === '') throw badArgument('name', 'must be a string that is not empty');
  if (columns !== undefined) whole('columns', columns);
  return core.run(rest, async (task) => {
    const packed = await core.engine.packAsset(core.numberOf('asset', asset), false, false, task);
    task.onProgress(0.2);
    const files = /** @type {[string, Bytes][]} */ (
      await runJob('exportAtlas', [new Blob([packed]), name, columns], task)
    );
    return files.map(
      ([name, bytes]) => new File([bytes], name, { type: name.endsWith('.png') ? 'image/png' : 'application/json' }),
    );
  });
}

/**
 * Bakes, unless the cache has the result. Gives the asset's number.
 * @param {import('./gpu-core.js').GpuCore} core
 * @param {ModelHandle} given
 * @param {string} options As JSON.
 * @param {Running} task
 * @returns {Promise<number>}
 */
export async function bakeThroughCache(core, given, options, task) {
  const { cache, engine } = core;
  if (!cache) return engine.bake(given, options, task);
  const key = engine.bakeKey(given, options);
  // The caller may dispose of the model as soon as this has returned its promise.
  const model = given.share();
  try {
    const earlier = await abortable(cache.get(key), task.signal);
    try {
      if (earlier) return await engine.reuseBake(model, options, earlier, task);
    } catch (error) {
      if (!(error instanceof BirnamError && error.code === 'invalid-file')) throw error;
    }
    const number = await engine.bake(model, options, stretch(task, 0, 0.95));
    // The caller may change it before a deferred write.
    const { switchPixels } = core.asset(number).info;
    const pack = (/** @type {Running} */ task) => engine.packForCache(number, switchPixels, task);
    if (cache.isDeferred) {
      cache.putLater(key, () => core.run({}, pack));
    } else {
      // The asset exists now, so it is the caller's to undo if the task has been cancelled.
      const stored = cache.put(key, () => pack(task));
      await abortable(stored, task.signal).catch(() => {});
    }
    return number;
  } finally {
    model.free();
  }
}
