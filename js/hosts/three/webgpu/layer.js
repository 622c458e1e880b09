// What a pixel of Birnam's layers holds, as shader nodes.
//
// Birnam always draws with reversed depth, whatever the renderer uses. Positions are rebuilt from that, and so stay
// exact at any distance. The renderer's own depth follows from them: forward, reversed or logarithmic.

import { Matrix4, OrthographicCamera, Vector4 } from 'three/webgpu';
import * as TSL from 'three/tsl';
import { rules } from './rules.js';

/** @import { Node } from 'three/webgpu' */
/** @import { Inputs } from './textures.js' */

/**
 * @typedef {object} PixelPosition
 * @property {Node<'vec3'>} view
 * @property {Node<'vec3'>} local
 * @property {Node<'vec3'>} previous Local, where the wind had it in the last frame.
 * @property {Node<'bool'>} isCovered
 * @property {Node<'float'>} hostDepth The value for the renderer's depth buffer.
 */

const { Fn, ivec2, mix, uniform, uniformTexture, vec2, vec3, vec4 } = TSL;

export class LayerNodes {
  #textures = { first: uniformTexture(), second: uniformTexture(), depth: uniformTexture() };
  #viewport = uniform(new Vector4());
  #viewFromClip = uniform(new Matrix4());
  #localFromView = uniform(new Matrix4());
  /** The main light that casts shadows, in world space: a direction with w = 0, a position with w = 1, or zero. */
  light = uniform(new Vector4());

  #pixel = TSL.screenCoordinate.sub(this.#viewport.xy);
  #texel = ivec2(this.#pixel);
  /** A pixel on a mesh's edge is partly its neighbour's. Elsewhere the neighbour is the pixel itself. */
  #own = this.#textures.first.load(this.#texel).toVar();
  #edge = rules().gbuffer_edge(this.#own).toVar();
  #step = ivec2(this.#edge.sign());
  #neighbour = this.#textures.first.load(this.#texel.add(this.#step)).toVar();
  #albedos = [this.#own, this.#neighbour].map((words) => rules().gbuffer_albedo(words).toVar());
  coverage = mix(this.#albedos[0].a, this.#albedos[1].a, this.#edge.length());
  #neighbourShare = this.#albedos[1].a.mul(this.#edge.length()).div(this.coverage.max(1e-6)).toVar();
  /** What cannot be blended comes from whichever of the two covers more. */
  #isNeighbours = this.#neighbourShare.greaterThan(0.5);
  #second = this.#textures.second.load(this.#texel.add(this.#step.mul(this.#isNeighbours.toInt()))).toVar();

  /** @type {Node<'vec3'>} */
  albedo = Object(mix(this.#albedos[0].rgb, this.#albedos[1].rgb, this.#neighbourShare));
  /** In the object's space, and shorter than 1 where the normals under the pixel disagree. */
  meanNormal = this.#blended(rules().gbuffer_normal);
  /** Roughness, metalness, occlusion and translucency. */
  material = this.#blended(rules().gbuffer_material);
  emission = rules().gbuffer_emission(this.#second);
  /** How far towards a light to look up its shadow, in the object's units. */
  shadowOffset = rules().gbuffer_shadow_offset(this.#second);
  /** 0 for an unlit surface, which arrives as a metal that emits its own colour and must reflect nothing. Otherwise 1. */
  isLit = this.material.y
    .greaterThan(0.98)
    .and(this.albedo.sub(this.emission).lessThan(vec3(0.03)).all())
    .not()
    .toFloat();

  /** Of the surface in the G-buffer. */
  position = this.#positionAt(
    mix(rules().gbuffer_depth(this.#own), rules().gbuffer_depth(this.#neighbour), this.#isNeighbours.toFloat()),
    rules().gbuffer_sway(this.#second),
  );
  /** Of the surface in a shadow map's depth layer. */
  casterPosition = this.#positionAt(this.#textures.depth.load(this.#texel).x, vec3(0));

  /** @param {(words: Node) => any} unpack */
  #blended(unpack) {
    return /** @type {any} */ (mix(unpack(this.#own), unpack(this.#neighbour), this.#neighbourShare));
  }

  /**
   * @param {Node<'float'>} depth
   * @param {Node<'vec3'>} sway
   * @returns {PixelPosition}
   */
  #positionAt(depth, sway) {
    const clip = this.#pixel.div(this.#viewport.zw).sub(0.5).mul(vec2(2, -2));
    const view = projected(this.#viewFromClip.mul(vec4(clip, depth, 1)));
    const local = this.#localFromView.mul(vec4(view, 1)).xyz;
    const hostZ = projected(TSL.cameraProjectionMatrix.mul(vec4(view, 1))).z;
    const hostDepth = Fn(({ renderer, camera }) =>
      renderer.logarithmicDepthBuffer && !(camera instanceof OrthographicCamera)
        ? TSL.viewZToLogarithmicDepth(view.z, TSL.cameraNear, TSL.cameraFar)
        : hostZ,
    )();
    // A reflector tilts its camera's near plane to clip what lies behind it, and Birnam's near plane is never tilted.
    const isCovered = depth.greaterThan(0).and(hostZ.sub(0.5).abs().lessThan(0.501));
    return { view, local, previous: local.sub(sway), isCovered, hostDepth };
  }

  /**
   * @param {Inputs} inputs
   * @param {{ view: ArrayLike<number>, projection?: number[], viewport: Vector4, light: Vector4 }} frame What
   *   Birnam drew them with.
   */
  set(inputs, { view, projection, viewport, light }) {
    for (const [name, texture] of Object.entries(inputs))
      this.#textures[/** @type {keyof Inputs} */ (name)].value = texture;
    this.#viewport.value.copy(viewport);
    this.light.value.copy(light);
    if (projection) this.#viewFromClip.value.fromArray(projection).invert();
    this.#localFromView.value.fromArray(view).invert();
  }
}

/** @param {Node<'vec4'>} point */
function projected(point) {
  return point.xyz.div(point.w);
}
