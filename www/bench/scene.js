// The forest that every contender draws: a jittered grid of one tree, with no ground, haze or shadows.

/** @import { Bounds, Vec3 } from 'birnam' */
/** @typedef {{ name: string, eye: Vec3, gaze: Vec3, onFoot?: boolean, stepM?: number, fovY?: number }} Viewpoint */

export const SPECIES = 'spruce';
export const SPACING_M = 6;
export const FOV_Y = 60;
/** @type {Vec3} */
export const TOWARDS_SUN = [0.5, 0.7, -0.4];
/** What shows between the trees, in sRGB. */
export const SKY = [176, 200, 226];
const TREE_HEIGHT_M = 12;
/** How a user's camera moves each frame: level and ahead, in metres, and turning, in radians. */
const STEP_M = { inAir: 0.5, onFoot: 0.05 };
const TURN = (0.25 * Math.PI) / 180;

/** @param {number} count */
export const halfWidth = (count) => 0.5 * SPACING_M * Math.sqrt(count);

/**
 * @param {number} count
 * @returns {Viewpoint[]}
 */
export function viewpoints(count) {
  const half = halfWidth(count);
  return [
    { name: 'ground', eye: [0, 1.7, 0], gaze: [70, 0, 70], onFoot: true },
    { name: 'canopy', eye: [-0.9 * half, 40, -0.9 * half], gaze: [200, -30, 200] },
    { name: 'canopy-back', eye: [0.9 * half, 40, 0.9 * half], gaze: [-200, -30, -200] },
    { name: 'overview', eye: [0, 1.1 * half, -1.55 * half], gaze: [0, -1.1 * half, 1.25 * half] },
  ];
}

/**
 * @param {Viewpoint} view
 * @param {number} frame
 */
export function cameraAt({ eye, gaze, onFoot, stepM = onFoot ? STEP_M.onFoot : STEP_M.inAir, fovY = FOV_Y }, frame) {
  const [heading, reach] = [Math.atan2(gaze[2], gaze[0]), Math.hypot(gaze[0], gaze[2])];
  const [walked, facing] = [frame * stepM, heading + frame * TURN];
  const [x, y, z] = [eye[0] + walked * Math.cos(heading), eye[1], eye[2] + walked * Math.sin(heading)];
  const target = /** @type {Vec3} */ ([x + reach * Math.cos(facing), y + gaze[1], z + reach * Math.sin(facing)]);
  return { position: /** @type {Vec3} */ ([x, y, z]), target, fovY };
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
