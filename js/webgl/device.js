// The textures and buffers of one WebGL context, as `src/webgl/gl.rs` asks for them.
//
// Hosts cache the context's state, so each call puts back whatever it changes.

/** @import { Drawable, TextureSpec } from './types.js' */

/** Asking for errors waits for the GPU process, so only allocations of at least this many texels or bytes are checked. */
const MIN_CHECKED_SIZE = 1 << 16;
const UNPACK_DEFAULTS = {
  ...{ FLIP_Y_WEBGL: 0, PREMULTIPLY_ALPHA_WEBGL: 0, ALIGNMENT: 4, ROW_LENGTH: 0, IMAGE_HEIGHT: 0 },
  ...{ SKIP_PIXELS: 0, SKIP_ROWS: 0, SKIP_IMAGES: 0 },
};

export class Device {
  gl;
  /** @type {Map<number, { handle: WebGLTexture, target: number, spec: TextureSpec }>} */
  textures = new Map();
  /** @type {Map<number, WebGLBuffer>} */
  buffers = new Map();
  /** @type {Map<number, Drawable>} */
  drawables = new Map();
  /** @type {Set<(id: number, drawable?: Drawable) => void>} Told of each drawable that is created or deleted. */
  listeners = new Set();
  /** @type {(id: number) => void} Told of any object that is deleted. */
  onDelete = () => {};
  /** @type {Record<string, number>} The pixel-store state that the host may have changed. Reading all but the first two waits for the GPU process. */
  unpacking;
  #lastId = 0;
  #bptc;
  #astc;
  #provokingVertex;
  #hostConvention;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Record<string, number>} [unpacking]
   */
  constructor(gl, unpacking = UNPACK_DEFAULTS) {
    this.gl = gl;
    this.unpacking = unpacking;
    this.#bptc = gl.getExtension('EXT_texture_compression_bptc');
    this.#astc = this.#bptc ? null : gl.getExtension('WEBGL_compressed_texture_astc');
    this.#provokingVertex = gl.getExtension('WEBGL_provoking_vertex');
    this.#hostConvention = this.#provokingVertex && gl.getParameter(this.#provokingVertex.PROVOKING_VERTEX_WEBGL);
  }

  get compression() {
    return this.#bptc ? 'bc7' : this.#astc ? 'astc' : 'none';
  }

  /** @type {(name: string) => number} */
  constant = (name) => Object(this.gl)[name] ?? Object(this.#bptc ?? this.#astc)[name];

  /**
   * Direct3D and Metal take flat varyings from a triangle's first vertex. To take them from the last, as WebGL does by default,
   * they add a geometry shader to each draw or rewrite its indices. Birnam's programs can use either.
   * @param {() => void} draw
   */
  withFirstVertexProvoking(draw) {
    const extension = this.#provokingVertex;
    extension?.provokingVertexWEBGL(extension.FIRST_VERTEX_CONVENTION_WEBGL);
    try {
      draw();
    } finally {
      extension?.provokingVertexWEBGL(this.#hostConvention);
    }
  }

  /** @param {string} json */
  createTexture(json) {
    const [{ gl, constant }, spec] = [this, /** @type {TextureSpec} */ (JSON.parse(json))];
    const target = spec.layers > 0 ? gl.TEXTURE_2D_ARRAY : gl.TEXTURE_2D;
    const handle = spec.samples ? gl.createRenderbuffer() : gl.createTexture();
    if (spec.samples) {
      const before = gl.getParameter(gl.RENDERBUFFER_BINDING);
      gl.bindRenderbuffer(gl.RENDERBUFFER, handle);
      gl.renderbufferStorageMultisample(gl.RENDERBUFFER, spec.samples, constant(spec.format), ...spec.size);
      gl.bindRenderbuffer(gl.RENDERBUFFER, before);
    } else
      this.#withTexture(target, handle, () => {
        const names = [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER, gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T];
        [...spec.filters, ...spec.wrap].forEach((value, i) => gl.texParameteri(target, names[i], constant(value)));
        if (spec.layers > 0) gl.texStorage3D(target, spec.mips, constant(spec.format), ...spec.size, spec.layers);
        else gl.texStorage2D(target, spec.mips, constant(spec.format), ...spec.size);
      });
    this.textures.set(++this.#lastId, { handle, target, spec });
    return this.#lastIfItFits(spec.size[0] * spec.size[1]);
  }

  /**
   * @param {number} id
   * @param {Uint32Array} region
   * @param {Uint8Array} bytes
   */
  writeTexture(id, [mip, x, y, layer, width, height], bytes) {
    const [{ gl, constant }, { handle, target, spec }] = [this, Object(this.textures.get(id))];
    // Only a row of an odd number of texels can be misaligned.
    const defaults = { ...this.unpacking, ...(width % 2 && spec.format !== 'RGBA32UI' ? { ALIGNMENT: 4 } : {}) };
    const unpacking = Object.entries(defaults).map(([name, value]) => [constant(`UNPACK_${name}`), value]);
    const changed = unpacking
      .map(([name, value]) => [name, value, Number(gl.getParameter(name))])
      .filter(([, a, b]) => a !== b);
    changed.forEach(([name, value]) => gl.pixelStorei(name, value));
    this.#withBuffer('PIXEL_UNPACK_BUFFER', null, () =>
      this.#withTexture(target, handle, () => {
        const rectangle = /** @type {const} */ ([target, mip, x, y, width, height]);
        const box = /** @type {const} */ ([target, mip, x, y, layer, width, height, 1]);
        if (spec.format === 'RGBA32UI') {
          const words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
          gl.texSubImage2D(...rectangle, gl.RGBA_INTEGER, gl.UNSIGNED_INT, words);
        } else if (spec.layers === 0) gl.texSubImage2D(...rectangle, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
        else if (spec.format.startsWith('COMPRESSED')) gl.compressedTexSubImage3D(...box, constant(spec.format), bytes);
        else gl.texSubImage3D(...box, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
        if (spec.generatesMips) gl.generateMipmap(target);
      }),
    );
    changed.forEach(([name, , value]) => gl.pixelStorei(name, value));
  }

  /**
   * @param {boolean} holdsIndices
   * @param {Uint8Array} bytes
   */
  createBuffer(holdsIndices, bytes) {
    const [{ gl }, target] = [this, holdsIndices ? 'ELEMENT_ARRAY_BUFFER' : 'ARRAY_BUFFER'];
    const buffer = gl.createBuffer();
    this.#withBuffer(target, buffer, () => gl.bufferData(this.constant(target), bytes, gl.STATIC_DRAW));
    this.buffers.set(++this.#lastId, buffer);
    return this.#lastIfItFits(bytes.length);
  }

  /** @param {string} json */
  createDrawable(json) {
    const spec = JSON.parse(json);
    /** @type {(entry: [string, number[]]) => [string, number | number[]]} */
    const unwrapped = ([name, values]) => [name, values.length > 1 ? values : values[0]];
    this.drawables.set(++this.#lastId, { ...spec, uniforms: Object.fromEntries(spec.uniforms.map(unwrapped)) });
    this.listeners.forEach((listener) => listener(this.#lastId, this.drawables.get(this.#lastId)));
    return this.#lastId;
  }

  /** @param {number} id */
  delete(id) {
    const { handle = null, spec } = this.textures.get(id) ?? {};
    this.onDelete(id);
    this.gl[spec?.samples ? 'deleteRenderbuffer' : 'deleteTexture'](handle);
    this.gl.deleteBuffer(this.buffers.get(id) ?? null);
    [this.textures, this.buffers].forEach((objects) => objects.delete(id));
    if (this.drawables.delete(id)) this.listeners.forEach((listener) => listener(id));
  }

  /** @param {number} size */
  #lastIfItFits(size) {
    if (size < MIN_CHECKED_SIZE) return this.#lastId;
    // A texture that is larger than the device allows is an invalid value.
    const error = this.gl.getError();
    if (error !== this.gl.OUT_OF_MEMORY && error !== this.gl.INVALID_VALUE) return this.#lastId;
    this.delete(this.#lastId);
    return 0;
  }

  /** @type {(target: number, texture: WebGLTexture, work: () => void) => void} */
  #withTexture = (target, texture, work) => {
    const { gl } = this;
    const before = gl.getParameter(target === gl.TEXTURE_2D ? gl.TEXTURE_BINDING_2D : gl.TEXTURE_BINDING_2D_ARRAY);
    gl.bindTexture(target, texture);
    work();
    gl.bindTexture(target, before);
  };

  /** @type {(target: string, buffer: WebGLBuffer | null, work: () => void) => void} */
  #withBuffer = (target, buffer, work) => {
    const { gl, constant } = this;
    const before = gl.getParameter(constant(`${target}_BINDING`));
    gl.bindBuffer(constant(target), buffer);
    work();
    gl.bindBuffer(constant(target), before);
  };
}
