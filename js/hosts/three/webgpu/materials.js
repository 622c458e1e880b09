// The materials that put a layer into a three.js frame: its lit surface, blended by coverage, its depth, and its shadow.

import * as THREE from 'three/webgpu';
import * as TSL from 'three/tsl';
import { clipPerPixel, hasEnvironment, nodeCopyOf } from './internals.js';
import { rules } from './rules.js';

/** @import { LayerNodes, PixelPosition } from './layer.js' */

const { vec2, vec3, vec4 } = TSL;

/** Fainter pixels write no depth, so that water or glass behind them still shows. */
const SOLID_COVERAGE = 0.5;
/** A frame has a few passes with materials of their own. A host that makes more has forgotten to dispose of them. */
const MAX_SUBSTITUTES = 16;
const LIVE_PROPERTIES = [
  'color',
  'emissive',
  'opacity',
  'roughness',
  'metalness',
  'colorWrite',
  'depthWrite',
  'depthTest',
];

/** A standard material whose position, normal and all come from the layer. */
export class SurfaceMaterial extends THREE.MeshStandardNodeMaterial {
  #layer;

  /** @param {LayerNodes} layer */
  constructor(layer) {
    // With custom blending it counts as opaque, so it is drawn before transparent objects and shows through glass.
    super({
      name: 'Birnam surface',
      blending: THREE.CustomBlending,
      blendSrcAlpha: THREE.OneFactor,
      depthWrite: false,
    });
    this.blendDstAlpha = THREE.OneMinusSrcAlphaFactor;
    coverViewport(this, layer.position);

    const { albedo, coverage, material, meanNormal, isLit, light } = (this.#layer = layer);
    this.colorNode = vec4(albedo.mul(isLit), coverage);
    this.normalNode = viewNormal(layer);
    this.roughnessNode = rules().host_roughness(material.x, meanNormal);
    this.metalnessNode = material.y;
    this.aoNode = material.z.mul(isLit);
    this.emissiveNode = layer.emission;

    const toLight = light.xyz.sub(TSL.positionWorld.mul(light.w));
    const offset = layer.shadowOffset.mul(TSL.modelScale.y.abs()).div(toLight.length().max(1e-6));
    this.receivedShadowPositionNode = TSL.positionWorld.add(toLight.mul(offset));
  }

  clone() {
    return /** @type {this} */ (new SurfaceMaterial(this.#layer).copy(this));
  }

  setupLightingModel() {
    return new MeanNormalLighting(this.#layer);
  }
}

/** Depth alone, where the layer is solid enough to hide things. */
export class DepthMaterial extends THREE.NodeMaterial {
  #layer;

  /** @param {LayerNodes} layer */
  constructor(layer) {
    super();
    this.#layer = layer;
    this.setValues({ name: 'Birnam depth', colorWrite: false, allowOverride: false, fog: false });
    coverViewport(this, layer.position);
    this.maskNode = isSolid(layer);
  }

  clone() {
    return /** @type {this} */ (new DepthMaterial(this.#layer).copy(this));
  }
}

/**
 * For shadow maps. Their layer is dithered by coverage already.
 * @param {LayerNodes} layer
 */
export function shadowMaterial(layer) {
  const material = new THREE.NodeMaterial();
  material.setValues({ name: 'Birnam shadow', blending: THREE.NoBlending, fog: false });
  coverViewport(material, layer.casterPosition);
  // A shadow map that carries colour reads its alpha as how much light is stopped.
  material.colorNode = vec4(0, 0, 0, 1);
  return material;
}

/** @param {LayerNodes} layer */
function isSolid({ position, coverage }) {
  return position.isCovered.and(coverage.greaterThanEqual(SOLID_COVERAGE));
}

/** Copies of the host's materials, such as a scene's `overrideMaterial`, that shade the layer's solid pixels. */
export class Substitutes {
  #layer;
  /** @type {Map<THREE.Material, { version: number, copy: THREE.NodeMaterial, free: () => void }>} By original, oldest first. */
  #entries = new Map();

  /** @param {LayerNodes} layer */
  constructor(layer) {
    this.#layer = layer;
  }

  /**
   * @param {THREE.WebGPURenderer} renderer
   * @param {THREE.Material} original
   */
  for(renderer, original) {
    if (this.#entries.get(original)?.version !== original.version) this.#entries.get(original)?.free();
    const { copy } = this.#entries.get(original) ?? this.#add(renderer, original);
    // These change without a new version.
    for (const name of LIVE_PROPERTIES) if (name in original) Object(copy)[name] = Object(original)[name];
    return copy;
  }

  dispose() {
    this.#entries.forEach(({ free }) => free());
  }

  /**
   * @param {THREE.WebGPURenderer} renderer
   * @param {THREE.Material} original
   */
  #add(renderer, original) {
    const [layer, copy] = [this.#layer, nodeCopyOf(renderer, original)];
    coverViewport(copy, layer.position);
    copy.normalNode = viewNormal(layer);
    // Not every material applies a mask, but all evaluate their depth.
    copy.depthNode = TSL.Fn(() => {
      TSL.Discard(isSolid(layer).not());
      return layer.position.hostDepth;
    })();
    const free = () => {
      original.removeEventListener('dispose', free);
      this.#entries.delete(original);
      copy.dispose();
    };
    original.addEventListener('dispose', free);
    if (this.#entries.size === MAX_SUBSTITUTES) this.#entries.values().next().value?.free();
    const entry = { version: original.version, copy, free };
    this.#entries.set(original, entry);
    return entry;
  }
}

/** @param {LayerNodes} layer */
function viewNormal(layer) {
  return TSL.transformNormalToView(layer.meanNormal.add(vec3(0, 1e-5, 0)));
}

/**
 * Draws one triangle over the viewport, and gives each pixel the position that the layer has for it. Lights, shadows,
 * fog, clipping planes and motion vectors all start from that position.
 * @param {THREE.NodeMaterial} material
 * @param {PixelPosition} position
 */
function coverViewport(material, position) {
  const corner = vec2(TSL.vertexIndex.bitAnd(1).toFloat(), TSL.vertexIndex.shiftRight(1).toFloat());
  const positions = new Map([
    [TSL.positionLocal, position.local],
    [TSL.positionPrevious, position.previous],
    [TSL.positionView, position.view],
  ]);
  material.setValues({ side: THREE.DoubleSide, forceSinglePass: true });
  material.vertexNode = vec4(corner.mul(4).sub(1), 0.5, 1);
  material.contextNode = TSL.overrideNodes(positions, null, 'fragment');
  material.depthNode = position.hostDepth;
  material.maskNode = position.isCovered;
  clipPerPixel(material);
}

/**
 * Lights a pixel's worth of normals, of which only the mean is known. Lit by its unit normal, a far crown would be too
 * bright towards the sun and black away from it.
 */
class MeanNormalLighting extends THREE.PhysicalLightingModel {
  #layer;

  /** @param {LayerNodes} layer */
  constructor(layer) {
    super();
    this.#layer = layer;
  }

  /** @type {THREE.PhysicalLightingModel['indirect']} */
  indirect(builder) {
    const { irradiance, radiance, reflectedLight } = /** @type {any} */ (builder.context);
    // Three takes the share that a surface reflects from ambient light, and gives it back only from an environment.
    if (!hasEnvironment(builder)) radiance.addAssign(irradiance.mul(TSL.metalness.oneMinus()).div(Math.PI));
    super.indirect(builder);
    reflectedLight.indirectDiffuse.mulAssign(rules().ambient_response(this.#layer.material.w));
  }

  /** @type {THREE.PhysicalLightingModel['direct']} */
  direct(input) {
    const { lightColor, lightDirection, reflectedLight } = /** @type {any} */ (input);
    const { material, meanNormal, isLit } = this.#layer;
    const [normal, albedo, eye] = [
      TSL.normalView.mul(meanNormal.length()),
      TSL.diffuseColor.rgb,
      TSL.positionViewDirection,
    ];
    const diffuse = rules().host_diffuse(normal, lightDirection, eye, material.z, material.w);
    const specular = rules().host_specular(albedo, normal, material, isLit, lightDirection, eye);
    reflectedLight.directDiffuse.addAssign(diffuse.mul(albedo, TSL.metalness.oneMinus(), lightColor).div(Math.PI));
    reflectedLight.directSpecular.addAssign(specular.mul(lightColor).div(Math.PI));
  }
}
