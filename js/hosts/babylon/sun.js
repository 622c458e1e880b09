// A scene's sun, which is its first directional light: Birnam is lit by it, and casts into its shadow maps.

import { Light } from '@babylonjs/core/Lights/light.js';
import { Matrix, Vector2, Vector3, Vector4 } from '@babylonjs/core/Maths/math.vector.js';
import { LayerMaterial, viewportTriangle } from './layer.js';

/** @import { DirectionalLight } from '@babylonjs/core/Lights/directionalLight.js' */
/** @import { CascadedShadowGenerator } from '@babylonjs/core/Lights/Shadows/cascadedShadowGenerator.js' */
/** @import { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js' */
/** @import { InternalTexture } from '@babylonjs/core/Materials/Textures/internalTexture.js' */
/** @import { RenderTargetTexture } from '@babylonjs/core/Materials/Textures/renderTargetTexture.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */
/** @import { Birnam } from '../../core/birnam.js' */
/** @import { Vec3 } from '../../core/types.js' */

/** @typedef {(face: string, projection: Matrix) => InternalTexture | undefined} DrawDepth */

/** Babylon fits a map to its own casters, so Birnam's may stand this many metres nearer the sun: a tall tree at dusk. */
const BEYOND_NEAR = 300;
/** Scenes of PBR materials give a sun π times the intensity, or even lux. Past about Birnam's own, trees would burn out. */
const BRIGHTEST = 2;

// `range` leads from Birnam's depth to Babylon's. `metric` is what the generator's own shader would write: a scale and
// an offset of that depth, a bias of the depth buffer, and an exponential map's rate.
const CAST = /* wgsl */ `
  if (depth == 0.0) {
    discard;
  }
  let own = saturate(depth * uniforms.range.x + uniforms.range.y);
  let metric = own * uniforms.metric.x + uniforms.metric.y;
  let stored = select(metric, saturate(exp(-min(87.0, uniforms.metric.w * metric))), uniforms.metric.w > 0.0);
  fragmentOutputs.color = vec4f(stored, 1.0, 1.0, 1.0);
  fragmentOutputs.fragDepth = saturate(own + uniforms.metric.z);`;

export class Sun {
  /** @type {Vec3} A unit vector towards it, or zero without one. */
  direction = [0, 0, 0];
  casts = true;
  #scene;
  #birnam;
  #drawDepth;
  #material;
  #caster;
  #followed = '';
  /** @type {Map<RenderTargetTexture | null, () => void>} What stops casting into each map. */
  #watched = new Map();

  /**
   * @param {Scene} scene
   * @param {Birnam} birnam
   * @param {DrawDepth} drawDepth From the scene's present view.
   */
  constructor(scene, birnam, drawDepth) {
    this.#scene = scene;
    this.#birnam = birnam;
    this.#drawDepth = drawDepth;
    this.#material = new LayerMaterial(scene, { uniforms: { range: 'vec2f', metric: 'vec4f' }, body: CAST });
    this.#caster = Object.assign(viewportTriangle('Birnam shadow', this.#material), { layerMask: 0 });
    this.follow();
  }

  /** Birnam's environment is written only when the light changes, so that what a caller sets meanwhile stands. */
  follow() {
    const isSun = (/** @type {Light} */ it) => it.getTypeID() === Light.LIGHTTYPEID_DIRECTIONALLIGHT && it.isEnabled();
    const light = /** @type {DirectionalLight | undefined} */ (this.#scene.lights.find(isSun));
    const toward = light?.computeTransformedInformation() ? light.transformedDirection : light?.direction;
    this.direction = toward?.normalizeToNew().negate().asArray() ?? [0, 0, 0];
    const sunColor = light?.diffuse.scale(Math.min(Math.max(light.intensity, 0), BRIGHTEST)).asArray() ?? null;
    const followed = light ? String([this.direction, sunColor]) : '';
    if (followed !== this.#followed && this.#birnam.state !== 'disposed') {
      this.#birnam.setEnvironment({ sunDirection: this.direction.some(Boolean) ? this.direction : null, sunColor });
    }
    this.#followed = followed;

    const generators = /** @type {ShadowGenerator[]} */ ([...(light?.getShadowGenerators()?.values() ?? [])]);
    const maps = new Map(generators.map((generator) => [generator.getShadowMap(), generator]));
    for (const [map, stop] of this.#watched) if (!maps.has(map) && this.#watched.delete(map)) stop();
    for (const [map, generator] of maps)
      if (map && !this.#watched.has(map)) this.#watched.set(map, this.#watch(map, generator));
  }

  dispose() {
    this.#watched.forEach((stop) => stop());
    this.#caster.dispose(false, true);
  }

  /**
   * @param {RenderTargetTexture} map
   * @param {ShadowGenerator & Partial<CascadedShadowGenerator>} generator
   */
  #watch(map, generator) {
    // Cascades reach only as deep as the casters that they know of.
    const deepen = () => {
      const bounds = this.casts && this.#birnam.state !== 'disposed' && this.#birnam.bounds;
      for (const corner of bounds ? [bounds.min, bounds.max] : [])
        generator.shadowCastersBoundingInfo?.encapsulate(Vector3.FromArray(corner));
    };
    // The map's own `onAfterRenderObservable` comes once it has been unbound.
    const drawn = map['_objectRenderer'].onAfterRenderingManagerRenderObservable;
    const observers = [
      map.onBeforeBindObservable.add(deepen, undefined, true),
      drawn.add((face) => this.#cast(generator, `${map.uniqueId} ${face}`)),
    ];
    return () => observers.forEach((observer) => observer.remove(true));
  }

  /**
   * @param {ShadowGenerator} generator
   * @param {string} face
   */
  #cast(generator, face) {
    const [scene, material, light] = [this.#scene, this.#material, generator.getLight()];
    const projection = scene.getProjectionMatrix();
    // With no caster of Babylon's to fit it to, a map has no extent.
    if (!this.casts || !projection.m.every(Number.isFinite) || projection.determinant() === 0) return;
    const [sign, far] = scene.getEngine().useReverseDepthBuffer ? [1, 0] : [-1, 1];
    const stretch = 1 + BEYOND_NEAR * Math.abs(projection.m[10]);
    const toBirnam = Matrix.Translation(0, 0, -far).multiply(Matrix.Scaling(1, 1, sign / stretch));
    const depth = this.#drawDepth(face, projection.multiply(toBirnam));
    if (!depth) return;

    const [least, most] = [light.getDepthMinZ(scene.activeCamera), light.getDepthMaxZ(scene.activeCamera)];
    const { bias, useExponentialShadowMap, useBlurExponentialShadowMap } = generator;
    const rate = useExponentialShadowMap || useBlurExponentialShadowMap ? generator.depthScale : 0;
    material.setInternalTexture('layerDepth', depth);
    material.setVector2('range', new Vector2(sign * stretch, far));
    material.setVector4(
      'metric',
      new Vector4(-sign / (least + most), least / (least + most) + bias, (-sign * bias) / 2, rate),
    );
    this.#caster.render(this.#caster.subMeshes[0], false);
  }
}
