// Sowing. The brush paints a mask for each model, and a cover grows from it, so nothing is stored for an instance.

import { showError } from '../../www/shared/messages.js';
import { heightAt, REACH } from './hills.js';
import { MASK_SIDE } from './project.js';

/** @import { Birnam, Cover } from 'birnam' */
/** @import { Settings } from './brush.js' */
/** @import { Entry } from './palette.js' */
/** @import { Sowing } from './project.js' */

/** @typedef {Map<Entry, Sowing | undefined>} Sowings */

/** A scene has room for one cover more, which a change needs. */
export const MAX_SOWN = 15;
/** @type {[number, number, number, number]} */
const AREA = [-REACH, -REACH, REACH, REACH];
const SAMPLE_M = (2 * REACH) / (MASK_SIDE - 1);
const metres = (/** @type {number} */ sample) => sample * SAMPLE_M - REACH;
/** @type {Float32Array | undefined} */
let heights;

/**
 * Gives each entry its sowing, or takes it away. If that or `meanwhile` fails, nothing changes.
 * @param {Birnam} birnam
 * @param {Sowings} sowings
 * @param {() => Promise<unknown>} [meanwhile]
 */
export async function resow(birnam, sowings, meanwhile) {
  // Covers are few, so those that go make room for those that come.
  const changes = [...sowings].sort(([, one], [, other]) => Number(Boolean(one)) - Number(Boolean(other)));
  try {
    for (const [entry, sowing] of changes) await show(birnam, entry, sowing);
    await meanwhile?.();
  } catch (error) {
    for (const [entry] of changes.reverse()) await show(birnam, entry, entry.sowing).catch(showError);
    throw error;
  }
  for (const [entry, sowing] of changes) entry.sowing = sowing;
}

/**
 * Grows what was sown while the device was lost.
 * @param {Birnam} birnam
 * @param {Entry[]} entries
 */
export async function regrow(birnam, entries) {
  for (const entry of entries) if (!entry.cover) await show(birnam, entry, entry.sowing);
}

/** @type {(birnam: Birnam, entry: Entry, sowing?: Sowing) => Promise<void>} */
async function show(birnam, entry, sowing) {
  const cover = sowing && birnam.state === 'ready' ? await coverOf(birnam, entry, sowing) : undefined;
  entry.cover?.dispose();
  entry.cover = cover;
}

/** @type {(birnam: Birnam, entry: Entry, sowing: Sowing) => Promise<Cover>} */
function coverOf(birnam, { asset }, { mask, seed, spacing, size }) {
  heights ??= Float32Array.from(mask, (_, i) => heightAt(metres(i % MASK_SIDE), metres(Math.floor(i / MASK_SIDE))));
  const raster = (/** @type {Float32Array} */ values) => ({ values, columns: MASK_SIDE, area: AREA });
  const fields = { ground: raster(heights), mask: raster(new Float32Array(mask).map((byte) => byte / 255)) };
  return birnam.cover({ assets: [asset], area: AREA, seed, spacing, scale: [0.7 * size, 1.15 * size], ...fields });
}

/**
 * What dabs make of the sowings of some entries. Those that they would not change are left out.
 * @param {{ x: number, z: number }[]} dabs
 * @param {Settings} settings The entries share the ground, and the last spacing and size hold for all of a model's cover.
 * @param {boolean} erases
 * @returns {Sowings}
 */
export function dabbed(dabs, { entries, radius, spacing, size }, erases) {
  const changes = entries.map((entry) => {
    const before = entry.sowing?.mask ?? new Uint8Array(MASK_SIDE ** 2);
    const mask = before.slice();
    for (const dab of dabs) {
      for (const [i, inside] of samplesUnder(dab, radius))
        mask[i] = erases ? Math.max(mask[i] - 255 * inside, 0) : Math.max(mask[i], (255 * inside) / entries.length);
    }
    const { seed = Math.floor(Math.random() * 2 ** 32) } = entry.sowing ?? {};
    const sowing = { seed, spacing, size: size * entry.scale, ...(erases && entry.sowing), mask };
    const isAsDense = sowing.spacing === entry.sowing?.spacing && sowing.size === entry.sowing?.size;
    if (isAsDense && mask.every((byte, i) => byte === before[i])) return [];
    return [/** @type {const} */ ([entry, mask.some(Boolean) ? sowing : undefined])];
  });
  return new Map(changes.flat());
}

/**
 * Each sample's place in a mask, and how far inside the circle it is, from 0 to 1.
 * @param {{ x: number, z: number }} center
 * @param {number} radius
 */
function* samplesUnder({ x, z }, radius) {
  const [[left, right], [top, bottom]] = [x, z].map((middle) =>
    [-1, 1].map((end) => Math.min(Math.max(Math.round((middle + end * radius + REACH) / SAMPLE_M), 0), MASK_SIDE - 1)),
  );
  for (let row = top; row <= bottom; row++) {
    for (let column = left; column <= right; column++) {
      const inside = (radius - Math.hypot(metres(column) - x, metres(row) - z)) / SAMPLE_M + 0.5;
      if (inside > 0) yield [row * MASK_SIDE + column, Math.min(inside, 1)];
    }
  }
}
