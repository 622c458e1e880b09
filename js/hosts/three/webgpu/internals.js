// Every use of a part of three's WebGPURenderer that is not public API.

import {
  ExternalTexture,
  NearestFilter,
  NodeMaterial,
  REVISION,
  RGBAIntegerFormat,
  UnsignedIntType,
} from 'three/webgpu';
import { requireMembers } from '../../bridge/checks.js';

/** @import { Light, Material, NodeBuilder, Scene, WebGPURenderer } from 'three/webgpu' */

/** @param {WebGPURenderer} renderer */
export function checkInternals(renderer) {
  requireMembers(`three.js r${REVISION}`, {
    'renderer.backend.device': deviceOf(renderer),
    'renderer.lighting.getNode': renderer.lighting?.getNode,
    'renderer.library.fromMaterial': renderer.library?.fromMaterial,
    'NodeMaterial.setupHardwareClipping': NodeMaterial.prototype.setupHardwareClipping,
  });
}

/** @type {(renderer: WebGPURenderer) => GPUDevice} */
export const deviceOf = (renderer) => Object(renderer.backend).device;

/** @type {(renderer: WebGPURenderer, scene: Scene) => Light[]} The lights of the frame that is being drawn. */
export const lightsOf = (renderer, scene) => renderer.lighting.getNode(scene).getLights();

/** @type {(material: Material) => boolean} */
export const isShadowPass = (material) => 'isShadowPassMaterial' in material;

/** @type {(builder: NodeBuilder) => boolean} */
export const hasEnvironment = (builder) => Boolean(Object(builder).environmentNode);

/**
 * A node material that draws as any material does, and can be changed without changing that.
 * @param {WebGPURenderer} renderer
 * @param {Material} material
 */
export function nodeCopyOf(renderer, material) {
  return /** @type {NodeMaterial} */ (renderer.library.fromMaterial(material.clone()) ?? new NodeMaterial());
}

/**
 * Makes a material test clipping planes for each pixel. By default the GPU tests them for each vertex.
 * @param {NodeMaterial} material
 */
export function clipPerPixel(material) {
  material.setupHardwareClipping = (builder) => void Object.assign(builder, { hardwareClipping: false });
}

/**
 * @param {WebGPURenderer} renderer
 * @param {GPUTexture} source
 */
export function wrapTexture(renderer, source) {
  const texture = Object.assign(new ExternalTexture(source), {
    image: { width: source.width, height: source.height },
    ...(source.format === 'depth32float'
      ? { isDepthTexture: true }
      : { type: UnsignedIntType, format: RGBAIntegerFormat }),
    compareFunction: null,
    generateMipmaps: false,
    minFilter: NearestFilter,
    magFilter: NearestFilter,
  });
  // Until it has seen the source, three takes a depth texture to have as many samples as the renderer.
  renderer.initTexture(texture);
  return texture;
}
