// The lab: its state, and what each change of it sets going. Nothing is drawn unless something has changed.

import { watchDevice } from '../shared/device.js';
import { byId } from '../shared/dom.js';
import { listenForFiles } from '../shared/files.js';
import { fileNameOf, itemsAt, itemsOf } from '../shared/items.js';
import { showError, showNotice, wasCancelled, withProgress } from '../shared/messages.js';
import { Pacer } from '../shared/pacer.js';
import { bindSaving } from '../shared/saving.js';
import { bindInputs, bindOrbit, showInputs } from './inputs.js';
import { drawMaps, markEye } from './maps.js';
import { METRICS } from './metrics.js';
import { Panels } from './panels.js';
import { drawPlot } from './plot.js';
import { benchmark, clearResults } from './benchmark-panel.js';
import { inFormUnits } from './recipe.js';
import { AtlasPanel } from './atlas-panel.js';
import { disposeSubjects, growSubject, loadSubjects, showSubjects } from './sources.js';
import { addressOf, readState, SLOTS, within } from './state.js';
import { Comparison } from './comparison.js';

/** @import { Birnam, Measurement } from 'birnam' */
/** @import { Subject } from './sources.js' */
/** @import { Change, Slot, State } from './state.js' */

/** Browsers refuse to rewrite the address as often as a slider moves. */
const ADDRESS_MS = 300;
const SPIN_DEGREES_PER_MS = 0.015;

export class Lab {
  #birnam;
  #state;
  #panels;
  #atlasPanel = new AtlasPanel();
  #pacer = new Pacer();
  /** @type {Subject[]} */
  #subjects = [];
  /** What A held before a saved asset took its place. */
  #recipeBeforeSaved = readState('').a;
  /** @type {Comparison | undefined} */
  #comparison;
  /** @type {AbortController | undefined} */
  #loading;
  /** @type {AbortController | undefined} */
  #benchmarking;
  /** Those asked for and those under way. */
  #drawings = 0;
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
      this.#load({ model: '' }, async (abort) => loadSubjects(this.#birnam, await itemsOf(files), abort)),
    );
    const address = byId('address', HTMLInputElement);
    address.value = this.#state.model;
    byId('source', HTMLFormElement).onsubmit = (event) => event.preventDefault();
    address.onkeydown = ({ key }) =>
      void (key === 'Enter' && address.value.trim() && this.#loadFrom(address.value.trim()));
    bindSaving(() => this.#toSave());
    byId('run', HTMLElement).onclick = () => (this.#benchmarking ? this.#benchmarking.abort() : this.#benchmark());
    new ResizeObserver(() => this.#redraw()).observe(this.#panels.frames[0]);
    watchDevice(this.#birnam, () => this.#onRecovered());
    this.#chart();
    this.#loadFrom(this.#state.model, this.#state.part);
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
    Object.assign(this.#state, changes);
    showInputs(changes);
    if (touches('species', 'seed')) this.#loadFrom('');
    if (touches('contender', 'count', 'below', this.#state.contender)) this.#dropBenchmark();
    if (touches(...SLOTS, 'directions', 'below')) this.#comparison?.update(this.#state);
    if (touches(...SLOTS, 'directions', 'below', 'size', 'metric')) this.#chart();
    this.#redraw();
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(() => history.replaceState(null, '', addressOf(this.#state)), ADDRESS_MS);
  };

  /** @param {string} model An address. Without one, it grows the state's species. */
  #loadFrom(model, part = 0) {
    const birnam = this.#birnam;
    if (!model) return this.#load({ model, grown: true }, (abort) => growSubject(birnam, this.#state, abort));
    return this.#load({ model, part }, async (abort) => {
      const items = await withProgress(`Loading ${fileNameOf(model)}`, ({ signal }) => itemsAt(model, signal), abort);
      return loadSubjects(birnam, items, abort);
    });
  }

  /**
   * The models on show, and the address, stay until the next are ready, and for good if that fails.
   * @param {{ model: string, part?: number, grown?: boolean }} origin
   * @param {(abort: AbortController) => Promise<Subject[]>} load
   */
  async #load({ model, part = 0, grown }, load) {
    this.#loading?.abort();
    const abort = (this.#loading = new AbortController());
    this.#report();
    const subjects = await load(abort).catch((error) => (showError(error), []));
    if (this.#loading !== abort) return disposeSubjects(subjects);
    this.#loading = undefined;
    if (subjects.length > 0) {
      const choose = (/** @type {number} */ index) => {
        this.#compare(subjects[index]);
        this.#change({ model, part: model ? index : 0 });
      };
      const first = part < subjects.length ? part : 0;
      choose(first);
      disposeSubjects(this.#subjects);
      this.#subjects = subjects;
      showSubjects(subjects, first, choose);
      byId('address', HTMLInputElement).value = model;
      showInputs({ species: grown ? this.#state.species : '' });
      // A new seed would replace the opened files with a grown plant.
      byId('seed', HTMLInputElement).disabled = !grown;
    }
    this.#refresh();
  }

  /** Its table describes settings that have changed. */
  #dropBenchmark() {
    this.#benchmarking?.abort();
    clearResults();
  }

  /** @param {Subject} subject */
  #compare(subject) {
    this.#dropBenchmark();
    this.#comparison?.dispose();
    this.#comparison = new Comparison(this.#birnam, subject, (what) =>
      what === 'result' ? this.#refresh() : this.#describe(),
    );
    const state = this.#state;
    /** @type {Partial<State>} */
    const recipes = {};
    if (!subject.saved) {
      for (const slot of SLOTS)
        if (state[slot] === 'saved') recipes[slot] = slot === 'a' ? this.#recipeBeforeSaved : '';
    } else if (!SLOTS.some((slot) => state[slot] === 'saved')) {
      [this.#recipeBeforeSaved, recipes.a] = [state.a, 'saved'];
    }
    for (const slot of SLOTS) if (recipes[slot] !== undefined) this.#panels.showRecipe(slot, recipes[slot]);
    this.#change(recipes);
    this.#comparison.update(state);
    this.#refresh();
  }

  /** The impostor whose atlas is shown, as its form describes it. */
  async #toSave() {
    const [comparison, slot] = [this.#comparison, this.#state.inspect];
    const { asset } = (await comparison?.settled(slot)) ?? {};
    return comparison && asset && { name: `${comparison.subject.name}-${slot}-${asset.info.technique}`, asset };
  }

  #refresh() {
    this.#chart();
    this.#redraw();
  }

  #describe() {
    if (this.#comparison) this.#panels.describe(this.#comparison, this.#state);
  }

  #chart() {
    const { metric, size } = this.#state;
    const results = SLOTS.flatMap((slot) => {
      const measurement = this.#comparison?.entries[slot].measurement;
      return measurement ? [/** @type {[Slot, Measurement]} */ ([slot, measurement])] : [];
    });
    drawPlot(results, METRICS[metric], size, this.#change);
    drawMaps(results, METRICS[metric], size, this.#change);
    markEye(this.#state);
    const discs = 'Each disc shows directions as seen from above, and a click looks from there.';
    byId('metric-note', HTMLElement).textContent = `${METRICS[metric].note} ${discs}`;
  }

  /** A slow GPU skips states rather than fall behind. */
  async #redraw() {
    if (this.#stale) return;
    this.#stale = true;
    this.#drawings++;
    this.#report();
    const askedAt = performance.now();
    do await new Promise(requestAnimationFrame);
    while (!this.#pacer.open);
    this.#stale = false;
    const [state, comparison] = [this.#state, this.#comparison];
    if (comparison && !this.#benchmarking && this.#birnam.state === 'ready') {
      if (state.spin) {
        state.azimuth = within(
          'azimuth',
          state.azimuth + SPIN_DEGREES_PER_MS * Math.min(performance.now() - askedAt, 200),
        );
        this.#redraw();
      }
      await this.#pacer.track(
        this.#draw(comparison).catch((error) => comparison === this.#comparison && showError(error)),
      );
    }
    this.#drawings--;
    this.#report();
  }

  /** @param {Comparison} comparison */
  async #draw(comparison) {
    const state = this.#state;
    this.#describe();
    markEye(state);
    const [levels] = await Promise.all([
      this.#atlasPanel.draw(comparison.entries[state.inspect].asset, state),
      this.#panels.draw(this.#birnam, comparison, state),
    ]);
    if (!levels) return;
    byId('level', HTMLInputElement).max = `${levels - 1}`;
    if (state.level >= levels) this.#change({ level: levels - 1 });
  }

  #report() {
    const busy = this.#loading || this.#benchmarking || this.#drawings > 0 || this.#comparison?.busy;
    document.body.dataset.state = busy ? 'busy' : 'ready';
  }

  /** The lab's own work would spoil the times, so nothing is drawn meanwhile. */
  async #benchmark() {
    const [comparison, button] = [this.#comparison, byId('run', HTMLElement)];
    if (!comparison) return showNotice('There is no model yet.');
    if (comparison.busy) return showNotice('Baking and measuring would spoil the times. Run it once they are done.');
    const { signal } = (this.#benchmarking = new AbortController());
    button.textContent = 'Stop';
    this.#report();
    await benchmark({ subject: comparison.subject, device: this.#birnam.device, signal }, this.#state).catch(
      (error) => wasCancelled(error) || showError(inFormUnits(error)),
    );
    button.textContent = 'Run';
    this.#benchmarking = undefined;
    this.#redraw();
  }

  #onRecovered() {
    if (!this.#comparison) return void this.#loadFrom(this.#state.model, this.#state.part);
    this.#comparison.retryFailed();
    this.#comparison.update(this.#state);
    this.#refresh();
  }
}
