// Mouse, touch and keys, turned into movements of the rig.

import { clamp } from './rig.js';

/** @import { Rig } from './rig.js' */

/** A drag of the canvas's height turns this far. */
const DRAG_RADIANS = 1.8;
const KEY_RADIANS_PER_S = 1.2;
const SPRINT = 4;

/** Keys by their place on the keyboard, as [less, more]. */
const AXES = {
  right: ['KeyA', 'KeyD'],
  forward: ['KeyS', 'KeyW'],
  rise: ['KeyQ', 'KeyE'],
  left: ['ArrowRight', 'ArrowLeft'],
  up: ['ArrowDown', 'ArrowUp'],
};

export class Controls {
  #canvas;
  #rig;
  #onSteer;
  /** @type {Set<string>} */
  #keys = new Set();
  #sprint = false;
  /** @type {Map<number, { x: number, y: number }>} */
  #pointers = new Map();
  #stick = { right: 0, forward: 0 };

  /**
   * @param {{ canvas: HTMLCanvasElement, stick: HTMLElement, rig: Rig, onSteer: () => void }} parts
   */
  constructor({ canvas, stick, rig, onSteer }) {
    this.#canvas = canvas;
    this.#rig = rig;
    this.#onSteer = onSteer;
    this.#listenToPointers();
    this.#listenToKeys();
    this.#listenToStick(stick);
  }

  /**
   * Applies whatever is held down.
   * @param {number} seconds
   */
  update(seconds) {
    /** @param {string[]} keys */
    const axis = ([less, more]) => Number(this.#keys.has(more)) - Number(this.#keys.has(less));
    const right = axis(AXES.right) + this.#stick.right;
    const forward = axis(AXES.forward) + this.#stick.forward;
    const [rise, left, up] = [AXES.rise, AXES.left, AXES.up].map(axis);
    if (!(right || forward || rise || left || up)) return;

    this.#onSteer();
    const rig = this.#rig;
    const travel = seconds * (this.#sprint ? SPRINT : 1);
    const metres = travel * rig.speed;
    rig.turn(left * KEY_RADIANS_PER_S * seconds, up * KEY_RADIANS_PER_S * seconds);
    rig.move(right * metres, rig.mode === 'fly' ? rise * metres : 0, forward * metres);
    if (rig.mode === 'orbit') rig.approach(-rise * travel);
  }

  #listenToPointers() {
    const canvas = this.#canvas;
    canvas.addEventListener('pointerdown', (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    });
    canvas.addEventListener('pointermove', (event) => this.#drag(event));
    canvas.addEventListener('pointerup', (event) => this.#pointers.delete(event.pointerId));
    canvas.addEventListener('pointercancel', (event) => this.#pointers.delete(event.pointerId));
    canvas.addEventListener('contextmenu', (event) => event.preventDefault());
    /** @param {WheelEvent} event */
    const wheel = (event) => {
      event.preventDefault();
      this.#onSteer();
      // A trackpad's pinch comes as small steps of the wheel with Ctrl held.
      this.#rig.approach(clamp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.0015), -0.5, 0.5));
    };
    canvas.addEventListener('wheel', wheel, { passive: false });
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = { x: event.clientX, y: event.clientY };
    const other = [...this.#pointers.values()].find((pointer) => pointer !== before);
    this.#pointers.set(event.pointerId, now);
    this.#onSteer();

    const rig = this.#rig;
    const dx = (now.x - before.x) / this.#canvas.clientHeight;
    const dy = (now.y - before.y) / this.#canvas.clientHeight;
    if (other) {
      const [was, is] = [before, now].map(({ x, y }) => Math.max(Math.hypot(x - other.x, y - other.y), 1));
      rig.approach(Math.log(is / was));
      this.#pan(dx / 2, dy / 2);
    } else if (event.shiftKey || event.buttons > 1) {
      this.#pan(dx, dy);
    } else {
      rig.turn(-dx * DRAG_RADIANS, -dy * DRAG_RADIANS);
    }
  }

  /**
   * Drags the ground along. Both are shares of the canvas's height.
   * @param {number} dx
   * @param {number} dy
   */
  #pan(dx, dy) {
    const metres = 1.5 * this.#rig.speed;
    this.#rig.move(-dx * metres, 0, dy * metres);
  }

  #listenToKeys() {
    const steering = new Set(Object.values(AXES).flat());
    addEventListener('keydown', (event) => {
      this.#sprint = event.shiftKey;
      if (!steering.has(event.code) || !isForPage(event)) return;
      event.preventDefault();
      this.#keys.add(event.code);
    });
    addEventListener('keyup', (event) => {
      this.#sprint = event.shiftKey;
      this.#keys.delete(event.code);
    });
    addEventListener('blur', () => this.#keys.clear());
  }

  /** @param {HTMLElement} stick */
  #listenToStick(stick) {
    /**
     * @param {number} right
     * @param {number} forward
     */
    const lean = (right, forward) => {
      this.#stick = { right, forward };
      stick.style.setProperty('--lean', `${right * 60}% ${forward * -60}%`);
    };
    stick.addEventListener('pointerdown', (event) => stick.setPointerCapture(event.pointerId));
    stick.addEventListener('lostpointercapture', () => lean(0, 0));
    stick.addEventListener('pointermove', (event) => {
      if (!stick.hasPointerCapture(event.pointerId)) return;
      const [x, y] = [event.offsetX, event.offsetY].map((offset) => (2 * offset) / stick.clientWidth - 1);
      const length = Math.max(Math.hypot(x, y), 1);
      lean(x / length, -y / length);
    });
  }
}

/**
 * Whether a key press is the page's to act on, rather than the browser's or a focused control's.
 * @param {KeyboardEvent} event
 */
export function isForPage(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  if (event.target instanceof Element && event.target.closest('select, [type=number]')) return false;
  return !(event.target instanceof HTMLInputElement && event.code.startsWith('Arrow'));
}
