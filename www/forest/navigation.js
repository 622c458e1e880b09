// Where the camera is: at a viewpoint, on its way to one, on the tour, or in the visitor's hands.

import { Controls } from 'birnam/controls';
import { byId, element } from '../shared/dom.js';
import { readPose, writePose } from './address.js';
import { Flight } from './flight.js';
import { FOV_Y, VIEWPOINTS } from './scene.js';

/** @import { State } from './address.js' */
/** @import { Forest } from './scene.js' */

const NAMES = Object.keys(VIEWPOINTS);
/** The address follows the camera once it has rested this long. */
const REST_MS = 400;
/** It follows the tour this often. */
const TOUR_RECORD_MS = 700;
/** A viewpoint lower than this is one to walk from. */
const ON_FOOT_M = 3;
const AREA = /** @type {const} */ ([-60_000, -60_000, 60_000, 60_000]);

export class Navigation {
  #forest;
  #state;
  #change;
  #flight;
  #controls;
  #buttons;
  #tour = byId('tour', HTMLButtonElement);
  /** Whether the camera has left `state.view`. */
  #steered;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #resting;
  #recordedAt = -Infinity;

  /** @param {{ forest: Forest, canvas: HTMLCanvasElement, state: State, change: (changes: Partial<State>) => void }} parts */
  constructor({ forest, canvas, state, change }) {
    this.#forest = forest;
    this.#state = state;
    this.#change = change;
    const shared = readPose(state.camera);
    const pose = shared ?? forest.viewpoint(state.view);
    this.#controls = new Controls(canvas, {
      ...pose,
      mode: state.mode,
      ground: forest.birnam,
      area: AREA,
      keys: window,
    });
    this.#controls.addEventListener('input', () => this.#steer());
    this.#flight = new Flight(this.#controls);
    bindStick(byId('stick', HTMLElement), this.#controls);
    this.#buttons = NAMES.map((name, index) =>
      element(
        'button',
        { onclick: () => this.visit(name), ariaKeyShortcuts: String(index + 1) },
        VIEWPOINTS[name].label,
      ),
    );
    byId('views', HTMLElement).append(...this.#buttons);
    // Left with the focus, a mode that was clicked would take the arrow keys for itself.
    byId('modes', HTMLElement).onpointerup = () => setTimeout(() => canvas.focus({ focusVisible: false }));
    this.#tour.onclick = () => this.#toggleTour();
    addEventListener('keydown', (event) => {
      const name = NAMES[Number(/^Digit(\d)$/.exec(event.code)?.[1]) - 1];
      const isTyping = event.target instanceof Element && event.target.matches('select, [type=number]');
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      if (name) this.visit(name);
      else if (event.key.toLowerCase() === 't') this.#toggleTour();
    });

    this.#steered = shared !== undefined;
    this.#showButtons();
  }

  /** Viewpoints depend on where trees stand, so a camera at one, or bound for one, follows it after a planting. */
  refresh() {
    if (this.#steered) return;
    if (this.#flight.moving) this.visit(this.#state.view);
    else this.#controls.pose = this.#forest.viewpoint(this.#state.view);
  }

  /** Takes up `state.mode`. */
  applyMode() {
    const controls = this.#controls;
    if (controls.mode === this.#state.mode) return;
    if (this.#state.mode === 'walk') {
      // Look at the horizon, not at the ground underfoot.
      const { position, target } = controls.pose;
      const [x, z] = [target[0] - position[0], target[2] - position[2]];
      const stride = 20 / Math.hypot(x, z);
      controls.mode = 'walk';
      controls.pose = { position, target: [position[0] + stride * x, position[1], position[2] + stride * z] };
    }
    this.#steer();
  }

  /** @param {number} seconds */
  update(seconds) {
    this.#controls.update(seconds);
    this.#flight.update(seconds);
    if (this.#flight.touring && performance.now() > this.#recordedAt + TOUR_RECORD_MS) this.record();
    // On an upright phone the usual angle would leave a slit of a view.
    const fovY = FOV_Y * Math.min(Math.sqrt(Math.max(innerHeight / innerWidth, 1)), 1.4);
    this.#forest.birnam.setCamera({ ...this.#controls.pose, fovY });
  }

  /** Puts the camera as it is now into the state, unless a viewpoint's name says it. */
  record() {
    this.#recordedAt = performance.now();
    this.#change({ camera: this.#steered ? writePose(this.#controls.pose) : '' });
  }

  #steer() {
    // This hides the introduction.
    document.body.classList.add('exploring');
    this.#flight.stop();
    this.#steered = true;
    if (this.#controls.mode !== this.#state.mode) this.#controls.mode = this.#state.mode;
    this.#showButtons();
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => this.record(), REST_MS);
  }

  /** @param {string} view */
  visit(view) {
    const pose = this.#forest.viewpoint(view);
    const [x, y, z] = pose.position;
    const inAir = this.#state.mode === 'walk' ? 'orbit' : this.#state.mode;
    const mode = y - this.#forest.birnam.heightAt(x, z) < ON_FOOT_M ? 'walk' : inAir;
    this.#steered = false;
    this.#controls.mode = mode;
    this.#change({ view, mode, camera: '' });
    this.#controls.mode = 'fly';
    this.#flight.glideTo(pose, () => (this.#controls.mode = this.#state.mode));
    this.#showButtons();
  }

  #toggleTour() {
    if (this.#flight.touring) return this.#steer();
    this.#steered = true;
    this.#controls.mode = 'fly';
    this.#change({ mode: 'fly' });
    this.#flight.tour(() => NAMES.map((name) => this.#forest.viewpoint(name)));
    this.#showButtons();
  }

  #showButtons() {
    this.#buttons.forEach(
      (button, index) => (button.ariaPressed = String(!this.#steered && NAMES[index] === this.#state.view)),
    );
    this.#tour.ariaPressed = String(this.#flight.touring);
  }
}

/**
 * The on-screen stick, for touch screens.
 * @param {HTMLElement} stick
 * @param {Controls} controls
 */
function bindStick(stick, controls) {
  /** @type {(right: number, forward: number) => void} */
  const lean = (right, forward) => {
    controls.stick = { right, forward };
    stick.style.setProperty('--lean', `${right * 60}% ${forward * -60}%`);
  };
  stick.onpointerdown = (event) => stick.setPointerCapture(event.pointerId);
  stick.onlostpointercapture = () => lean(0, 0);
  stick.onpointermove = (event) => {
    if (!stick.hasPointerCapture(event.pointerId)) return;
    const [x, y] = [event.offsetX, event.offsetY].map((offset) => (2 * offset) / stick.clientWidth - 1);
    const length = Math.max(Math.hypot(x, y), 1);
    lean(x / length, -y / length);
  };
}
