// The parts of three.js that the code for both renderers uses.
//
// 'three' and 'three/webgpu' export the same core classes, but a page's import map may name only one of the two. So
// shared code imports neither, and each entry file passes in what it has imported.

/**
 * @typedef {Pick<typeof import('three'), 'Box3' | 'Group' | 'Matrix4' | 'Raycaster' | 'Vector3'
 *   | 'WebGPUCoordinateSystem'>} Build
 */

export const THREE = /** @type {Build} */ ({});

/** A base class that becomes a subclass of three's `Group`. */
export const Group = /** @type {Build['Group']} */ (Object(class extends Object {}));

/** @param {Build} build */
export function useBuild(build) {
  Object.assign(THREE, build);
  Object.setPrototypeOf(Group, build.Group);
  Object.setPrototypeOf(Group.prototype, build.Group.prototype);
}
