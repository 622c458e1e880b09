// A triangle over the whole viewport, and the glue with which its shaders read one of Birnam's layers.
//
// Babylon works out clip distances, fog and shadow coordinates for each vertex. Its own includes for those are run
// again here, for the point that each pixel shows.

import { Matrix, Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import { Mesh } from '@babylonjs/core/Meshes/mesh.js';
import { hostRules } from '../../wasm/birnam.js';
import { ViewPool } from '../bridge/views.js';
import { bindTexture, deviceOf, PER_PIXEL, wrapTexture } from './internals.js';

/** @import { Camera } from '@babylonjs/core/Cameras/camera.js' */
/** @import { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js' */
/** @import { Effect } from '@babylonjs/core/Materials/effect.js' */
/** @import { Material } from '@babylonjs/core/Materials/material.js' */
/** @import { InternalTexture } from '@babylonjs/core/Materials/Textures/internalTexture.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */
/** @import { Birnam } from '../../core/birnam.js' */

/** @typedef {(effect: Effect) => void} Binder Sets a drawn layer's textures and matrices. */

export const MATRICES = ['viewFromLayer', 'clipFromView', 'worldFromView', 'previousClipFromView'];

/** For both stages. A texel is found from `corner`, since Babylon turns the fragment's position upside down in render targets. */
export const sharedDeclarations = () => `varying corner: vec2f;\n${hostRules()}`;
export const COVER_VIEWPORT = /* wgsl */ `
  vertexOutputs.corner = layer_corner(vertexInputs.vertexIndex);
  vertexOutputs.position = vec4f(vertexOutputs.corner, 0.5, 1.0);`;

/** The layer has no normals, so they come from its depths, as Babylon's do for a mesh without any. */
export const READ_LAYER = /* wgsl */ `
  let texel = layer_texel(fragmentInputs.corner, textureDimensions(layerDepth));
  let layerZ = textureLoad(layerDepth, texel, 0);
  let viewPos = layer_point(uniforms.viewFromLayer, fragmentInputs.corner, layerZ);
  let worldPos = uniforms.worldFromView * viewPos;
  let clipPos = uniforms.clipFromView * viewPos;
  let previousClipPos = uniforms.previousClipFromView * viewPos;
  let viewNormal = layer_normal(viewPos.xyz, dpdx(viewPos.xyz), dpdy(viewPos.xyz));
  let worldNormal = normalize((uniforms.worldFromView * vec4f(viewNormal, 0.0)).xyz);
  fragmentOutputs.fragDepth = saturate(clipPos.z / clipPos.w);
  ${PER_PIXEL.clipPlanes}`;

/** Pixels that are less than half covered write no depth, so that water or glass behind them still shows. */
export const KEEP_SOLID = 'if (textureLoad(layerColor, texel, 0).a <= 0.5) { discard; }';

/**
 * @param {string[]} vectors The names of `vec4f` uniforms.
 * @param {boolean} hasColor
 */
export function declarations(vectors, hasColor) {
  return [
    sharedDeclarations(),
    'var layerDepth: texture_depth_2d;',
    hasColor ? 'var layerColor: texture_2d<f32>;' : '',
    ...MATRICES.map((name) => `uniform ${name}: mat4x4f;`),
    ...vectors.map((name) => `uniform ${name}: vec4f;`),
  ].join('\n');
}

/**
 * Its vertices all lie at the origin, so a pass that brings its own shader draws nothing.
 * @param {string} name
 * @param {Material} material
 */
export function viewportTriangle(name, material) {
  Object.assign(material, { name, backFaceCulling: false, doNotSerialize: true });
  const mesh = new Mesh(name, material.getScene());
  mesh.setVerticesData('position', new Float32Array(9));
  mesh.setVerticesData('uv', new Float32Array(6));
  mesh.setIndices([0, 1, 2]);
  return Object.assign(mesh, { material, alwaysSelectAsActiveMesh: true, isPickable: false, doNotSerialize: true });
}

/** Draws Birnam's layers for the scene's present view. */
export class Layers {
  views;
  #scene;
  #engine;
  #birnam;
  /** @type {WeakMap<GPUTexture, InternalTexture>} */
  #wrapped = new WeakMap();
  /** @type {Map<string, Binder | undefined> | undefined} During `scene.render`, passes with one view share a layer. */
  shared;
  /** @type {WeakMap<Camera, { frame: number, current: Matrix, previous: Matrix }>} For motion vectors. */
  #transforms = new WeakMap();

  /**
   * @param {Scene} scene
   * @param {Birnam} birnam
   */
  constructor(scene, birnam) {
    this.#scene = scene;
    this.#engine = /** @type {WebGPUEngine} */ (scene.getEngine());
    this.#birnam = birnam;
    this.views = new ViewPool(birnam, (texture) => this.#wrapped.delete(texture));
  }

  /** Colour and depth, at the size of the present viewport. */
  forPass() {
    const owner = `${this.#scene.activeCamera?.uniqueId} ${this.#engine.currentRenderPassId}`;
    return this.#draw(owner, 'color', this.#size(this.#engine.currentViewport, false));
  }

  /** The layer that the active camera's own pass will use. */
  forCamera() {
    const camera = this.#scene.activeCamera;
    return camera ? this.#draw(ownerOf(camera), 'color', this.#size(camera.viewport, true)) : undefined;
  }

  /**
   * @param {string} owner
   * @param {Matrix} projection What to draw with, if that is to reach further than the scene's own.
   */
  forShadowMap(owner, projection) {
    return this.#draw(owner, 'depth', this.#size(null, false), projection);
  }

  /**
   * @param {{ width: number, height: number } | null} viewport
   * @param {boolean} ofCanvas
   */
  #size(viewport, ofCanvas) {
    return {
      width: Math.floor(this.#engine.getRenderWidth(ofCanvas) * (viewport?.width ?? 1)),
      height: Math.floor(this.#engine.getRenderHeight(ofCanvas) * (viewport?.height ?? 1)),
    };
  }

  /**
   * @param {string} owner
   * @param {'color' | 'depth'} output
   * @param {{ width: number, height: number }} size
   * @returns {Binder | undefined}
   */
  #draw(owner, output, size, projection = this.#scene.getProjectionMatrix()) {
    const [scene, engine] = [this.#scene, this.#engine];
    if (this.#birnam.state !== 'ready' || deviceOf(engine) !== this.#birnam.device) return undefined;
    const view = scene.getViewMatrix();
    const camera = { view: view.asArray(), projection: projection.asArray() };
    const key = [owner, size.width, size.height, camera.view, camera.projection].join();
    if (this.shared?.has(key)) return this.shared.get(key);

    const depthRange = engine.useReverseDepthBuffer ? '1..0' : '0..1';
    const drawn = this.views.draw(owner, scene.getFrameId(), { ...camera, depthRange }, { ...size, output });
    if (!drawn) return undefined;
    const worldFromView = Matrix.Invert(view);
    const isCameraPass = scene.activeCamera && owner === ownerOf(scene.activeCamera);
    const previous = isCameraPass ? this.#previousTransform(scene.activeCamera) : scene.getTransformMatrix();
    const matrices = {
      previousClipFromView: worldFromView.multiply(previous),
      viewFromLayer: Matrix.FromArray(drawn.clipFromHostView).invert(),
      clipFromView: scene.getProjectionMatrix().clone(),
      // With a floating origin, Babylon's shaders take world space to start there.
      worldFromView: worldFromView.setTranslation(
        worldFromView.getTranslation().subtract(scene.floatingOriginOffset ?? Vector3.ZeroReadOnly),
      ),
    };
    const { depth, color, shadowOffset } = drawn.layer;
    /** @type {Binder} */
    const bind = (effect) => {
      bindTexture(effect, 'layerDepth', this.#wrap(depth));
      if (color) bindTexture(effect, 'layerColor', this.#wrap(color));
      if (shadowOffset) bindTexture(effect, 'layerOffset', this.#wrap(shadowOffset));
      for (const [name, matrix] of Object.entries(matrices)) effect.setMatrix(name, matrix);
    };
    this.shared?.set(key, bind);
    return bind;
  }

  /** @param {any} camera */
  #previousTransform(camera) {
    const [frame, current] = [this.#scene.getFrameId(), this.#scene.getTransformMatrix().clone()];
    const last = this.#transforms.get(camera);
    const previous = (last?.frame === frame ? last.previous : last?.current) ?? current;
    this.#transforms.set(camera, { frame, current, previous });
    return previous;
  }

  /** @param {GPUTexture} source */
  #wrap(source) {
    const texture = this.#wrapped.get(source) ?? wrapTexture(this.#engine, source);
    this.#wrapped.set(source, texture);
    return texture;
  }
}

/** @type {(camera: Camera) => string} Identifies a camera's own pass among the views. */
export const ownerOf = (camera) => `${camera.uniqueId} ${camera.renderPassId}`;
