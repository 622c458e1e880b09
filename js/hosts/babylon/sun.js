// A scene's sun is its first directional light. Birnam is lit by it.

import { Light } from '@babylonjs/core/Lights/light.js';
import { Vector3 } from '@babylonjs/core/Maths/math.vector.js';

/** @import { DirectionalLight } from '@babylonjs/core/Lights/directionalLight.js' */
/** @import { ShadowGenerator } from '@babylonjs/core/Lights/Shadows/shadowGenerator.js' */
/** @import { Effect } from '@babylonjs/core/Materials/effect.js' */
/** @import { Scene } from '@babylonjs/core/scene.js' */
/** @import { Birnam } from '../../core/birnam.js' */
/** @import { Vec3 } from '../../core/types.js' */

/** Scenes of PBR materials give a sun π times the intensity, or even lux. Past about Birnam's own, trees would burn out. */
const MAX_INTENSITY = 2;

/** @type {(light: Pick<Light, 'getTypeID'>) => boolean} */
export const isDirectional = (light) => light.getTypeID() === Light.LIGHTTYPEID_DIRECTIONALLIGHT;

export class Sun {
  /** @type {DirectionalLight | undefined} */
  light;
  /** @type {Vec3} A unit vector towards it, or zero without one. */
  #direction = [0, 0, 0];
  #scene;
  #birnam;
  #written = '';

  /**
   * @param {Scene} scene
   * @param {Birnam} birnam
   */
  constructor(scene, birnam) {
    this.#scene = scene;
    this.#birnam = birnam;
  }

  /** Birnam's environment is written only when the light changes, so that what a caller sets meanwhile stands. */
  update() {
    const found = this.#scene.lights.find((it) => isDirectional(it) && it.isEnabled());
    const light = (this.light = /** @type {DirectionalLight | undefined} */ (found));
    const direction = light?.computeTransformedInformation() ? light.transformedDirection : light?.direction;
    this.#direction = direction?.normalizeToNew().negate().asArray() ?? [0, 0, 0];
    const sunColor = light?.diffuse.scale(Math.min(Math.max(light.intensity, 0), MAX_INTENSITY)).asArray() ?? null;
    const state = light ? String([this.#direction, sunColor]) : '';
    if (state !== this.#written)
      this.#birnam.setEnvironment({ sunDirection: this.#direction.some(Boolean) ? this.#direction : null, sunColor });
    this.#written = state;
  }

  /** @param {Effect} effect */
  bind(effect) {
    const { ambient, sunColor } = this.#birnam.environment;
    // A direction has w = 0, and a position w = 1.
    const casting = this.#scene.lights.filter((it) => it.isEnabled() && it.getShadowGenerators()?.size);
    const lamp = casting.some(isDirectional) ? undefined : casting[0]?.getAbsolutePosition();
    const position = lamp?.subtract(this.#scene.floatingOriginOffset ?? Vector3.ZeroReadOnly);
    const [x, y, z] = position?.asArray() ?? (this.#direction.some(Boolean) ? this.#direction : [0, 1, 0]);
    effect.setFloat4('shadowLight', x, y, z, position ? 1 : 0);
    effect.setFloat4('brightness', ambient[1], sunColor?.[1] ?? 1, 0, 0);
    effect.setFloat4('minShadowOffset', Math.max(0, ...casting.map(falloffOf)), 0, 0, 0);
  }
}

/**
 * An exponential shadow map also darkens what lies just in front of a caster. This is the distance over which that fades.
 * @param {Light} light
 */
function falloffOf(light) {
  const [generator] = /** @type {Iterable<ShadowGenerator>} */ (light.getShadowGenerators()?.values() ?? []);
  if (!generator.useExponentialShadowMap && !generator.useBlurExponentialShadowMap) return 0;
  const [{ m }, source, camera] = [generator.getTransformMatrix(), generator.getLight(), light.getScene().activeCamera];
  const depthRange = (source.getDepthMinZ(camera) + source.getDepthMaxZ(camera)) / Math.hypot(m[2], m[6], m[10]);
  return depthRange / generator.depthScale || 0;
}
