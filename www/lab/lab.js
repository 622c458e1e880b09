// The lab: its state, and what each change of it sets going. Nothing is drawn unless something has changed.

import { byId } from '../forest/dom.js';
import { listenForFiles } from '../forest/files.js';
import { bindSaving, isSavedAsset } from '../forest/saving.js';
import { complain, tell, withProgress } from '../forest/status.js';
import { bindInputs, bindOrbit, showInputs } from './inputs.js';
import { drawMaps, markEye } from './maps.js';
import { METRICS } from './metrics.js';
import { Panels } from './panels.js';
import { drawPlot } from './plot.js';
import { race } from './race.js';
import { Sheet } from './sheet.js';
import { addressOf, SLOTS, within } from './state.js';
import { Study } from './study.js';

/** @import { Birnam, Measurement, Source } from 'birnam' */
/** @import { Change, Slot, State } from './state.js' */

/** Browsers refuse to rewrite the address as often as a slider moves. */
const ADDRESS_MS = 300;
const SPIN_DEGREES_A_MS = 0.015;
/** The cheapest bake there is. It is only wanted for its mesh. */
const CARRIER = { views: 2, tileSize: 8 };

export class Lab {
  #birnam;
  #state;
  #panels;
  #sheet = new Sheet();
  /** @type {Study | undefined} */
  #study;
  /** @type {AbortController | undefined} */
  #loading;
  /** @type {AbortController | undefined} */
  #racing;
  #drawing = false;
  #stale = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #addressTimer;

  /**
   * @param {Birnam} birnam
   * @param {State} state
   */
  constructor(birnam, state) {
    this.#birnam = birnam;
    this.#state = state;
    this.#panels = new Panels(state, this.#change);
  }

  start() {
    bindInputs(this.#state, this.#change);
    for (const frame of this.#panels.frames) bindOrbit(frame, this.#state, this.#change);
    listenForFiles((files) =>
      this.#load(files, (files.find(({ name }) => /\.gl(b|tf)$/i.test(name)) ?? files[0])?.name),
    );
    bindSaving(() => ({ name: this.#study?.name ?? '', asset: this.#study?.entries[this.#state.inspect].asset }));
    byId('run', HTMLElement).onclick = () => (this.#racing ? this.#racing.abort() : this.#race());
    new ResizeObserver(() => this.#redraw()).observe(this.#panels.frames[0]);
    this.#birnam.addEventListener('statechange', () => this.#onDevice());
    this.#chart();
    this.#loadChosen();
  }

  /** @type {Change} */
  #change = (given) => {
    const fitted = Object.entries(given).map(([name, one]) => [
      name,
      typeof one === 'number' ? within(name, one) : one,
    ]);
    /** @type {Partial<State>} */
    const changes = Object.fromEntries(fitted);
    /** @param {(keyof State)[]} names */
    const touches = (...names) => names.some((name) => name in changes);
    if (touches('species', 'seed')) changes.model = '';
    Object.assign(this.#state, changes);
    showInputs(changes);
    if (touches('model')) this.#loadChosen();
    if (touches(...SLOTS, 'directions', 'below')) this.#study?.update(this.#state);
    if (touches(...SLOTS, 'directions', 'below', 'size', 'metric')) this.#chart();
    this.#redraw();
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(() => history.replaceState(null, '', addressOf(this.#state)), ADDRESS_MS);
  };

  #loadChosen() {
    const { model, species } = this.#state;
    this.#load(
      model || undefined,
      model
        ? model
            .replace(/[?#].*/, '')
            .replace(/.*\//, '')
            .slice(0, 60)
        : `A grown ${species}`,
    );
  }

  /**
   * The model on show stays until the next is ready, and for good if that fails.
   * @param {Source | undefined} source Without one, it grows the state's species.
   * @param {string} name
   */
  async #load(source, name) {
    this.#loading?.abort();
    const [birnam, { species, seed }] = [this.#birnam, this.#state];
    const { signal } = (this.#loading = new AbortController());
    this.#report();
    try {
      const parts = await withProgress(source ? `Loading ${name}` : 'Growing', async (onProgress) => {
        const task = { signal, onProgress };
        const model = await (source ? birnam.loadModel(source, task) : birnam.growTree(species, { seed, ...task }));
        const saved = source && (await isSavedAsset(source)) ? source : undefined;
        return { name, model, saved, carrier: await birnam.bake(model, { ...CARRIER, signal }) };
      });
      if (!parts.saved) parts.model.warnings.slice(0, 3).forEach(tell);
      this.#racing?.abort();
      this.#study?.dispose();
      this.#study = new Study(birnam, parts, (what) => (what === 'result' ? this.#refresh() : this.#describe()));
      if (parts.saved) this.#panels.choose('a', 'saved');
      this.#study.update(this.#state);
      showInputs({ species: source ? '' : species });
    } catch (error) {
      complain(error);
    }
    if (!signal.aborted) this.#loading = undefined;
    this.#refresh();
  }

  #refresh() {
    this.#chart();
    this.#redraw();
  }

  #describe() {
    if (this.#study) this.#panels.describe(this.#study, this.#state);
  }

  #chart() {
    const { metric, size } = this.#state;
    const results = SLOTS.flatMap((slot) => {
      const measurement = this.#study?.entries[slot].measurement;
      return measurement ? [/** @type {[Slot, Measurement]} */ ([slot, measurement])] : [];
    });
    drawPlot(results, METRICS[metric], size, this.#change);
    drawMaps(results, METRICS[metric], size, this.#change);
    markEye(this.#state);
    const discs = 'Each disc shows directions as seen from above, and a click looks from there.';
    byId('metric-note', HTMLElement).textContent = `${METRICS[metric].note} ${discs}`;
  }

  /** One drawing is under way at a time, so a slow GPU skips states rather than fall behind. */
  async #redraw() {
    this.#stale = true;
    if (this.#drawing) return;
    this.#drawing = true;
    this.#report();
    const state = this.#state;
    for (let last; this.#stale && !this.#racing;) {
      const now = await new Promise(requestAnimationFrame);
      if (state.spin)
        state.azimuth = within('azimuth', state.azimuth + SPIN_DEGREES_A_MS * Math.min(now - (last ?? now), 200));
      [last, this.#stale] = [now, state.spin];
      const study = this.#study;
      if (!study || this.#birnam.state !== 'ready') continue;
      this.#describe();
      markEye(state);
      try {
        await Promise.all([
          this.#panels.draw(this.#birnam, study, state),
          this.#sheet.draw(study.entries[state.inspect].asset, state),
        ]);
      } catch (error) {
        this.#stale = false;
        complain(error);
      }
    }
    this.#drawing = false;
    this.#report();
  }

  #report() {
    const busy = this.#loading || this.#racing || this.#drawing || this.#study?.busy;
    document.body.dataset.state = busy ? 'busy' : 'ready';
  }

  /** The lab's own work would spoil the times, so nothing is drawn meanwhile. */
  async #race() {
    const [study, button] = [this.#study, byId('run', HTMLElement)];
    if (!study) return tell('There is no model yet.');
    if (study.busy) return tell('Baking and measuring would spoil the times. Run it once they are done.');
    const { signal } = (this.#racing = new AbortController());
    button.textContent = 'Stop';
    this.#report();
    await race({ model: study.model, device: this.#birnam.device, signal }, this.#state).catch(complain);
    button.textContent = 'Run';
    this.#racing = undefined;
    this.#redraw();
  }

  #onDevice() {
    if (this.#birnam.state === 'lost') return tell('The graphics device was reset. Restoring the lab…');
    if (!this.#study) return this.#loadChosen();
    this.#study.forgive();
    this.#study.update(this.#state);
    this.#refresh();
  }
}
