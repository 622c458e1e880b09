// The forest page: its state, and what each change of it sets going.

import { addressOf } from './address.js';
import { byId } from './dom.js';
import { listenForFiles, sortFiles } from './files.js';
import { Loop } from './loop.js';
import { bindInputs, showInputs } from './panel.js';
import { Pilot } from './pilot.js';
import { grouped } from './readout.js';
import { Resolution } from './resolution.js';
import { bindSaving, isSavedAsset } from './saving.js';
import { Forest, VARIANTS } from './scene.js';
import { complain, tell, withProgress } from './status.js';

/** @import { Asset, Birnam, Source } from 'birnam' */
/** @import { State } from './address.js' */

/** Browsers refuse to rewrite the address as often as a slider moves. */
const ADDRESS_MS = 300;

export class Page {
  #birnam;
  #canvas;
  #state;
  #forest;
  #resolution;
  #loop;
  /** @type {Pilot | undefined} There is none until there is ground to stay above. */
  #pilot;
  #planting = { abort: new AbortController(), done: Promise.resolve() };
  /** Working out a sky takes a while, so it is done at most once a frame. */
  #weatherChanged = true;
  #seconds = 0;
  /** @type {{ name: string, asset: Asset }[]} What the menu of assets lists. */
  #listed = [];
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
    listenForFiles((files) => this.#take(files));
    bindSaving(() => this.#listed[byId('asset', HTMLSelectElement).selectedIndex] ?? { name: '', asset: undefined });
    byId('share', HTMLElement).onclick = () => this.#share();
    this.#birnam.addEventListener('statechange', () => this.#onDevice());

    const landed = forest.land();
    if (state.sky) this.#loadSky(state.sky);
    const invited = state.model ? this.#invite(state.model, 'the model') : Promise.resolve();
    invited.then(() => this.#plant());
    await landed;
    this.#pilot = new Pilot({ forest, canvas: this.#canvas, state, change });
    this.#loop.start();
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
    if (state.variants === 0 && !forest.hasGuests) return this.#change({ variants: VARIANTS.usual });
    before.abort.abort();
    const abort = new AbortController();
    const { signal } = abort;
    const onPlanted = () => {
      byId('census', HTMLElement).textContent = `${grouped(forest.count)} ${forest.count === 1 ? 'tree' : 'trees'}`;
      this.#listed = forest.assets;
      byId('asset', HTMLSelectElement).replaceChildren(...this.#listed.map(({ name }) => new Option(name)));
      this.#pilot?.refresh();
      this.#loop.shown().then(() => performance.mark('trees shown'));
    };
    const plant = async () => {
      const { count, variants, undergrowth } = state;
      this.#loop.busy = true;
      const label = variants > 0 ? 'Growing and baking trees' : 'Planting';
      await withProgress(label, (onProgress) =>
        forest.plant({ count, variants, undergrowth, onPlanted, signal, onProgress }),
      );
    };
    const settle = () => {
      this.#loop.busy = false;
      this.#loop.shown().then(() => signal.aborted || (document.body.dataset.state = 'ready'));
    };
    document.body.dataset.state = 'planting';
    this.#planting = { abort, done: before.done.then(plant).catch(complain).then(settle) };
  }

  /** @param {File[]} files */
  async #take(files) {
    const { sky, models } = sortFiles(files);
    if (sky) this.#loadSky(sky);
    const nameOf = (/** @type {File[]} */ own) => (own.find((file) => /\.gl(b|tf)$/i.test(file.name)) ?? own[0]).name;
    const joined = await Promise.all(models.map((own) => this.#invite(own, nameOf(own))));
    if (joined.includes(true)) this.#plant();
  }

  /**
   * Tells whether the model is ready to join the forest.
   * @param {Source} source
   * @param {string} name
   */
  async #invite(source, name) {
    try {
      await withProgress(`Loading ${name}`, async (report) => {
        if (await isSavedAsset(source)) {
          return this.#forest.welcome(await this.#birnam.loadAsset(source, { onProgress: report }), name);
        }
        const model = await this.#birnam.loadModel(source, { onProgress: (done) => report(done / 2) });
        model.warnings.slice(0, 3).forEach(tell);
        await this.#forest
          .invite(model, { onProgress: (done) => report((1 + done) / 2) }, name)
          .finally(() => model.dispose());
      });
      return true;
    } catch (error) {
      complain(error);
      return false;
    }
  }

  /** @param {Source} source */
  #loadSky(source) {
    withProgress('Loading the sky', (onProgress) => this.#birnam.loadSky(source, { onProgress })).catch(complain);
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

  #onDevice() {
    if (this.#birnam.state === 'lost') return tell('The graphics device was reset. Restoring the forest…');
    // The loss may have cut a planting short.
    this.#plant();
  }
}
