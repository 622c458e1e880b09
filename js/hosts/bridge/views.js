// The views that a WebGPU host's cameras draw through.
//
// A host records all its passes before it submits any, so each camera needs textures of its own. With one view, the
// shadow camera's frame would overwrite the main camera's. Hosts do not say when they have finished with a camera, so
// views that go unused are freed.

import { splitCamera } from './camera.js';
import { Reporter } from './report.js';

/** @import { Birnam } from '../../core/birnam.js' */
/** @import { Layer, LayerOptions } from '../../core/types.js' */
/** @import { View } from '../../core/view.js' */
/** @import { HostCamera } from './camera.js' */

/** Only frames that drew are counted, so a host that renders on demand keeps its views. */
const MAX_IDLE_FRAMES = 120;

/**
 * @typedef {{ layer: Layer, clipFromHostView: number[] }} Drawn The layer's depth is reversed, as that matrix gives it.
 * @typedef {LayerOptions & { owner: unknown, view: View, lastFrame: number, drawn?: Drawn }} Slot
 */

export class ViewPool {
  reporter = new Reporter();
  #birnam;
  #onFree;
  /** @type {Slot[]} */
  #slots = [];
  #hostFrame = NaN;
  #frame = 0;

  /**
   * @param {Birnam} birnam
   * @param {(texture: GPUTexture) => void} onFree Called for each texture that will not be returned again.
   */
  constructor(birnam, onFree) {
    this.#birnam = birnam;
    this.#onFree = onFree;
    birnam.hostView = () => this.#mainView((slot) => slot.output !== 'depth');
  }

  /**
   * Draws a layer. A failure is reported and returns nothing.
   * @param {unknown} owner Identifies the camera.
   * @param {number} hostFrame Changes with each of the host's frames.
   * @param {HostCamera} camera
   * @param {LayerOptions} options
   */
  draw(owner, hostFrame, camera, options) {
    if (this.#birnam.state !== 'ready' || options.width < 1 || options.height < 1) return undefined;
    if (hostFrame !== this.#hostFrame) {
      [this.#hostFrame, this.#frame] = [hostFrame, this.#frame + 1];
      this.#free((slot) => this.#frame - slot.lastFrame > MAX_IDLE_FRAMES);
    }
    const slot = this.#find(owner, options) ?? this.#allocate(owner, options);
    const repeat = slot.lastFrame === this.#frame;
    Object.assign(slot, options, { lastFrame: this.#frame });
    /** @type {Drawn | undefined} */
    let drawn;
    try {
      const { clipFromHostView, ...matrices } = splitCamera(camera);
      slot.view.setCamera(matrices);
      drawn = { layer: slot.view.renderLayer({ ...options, repeat }), clipFromHostView };
    } catch (error) {
      this.reporter.fail(error);
    }
    this.#store(slot, drawn);
    return drawn;
  }

  /**
   * What `draw` last returned for these arguments.
   * @param {unknown} owner
   * @param {LayerOptions} options
   */
  drawn(owner, options) {
    return this.#birnam.state === 'ready' ? this.#find(owner, options)?.drawn : undefined;
  }

  /**
   * The instance at a point of a camera's last frame, with its `position` in Birnam's coordinates.
   * @param {unknown} owner
   * @param {number} x From 0 at the left to 1.
   * @param {number} y From 0 at the top to 1.
   */
  async pick(owner, x, y) {
    const hit = await this.#mainView((slot) => slot.owner === owner)?.pick(x, y);
    return hit && !hit.ground ? hit : null;
  }

  clear() {
    this.#free(() => true);
  }

  /**
   * Of the matching views that drew last, the largest.
   * @param {(slot: Slot) => boolean} matches
   * @returns {View | undefined}
   */
  #mainView(matches) {
    const slots = this.#slots.filter(matches);
    return slots.sort((a, b) => b.lastFrame - a.lastFrame || b.width * b.height - a.width * a.height)[0]?.view;
  }

  /**
   * @param {unknown} owner
   * @param {LayerOptions} options
   */
  #find(owner, { width, height, output }) {
    return this.#slots.find(
      (slot) => slot.owner === owner && slot.output === output && slot.width === width && slot.height === height,
    );
  }

  /**
   * A camera that is being resized keeps its view. One that draws at two sizes in a frame gets two.
   * @param {unknown} owner
   * @param {LayerOptions} options
   */
  #allocate(owner, options) {
    let slot = this.#slots.find(
      (it) => it.owner === owner && it.output === options.output && it.lastFrame < this.#frame,
    );
    if (!slot) this.#slots.push((slot = { ...options, owner, view: this.#birnam.createView(), lastFrame: 0 }));
    return slot;
  }

  /**
   * @param {Slot} slot
   * @param {Drawn} [drawn]
   */
  #store(slot, drawn) {
    const kept = Object.values(drawn?.layer ?? {});
    for (const texture of Object.values(slot.drawn?.layer ?? {})) if (!kept.includes(texture)) this.#onFree(texture);
    slot.drawn = drawn;
  }

  /** @param {(slot: Slot) => boolean} unwanted */
  #free(unwanted) {
    for (const slot of this.#slots.filter(unwanted)) {
      this.#store(slot);
      slot.view.dispose();
    }
    this.#slots = this.#slots.filter((slot) => !unwanted(slot));
  }
}
