// `birnam/three`: Birnam's instances as one object of a scene that three.js's WebGPURenderer draws.

import { Box3, Group, Matrix4, Raycaster, Vector3, WebGPUCoordinateSystem } from 'three/webgpu';
import { useBuild } from './hosts/three/build.js';
import { ThreeImpostors } from './hosts/three/impostors.js';
import { WebGPUBackend } from './hosts/three/webgpu/backend.js';

/** @import { WebGPURenderer } from 'three/webgpu' */

useBuild({ Box3, Group, Matrix4, Raycaster, Vector3, WebGPUCoordinateSystem });

/** @extends {ThreeImpostors<import('./core/birnam.js').Birnam, WebGPURenderer>} */
export class Impostors extends ThreeImpostors {
  /**
   * Starts a Birnam on the renderer's device, initialising the renderer if need be. Add the result to a scene.
   * @param {WebGPURenderer} renderer
   * @param {Omit<import('./core/types.js').CreateOptions, 'canvas' | 'device'>} [options]
   */
  static async create(renderer, options = {}) {
    return new Impostors(await WebGPUBackend.start(renderer, options));
  }
}
