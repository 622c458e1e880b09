// Birnam's layer textures, as three.js binds them.

import { deviceOf, wrapTexture } from './internals.js';

/** @import { ExternalTexture, WebGPURenderer } from 'three/webgpu' */
/** @import { Layer } from '../../../core/types.js' */

/** @typedef {Record<'depth' | 'albedo' | 'normal' | 'material' | 'emission' | 'translucency' | 'edge' | 'sway', ExternalTexture>} Inputs */

export class LayerTextures {
  /** @type {Map<GPUTexture, ExternalTexture>} An `ExternalTexture` cannot change its source. */
  #wrapped = new Map();
  /** @type {Map<WebGPURenderer, { depth: GPUTexture, color: GPUTexture }>} */
  #blanks = new Map();

  /**
   * Blank texels stand in for what a layer lacks, and for no layer at all.
   * @param {WebGPURenderer} renderer
   * @param {Layer} [layer]
   * @returns {Inputs}
   */
  inputs(renderer, layer) {
    const blank = this.#blank(renderer);
    const color = (texture = blank.color) => this.#wrap(renderer, texture);
    return {
      depth: this.#wrap(renderer, layer?.depth ?? blank.depth),
      albedo: color(layer?.albedo),
      normal: color(layer?.normal),
      material: color(layer?.material),
      emission: color(layer?.emission),
      translucency: color(layer?.translucency),
      edge: color(layer?.edge),
      sway: color(layer?.sway),
    };
  }

  /** @param {GPUTexture} texture */
  free(texture) {
    this.#wrapped.get(texture)?.dispose();
    this.#wrapped.delete(texture);
  }

  clear() {
    for (const texture of this.#wrapped.keys()) this.free(texture);
    for (const { depth, color } of this.#blanks.values()) [depth, color].forEach((texture) => texture.destroy());
    this.#blanks.clear();
  }

  /**
   * @param {WebGPURenderer} renderer
   * @param {GPUTexture} source
   */
  #wrap(renderer, source) {
    const texture = this.#wrapped.get(source) ?? wrapTexture(renderer, source);
    this.#wrapped.set(source, texture);
    return texture;
  }

  /** @param {WebGPURenderer} renderer */
  #blank(renderer) {
    const device = deviceOf(renderer);
    /** @param {GPUTextureFormat} format */
    const texel = (format) => device.createTexture({ size: [1, 1], format, usage: GPUTextureUsage.TEXTURE_BINDING });
    const blank = this.#blanks.get(renderer) ?? { depth: texel('depth32float'), color: texel('rgba8unorm') };
    this.#blanks.set(renderer, blank);
    return blank;
  }
}
