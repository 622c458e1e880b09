// `birnam/babylon`: Birnam's instances in a Babylon.js scene.
//
// Just before Babylon draws a triangle over the whole viewport, Birnam draws lit colour and depth into textures
// that the triangle reads back. The triangle finds its texel from its own corners and not from the fragment's
// position, which Babylon turns upside down in render targets.

import { Constants } from '@babylonjs/core/Engines/constants.js';
import { ShaderLanguage } from '@babylonjs/core/Materials/shaderLanguage.js';
import { ShaderMaterial } from '@babylonjs/core/Materials/shaderMaterial.js';
import { Matrix, Vector3, Vector4 } from '@babylonjs/core/Maths/math.vector.js';
import { Mesh } from '@babylonjs/core/Meshes/mesh.js';
import { Birnam } from './birnam.js';
import { reportFailedRecovery } from './device.js';
import { badArgument } from './error.js';
import { ViewPool } from './view-pool.js';

/** @import { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js' */
/** @import { InternalTexture } from '@babylonjs/core/Materials/Textures/internalTexture.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */

const vertexSource = /* wgsl */ `
  attribute position: vec3f;
  varying corner: vec2f;
  @vertex fn main(input: VertexInputs) -> FragmentInputs {
    let index = vertexInputs.vertexIndex;
    vertexOutputs.corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    vertexOutputs.position = vec4f(vertexOutputs.corner, 0.5, 1.0);
  }`;

// `fog` is the mode, start, end and density. It mixes gamma colour, as Babylon's standard material does.
const fragmentSource = /* wgsl */ `
  varying corner: vec2f;
  var layerColor: texture_2d<f32>;
  var layerDepth: texture_depth_2d;
  uniform viewFromClip: mat4x4f;
  uniform fog: vec4f;
  uniform fogColor: vec3f;
  uniform leastCoverage: f32;
  uniform gamma: f32;
  @fragment fn main(input: FragmentInputs) -> FragmentOutputs {
    let size = textureDimensions(layerColor);
    let texel = min(vec2u((fragmentInputs.corner * vec2f(0.5, -0.5) + 0.5) * vec2f(size)), size - 1u);
    let color = textureLoad(layerColor, texel, 0);
    if (color.a <= uniforms.leastCoverage) {
      discard;
    }
    let depth = textureLoad(layerDepth, texel, 0);
    let place = uniforms.viewFromClip * vec4f(fragmentInputs.corner, depth, 1.0);
    let reach = length(place.xyz) / max(abs(place.w), 1e-12);
    let thickness = reach * uniforms.fog.w;
    let ramp = (uniforms.fog.z - reach) / (uniforms.fog.z - uniforms.fog.y);
    var clarity = array(1.0, exp(-thickness), exp(-thickness * thickness), ramp);
    let encoded = pow(max(color.rgb, vec3f(0.0)), vec3f(1.0 / 2.2));
    let fogged = mix(uniforms.fogColor, encoded, saturate(clarity[u32(uniforms.fog.x)]));
    fragmentOutputs.color = vec4f(pow(fogged, vec3f(uniforms.gamma)), color.a);
    fragmentOutputs.fragDepth = depth;
  }`;

/** Fainter pixels write no depth, so that water or glass behind them still shows. */
const SOLID_COVERAGE = 0.5;
/** Birnam's cameras look along -z, and a left-handed scene's along +z. */
const FLIP_Z = Matrix.Scaling(1, 1, -1);

/** Everything that a Birnam holds, in a scene's coordinates. Birnam lights it, and the scene fogs it. */
export class Impostors {
  /** Bakes, scatters and edits. @readonly */
  birnam;
  /** The colour and the depth. Set `layerMask` or `renderingGroupId` on both. @readonly */
  meshes;
  #scene;
  #engine;
  #views;
  #observers;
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
    this.meshes = [viewportTriangle(scene, false), viewportTriangle(scene, true)];
    this.#scene = scene;
    this.#engine = engine;
    this.#views = new ViewPool(birnam);
    this.meshes[0].onBeforeRenderObservable.add(() => this.#draw());
    this.#observers = [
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
   * @param {Omit<import('./types.js').CreateOptions, 'canvas' | 'device'>} [options]
   */
  static async create(scene, options = {}) {
    if (typeof scene?.getEngine !== 'function') throw badArgument('scene', 'must be a Babylon.js Scene');
    const engine = /** @type {WebGPUEngine} */ (scene.getEngine());
    if (!engine.isWebGPU) throw badArgument('scene', 'is on a WebGL Engine. Birnam needs WebGPU: use WebGPUEngine');
    if (!engine._device)
      throw badArgument('scene', "is on an engine that has not started. Await the engine's initAsync");
    return new Impostors(scene, await Birnam.create({ layers: ['color'], ...options, device: engine._device }));
  }

  /**
   * The instance that a camera last showed at a point, whether or not one of the scene's meshes hides it.
   * @param {number} x In CSS pixels from the canvas's left, as `scene.pointerX` is.
   * @param {number} y
   * @returns {Promise<(import('./placing-types.js').Struck & { point: Vector3 }) | null>}
   */
  async pick(x, y, camera = this.#scene.activeCamera) {
    if (!camera) return null;
    const { viewport, uniqueId, renderPassId } = camera;
    const scale = this.#engine.getHardwareScalingLevel();
    const [right, down] = [
      x / scale / this.#engine.getRenderWidth(true),
      y / scale / this.#engine.getRenderHeight(true),
    ];
    const view = this.#views.viewOf(`${uniqueId} ${renderPassId}`);
    const hit = await view?.pick((right - viewport.x) / viewport.width, 1 - (1 - down - viewport.y) / viewport.height);
    if (!hit || hit.ground) return null;
    const { position, ...struck } = hit;
    return { ...struck, point: new Vector3(...position) };
  }

  /** Leaves the scene, and disposes its Birnam. Disposing the scene does this too. */
  dispose() {
    this.#observers.forEach((observer) => observer.remove(true));
    this.meshes.forEach((mesh) => mesh.dispose(false, true));
    this.#views.clear();
    this.birnam.dispose();
  }

  #draw() {
    const [scene, engine] = [this.#scene, this.#engine];
    const flip = scene.useRightHandedSystem ? Matrix.IdentityReadOnly : FLIP_Z;
    const [view, projection] = [scene.getViewMatrix().multiply(flip), flip.multiply(scene.getProjectionMatrix())];
    const { width = 1, height = 1 } = engine.currentViewport ?? {};
    const size = {
      width: Math.floor(engine.getRenderWidth() * width),
      height: Math.floor(engine.getRenderHeight() * height),
    };
    const owner = `${scene.activeCamera?.uniqueId} ${engine.currentRenderPassId}`;
    const camera = { view: view.asArray(), projection: projection.asArray() };
    const sameDevice = engine._device === this.birnam.device;
    const layer = sameDevice
      ? this.#views.draw(owner, engine.frameId, camera, { ...size, output: 'color' })
      : undefined;

    const fogMode = scene.fogEnabled ? scene.fogMode : Constants.FOGMODE_NONE;
    for (const mesh of this.meshes) {
      const material = /** @type {LayerMaterial} */ (mesh.material);
      material.hasLayer = layer !== undefined;
      if (!layer?.color) continue;
      material.setInternalTexture('layerColor', this.#wrap(layer.color));
      material.setInternalTexture('layerDepth', this.#wrap(layer.depth));
      material.setMatrix('viewFromClip', Matrix.Invert(projection));
      material.setVector4('fog', new Vector4(fogMode, scene.fogStart, scene.fogEnd, scene.fogDensity));
      material.setColor3('fogColor', scene.fogColor);
      // Materials write gamma colour, unless a post-process is going to convert it.
      material.setFloat('gamma', scene.imageProcessingConfiguration.applyByPostProcess ? 2.2 : 1);
    }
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

class LayerMaterial extends ShaderMaterial {
  /** Without one, as while the device is lost, Babylon is told that the material is not ready, and skips it. */
  hasLayer = true;

  /** @type {ShaderMaterial['isReady']} */
  isReady(mesh, useInstances, subMesh) {
    return super.isReady(mesh, useInstances, subMesh) && this.hasLayer;
  }
}

/**
 * Its vertices all lie at the origin, so a pass that brings its own shader, such as the glow layer's, draws nothing.
 * @param {Scene} scene
 * @param {boolean} depthOnly
 */
function viewportTriangle(scene, depthOnly) {
  const name = depthOnly ? 'Birnam depth' : 'Birnam colour';
  const options = {
    attributes: ['position'],
    samplers: ['layerColor', 'layerDepth'],
    uniforms: ['viewFromClip', 'fog', 'fogColor', 'leastCoverage', 'gamma'],
    needAlphaBlending: true,
    shaderLanguage: ShaderLanguage.WGSL,
  };
  const material = new LayerMaterial(name, scene, { vertexSource, fragmentSource }, options);
  Object.assign(material, {
    backFaceCulling: false,
    disableColorWrite: depthOnly,
    forceDepthWrite: depthOnly,
    doNotSerialize: true,
  });
  material.setFloat('leastCoverage', depthOnly ? SOLID_COVERAGE : 0);

  const mesh = new Mesh(name, scene);
  mesh.setVerticesData('position', new Float32Array(9));
  mesh.setIndices([0, 1, 2]);
  // They blend over the opaque meshes, before any other transparent one.
  const alphaIndex = Number.MIN_SAFE_INTEGER + Number(depthOnly);
  Object.assign(mesh, {
    material,
    alphaIndex,
    alwaysSelectAsActiveMesh: true,
    isPickable: false,
    doNotSerialize: true,
  });
  return mesh;
}
