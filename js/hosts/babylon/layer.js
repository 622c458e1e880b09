// A triangle over the whole viewport, and the shader code with which it reads one of Birnam's layers. It finds its texel
// from its own corners and not from the fragment's position, which Babylon turns upside down in render targets.

import { ShaderLanguage } from '@babylonjs/core/Materials/shaderLanguage.js';
import { ShaderMaterial } from '@babylonjs/core/Materials/shaderMaterial.js';
import { Mesh } from '@babylonjs/core/Meshes/mesh.js';

/** @import { Material } from '@babylonjs/core/Materials/material.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */

export const CORNER = 'varying corner: vec2f;';
export const COVER_VIEWPORT = /* wgsl */ `
  vertexOutputs.corner = vec2f(f32(vertexInputs.vertexIndex & 1u), f32(vertexInputs.vertexIndex >> 1u)) * 4.0 - 1.0;
  vertexOutputs.position = vec4f(vertexOutputs.corner, 0.5, 1.0);`;
export const READ_DEPTH = /* wgsl */ `
  let layerSize = textureDimensions(layerDepth);
  let texel = min(vec2u((fragmentInputs.corner * vec2f(0.5, -0.5) + 0.5) * vec2f(layerSize)), layerSize - 1u);
  let depth = textureLoad(layerDepth, texel, 0);`;

export class LayerMaterial extends ShaderMaterial {
  /** Without one, as while the device is lost, Babylon is told that the material is not ready, and skips it. */
  hasLayer = true;

  /**
   * @param {Scene} scene
   * @param {{ uniforms?: Record<string, string>, textures?: string[], body: string }} fragment `uniforms` has their
   *   types. `body` starts with `texel` and `depth`.
   */
  constructor(scene, { uniforms = {}, textures = [], body }) {
    const vertexSource = `attribute position: vec3f;\n${CORNER}
      @vertex fn main(input: VertexInputs) -> FragmentInputs {${COVER_VIEWPORT}\n}`;
    const fragmentSource = `${declarations(uniforms, textures)}
      @fragment fn main(input: FragmentInputs) -> FragmentOutputs {${READ_DEPTH}${body}\n}`;
    const names = { attributes: ['position'], samplers: ['layerDepth', ...textures], uniforms: Object.keys(uniforms) };
    super('Birnam', scene, { vertexSource, fragmentSource }, { ...names, shaderLanguage: ShaderLanguage.WGSL });
  }

  /** @type {ShaderMaterial['isReady']} */
  isReady(mesh, useInstances, subMesh) {
    return super.isReady(mesh, useInstances, subMesh) && this.hasLayer;
  }
}

/**
 * @param {Record<string, string>} uniforms
 * @param {string[]} textures
 */
export function declarations(uniforms, textures) {
  return [
    CORNER,
    'var layerDepth: texture_depth_2d;',
    ...textures.map((name) => `var ${name}: texture_2d<f32>;`),
    ...Object.entries(uniforms).map(([name, type]) => `uniform ${name}: ${type};`),
  ].join('\n');
}

/**
 * Its vertices all lie at the origin, so a pass that brings its own shader, such as the glow layer's, draws nothing.
 * @param {string} name
 * @param {Material} material
 */
export function viewportTriangle(name, material) {
  Object.assign(material, { name, backFaceCulling: false, doNotSerialize: true });
  const mesh = new Mesh(name, material.getScene());
  mesh.setVerticesData('position', new Float32Array(9));
  mesh.setIndices([0, 1, 2]);
  return Object.assign(mesh, { material, alwaysSelectAsActiveMesh: true, isPickable: false, doNotSerialize: true });
}
