// What a pixel of Birnam's layer holds, as shader nodes.
//
// Birnam always draws with reversed depth, whatever the renderer uses. Positions are rebuilt from that, and so stay
// exact at any distance, and the renderer's own depth follows from them: forward, reversed or logarithmic.

import { Matrix4, OrthographicCamera, Vector4 } from 'three/webgpu';
import * as TSL from 'three/tsl';

/** @import { Node } from 'three/webgpu' */
/** @import { Inputs } from './textures.js' */

const {
  cameraFar,
  cameraNear,
  cameraProjectionMatrix,
  Fn,
  ivec2,
  mix,
  screenCoordinate,
  uniform,
  uniformTexture,
  vec2,
  vec4,
} = TSL;

export class LayerNodes {
  #textures = {
    depth: uniformTexture(),
    albedo: uniformTexture(),
    normal: uniformTexture(),
    material: uniformTexture(),
    emission: uniformTexture(),
    translucency: uniformTexture(),
    edge: uniformTexture(),
    sway: uniformTexture(),
  };
  #viewport = uniform(new Vector4());
  #viewFromClip = uniform(new Matrix4());
  #localFromView = uniform(new Matrix4());

  #pixel = screenCoordinate.sub(this.#viewport.xy);
  #clip = this.#pixel.div(this.#viewport.zw).sub(0.5).mul(vec2(2, -2));
  #texel = ivec2(this.#pixel);
  /** A pixel on a mesh's edge is partly its neighbour's. Elsewhere that is itself. */
  #edge = this.#textures.edge.load(this.#texel).xy;
  #neighbour = this.#texel.add(ivec2(this.#edge.sign()));
  #albedos = [this.#texel, this.#neighbour].map((texel) => this.#textures.albedo.load(texel));
  #coverage = mix(this.#albedos[0].a, this.#albedos[1].a, this.#edge.length());
  #neighboursShare = this.#albedos[1].a.mul(this.#edge.length()).div(this.#coverage.max(1e-6));
  #depths = [this.#texel, this.#neighbour].map((texel) => this.#textures.depth.load(texel).x);
  #depth = mix(this.#depths[0], this.#depths[1], this.#neighboursShare.round());

  /** Colour, and coverage in alpha. */
  albedo = vec4(mix(this.#albedos[0].rgb, this.#albedos[1].rgb, this.#neighboursShare), this.#coverage);
  /** In the object's space, and shorter than 1 where the normals under the pixel disagree. */
  meanNormal = this.#blended('normal').xyz;
  /** Roughness, metalness, occlusion and translucency. */
  material = vec4(this.#blended('material').xyz, this.#blended('translucency').x);
  emission = this.#blended('emission').xyz;
  /** An unlit surface arrives as a metal that emits its own colour, and must reflect nothing. */
  isLit = this.material.y
    .greaterThan(0.98)
    .and(this.albedo.rgb.sub(this.emission).lessThan(TSL.vec3(0.03)).all())
    .select(0.0, 1.0)
    .toFloat();
  positionView = projected(this.#viewFromClip.mul(vec4(this.#clip, this.#depth, 1)));
  positionLocal = this.#localFromView.mul(vec4(this.positionView, 1)).xyz;
  /** Where the wind had it in the last frame. */
  positionPrevious = this.positionLocal.sub(this.#blended('sway').xyz);
  /** The main light that casts shadows, in world space: a direction with w = 0, a position with w = 1, or zero. */
  light = uniform(new Vector4());

  #hostClip = projected(cameraProjectionMatrix.mul(vec4(this.positionView, 1)));
  /** A reflector tilts its camera's near plane to clip what lies behind it, and Birnam's camera cannot. */
  covered = this.#depth.greaterThan(0).and(this.#hostClip.z.sub(0.5).abs().lessThan(0.501));
  /** The value for the renderer's depth buffer. */
  hostDepth = Fn(({ renderer, camera }) =>
    renderer.logarithmicDepthBuffer && !(camera instanceof OrthographicCamera)
      ? TSL.viewZToLogarithmicDepth(this.positionView.z, cameraNear, cameraFar)
      : this.#hostClip.z,
  )();

  /** @param {keyof Inputs} name */
  #blended(name) {
    const texture = this.#textures[name];
    return mix(texture.load(this.#texel), texture.load(this.#neighbour), this.#neighboursShare);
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
