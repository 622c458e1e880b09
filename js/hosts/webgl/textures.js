// The textures that the engine writes. three.js cannot update part of a compressed array or an integer table, so they
// are made here, through its record of the context's state, and handed to it as external ones.

import { ExternalTexture } from 'three';

/** @import { WebGLRenderer } from 'three' */

/** In the order of `Table` and of `Plane`. */
const TABLES = ['birnamStore', 'birnamAssets', 'birnamList', 'birnamOrders'];
const PLANES = ['birnamAlbedo', 'birnamNormal', 'birnamMaterial', 'birnamEmission'];

export function textureUniforms() {
  return Object.fromEntries([...TABLES, ...PLANES].map((name) => [name, { value: new ExternalTexture() }]));
}

/** Those of one context, until it is lost. */
export class Textures {
  #renderer;
  #gl;
  #uniforms;
  #bptc;
  /** @type {Map<string, { side: number, compressed: number, bytes: number }>} */
  #made = new Map();

  /**
   * @param {WebGLRenderer} renderer
   * @param {ReturnType<typeof textureUniforms>} uniforms
   */
  constructor(renderer, uniforms) {
    this.#renderer = renderer;
    this.#gl = /** @type {WebGL2RenderingContext} */ (renderer.getContext());
    this.#uniforms = uniforms;
    this.#bptc = this.#gl.getExtension('EXT_texture_compression_bptc');
    for (const { value } of Object.values(uniforms)) value.sourceTexture = null;
  }

  get hasBc7() {
    return this.#bptc !== null;
  }

  get bytes() {
    return [...this.#made.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** @type {(table: number, width: number, rows: number) => boolean} */
  makeTable = (table, width, rows) => {
    const gl = this.#gl;
    if (rows > this.#renderer.capabilities.maxTextureSize) return false;
    this.#replace(TABLES[table], gl.TEXTURE_2D, [gl.NEAREST, gl.NEAREST]);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RGBA32UI, width, rows);
    return this.#note(TABLES[table], width, 0, 16 * width * rows);
  };

  /** @type {(table: number, x: number, y: number, width: number, words: Uint32Array) => void} */
  writeTable = (table, x, y, width, words) => {
    const gl = this.#bind(TABLES[table], this.#gl.TEXTURE_2D);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, x, y, width, words.length / 4 / width, gl.RGBA_INTEGER, gl.UNSIGNED_INT, words);
  };

  /** @type {(plane: number, bc7: boolean, side: number, levels: number, pages: number) => boolean} */
  makePages = (plane, bc7, side, levels, pages) => {
    const [gl, bptc, srgb] = [this.#gl, bc7 && this.#bptc, plane % 3 === 0];
    const compressed = bptc
      ? srgb
        ? bptc.COMPRESSED_SRGB_ALPHA_BPTC_UNORM_EXT
        : bptc.COMPRESSED_RGBA_BPTC_UNORM_EXT
      : 0;
    this.#replace(PLANES[plane], gl.TEXTURE_2D_ARRAY, [gl.LINEAR_MIPMAP_NEAREST, gl.LINEAR]);
    const format = compressed || (srgb ? gl.SRGB8_ALPHA8 : gl.RGBA8);
    if (pages > 0) gl.texStorage3D(gl.TEXTURE_2D_ARRAY, levels, format, side, side, pages);
    return this.#note(PLANES[plane], side, compressed, Math.round(((bc7 ? 4 : 16) / 3) * side * side * pages));
  };

  /** @type {(plane: number, level: number, page: number, y: number, rows: number, texels: Uint8Array) => void} */
  writePage = (plane, level, page, y, rows, texels) => {
    const gl = this.#bind(PLANES[plane], this.#gl.TEXTURE_2D_ARRAY);
    const { side = 0, compressed } = this.#made.get(PLANES[plane]) ?? {};
    const place = /** @type {const} */ ([gl.TEXTURE_2D_ARRAY, level, 0, y, page, side >> level, rows, 1]);
    if (compressed) gl.compressedTexSubImage3D(...place, compressed, texels);
    else gl.texSubImage3D(...place, gl.RGBA, gl.UNSIGNED_BYTE, texels);
  };

  dispose() {
    for (const name of this.#made.keys()) this.#gl.deleteTexture(this.#uniforms[name].value.sourceTexture);
  }

  /** @type {(name: string, target: number, filters: number[]) => void} */
  #replace = (name, target, [smaller, larger]) => {
    const [gl, { value }] = [this.#gl, this.#uniforms[name]];
    gl.deleteTexture(value.sourceTexture);
    value.sourceTexture = gl.createTexture();
    this.#bind(name, target).texParameteri(target, gl.TEXTURE_MIN_FILTER, smaller);
    gl.texParameteri(target, gl.TEXTURE_MAG_FILTER, larger);
  };

  /** @type {(name: string, side: number, compressed: number, bytes: number) => boolean} */
  #note = (name, side, compressed, bytes) => {
    this.#made.set(name, { side, compressed, bytes });
    return this.#gl.getError() !== this.#gl.OUT_OF_MEMORY;
  };

  /** @type {(name: string, target: number) => WebGL2RenderingContext} */
  #bind = (name, target) => {
    const [gl, state] = [this.#gl, /** @type {any} */ (this.#renderer.state)];
    state.activeTexture();
    state.bindTexture(target, this.#uniforms[name].value.sourceTexture);
    // three.js caches these only in its later versions.
    const store = state.pixelStorei ? state : gl;
    store.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, false);
    store.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, false);
    return gl;
  };
}
