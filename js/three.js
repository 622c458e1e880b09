// `birnam/three`: Birnam's instances as one object of a three.js scene.
//
// Just before three draws that object for a camera, Birnam draws the unlit surface that the camera sees into
// textures. The object is a triangle over the whole viewport that reads them back, depth included, and three
// lights it like any other mesh. Drawing into three's own targets instead would erase its transparent objects.

import { Box3, BufferAttribute, BufferGeometry, Group, Matrix4, Mesh, Vector3, Vector4 } from 'three/webgpu';
import { Birnam } from './core/birnam.js';
import { badArgument, BirnamError } from './core/error.js';
import { FLAGS } from './core/flags.js';
import { reversedProjection } from './hosts/three/camera.js';
import { groundOf } from './hosts/three/ground.js';
import { LayerNodes } from './hosts/three/layer.js';
import { DepthMaterial, Overrides, SurfaceMaterial } from './hosts/three/materials.js';
import { bakeObject, modelOf } from './hosts/three/model.js';
import { instancesNear } from './hosts/three/near.js';
import { LayerTextures } from './hosts/three/textures.js';
import { ViewPool } from './core/view-pool.js';

/** @import { Camera, Material, Object3D, Scene, Vector2Like, Vector3Like, WebGPURenderer } from 'three/webgpu' */
/** @import { ImportOptions } from './core/import-types.js' */
/** @import { BakeOptions, Layer, LayerOptions, Task } from './core/types.js' */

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
  #overrides;
  /** @type {{ setUp(): void, override: Material | null }[]} The draws under way. Three draws shadow maps in the middle of other draws. */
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
    this.#overrides = new Overrides(nodes);
    this.name = 'Birnam';
    this.castShadow = this.receiveShadow = true;
    this.frustumCulled = false;
    this.renderOrder = RENDER_ORDER;
    /** @type {Object3D['onBeforeRender']} */
    this.onBeforeRender = (host, scene, camera, _, material) =>
      this.#beforeDraw(/** @type {any} */ (host), scene, camera, material);
    /** @type {Object3D['onAfterRender']} */
    this.onAfterRender = (_, scene) => {
      const override = this.#draws.pop()?.override;
      if (override) scene.overrideMaterial = override;
      this.#draws.at(-1)?.setUp();
    };
  }

  /**
   * Starts a Birnam on the renderer's device, initialising the renderer if need be. Add the result to a scene.
   * @param {WebGPURenderer} renderer
   * @param {Omit<import('./core/types.js').CreateOptions, 'canvas' | 'device'>} [options]
   */
  static async create(renderer, options = {}) {
    const device = await deviceOf(renderer);
    /** @type {import('./core/types.js').LayerOutput[]} */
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
   * @param {ImportOptions & BakeOptions & import('./core/measure-types.js').Budget & Task} [options]
   */
  async bake(object, options = {}) {
    return bakeObject(this, object, options);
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
   * @returns {Promise<(import('./core/placing-types.js').Struck & { point: Vector3, distance: number }) | null>}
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
   */
  near(point, radius) {
    return instancesNear(this, FLAGS.hidden, point, radius);
  }

  /** Of its instances, for `Box3`. */
  get boundingBox() {
    const bounds = this.birnam.state === 'disposed' ? null : this.birnam.bounds;
    return bounds ? new Box3().setFromArray([...bounds.min, ...bounds.max]) : new Box3();
  }

  /** The instances belong to this object alone, so a clone is an empty group in its place. */
  clone() {
    return /** @type {any} */ (new Group().copy(this, false));
  }

  /** A `Raycaster` passes through. Use `pick`. */
  raycast() {}

  /** Leaves the scene, and disposes its Birnam. The renderer and its device are left alone. */
  dispose() {
    this.removeFromParent();
    this.#views.clear();
    this.#textures.clear();
    this.birnam.dispose();
    [this.geometry, this.#surface, this.#depth, this.#overrides].forEach((part) => part.dispose());
    super.dispose();
  }

  /**
   * Three draws the surface and then the depth. A shadow pass shows only the depth, and any other override only the surface.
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
    const isFirst = isSurface === (output === 'surface');
    /** @type {LayerOptions} */
    const options = { width: viewport.z, height: viewport.w, output };
    const lens = {
      view: new Matrix4().multiplyMatrices(camera.matrixWorldInverse, this.matrixWorld),
      projection: reversedProjection(camera),
      viewport,
    };

    /** @type {Layer | undefined} */
    let layer;
    if (renderer === this.#renderer && !('isArrayCamera' in camera) && (isFirst || !override)) {
      const matrices = { view: lens.view.elements, projection: lens.projection.elements };
      layer = isFirst
        ? this.#views.draw(camera, renderer.info.frame, matrices, options)
        : this.#views.drawn(camera, options);
    }
    const inputs = this.#textures.inputs(renderer, layer);
    const toSun = sunOf(renderer, scene);
    const setUp = () => {
      this.#nodes.set(inputs, lens);
      this.#nodes.toSun.value.copy(toSun);
      this.count = layer ? 1 : 0;
      // A shadow map that carries colour reads its alpha as how much light is stopped.
      this.#depth.colorWrite = output === 'depth';
    };
    if (override && isSurface && isFirst) scene.overrideMaterial = this.#overrides.of(renderer, override);
    this.#draws.push({ setUp, override });
    setUp();
  }
}

/** @param {WebGPURenderer} renderer */
async function deviceOf(renderer) {
  const remedy = "Use WebGPURenderer, from 'three/webgpu', or for a WebGLRenderer import 'birnam/three/webgl'";
  if (renderer && 'isWebGLRenderer' in renderer) throw badArgument('renderer', `is a WebGLRenderer. ${remedy}`);
  if (!renderer?.isWebGPURenderer) throw badArgument('renderer', `is not a three.js renderer. ${remedy}`);
  await renderer.init();
  const { device } = /** @type {{ device?: GPUDevice }} */ (renderer.backend);
  if (device) return device;
  throw new BirnamError(
    'no-webgpu',
    "The WebGPURenderer is on its WebGL fallback. Without WebGPU, use a WebGLRenderer and 'birnam/three/webgl'.",
  );
}

/**
 * Towards the first directional light that casts shadows, or zero.
 * @param {WebGPURenderer} renderer
 * @param {Scene} scene
 */
function sunOf(renderer, scene) {
  const lights = /** @type {import('three/webgpu').DirectionalLight[]} */ (
    renderer.lighting.getNode(scene).getLights()
  );
  const sun = lights.find((light) => light.target && !('isSpotLight' in light) && light.castShadow);
  const [from, to] = [sun?.target, sun].map((end) =>
    end ? new Vector3().setFromMatrixPosition(end.matrixWorld) : new Vector3(),
  );
  return to.sub(from).normalize();
}

/**
 * In pixels of whatever is being drawn to.
 * @param {WebGPURenderer} renderer
 */
function viewportOf(renderer) {
  const viewport = renderer.getRenderTarget()?.viewport.clone();
  return (viewport ?? renderer.getViewport(new Vector4()).multiplyScalar(renderer.getPixelRatio())).floor();
}

/** In clip space, and listed once for each material. */
function viewportTriangle() {
  const geometry = new BufferGeometry();
  geometry.setAttribute('position', new BufferAttribute(new Float32Array([-1, -1, 0, 3, -1, 0, -1, 3, 0]), 3));
  geometry.addGroup(0, 3, 0);
  geometry.addGroup(0, 3, 1);
  return geometry;
}
