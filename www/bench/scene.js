// The forest that every contender draws: a jittered grid of one tree, with no ground, haze or shadows.

/** @import { Bounds, Vec3 } from 'birnam' */
/** @typedef {{ name: string, eye: Vec3, gaze: Vec3 }} Viewpoint */

export const SPECIES = 'spruce';
export const SPACING_M = 6;
export const FOV_Y = 60;
/** @type {Vec3} */
export const TOWARDS_SUN = [0.5, 0.7, -0.4];
/** What shows between the trees, in sRGB. */
export const SKY = [176, 200, 226];
const TREE_HEIGHT_M = 12;
/** How far the camera moves each frame, so that no result can be reused. */
const DRIFT_M = [0.03, 0, 0.02];

/** @param {number} count */
export const halfWidth = (count) => 0.5 * SPACING_M * Math.sqrt(count);

/**
 * @param {number} count
 * @returns {Viewpoint[]}
 */
export function viewpoints(count) {
  const half = halfWidth(count);
  return [
    { name: 'ground', eye: [0, 1.7, 0], gaze: [70, 0, 70] },
    { name: 'canopy', eye: [-0.9 * half, 40, -0.9 * half], gaze: [200, -30, 200] },
    { name: 'canopy-back', eye: [0.9 * half, 40, 0.9 * half], gaze: [-200, -30, -200] },
    { name: 'overview', eye: [0, 1.1 * half, -1.55 * half], gaze: [0, -1.1 * half, 1.25 * half] },
  ];
}

/**
 * @param {Viewpoint} view
 * @param {number} frame
 */
export function cameraAt({ eye, gaze }, frame) {
  const position = /** @type {Vec3} */ (eye.map((start, axis) => start + frame * DRIFT_M[axis]));
  const target = /** @type {Vec3} */ (position.map((start, axis) => start + gaze[axis]));
  return { position, target, fovY: FOV_Y };
}

/**
 * The range of scales that makes a model as tall as a tree. A flat one goes by its width.
 * @param {Bounds} bounds
 * @returns {[number, number]}
 */
export function treeScales({ min, max }) {
  const size = max.map((high, axis) => high - min[axis]);
  const scale = TREE_HEIGHT_M / Math.max(size[1], 0.1 * Math.max(...size));
  return [0.8 * scale, 1.2 * scale];
}
