// What the editor starts with: woods on the hills, around a meadow to paint on.

import { heightAt } from './hills.js';
import { QUALITY } from './quality.js';

/** @import { Birnam, Task } from 'birnam' */
/** @import { Entry } from './palette.js' */

const STARTING_TREES = [
  { species: 'spruce', seed: 0, rule: { weight: 3, patchiness: 0.7 } },
  { species: 'oak', seed: 0, rule: { weight: 2, patchiness: 0.6 } },
  { species: 'birch', seed: 3, rule: { patchiness: 0.6 } },
];

/**
 * @param {Birnam} birnam
 * @param {string} species
 * @param {number} seed
 * @param {Task} task
 * @returns {Promise<Entry>}
 */
export async function grow(birnam, species, seed, task) {
  const model = await birnam.growTree(species, { seed });
  const asset = await birnam.bake(model, { ...QUALITY.bake, ...task }).finally(() => model.dispose());
  return { name: species, asset, scale: 1, warnings: [] };
}

/**
 * Gives what they are made of.
 * @param {Birnam} birnam
 * @param {(fraction: number) => void} report
 */
export async function plantWoods(birnam, report) {
  /** @type {Entry[]} */
  const entries = [];
  for (const { species, seed } of STARTING_TREES) {
    const onProgress = (/** @type {number} */ done) => report((entries.length + done) / STARTING_TREES.length);
    entries.push(await grow(birnam, species, seed, { onProgress }));
  }
  const [assets, rules] = [entries.map(({ asset }) => asset), STARTING_TREES.map(({ rule }) => rule)];
  await birnam.scatter({ assets, rules, count: 50_000, spacing: 8, scale: [0.6, 1.1], clearings: 0.3, tint: 0.3 });
  birnam.remove(birnam.query({ center: [15, 0, 55], radius: 62 }));
  for (const { ids, transforms } of birnam.read()) {
    const { positions } = transforms;
    ids.forEach((_, i) => (positions[3 * i + 1] = heightAt(positions[3 * i], positions[3 * i + 2])));
    birnam.update(ids, { positions });
  }
  return entries;
}
