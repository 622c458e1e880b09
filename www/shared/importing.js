// From a visitor's items to assets: one for each separate model in a file, and a saved asset as it is.

import { filesOf } from './items.js';
import { showError, messageOf, showNotice, wasCancelled, withProgress } from './messages.js';
import { plausibleScale, sizeOf } from './sizes.js';

/** @import { Asset, BakeOptions, Birnam, Model, Task } from 'birnam' */
/** @import { Item } from './items.js' */
/** @import { Running } from './messages.js' */

/**
 * @typedef {object} ImportedModel
 * @property {string} name
 * @property {Asset} asset
 * @property {number} scale Brings it to a plausible size. The models of a pack share one.
 * @property {string[]} warnings
 * @property {(scale: number, task: Task) => Promise<Model>} [loadScaled] Loads its model again, at another size.
 */

/** Each takes a bake and an atlas. */
const MAX_MODELS = 32;
const MAX_FAILURES_LISTED = 8;

/**
 * Works on items in turn, each under a progress bar, until the visitor cancels. One that fails stops no other, and
 * one message names all that did.
 * @template T
 * @param {Item[]} items
 * @param {(item: Item, task: Running) => Promise<T>} work
 * @param {AbortController} [abort]
 * @returns {Promise<T[]>} The results of those that went well.
 */
export async function eachItem(items, work, abort = new AbortController()) {
  const [results, failures] = [/** @type {T[]} */ ([]), /** @type {string[]} */ ([])];
  /** @type {HTMLElement | undefined} */
  let message;
  for (const item of items) {
    if (abort.signal.aborted) break;
    try {
      results.push(await withProgress(`Loading ${item.file}`, (task) => work(item, task), abort));
    } catch (error) {
      if (wasCancelled(error)) break;
      const text = messageOf(error);
      const unlisted = failures.push(text.includes(item.file) ? text : `${item.file}: ${text}`) - MAX_FAILURES_LISTED;
      const lines = [...failures.slice(0, MAX_FAILURES_LISTED), ...(unlisted > 0 ? [`And ${unlisted} more.`] : [])];
      message?.remove();
      message = showError(lines.join('\n'));
    }
  }
  return results;
}

/**
 * Imports all of an item's models, or none.
 * @param {Birnam} birnam
 * @param {Item} item
 * @param {Running & { bake: BakeOptions, onLoaded?: () => void }} options `onLoaded` is called before the first bake.
 * @returns {Promise<ImportedModel[]>}
 */
export async function importModels(birnam, item, options) {
  if (item.kind !== 'asset') {
    const imported = await bakeModelsIn(birnam, item, options);
    return imported.map(({ model, ...rest }) => (model.dispose(), rest));
  }
  const { signal, onProgress } = options;
  const asset = await birnam.loadAsset(ownFile(item), { signal, onProgress });
  const size = sizeOf(asset.info.bounds);
  /** @type {ImportedModel['loadScaled']} */
  const loadScaled = (scale, task) => birnam.loadModel(ownFile(item), { ...task, height: scale * size.height });
  const hasMesh = asset.info.meshBytes > 0;
  return [{ name: item.name, asset, scale: plausibleScale([size]), warnings: [], ...(hasMesh && { loadScaled }) }];
}

/**
 * Likewise, but it keeps each `model`, and bakes a saved asset's mesh as any other.
 * @param {Birnam} birnam
 * @param {Item} item
 * @param {Parameters<typeof importModels>[2]} options
 * @returns {Promise<(ImportedModel & { model: Model })[]>}
 */
export async function bakeModelsIn(birnam, item, { bake, onLoaded, signal, onProgress }) {
  const all = await modelsIn(birnam, item, { signal, onProgress: (done) => onProgress(0.4 * done) });
  const tallest = Math.max(...all.map(({ bounds }) => sizeOf(bounds).height));
  const models = keepLargest(item, all);
  onLoaded?.();
  const scale = plausibleScale(models.map(({ bounds }) => sizeOf(bounds)));
  const imported = [];
  try {
    for (const [index, model] of models.entries()) {
      const report = (/** @type {number} */ done) => onProgress(0.4 + (0.6 * (index + done)) / models.length);
      const asset = await birnam.bake(model, { ...bake, signal, onProgress: report });
      const place = all.indexOf(model);
      /** @type {ImportedModel['loadScaled']} */
      const loadScaled = async (scale, task) => {
        const again = await birnam.loadModels(item.source, { ...task, height: scale * tallest });
        const [wanted] = again.splice(place, 1);
        for (const other of again) other.dispose();
        return wanted;
      };
      imported.push({ name: nameOf(item, model, models), asset, scale, warnings: model.warnings, model, loadScaled });
    }
  } catch (error) {
    for (const { asset } of imported) asset.dispose();
    for (const model of models) model.dispose();
    throw error;
  }
  return imported;
}

/** @param {Item} item */
export function ownFile(item) {
  return filesOf(item)[0] ?? item.source;
}

/**
 * @param {Birnam} birnam
 * @param {Item} item
 * @param {Task} task
 */
async function modelsIn(birnam, item, task) {
  if (item.kind === 'sky') throw new Error('It is a sky, and this page takes glTF models.');
  if (item.kind === 'landscape') throw new Error('It is a landscape. Open it in the editor.');
  if (item.kind === 'unsupported') throw new Error('Left out, since this page reads only glTF. Export as .glb.');
  if (item.kind === 'asset') return [await birnam.loadModel(ownFile(item), task)];
  return birnam.loadModels(item.source, task);
}

/**
 * Disposes of the models past the limit.
 * @param {Item} item
 * @param {Model[]} models
 */
function keepLargest(item, models) {
  if (models.length <= MAX_MODELS) return models;
  showNotice(`${item.file} holds ${models.length} separate models. Only the ${MAX_MODELS} largest are taken.`);
  const span = (/** @type {Model} */ { bounds }) => Math.hypot(...Object.values(sizeOf(bounds)));
  const dropped = new Set(models.toSorted((a, b) => span(b) - span(a)).slice(MAX_MODELS));
  for (const model of dropped) model.dispose();
  return models.filter((model) => !dropped.has(model));
}

/** @type {(item: Item, model: Model, all: Model[]) => string} */
function nameOf(item, model, all) {
  if (all.length === 1) return item.name;
  const isOwn = model.name && all.every((other) => other === model || other.name !== model.name);
  return isOwn ? model.name : `${item.name} ${all.indexOf(model) + 1}`;
}
