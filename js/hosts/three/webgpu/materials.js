// The two draws that put a layer into a three.js frame: its lit surface, blended by coverage, and then its depth.

import * as THREE from 'three/webgpu';
import * as TSL from 'three/tsl';
import { clipPerPixel, hasEnvironment, nodeCopyOf } from './internals.js';

/** @import { Node } from 'three/webgpu' */
/** @import { LayerNodes } from './layer.js' */

const { select, vec2, vec3, vec4 } = TSL;

/** Fainter pixels write no depth, so that water or glass behind them still shows. */
const SOLID_COVERAGE = 0.5;
/** Eight-bit normals are up to 1% short without meaning it. */
const FULL_LENGTH = 0.99;
/**
 * How far towards the sun a solid and a crown look up its shadow, in metres. The bake already holds the shade that they
 * give themselves. A solid's impostor lies within a hand or two of its mesh, and most crowns are a few metres deep.
 */
const [SOLID_SKIP, CROWN_SKIP] = [0.3, 3];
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
  #agreement;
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
    coverViewport(this, layer);
    this.normalNode = viewNormal(layer);

    const agreement = layer.meanNormal.length().clamp(1e-3, 1);
    const { x: roughness, y: metalness, z: occlusion } = layer.material;
    // An unlit surface arrives as a metal that emits its own colour, and must reflect nothing.
    const lit = select(
      metalness.greaterThan(0.98).and(layer.albedo.rgb.sub(layer.emission).lessThan(vec3(0.03)).all()),
      0,
      1,
    );
    const spread = agreement.negate().add(FULL_LENGTH).max(0).mul(2).div(agreement);

    this.#agreement = agreement;
    this.#layer = layer;
    this.colorNode = vec4(layer.albedo.rgb.mul(lit), layer.albedo.a);
    this.roughnessNode = TSL.pow4(roughness).add(spread).min(1).pow(0.25);
    this.metalnessNode = metalness;
    this.aoNode = occlusion.mul(lit);
    this.emissiveNode = layer.emission;

    const leafy = layer.translucency.mul(5).max(agreement.oneMinus().mul(3)).saturate();
    const position = TSL.modelWorldMatrix.mul(vec4(layer.positionLocal, 1)).xyz;
    const toLight = layer.light.xyz.sub(position.mul(layer.light.w));
    const skip = TSL.mix(SOLID_SKIP, CROWN_SKIP, leafy).div(toLight.length().max(1e-6));
    this.receivedShadowPositionNode = position.add(toLight.mul(skip));
  }

  clone() {
    return /** @type {this} */ (new SurfaceMaterial(this.#layer).copy(this));
  }

  setupLightingModel() {
    return new MeanLightingModel(this.#agreement, this.#layer);
  }
}

/** Depth alone: where the layer is solid enough to hide things, and in a shadow map wherever it has depth. */
export class DepthMaterial extends THREE.NodeMaterial {
  #layer;

  /** @param {LayerNodes} layer */
  constructor(layer) {
    super();
    this.#layer = layer;
    this.setValues({ name: 'Birnam depth', blending: THREE.NoBlending, allowOverride: false, fog: false });
    coverViewport(this, layer);
    this.colorNode = vec4(0, 0, 0, 1);
    // A shadow's layer is dithered instead, and has no coverage.
    this.maskNode = layer.covered.and(layer.albedo.a.equal(0).or(layer.albedo.a.greaterThanEqual(SOLID_COVERAGE)));
  }

  clone() {
    return /** @type {this} */ (new DepthMaterial(this.#layer).copy(this));
  }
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
    coverViewport(copy, layer);
    copy.normalNode = viewNormal(layer);
    // Not every material applies a mask, but all evaluate their depth.
    copy.depthNode = TSL.Fn(() => {
      TSL.Discard(layer.covered.and(layer.albedo.a.greaterThanEqual(SOLID_COVERAGE)).not());
      return layer.hostDepth;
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
 * @param {LayerNodes} layer
 */
function coverViewport(material, layer) {
  const corner = vec2(TSL.vertexIndex.bitAnd(1).toFloat(), TSL.vertexIndex.shiftRight(1).toFloat());
  const positions = new Map([
    [TSL.positionLocal, layer.positionLocal],
    [TSL.positionPrevious, layer.positionPrevious],
    [TSL.positionView, layer.positionView],
  ]);
  material.side = THREE.DoubleSide;
  material.vertexNode = vec4(corner.mul(4).sub(1), 0.5, 1);
  material.contextNode = TSL.overrideNodes(positions, null, 'fragment');
  material.depthNode = layer.hostDepth;
  material.maskNode = layer.covered;
  clipPerPixel(material);
}

/**
 * Lights a pixel's worth of normals, of which only the mean is known, as `mean_cosines` in
 * shaders/shared/lighting.wgsl does. Lit by its unit normal, a far crown would be too bright towards the sun
 * and black away from it.
 */
class MeanLightingModel extends THREE.PhysicalLightingModel {
  #agreement;
  #sunlight;
  #through;

  /**
   * @param {Node<'float'>} agreement The length of the mean normal.
   * @param {LayerNodes} layer
   */
  constructor(agreement, { material, translucency }) {
    super();
    this.#agreement = agreement;
    // As `unshadowed_sunlight` and `outgoing_light` there.
    this.#sunlight = material.z.mul(1.45).sub(0.45).max(0).mul(translucency.mul(0.8).add(1));
    this.#through = vec3(1.5, 1.5, 0.6).mul(translucency);
  }

  /** @type {THREE.PhysicalLightingModel['indirect']} */
  indirect(builder) {
    const { irradiance, radiance, reflectedLight } = /** @type {any} */ (builder.context);
    // Three takes the share that a surface reflects from ambient light, and gives it back only from an environment.
    if (!hasEnvironment(builder)) {
      radiance.addAssign(irradiance.mul(TSL.metalness.oneMinus()).div(Math.PI));
    }
    super.indirect(builder);
    reflectedLight.indirectDiffuse.mulAssign(this.#through.mul(0.5).add(1));
  }

  /** @type {THREE.PhysicalLightingModel['direct']} */
  direct(input, builder) {
    const { lightColor: unshaded, lightDirection, reflectedLight } = /** @type {any} */ (input);
    const lightColor = unshaded.mul(this.#sunlight);
    super.direct({ ...input, lightColor: lightColor.mul(this.#agreement) }, builder);

    // That was the light on the mean normal. The normals that stray from it catch the rest.
    const cosine = TSL.normalView.dot(lightDirection);
    const squared = this.#agreement.pow2();
    const hemisphere = squared.mul(2.25).saturate();
    const across = hemisphere.mul(cosine.pow2()).oneMinus().max(0);
    const variance = squared
      .negate()
      .add(FULL_LENGTH)
      .max(0)
      .mul(TSL.mix(0.25, 0.324, hemisphere))
      .mul(across);
    const along = cosine.mul(this.#agreement).abs();
    const strays = along.pow2().add(variance).sqrt().sub(along).mul(0.5);
    const behind = strays.add(cosine.mul(this.#agreement).negate().max(0)).mul(this.#through);
    reflectedLight.directDiffuse.addAssign(
      lightColor.mul(behind.add(strays)).mul(TSL.diffuseContribution).div(Math.PI),
    );
  }
}
