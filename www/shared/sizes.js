// How large a model is, and how large and how far apart to plant it.

/** @import { Bounds } from 'birnam' */
/** @typedef {{ width: number, height: number }} Size */

/** A file is taken to be in metres if its largest model's size is between these. */
const [MIN_M, MAX_M] = [0.2, 60];
/** What is too small to be a plant at all is fitted into a tree. */
const TREE = { width: 9, height: 16 };

/** @type {(bounds: Bounds, scale?: number) => Size} */
export function sizeOf({ min, max }, scale = 1) {
  return { width: scale * Math.max(max[0] - min[0], max[2] - min[2]), height: scale * (max[1] - min[1]) };
}

/**
 * One scale for all of a file's models, so that they keep their proportions.
 * @param {Size[]} sizes
 */
export function plausibleScale(sizes) {
  const [width, height] = [Math.max(...sizes.map((one) => one.width)), Math.max(...sizes.map((one) => one.height))];
  const longest = Math.max(width, height);
  // Metres, centimetres and millimetres.
  const unit = longest < MIN_M ? undefined : [1, 0.01, 0.001].find((unit) => unit * longest <= MAX_M);
  return withinScales(unit ?? Math.min(TREE.width / width, TREE.height / height));
}

/** @param {number} scale Clamped to the range that a scatter takes, with room to vary. */
export function withinScales(scale) {
  return clamp(scale, 1e-4, 5e4);
}

/**
 * The distance at which neighbours' crowns just meet, and there is still room to see between slender models.
 * @param {Size[]} sizes
 */
export function spacingFor(sizes) {
  return sizes.reduce((sum, { width, height }) => sum + Math.max(0.9 * width, 0.4 * height), 0) / sizes.length;
}

/** @param {number} metres */
export function rounded(metres) {
  return Number(metres.toPrecision(metres < 10 ? 2 : 3));
}

/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);
