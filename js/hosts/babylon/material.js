// Shows a lit layer in a camera's pass.
//
// It is a standard material with its colour replaced. So Babylon applies its shadows, clip planes, fog, image
// processing and logarithmic depth, and fills the prepass's targets, as it does for any mesh.

import { Constants } from '@babylonjs/core/Engines/constants.js';
import { Material } from '@babylonjs/core/Materials/material.js';
import { MaterialPluginBase } from '@babylonjs/core/Materials/materialPluginBase.js';
import { ShaderLanguage } from '@babylonjs/core/Materials/shaderLanguage.js';
import { StandardMaterial } from '@babylonjs/core/Materials/standardMaterial.js';
import { RawTexture } from '@babylonjs/core/Materials/Textures/rawTexture.js';
import { PER_PIXEL } from './internals.js';
import { COVER_VIEWPORT, declarations, KEEP_SOLID, MATRICES, READ_LAYER, sharedDeclarations } from './layer.js';

/** @import { Scene } from '@babylonjs/core/scene.js' */

/** `Sun.bind` sets these. `brightness` is that of Birnam's ambient light and of its sun. */
const VECTORS = ['shadowLight', 'brightness', 'minShadowOffset'];
/** Babylon draws alpha-tested meshes in the order of their materials' ids. This puts Birnam's last. */
const LAST_IDS = 2 ** 40;

const BEGIN = /* wgsl */ `${READ_LAYER}
  let layer = textureLoad(layerColor, texel, 0);
  if (layer.a <= 0.0) { discard; }
  let positionUpdated = worldPos.xyz;
  fragmentInputs.position.w = clipPos.w;
  ${PER_PIXEL.logDepth}
  fragmentInputs.position.z = fragmentOutputs.fragDepth;
  ${PER_PIXEL.fog}
#ifdef PREPASS
  ${PER_PIXEL.prePass}
#if (defined(PREPASS_VELOCITY) || defined(PREPASS_VELOCITY_LINEAR)) && !defined(PREPASS_VELOCITY_ZERO)
  fragmentInputs.vCurrentPosition = clipPos;
  fragmentInputs.vPreviousPosition = previousClipPos;
#endif
#endif
  {
    let worldPos = layer_shadow_point(worldPos, uniforms.shadowLight, max(textureLoad(layerOffset, texel, 0).x, uniforms.minShadowOffset.x));
    fragmentInputs.vPositionW = worldPos.xyz;
    ${PER_PIXEL.shadows}
  }`;

const SHADE = /* wgsl */ `
  baseColor = vec4f(toGammaSpaceVec3(layer_shadowed(layer.rgb, uniforms.brightness.xy, aggShadow, numLights)), 1.0);
  color = vec4f(baseColor.rgb, layer.a);
  normalW = worldNormal;
  fragmentInputs.vPositionW = worldPos.xyz;`;

class LayerPlugin extends MaterialPluginBase {
  /**
   * @param {LayerMaterial} material
   * @param {boolean} isDepth
   */
  constructor(material, isDepth) {
    super(material, 'Birnam', 0, { BIRNAM_DEPTH: isDepth }, true, true);
    this.doNotSerialize = true;
  }

  /** @param {number} language */
  isCompatible(language) {
    return language === ShaderLanguage.WGSL;
  }

  /** @param {string[]} samplers */
  getSamplers(samplers) {
    samplers.push('layerColor', 'layerDepth', 'layerOffset');
  }

  getUniforms() {
    return { externalUniforms: [...MATRICES, ...VECTORS] };
  }

  /**
   * @param {string} stage
   * @returns {Record<string, string>}
   */
  getCustomCode(stage) {
    if (stage === 'vertex')
      return { CUSTOM_VERTEX_DEFINITIONS: sharedDeclarations(), CUSTOM_VERTEX_MAIN_END: COVER_VIEWPORT };
    return {
      CUSTOM_FRAGMENT_DEFINITIONS: `${declarations(VECTORS, true)}\nvar layerOffset: texture_2d<f32>;`,
      CUSTOM_FRAGMENT_MAIN_BEGIN: `${BEGIN}\n#ifdef BIRNAM_DEPTH\n${KEEP_SOLID}\n#endif`,
      CUSTOM_FRAGMENT_BEFORE_FOG: SHADE,
      // Babylon 9 takes every pixel of an alpha-tested material to be solid.
      '!writeGeometryInfo: f32=1\\.0;': 'writeGeometryInfo: f32=step(0.5, color.a);',
    };
  }
}

/**
 * It counts as alpha-tested, and so is drawn after opaque meshes but before sprites, particles and transparent meshes.
 * The colour is blended all the same.
 */
export class LayerMaterial extends StandardMaterial {
  /** @type {import('./layer.js').Binder} */
  bindLayer = () => {};
  /** For a draw that has no layer, as while the device is lost. Babylon skips a material that is not ready. */
  skipsNextDraw = false;
  #blank = RawTexture.CreateRGBATexture(new Uint8Array(4), 1, 1, this.getScene(), false);

  /**
   * @param {Scene} scene
   * @param {'color' | 'depth'} writes
   */
  constructor(scene, writes) {
    super('Birnam', scene);
    const isDepth = writes === 'depth';
    Object.assign(this, { transparencyMode: Material.MATERIAL_ALPHATEST, disableColorWrite: isDepth, alphaCutOff: 0 });
    this.disableLighting = isDepth;
    this.specularColor.set(0, 0, 0);
    this.uniqueId += LAST_IDS;
    new LayerPlugin(this, isDepth);
    this.onBindObservable.add(() => {
      this.bindLayer(this.getEffect());
      if (!isDepth) scene.getEngine().setAlphaMode(Constants.ALPHA_COMBINE);
    });
    this.onDisposeObservable.add(() => this.#blank.dispose());
    this.onUnBindObservable.add(() => scene.getEngine().setAlphaMode(Constants.ALPHA_DISABLE));
  }

  /** Volumetric light scattering throws on an alpha-tested material that has none. */
  getAlphaTestTexture() {
    return this.#blank;
  }

  /** @type {StandardMaterial['isReadyForSubMesh']} */
  isReadyForSubMesh(mesh, subMesh, useInstances) {
    const skips = this.skipsNextDraw;
    this.skipsNextDraw = false;
    return super.isReadyForSubMesh(mesh, subMesh, useInstances) && !skips;
  }
}
