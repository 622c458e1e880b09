// The two draws that put a layer into a three.js frame: its lit surface, blended by coverage, and then its depth.

import * as THREE from 'three/webgpu';
import * as TSL from 'three/tsl';

/** @import { Node } from 'three/webgpu' */
/** @import { LayerNodes } from './layer.js' */

const { positionGeometry, select, vec3, vec4 } = TSL;

/** Fainter pixels write no depth, so that water or glass behind them still shows. */
const SOLID_COVERAGE = 0.5;
/** Eight-bit normals are up to 1% short without meaning it. */
const FULL_LENGTH = 0.99;

/** A standard material whose position, normal and all come from the layer. */
export class SurfaceMaterial extends THREE.MeshStandardNodeMaterial {
  #agreement;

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
    this.colorNode = vec4(layer.albedo.rgb.mul(lit), layer.albedo.a);
    this.normalNode = TSL.transformNormalToView(layer.meanNormal.add(vec3(0, 1e-5, 0)));
    this.roughnessNode = TSL.pow4(roughness).add(spread).min(1).pow(0.25);
    this.metalnessNode = metalness;
    this.aoNode = occlusion.mul(lit);
    this.emissiveNode = layer.emission;

    // Lights, shadows, fog and motion vectors all start from these, which would otherwise lie on the triangle.
    const rebuilt = new Map([
      [TSL.positionLocal, layer.positionLocal],
      [TSL.positionPrevious, layer.positionLocal],
      [TSL.positionView, layer.positionView],
    ]);
    this.contextNode = TSL.overrideNodes(rebuilt, null, 'fragment');
  }

  setupLightingModel() {
    return new MeanLightingModel(this.#agreement);
  }
}

/** Depth alone: where the layer is solid enough to hide things, and in a shadow map wherever it has depth. */
export class DepthMaterial extends THREE.NodeMaterial {
  /** @param {LayerNodes} layer */
  constructor(layer) {
    super();
    this.setValues({ name: 'Birnam depth', blending: THREE.NoBlending, allowOverride: false, fog: false });
    coverViewport(this, layer);
    this.colorNode = vec4(0, 0, 0, 1);
    // A shadow's layer is dithered instead, and has no coverage.
    this.maskNode = layer.covered.and(layer.albedo.a.equal(0).or(layer.albedo.a.greaterThanEqual(SOLID_COVERAGE)));
  }
}

/**
 * @param {THREE.NodeMaterial} material
 * @param {LayerNodes} layer
 */
function coverViewport(material, layer) {
  material.side = THREE.DoubleSide;
  material.vertexNode = vec4(positionGeometry.xy, 0.5, 1);
  material.depthNode = layer.hostDepth;
  material.maskNode = layer.covered;
}

/**
 * Lights a pixel's worth of normals, of which only the mean is known, as `mean_cosines` in
 * shaders/shared/lighting.wgsl does. Lit by its unit normal, a far crown would be too bright towards the sun
 * and black away from it.
 */
class MeanLightingModel extends THREE.PhysicalLightingModel {
  #agreement;

  /** @param {Node<'float'>} agreement The length of the mean normal. */
  constructor(agreement) {
    super();
    this.#agreement = agreement;
  }

  /** @type {THREE.PhysicalLightingModel['direct']} */
  direct(input, builder) {
    const { lightColor, lightDirection, reflectedLight } = /** @type {any} */ (input);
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
    reflectedLight.directDiffuse.addAssign(lightColor.mul(strays).mul(TSL.diffuseContribution).div(Math.PI));
  }
}
