// Puts the impostors into the render targets that Babylon fills with shaders of its own: shadow maps, depth maps, the
// geometry buffer, and the targets in which meshes block a glow. After the target's meshes, a triangle writes what that
// shader would have written.

import '@babylonjs/core/ShadersWGSL/ShadersInclude/clipPlaneFragment.js';
import '@babylonjs/core/ShadersWGSL/ShadersInclude/clipPlaneVertex.js';
import '@babylonjs/core/ShadersWGSL/ShadersInclude/clipPlaneVertexDeclaration.js';
import '@babylonjs/core/ShadersWGSL/ShadersInclude/packingFunctions.js';
import { ShaderLanguage } from '@babylonjs/core/Materials/shaderLanguage.js';
import { ShaderMaterial } from '@babylonjs/core/Materials/shaderMaterial.js';
import { Matrix, Vector3 } from '@babylonjs/core/Maths/math.vector.js';
import { afterMeshesObservable, depthEncodingOf, depthRenderersOf, servesPrePass } from './internals.js';
import {
  COVER_VIEWPORT,
  declarations,
  KEEP_SOLID,
  MATRICES,
  READ_LAYER,
  sharedDeclarations,
  viewportTriangle,
} from './layer.js';
import { isDirectional } from './sun.js';

/** @import { GlowLayer } from '@babylonjs/core/Layers/glowLayer.js' */
/** @import { CascadedShadowGenerator } from '@babylonjs/core/Lights/Shadows/cascadedShadowGenerator.js' */
/** @import { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js' */
/** @import { RenderTargetTexture } from '@babylonjs/core/Materials/Textures/renderTargetTexture.js' */
/** @import { Mesh } from '@babylonjs/core/Meshes/mesh.js' */
/** @import { DepthRenderer } from '@babylonjs/core/Rendering/depthRenderer.js' */
/** @import { GeometryBufferRenderer } from '@babylonjs/core/Rendering/geometryBufferRenderer.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */
/** @import { Bounds } from '../../core/types.js' */
/** @import { Binder, Layers } from './layer.js' */

/**
 * @typedef {object} Pass
 * @property {string} body Shader code that follows `READ_LAYER`.
 * @property {(face: number) => Binder | undefined} draw Draws the layer, for the target's present view.
 * @property {() => number[]} [parameters] The `parameters` uniform.
 * @property {() => void} [beforeBind]
 */

/** Babylon fits a map to its own casters, so Birnam's may stand this many metres nearer the sun: a tall tree at dusk. */
const CASTER_MARGIN = 300;

export class Passes {
  #scene;
  #layers;
  /** @type {Map<RenderTargetTexture, () => void>} What stops drawing into each. */
  #attached = new Map();

  /**
   * @param {Scene} scene
   * @param {Layers} layers
   */
  constructor(scene, layers) {
    this.#scene = scene;
    this.#layers = layers;
  }

  /**
   * Attaches to the targets that the scene has now, and lets go of the rest.
   * @param {Mesh} mesh Stands for the impostors in the targets' lists.
   * @param {ShadowGenerator[]} generators Those that they cast into.
   * @param {() => Bounds | null} bounds
   */
  update(mesh, generators, bounds) {
    const [scene, layers] = [this.#scene, this.#layers];
    /** @type {Map<RenderTargetTexture | null, () => Pass>} */
    const wanted = new Map();
    const isListed = (/** @type {RenderTargetTexture} */ target) => target.renderList?.includes(mesh) ?? true;
    const draw = () => (mesh.layerMask & (scene.activeCamera?.layerMask ?? 0) ? layers.forCamera() : undefined);
    const occluder = () => ({ body: `${KEEP_SOLID} fragmentOutputs.color = vec4f(0.0, 0.0, 0.0, 1.0);`, draw });

    for (const generator of generators)
      wanted.set(generator.getShadowMap(), () => shadowPass(generator, layers, bounds));
    for (const renderer of depthRenderersOf(scene).filter((it) => isListed(it.getDepthMap())))
      wanted.set(renderer.getDepthMap(), () => ({ ...depthPass(renderer, scene), draw }));
    const geometry = scene.geometryBufferRenderer;
    if (geometry && !servesPrePass(geometry) && isListed(geometry.getGBuffer()))
      wanted.set(geometry.getGBuffer(), () => ({ body: geometryBody(geometry), draw }));
    for (const glow of /** @type {GlowLayer[]} */ (scene.effectLayers ?? []))
      if (glow.getEffectName() === 'GlowLayer' && glow.hasMesh(mesh)) wanted.set(glow.mainTexture, occluder);
    for (const target of [scene, ...scene.cameras].flatMap((owner) => owner.customRenderTargets))
      if (target.name === 'volumetricLightScatteringMap' && isListed(target)) wanted.set(target, occluder);
    if (!mesh.isEnabled() || !mesh.isVisible) wanted.clear();

    for (const [target, detach] of this.#attached) if (!wanted.has(target) && this.#attached.delete(target)) detach();
    for (const [target, describe] of wanted)
      if (target && !this.#attached.has(target)) this.#attached.set(target, this.#attach(target, describe));
  }

  dispose() {
    this.#attached.forEach((detach) => detach());
    this.#attached.clear();
  }

  /**
   * @param {RenderTargetTexture} target
   * @param {() => Pass} describe
   */
  #attach(target, describe) {
    let pass, afterMeshes;
    try {
      [pass, afterMeshes] = [describe(), afterMeshesObservable(target)];
    } catch (error) {
      this.#layers.views.reporter.fail(error);
      return () => {};
    }
    const material = passMaterial(this.#scene, pass.body);
    const mesh = viewportTriangle(`Birnam in ${target.name}`, material);
    // Code that goes through the scene's meshes or materials must not change these.
    this.#scene.removeMesh(mesh);
    this.#scene.removeMaterial(material);
    /** @type {Binder | undefined} */
    let bindLayer;
    material.onBindObservable.add(() => {
      const [x = 0, y = 0, z = 0, w = 0] = pass.parameters?.() ?? [];
      bindLayer?.(material.getEffect().setFloat4('parameters', x, y, z, w));
    });
    const render = (/** @type {number} */ face) => {
      if (!(bindLayer = pass.draw(face))) return;
      // A target that is drawn only once must wait for the shader.
      if (material.isReadyForSubMesh(mesh, mesh.subMeshes[0])) mesh.render(mesh.subMeshes[0], false);
      else target.resetRefreshCounter();
    };
    const beforeBind = target.onBeforeBindObservable.add(() => pass.beforeBind?.(), undefined, true);
    const after = afterMeshes.add(render);
    return () => {
      target.onBeforeBindObservable.remove(beforeBind);
      afterMeshes.remove(after);
      mesh.dispose(false, true);
    };
  }
}

/**
 * @param {Scene} scene
 * @param {string} body
 */
function passMaterial(scene, body) {
  const vertexSource = `attribute position: vec3f;\n${sharedDeclarations()}\n#include<clipPlaneVertexDeclaration>
    @vertex fn main(input: VertexInputs) -> FragmentInputs {${COVER_VIEWPORT}\n}`;
  const fragmentSource = `${declarations(['parameters'], body.includes('layerColor'))}\n#include<packingFunctions>
    @fragment fn main(input: FragmentInputs) -> FragmentOutputs {${READ_LAYER}\n#include<clipPlaneFragment>\n${body}\n}`;
  const names = {
    attributes: ['position'],
    samplers: ['layerDepth', 'layerColor'],
    uniforms: [...MATRICES, 'parameters'],
  };
  const options = { ...names, shaderLanguage: ShaderLanguage.WGSL, useClipPlane: null };
  const material = new ShaderMaterial('Birnam', scene, { vertexSource, fragmentSource }, Object(options));
  return Object.assign(material, { forceDepthWrite: true });
}

/**
 * @param {ShadowGenerator & Partial<CascadedShadowGenerator>} generator
 * @param {Layers} layers
 * @param {() => Bounds | null} bounds
 * @returns {Pass}
 */
function shadowPass(generator, layers, bounds) {
  const light = generator.getLight();
  const scene = light.getScene();
  const sign = scene.getEngine().useReverseDepthBuffer ? -1 : 1;
  const along = light.needCube() ? 'length(viewPos.xyz)' : `${sign}.0 * fragmentOutputs.fragDepth * clipPos.w`;
  return {
    // `parameters` is the scale and the offset of the stored depth, the depth buffer's bias, and an exponential map's rate.
    body: /* wgsl */ `
      if (layerZ == 0.0) { discard; }
      fragmentOutputs.color = layer_shadow_metric(${along}, uniforms.parameters);
      fragmentOutputs.fragDepth = saturate(fragmentOutputs.fragDepth + uniforms.parameters.z);`,
    parameters() {
      const [min, max] = [light.getDepthMinZ(scene.activeCamera), light.getDepthMaxZ(scene.activeCamera)];
      const { bias, depthScale, useExponentialShadowMap, useBlurExponentialShadowMap } = generator;
      const rate = useExponentialShadowMap || useBlurExponentialShadowMap ? depthScale : 0;
      return [1 / (min + max), min / (min + max) + bias, (sign * bias) / 2, rate];
    },
    draw(face) {
      const projection = scene.getProjectionMatrix();
      if (!projection.m.every(Number.isFinite) || projection.determinant() === 0) {
        const remedy = 'Give the light a `shadowFrustumSize`, or use a CascadedShadowGenerator';
        layers.views.reporter.warn(`a shadow map has no extent, since Babylon fits it to its own meshes. ${remedy}.`);
        return undefined;
      }
      // Scaling depth about the far plane moves the near plane out.
      const [far, shrink] = [sign > 0 ? 1 : 0, 1 / (1 + CASTER_MARGIN * Math.abs(projection.m[10]))];
      const deeper = Matrix.Scaling(1, 1, shrink).setTranslationFromFloats(0, 0, far * (1 - shrink));
      const owner = `shadow ${generator.getShadowMap()?.uniqueId} ${face}`;
      return layers.forShadowMap(owner, isDirectional(light) ? projection.multiply(deeper) : projection);
    },
    // Cascades reach only as deep as the casters that they know of.
    beforeBind() {
      for (const corner of Object.values(bounds() ?? {}))
        generator.shadowCastersBoundingInfo?.encapsulate(Vector3.FromArray(corner));
    },
  };
}

/**
 * @param {DepthRenderer} renderer
 * @param {Scene} scene
 */
function depthPass(renderer, scene) {
  const linear = 'clipPos.z * uniforms.parameters.x + uniforms.parameters.y';
  const value = { viewZ: 'viewPos.z', nonLinear: 'fragmentOutputs.fragDepth', linear }[depthEncodingOf(renderer)];
  return {
    body: `${KEEP_SOLID} fragmentOutputs.color = ${renderer.isPacked ? `pack(${value})` : `vec4f(${value}, 0.0, 0.0, 1.0)`};`,
    parameters() {
      const { minZ = 0, maxZ = 1, mode } = scene.activeCamera ?? {};
      const [near, far] = mode ? [1, 1] : [minZ, maxZ];
      return scene.getEngine().useReverseDepthBuffer ? [-1 / near, 1] : [1 / far, 0];
    },
  };
}

/** @param {GeometryBufferRenderer} renderer */
function geometryBody(renderer) {
  const normal = renderer.generateNormalsInWorldSpace ? 'worldNormal' : 'viewNormal';
  const values = {
    DEPTH: 'viewPos.z, 0.0, 0.0',
    NORMAL: renderer.normalsAreUnsigned ? `${normal} * 0.5 + 0.5` : normal,
    POSITION: 'worldPos.xyz',
    SCREENSPACE_DEPTH: 'fragmentOutputs.fragDepth, 0.0, 0.0',
    VELOCITY: 'pow(abs(motion), vec2f(1.0 / 3.0)) * sign(motion) * 0.5 + 0.5, 0.0',
    VELOCITY_LINEAR: '-motion, 0.0',
  };
  const outputs = Array(renderer.getGBuffer().count).fill('vec4f(0.0)');
  for (const [name, value] of Object.entries(values)) {
    const index = renderer.getTextureIndex(Object(renderer.constructor)[`${name}_TEXTURE_TYPE`]);
    if (index >= 0) outputs[index] = `vec4f(${value}, 1.0)`;
  }
  const tagIndex = renderer.getTextureIndex(Object(renderer.constructor).MESH_BLEND_TAG_TEXTURE_TYPE);
  if (tagIndex >= 0) throw new Error("They cannot fill a geometry buffer's mesh blend tags. Use the prepass renderer.");
  return `${KEEP_SOLID}
    let motion = layer_motion(clipPos, previousClipPos);
    ${outputs.map((value, index) => `fragmentOutputs.fragData${index} = ${value};`).join('\n')}`;
}
