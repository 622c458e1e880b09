// Just before Babylon draws a triangle over the whole viewport, Birnam draws lit colour and depth into textures that
// the triangle reads back. A second triangle then writes the depth.

import { PickWithRay, Ray } from '@babylonjs/core/Culling/ray.core.js';
import { Constants } from '@babylonjs/core/Engines/constants.js';
import { Matrix, Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import { fields, nothingElse } from '../../core/arguments.js';
import { Birnam } from '../../core/birnam.js';
import { reportFailedRecovery } from '../../core/device.js';
import { badArgument } from '../../core/error.js';
import { checkHost, deviceOf } from './internals.js';
import { Layers, ownerOf, viewportTriangle } from './layer.js';
import { LayerMaterial } from './material.js';
import { Passes } from './passes.js';
import { Sun } from './sun.js';

/** @import { Camera } from '@babylonjs/core/Cameras/camera.js' */
/** @import { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js' */
/** @import { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js' */
/** @import { AbstractMesh } from '@babylonjs/core/Meshes/abstractMesh.js' */
/** @import { Mesh } from '@babylonjs/core/Meshes/mesh.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */

/** As a share of the distance. The ground must not hide the foot of a tree that stands on it. */
const PICK_TOLERANCE = 1e-3;

/** Everything that a Birnam holds, in a scene's coordinates. Birnam lights it by the scene's sun. */
export class Impostors {
  /** Bakes, scatters and edits. @readonly */
  birnam;
  /** The colour and the depth. Set `layerMask` or `renderingGroupId` on both. @readonly */
  meshes;
  /** Whether the instances are drawn into the shadow maps of the scene's first directional light. */
  castShadows = true;
  #scene;
  #engine;
  #layers;
  #passes;
  #sun;
  #listening = new AbortController();

  /**
   * @internal
   * @param {Scene} scene
   * @param {Birnam} birnam
   */
  constructor(scene, birnam) {
    if (!(birnam instanceof Birnam)) throw badArgument('new Impostors', 'cannot be called. Await Impostors.create');
    const engine = /** @type {WebGPUEngine} */ (scene.getEngine());
    this.birnam = birnam;
    this.#scene = scene;
    this.#engine = engine;
    this.#layers = new Layers(scene, birnam);
    this.#passes = new Passes(scene, this.#layers);
    this.#sun = new Sun(scene, birnam);
    this.meshes = /** @type {const} */ (['color', 'depth']).map((writes) => {
      const material = new LayerMaterial(scene, writes);
      const mesh = viewportTriangle(`Birnam ${writes}`, material);
      mesh.onBeforeRenderObservable.add(() => this.#beforeDraw(mesh, material));
      return Object.assign(mesh, { receiveShadows: writes === 'color' });
    });
    this.#listen(scene.onBeforeRenderObservable, () => this.#beforeFrame());
    this.#listen(scene.onAfterRenderObservable, () => (this.#layers.shared = undefined));
    this.#listen(scene.onDisposeObservable, () => this.dispose());
    this.#listen(engine.onContextRestoredObservable, () =>
      birnam.setDevice(deviceOf(engine)).catch((error) => {
        if (birnam.state !== 'disposed') reportFailedRecovery(birnam, error);
      }),
    );
    birnam.addEventListener('statechange', () => birnam.state === 'disposed' && this.#release());
    this.#sun.update();
  }

  /**
   * Starts a Birnam on the device of the scene's engine, and shows it in the scene.
   * @param {Scene} scene
   * @param {Omit<import('../../core/types.js').CreateOptions, 'canvas' | 'device'>} [options]
   */
  static async create(scene, options = {}) {
    if (typeof scene?.getEngine !== 'function') throw badArgument('scene', 'must be a Babylon.js Scene');
    checkHost();
    const engine = /** @type {WebGPUEngine} */ (scene.getEngine());
    if (!engine.isWebGPU) throw badArgument('scene', 'is on a WebGL Engine. Birnam needs WebGPU: use WebGPUEngine');
    const device = deviceOf(engine);
    if (!device) throw badArgument('scene', "is on an engine that has not started. Await the engine's initAsync");
    /** @type {import('../../core/types.js').LayerOutput[]} */
    const layers = scene.lights.some((light) => light.getShadowGenerators()?.size) ? ['color', 'depth'] : ['color'];
    const leftHanded = !scene.useRightHandedSystem;
    return new Impostors(scene, await Birnam.create({ layers, leftHanded, ...options, device }));
  }

  /**
   * The instance that a camera last showed at a point, unless one of the scene's opaque meshes hides it.
   * @param {number} x In CSS pixels from the canvas's left, as `scene.pointerX` is.
   * @param {number} y
   * @param {Camera | null} [camera]
   * @param {{ occluders?: AbstractMesh[] }} [options] The meshes that can hide it, in place of all the scene's.
   * @returns {Promise<(import('../../core/placing-types.js').Struck & { point: Vector3, base: Vector3 }) | null>}
   */
  async pick(x, y, camera = this.#scene.activeCamera, options = {}) {
    const { occluders, ...rest } = fields('options', options);
    nothingElse(rest, 'occluders');
    if (occluders !== undefined && !Array.isArray(occluders))
      throw badArgument('occluders', 'must be an array of meshes');
    if (!camera) return null;
    const [engine, { viewport }] = [this.#engine, camera];
    const scale = engine.getHardwareScalingLevel();
    const across = (x / scale / engine.getRenderWidth(true) - viewport.x) / viewport.width;
    const up = (1 - y / scale / engine.getRenderHeight(true) - viewport.y) / viewport.height;
    const hit = await this.#layers.views.pick(ownerOf(camera), across, 1 - up);
    if (!hit) return null;
    const { position, base, ...instance } = hit;
    const point = new Vector3(...position);

    const nearPlane = new Vector3(2 * across - 1, 2 * up - 1, engine.useReverseDepthBuffer ? 1 : 0);
    const inView = Vector3.TransformCoordinates(nearPlane, Matrix.Invert(camera.getProjectionMatrix()));
    const start = Vector3.TransformCoordinates(inView, Matrix.Invert(camera.getViewMatrix()));
    const ray = new Ray(
      start,
      point.subtract(start).normalize(),
      Vector3.Distance(start, point) * (1 - PICK_TOLERANCE),
    );
    const hides = (/** @type {AbstractMesh} */ mesh) => (occluders?.includes(mesh) ?? true) && isOpaque(mesh, camera);
    return PickWithRay(this.#scene, ray, hides, true)?.hit ? null : { ...instance, point, base: new Vector3(...base) };
  }

  /** Leaves the scene, and disposes its Birnam. Disposing the scene does this too. */
  dispose() {
    this.birnam.dispose();
  }

  #release() {
    this.#listening.abort();
    this.meshes.forEach((mesh) => mesh.dispose(false, mesh.material instanceof LayerMaterial));
    this.#passes.dispose();
    this.#layers.views.clear();
  }

  /**
   * @param {import('@babylonjs/core/Misc/observable.js').Observable<any>} observable
   * @param {() => void} listener
   */
  #listen(observable, listener) {
    const observer = observable.add(listener);
    this.#listening.signal.addEventListener('abort', () => observable.remove(observer));
  }

  #beforeFrame() {
    const [engine, [mesh]] = [this.#engine, this.meshes];
    if (engine.snapshotRendering && engine.snapshotRenderingMode === Constants.SNAPSHOTRENDERING_FAST)
      this.#layers.views.reporter.warn('impostors are redrawn in every frame. Use SNAPSHOTRENDERING_STANDARD.');
    this.#layers.shared = new Map();
    this.#sun.update();
    const generators = this.#scene.lights.flatMap((light) =>
      [...(light.getShadowGenerators()?.values() ?? [])].filter((generator) =>
        light === this.#sun.light ? this.castShadows : generator.getShadowMap()?.renderList?.includes(mesh),
      ),
    );
    // Babylon ignores a shadow map that lists no caster. Listed beside others, this mesh would stretch the map to the origin.
    for (const generator of this.#sun.light?.getShadowGenerators()?.values() ?? []) {
      const casters = generator.getShadowMap()?.renderList ?? [];
      if (casters.length === 0) casters.push(mesh);
      else if (casters.length > 1 && casters.includes(mesh)) casters.splice(casters.indexOf(mesh), 1);
    }
    this.#passes.update(mesh, /** @type {ShadowGenerator[]} */ (generators), () => this.birnam.bounds);
  }

  /**
   * @param {Mesh} mesh
   * @param {LayerMaterial} material
   */
  #beforeDraw(mesh, material) {
    if (mesh.subMeshes[0].getMaterial() !== material) {
      this.#layers.views.reporter.warn(
        'impostors cannot be drawn with another material. Leave out `impostors.meshes`.',
      );
      return;
    }
    const bindLayer = this.#layers.forPass();
    material.skipsNextDraw = !bindLayer;
    material.bindLayer = (effect) => (bindLayer?.(effect), this.#sun.bind(effect));
  }
}

/**
 * A ray cannot tell where a cut-out material has holes, so that hides nothing.
 * @param {AbstractMesh & { thinInstanceEnablePicking?: boolean }} mesh
 * @param {Camera} camera
 */
function isOpaque(mesh, camera) {
  const material = mesh.material ?? mesh.getScene().defaultMaterial;
  const isDrawn = mesh.isEnabled() && mesh.isVisible && (mesh.layerMask & camera.layerMask) !== 0;
  const isWhereItSeems = !mesh.infiniteDistance && (!mesh.hasThinInstances || mesh.thinInstanceEnablePicking);
  const isSolid = !material.needAlphaBlendingForMesh(mesh) && !material.needAlphaTestingForMesh(mesh);
  return Boolean(isDrawn && isWhereItSeems && isSolid && !material.disableDepthWrite);
}
