// The forest page: its state, and what each change of it sets going.

import { watchDevice } from '../shared/device.js';
import { byId } from '../shared/dom.js';
import { complain, tell, withProgress } from '../shared/messages.js';
import { addressOf } from './address.js';
import { Loop } from './loop.js';
import { Models } from './models.js';
import { bindInputs, showInputs } from './panel.js';
import { Pilot } from './pilot.js';
import { grouped } from './readout.js';
import { Resolution } from './resolution.js';
import { Forest, VARIANTS } from './scene.js';

/** @import { Birnam } from 'birnam' */
/** @import { State } from './address.js' */

/** Browsers refuse to rewrite the address as often as a slider moves. */
const ADDRESS_MS = 300;
/** So many kinds of tree stand in for a model whose download has stalled. */
const WAITING_VARIANTS = 3;

export class Page {
  #birnam;
  #canvas;
  #state;
  #forest;
  #models;
  #resolution;
  #loop;
  /** @type {Pilot | undefined} There is none until there is ground to stay above. */
  #pilot;
  #planting = { abort: new AbortController(), done: Promise.resolve() };
  /** Working out a sky takes a while, so it is done at most once a frame. */
  #weatherChanged = true;
  #seconds = 0;
  /** Whether the address's model is on its way. */
  #expecting = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #addressTimer;

  /**
   * @param {Birnam} birnam
   * @param {HTMLCanvasElement} canvas
   * @param {State} state
   */
  constructor(birnam, canvas, state) {
    this.#birnam = birnam;
    this.#canvas = canvas;
    this.#state = state;
    const { seed, views, tileSize } = state;
    this.#forest = new Forest(birnam, { seed, bake: { ...(views && { views }), ...(tileSize && { tileSize }) } });
    this.#models = new Models(this.#forest, {
      onChange: () => this.#plant(),
      onUnlinked: () => this.#change({ model: '' }),
      onLowOnes: () => this.#planting.done.then(() => this.#pilot?.visit('glade')),
      onOwnSky: () => this.#change({ sky: '' }),
    });
    this.#resolution = new Resolution(canvas);
    this.#loop = new Loop({
      birnam,
      canvas,
      resolution: this.#resolution,
      advance: (seconds) => this.#advance(seconds),
    });
  }

  async start() {
    const [state, forest] = [this.#state, this.#forest];
    /** @param {Partial<State>} changes */
    const change = (changes) => this.#change(changes);
    this.#apply();
    bindInputs(state, change);
    byId('share', HTMLElement).onclick = () => this.#share();
    // The loss may have cut a planting short.
    watchDevice(this.#birnam, () => this.#plant());

    const landed = forest.land();
    if (state.sky) this.#models.loadSky(state.sky);
    if (state.model) this.#expect(state.model);
    if (!state.model || state.variants > 0) this.#plant();
    await landed;
    this.#pilot = new Pilot({ forest, canvas: this.#canvas, state, change });
    this.#loop.start();
  }

  /** @param {string} address */
  async #expect(address) {
    this.#expecting = true;
    document.body.dataset.state = 'planting';
    await this.#models.link(address, () => this.#state.variants === 0 && this.#plant());
    this.#expecting = false;
    this.#plant();
  }

  /** @param {number} seconds */
  #advance(seconds) {
    if (this.#weatherChanged) {
      const { hour, haze, wind, shadows } = this.#state;
      this.#birnam.setEnvironment({ hour, haze, wind, shadows });
      this.#weatherChanged = false;
    }
    this.#birnam.setTime((this.#seconds += seconds));
    this.#pilot?.update(seconds);
    return !this.#forest.replanting;
  }

  /** @param {Partial<State>} changes */
  #change(changes) {
    if (changes.variants === 0 && !this.#forest.hasGuests) {
      tell('Add a model first: drop a glTF file on the page.');
      return showInputs(this.#state);
    }
    Object.assign(this.#state, changes);
    /** @param {(keyof State)[]} names */
    const touches = (...names) => names.some((name) => name in changes);
    if (touches('hour')) {
      // A panorama has a time of its own.
      this.#state.sky = '';
      this.#birnam.setEnvironment({ sky: 'clear' });
    }
    this.#weatherChanged ||= touches('hour', 'haze', 'wind', 'shadows');
    if (touches('mode')) this.#pilot?.applyMode();
    if (touches('count', 'variants', 'undergrowth')) this.#plant();
    this.#apply();
    showInputs(this.#state);
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(() => history.replaceState(null, '', addressOf(this.#state)), ADDRESS_MS);
  }

  #apply() {
    const { shading, representation, scale, mode } = this.#state;
    this.#resolution.fixed = scale || undefined;
    Object.assign(document.body.dataset, { mode, shading });
    try {
      this.#birnam.configure({ shading, representation });
    } catch (error) {
      complain(error);
    }
  }

  /** Cancels the planting under way, and starts one from the state as it is now. */
  #plant() {
    const [state, forest, before] = [this.#state, this.#forest, this.#planting];
    const isBare = state.variants === 0 && !forest.hasGuests;
    if (isBare && !this.#expecting) return this.#change({ variants: VARIANTS.usual });
    before.abort.abort();
    const abort = new AbortController();
    const { signal } = abort;
    const onPlanted = () => {
      byId('census', HTMLElement).textContent = `${grouped(forest.count)} ${forest.count === 1 ? 'tree' : 'trees'}`;
      this.#models.list();
      this.#pilot?.refresh();
      this.#loop.shown().then(() => performance.mark('trees shown'));
    };
    const plant = async () => {
      signal.throwIfAborted();
      const { count, undergrowth } = state;
      const variants = isBare ? WAITING_VARIANTS : state.variants;
      this.#loop.busy = true;
      const label = variants > 0 ? 'Growing and baking trees' : 'Planting';
      await withProgress(label, ({ onProgress }) =>
        forest.plant({ count, variants, undergrowth, onPlanted, signal, onProgress }),
      );
    };
    const settle = () => {
      this.#loop.busy = false;
      this.#loop.shown().then(() => signal.aborted || this.#expecting || (document.body.dataset.state = 'ready'));
    };
    document.body.dataset.state = 'planting';
    this.#planting = { abort, done: before.done.then(plant).catch(complain).then(settle) };
  }

  async #share() {
    this.#pilot?.record();
    try {
      await navigator.clipboard.writeText(addressOf(this.#state));
      tell('Copied a link to this view. Files from your computer are not in it.');
    } catch {
      tell('The address bar holds a link to this view.');
    }
  }
}
