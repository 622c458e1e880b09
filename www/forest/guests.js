// Where a visitor's models stand: the tall ones among the trees, and the low ones under them.

import { sizeOf, spacingFor } from '../shared/sizes.js';

/** @import { Asset, ScatterRule } from 'birnam' */
/** @typedef {{ name: string, asset: Asset, scale: number }} Guest */
/** @typedef {{ asset: Asset, rule: ScatterRule<never> }} Choice */

/** Anything lower is undergrowth, if there is something to be under. */
const TREE_M = 3;
/** Of a mixed forest's trees, when the guests are no wider than those. */
const SHARE = 0.3;
/** Low guests stand this many times farther apart than they need to. */
const LOOSE = 2.5;
/** A scatter takes none finer. */
const LEAST_SPACING_M = 1e-3;

/** @param {Guest} guest */
const sizeAsPlanted = ({ asset, scale }) => sizeOf(asset.info.bounds, scale);

/** @param {Guest} guest */
export const isLow = (guest) => sizeAsPlanted(guest).height < TREE_M;

/** @param {Guest[]} guests */
const spacingOf = (guests) => Math.min(Math.max(spacingFor(guests.map(sizeAsPlanted)), LEAST_SPACING_M), 1e3);

/**
 * @param {Guest[]} guests
 * @param {{ weight: number, spacing: number }} grown The other trees' total weight, which is 0 if there are none.
 * @returns {{ canopy: Choice[], spacing: number, floor?: { choices: Choice[], spacing: number } }}
 */
export function placeGuests(guests, grown) {
  const hasTrees = grown.weight > 0 || !guests.every(isLow);
  const low = hasTrees ? guests.filter(isLow) : [];
  const tall = guests.filter((guest) => !low.includes(guest));
  const spacing = grown.weight > 0 || tall.length === 0 ? grown.spacing : spacingOf(tall);
  const each = ((grown.weight || 1) * SHARE) / (1 - SHARE) / tall.length;
  // One that needs the room of four trees is a quarter as common, so that it buries none of the forest.
  const canopy = tall.map((guest) =>
    choiceOf(guest, { weight: each * Math.min((spacing / spacingOf([guest])) ** 2, 1) }),
  );
  if (low.length === 0) return { canopy, spacing };
  const choices = low.map((guest) => choiceOf(guest, { inClearings: 1, lean: 0.6 }));
  return { canopy, spacing, floor: { choices, spacing: LOOSE * spacingOf(low) } };
}

/** @type {(guest: Guest, rule: ScatterRule<never>) => Choice} */
function choiceOf({ asset, scale }, rule) {
  const { min, max } = asset.info.bounds;
  // Its lowest point goes just under the ground, wherever its origin is.
  const sink = Math.min(Math.max(min[1] + 0.02 * (max[1] - min[1]), -1000), 1000);
  return { asset, rule: { scale: [0.8 * scale, 1.15 * scale], sink, altitude: [-100, 340], ...rule } };
}
