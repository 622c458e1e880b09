// What is known of an impostor, in words.

import { megabytes, nearestSize } from './metrics.js';
import { labelOf } from './recipe.js';

/** @import { Measurement } from 'birnam' */
/** @import { Entry } from './comparison.js' */

/**
 * The run of sizes that passes and ends at `passPixels`. Smaller ones may fail.
 * @param {Measurement} measurement
 */
export function passingRange({ passPixels, sizes }) {
  if (passPixels === 0) return 'Passes at no size measured';
  const within = sizes.filter(({ pixels }) => pixels <= passPixels);
  const failed = within.findLastIndex(({ visibility }) => visibility > 1);
  const to = `${passPixels === sizes.at(-1)?.pixels ? 'at least ' : ''}${Math.round(passPixels)} px`;
  if (failed < 0) return `Passes for the mesh up to ${to}`;
  const from = within[failed + 1]?.pixels ?? Math.round(passPixels);
  const range = from === Math.round(passPixels) ? `at ${from} px` : `from ${from} to ${to}`;
  return `Passes for the mesh ${range}, but not at ${within[failed].pixels}`;
}

/**
 * A headline and a line of figures.
 * @param {Entry} entry
 * @param {number} pixels
 */
export function verdictOn({ asset, measurement, work, baked }, pixels) {
  if (!asset) return [work ? `${work.verb}…` : '', ''];
  const { technique, tiles, tileSize, gpuBytes, switchPixels } = asset.info;
  const figures = [
    `${baked.startsWith(technique) ? '' : `${labelOf(technique)}, `}${megabytes(gpuBytes)}, ${tiles} × ${tileSize}²`,
  ];
  const near = measurement && nearestSize(measurement, pixels);
  if (near) figures.push(`Overlap ${near.overlap.toFixed(2)} at ${near.pixels} px`);
  if (switchPixels < 1e9) figures.push(`The mesh takes over at ${Math.round(switchPixels)} px`);
  const waiting = work ? `${work.verb}…` : 'Not measured';
  return [measurement ? passingRange(measurement) : waiting, figures.join('. ')];
}

/**
 * Of two or more that are measured: the one that passes at the largest size, and then the least visible. None, if none passes.
 * @param {Entry[]} entries
 */
export function bestOf(entries) {
  const measured = entries.flatMap((entry) => {
    if (!entry.measurement) return [];
    const { passPixels, sizes } = entry.measurement;
    // Each is measured up to a size of its own, so they are compared on those that all have.
    const shared = sizes.filter(({ pixels }) =>
      entries.every(({ measurement }) => measurement?.sizes.some((size) => size.pixels === pixels) ?? true),
    );
    return [{ entry, passPixels, error: shared.reduce((sum, { visibility }) => sum + visibility, 0) }];
  });
  if (measured.length < 2 || measured.every(({ passPixels }) => passPixels === 0)) return undefined;
  return measured.sort((a, b) => b.passPixels - a.passPixels || a.error - b.error)[0].entry;
}
