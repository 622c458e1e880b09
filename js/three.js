// `birnam/three`: Birnam's instances as one object of a three.js scene.
//
// Just before three draws that object for a camera, Birnam draws the unlit surface that the camera sees into
// textures. The object is a triangle over the whole viewport that reads them back, depth included, and three
// lights it like any other mesh. Drawing into three's own targets instead would erase its transparent objects.

import { Box3, BufferAttribute, BufferGeometry, Matrix4, Mesh, Quaternion, Vector3, Vector4 } from 'three/webgpu';
import { Birnam } from './birnam.js';
import { badArgument, BirnamError } from './error.js';
import { FLAGS } from './flags.js';
import { groundOf } from './three/ground.js';
import { LayerNodes, reversedProjection } from './three/layer.js';
import { DepthMaterial, SurfaceMaterial } from './three/materials.js';
import { bakeObject, modelOf } from './three/model.js';
import { LayerTextures } from './three/textures.js';
import { ViewPool } from './view-pool.js';

/** @import { Camera, Material, Object3D, Scene, Vector2Like, Vector3Like, WebGPURenderer } from 'three/webgpu' */
/** @import { Asset } from './asset.js' */
/** @import { ImportOptions } from './import-types.js' */
/** @import { BakeOptions, Layer, LayerOptions, Task, Vec3 } from './types.js' */

/** Its edges blend, so it follows the other opaque objects, but not those that a host has put last on purpose. */
const RENDER_ORDER = 0.5;

/** Everything that a Birnam holds, lit, shadowed and fogged by three.js. It casts and receives shadows by default. */
export class Impostors extends Mesh {
  /** Bakes, scatters and edits. Its coordinates are this object's local ones. @readonly */
  birnam;
  #renderer;
  #textures = new LayerTextures();
  #views;
  #nodes;
  #surface;
  #depth;
  /** @type {(() => void)[]} What sets up each draw under way. Three draws shadow maps in the middle of other draws. */
  #draws = [];

  /**
   * @internal
   * @param {WebGPURenderer} renderer
   * @param {Birnam} birnam
   */
  constructor(renderer, birnam) {
    if (!(birnam instanceof Birnam)) throw badArgument('new Impostors', 'cannot be called. Await Impostors.create');
    const nodes = new LayerNodes();
    const [surface, depth] = [new SurfaceMaterial(nodes), new DepthMaterial(nodes)];
    super(viewportTriangle(), [surface, depth]);
    this.#nodes = nodes;
    this.birnam = birnam;
    this.#renderer = renderer;
    this.#views = new ViewPool(birnam, (texture) => this.#textures.free(texture));
    this.#surface = surface;
    this.#depth = depth;
    this.name = 'Birnam';
    this.castShadow = this.receiveShadow = true;
    this.frustumCulled = false;
    this.renderOrder = RENDER_ORDER;
    /** @type {Object3D['onBeforeRender']} */
    this.onBeforeRender = (host, scene, camera, _, material) =>
      this.#beforeDraw(/** @type {any} */ (host), scene, camera, material);
    this.onAfterRender = () => {
      this.#draws.pop();
      this.#draws.at(-1)?.();
    };
  }

  /**
   * Starts a Birnam on the renderer's device, initialising the renderer if need be. Add the result to a scene.
   * @param {WebGPURenderer} renderer
   * @param {Omit<import('./types.js').CreateOptions, 'canvas' | 'device'>} [options]
   */
  static async create(renderer, options = {}) {
    const device = await deviceOf(renderer);
    /** @type {import('./types.js').LayerOutput[]} */
    const layers = renderer.shadowMap.enabled ? ['surface', 'depth'] : ['surface'];
    return new Impostors(renderer, await Birnam.create({ layers, ...options, device }));
  }

  /**
   * Moves to another renderer, such as the one that replaces a lost device. Assets and ids stay valid.
   * @param {WebGPURenderer} renderer
   * @param {Task} [options]
   */
  async setRenderer(renderer, options) {
    await this.birnam.setDevice(await deviceOf(renderer), options);
    this.#views.clear();
    this.#textures.clear();
    this.#renderer = renderer;
  }

  /**
   * A model of an object and its visible descendants, posed, turned and scaled as they stand in the world.
   * It is imported as a file is, with the object's position for the file's origin.
   * @param {Object3D} object
   * @param {ImportOptions & Task} [options]
   */
  async createModel(object, options = {}) {
    return modelOf(this.birnam, this.#renderer, object, options);
  }

  /**
   * Bakes what `createModel` would make, and logs its warnings.
   * @param {Object3D} object
   * @param {ImportOptions & BakeOptions & import('./measure-types.js').Budget & Task} [options]
   */
  async bake(object, options = {}) {
    return bakeObject(this.birnam, this.#renderer, object, options);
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
   * @returns {Promise<(import('./placing-types.js').Struck & { point: Vector3, distance: number }) | null>}
   *   `point` is in world space.
   */
  async pick(pointer, camera) {
    if (!camera?.isCamera) throw badArgument('camera', 'must be a three.js Camera');
    const eye = new Vector3().setFromMatrixPosition(camera.matrixWorld);
    const hit = await this.#views.viewOf(camera)?.pick((1 + pointer?.x) / 2, (1 - pointer?.y) / 2);
    if (!hit || hit.ground) return null;
    const { position, ...struck } = hit;
    const point = this.localToWorld(new Vector3(...position));
    return { ...struck, point, distance: point.distanceTo(eye) };
  }

  /**
   * The instances around a point, nearest first, for a host that draws those itself or collides with them.
   * @param {Vector3Like} point In world space.
   * @param {number} radius In this object's own units.
   * @returns {{ id: number, asset: Asset, matrix: Matrix4, distance: number, hidden: boolean }[]} `matrix` leads
   *   from the model to world space.
   */
  near(point, radius) {
    const center = this.worldToLocal(new Vector3().copy(point));
    const groups = this.birnam.read(this.birnam.query({ center: /** @type {Vec3} */ (center.toArray()), radius }));
    const [position, rotation, scale] = [new Vector3(), new Quaternion(), new Vector3()];
    const found = groups.flatMap(({ asset, ids, transforms, flags }) =>
      Array.from(ids, (id, i) => {
        position.fromArray(transforms.positions, 3 * i);
        rotation.fromArray(transforms.rotations, 4 * i);
        const matrix = new Matrix4().compose(position, rotation, scale.fromArray(transforms.scales, 3 * i));
        const hidden = (flags[i] & FLAGS.hidden) !== 0;
        return {
          id,
          asset,
          matrix: matrix.premultiply(this.matrixWorld),
          distance: position.distanceTo(center),
          hidden,
        };
      }),
    );
    return found.sort((a, b) => a.distance - b.distance);
  }

  /** A `Raycaster` passes through. Use `pick`. */
  raycast() {}

  /** Leaves the scene, and disposes its Birnam. The renderer and its device are left alone. */
  dispose() {
    this.removeFromParent();
    this.#views.clear();
    this.#textures.clear();
    this.birnam.dispose();
    [this.geometry, this.#surface, this.#depth].forEach((part) => part.dispose());
    super.dispose();
  }

  /**
   * Three draws the surface and then the depth. With an override material, as in a shadow pass, only the depth shows.
   * @param {WebGPURenderer} renderer
   * @param {Scene} scene
   * @param {Camera} camera
   * @param {Material} material
   */
  #beforeDraw(renderer, scene, camera, material) {
    const override = scene.overrideMaterial;
    const isSurface = material === this.#surface;
    const viewport = viewportOf(renderer);
    const output = override && 'isShadowPassMaterial' in override ? 'depth' : 'surface';
    /** @type {LayerOptions} */
    const options = { width: viewport.z, height: viewport.w, output };
    const lens = {
      view: new Matrix4().multiplyMatrices(camera.matrixWorldInverse, this.matrixWorld),
      projection: reversedProjection(camera),
      viewport,
    };

    /** @type {Layer | undefined} */
    let layer;
    if (renderer === this.#renderer && !('isArrayCamera' in camera) && !(isSurface && override)) {
      const matrices = { view: lens.view.elements, projection: lens.projection.elements };
      layer =
        isSurface || override
          ? this.#views.draw(camera, renderer.info.frame, matrices, options)
          : this.#views.drawn(camera, options);
    }
    const inputs = this.#textures.inputs(renderer, layer);
    const setUp = () => {
      this.#nodes.set(inputs, lens);
      this.count = layer ? 1 : 0;
      // A shadow map that carries colour reads its alpha as how much light is stopped.
      this.#depth.colorWrite = output === 'depth';
    };
    this.#draws.push(setUp);
    setUp();
  }
}

/** @param {WebGPURenderer} renderer */
async function deviceOf(renderer) {
  const remedy = "Birnam needs WebGPU: use WebGPURenderer, from 'three/webgpu'";
  if (renderer && 'isWebGLRenderer' in renderer) throw badArgument('renderer', `is a WebGLRenderer. ${remedy}`);
  if (!renderer?.isWebGPURenderer) throw badArgument('renderer', `is not a three.js renderer. ${remedy}`);
  await renderer.init();
  const { device } = /** @type {{ device?: GPUDevice }} */ (renderer.backend);
  if (device) return device;
  throw new BirnamError(
    'no-webgpu',
    'The WebGPURenderer is on its WebGL fallback. Turn `forceWebGL` off, and use a browser with WebGPU.',
  );
}

/**
 * In pixels of whatever is being drawn to.
 * @param {WebGPURenderer} renderer
 */
function viewportOf(renderer) {
  const viewport = renderer.getRenderTarget()?.viewport.clone();
  return (viewport ?? renderer.getViewport(new Vector4()).multiplyScalar(renderer.getPixelRatio())).floor();
}

/** In clip space, and listed once for each material. It adds nothing to a scene's bounds. */
function viewportTriangle() {
  const geometry = new BufferGeometry();
  geometry.setAttribute('position', new BufferAttribute(new Float32Array([-1, -1, 0, 3, -1, 0, -1, 3, 0]), 3));
  geometry.addGroup(0, 3, 0);
  geometry.addGroup(0, 3, 1);
  geometry.boundingBox = new Box3();
  return geometry;
}
