// Birnam's layer textures, as three.js binds them.

import { deviceOf, wrapTexture } from './internals.js';

/** @import { ExternalTexture, WebGPURenderer } from 'three/webgpu' */
/** @import { Layer } from '../../../core/types.js' */

/** @typedef {Record<'first' | 'second' | 'depth', ExternalTexture>} Inputs */

export class LayerTextures {
  /** @type {Map<GPUTexture, ExternalTexture>} An `ExternalTexture` cannot change its source. */
  #wrapped = new Map();
  /** @type {Map<WebGPURenderer, { depth: GPUTexture, words: GPUTexture }>} */
  #blanks = new Map();

  /**
   * Blank texels stand in for what a layer lacks, and for no layer at all.
   * @param {WebGPURenderer} renderer
   * @param {Partial<Layer>} [layer]
   * @returns {Inputs}
   */
  inputs(renderer, { first, second, depth } = {}) {
    const blank = this.#blank(renderer);
    return {
      first: this.#wrap(renderer, first ?? blank.words),
      second: this.#wrap(renderer, second ?? blank.words),
      depth: this.#wrap(renderer, depth ?? blank.depth),
    };
  }

  /** @param {GPUTexture} texture */
  free(texture) {
    this.#wrapped.get(texture)?.dispose();
    this.#wrapped.delete(texture);
  }

  clear() {
    for (const texture of this.#wrapped.keys()) this.free(texture);
    for (const { depth, words } of this.#blanks.values()) [depth, words].forEach((texture) => texture.destroy());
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
    const blank = this.#blanks.get(renderer) ?? { depth: texel('depth32float'), words: texel('rgba32uint') };
    this.#blanks.set(renderer, blank);
    return blank;
  }
}
