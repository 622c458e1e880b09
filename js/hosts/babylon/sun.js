// A scene's sun is its first directional light. Birnam is lit by it.

import { Light } from '@babylonjs/core/Lights/light.js';

/** @import { DirectionalLight } from '@babylonjs/core/Lights/directionalLight.js' */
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
    effect.setFloat4('toSun', ...this.#direction, 0);
    effect.setFloat4('brightness', ambient[1], sunColor?.[1] ?? 1, 0, 0);
  }
}
