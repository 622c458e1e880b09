// Draws frames no faster than the GPU finishes them, and measures them.

import { showReadout } from './readout.js';
import { complain } from './status.js';

/** @import { Birnam } from 'birnam' */
/** @import { Resolution } from './resolution.js' */

const SAMPLE_MS = 250;
/** A frame that takes longer than this is not queued behind another, and gives way to bakes. */
const SLOW_MS = 100;

export class Loop {
  #parts;
  #inFlight = 0;
  #last = { at: 0, doneAt: 0, costMs: 0 };
  #sample = { since: 0, frames: 0, cpuMs: 0, pending: false };
  #fault = '';
  /** @type {(() => void)[]} */
  #waiting = [];
  /** While true, frames share the GPU with bakes, so their cost says nothing about the render scale. */
  busy = false;

  /**
   * @param {{ birnam: Birnam, canvas: HTMLCanvasElement, resolution: Resolution, advance: (seconds: number) => boolean }} parts
   *   `advance` moves the scene on, and tells whether to draw it.
   */
  constructor(parts) {
    this.#parts = parts;
  }

  start() {
    this.#last.at = this.#sample.since = performance.now();
    const tick = () => {
      requestAnimationFrame(tick);
      try {
        this.#frame(performance.now());
      } catch (error) {
        // The same fault would come at every frame.
        if (String(error) !== this.#fault) complain(error);
        this.#fault = String(error);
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
    const last = this.#last;
    const slow = last.costMs > SLOW_MS;
    if (birnam.state !== 'ready' || this.#inFlight >= (slow || last.doneAt === 0 ? 1 : 3)) return;
    if (slow && this.busy && now < last.doneAt + 2 * last.costMs) return;
    const seconds = Math.min(now - last.at, 250) / 1000;
    last.at = now;
    if (!advance(seconds)) return;
    resolution.apply();
    birnam.render();

    const waiting = this.#waiting.splice(0);
    const finish = () => {
      const doneAt = performance.now();
      Object.assign(last, { costMs: doneAt - Math.max(now, last.doneAt), doneAt });
      this.#inFlight--;
      waiting.forEach((resolve) => resolve());
    };
    this.#inFlight++;
    birnam.device.queue.onSubmittedWorkDone().then(finish, finish);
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
    });
    if (!this.busy) resolution.observe(stats.passes.at(-1)?.milliseconds || this.#last.costMs, now);
  }
}
