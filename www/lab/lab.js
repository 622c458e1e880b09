// The lab: its state, and what each change of it sets going. Nothing is drawn unless something has changed.

import { watchDevice } from '../shared/device.js';
import { byId } from '../shared/dom.js';
import { listenForFiles } from '../shared/files.js';
import { fileNameOf, itemsAt, itemsOf } from '../shared/items.js';
import { complain, messageOf, tell, wasCancelled, withProgress } from '../shared/messages.js';
import { Pacer } from '../shared/pacer.js';
import { bindSaving } from '../shared/saving.js';
import { bindInputs, bindOrbit, showInputs } from './inputs.js';
import { drawMaps, markEye } from './maps.js';
import { METRICS } from './metrics.js';
import { Panels } from './panels.js';
import { drawPlot } from './plot.js';
import { clearResults, race } from './race.js';
import { inFormUnits } from './recipe.js';
import { Sheet } from './sheet.js';
import { disposeSpecimens, growSpecimen, loadSpecimens, showSpecimens } from './specimens.js';
import { addressOf, readState, SLOTS, within } from './state.js';
import { Study } from './study.js';

/** @import { Birnam, Measurement } from 'birnam' */
/** @import { Specimen } from './specimens.js' */
/** @import { Change, Slot, State } from './state.js' */

/** Browsers refuse to rewrite the address as often as a slider moves. */
const ADDRESS_MS = 300;
const SPIN_DEGREES_A_MS = 0.015;

export class Lab {
  #birnam;
  #state;
  #panels;
  #sheet = new Sheet();
  #pacer = new Pacer();
  /** @type {Specimen[]} */
  #specimens = [];
  /** What A held before a saved asset took its place. */
  #displaced = readState('').a;
  /** @type {Study | undefined} */
  #study;
  /** @type {AbortController | undefined} */
  #loading;
  /** @type {AbortController | undefined} */
  #racing;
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
      this.#load({ model: '' }, async (abort) => loadSpecimens(this.#birnam, await itemsOf(files), abort)),
    );
    const address = byId('address', HTMLInputElement);
    address.value = this.#state.model;
    byId('source', HTMLFormElement).onsubmit = (event) => event.preventDefault();
    address.onkeydown = ({ key }) => void (key === 'Enter' && this.#loadFrom(address.value.trim()));
    bindSaving(() => this.#toSave());
    byId('run', HTMLElement).onclick = () => (this.#racing ? this.#racing.abort() : this.#race());
    new ResizeObserver(() => this.#redraw()).observe(this.#panels.frames[0]);
    watchDevice(this.#birnam, () => this.#onRecovered());
    this.#chart();
    this.#loadFrom(this.#state.model);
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
    if (touches(...SLOTS, 'directions', 'below')) this.#study?.update(this.#state);
    if (touches(...SLOTS, 'directions', 'below', 'size', 'metric')) this.#chart();
    this.#redraw();
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(() => history.replaceState(null, '', addressOf(this.#state)), ADDRESS_MS);
  };

  /** @param {string} model An address. Without one, it grows the state's species. */
  #loadFrom(model) {
    const birnam = this.#birnam;
    if (!model) return this.#load({ model, grown: true }, (abort) => growSpecimen(birnam, this.#state, abort));
    return this.#load({ model }, async (abort) => {
      const items = await withProgress(`Loading ${fileNameOf(model)}`, ({ signal }) => itemsAt(model, signal), abort);
      return loadSpecimens(birnam, items, abort);
    });
  }

  /**
   * The models on show, and the address, stay until the next are ready, and for good if that fails.
   * @param {{ model: string, grown?: boolean }} origin
   * @param {(abort: AbortController) => Promise<Specimen[]>} load
   */
  async #load({ model, grown }, load) {
    this.#loading?.abort();
    const abort = (this.#loading = new AbortController());
    this.#report();
    const specimens = await load(abort).catch((error) => (complain(error), []));
    if (this.#loading !== abort) return disposeSpecimens(specimens);
    this.#loading = undefined;
    if (specimens.length > 0) {
      this.#examine(specimens[0]);
      disposeSpecimens(this.#specimens);
      this.#specimens = specimens;
      showSpecimens(specimens, (specimen) => this.#examine(specimen));
      this.#change({ model });
      byId('address', HTMLInputElement).value = model;
      showInputs({ species: grown ? this.#state.species : '' });
    }
    this.#refresh();
  }

  /** @param {Specimen} specimen */
  #examine(specimen) {
    this.#racing?.abort();
    clearResults();
    this.#study?.dispose();
    this.#study = new Study(this.#birnam, specimen, (what) => (what === 'result' ? this.#refresh() : this.#describe()));
    const state = this.#state;
    /** @type {Partial<State>} */
    const recipes = {};
    if (!specimen.saved) {
      for (const slot of SLOTS) if (state[slot] === 'saved') recipes[slot] = slot === 'a' ? this.#displaced : '';
    } else if (!SLOTS.some((slot) => state[slot] === 'saved')) {
      [this.#displaced, recipes.a] = [state.a, 'saved'];
    }
    for (const slot of SLOTS) if (recipes[slot] !== undefined) this.#panels.showRecipe(slot, recipes[slot]);
    this.#change(recipes);
    this.#study.update(state);
    this.#refresh();
  }

  /** The impostor whose atlas is shown, as its form describes it. */
  async #toSave() {
    const [study, slot] = [this.#study, this.#state.inspect];
    const { asset } = (await study?.settled(slot)) ?? {};
    return study && asset && { name: `${study.specimen.name}-${slot}-${asset.info.technique}`, asset };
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
    const [state, study] = [this.#state, this.#study];
    if (study && !this.#racing && this.#birnam.state === 'ready') {
      if (state.spin) {
        state.azimuth = within(
          'azimuth',
          state.azimuth + SPIN_DEGREES_A_MS * Math.min(performance.now() - askedAt, 200),
        );
        this.#redraw();
      }
      await this.#pacer.track(this.#draw(study).catch((error) => study === this.#study && complain(error)));
    }
    this.#drawings--;
    this.#report();
  }

  /** @param {Study} study */
  async #draw(study) {
    const state = this.#state;
    this.#describe();
    markEye(state);
    const [levels] = await Promise.all([
      this.#sheet.draw(study.entries[state.inspect].asset, state),
      this.#panels.draw(this.#birnam, study, state),
    ]);
    if (!levels) return;
    byId('level', HTMLInputElement).max = `${levels - 1}`;
    if (state.level >= levels) this.#change({ level: levels - 1 });
  }

  #report() {
    const busy = this.#loading || this.#racing || this.#drawings > 0 || this.#study?.busy;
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
    await race({ specimen: study.specimen, device: this.#birnam.device, signal }, this.#state).catch(
      (error) => wasCancelled(error) || complain(inFormUnits(messageOf(error))),
    );
    button.textContent = 'Run';
    this.#racing = undefined;
    this.#redraw();
  }

  #onRecovered() {
    if (!this.#study) return void this.#loadFrom(this.#state.model);
    this.#study.forgive();
    this.#study.update(this.#state);
    this.#refresh();
  }
}
