// `birnam/controls`: orbit, fly and walk with a mouse, touch or keys. It loads no wasm and needs no engine.

import { clamp, Rig } from './controls/rig.js';
import { fields, finite, nothingElse, numbers } from './core/arguments.js';
import { badArgument } from './core/error.js';

/** @import { Vec3 } from './core/types.js' */

/**
 * @typedef {'orbit' | 'fly' | 'walk'} CameraMode
 * @typedef {{ position: Vec3, target: Vec3 }} Pose
 * @typedef {'turn' | 'pan' | null} DragAction
 */

/**
 * @typedef {object} CameraLimits
 * @property {{ heightAt(x: number, z: number): number }} [ground] A Birnam, or your own heights. The default is y = 0.
 * @property {number} [clearance] The eye's least height above the ground. The default is 0.6 m.
 * @property {number} [minDistance] From the eye to an orbit's target. The default is 1 m.
 * @property {number} [maxDistance] Likewise, and the greatest height of a flight. The default is 60 km.
 * @property {readonly [minX: number, minZ: number, maxX: number, maxZ: number]} [area] Holds an orbit's target, or else the eye.
 */

/**
 * @typedef {CameraLimits & Partial<Pose> & { mode?: CameraMode, keys?: EventTarget | null }} ControlsOptions
 *   `keys` is where key presses are heard. The default is the canvas, while it has the focus.
 */

const MODES = ['orbit', 'fly', 'walk'];
/** A drag across the canvas's height turns this far. */
const DRAG_RADIANS = 1.8;
const KEY_RADIANS_PER_S = 1.2;
const SPRINT = 4;
/** A longer frame, as after a hidden tab, moves the camera only this far. */
const MAX_STEP_S = 0.25;
/** By `WheelEvent.deltaMode`: pixels, lines and pages. */
const WHEEL_PIXELS = [1, 33, 800];

/** Keys by their place on the keyboard, as [negative, positive]. */
const AXES = {
  right: ['KeyA', 'KeyD'],
  forward: ['KeyS', 'KeyW'],
  rise: ['KeyQ', 'KeyE'],
  left: ['ArrowRight', 'ArrowLeft'],
  up: ['ArrowDown', 'ArrowUp'],
};

/** Steers a camera, and keeps it above the ground. It sends `input` each time that the user moves the camera. */
export class Controls extends EventTarget {
  #canvas;
  #rig;
  #listening = new AbortController();
  #touchAction;
  /** @type {Set<string>} */
  #keys = new Set();
  #sprint = false;
  /** @type {Map<number, { x: number, y: number, action: DragAction }>} */
  #pointers = new Map();
  #updatedAt = performance.now();
  /** While false, all input is ignored. */
  enabled = true;
  /**
   * What a drag with each button does. One finger counts as the left button.
   * @type {{ left: DragAction, middle: DragAction, right: DragAction }}
   */
  buttons = { left: 'turn', middle: 'pan', right: 'pan' };
  /** Set these from -1 to 1 to move with a gamepad or an on-screen stick. */
  stick = { right: 0, forward: 0 };

  /**
   * @param {HTMLElement} canvas
   * @param {ControlsOptions} [options]
   */
  constructor(canvas, options = {}) {
    super();
    if (!canvas?.style) throw badArgument('canvas', 'must be an element of the page');
    const given = fields('options', options);
    const { position = [0, 40, 100], target = [0, 0, 0], mode = 'orbit', keys = canvas, ...limits } = given;
    this.#rig = new Rig(readLimits(limits));
    this.mode = mode;
    this.pose = { position, target };
    this.#canvas = canvas;
    this.#touchAction = canvas.style.touchAction;
    canvas.style.touchAction = 'none';
    if (keys === canvas && canvas.tabIndex < 0) canvas.tabIndex = 0;
    this.#listenToPointers();
    if (keys) this.#listenToKeys(keys);
  }

  /**
   * For `setCamera`. A pose that is assigned is brought within the limits.
   * @returns {Pose}
   */
  get pose() {
    return this.#rig.pose;
  }

  set pose(pose) {
    this.#rig.pose = { position: point('position', pose?.position), target: point('target', pose?.target) };
  }

  /** @returns {CameraMode} */
  get mode() {
    return this.#rig.mode;
  }

  set mode(mode) {
    if (!MODES.includes(mode)) throw badArgument('mode', "must be 'orbit', 'fly' or 'walk'");
    const { pose } = this.#rig;
    Object.assign(this.#rig, { mode, pose });
  }

  /**
   * Applies the keys that are held, and the stick. Call it once per frame.
   * @param {number} [seconds] By default, the time since the last call.
   * @returns {Pose}
   */
  update(seconds = Math.min((performance.now() - this.#updatedAt) / 1000, MAX_STEP_S)) {
    finite('seconds', seconds);
    this.#updatedAt = performance.now();
    const axis = (/** @type {string[]} */ [less, more]) => Number(this.#keys.has(more)) - Number(this.#keys.has(less));
    const [right, forward] = [axis(AXES.right) + this.stick.right, axis(AXES.forward) + this.stick.forward];
    const [rise, left, up] = [AXES.rise, AXES.left, AXES.up].map(axis);
    if (!(right || forward || rise || left || up)) return this.pose;

    this.#steer((rig) => {
      const travel = seconds * (this.#sprint ? SPRINT : 1);
      const metres = travel * rig.speed;
      rig.turn(left * KEY_RADIANS_PER_S * seconds, up * KEY_RADIANS_PER_S * seconds);
      rig.move(right * metres, rig.mode === 'fly' ? rise * metres : 0, forward * metres);
      if (rig.mode === 'orbit') rig.zoom(-rise * travel);
    });
    return this.pose;
  }

  /** Removes its listeners. */
  dispose() {
    this.#listening.abort();
    this.#keys.clear();
    this.#canvas.style.touchAction = this.#touchAction;
  }

  /** @param {(rig: Rig) => void} move */
  #steer(move) {
    if (!this.enabled) return;
    move(this.#rig);
    this.dispatchEvent(new Event('input'));
  }

  /**
   * @template {keyof HTMLElementEventMap} Type
   * @param {EventTarget} target
   * @param {Type} type
   * @param {(event: HTMLElementEventMap[Type]) => unknown} listener
   */
  #on(target, type, listener) {
    target.addEventListener(type, /** @type {EventListener} */ (listener), {
      signal: this.#listening.signal,
      passive: false,
    });
  }

  #listenToPointers() {
    const canvas = this.#canvas;
    this.#on(canvas, 'pointerdown', ({ pointerId, clientX: x, clientY: y, button }) => {
      const { left, middle, right } = this.buttons;
      this.#pointers.set(pointerId, { x, y, action: [left, middle, right][button] });
      canvas.setPointerCapture(pointerId);
    });
    this.#on(canvas, 'pointermove', (event) => this.#drag(event));
    this.#on(canvas, 'pointerup', ({ pointerId }) => this.#pointers.delete(pointerId));
    this.#on(canvas, 'pointercancel', ({ pointerId }) => this.#pointers.delete(pointerId));
    this.#on(canvas, 'contextmenu', (event) => this.enabled && this.buttons.right && event.preventDefault());
    this.#on(canvas, 'wheel', (event) => {
      if (this.enabled) event.preventDefault();
      // A trackpad's pinch arrives as small wheel steps with Ctrl held.
      const amount = -event.deltaY * WHEEL_PIXELS[event.deltaMode] * (event.ctrlKey ? 0.01 : 0.0015);
      this.#steer((rig) => rig.zoom(clamp(amount, -0.5, 0.5)));
    });
  }

  /** @param {PointerEvent} event */
  #drag({ pointerId, clientX, clientY, shiftKey }) {
    const before = this.#pointers.get(pointerId);
    if (!before) return;
    const now = { ...before, x: clientX, y: clientY };
    const other = [...this.#pointers.values()].find((pointer) => pointer !== before);
    this.#pointers.set(pointerId, now);
    if (!other && !now.action) return;

    const [dx, dy] = [now.x - before.x, now.y - before.y].map((pixels) => pixels / (this.#canvas.clientHeight || 1));
    this.#steer((rig) => {
      const pan = (/** @type {number} */ seconds) => rig.move(-dx * seconds * rig.speed, 0, dy * seconds * rig.speed);
      if (other) {
        const [was, is] = [before, now].map(({ x, y }) => Math.max(Math.hypot(x - other.x, y - other.y), 1));
        rig.zoom(Math.log(is / was));
        pan(0.75);
      } else if (shiftKey || now.action === 'pan') pan(1.5);
      else rig.turn(-dx * DRAG_RADIANS, -dy * DRAG_RADIANS);
    });
  }

  /** @param {EventTarget} target */
  #listenToKeys(target) {
    const steering = new Set(Object.values(AXES).flat());
    this.#on(target, 'keydown', (event) => {
      this.#sprint = event.shiftKey;
      if (!this.enabled || !steering.has(event.code) || isTaken(event)) return;
      event.preventDefault();
      this.#keys.add(event.code);
    });
    this.#on(target, 'keyup', (event) => {
      this.#sprint = event.shiftKey;
      this.#keys.delete(event.code);
    });
    this.#on(target, 'blur', () => this.#keys.clear());
  }
}

/**
 * Whether a key press belongs to the browser, or to a form control that has the focus.
 * @param {KeyboardEvent} event
 */
function isTaken({ ctrlKey, metaKey, altKey, target, code }) {
  if (ctrlKey || metaKey || altKey) return true;
  const element = /** @type {Partial<HTMLElement>} */ (target);
  if (element.matches?.('[type=range], [type=radio], [type=checkbox]')) return code.startsWith('Arrow');
  return Boolean(element.isContentEditable || element.matches?.('input, select, textarea'));
}

/** @type {(name: string, value: Vec3) => Vec3} */
function point(name, value) {
  const [x, y, z, ...extra] = numbers(name, value);
  if (extra.length > 0 || ![x, y, z].every(Number.isFinite)) throw badArgument(name, 'must be three finite numbers');
  return [x, y, z];
}

/** @type {(limits: CameraLimits) => Required<CameraLimits>} */
function readLimits({
  ground = { heightAt: () => 0 },
  clearance = 0.6,
  minDistance = 1,
  maxDistance = 60_000,
  ...rest
}) {
  const { area = [-Infinity, -Infinity, Infinity, Infinity], ...unknown } = rest;
  nothingElse(unknown, 'position, target, mode, keys, ground, clearance, minDistance, maxDistance and area');
  if (typeof ground?.heightAt !== 'function')
    throw badArgument('ground', 'must have a `heightAt(x, z)`, as a Birnam has');
  if (finite('clearance', clearance) < 0) throw badArgument('clearance', 'must be 0 or more');
  if (finite('minDistance', minDistance) <= 0) throw badArgument('minDistance', 'must be above 0');
  if (finite('maxDistance', maxDistance) < Math.max(minDistance, clearance)) {
    throw badArgument('maxDistance', 'must be at least `minDistance` and `clearance`');
  }
  if (!(area?.length === 4 && area[0] <= area[2] && area[1] <= area[3])) {
    throw badArgument('area', 'must be [minX, minZ, maxX, maxZ]');
  }
  return { ground, clearance, minDistance, maxDistance, area: [area[0], area[1], area[2], area[3]] };
}
