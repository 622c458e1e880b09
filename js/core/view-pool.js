// The views that an engine's cameras draw through.
//
// An engine records all its passes before it submits any, so each camera needs textures of its own: with one
// view, the shadow camera's frame would overwrite the main camera's. Engines do not say when a camera is
// finished with, so views that have gone unused are freed.

import { frameFailureLog } from './error.js';

/** @import { Birnam } from './birnam.js' */
/** @import { Camera, Layer, LayerOptions } from './types.js' */
/** @import { View } from './view.js' */

/** Counted in frames that drew, so a host that renders only on demand keeps its views. */
const IDLE_FRAMES = 120;

/** @typedef {LayerOptions & { owner: unknown, view: View, used: number, layer?: Layer }} Slot */

export class ViewPool {
  #birnam;
  #onFree;
  /** @type {Slot[]} */
  #slots = [];
  #hostFrame = NaN;
  #frame = 0;
  #logFailure = frameFailureLog();

  /**
   * @param {Birnam} birnam
   * @param {(texture: GPUTexture) => void} [onFree] Told of each texture that will not be returned again.
   */
  constructor(birnam, onFree = () => {}) {
    this.#birnam = birnam;
    this.#onFree = onFree;
  }

  /**
   * Draws a layer. It never throws, since that would leave the engine in the middle of a pass: a failure is
   * logged once, and returns nothing.
   * @param {unknown} owner Stands for the camera.
   * @param {number} hostFrame Changes with each of the host's frames.
   * @param {Camera} camera
   * @param {LayerOptions} options
   */
  draw(owner, hostFrame, camera, options) {
    if (this.#birnam.state !== 'ready' || options.width < 1 || options.height < 1) return undefined;
    if (hostFrame !== this.#hostFrame) {
      [this.#hostFrame, this.#frame] = [hostFrame, this.#frame + 1];
      this.#free((slot) => this.#frame - slot.used > IDLE_FRAMES);
    }
    const slot = this.#find(owner, options) ?? this.#spare(owner, options);
    const repeat = slot.used === this.#frame;
    Object.assign(slot, options, { used: this.#frame });
    /** @type {Layer | undefined} */
    let layer;
    try {
      slot.view.setCamera(camera);
      layer = slot.view.renderLayer({ ...options, repeat });
    } catch (error) {
      this.#logFailure(error);
    }
    this.#replaceLayer(slot, layer);
    return layer;
  }

  /**
   * What `draw` last returned for these arguments.
   * @param {unknown} owner
   * @param {LayerOptions} options
   */
  drawn(owner, options) {
    return this.#birnam.state === 'ready' ? this.#find(owner, options)?.layer : undefined;
  }

  /**
   * The view that last drew for a camera, or the widest of several.
   * @param {unknown} owner
   * @returns {View | undefined}
   */
  viewOf(owner) {
    return this.#slots.filter((slot) => slot.owner === owner).sort((a, b) => b.used - a.used || b.width - a.width)[0]
      ?.view;
  }

  clear() {
    this.#free(() => true);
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
  #spare(owner, options) {
    const spare = this.#slots.find(
      (slot) => slot.owner === owner && slot.output === options.output && slot.used < this.#frame,
    );
    return spare ?? this.#slots[this.#slots.push({ ...options, owner, view: this.#birnam.createView(), used: 0 }) - 1];
  }

  /**
   * @param {Slot} slot
   * @param {Layer} [layer]
   */
  #replaceLayer(slot, layer) {
    if (slot.layer?.depth !== layer?.depth) Object.values(slot.layer ?? {}).forEach((texture) => this.#onFree(texture));
    slot.layer = layer;
  }

  /** @param {(slot: Slot) => boolean} unwanted */
  #free(unwanted) {
    for (const slot of this.#slots.filter(unwanted)) {
      this.#replaceLayer(slot);
      slot.view.dispose();
    }
    this.#slots = this.#slots.filter((slot) => !unwanted(slot));
  }
}
