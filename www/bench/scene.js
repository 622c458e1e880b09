// The forest that every contender draws: a jittered grid of one tree. The native benchmark reads scene.json too.

/** @import { Bounds, Vec3 } from 'birnam' */
/** @typedef {'orbit' | 'turn' | 'still'} Path Without one, the camera moves ahead and turns slowly. */
/** @typedef {{ name: string, eye: Vec3, gaze: Vec3, onFoot?: boolean, stepM?: number, degreesPerFrame?: number, fovY?: number, path?: Path }} Viewpoint */

/** @import Scene from './scene.json' with { type: 'json' } */
/** @type {typeof Scene} */
const SCENE = await (await fetch(new URL('scene.json', import.meta.url))).json();

export const SPECIES = 'spruce';
/** `SKY` shows between the trees, and is in sRGB. */
export const { spacing: SPACING_M, fovY: FOV_Y, sky: SKY } = SCENE;
export const TOWARDS_SUN = /** @type {Vec3} */ (SCENE.towardsSun);
const DEGREES_PER_FRAME = { ahead: SCENE.degreesPerFrame, orbit: 0.5, turn: 3, still: 0 };

/** @param {number} count */
export const halfWidth = (count) => 0.5 * SPACING_M * Math.sqrt(count);

/**
 * @param {number} count
 * @returns {Viewpoint[]}
 */
export function viewpoints(count) {
  const sum = (metres = [0, 0, 0], halfWidths = [0, 0, 0]) =>
    /** @type {Vec3} */ (metres.map((value, axis) => value + halfWidths[axis] * halfWidth(count)));
  return SCENE.views.map((view) => ({
    name: view.name,
    onFoot: view.onFoot,
    eye: sum(view.eye, view.eyeInHalfWidths),
    gaze: sum(view.gaze, view.gazeInHalfWidths),
  }));
}

/**
 * @param {Viewpoint} view
 * @returns {Viewpoint[]}
 */
export const otherPaths = (view) =>
  /** @type {Path[]} */ (['orbit', 'turn', 'still']).map((path) => ({ ...view, path, name: `${view.name}, ${path}` }));

/**
 * @param {Viewpoint} view
 * @param {number} frame
 */
export function cameraAt({ eye, gaze, onFoot, stepM, degreesPerFrame, fovY = FOV_Y, path }, frame) {
  const [heading, reach] = [Math.atan2(gaze[2], gaze[0]), Math.hypot(gaze[0], gaze[2])];
  const facing = heading + (frame * (degreesPerFrame ?? DEGREES_PER_FRAME[path ?? 'ahead']) * Math.PI) / 180;
  const [ahead, turned] = [heading, facing].map((angle) => [Math.cos(angle), 0, Math.sin(angle)]);
  const walked = path ? 0 : frame * (stepM ?? (onFoot ? SCENE.metresPerFrameOnFoot : SCENE.metresPerFrame));
  const orbitRadius = path === 'orbit' ? reach : 0;
  const position = eye.map((value, axis) => value + walked * ahead[axis] + orbitRadius * (ahead[axis] - turned[axis]));
  const target = position.map((value, axis) => value + (axis === 1 ? gaze[1] : reach * turned[axis]));
  return { position: /** @type {Vec3} */ (position), target: /** @type {Vec3} */ (target), fovY };
}

/**
 * The range of scales that makes a model as tall as a tree. A flat one goes by its width.
 * @param {Bounds} bounds
 * @returns {[number, number]}
 */
export function treeScales({ min, max }) {
  const size = max.map((high, axis) => high - min[axis]);
  const scale = SCENE.treeHeight / Math.max(size[1], 0.1 * Math.max(...size));
  return [SCENE.scaleRange[0] * scale, SCENE.scaleRange[1] * scale];
}
