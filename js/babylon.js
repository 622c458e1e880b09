// `birnam/babylon`: Birnam's instances in a Babylon.js scene.
//
// Just before Babylon draws a triangle over the whole viewport, Birnam draws lit colour and depth into textures
// that the triangle reads back.

import { Constants } from '@babylonjs/core/Engines/constants.js';
import { Matrix, Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import { ColorMaterial } from './hosts/babylon/color.js';
import { LayerMaterial, viewportTriangle } from './hosts/babylon/layer.js';
import { Sun } from './hosts/babylon/sun.js';
import { Birnam } from './core/birnam.js';
import { reportFailedRecovery } from './core/device.js';
import { badArgument } from './core/error.js';
import { requireVersion } from './hosts/bridge/checks.js';
import { ViewPool } from './hosts/bridge/views.js';

/** @import { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js' */
/** @import { InternalTexture } from '@babylonjs/core/Materials/Textures/internalTexture.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */

/** Pixels that are less than half covered write no depth, so that water or glass behind them still shows. */
const SOLID_DEPTH = /* wgsl */ `
  if (textureLoad(layerColor, texel, 0).a <= 0.5) {
    discard;
  }
  fragmentOutputs.color = vec4f(0.0);
  fragmentOutputs.fragDepth = depth;`;
/** How far towards the sun a point looks up its shadow, in metres. Birnam has already shaded it by its own crown. */
const CROWN_SKIP = 2;
/** Birnam's default sun, and the mean cosine at which it meets what a camera sees. */
const [SUN_GREEN, MEAN_COSINE] = [1.62, 0.4];
/** Birnam's cameras look along -z, and a left-handed scene's along +z. */
const FLIP_Z = Matrix.Scaling(1, 1, -1);

/** Everything that a Birnam holds, in a scene's coordinates. Birnam lights it by the scene's sun. */
export class Impostors {
  /** Bakes, scatters and edits. @readonly */
  birnam;
  /** The colour and the depth. Set `layerMask` or `renderingGroupId` on both. @readonly */
  meshes;
  #scene;
  #engine;
  #views;
  #observers;
  #sun;
  #color;
  #depth;
  /** @type {WeakMap<GPUTexture, InternalTexture>} */
  #wrapped = new WeakMap();

  /**
   * @internal
   * @param {Scene} scene
   * @param {Birnam} birnam
   */
  constructor(scene, birnam) {
    if (!(birnam instanceof Birnam)) throw badArgument('new Impostors', 'cannot be called. Await Impostors.create');
    const engine = /** @type {WebGPUEngine} */ (scene.getEngine());
    this.birnam = birnam;
    this.#color = new ColorMaterial(scene);
    this.#depth = new LayerMaterial(scene, { textures: ['layerColor'], body: SOLID_DEPTH });
    const { transparencyMode } = this.#color;
    Object.assign(this.#depth, { transparencyMode, disableColorWrite: true, forceDepthWrite: true });
    this.meshes = [viewportTriangle('Birnam colour', this.#color), viewportTriangle('Birnam depth', this.#depth)];
    // They blend over the opaque meshes, before any other transparent one.
    this.meshes.forEach((mesh, index) => (mesh.alphaIndex = Number.MIN_SAFE_INTEGER + index));
    this.meshes[0].receiveShadows = true;
    this.#sun = new Sun(scene, birnam, (face, projection) => {
      const { layer } = this.#layer(face, projection, 'depth');
      return layer && this.#wrap(layer.depth);
    });
    this.#scene = scene;
    this.#engine = engine;
    this.#views = new ViewPool(birnam, () => {});
    this.meshes[0].onBeforeRenderObservable.add(() => this.#draw());
    this.#observers = [
      scene.onBeforeRenderObservable.add(() => this.#sun.follow()),
      scene.onDisposeObservable.add(() => this.dispose()),
      engine.onContextRestoredObservable.add(() => {
        birnam.setDevice(engine._device).catch((error) => {
          if (birnam.state !== 'disposed') reportFailedRecovery(birnam, error);
        });
      }),
    ];
  }

  /**
   * Starts a Birnam on the device of the scene's engine, and shows it in the scene.
   * @param {Scene} scene
   * @param {Omit<import('./core/types.js').CreateOptions, 'canvas' | 'device'>} [options]
   */
  static async create(scene, options = {}) {
    if (typeof scene?.getEngine !== 'function') throw badArgument('scene', 'must be a Babylon.js Scene');
    const engine = /** @type {WebGPUEngine} */ (scene.getEngine());
    requireVersion('Babylon.js', Object(engine.constructor).Version, '9.37');
    if (!engine.isWebGPU) throw badArgument('scene', 'is on a WebGL Engine. Birnam needs WebGPU: use WebGPUEngine');
    if (!engine._device)
      throw badArgument('scene', "is on an engine that has not started. Await the engine's initAsync");
    /** @type {import('./core/types.js').LayerOutput[]} */
    const layers = scene.lights.some((light) => light.getShadowGenerators()?.size) ? ['color', 'depth'] : ['color'];
    const leftHanded = !scene.useRightHandedSystem;
    return new Impostors(scene, await Birnam.create({ layers, leftHanded, ...options, device: engine._device }));
  }

  /** Whether the instances are drawn into the shadow maps of the scene's first directional light. */
  get castShadows() {
    return this.#sun.casts;
  }

  set castShadows(casts) {
    this.#sun.casts = casts;
  }

  /**
   * The instance that a camera last showed at a point, whether or not one of the scene's meshes hides it.
   * @param {number} x In CSS pixels from the canvas's left, as `scene.pointerX` is.
   * @param {number} y
   * @returns {Promise<(import('./core/placing-types.js').Struck & { point: Vector3 }) | null>}
   */
  async pick(x, y, camera = this.#scene.activeCamera) {
    if (!camera) return null;
    const { viewport, uniqueId, renderPassId } = camera;
    const scale = this.#engine.getHardwareScalingLevel();
    const [right, down] = [
      x / scale / this.#engine.getRenderWidth(true),
      y / scale / this.#engine.getRenderHeight(true),
    ];
    const hit = await this.#views.pick(
      `${uniqueId} ${renderPassId}`,
      (right - viewport.x) / viewport.width,
      1 - (1 - down - viewport.y) / viewport.height,
    );
    if (!hit) return null;
    const { position, ...struck } = hit;
    return { ...struck, point: new Vector3(...position) };
  }

  /** Leaves the scene, and disposes its Birnam. Disposing the scene does this too. */
  dispose() {
    this.#observers.forEach((observer) => observer.remove(true));
    this.meshes.forEach((mesh) => mesh.dispose(false, true));
    this.#sun.dispose();
    this.#views.clear();
    this.birnam.dispose();
  }

  /**
   * Draws what the scene's present view sees.
   * @param {string} owner
   * @param {Matrix} lens A projection of Babylon's.
   * @param {'color' | 'depth'} output
   */
  #layer(owner, lens, output) {
    const [scene, engine] = [this.#scene, this.#engine];
    const flip = scene.useRightHandedSystem ? Matrix.IdentityReadOnly : FLIP_Z;
    const [view, projection] = [scene.getViewMatrix().multiply(flip), flip.multiply(lens)];
    const { width = 1, height = 1 } = engine.currentViewport ?? {};
    const size = {
      width: Math.floor(engine.getRenderWidth() * width),
      height: Math.floor(engine.getRenderHeight() * height),
    };
    const camera = Object({ view: view.asArray(), projection: projection.asArray() });
    const sameDevice = engine._device === this.birnam.device;
    const layer = sameDevice ? this.#views.draw(owner, engine.frameId, camera, { ...size, output })?.layer : undefined;
    return { view, projection, layer };
  }

  #draw() {
    const scene = this.#scene;
    const owner = `${scene.activeCamera?.uniqueId} ${this.#engine.currentRenderPassId}`;
    const { view, projection, layer } = this.#layer(owner, scene.getProjectionMatrix(), 'color');
    [this.#depth.hasLayer, this.#color.bindLayer] = [layer !== undefined, undefined];
    if (!layer?.color) return;
    const textures = Object.entries({ layerColor: this.#wrap(layer.color), layerDepth: this.#wrap(layer.depth) });
    textures.forEach(([name, texture]) => this.#depth.setInternalTexture(name, texture));

    const { ambient, sunColor } = this.birnam.environment;
    const inShade = ambient[1] / (ambient[1] + MEAN_COSINE * (sunColor?.[1] ?? SUN_GREEN) + 1e-6);
    const [x, y, z] = this.#sun.direction.map((part) => part * CROWN_SKIP);
    const fogMode = scene.fogEnabled ? scene.fogMode : Constants.FOGMODE_NONE;
    this.#color.bindLayer = (effect) => {
      textures.forEach(([name, texture]) => effect._bindTexture(name, texture));
      effect.setMatrix('viewFromClip', Matrix.Invert(projection));
      effect.setMatrix('worldFromClip', Matrix.Invert(view.multiply(projection)));
      effect.setFloat4('shadowing', x, y, z, inShade);
      effect.setFloat4('fog', fogMode, scene.fogStart, scene.fogEnd, scene.fogDensity);
      // Materials write gamma colour, unless a post-process is going to convert it.
      effect.setColor4('fogColor', scene.fogColor, scene.imageProcessingConfiguration.applyByPostProcess ? 2.2 : 1);
    };
  }

  /** @param {GPUTexture} source */
  #wrap(source) {
    let texture = this.#wrapped.get(source);
    if (!texture) {
      texture = this.#engine.wrapWebGPUTexture(source);
      // Wrapping makes no view of the texture, and this does.
      this.#engine.updateWrappedWebGPUTexture(texture, source);
      this.#wrapped.set(source, texture);
    }
    return texture;
  }
}
