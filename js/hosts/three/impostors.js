// The three.js object that holds a Birnam's instances. A back end for each renderer adds the meshes that draw them.

import { fields, finite, nothingElse } from '../../core/arguments.js';
import { badArgument } from '../../core/error.js';
import { takeImportOptions } from '../../core/import-options.js';
import { Group, THREE } from './build.js';
import { groundOf } from './ground.js';
import { instancesNear } from './near.js';
import { visibleDistance } from './occlusion.js';

/** @import { Camera, Object3D, Vector2Like, Vector3, Vector3Like } from 'three' */
/** @import { Birnam } from '../../core/birnam.js' */
/** @import { Forest } from '../../core/forest.js' */
/** @import { Budget, ImportOptions } from '../../core/types.js' */
/** @import { Model } from '../../core/model.js' */
/** @import { Struck } from '../../core/placing-types.js' */
/** @import { BakeOptions, Task } from '../../core/types.js' */

/**
 * What differs between three's renderers. A back end frees what it holds when its Birnam is disposed.
 * @template B, R
 * @typedef {object} Backend
 * @property {B} birnam
 * @property {number} hiddenFlag
 * @property {(renderer: R, options?: Task) => Promise<void>} setRenderer
 * @property {(object: Object3D, options: ImportOptions & Task) => Promise<Model>} createModel
 * @property {(pointer: Vector2Like, camera: Camera) => Promise<(Struck & { point: Vector3, base: Vector3 }) | null>}
 *   pick It ignores the host's objects, and its points are in world space.
 */

/**
 * Everything that a Birnam holds, lit, shadowed and fogged by three.js. It casts and receives shadows by default.
 * @template {Forest & Pick<Birnam, 'bake'>} B
 * @template R The renderer.
 */
export class ThreeImpostors extends Group {
  /** Loads, bakes, scatters and edits. Its coordinates are this object's local ones. @readonly @type {B} */
  birnam;
  #backend;

  /**
   * @internal
   * @param {{ attach(object: Object3D): Backend<B, R> }} starter
   */
  constructor(starter) {
    if (!starter?.attach) throw badArgument('new Impostors', 'cannot be called. Await Impostors.create');
    super();
    this.name = 'Birnam';
    this.castShadow = this.receiveShadow = true;
    this.#backend = starter.attach(this);
    this.birnam = this.#backend.birnam;
  }

  /**
   * Moves to another renderer, such as the one that replaces a lost WebGPU device. Assets and ids stay valid.
   * @param {R} renderer
   * @param {Task} [options]
   */
  async setRenderer(renderer, options) {
    await this.#backend.setRenderer(renderer, options);
  }

  /**
   * A model of an object and its visible descendants, posed, turned and scaled as they stand in the world.
   * It is imported as a file is, with the object's position for the file's origin. It needs WebGPU.
   * @param {Object3D} object
   * @param {ImportOptions & Task} [options]
   */
  async createModel(object, options = {}) {
    return this.#backend.createModel(object, options);
  }

  /**
   * Bakes what `createModel` would make. The caller never sees that model, so its warnings go to the console.
   * @param {Object3D} object
   * @param {ImportOptions & BakeOptions & Budget & Task} [options]
   */
  async bake(object, options = {}) {
    const [importing, baking] = takeImportOptions(options);
    const model = await this.createModel(object, { ...importing, signal: baking.signal });
    for (const warning of model.warnings) console.warn('impostors.bake: %s', warning);
    return this.birnam.bake(model, baking).finally(() => model.dispose());
  }

  /**
   * The top of an object's meshes as a raster, in this object's coordinates, for a scatter's `ground`.
   * @param {Object3D} object
   * @param {{ spacing?: number }} [options] Between samples. By default there are 1025 along the longer side.
   */
  groundOf(object, options = {}) {
    return groundOf(object, this, options);
  }

  /**
   * The instance that a camera last showed at a point, unless one of the scene's opaque meshes hides it.
   * @param {Vector2Like} pointer From -1 to 1, with y up, as for a `Raycaster`.
   * @param {Camera} camera
   * @param {{ occluders?: Object3D[] }} [options] The objects that can hide it, in place of the whole scene.
   * @returns {Promise<(Struck & { point: Vector3, base: Vector3, distance: number }) | null>} `point` is where the ray
   *   met it, and `base` is its own position. Both are in world space.
   */
  async pick(pointer, camera, options = {}) {
    const { occluders = [rootOf(this)], ...rest } = fields('options', options);
    nothingElse(rest, 'occluders');
    if (!camera?.isCamera) throw badArgument('camera', 'must be a three.js Camera');
    if (!Array.isArray(occluders) || !occluders.every((it) => it?.isObject3D))
      throw badArgument('occluders', 'must be an array of three.js objects');
    const hit = await this.#backend.pick({ x: finite('x', pointer?.x), y: finite('y', pointer?.y) }, camera);
    const distance = hit ? visibleDistance(hit.point, camera, occluders) : undefined;
    return hit && distance !== undefined ? { ...hit, distance } : null;
  }

  /**
   * The instances around a point, nearest first, for a host that draws those itself or collides with them.
   * @param {Vector3Like} point In world space.
   * @param {number} radius In this object's own units.
   */
  near(point, radius) {
    return instancesNear(this, this.#backend.hiddenFlag, point, radius);
  }

  /** A box around its stored instances, in its own coordinates. */
  get boundingBox() {
    const bounds = this.birnam.state === 'disposed' ? null : this.birnam.bounds;
    return bounds ? new THREE.Box3().setFromArray([...bounds.min, ...bounds.max]) : new THREE.Box3();
  }

  /** The instances belong to this object alone, so a clone is an empty group in its place. */
  clone() {
    return /** @type {any} */ (new THREE.Group().copy(this, false));
  }

  /** Leaves the scene, and disposes its Birnam. The renderer is left alone. */
  dispose() {
    this.removeFromParent();
    this.birnam.dispose();
    super.dispose?.();
  }
}

/** @type {(object: Object3D) => Object3D} */
const rootOf = (object) => (object.parent ? rootOf(object.parent) : object);
