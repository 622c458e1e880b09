// Shows a lit layer, fogged and in the scene's shadows.
//
// It is a standard material only so that Babylon looks up each light's shadow, whatever its filter. Babylon finds where
// to look for each vertex, so the same code is run again for the point that each pixel shows.

import { Material } from '@babylonjs/core/Materials/material.js';
import { MaterialPluginBase } from '@babylonjs/core/Materials/materialPluginBase.js';
import { ShaderLanguage } from '@babylonjs/core/Materials/shaderLanguage.js';
import { StandardMaterial } from '@babylonjs/core/Materials/standardMaterial.js';
import { shadowsVertexWGSL } from '@babylonjs/core/ShadersWGSL/ShadersInclude/shadowsVertex.js';
import { CORNER, COVER_VIEWPORT, declarations, READ_DEPTH } from './layer.js';

/** @import { Effect } from '@babylonjs/core/Materials/effect.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */

/** `fog` is the mode, start, end and density. `shadowing` is a step towards the sun, and what full shade leaves. */
const UNIFORMS = {
  viewFromClip: 'mat4x4f',
  worldFromClip: 'mat4x4f',
  fog: 'vec4f',
  fogColor: 'vec4f',
  shadowing: 'vec4f',
};

const SHADOW_LOOKUPS = [0, 1, 2, 3]
  .map((light) => shadowsVertexWGSL.shader.replaceAll('{X}', `${light}`).replaceAll('vertexOutputs', 'fragmentInputs'))
  .join('');

const BEGIN = /* wgsl */ `${READ_DEPTH}
  let layer = textureLoad(layerColor, texel, 0);
  if (layer.a <= 0.0) {
    discard;
  }
  let shown = uniforms.worldFromClip * vec4f(fragmentInputs.corner, depth, 1.0);
  let worldPos = vec4f(shown.xyz / shown.w + uniforms.shadowing.xyz, 1.0);
  fragmentInputs.vPositionW = worldPos.xyz;
${SHADOW_LOOKUPS}`;

// Fog mixes gamma colour, as it does in the standard material. The fog colour's alpha is the output's gamma.
const END = /* wgsl */ `
  let shade = select(0.0, saturate((1.0 - aggShadow) * numLights), numLights > 0.0);
  let place = uniforms.viewFromClip * vec4f(fragmentInputs.corner, depth, 1.0);
  let reach = length(place.xyz) / max(abs(place.w), 1e-12);
  let thickness = reach * uniforms.fog.w;
  let ramp = (uniforms.fog.z - reach) / (uniforms.fog.z - uniforms.fog.y);
  var clarity = array(1.0, exp(-thickness), exp(-thickness * thickness), ramp);
  let encoded = pow(max(layer.rgb * mix(1.0, uniforms.shadowing.w, shade), vec3f(0.0)), vec3f(1.0 / 2.2));
  let fogged = mix(uniforms.fogColor.rgb, encoded, saturate(clarity[u32(uniforms.fog.x)]));
  fragmentOutputs.color = vec4f(pow(fogged, vec3f(uniforms.fogColor.a)), layer.a);
  fragmentOutputs.fragDepth = depth;
`;

class LayerPlugin extends MaterialPluginBase {
  /** @param {number} language */
  isCompatible(language) {
    return language === ShaderLanguage.WGSL;
  }

  /** @param {string[]} samplers */
  getSamplers(samplers) {
    samplers.push('layerColor', 'layerDepth');
  }

  getUniforms() {
    return { externalUniforms: Object.keys(UNIFORMS) };
  }

  /**
   * @param {string} stage
   * @returns {Record<string, string>}
   */
  getCustomCode(stage) {
    if (stage === 'vertex') return { CUSTOM_VERTEX_DEFINITIONS: CORNER, CUSTOM_VERTEX_MAIN_END: COVER_VIEWPORT };
    return {
      CUSTOM_FRAGMENT_DEFINITIONS: declarations(UNIFORMS, ['layerColor']),
      CUSTOM_FRAGMENT_MAIN_BEGIN: BEGIN,
      CUSTOM_FRAGMENT_MAIN_END: END,
    };
  }
}

export class ColorMaterial extends StandardMaterial {
  /** @type {((effect: Effect) => void) | undefined} Sets the textures and uniforms. Without it, nothing is drawn. */
  bindLayer = () => {};

  /** @param {Scene} scene */
  constructor(scene) {
    super('Birnam', scene);
    Object.assign(this, { transparencyMode: Material.MATERIAL_ALPHABLEND, fogEnabled: false });
    new LayerPlugin(this, 'Birnam', 0, {}, true, true);
    this.onBindObservable.add(() => this.bindLayer?.(this.getEffect()));
  }

  /** @type {StandardMaterial['isReadyForSubMesh']} */
  isReadyForSubMesh(mesh, subMesh, useInstances) {
    return super.isReadyForSubMesh(mesh, subMesh, useInstances) && this.bindLayer !== undefined;
  }
}
