// Draws the windows of the far-field cache, which `src/webgl/far_field.rs` plans. It is fetched once a scene is large enough to need it.

import { borrowBindings } from './state.js';

/** @import { Device } from './device.js' */
/** @import { Programs } from './programs.js' */
/** @import { Frame, Window } from './types.js' */

const SAMPLES = 4;
/** A window's colour planes and then its depth, by their names in `shaders/webgl/far_store.wgsl`. */
const WINDOW_PLANES = ['color', 'shape', 'material', 'depth_emission', 'depth'].map((name) => `window_${name}`);
const DEPTH_PLANE = WINDOW_PLANES.length - 1;
const PROGRAMS = {
  cache: ['cards', 'small_cards', 'solids', 'splats'],
  store: ['far_store'],
  tiles: ['far_store'],
};

export class FarField {
  #device;
  #programs;
  /** @type {Map<string, WebGLFramebuffer>} By their attachments. */
  #framebuffers = new Map();

  /**
   * It resolves to nothing if the context cannot draw half floats with MSAA.
   * @param {Device} device
   * @param {Programs} programs
   */
  static async create(device, programs) {
    const { gl } = device;
    const hasSamples = (/** @type {number} */ format) =>
      gl.getInternalformatParameter(gl.RENDERBUFFER, format, gl.SAMPLES)?.includes(SAMPLES);
    const hasHalves = gl.getExtension('EXT_color_buffer_float') ?? gl.getExtension('EXT_color_buffer_half_float');
    if (!hasHalves || ![gl.R16F, gl.RGBA16F, gl.DEPTH_COMPONENT32F].every(hasSamples)) return undefined;
    await Promise.all(Object.entries(PROGRAMS).map(([entry, names]) => programs.compile(entry, names)));
    return new FarField(device, programs);
  }

  /**
   * @param {Device} device
   * @param {Programs} programs
   */
  constructor(device, programs) {
    this.#device = device;
    this.#programs = programs;
    // A framebuffer would keep a deleted texture's memory.
    device.onDelete = (id) => {
      for (const [key, framebuffer] of this.#framebuffers) {
        if (!key.split(',').includes(`${id}`)) continue;
        device.gl.deleteFramebuffer(framebuffer);
        this.#framebuffers.delete(key);
      }
    };
  }

  /**
   * It needs the depth function of a colour pass, and leaves the state as it was, but for the program and the write masks, which are on.
   * @param {Frame} frame
   */
  draw(frame) {
    const restore = borrowBindings(this.#device.gl);
    try {
      for (const window of frame.windows) this.#drawWindow(frame, window);
    } finally {
      restore();
    }
  }

  /**
   * @param {Frame} frame
   * @param {Window} window
   */
  #drawWindow(frame, window) {
    const [{ gl }, far, { viewport, slice, camera }] = [this.#device, Object(frame.far), window];
    const { multisampled, resolved, layerPlanes, tilePixels } = far.targets;
    const [, , width, height] = viewport;

    this.#bind(gl.DRAW_FRAMEBUFFER, multisampled);
    gl.viewport(0, 0, width, height);
    for (let plane = 0; plane < DEPTH_PLANE; plane++) gl.clearBufferfv(gl.COLOR, plane, [0, 0, 0, 0]);
    gl.clearBufferfv(gl.DEPTH, 0, [camera.depth_shift ? 1 : 0]);
    this.#programs.draw({ ...frame, ...window }, 'cache', {});

    WINDOW_PLANES.forEach((_, plane) => {
      this.#bind(gl.READ_FRAMEBUFFER, [multisampled[plane]]);
      this.#bind(gl.DRAW_FRAMEBUFFER, [resolved[plane]]);
      const mask = plane === DEPTH_PLANE ? gl.DEPTH_BUFFER_BIT : gl.COLOR_BUFFER_BIT;
      gl.blitFramebuffer(0, 0, width, height, 0, 0, width, height, mask, gl.NEAREST);
    });

    const quad = frame.draws.find((draw) => this.#device.drawables.get(draw.drawable)?.program === 'far_field');
    const copy = { ...frame, camera, draws: [{ ...Object(quad), variant: 'far_store', blend: 'none' }] };
    const uniforms = Object.fromEntries(WINDOW_PLANES.map((name, plane) => [name, resolved[plane]]));
    uniforms.window_plant_size = far.far_plant_size;
    for (const [entry, targets, step] of [
      ['store', layerPlanes, 1],
      ['tiles', [far.far_tiles], tilePixels],
    ]) {
      this.#bind(gl.DRAW_FRAMEBUFFER, targets, slice);
      gl.viewport(viewport[0] / step, viewport[1] / step, width / step, height / step);
      this.#programs.draw(copy, entry, uniforms);
    }
  }

  /**
   * @param {number} target
   * @param {number[]} attachments Textures and renderbuffers, by number. Any depth buffer is the last.
   * @param {number} [slice] Of textures that are arrays.
   */
  #bind(target, attachments, slice) {
    const [{ gl, textures }, key] = [this.#device, `${attachments},slice ${slice}`];
    if (!this.#framebuffers.has(key)) {
      const [framebuffer, to] = [gl.createFramebuffer(), gl.DRAW_FRAMEBUFFER];
      gl.bindFramebuffer(to, framebuffer);
      const points = attachments.map((id, index) => {
        const { handle, spec } = Object(textures.get(id));
        const point = spec.format.startsWith('DEPTH') ? gl.DEPTH_ATTACHMENT : gl.COLOR_ATTACHMENT0 + index;
        if (spec.samples > 0) gl.framebufferRenderbuffer(to, point, gl.RENDERBUFFER, handle);
        else if (slice === undefined) gl.framebufferTexture2D(to, point, gl.TEXTURE_2D, handle, 0);
        else gl.framebufferTextureLayer(to, point, handle, 0, slice);
        return point;
      });
      gl.drawBuffers(points.filter((point) => point !== gl.DEPTH_ATTACHMENT));
      this.#framebuffers.set(key, framebuffer);
    }
    gl.bindFramebuffer(target, this.#framebuffers.get(key) ?? null);
  }
}
