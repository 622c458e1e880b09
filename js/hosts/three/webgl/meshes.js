// The children of the object in a WebGLRenderer's scene.

import * as THREE from 'three';
import { ownMaterial } from './materials.js';

/** @import { Material, Object3D } from 'three' */
/** @import { Device } from '../../../webgl/device.js' */
/** @import { Drawable } from '../../../webgl/types.js' */

/** After the host's opaque objects, which hide much of the instances, but before those that it has put last on purpose. */
const RENDER_ORDER = 0.5;
const KIND_BYTES = { FLOAT: 4, SHORT: 2, UNSIGNED_SHORT: 2 };

/** @type {(object: object, getters: Record<string, () => unknown>) => void} Writes to them are ignored. */
const pin = (object, getters) =>
  Object.entries(getters).forEach(([name, get]) => Object.defineProperty(object, name, { get, set() {} }));

/** It has no triangles that three would draw, bound or hit with a ray. */
export class EmptyMesh extends THREE.Mesh {
  /** @param {Material} material */
  constructor(material) {
    super(new THREE.BufferGeometry(), material);
    this.frustumCulled = false;
    this.geometry.setAttribute('position', new THREE.BufferAttribute(new Float32Array(), 3)).setDrawRange(0, 0);
    Object.assign(this.geometry, { boundingBox: new THREE.Box3(), boundingSphere: new THREE.Sphere() });
  }

  raycast() {}

  dispose() {
    this.removeFromParent();
    this.geometry.dispose();
  }
}

/** Stands for all the instances. Whenever three is about to draw it, the back end runs their draws. */
export class InstancesMesh extends EmptyMesh {
  /** @param {Object3D} object Its settings apply. */
  constructor(object) {
    super(ownMaterial());
    this.name = 'Birnam instances';
    this.renderOrder = RENDER_ORDER;
    // Point lights too read only the depth buffer.
    this.customDepthMaterial = this.customDistanceMaterial = new THREE.MeshDepthMaterial();
    const names = ['layers', 'castShadow', 'receiveShadow', 'boundingBox'];
    pin(this, Object.fromEntries(names.map((name) => [name, () => Object(object)[name]])));
  }
}

/**
 * A drawable's buffers as a geometry. three registers those only for a mesh in its scene, so this is visible for one frame.
 * It stays in the scene so that `renderer.compile` finds its material.
 */
export class GeometryHolder extends EmptyMesh {
  /**
   * @param {Device} device
   * @param {Drawable} drawable
   * @param {Material} material
   */
  constructor({ gl, buffers, constant }, { program, attributes, indexBuffer, indexCount }, material) {
    super(material);
    this.program = program;
    this.matrixAutoUpdate = false;
    /** @type {(id: number, ...layout: [number, number, 1 | 2 | 4, number]) => any} */
    const attribute = (id, ...layout) => new THREE.GLBufferAttribute(Object(buffers.get(id)), ...layout, true);
    this.geometry.index = attribute(indexBuffer, gl.UNSIGNED_INT, 1, 4, indexCount);
    for (const { name, buffer, size, kind } of attributes)
      this.geometry.setAttribute(
        `birnam_${name}`,
        attribute(buffer, constant(kind), size, Object(KIND_BYTES)[kind], 0),
      );
    const layers = new THREE.Layers();
    pin(this, { material: () => material, layers: () => (layers.enableAll(), layers) });
  }
}
