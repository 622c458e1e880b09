// The forest page: its state, and what each change of it sets going.

import { watchDevice } from '../shared/device.js';
import { byId } from '../shared/dom.js';
import { showError, showNotice, withProgress } from '../shared/messages.js';
import { addressOf } from './address.js';
import { Loop } from './loop.js';
import { Models } from './models.js';
import { mark } from './marks.js';
import { bindInputs, showInputs } from './panel.js';
import { Navigation } from './navigation.js';
import { grouped } from './readout.js';
import { Resolution } from './resolution.js';
import { Forest } from './scene.js';
import { HORIZON_FROM, tierBelow, tierFor, TIERS } from './tiers.js';

/** @import { Birnam } from 'birnam' */
/** @import { State } from './address.js' */

/** Browsers refuse to rewrite the address as often as a slider moves. */
const ADDRESS_MS = 300;
/** Bakes wait this long for the first trees to be drawn. A hidden page draws none. */
const FIRST_FRAME_MS = 200;
/** This many kinds of tree are planted while a model's download has stalled. */
const WAITING_VARIANTS = 3;
/** The settings that a tier decides unless the visitor does, with their labels. */
const TIER_SETTINGS = /** @type {const} */ ([
  ['variants', 'Kinds of tree'],
  ['shadows', 'Shadows'],
  ['horizon', 'To the horizon'],
  ['undergrowth', 'Undergrowth'],
]);

export class Page {
  #birnam;
  #canvas;
  #state;
  #forest;
  #models;
  #resolution;
  #loop;
  /** The tier that suits the device, which falls if frames stay slow. */
  #autoTier;
  /** @type {Navigation | undefined} There is none until there is ground to stay above. */
  #navigation;
  #planting = { abort: new AbortController(), done: Promise.resolve() };
  /** Working out a sky takes a while, so it is done at most once a frame. */
  #weatherChanged = false;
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
    this.#autoTier = tierFor(navigator, birnam.device);
    const { seed, views, tileSize } = state;
    this.#forest = new Forest(birnam, { seed, bake: { ...(views && { views }), ...(tileSize && { tileSize }) } });
    this.#models = new Models(this.#forest, {
      onChange: () => this.#plant(),
      onRelink: (link) => this.#change(link),
      onLowModels: () => this.#planting.done.then(() => this.#navigation?.visit('glade')),
      onOwnSky: () => this.#change({ sky: '' }),
    });
    this.#resolution = new Resolution(canvas);
    this.#resolution.onTooSlow = () => this.#lowerTier();
    this.#loop = new Loop({
      birnam,
      canvas,
      resolution: this.#resolution,
      advance: (seconds) => this.#advance(seconds),
    });
  }

  get #tierName() {
    return this.#state.tier === 'auto' ? this.#autoTier : this.#state.tier;
  }

  /** The tier, with whatever the visitor has chosen in its place. */
  get #tier() {
    const tier = TIERS[this.#tierName];
    const { variants = tier.variants, undergrowth = tier.undergrowth, shadows = tier.shadows } = this.#state;
    const { horizon = tier.horizon && this.#state.count >= HORIZON_FROM } = this.#state;
    return { ...tier, variants, undergrowth, horizon, shadows };
  }

  /** The state, as the settings show it. */
  get #shown() {
    const { variants, undergrowth, horizon, shadows } = this.#tier;
    return { ...this.#state, variants, undergrowth, horizon, shadows };
  }

  #lowerTier() {
    const below = tierBelow(this.#autoTier);
    if (this.#state.tier !== 'auto' || !below) return;
    const before = this.#tier;
    this.#autoTier = below;
    this.#follow(before);
  }

  /** A device is most often lost for lack of memory or for a long frame, and the same tier would lose it again. */
  #onRecovered() {
    const below = tierBelow(this.#tierName);
    if (below) {
      if (this.#state.tier === 'auto') this.#autoTier = below;
      else this.#state.tier = below;
      showNotice(`The GPU was reset, so the quality is now ${below}. You can raise it under Settings.`);
      this.#change({});
    }
    // The loss may have cut a planting short.
    this.#plant();
  }

  /**
   * Brings the scene and the settings up to date with the state and the tier.
   * @param {typeof TIERS.high} before
   */
  #follow(before, replant = false) {
    /** @param {typeof before} tier */
    const planting = ({ variants, undergrowth, horizon, bake }) =>
      JSON.stringify([variants, undergrowth, horizon, variants > 0 && bake]);
    if (replant || planting(before) !== planting(this.#tier)) this.#plant();
    this.#apply();
    showInputs(this.#shown);
  }

  async start() {
    const [state, forest] = [this.#state, this.#forest];
    /** @param {Partial<State>} changes */
    const change = (changes) => this.#change(changes);
    this.#apply();
    this.#setWeather();
    bindInputs(this.#shown, change);
    byId('share', HTMLElement).onclick = () => this.#share();
    watchDevice(this.#birnam, () => this.#onRecovered());

    const landed = forest.land();
    if (state.sky) this.#models.loadSky(state.sky);
    if (state.model) this.#loadLinked();
    if (!state.model || this.#tier.variants > 0) this.#plant();
    await landed;
    this.#navigation = new Navigation({ forest, canvas: this.#canvas, state, change });
    this.#loop.shown().then(() => mark('land shown'));
    this.#loop.start();
  }

  async #loadLinked() {
    this.#expecting = true;
    document.body.dataset.state = 'planting';
    await this.#models.link(this.#state, () => this.#state.variants === 0 && this.#plant());
    this.#expecting = false;
    this.#plant();
  }

  #setWeather() {
    const { hour, haze, wind } = this.#state;
    this.#birnam.setEnvironment({ hour, haze, wind });
    this.#weatherChanged = false;
  }

  /** @param {number} seconds */
  #advance(seconds) {
    if (this.#weatherChanged) this.#setWeather();
    this.#birnam.setTime((this.#seconds += seconds));
    this.#navigation?.update(seconds);
    return !this.#forest.replanting;
  }

  /** @param {Partial<State>} changes */
  #change(changes) {
    if (changes.variants === 0 && !this.#forest.hasUserModels) {
      showNotice('Add a model first: drop a glTF file on the page.');
      return showInputs(this.#shown);
    }
    const before = this.#tier;
    Object.assign(this.#state, changes);
    if (changes.tier) this.#resetToTier();
    /** @param {(keyof State)[]} names */
    const touches = (...names) => names.some((name) => name in changes);
    if (touches('hour')) {
      // A panorama has a time of its own.
      this.#state.sky = '';
      this.#birnam.setEnvironment({ sky: 'clear' });
    }
    this.#weatherChanged ||= touches('hour', 'haze', 'wind');
    if (touches('mode')) this.#navigation?.applyMode();
    this.#follow(before, touches('count', 'season'));
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(() => history.replaceState(null, '', addressOf(this.#state)), ADDRESS_MS);
  }

  /** Choosing a tier resets the settings that it decides, except a choice of only the visitor's own models. */
  #resetToTier() {
    const [state, chosen] = [this.#state, { ...this.#state }];
    const variants = state.variants === 0 ? 0 : this.#usualVariants(state.tier);
    Object.assign(state, { undergrowth: undefined, horizon: undefined, shadows: undefined, variants });
    const changed = TIER_SETTINGS.filter(([name]) => chosen[name] !== undefined && chosen[name] !== this.#tier[name]);
    if (changed.length > 0) showNotice(`That quality also changed: ${changed.map(([, label]) => label).join(', ')}.`);
  }

  /**
   * Leaves the variants to a tier. An address with a model must spell them out, since it would otherwise mean none.
   * @param {State['tier']} tier
   */
  #usualVariants(tier) {
    return this.#state.model ? TIERS[tier === 'auto' ? this.#autoTier : tier].variants : undefined;
  }

  #apply() {
    const { shading, representation, scale, mode } = this.#state;
    this.#resolution.fixed = scale || undefined;
    this.#resolution.megapixels = this.#tier.megapixels;
    this.#loop.tier = `${this.#tierName}${this.#state.tier === 'auto' ? ' (automatic)' : ''}`;
    Object.assign(document.body.dataset, { mode, shading });
    try {
      this.#birnam.configure({ shading, representation });
      this.#birnam.setEnvironment({ shadows: this.#tier.shadows });
    } catch (error) {
      showError(error);
    }
  }

  /** Cancels the planting under way, and starts one from the state as it is now. */
  #plant() {
    const [state, forest, before] = [this.#state, this.#forest, this.#planting];
    const isBare = state.variants === 0 && !forest.hasUserModels;
    if (isBare && !this.#expecting) return this.#change({ variants: this.#usualVariants(state.tier) });
    before.abort.abort();
    const abort = new AbortController();
    const { signal } = abort;
    const onPlanted = () => {
      byId('census', HTMLElement).textContent = `${grouped(forest.count)} ${forest.count === 1 ? 'tree' : 'trees'}`;
      this.#models.list();
      this.#navigation?.refresh();
      const shown = this.#loop.shown().then(() => mark('trees shown'));
      return Promise.race([shown, new Promise((resolve) => setTimeout(resolve, FIRST_FRAME_MS))]);
    };
    const plant = async () => {
      signal.throwIfAborted();
      const tier = { ...this.#tier, ...(isBare && { variants: WAITING_VARIANTS }) };
      this.#loop.busy = true;
      const label = tier.variants > 0 ? 'Growing and baking trees' : 'Planting';
      await withProgress(label, ({ onProgress }) =>
        forest.plant({ count: state.count, season: state.season, tier, onPlanted, signal, onProgress }),
      );
    };
    const finish = async () => {
      await this.#loop.shown();
      if (signal.aborted || this.#expecting) return;
      mark('complete');
      // That stores the bakes. A lost device or a failed detail has a report of its own.
      await this.#birnam.settled().catch(() => {});
      if (!signal.aborted && !this.#expecting) document.body.dataset.state = 'ready';
    };
    const settle = () => {
      this.#loop.busy = false;
      finish();
    };
    document.body.dataset.state = 'planting';
    this.#planting = { abort, done: before.done.then(plant).catch(showError).then(settle) };
  }

  async #share() {
    this.#navigation?.record();
    try {
      await navigator.clipboard.writeText(addressOf(this.#state));
      showNotice('Copied a link to this view. Files from your computer are not in it.');
    } catch {
      showNotice('The address bar holds a link to this view.');
    }
  }
}
