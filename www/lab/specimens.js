// The models that the lab has to choose from: all that came of the last drop, address or species.

import { byId, element } from '../shared/dom.js';
import { bakeModelsIn, eachItem, ownFile } from '../shared/importing.js';
import { withProgress } from '../shared/messages.js';
import { tileOf } from '../shared/tile.js';

/** @import { Birnam, Model, Source } from 'birnam' */
/** @import { Thing } from '../shared/importing.js' */
/** @import { Item } from '../shared/items.js' */

/** @typedef {Thing & { model: Model, saved?: Source }} Specimen `saved` is its file, if that is a saved asset. */

/** A specimen's own asset is only wanted for its mesh and its thumbnail. */
const CARRIER = { views: 2, tileSize: 48 };

/**
 * @param {Birnam} birnam
 * @param {Item[]} items
 * @param {AbortController} abort
 * @returns {Promise<Specimen[]>}
 */
export async function loadSpecimens(birnam, items, abort) {
  const found = await eachItem(
    items,
    async (item, task) => {
      const things = await bakeModelsIn(birnam, item, { ...task, bake: CARRIER });
      return item.kind === 'asset' ? [{ ...things[0], warnings: [], saved: ownFile(item) }] : things;
    },
    abort,
  );
  return found.flat();
}

/**
 * @param {Birnam} birnam
 * @param {{ species: string, seed: number }} plant
 * @param {AbortController} abort
 * @returns {Promise<Specimen[]>}
 */
export async function growSpecimen(birnam, { species, seed }, abort) {
  return withProgress(
    'Growing',
    async (task) => {
      const model = await birnam.growTree(species, { seed, signal: task.signal });
      const baking = birnam.bake(model, { ...CARRIER, ...task });
      baking.catch(() => model.dispose());
      return [{ name: `${species} ${seed}`, model, asset: await baking, scale: 1, warnings: [] }];
    },
    abort,
  );
}

/**
 * Lists them, with the first chosen.
 * @param {Specimen[]} specimens
 * @param {(specimen: Specimen) => void} onChoose
 */
export function showSpecimens(specimens, onChoose) {
  const tiles = specimens.map((specimen, index) => {
    const box = element('input', { type: 'radio', name: 'specimen', checked: index === 0 });
    box.onchange = () => onChoose(specimen);
    return tileOf(specimen, specimens.length > 1 ? { box } : {});
  });
  byId('specimens', HTMLElement).replaceChildren(...tiles);
}

/** @param {Specimen[]} specimens */
export function disposeSpecimens(specimens) {
  for (const { asset, model } of specimens) [asset, model].forEach((part) => part.dispose());
}
