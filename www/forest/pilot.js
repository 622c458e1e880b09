// Where the camera is: at a viewpoint, on its way to one, on the tour, or in the visitor's hands.

import { byId, element } from '../shared/dom.js';
import { readPose, writePose } from './address.js';
import { Controls, isForPage } from './controls.js';
import { Flight } from './flight.js';
import { Rig } from './rig.js';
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

export class Pilot {
  #forest;
  #state;
  #change;
  #rig;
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
    const rig = (this.#rig = new Rig((x, z) => forest.birnam.heightAt(x, z)));
    this.#flight = new Flight(rig);
    this.#controls = new Controls({ canvas, stick: byId('stick', HTMLElement), rig, onSteer: () => this.#steer() });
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
      if (!isForPage(event) || event.repeat) return;
      if (name) this.visit(name);
      else if (event.key.toLowerCase() === 't') this.#toggleTour();
    });

    const shared = readPose(state.camera);
    this.#steered = shared !== undefined;
    rig.mode = state.mode;
    rig.pose = shared ?? forest.viewpoint(state.view);
    this.#showButtons();
  }

  /** Viewpoints depend on where trees stand, so a camera at one, or bound for one, follows it after a planting. */
  refresh() {
    if (this.#steered) return;
    if (this.#flight.moving) this.visit(this.#state.view);
    else this.#rig.pose = this.#forest.viewpoint(this.#state.view);
  }

  /** Takes up `state.mode`. */
  applyMode() {
    const rig = this.#rig;
    if (rig.mode === this.#state.mode) return;
    if (this.#state.mode === 'walk') Object.assign(rig, { pitch: 0, distance: 20 });
    this.#steer();
  }

  /** @param {number} seconds */
  update(seconds) {
    this.#controls.update(seconds);
    this.#flight.update(seconds);
    if (this.#flight.touring && performance.now() > this.#recordedAt + TOUR_RECORD_MS) this.record();
    // On an upright phone the usual angle would leave a slit of a view.
    const fovY = FOV_Y * Math.min(Math.sqrt(Math.max(innerHeight / innerWidth, 1)), 1.4);
    this.#forest.birnam.setCamera({ ...this.#rig.pose, fovY });
  }

  /** Puts the camera as it is now into the state, unless a viewpoint's name says it. */
  record() {
    this.#recordedAt = performance.now();
    this.#change({ camera: this.#steered ? writePose(this.#rig.pose) : '' });
  }

  #steer() {
    // The introduction has done its work, and leaves the view clear.
    document.body.classList.add('exploring');
    this.#flight.stop();
    this.#steered = true;
    this.#rig.mode = this.#state.mode;
    this.#rig.settle();
    this.#showButtons();
    clearTimeout(this.#resting);
    this.#resting = setTimeout(() => this.record(), REST_MS);
  }

  /** @param {string} view */
  visit(view) {
    const pose = this.#forest.viewpoint(view);
    const [x, y, z] = pose.position;
    const aloft = this.#state.mode === 'walk' ? 'orbit' : this.#state.mode;
    const mode = y - this.#forest.birnam.heightAt(x, z) < ON_FOOT_M ? 'walk' : aloft;
    this.#steered = false;
    this.#rig.mode = mode;
    this.#change({ view, mode, camera: '' });
    this.#rig.mode = 'fly';
    this.#flight.glideTo(pose, () => (this.#rig.mode = this.#state.mode));
    this.#showButtons();
  }

  #toggleTour() {
    if (this.#flight.touring) return this.#steer();
    this.#steered = true;
    this.#rig.mode = 'fly';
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
