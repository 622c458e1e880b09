// The models that the lab has to choose from: all that came of the last drop, address or species.

import { byId, element } from '../shared/dom.js';
import { bakeModelsIn, eachItem, ownFile } from '../shared/importing.js';
import { withProgress } from '../shared/messages.js';
import { tileOf } from '../shared/tile.js';

/** @import { Birnam, Model, Source } from 'birnam' */
/** @import { ImportedModel } from '../shared/importing.js' */
/** @import { Item } from '../shared/items.js' */

/**
 * @typedef {ImportedModel & { model: Model, saved?: Source, lacksMesh?: boolean }} Subject
 * `saved` is its file, if that is a saved asset. One that `lacksMesh` has two crossed cards for its `model`.
 */

/** A specimen's own asset is only wanted for its mesh and its thumbnail. */
const THUMBNAIL_BAKE = { views: 2, tileSize: 48 };

/**
 * @param {Birnam} birnam
 * @param {Item[]} items
 * @param {AbortController} abort
 * @returns {Promise<Subject[]>}
 */
export async function loadSubjects(birnam, items, abort) {
  const found = await eachItem(
    items,
    async (item, task) => {
      const models = await bakeModelsIn(birnam, item, { ...task, bake: THUMBNAIL_BAKE });
      if (item.kind !== 'asset') return models;
      const saved = ownFile(item);
      const asset = await birnam.loadAsset(saved, task).catch((error) => {
        disposeSubjects(models);
        throw error;
      });
      const lacksMesh = asset.info.meshBytes === 0;
      asset.dispose();
      return [{ ...models[0], warnings: [], saved, lacksMesh }];
    },
    abort,
  );
  return found.flat();
}

/**
 * @param {Birnam} birnam
 * @param {{ species: string, seed: number }} plant
 * @param {AbortController} abort
 * @returns {Promise<Subject[]>}
 */
export async function growSubject(birnam, { species, seed }, abort) {
  return withProgress(
    'Growing',
    async (task) => {
      const model = await birnam.growTree(species, { seed, signal: task.signal });
      const baking = birnam.bake(model, { ...THUMBNAIL_BAKE, ...task });
      baking.catch(() => model.dispose());
      return [{ name: `${species} ${seed}`, model, asset: await baking, scale: 1, warnings: [] }];
    },
    abort,
  );
}

/**
 * Lists them.
 * @param {Subject[]} subjects
 * @param {number} chosen
 * @param {(index: number) => void} onChoose
 */
export function showSubjects(subjects, chosen, onChoose) {
  const tiles = subjects.map((subject, index) => {
    const box = element('input', { type: 'radio', name: 'specimen', checked: index === chosen });
    box.onchange = () => onChoose(index);
    return tileOf(subject, subjects.length > 1 ? { box } : {});
  });
  byId('specimens', HTMLElement).replaceChildren(...tiles);
}

/** @param {Subject[]} subjects */
export function disposeSubjects(subjects) {
  for (const { asset, model } of subjects) [asset, model].forEach((part) => part.dispose());
}
