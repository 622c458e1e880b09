// Draws a Birnam in three's WebGPURenderer, as two meshes that each cover the viewport with one triangle.
//
// Just before three draws the first for a camera, Birnam draws the unlit surface that the camera sees into textures.
// The mesh reads them back, and three lights it like any other. The second mesh writes the depth. Drawing into three's
// own targets instead would erase its transparent objects.

import { BufferAttribute, BufferGeometry, Mesh, REVISION, Vector3, Vector4 } from 'three/webgpu';
import { Birnam } from '../../../core/birnam.js';
import { badArgument, BirnamError } from '../../../core/error.js';
import { FLAGS } from '../../../core/flags.js';
import { requireVersion } from '../../bridge/checks.js';
import { ViewPool } from '../../bridge/views.js';
import { hostCamera } from '../camera.js';
import { modelOf } from '../model.js';
import { checkInternals, deviceOf, isShadowPass, lightsOf } from './internals.js';
import { LayerNodes } from './layer.js';
import { DepthMaterial, shadowMaterial, Substitutes, SurfaceMaterial } from './materials.js';
import { LayerTextures } from './textures.js';

/** @import { Camera, DirectionalLight, Material, Object3D, Scene, WebGPURenderer } from 'three/webgpu' */
/** @import { CreateOptions, LayerOptions, LayerOutput } from '../../../core/types.js' */
/** @typedef {import('../impostors.js').Backend<Birnam, WebGPURenderer>} Backend */

const OLDEST_THREE = '0.187';
/** The edges blend, so the meshes follow other opaque objects, but not those that a host has put last on purpose. */
const RENDER_ORDERS = [0.5, 0.51];

export class WebGPUBackend {
  birnam;
  hiddenFlag = FLAGS.hidden;
  #object;
  #renderer;
  #views;
  #textures = new LayerTextures();
  #nodes = new LayerNodes();
  #substitutes = new Substitutes(this.#nodes);
  #materials = [new SurfaceMaterial(this.#nodes), new DepthMaterial(this.#nodes)];
  #shadow = shadowMaterial(this.#nodes);
  #meshes = this.#materials.map((material) => new LayerMesh(material));
  /** @type {{ bind(): void, override: Material | null }[]} Draws under way. Three draws shadow maps in the middle of others. */
  #draws = [];
  /** @type {WebGPURenderer | undefined} */
  #nextRenderer;

  /**
   * @param {WebGPURenderer} renderer
   * @param {CreateOptions} options
   */
  static async start(renderer, options) {
    const device = await checkedDevice(renderer);
    /** @type {LayerOutput[]} */
    const layers = renderer.shadowMap.enabled ? ['gbuffer', 'depth'] : ['gbuffer'];
    const birnam = await Birnam.create({ layers, ...options, device });
    return { attach: (/** @type {Object3D} */ object) => new WebGPUBackend(object, renderer, birnam) };
  }

  /**
   * @param {Object3D} object
   * @param {WebGPURenderer} renderer
   * @param {Birnam} birnam
   */
  constructor(object, renderer, birnam) {
    this.birnam = birnam;
    this.#object = object;
    this.#renderer = renderer;
    this.#views = new ViewPool(birnam, (texture) => this.#textures.free(texture));
    this.#meshes.forEach((mesh, index) => {
      mesh.renderOrder = RENDER_ORDERS[index];
      mesh.onBeforeRender = (host, scene, camera, _, material) =>
        this.#beforeDraw(mesh, /** @type {any} */ (host), scene, camera, material);
      mesh.onAfterRender = (_, scene) => {
        scene.overrideMaterial = this.#draws.pop()?.override ?? null;
        this.#draws.at(-1)?.bind();
      };
    });
    object.add(...this.#meshes);
    birnam.addEventListener('statechange', () => birnam.state === 'disposed' && this.#release());
  }

  /** @type {Backend['setRenderer']} */
  async setRenderer(renderer, options) {
    this.#nextRenderer = renderer;
    await this.birnam.setDevice(await checkedDevice(renderer), options);
    this.#views.clear();
    this.#textures.clear();
    this.#renderer = renderer;
  }

  /** @type {Backend['createModel']} */
  createModel(object, options) {
    return modelOf(this.birnam, this.#renderer, object, options);
  }

  /** @type {Backend['pick']} */
  async pick({ x, y }, camera) {
    const hit = await this.#views.pick(camera, (1 + x) / 2, (1 - y) / 2);
    if (!hit) return null;
    const { position, base, ...instance } = hit;
    const [point, foot] = [position, base].map((local) => this.#object.localToWorld(new Vector3(...local)));
    return { ...instance, point, base: foot };
  }

  #release() {
    this.#views.clear();
    this.#textures.clear();
    [...this.#meshes, ...this.#materials, this.#shadow, this.#substitutes].forEach((part) => part.dispose());
  }

  /**
   * A pass with a material of its own, such as a shadow pass, draws only the first mesh, with a substitute material.
   * @param {LayerMesh} mesh
   * @param {WebGPURenderer} renderer
   * @param {Scene} scene
   * @param {Camera} camera
   * @param {Material} material
   */
  #beforeDraw(mesh, renderer, scene, camera, material) {
    const override = scene.overrideMaterial ?? null;
    const isOwn = material instanceof SurfaceMaterial || material instanceof DepthMaterial;
    const output = override && isShadowPass(override) ? 'depth' : 'gbuffer';
    const foreign = override ?? (isOwn ? null : material);
    const viewport = viewportOf(renderer);
    /** @type {LayerOptions} */
    const options = { width: viewport.z, height: viewport.w, output };
    const matrices = hostCamera(camera, this.#object.matrixWorld);

    const obstacle = this.#obstacle(
      renderer,
      camera,
      !foreign || material.allowOverride || material instanceof DepthMaterial,
    );
    /** @type {import('../../bridge/views.js').Drawn | undefined} */
    let drawn;
    if (obstacle) this.#views.reporter.warn(obstacle);
    else if (renderer !== this.#renderer) drawn = undefined;
    else if (mesh === this.#meshes[0]) drawn = this.#views.draw(camera, renderer.info.frame, matrices, options);
    else if (!foreign) drawn = this.#views.drawn(camera, options);

    const [inputs, light] = [this.#textures.inputs(renderer, drawn?.layer), shadowLightOf(renderer, scene)];
    const bind = () => {
      this.#nodes.set(inputs, { view: matrices.view, projection: drawn?.clipFromHostView, viewport, light });
      mesh.count = drawn ? 1 : 0;
    };
    if (foreign && drawn)
      scene.overrideMaterial = output === 'depth' ? this.#shadow : this.#substitutes.for(renderer, foreign);
    this.#draws.push({ bind, override });
    bind();
  }

  /**
   * Why this pass cannot show the impostors, and what to do about it.
   * @param {WebGPURenderer} renderer
   * @param {Camera} camera
   * @param {boolean} hasUsableMaterial
   */
  #obstacle(renderer, camera, hasUsableMaterial) {
    if (renderer !== this.#renderer && renderer !== this.#nextRenderer)
      return 'impostors are drawn only by their own renderer. Call setRenderer, or create Impostors for each renderer.';
    if ('isArrayCamera' in camera)
      return "a WebGPURenderer cannot draw impostors for an ArrayCamera. Render once for each eye, or use 'birnam/three/webgl'.";
    if (!hasUsableMaterial)
      return "the impostors' material has `allowOverride` off, which this pass needs. Turn it on.";
    for (let parent = this.#object.parent; parent; parent = parent.parent)
      if ('isBundleGroup' in parent) return 'impostors are redrawn in every frame. Move them out of the BundleGroup.';
    return undefined;
  }
}

/** Its vertices all lie at the origin, so code that draws, exports or raycasts its geometry finds nothing. */
class LayerMesh extends Mesh {
  /** @param {Material} material */
  constructor(material) {
    super(new BufferGeometry().setAttribute('position', new BufferAttribute(new Float32Array(9), 3)), material);
    this.name = material.name;
    this.frustumCulled = false;
    // These are the parent's, so that it makes no difference whether a host sets them there or on every mesh.
    for (const name of ['layers', 'castShadow', 'receiveShadow', 'boundingBox']) {
      const get = () => Object(this.parent)[name];
      const set = (/** @type {unknown} */ value) => Reflect.set(Object(this.parent), name, value);
      Object.defineProperty(this, name, { get, set });
    }
  }

  raycast() {}

  dispose() {
    this.removeFromParent();
    this.geometry.dispose();
    super.dispose?.();
  }
}

/** @param {WebGPURenderer} renderer */
async function checkedDevice(renderer) {
  const remedy = "Use WebGPURenderer, from 'three/webgpu', or for a WebGLRenderer import 'birnam/three/webgl'";
  if (renderer && 'isWebGLRenderer' in renderer) throw badArgument('renderer', `is a WebGLRenderer. ${remedy}`);
  if (!renderer?.isWebGPURenderer) throw badArgument('renderer', `is not a three.js renderer. ${remedy}`);
  requireVersion("three.js's WebGPURenderer", `0.${REVISION}`, OLDEST_THREE);
  await renderer.init();
  if ('isWebGLBackend' in renderer.backend) {
    const message =
      "The WebGPURenderer is on its WebGL fallback. Without WebGPU, use a WebGLRenderer and 'birnam/three/webgl'.";
    throw new BirnamError('no-webgpu', message);
  }
  checkInternals(renderer);
  return deviceOf(renderer);
}

/**
 * The first light that casts shadows, preferring a directional one: a direction with w = 0, or a position with w = 1.
 * @param {WebGPURenderer} renderer
 * @param {Scene} scene
 */
function shadowLightOf(renderer, scene) {
  const lights = lightsOf(renderer, scene).filter((light) => light.castShadow);
  const sun = /** @type {DirectionalLight | undefined} */ (lights.find((light) => !('decay' in light)));
  const positionOf = (/** @type {Object3D | undefined} */ it) =>
    it ? new Vector4().setFromMatrixPosition(it.matrixWorld) : new Vector4();
  return sun ? positionOf(sun).sub(positionOf(sun.target)) : positionOf(lights[0]).setW(lights.length ? 1 : 0);
}

/**
 * In pixels of whatever is being drawn to.
 * @param {WebGPURenderer} renderer
 */
function viewportOf(renderer) {
  const viewport = renderer.getRenderTarget()?.viewport.clone();
  return (viewport ?? renderer.getViewport(new Vector4()).multiplyScalar(renderer.getPixelRatio())).floor();
}
