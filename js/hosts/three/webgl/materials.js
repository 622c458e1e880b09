// Variants of three.js's materials that draw instances.
//
// Whatever material three is about to draw the instances with, be it Birnam's, a clone, an override or a shadow's, gets a
// variant for each program. The variant inherits all its settings and hooks. Its shaders are the material's own, but each
// `main` starts by calling Birnam's GLSL and shadowing three's attributes and varyings with the results.

import * as THREE from 'three';
import { glsl } from '../../../wasm/birnam_webgl.js';
import { requireMembers } from '../../bridge/checks.js';

/** @import { Material, WebGLProgramParametersWithUniforms as Shader } from 'three' */
/** @typedef {'color' | 'shadow' | 'other'} Role */

const { ShaderChunk } = THREE;
const MAIN = /void\s+main\s*\([^)]*\)\s*{/;

const VERTEX = /* glsl */ `
  if (!birnam_place_vertex(uint(gl_InstanceID), uint(gl_VertexID))) { gl_Position = vec4(2.0, 2.0, 2.0, 1.0); return; }
  highp mat4 birnamModel = mat4(modelMatrix[0], modelMatrix[1], modelMatrix[2], modelMatrix * vec4(birnam_camera_eye, 1.0));
  highp mat4 modelMatrix = birnamModel, modelViewMatrix = birnam_camera_view_from_world;
  highp mat3 normalMatrix = mat3(birnam_camera_view_from_normal);
  highp vec3 position = birnam_smooth_point.xyz, normal = birnam_vertex_normal;`;

const FRAGMENT = /* glsl */ `
  birnam_find_surface(gl_FragCoord.xy, gl_FrontFacing);
  highp vec4 birnamView = birnam_camera_view_from_world * vec4(birnam_found_point, 1.0);
  vec3 birnamNormal = normalize(mat3(birnam_camera_view_from_normal) * (birnam_found_surface.normal + 1e-6));
  birnam_found_surface.normal = birnamNormal * length(birnam_found_surface.normal);`;

/** three finds these for each vertex, and a card knows them only for each pixel. */
const VARYINGS = [
  ['vec3', 'vViewPosition', '-birnamView.xyz'],
  ['vec3', 'vClipPosition', '-birnamView.xyz'],
  ['float', 'vFogDepth', '-birnamView.z'],
  ['vec3', 'vNormal', 'birnamNormal'],
  ['vec3', 'vWorldPosition', '((birnamView - viewMatrix[3]) * viewMatrix).xyz'],
];

/** Likewise its shadow coordinates. Shadow-casting lights come first in its lists. */
const SHADOW_COORDINATES = /* glsl */ `{
  vec3 transformedNormal = birnamNormal, toLight = birnamNormal;
  #if ${ShaderChunk.lights_pars_begin.includes('NUM_SUN_LIGHTS') ? 'NUM_SUN_LIGHTS' : 0} > 0
  toLight = sunLights[0].direction;
  #elif NUM_DIR_LIGHTS > 0
  toLight = directionalLights[0].direction;
  #endif
  highp vec4 mvPosition = birnamView + vec4(toLight * birnam_smooth_point.w * length(birnam_camera_view_from_world[0]), 0.0);
  highp vec4 worldPosition = vec4(((mvPosition - viewMatrix[3]) * viewMatrix).xyz, 1.0);
  #include <shadowmap_vertex>
}`;

/** CSM makes a light for each cascade. On a material that it has not set up, only the finest that holds the point stays on. */
const ONE_CASCADE = /* glsl */ `
  #if !defined(USE_CSM) && defined(USE_SHADOWMAP) && NUM_DIR_LIGHT_SHADOWS > 1
  DirectionalLight birnamLights[NUM_DIR_LIGHTS] = directionalLights;
  int birnamCascade = 0;
  for (int i = NUM_DIR_LIGHT_SHADOWS - 1; i >= 0; i--) {
    if (dot(directionalLights[i].direction, directionalLights[0].direction) < 0.9999) continue;
    birnamLights[i].color = vec3(0.0);
    if (all(lessThan(abs(vDirectionalShadowCoord[i].xyz - 0.5), vec3(0.49)))) birnamCascade = i;
  }
  birnamLights[birnamCascade] = directionalLights[birnamCascade];
  DirectionalLight directionalLights[NUM_DIR_LIGHTS] = birnamLights;
  #endif`;

/** By chunk, for Birnam's own material. `$&` is the chunk itself. */
const LIGHTING = {
  lights_physical_pars_fragment: /* glsl */ `$&
    void birnamDirect(IncidentLight light, vec3 point, vec3 normal, vec3 eye, vec3 coat, PhysicalMaterial material, inout ReflectedLight sum) {
      mat2x3 response = birnam_direct_response(birnam_found_surface, light.direction, eye) * RECIPROCAL_PI;
      sum.directDiffuse += light.color * response[0];
      sum.directSpecular += light.color * response[1];
    }
    #undef RE_Direct
    #define RE_Direct birnamDirect`,
  lights_physical_fragment: /* glsl */ `
    diffuseColor *= vec4(birnam_found_surface.albedo, birnam_found_alpha);
    birnam_found_surface.albedo = diffuseColor.rgb;
    roughnessFactor = birnam_host_roughness(birnam_found_surface.roughness, birnam_found_surface.normal);
    metalnessFactor = birnam_found_surface.metallic;
    totalEmissiveRadiance += birnam_found_surface.emission;
    $&`,
  // three takes the share that a surface reflects from ambient light, and gives it back only from an environment map.
  lights_fragment_end: /* glsl */ `
    #ifndef USE_ENVMAP
    radiance += irradiance * RECIPROCAL_PI;
    #endif
    $&`,
  aomap_fragment: /* glsl */ `
    reflectedLight.indirectDiffuse *= birnam_found_surface.occlusion * birnam_ambient_response(birnam_found_surface.translucency);
    reflectedLight.indirectSpecular *= birnam_found_surface.occlusion * birnam_found_surface.specular;`,
};

/** A shadow map gets the depth of the surface, rather than the card's. */
const SHADOW_DEPTH = /* glsl */ `
  gl_FragDepth = vHighPrecisionZW.x / vHighPrecisionZW.y;
  #ifndef USE_REVERSED_DEPTH_BUFFER
  gl_FragDepth = 0.5 * gl_FragDepth + 0.5;
  #endif`;

/** The material that an app finds on the instances. Its clones keep the mark. */
export function ownMaterial() {
  return new THREE.MeshStandardMaterial({ name: 'Birnam', userData: { birnam: true } });
}

/** @param {Material} material */
export const isOwn = (material) => 'isMeshStandardMaterial' in material && material.userData.birnam === true;

/** @type {(source: string, chunk: string, code: string) => string} */
const replaceChunk = (source, chunk, code) => source.replace(`#include <${chunk}>`, code);

/**
 * Puts declarations before a shader, and code around the body of its `main`.
 * @type {(source: string, head: string, before: string, after?: string) => string}
 */
function wrapped(source, head, before, after = '') {
  const end = source.lastIndexOf('}');
  return `${head}\n${source.slice(0, end).replace(MAIN, `$&${before}\n{`)}\n}${after}\n${source.slice(end)}`;
}

/**
 * @param {Shader} shader
 * @param {string} program
 * @param {Role} role
 */
function patch(shader, program, role) {
  let { vertexShader: vertex, fragmentShader: fragment } = shader;
  const has = (/** @type {string} */ chunk) => fragment.includes(`#include <${chunk}>`);
  const precision = `precision ${shader.precision} float;\nprecision ${shader.precision} int;\n`;
  const [vertexHead, library] = ['vertex', 'color'].map((entry) => glsl(program, entry)[0] + precision);
  // The alpha is Birnam's, and three's soft clipping would need derivatives after a discard.
  let [head, start] = [`#undef ALPHA_TO_COVERAGE\n${library}`, FRAGMENT];

  for (const [type, name, value] of VARYINGS) {
    const declared = fragment.match(new RegExp(`(\\w+)\\s+${name}\\s*;`))?.[1] ?? type;
    if (declared === type) start += `\nhighp ${type} ${name} = ${value};`;
  }
  if (fragment.includes('varying vec2 vHighPrecisionZW')) {
    if (!/mat4\s+projectionMatrix/.test(fragment)) head += 'uniform mat4 projectionMatrix;';
    start += '\nhighp vec2 vHighPrecisionZW = (projectionMatrix * birnamView).zw;';
  }
  if (has('shadowmap_pars_fragment')) {
    const matrices = ShaderChunk.shadowmap_pars_vertex.replace(/varying .*|struct [^}]*};|uniform \w+Shadow .*/g, '');
    const declarations = `${ShaderChunk.shadowmap_pars_fragment.replaceAll('varying ', 'highp ')}\n${matrices}`;
    fragment = replaceChunk(fragment, 'shadowmap_pars_fragment', declarations);
    vertex = replaceChunk(replaceChunk(vertex, 'shadowmap_pars_vertex', ''), 'shadowmap_vertex', '');
    start += `\n${SHADOW_COORDINATES}${hasCascades() ? ONE_CASCADE : ''}`;
  }
  fragment = replaceChunk(
    fragment,
    'normal_fragment_begin',
    'vec3 normal = birnamNormal, nonPerturbedNormal = normal;',
  );
  fragment = replaceChunk(fragment, 'normal_fragment_maps', '');
  for (const [chunk, code] of role === 'color' ? Object.entries(LIGHTING) : []) {
    requireMembers(`three.js r${THREE.REVISION}'s standard material`, { [chunk]: has(chunk) || undefined });
    fragment = replaceChunk(fragment, chunk, code);
  }
  shader.vertexShader = wrapped(vertex, vertexHead, VERTEX);
  shader.fragmentShader = wrapped(fragment, head, start, role === 'shadow' && program === 'cards' ? SHADOW_DEPTH : '');
}

/** Making a CSM replaces this chunk for the whole page. */
const hasCascades = () => ShaderChunk.lights_fragment_begin.includes('CSM_CASCADES');

/**
 * @param {Material} source
 * @param {string} program
 * @param {Role} role
 * @param {(name: string, isTexture: boolean) => THREE.IUniform} uniformOf By its name without `birnam_`.
 * @returns {Material}
 */
export function variantOf(source, program, role, uniformOf) {
  /** @type {Material['onBeforeCompile']} */
  const onBeforeCompile = (shader, renderer) => {
    source.onBeforeCompile(shader, renderer);
    patch(shader, program, role);
    const declared = `${shader.vertexShader}\n${shader.fragmentShader}`.matchAll(/^uniform (.*) birnam_(\w+);/gm);
    const own = [...declared].map(([, type, name]) => [`birnam_${name}`, uniformOf(name, type.includes('sampler'))]);
    shader.uniforms = { ...shader.uniforms, ...Object.fromEntries(own) };
  };
  // Code that sweeps a scene's materials also finds variants, and must not change these.
  const fixed = {
    id: new THREE.Material().id,
    onBeforeCompile,
    customProgramCacheKey: () => ['birnam', program, role, hasCascades(), source.customProgramCacheKey()].join(),
    // Only Birnam draws with it.
    visible: false,
    side: THREE.DoubleSide,
    alphaToCoverage: role === 'color' && program !== 'splats',
    vertexColors: false,
    wireframe: false,
  };
  const pin = (/** @type {() => unknown} */ get) => ({ get, set() {} });
  const pinned = Object.fromEntries(Object.entries(fixed).map(([name, value]) => [name, pin(() => value)]));
  const variant = Object.create(Object.create(source, { ...pinned, version: pin(() => source.version) }));
  // Listeners of its own, so that each is disposed of alone.
  return Object.assign(variant, { _listeners: {} });
}

const { CustomBlending, NoBlending, OneFactor, ZeroFactor, SrcAlphaFactor, OneMinusSrcAlphaFactor } = THREE;

/** For each of a draw's `blend`s. */
export const BLENDING = {
  none: { blending: NoBlending },
  samples: {
    ...{ blending: CustomBlending, blendSrc: OneFactor, blendDst: ZeroFactor },
    ...{ blendSrcAlpha: OneFactor, blendDstAlpha: OneFactor, blendEquationAlpha: THREE.MaxEquation },
  },
  over: {
    ...{ blending: CustomBlending, blendSrc: SrcAlphaFactor, blendDst: OneMinusSrcAlphaFactor },
    ...{ blendSrcAlpha: OneFactor, blendDstAlpha: OneMinusSrcAlphaFactor, blendEquationAlpha: THREE.AddEquation },
  },
};
