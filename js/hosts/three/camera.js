import { THREE } from './build.js';

/** @import { Camera, Matrix4 } from 'three' */

/**
 * @param {Camera} camera
 * @param {Matrix4} worldFromLocal The world matrix of the object whose coordinates are Birnam's.
 * @returns {import('../bridge/camera.js').HostCamera}
 */
export function hostCamera(camera, worldFromLocal) {
  const forwardRange = camera.coordinateSystem === THREE.WebGPUCoordinateSystem ? '0..1' : '-1..1';
  return {
    view: camera.matrixWorldInverse.clone().multiply(worldFromLocal).elements,
    projection: camera.projectionMatrix.elements,
    depthRange: camera.reversedDepth ? '1..0' : forwardRange,
  };
}
