// `birnam/three/webgl`: Birnam's instances as one object of a scene that three.js's WebGLRenderer draws.

import { Box3, Group, Matrix4, Raycaster, Vector3, WebGPUCoordinateSystem } from 'three';
import { useBuild } from '../hosts/three/build.js';
import { ThreeImpostors } from '../hosts/three/impostors.js';
import { WebGLBackend } from '../hosts/three/webgl/backend.js';

/** @import { WebGLRenderer } from 'three' */

export { BirnamError } from '../core/error.js';

useBuild({ Box3, Group, Matrix4, Raycaster, Vector3, WebGPUCoordinateSystem });

/** @extends {ThreeImpostors<import('../webgl/forest.js').WebGLForest, WebGLRenderer>} */
export class Impostors extends ThreeImpostors {
  /**
   * Add the result to a scene.
   * @param {WebGLRenderer} renderer
   * @param {import('../webgl/renderer.js').WebGLOptions} [options]
   */
  static async create(renderer, options = {}) {
    return new Impostors(await WebGLBackend.start(renderer, options));
  }
}
