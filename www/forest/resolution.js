// Sizes the canvas: the window's device pixels, up to a tier's cap, times a scale that falls while the GPU is too slow.

import { clamp } from '../shared/sizes.js';

/** Leaves the compositor a share of a 60 Hz frame. */
const BUDGET_MS = 14;
const MIN_SCALE = 0.35;
/** Below a quarter of the pixels, a plainer forest looks better than a blurrier one. */
const DOWNGRADE_SCALE = 0.5;
/** Resizing drops a view's history, so it waits for this much evidence. */
const WINDOW = { ms: 1000, frames: 4 };
/** WebGPU's default limit on a texture's side. */
const MAX_SIDE = 8192;

export class Resolution {
  #canvas;
  #adapted = 1;
  /** @type {number[]} */
  #costs = [];
  #since = 0;
  /** @type {number | undefined} A scale that the user chose. */
  fixed;
  /** The most that it draws, unless the scale is fixed. */
  megapixels = Infinity;
  /** Called when frames are still too slow at a low resolution. */
  onTooSlow = () => {};

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
  }

  /** As a share of the screen's own resolution. */
  get scale() {
    const { clientWidth, clientHeight } = this.#canvas;
    const cap = Math.sqrt((1e6 * this.megapixels) / (clientWidth * clientHeight)) / devicePixelRatio;
    return this.fixed ?? this.#adapted * Math.min(cap, 1);
  }

  /** Call it before drawing: a resize clears the canvas. */
  apply() {
    const canvas = this.#canvas;
    const { clientWidth, clientHeight } = canvas;
    const ratio = Math.min(devicePixelRatio * this.scale, MAX_SIDE / Math.max(clientWidth, clientHeight));
    const [width, height] = [clientWidth, clientHeight].map((side) => Math.max(Math.round(side * ratio), 1));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  }

  /**
   * @param {number} costMs What one frame took the GPU.
   * @param {number} now In milliseconds.
   */
  observe(costMs, now) {
    if (this.fixed) return;
    if (this.#costs.push(costMs) === 1) this.#since = now;
    if (now - this.#since < WINDOW.ms || this.#costs.length < WINDOW.frames) return;
    const median = this.#costs.sort((a, b) => a - b)[this.#costs.length >> 1];
    this.#costs = [];
    // Between these loads it holds still, so that it does not oscillate. Cost is proportional to area, hence the root.
    const load = median / BUDGET_MS;
    if (load > 1.1 && this.#adapted <= DOWNGRADE_SCALE) this.onTooSlow();
    if (load > 1.1 || load < 0.65) {
      this.#adapted = clamp(this.#adapted * Math.min(Math.sqrt(0.9 / load), 1.2), MIN_SCALE, 1);
    }
  }
}
