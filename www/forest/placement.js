// Where a visitor's models stand: the tall ones among the trees, and the low ones under them.

import { clamp, sizeOf, spacingFor } from '../shared/sizes.js';

/** @import { Asset, ScatterRule } from 'birnam' */
/** @typedef {Omit<import('../shared/importing.js').ImportedModel, 'warnings'>} UserModel */
/** @typedef {{ asset: Asset, rule: ScatterRule<never> }} Choice */

/** A lower model is planted as undergrowth, unless the forest has no trees. */
const TREE_M = 3;
/** The visitor's share of a mixed forest, when their models are no wider than the grown trees. */
const SHARE = 0.3;
/** Low models stand this many times farther apart than they need to. */
const LOOSE = 2.5;
/** The finest spacing that a scatter takes. */
const MIN_SPACING_M = 1e-3;
/** A cover has at most this many rules, so only the newest low models are planted. */
const MAX_LOW = 64;

/** @param {UserModel} model */
const sizeAsPlanted = ({ asset, scale }) => sizeOf(asset.info.bounds, scale);

/** @param {UserModel} model */
export const isLow = (model) => sizeAsPlanted(model).height < TREE_M;

/** @param {UserModel[]} models */
const spacingOf = (models) => clamp(spacingFor(models.map(sizeAsPlanted)), MIN_SPACING_M, 1e3);

/**
 * @param {UserModel[]} models
 * @param {{ weight: number, spacing: number }} grown The other trees' total weight, which is 0 if there are none.
 * @returns {{ canopy: Choice[], spacing: number, floor?: { choices: Choice[], spacing: number } }}
 */
export function placeUserModels(models, grown) {
  const hasTrees = grown.weight > 0 || !models.every(isLow);
  const low = hasTrees ? models.filter(isLow) : [];
  const tall = models.filter((model) => !low.includes(model));
  const spacing = grown.weight > 0 || tall.length === 0 ? grown.spacing : spacingOf(tall);
  const each = ((grown.weight || 1) * SHARE) / (1 - SHARE) / tall.length;
  // One that needs the room of four trees is a quarter as common, so that it buries none of the forest.
  const canopy = tall.map((model) =>
    choiceOf(model, { weight: each * Math.min((spacing / spacingOf([model])) ** 2, 1) }),
  );
  if (low.length === 0) return { canopy, spacing };
  const choices = low.slice(-MAX_LOW).map((model) => choiceOf(model, { inClearings: 1, lean: 0.6 }));
  return { canopy, spacing, floor: { choices, spacing: LOOSE * spacingOf(low) } };
}

/** @type {(model: UserModel, rule: ScatterRule<never>) => Choice} */
function choiceOf({ asset, scale }, rule) {
  const { min, max } = asset.info.bounds;
  // Its lowest point goes just under the ground, wherever its origin is.
  const sink = clamp(min[1] + 0.02 * (max[1] - min[1]), -1000, 1000);
  return { asset, rule: { scale: [0.8 * scale, 1.15 * scale], sink, altitude: [-100, 340], ...rule } };
}
