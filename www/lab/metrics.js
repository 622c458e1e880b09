// The metrics that the charts can show, each as an error that is 0 when the impostor is perfect.

/** @import { Measurement, Score } from 'birnam' */
/**
 * @typedef {{ label: string, note: string, of: (score: Score) => number, limit?: number, good?: [number, number], digits: number }} Metric
 * A signed metric has a `good` range in place of a `limit`.
 */

/** @satisfies {Record<string, Metric>} */
export const METRICS = {
  visibility: {
    label: 'Visibility',
    note: 'The largest error, each over its limit. Under the dashed line, the impostor passes for the mesh.',
    of: (score) => score.visibility,
    limit: 1,
    digits: 2,
  },
  outline: {
    label: 'Outline',
    note: "How far the outline lies from the mesh's on average, in pixels.",
    of: (score) => score.outlineError,
    limit: 0.5,
    digits: 2,
  },
  colour: {
    label: 'Colour',
    note: 'The mean Oklab distance. About 0.02 can just be seen.',
    of: (score) => score.perceptualError,
    limit: 0.02,
    digits: 3,
  },
  detail: {
    label: 'Detail',
    note: "Its fine detail against the mesh's. Below 0 is blur and above 0 is noise. Between the dashed lines is good.",
    of: (score) => score.detail - 1,
    good: [-0.2, 0.1],
    digits: 2,
  },
  overlap: {
    label: '1 − overlap',
    note: 'The share of the two silhouettes that they do not have in common.',
    of: (score) => 1 - score.overlap,
    digits: 3,
  },
  coverage: {
    label: 'Coverage',
    note: "How far the area covered is from the mesh's, as a share of it.",
    of: (score) => Math.abs(score.coverage - 1),
    limit: 0.1,
    digits: 3,
  },
  brightness: {
    label: 'Brightness',
    note: "How far the mean luminance is from the mesh's, as a share of it.",
    of: (score) => Math.abs(score.brightness - 1),
    limit: 0.1,
    digits: 3,
  },
};

/**
 * The measured size that is nearest to this one, by ratio.
 * @param {Measurement} measurement
 * @param {number} pixels
 */
export function nearestSize({ sizes }, pixels) {
  const gap = (/** @type {{ pixels: number }} */ size) => Math.abs(Math.log(size.pixels / pixels));
  return sizes.reduce((best, size) => (gap(size) < gap(best) ? size : best));
}

/** @param {number} bytes */
export function megabytes(bytes) {
  return `${(bytes / 1e6).toFixed(bytes < 1e6 ? 2 : 1)} MB`;
}

/** Dark blue through teal to yellow and on to red. Lightness rises as far as the middle, which stands for the limit. */
const HEAT = [
  [16, 23, 36],
  [38, 128, 138],
  [240, 226, 120],
  [240, 130, 70],
  [214, 48, 70],
];

/** @type {(share: number) => number[]} The sRGB colour of an error from 0 to 1. */
export function heat(share) {
  const along = Math.min(Math.max(share, 0), 1) * (HEAT.length - 1);
  const stop = Math.min(Math.floor(along), HEAT.length - 2);
  return HEAT[stop].map((from, channel) => from + (HEAT[stop + 1][channel] - from) * (along - stop));
}
