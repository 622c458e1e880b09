// Every use of a part of Babylon.js that is not public API.

import { AbstractEngine } from '@babylonjs/core/Engines/abstractEngine.js';
import { Effect } from '@babylonjs/core/Materials/effect.js';
import { clipPlaneVertexWGSL } from '@babylonjs/core/ShadersWGSL/ShadersInclude/clipPlaneVertex.js';
import { fogVertexWGSL } from '@babylonjs/core/ShadersWGSL/ShadersInclude/fogVertex.js';
import { logDepthVertexWGSL } from '@babylonjs/core/ShadersWGSL/ShadersInclude/logDepthVertex.js';
import { prePassVertexWGSL } from '@babylonjs/core/ShadersWGSL/ShadersInclude/prePassVertex.js';
import { shadowsVertexWGSL } from '@babylonjs/core/ShadersWGSL/ShadersInclude/shadowsVertex.js';
import { requireMembers, requireVersion } from '../bridge/checks.js';

/** @import { WebGPUEngine } from '@babylonjs/core/Engines/webgpuEngine.js' */
/** @import { InternalTexture } from '@babylonjs/core/Materials/Textures/internalTexture.js' */
/** @import { RenderTargetTexture } from '@babylonjs/core/Materials/Textures/renderTargetTexture.js' */
/** @import { DepthRenderer } from '@babylonjs/core/Rendering/depthRenderer.js' */
/** @import { GeometryBufferRenderer } from '@babylonjs/core/Rendering/geometryBufferRenderer.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */

const OLDEST_BABYLON = '8.0';
/** A material takes 4 lights by default, and an app may raise that. WebGPU's limits allow about this many. */
const MAX_LIGHTS = 12;

/** @param {Record<string, unknown>} members */
const check = (members) => requireMembers(`Babylon.js ${AbstractEngine.Version}`, members);

export function checkHost() {
  requireVersion('Babylon.js', AbstractEngine.Version, OLDEST_BABYLON);
  check({ 'Effect._bindTexture': Effect.prototype._bindTexture });
}

/** @type {(include: { shader: string }) => string} */
const perPixel = ({ shader }) => `\n${shader.replaceAll('vertexOutputs', 'fragmentInputs')}\n`;

/** The parts of Babylon's vertex shaders that turn `worldPos` into varyings, as code for a fragment shader. */
export const PER_PIXEL = {
  clipPlanes: perPixel(clipPlaneVertexWGSL),
  fog: perPixel(fogVertexWGSL),
  logDepth: perPixel(logDepthVertexWGSL),
  prePass: perPixel(prePassVertexWGSL),
  shadows: Array.from({ length: MAX_LIGHTS }, (_, i) => perPixel(shadowsVertexWGSL).replaceAll('{X}', `${i}`)).join(''),
};

/** @type {(engine: WebGPUEngine) => GPUDevice} */
export const deviceOf = (engine) => engine._device;

/** @type {(effect: Effect, name: string, texture: InternalTexture) => void} */
export const bindTexture = (effect, name, texture) => effect._bindTexture(name, texture);

/**
 * @param {WebGPUEngine} engine
 * @param {GPUTexture} source
 */
export function wrapTexture(engine, source) {
  const texture = engine.wrapWebGPUTexture(source);
  const hardware = Object(texture._hardwareTexture);
  // Wrapping makes no view of the texture.
  check({ 'InternalTexture._hardwareTexture.createView': hardware.createView });
  hardware.createView({});
  return texture;
}

/**
 * It notifies with the face or layer while the target is still bound, which `onAfterRenderObservable` does not.
 * @param {RenderTargetTexture} target
 * @returns {RenderTargetTexture['onAfterRenderObservable']}
 */
export function afterMeshesObservable(target) {
  const observable = target['_objectRenderer']?.onAfterRenderingManagerRenderObservable;
  check({ 'RenderTargetTexture._objectRenderer': observable });
  return observable;
}

/** @type {(scene: Scene) => DepthRenderer[]} Those of `scene.enableDepthRenderer`. */
export const depthRenderersOf = (scene) => Object.values(Object(scene)._depthRenderer ?? {});

/** @param {DepthRenderer} renderer */
export function depthEncodingOf(renderer) {
  const [isViewZ, isNonLinear] = [renderer['_storeCameraSpaceZ'], renderer['_storeNonLinearDepth']];
  check({ 'DepthRenderer._storeCameraSpaceZ': isViewZ, 'DepthRenderer._storeNonLinearDepth': isNonLinear });
  if (isViewZ) return 'viewZ';
  return isNonLinear ? 'nonLinear' : 'linear';
}

/** @type {(renderer: GeometryBufferRenderer) => boolean} Whether it draws only the meshes that the prepass could not. */
export const servesPrePass = (renderer) => Boolean(renderer['_linkedWithPrePass']);
