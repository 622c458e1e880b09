// From a visitor's items to assets: one for each separate thing in a model, and a saved asset as it is.

import { filesOf } from './items.js';
import { complain, messageOf, tell, wasCancelled, withProgress } from './messages.js';
import { believableScale, sizeOf } from './sizes.js';

/** @import { Asset, BakeOptions, Birnam, Model, Task } from 'birnam' */
/** @import { Item } from './items.js' */
/** @import { Running } from './messages.js' */

/**
 * @typedef {object} Thing
 * @property {string} name
 * @property {Asset} asset
 * @property {number} scale What brings it to a believable size. The things of a pack share one.
 * @property {string[]} warnings
 */

/** Each takes a bake and an atlas. */
const MOST_THINGS = 32;
const MOST_FAILURES_LISTED = 8;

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
      const unlisted = failures.push(text.includes(item.file) ? text : `${item.file}: ${text}`) - MOST_FAILURES_LISTED;
      const lines = [...failures.slice(0, MOST_FAILURES_LISTED), ...(unlisted > 0 ? [`And ${unlisted} more.`] : [])];
      message?.remove();
      message = complain(lines.join('\n'));
    }
  }
  return results;
}

/**
 * All of an item's things, or none.
 * @param {Birnam} birnam
 * @param {Item} item
 * @param {Running & { bake: BakeOptions, onLoaded?: () => void }} options `onLoaded` is called before the first bake.
 * @returns {Promise<Thing[]>}
 */
export async function thingsIn(birnam, item, options) {
  if (item.kind !== 'asset') {
    const things = await bakeModelsIn(birnam, item, options);
    return things.map(({ model, ...thing }) => (model.dispose(), thing));
  }
  const { signal, onProgress } = options;
  const asset = await birnam.loadAsset(ownFile(item), { signal, onProgress });
  return [{ name: item.name, asset, scale: believableScale([sizeOf(asset.info.bounds)]), warnings: [] }];
}

/**
 * Likewise, but it keeps each `model`, and bakes a saved asset's mesh as any other.
 * @param {Birnam} birnam
 * @param {Item} item
 * @param {Parameters<typeof thingsIn>[2]} options
 * @returns {Promise<(Thing & { model: Model })[]>}
 */
export async function bakeModelsIn(birnam, item, { bake, onLoaded, signal, onProgress }) {
  const models = await modelsIn(birnam, item, { signal, onProgress: (done) => onProgress(0.4 * done) });
  onLoaded?.();
  const scale = believableScale(models.map(({ bounds }) => sizeOf(bounds)));
  const things = [];
  try {
    for (const [index, model] of models.entries()) {
      const report = (/** @type {number} */ done) => onProgress(0.4 + (0.6 * (index + done)) / models.length);
      const asset = await birnam.bake(model, { ...bake, signal, onProgress: report });
      things.push({ name: nameOf(item, model, models), asset, scale, warnings: model.warnings, model });
    }
  } catch (error) {
    for (const { asset } of things) asset.dispose();
    for (const model of models) model.dispose();
    throw error;
  }
  return things;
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
  if (item.kind === 'asset') return [await birnam.loadModel(ownFile(item), task)];
  const models = await birnam.loadModels(item.source, task);
  if (models.length <= MOST_THINGS) return models;
  tell(`${item.file} holds ${models.length} separate things. Only the ${MOST_THINGS} largest are taken.`);
  const span = (/** @type {Model} */ { bounds }) => Math.hypot(...Object.values(sizeOf(bounds)));
  const dropped = new Set(models.toSorted((a, b) => span(b) - span(a)).slice(MOST_THINGS));
  for (const model of dropped) model.dispose();
  return models.filter((model) => !dropped.has(model));
}

/** @type {(item: Item, model: Model, all: Model[]) => string} */
function nameOf(item, model, all) {
  if (all.length === 1) return item.name;
  const isOwn = model.name && all.every((other) => other === model || other.name !== model.name);
  return isOwn ? model.name : `${item.name} ${all.indexOf(model) + 1}`;
}
