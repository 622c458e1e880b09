// A canvas belongs to whichever Birnam drew on it last. So when a framework mounts twice, it does not matter which
// of the two is created or disposed first.

import { badArgument } from './error.js';

/** @type {WeakMap<GPUCanvasContext, { holder: Canvas, device: GPUDevice }>} */
const claims = new WeakMap();

export class Canvas {
  #canvas;
  #context;

  /** @param {HTMLCanvasElement | OffscreenCanvas} canvas */
  constructor(canvas) {
    if (typeof canvas?.getContext !== 'function') throw badArgument('canvas', 'must be a canvas or an OffscreenCanvas');
    let context = null;
    try {
      context = /** @type {OffscreenCanvas} */ (canvas).getContext('webgpu');
    } catch {
      // It was transferred, which the message below covers.
    }
    if (!context) throw badArgument('canvas', 'has another kind of context, or was transferred. Give Birnam its own');
    this.#canvas = canvas;
    this.#context = /** @type {GPUCanvasContext} */ (context);
  }

  /**
   * The texture for this frame, or nothing while the canvas has no area.
   * @param {GPUDevice} device
   */
  texture(device) {
    const { width, height } = this.#canvas;
    if (width === 0 || height === 0) return undefined;
    const max = device.limits.maxTextureDimension2D;
    if (Math.max(width, height) > max) throw badArgument('canvas', `must be at most ${max} pixels a side`);
    const claim = claims.get(this.#context);
    if (claim?.holder !== this || claim.device !== device) {
      const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_DST;
      const format = navigator.gpu.getPreferredCanvasFormat();
      this.#context.configure({ device, format, usage, alphaMode: 'premultiplied' });
      claims.set(this.#context, { holder: this, device });
    }
    return this.#context.getCurrentTexture();
  }

  release() {
    if (claims.get(this.#context)?.holder !== this) return;
    claims.delete(this.#context);
    this.#context.unconfigure();
  }
}
