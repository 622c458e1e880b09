// three.js's standard material, with its surface taken from an instance, and a material for shadow maps.

import * as THREE from 'three';
import { Drawing } from '../../wasm/birnam_webgl.js';

/** @typedef {{ vertexHead: string, vertex: string, fragmentHead: string, fragment: string, surface?: string }} Kind */
/** @typedef {Record<string, THREE.IUniform>} Uniforms */

const { ShaderChunk } = THREE;

/** Lights a pixel's worth of normals, of which only the mean is known, as shaders/shared/lighting.wgsl does. */
const MEAN_LIGHTING = /* glsl */ `
vec3 throughLeaf() { return surface.translucency * vec3(1.5, 1.5, 0.6); }

void directOnMean(IncidentLight light, vec3 point, vec3 normal, vec3 eye, vec3 coat, PhysicalMaterial material, inout ReflectedLight reflected) {
  vec2 cosines = mean_cosines(surface.normal, light.direction);
  vec3 arriving = light.color * unshadowed_sunlight(surface).x;
  reflected.directDiffuse += arriving * BRDF_Lambert(material.diffuseContribution) * (cosines.x + throughLeaf() * cosines.y);
  reflected.directSpecular += arriving * cosines.x * RECIPROCAL_PI * highlight(microfacets_of(surface, eye), light.direction, cosines.x, eye);
}
#undef RE_Direct
#define RE_Direct directOnMean
`;

/** three.js finds shadow coordinates for each vertex, and a card has them only for each pixel. */
const SHADOW_HEAD = /* glsl */ `
${ShaderChunk.shadowmap_pars_fragment.replaceAll('varying ', '')}
${ShaderChunk.shadowmap_pars_vertex.replace(/varying .*|struct [^}]*};|uniform \w+Shadow .*/g, '')}
`;

const LIGHT = /* glsl */ `
  surface = tinted(surface, identity.x, identity.y);
  float agreement = max(length(surface.normal), 1e-3);
  diffuseColor = vec4(surface.albedo, kept);
  normal = surface.normal / agreement;
  roughnessFactor = pow(min(pow4(surface.roughness) + 2.0 * max(0.99 - agreement, 0.0) / agreement, 1.0), 0.25);
  metalnessFactor = surface.metallic;
  totalEmissiveRadiance = surface.emission;
  {
    vec4 mvPosition = vec4(viewPosition, 1.0);
    #if ${ShaderChunk.lights_pars_begin.includes('NUM_SUN_LIGHTS') ? 'NUM_SUN_LIGHTS' : 0} > 0
    mvPosition.xyz += sunLights[0].direction * viewPoint.w;
    #elif NUM_DIR_LIGHTS > 0
    mvPosition.xyz += directionalLights[0].direction * viewPoint.w;
    #else
    mvPosition.xyz += normal * viewPoint.w;
    #endif
    vec4 worldPosition = vec4(((mvPosition - viewMatrix[3]) * viewMatrix).xyz, 1.0);
    vec3 transformedNormal = normal;
    #include <shadowmap_vertex>
  }
`;

/** three.js takes the share that a surface reflects from ambient light, and gives it back only from an environment map. */
const EVEN_SKY = /* glsl */ `
  #ifndef USE_ENVMAP
  radiance += irradiance * RECIPROCAL_PI;
  #endif
`;

const OCCLUDE = /* glsl */ `
  reflectedLight.indirectDiffuse *= surface.occlusion * (1.0 + 0.5 * throughLeaf());
  reflectedLight.indirectSpecular *= surface.occlusion * surface.specular;
`;

/** A pick reads two pixels: the slot plus one, and the depth. Alpha is blended, so each has 24 bits. */
const PICK = /* glsl */ `
  if (birnamPicking > 0) {
    uint word = birnamPicking == 1 ? identity.y + 1u : floatBitsToUint(max(-viewPosition.z, 0.0)) >> 7;
    gl_FragColor = vec4(vec3(uvec3(word, word >> 8, word >> 16) & 255u) / 255.0, 1.0);
  }
`;

/**
 * @param {string} source
 * @param {Record<string, string>} replacements By chunk. `$&` is the chunk itself.
 */
function patched(source, replacements) {
  return Object.entries(replacements).reduce((text, [chunk, code]) => {
    const line = `#include <${chunk}>`;
    if (!text.includes(line)) throw new Error(`Birnam does not know three.js r${THREE.REVISION}: it has no ${chunk}.`);
    return text.replace(line, code);
  }, source);
}

export class LitMaterial extends THREE.MeshStandardMaterial {
  /**
   * @param {Kind} kind
   * @param {Uniforms} uniforms
   * @param {THREE.MeshStandardMaterialParameters} [parameters]
   */
  constructor(kind, uniforms, parameters) {
    super({ name: 'Birnam', side: THREE.DoubleSide, ...parameters });
    // Another material would not know where the instances are.
    this.allowOverride = false;
    if (this.alphaToCoverage) {
      // Alpha has chosen the samples, and must not also make the canvas see-through.
      const { CustomBlending, OneFactor, ZeroFactor, MaxEquation } = THREE;
      this.setValues({
        blending: CustomBlending,
        blendSrc: OneFactor,
        blendDst: ZeroFactor,
        blendEquationAlpha: MaxEquation,
      });
    }
    this.customProgramCacheKey = () => kind.vertex;
    /** @type {THREE.Material['onBeforeCompile']} */
    this.onBeforeCompile = (shader) => {
      Object.assign(shader.uniforms, uniforms);
      const front = ShaderChunk.normal_fragment_begin.replace('gl_FrontFacing', '(front || bool(ROUNDED_NORMALS))');
      shader.vertexShader = patched(shader.vertexShader, {
        common: `${Drawing.glsl()}\n$&\n${kind.vertexHead}`,
        project_vertex: kind.vertex,
        shadowmap_pars_vertex: '',
        shadowmap_vertex: '',
      });
      shader.fragmentShader = patched(shader.fragmentShader, {
        common: `${Drawing.glsl()}\n$&\n${kind.fragmentHead}`,
        shadowmap_pars_fragment: SHADOW_HEAD + MEAN_LIGHTING,
        alphatest_fragment: `${kind.fragment} vec3 vViewPosition = -viewPosition; float vFogDepth = -viewPosition.z;`,
        normal_fragment_begin: kind.surface ? front : 'vec3 normal = vec3(0.0, 0.0, 1.0), nonPerturbedNormal = normal;',
        lights_physical_fragment: `${kind.surface ?? ''}${LIGHT}$&`,
        lights_fragment_end: `${EVEN_SKY}$&`,
        aomap_fragment: OCCLUDE,
        dithering_fragment: `$&${PICK}`,
      });
    };
  }
}

/**
 * @param {Kind} kind
 * @param {Uniforms} uniforms
 */
export function castingMaterial(kind, uniforms) {
  return new THREE.ShaderMaterial({
    name: 'Birnam shadow',
    uniforms,
    defines: { CASTING: '' },
    vertexShader: `${Drawing.glsl()}\n${kind.vertexHead}\nvoid main() {${kind.vertex}}`,
    fragmentShader: /* glsl */ `${Drawing.glsl()}
      ${kind.fragmentHead}
      uniform mat4 projectionMatrix;
      void main() {
        ${kind.fragment}
        vec4 clip = projectionMatrix * vec4(viewPosition, 1.0);
        gl_FragColor = vec4(1.0);
        gl_FragDepth = clip.z / clip.w;
        #ifndef USE_REVERSED_DEPTH_BUFFER
        gl_FragDepth = 0.5 * gl_FragDepth + 0.5;
        #endif
      }`,
  });
}
