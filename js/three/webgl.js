// `birnam/three/webgl`: Birnam's instances as one object of a scene that a WebGLRenderer draws.

import { Box3, Group } from 'three';
import { fields, finite } from '../core/arguments.js';
import { badArgument } from '../core/error.js';
import { compiler, starter } from '../module.js';
import { runTask } from '../core/task.js';
import init, { Engine, Flag, setErrorClass } from '../wasm/birnam_webgl.js';
import { Batch, chunkBatches, meshBatches } from '../hosts/webgl/batches.js';
import { WebGLCore, WebGLForest } from '../hosts/webgl/forest.js';
import { Painter } from '../hosts/webgl/painter.js';
import { Picker } from '../hosts/webgl/picker.js';
import { abortable } from '../workers.js';
import { groundOf } from '../hosts/three/ground.js';
import { instancesNear } from '../hosts/three/near.js';

/** @import { Camera, Object3D, Vector2Like, Vector3Like, WebGLRenderer } from 'three' */
/** @import { ImportOptions } from '../core/import-types.js' */
/** @import { BakeOptions, Task } from '../core/types.js' */

export { BirnamError } from '../core/error.js';

const start = starter(compiler(new URL('../wasm/birnam_webgl_bg.wasm', import.meta.url)), init, setErrorClass);

/** Everything that a Birnam holds, lit, shadowed and fogged by three.js. It casts and receives shadows by default. */
export class Impostors extends Group {
  /** Loads, scatters and edits. Its coordinates are this object's local ones. @readonly */
  birnam;
  #renderer;
  #core;
  #painter;
  #picker = new Picker();
  #listening = new AbortController();

  /**
   * @internal
   * @param {WebGLRenderer} renderer
   * @param {Engine} engine
   */
  constructor(renderer, engine) {
    if (!(engine instanceof Engine)) throw badArgument('new Impostors', 'cannot be called. Await Impostors.create');
    super();
    this.name = 'Birnam';
    this.castShadow = this.receiveShadow = true;
    this.#renderer = renderer;
    this.#painter = new Painter(engine);
    this.#core = new WebGLCore(engine, this.#painter, {
      add: (asset) => this.#adopt(meshBatches(engine.partsOf(asset), asset, this.#painter.uniforms)),
      remove: (asset) => this.#batches.forEach((batch) => batch.run.startsWith(`${asset}.`) && batch.dispose()),
    });
    this.birnam = new WebGLForest(this.#core);
    this.#core.lifetime.addEventListener('abort', () => this.#release());
    const [cards, splats] = chunkBatches(this.#painter.uniforms);
    Object.defineProperty(cards, 'boundingBox', { get: () => new Box3().setFromArray(engine.bounds()) });
    this.#adopt([cards, splats]);
    this.#use(renderer);
  }

  /**
   * Add the result to a scene.
   * @param {WebGLRenderer} renderer
   * @param {Task} [options]
   */
  static async create(renderer, options = {}) {
    checkRenderer(renderer);
    return runTask(new AbortController().signal, fields('options', options), async ({ signal, onProgress }) => {
      await abortable(start(onProgress), signal);
      return new Impostors(renderer, new Engine());
    });
  }

  /**
   * Moves to another renderer. Assets and ids stay valid. A context that is lost and restored needs no call.
   * @param {WebGLRenderer} renderer
   */
  async setRenderer(renderer) {
    checkRenderer(renderer);
    this.#core.lifetime.throwIfAborted();
    this.#use(renderer);
  }

  /**
   * A model of an object and its visible descendants, as they stand in the world. It needs WebGPU.
   * @param {Object3D} object
   * @param {ImportOptions & Task} [options]
   */
  async createModel(object, options = {}) {
    return (await this.#core.baker()).modelOf(object, options);
  }

  /**
   * Bakes what `createModel` would make, and logs its warnings.
   * @param {Object3D} object
   * @param {ImportOptions & BakeOptions & import('../core/measure-types.js').Budget & Task} [options]
   */
  async bake(object, options = {}) {
    await this.#core.baker();
    return (await import('../hosts/three/model.js')).bakeObject(this, object, options);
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
   * The instance that a camera last showed at a point, whether or not one of the host's objects hides it.
   * @param {Vector2Like} pointer From -1 to 1, with y up, as for a `Raycaster`.
   * @param {Camera} camera
   * @returns {Promise<{ id: number, point: import('three').Vector3, distance: number } | null>} `point` is in world space.
   */
  async pick(pointer, camera) {
    if (!camera?.isCamera) throw badArgument('camera', 'must be a three.js Camera');
    this.#core.lifetime.throwIfAborted();
    const scene = { renderer: this.#renderer, object: this, painter: this.#painter, engine: this.#core.own };
    return this.#picker.pick(scene, { x: finite('x', pointer?.x), y: finite('y', pointer?.y) }, camera);
  }

  /**
   * The instances around a point, nearest first, for a host that draws those itself or collides with them.
   * @param {Vector3Like} point In world space.
   * @param {number} radius In this object's own units.
   */
  near(point, radius) {
    return instancesNear(this, Flag.Hidden, point, radius);
  }

  /** The instances belong to this object alone, so a clone is an empty group in its place. */
  clone() {
    return /** @type {any} */ (new Group().copy(this, false));
  }

  /** Leaves the scene, and disposes its Birnam. The renderer is left alone. */
  dispose() {
    this.removeFromParent();
    this.birnam.dispose();
  }

  get #batches() {
    return this.children.filter((child) => child instanceof Batch);
  }

  /** @param {Batch[]} batches */
  #adopt(batches) {
    for (const batch of batches) {
      batch.onBeforeRender = (renderer, _, camera) => this.#setUp(batch, renderer, camera, false);
      batch.onBeforeShadow = (renderer, _, __, camera, ___, material) => {
        this.#setUp(batch, renderer, camera, true);
        Object.assign(material, { uniformsNeedUpdate: true });
      };
      this.add(batch);
    }
  }

  /** @type {Painter['setUp']} */
  #setUp = (batch, renderer, camera, casting) => {
    if (renderer === this.#renderer) this.#painter.setUp(batch, renderer, camera, casting);
    else Object.assign(batch.geometry, { instanceCount: 0 });
  };

  /** @param {WebGLRenderer} renderer */
  #use(renderer) {
    const follow = () => {
      const { state } = this.#core;
      if (renderer.getContext().isContextLost()) this.#painter.detach();
      else this.#painter.attach(renderer);
      if (state !== this.#core.state) this.#core.onChange();
    };
    this.#listening.abort();
    [this.#renderer, this.#listening] = [renderer, new AbortController()];
    for (const event of ['webglcontextlost', 'webglcontextrestored'])
      renderer.domElement.addEventListener(event, follow, { signal: this.#listening.signal });
    follow();
  }

  #release() {
    this.#listening.abort();
    this.#painter.detach();
    [this.#picker, ...this.#batches].forEach((part) => part.dispose());
  }
}

/** @param {WebGLRenderer} renderer */
function checkRenderer(renderer) {
  if (Object(renderer).isWebGLRenderer) return;
  throw badArgument('renderer', "must be a WebGLRenderer. For a WebGPURenderer, import from 'birnam/three'");
}
