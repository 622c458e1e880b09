// `birnam/three/webgl`: Birnam's instances as one object of a scene that three.js's WebGLRenderer draws.

import { Box3, Group, Matrix4, Raycaster, Vector3, WebGPUCoordinateSystem } from 'three';
import { useBuild } from '../build.js';
import { ThreeImpostors } from '../impostors.js';
import { WebGLBackend } from './backend.js';

/** @import { WebGLRenderer } from 'three' */

useBuild({ Box3, Group, Matrix4, Raycaster, Vector3, WebGPUCoordinateSystem });

/** @extends {ThreeImpostors<import('../../../webgl/forest.js').WebGLForest, WebGLRenderer>} */
export class Impostors extends ThreeImpostors {
  /**
   * Add the result to a scene.
   * @param {WebGLRenderer} renderer
   * @param {import('../../../webgl/types.js').WebGLOptions} [options]
   */
  static async create(renderer, options = {}) {
    return new Impostors(await WebGLBackend.start(renderer, options));
  }
}
