// Variants of three.js's materials that draw instances.
//
// Whatever material three is about to draw the instances with, be it Birnam's, a clone, an override or a shadow's, gets a
// variant for each program. The variant inherits all its settings and hooks. Its shaders are the material's own, but each
// `main` starts by calling Birnam's GLSL and shadowing three's attributes and varyings with the results.

import * as THREE from 'three';
import { glsl } from '../../../wasm/birnam_webgl.js';
import { requireMembers } from '../../bridge/checks.js';

/** @import { Material, WebGLProgramParametersWithUniforms as Shader } from 'three' */
/** @typedef {'color' | 'prepass' | 'shadow' | 'other'} Role `prepass` draws the depth of a colour pass. */

const { ShaderChunk } = THREE;
const MAIN = /void\s+main\s*\([^)]*\)\s*{/;

const VERTEX = /* glsl */ `
  if (!birnam_place_vertex(uint(gl_InstanceID), uint(gl_VertexID))) { gl_Position = vec4(2.0, 2.0, 2.0, 1.0); return; }
  highp mat4 birnamModel = mat4(modelMatrix[0], modelMatrix[1], modelMatrix[2], modelMatrix * vec4(birnam_camera_eye, 1.0));
  highp mat4 modelMatrix = birnamModel, modelViewMatrix = birnam_camera_view_from_world;
  highp mat3 normalMatrix = mat3(birnam_camera_view_from_normal);
  highp vec3 position = birnam_smooth_point.xyz, normal = birnam_vertex_normal;`;

const FRAGMENT = 'birnam_find_surface(gl_FragCoord.xy, gl_FrontFacing);\nbirnam_surface_to_view();';

/** three finds these for each vertex, and a card knows them only for each pixel. */
const VARYINGS = [
  ['vec3', 'vViewPosition', '-birnam_found_view.xyz'],
  ['vec3', 'vClipPosition', '-birnam_found_view.xyz'],
  ['float', 'vFogDepth', '-birnam_found_view.z'],
  ['vec3', 'vNormal', 'birnam_found_normal'],
  ['vec3', 'vWorldPosition', '((birnam_found_view - viewMatrix[3]) * viewMatrix).xyz'],
];

/**
 * Likewise its shadow coordinates. Shadow-casting lights come first in its lists.
 * @type {(lights: Record<string, number>) => string}
 */
function shadowCoordinates({ numSunLights, numDirLights }) {
  const lights = numSunLights > 0 ? 'sunLights' : numDirLights > 0 && 'directionalLights';
  return /* glsl */ `{
  vec3 transformedNormal = birnam_found_normal;
  highp vec4 mvPosition = birnam_shadow_point(${lights ? `${lights}[0].direction` : 'transformedNormal'});
  highp vec4 worldPosition = vec4(((mvPosition - viewMatrix[3]) * viewMatrix).xyz, 1.0);
  #include <shadowmap_vertex>
}`;
}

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
    #undef RE_Direct
    #define RE_Direct(light, point, normal, eye, coat, material, sum) { \\
      mat2x3 response = birnam_direct_response(light.direction, eye) * RECIPROCAL_PI; \\
      sum.directDiffuse += light.color * response[0]; sum.directSpecular += light.color * response[1]; }`,
  lights_physical_fragment: /* glsl */ `
    diffuseColor *= vec4(birnam_found_surface.albedo, birnam_found_alpha);
    birnam_found_surface.albedo = diffuseColor.rgb;
    roughnessFactor = birnam_environment_roughness();
    metalnessFactor = birnam_found_surface.metallic;
    totalEmissiveRadiance += birnam_found_surface.emission;
    $&`,
};

/** What takes the place of three's indirect light. Without an environment map, Birnam's own rule is much cheaper. */
const AMBIENT =
  'reflectedLight.indirectDiffuse += irradiance * RECIPROCAL_PI * birnam_ambient_reflectance(geometryViewDir);';
const ENVIRONMENT = /* glsl */ `$&
  reflectedLight.indirectDiffuse *= birnam_environment_response()[0];
  reflectedLight.indirectSpecular *= birnam_environment_response()[1];`;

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
  const [vertexHead, library] = ['vertex', 'host'].map((entry) => glsl(program, entry)[0] + precision);
  // The alpha is Birnam's, and three's soft clipping would need derivatives after a discard.
  let [head, start] = [`#undef ALPHA_TO_COVERAGE\n${library}`, FRAGMENT];

  for (const [type, name, value] of VARYINGS) {
    const declared = fragment.match(new RegExp(`(\\w+)\\s+${name}\\s*;`))?.[1] ?? type;
    if (declared === type) start += `\nhighp ${type} ${name} = ${value};`;
  }
  if (fragment.includes('varying vec2 vHighPrecisionZW')) {
    if (!/mat4\s+projectionMatrix/.test(fragment)) head += 'uniform mat4 projectionMatrix;';
    start += '\nhighp vec2 vHighPrecisionZW = (projectionMatrix * birnam_found_view).zw;';
  }
  if (has('shadowmap_pars_fragment')) {
    const matrices = ShaderChunk.shadowmap_pars_vertex.replace(/varying .*|struct [^}]*};|uniform \w+Shadow .*/g, '');
    const declarations = `${ShaderChunk.shadowmap_pars_fragment.replaceAll('varying ', 'highp ')}\n${matrices}`;
    fragment = replaceChunk(fragment, 'shadowmap_pars_fragment', declarations);
    vertex = replaceChunk(replaceChunk(vertex, 'shadowmap_pars_vertex', ''), 'shadowmap_vertex', '');
    start += `\n${shadowCoordinates(Object(shader))}${hasCascades() ? ONE_CASCADE : ''}`;
  }
  fragment = replaceChunk(
    fragment,
    'normal_fragment_begin',
    // Its derivatives would keep discarded fragments running, and Birnam's roughness already has the normals' spread.
    'vec3 normal = birnam_found_normal, nonPerturbedNormal = vec3(0.0, 0.0, 1.0);',
  );
  fragment = replaceChunk(fragment, 'normal_fragment_maps', '');
  const lighting = { ...LIGHTING, lights_fragment_end: shader.envMap ? ENVIRONMENT : AMBIENT };
  for (const [chunk, code] of isLit(role) ? Object.entries(lighting) : []) {
    requireMembers(`three.js r${THREE.REVISION}'s standard material`, { [chunk]: has(chunk) || undefined });
    fragment = replaceChunk(fragment, chunk, code);
  }
  // These get the depth of the surface, rather than the quad's. three writes a logarithmic depth itself.
  const hasOwnDepth = role === 'shadow' ? program !== 'splats' : ['solids', 'far_field'].includes(program);
  const isLogarithmic = shader.logarithmicDepthBuffer && role !== 'shadow';
  if (hasOwnDepth && isLogarithmic) start += '\nhighp float vFragDepth = 1.0 - birnam_found_view.z;';
  // A prepass keeps the material's discards and its alpha, and the compiler drops its lighting.
  const end =
    role === 'prepass'
      ? 'gl_FragColor.rgb = vec3(0.0);'
      : hasOwnDepth && !isLogarithmic
        ? 'gl_FragDepth = birnam_found_depth();'
        : '';
  shader.vertexShader = wrapped(vertex, `invariant gl_Position;\n${vertexHead}`, VERTEX);
  shader.fragmentShader = wrapped(fragment, head, start, end);
}

/** @param {Role} role */
const isLit = (role) => role === 'color' || role === 'prepass';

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
    alphaToCoverage: isLit(role) && program !== 'splats',
    // Shadow maps are read from their depth buffers.
    ...(role === 'prepass' || role === 'shadow' ? { colorWrite: false } : {}),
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
