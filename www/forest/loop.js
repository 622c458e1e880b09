// Draws frames at a pace that the GPU can keep, and measures them.

import { showError } from '../shared/messages.js';
import { Pacer } from '../shared/pacer.js';
import { showReadout } from './readout.js';

/** @import { Birnam } from 'birnam' */
/** @import { Resolution } from './resolution.js' */

const SAMPLE_MS = 250;
/** Frames this close together are keeping up with the screen. */
const SMOOTH_MS = 20;
/** While trees bake, frames are at least this far apart: 30 a second. */
const BUSY_MS = 28;

export class Loop {
  #parts;
  #pacer = new Pacer();
  #lastAt = 0;
  #sample = { since: 0, frames: 0, cpuMs: 0, pending: false };
  #lastError = '';
  /** @type {(() => void)[]} */
  #waiting = [];
  /** While true, frames share the GPU with bakes, so their cost says nothing about the render scale. */
  busy = false;
  /** For the read-out. */
  tier = '';

  /**
   * @param {{ birnam: Birnam, canvas: HTMLCanvasElement, resolution: Resolution, advance: (seconds: number) => boolean }} parts
   *   `advance` moves the scene on, and tells whether to draw it.
   */
  constructor(parts) {
    this.#parts = parts;
  }

  start() {
    this.#lastAt = this.#sample.since = performance.now();
    const tick = () => {
      requestAnimationFrame(tick);
      try {
        this.#frame(performance.now());
      } catch (error) {
        // The same error would come at every frame.
        if (String(error) !== this.#lastError) showError(error);
        this.#lastError = String(error);
      }
    };
    tick();
  }

  /** Resolves once a frame that starts after this call is finished. */
  shown() {
    return new Promise((resolve) => this.#waiting.push(() => resolve(undefined)));
  }

  /** @param {number} now */
  #frame(now) {
    const { birnam, resolution, advance } = this.#parts;
    const pacer = this.#pacer;
    if (birnam.state !== 'ready' || !pacer.open) return;
    // Leave the GPU time for bakes: the slower a frame, the longer the gap.
    const isEarly = now < this.#lastAt + BUSY_MS || (pacer.slow && now < pacer.doneAt + 2 * pacer.costMs);
    if (this.busy && isEarly && this.#waiting.length === 0) return;
    const seconds = Math.min(now - this.#lastAt, 250) / 1000;
    this.#lastAt = now;
    if (!advance(seconds)) return;
    resolution.apply();
    birnam.render();

    const waiting = this.#waiting.splice(0);
    pacer.track(birnam.device.queue.onSubmittedWorkDone()).then(() => waiting.forEach((resolve) => resolve()));
    this.#sample.frames++;
    this.#sample.cpuMs += performance.now() - now;
    if (now - this.#sample.since > SAMPLE_MS && !this.#sample.pending) this.#measure(now);
  }

  /** @param {number} now */
  async #measure(now) {
    const { birnam, canvas, resolution } = this.#parts;
    const { since, frames, cpuMs } = this.#sample;
    this.#sample = { since: now, frames: 0, cpuMs: 0, pending: true };
    // It fails only when the device is lost, which the page reports itself.
    const stats = await birnam.stats().catch(() => undefined);
    this.#sample.pending = false;
    if (!stats) return;
    const { width, height } = canvas;
    showReadout(stats, {
      intervalMs: (now - since) / frames,
      cpuMs: cpuMs / frames,
      width,
      height,
      scale: resolution.scale,
      tier: this.tier,
    });
    // Without a timer, frames that are reported in batches tell their cost only by falling behind the screen.
    const { batched, costMs } = this.#pacer;
    const gpuMs = stats.passes.at(-1)?.milliseconds || (batched && costMs < SMOOTH_MS ? undefined : costMs);
    // A frame that only presents the last picture again says nothing of what drawing costs.
    const isIdle = stats.passes[0]?.name === 'present';
    if (!this.busy && !isIdle && gpuMs !== undefined) resolution.observe(gpuMs, now);
  }
}
