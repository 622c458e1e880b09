// What the controls and the pointer do.

import { filesFromDrop } from 'birnam';
import { Stroke } from './brush.js';
import { History } from './history.js';
import { heightAt } from './land.js';
import { download, element, elements, onFiles, say, sayFailure } from './page.js';
import { Palette } from './palette.js';
import { openProject, saveProject } from './project.js';
import { Selection } from './selection.js';

/** @import { Source } from './palette.js' */
/** @import { Stage } from './stage.js' */

/** A press that travels farther than this many pixels is a drag, and selects nothing. */
const CLICK_SLOP = 4;

export class Editor {
  #stage;
  #birnam;
  #history;
  #selection;
  #palette;
  #tool = '';
  /** @type {Stroke | undefined} */
  #stroke;
  /** @type {PointerEvent | undefined} The press that may turn out to be a click. */
  #press;
  #queue = Promise.resolve();
  #jobs = 0;

  /** @param {Stage} stage */
  constructor(stage) {
    this.#stage = stage;
    this.#birnam = stage.impostors.birnam;
    this.#history = new History(this.#birnam);
    this.#selection = new Selection(stage, this.#history);
    this.#palette = new Palette(this.#birnam, element('#palette'));
    this.#history.onChange = this.#selection.onChange = () => this.#refresh();
    this.#bindControls();
    this.#bindPointer();
    this.#setTool(element('[name=tool]:checked').value);
  }

  /**
   * Runs jobs one after another, and keeps the pointer from editing meanwhile. A failure goes to the status line.
   * @param {() => unknown} job
   */
  run(job) {
    if (this.#stroke || this.#selection.gizmo.dragging) return;
    this.#setJobs(this.#jobs + 1);
    this.#queue = this.#queue
      .then(job)
      .then(() => say(''), sayFailure)
      .then(() => this.#refresh());
    this.#queue = this.#queue.catch(sayFailure).then(() => this.#setJobs(this.#jobs - 1));
  }

  /** Woods on the hills, around a meadow to paint on. */
  async plantWoods() {
    /** @type {[string, number][]} */
    const specimens = [
      ['spruce', 0],
      ['oak', 0],
      ['birch', 3],
    ];
    await this.#add(specimens.map(([species, seed]) => [species, { species, seed }]));
    const birnam = this.#birnam;
    const rules = [{ weight: 3, patchiness: 0.7 }, { weight: 2, patchiness: 0.6 }, { patchiness: 0.6 }];
    await birnam.scatter({
      assets: this.#palette.chosen,
      rules,
      count: 50_000,
      spacing: 8,
      scale: [0.6, 1.1],
      clearings: 0.3,
      tint: 0.3,
    });
    birnam.remove(birnam.query({ center: [15, 0, 55], radius: 62 }));
    for (const {
      ids,
      transforms: { positions },
    } of birnam.read()) {
      ids.forEach((_, i) => (positions[3 * i + 1] = heightAt(positions[3 * i], positions[3 * i + 2])));
      birnam.update(ids, { positions });
    }
  }

  /** @param {number} jobs */
  #setJobs(jobs) {
    this.#jobs = jobs;
    this.#selection.gizmo.enabled = jobs === 0;
    document.body.ariaBusy = String(jobs > 0);
  }

  /** @param {[string, Source][]} sources */
  async #add(sources) {
    const entries = [];
    for (const [name, source] of sources) {
      say(`Baking ${name}…`);
      entries.push(
        await this.#palette.bake(name, source, {
          onProgress: (done) => say(`Baking ${name}… ${Math.round(100 * done)}%`),
        }),
      );
    }
    await this.#palette.show(entries);
  }

  /** @param {File[]} files Several whole models, one with its parts, or a landscape. */
  #take(files) {
    if (files.length === 1 && files[0].name.endsWith('.landscape')) return this.#open(files[0]);
    const models = files.filter(({ name }) => /\.(glb|gltf|zip)$/i.test(name));
    const parts = files.filter((file) => !models.includes(file));
    for (const model of models.length > 0 ? models : parts.splice(0, 1)) {
      this.run(() => this.#add([[model.name.replace(/^.*\/|\.\w+$/g, ''), { files: [model, ...parts] }]]));
    }
  }

  /** @param {File} file */
  #open(file) {
    if (this.#history.unsaved && !confirm('Open it, and lose the changes that are not saved?')) return;
    this.run(async () => {
      this.#selection.set([]);
      const entries = await openProject(this.#birnam, this.#palette, file, (name) => say(`Opening ${name}…`));
      this.#history.clear();
      await this.#palette.show(entries);
    });
  }

  #bindControls() {
    const [history, selection] = [this.#history, this.#selection];
    const deselect = () => selection.set([]);
    const jobs = {
      undo: () => (deselect(), history.undo()),
      redo: () => (deselect(), history.redo()),
      deselect,
      delete: () => selection.remove(),
      save: async () => {
        download(await saveProject(this.#birnam, this.#palette), 'birnam.landscape');
        history.markSaved();
      },
    };
    for (const [id, job] of Object.entries(jobs)) element(`#${id}`).addEventListener('click', () => this.run(job));
    element('#open').addEventListener('click', () => element('#project').click());
    element('#import').addEventListener('click', () => element('#models').click());
    onFiles('#project', ([file]) => this.#open(file));
    onFiles('#models', (files) => this.#take(files));
    addEventListener('dragover', (event) => event.preventDefault());
    addEventListener('drop', (event) => {
      event.preventDefault();
      if (event.dataTransfer) filesFromDrop(event.dataTransfer).then((files) => this.#take(files), sayFailure);
    });
    addEventListener('beforeunload', (event) => history.unsaved && event.preventDefault());

    element('#species').addEventListener('change', () => {
      const species = element('#species').value;
      element('#species').value = '';
      element('#species').blur();
      this.run(() =>
        this.#add([[species, { species, seed: this.#palette.entries.filter(({ name }) => name === species).length }]]),
      );
    });
    for (const radio of elements('[name=tool]')) radio.addEventListener('change', () => this.#setTool(radio.value));
    for (const radio of elements('[name=mode]')) {
      radio.addEventListener('change', () =>
        selection.gizmo.setMode(/** @type {'translate' | 'rotate' | 'scale'} */ (radio.value)),
      );
    }
  }

  /** @param {string} tool */
  #setTool(tool) {
    this.#tool = document.body.dataset.tool = tool;
    this.#stage.setLeftOrbits(tool === 'select');
    this.#stage.land.showBrush(undefined);
    this.run(() => this.#selection.set([]));
  }

  #bindPointer() {
    const canvas = this.#stage.renderer.domElement;
    canvas.addEventListener('pointerdown', (event) => {
      // A second finger means the camera.
      this.#endStroke();
      this.#press = undefined;
      if (event.button !== 0 || !event.isPrimary) return;
      if (this.#tool !== 'select') this.#startStroke(event);
      else if (!this.#selection.gizmo.dragging) this.#press = event;
    });
    canvas.addEventListener('pointermove', (event) => this.#brush(event));
    canvas.addEventListener('pointercancel', () => this.#endStroke());
    canvas.addEventListener('pointerleave', () => this.#brush());
    canvas.addEventListener('pointerup', (event) => {
      this.#endStroke();
      const press = this.#press;
      if (press && Math.hypot(event.x - press.x, event.y - press.y) <= CLICK_SLOP)
        this.run(() => this.#selection.click(press));
    });
  }

  /** @param {PointerEvent} event */
  #startStroke(event) {
    const [assets, erases] = [this.#palette.chosen, this.#tool === 'erase'];
    if (this.#jobs > 0) return;
    if (!erases && assets.length === 0) return say('Tick, grow or import something to paint with.', true);
    say('');
    const [radius, spacing, size] = ['#radius', '#spacing', '#size'].map((slider) => element(slider).valueAsNumber);
    this.#stroke = new Stroke(this.#birnam, { assets, radius, spacing, size }, erases);
    this.#brush(event);
  }

  /** @param {PointerEvent} [event] */
  #brush(event) {
    if (this.#tool === 'select') return;
    const point = event && this.#stage.groundUnder(event);
    this.#stage.land.showBrush(point, element('#radius').valueAsNumber);
    this.#stage.redraw();
    try {
      if (point) this.#stroke?.moveTo(point);
    } catch (error) {
      sayFailure(error);
      this.#endStroke();
    }
  }

  #endStroke() {
    if (this.#stroke) this.#history.record(this.#stroke.step);
    this.#stroke = undefined;
  }

  #refresh() {
    const { size } = this.#selection;
    element('#undo').disabled = !this.#history.canUndo;
    element('#redo').disabled = !this.#history.canRedo;
    element('#deselect').disabled = element('#delete').disabled = size === 0;
    element('#selected').textContent = `${size || 'Nothing'} selected`;
    const count = this.#palette.entries.reduce((sum, { asset }) => sum + asset.info.instances, 0);
    element('#count').textContent = `${count.toLocaleString('en')} planted`;
    this.#stage.redraw();
  }
}
