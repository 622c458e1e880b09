// The editor: its parts, the order in which edits happen, and what the controls do.

import { byId } from '../../www/shared/dom.js';
import { download, listenForFiles } from '../../www/shared/files.js';
import { eachItem, importModels } from '../../www/shared/importing.js';
import { filesOf, itemsOf } from '../../www/shared/items.js';
import { showError, messageOf, showNotice, withProgress } from '../../www/shared/messages.js';
import { sizeOf, spacingFor } from '../../www/shared/sizes.js';
import { inputs, setBrush } from './controls.js';
import { chooseDraft } from './drafts.js';
import { History } from './history.js';
import { Autosave, listDrafts } from './autosave.js';
import { capture, replace } from './landscape.js';
import { Palette } from './palette.js';
import { Pointer } from './pointer.js';
import { packProject, unpackProject } from './project.js';
import { DRAFT, QUALITY } from './quality.js';
import { recoverFromLosses } from './recovery.js';
import { Selection } from './selection.js';
import { Sowings } from './sowing.js';
import { grow, plantWoods } from './woods.js';

/** @import { Running } from '../../www/shared/messages.js' */
/** @import { Entry } from './palette.js' */
/** @import { Project } from './project.js' */
/** @import { Stage } from './stage.js' */

const KEEPING = { untouched: '', keeping: 'Keeping…', kept: 'Kept in this browser', failed: 'Not kept' };

export class Editor {
  #autosave;
  #queue = Promise.resolve();
  /** Settles once the landscape that is being opened, if any, has been. */
  #opening = Promise.resolve();
  #jobs = 0;
  #imports = 0;
  /** @type {HTMLElement | undefined} The message that the work is not being kept. */
  #saveError;
  /** @type {string | undefined} The name of the file that the landscape came from, without its extension. */
  title;
  /** Resolves once the imports under way have ended. */
  imported = Promise.resolve();

  /** @param {Stage} stage */
  constructor(stage) {
    this.stage = stage;
    this.birnam = stage.impostors.birnam;
    this.palette = new Palette(byId('palette', HTMLElement));
    this.sowings = new Sowings(this.birnam);
    this.history = new History(this);
    this.selection = new Selection(stage, this.history, this.sowings);
    this.selection.onDrag = () => this.showProgress();
    this.#autosave = new Autosave(
      () => capture(this),
      () => this.#showKeeping(),
    );
    this.history.onChange = () => this.#autosave.touch();
    // A tile may be edited while another landscape is being opened.
    this.palette.onChange = () => this.edit(() => this.#autosave.touch());
    this.palette.onRemove = (entry) => this.edit(() => this.#remove(entry));
  }

  start() {
    this.#bindControls(new Pointer(this));
    listenForFiles((files) => this.#take(files));
    addEventListener('beforeunload', (event) => this.#autosave.behind && event.preventDefault());
    recoverFromLosses(this.stage, () => {
      this.run(() => this.sowings.set(this.sowings.list));
      this.run(() => this.#autosave.flush());
    });
    this.run(async () => {
      // A browser that keeps nothing is reported at the first change.
      const drafts = await listDrafts().catch(() => []);
      const id = drafts.length > 0 && (await chooseDraft(drafts));
      if (id) return this.#restore(id);
      if (DRAFT) return;
      this.palette.add(await withProgress('Growing woods', ({ onProgress }) => plantWoods(this.birnam, onProgress)));
    });
  }

  /**
   * Runs jobs one after another.
   * @param {() => unknown} job
   */
  run(job) {
    this.#jobs++;
    this.#refresh();
    this.#queue = this.#queue
      .then(job)
      .catch(showError)
      .then(() => {
        this.#jobs--;
        this.#refresh();
      });
  }

  /**
   * Runs a job that changes the landscape. Until it has ended, the page does not count as kept.
   * @param {() => unknown} job
   */
  edit(job) {
    this.run(job);
    this.#queue.then(this.#autosave.hold());
  }

  /** Shows and keeps a stroke or a drag that is still under way. */
  showProgress() {
    this.#autosave.touch();
    this.#refresh();
  }

  /**
   * Bakes take long and touch no instance, so edits go on meanwhile.
   * @param {() => Promise<unknown>} work
   */
  #import(work) {
    this.#imports++;
    const release = this.#autosave.hold();
    this.#refresh();
    const done = work()
      .catch(showError)
      .then(() => {
        this.#imports--;
        release();
        this.#refresh();
      });
    this.imported = this.imported.then(() => done);
    return done;
  }

  /** @param {File[]} files */
  #take(files) {
    return this.#import(async () => {
      const items = await itemsOf(files);
      const landscape = items.find(({ kind }) => kind === 'landscape');
      if (landscape) {
        if (items.length > 1) showNotice(`A landscape opens alone, so only ${landscape.file} is taken.`);
        return this.run(() => this.#open(filesOf(landscape)[0]));
      }
      const imported = await eachItem(items, (item, task) =>
        importModels(this.birnam, item, { ...task, bake: QUALITY.bake }),
      );
      await this.#add(imported.flat());
    });
  }

  /**
   * Adds models to the palette, and sets the brush's spacing to suit them.
   * @param {Entry[]} entries
   */
  async #add(entries) {
    if (entries.length === 0) return;
    try {
      // Nothing is painted with an asset until it is saved, so the work can be saved whatever becomes of the GPU.
      await withProgress('Adding to the palette', () => Promise.all(entries.map((one) => this.palette.fileOf(one))));
    } catch (cause) {
      for (const { asset } of entries) asset.dispose();
      throw new Error(`${entries.map(({ name }) => name).join(', ')} could not be added. ${messageOf(cause)}`, {
        cause,
      });
    }
    await this.#opening.catch(() => {});
    this.palette.add(entries);
    const spacing = spacingFor(entries.map(({ asset, scale }) => sizeOf(asset.info.bounds, scale)));
    setBrush({ spacing });
    this.#autosave.touch();
  }

  /** @param {Entry} entry */
  async #remove(entry) {
    if (!this.palette.entries.includes(entry)) return;
    this.selection.set([]);
    const [before, sownBefore] = [this.birnam.read().filter(({ asset }) => asset === entry.asset), this.sowings.list];
    await this.sowings.set(this.sowings.without(entry));
    for (const { ids } of before) this.birnam.remove(ids);
    this.palette.setRemoved(entry, true);
    this.history.record({ before, after: [], sownBefore, removed: entry });
    showNotice(`Removed ${entry.name}, with all that was planted of it. Undo brings it back.`);
  }

  /** @param {File} file */
  #open(file) {
    return this.#leaveFor(`Opening ${file.name}`, async (task) => {
      const project = { ...(await unpackProject(file)), title: file.name.replace(/\.\w+$/, '') };
      await this.#autosave.startDraft(() =>
        this.#show(project, task).catch((cause) => {
          task.signal.throwIfAborted();
          throw new Error(`${file.name}: ${messageOf(cause)}`, { cause });
        }),
      );
    });
  }

  /** @param {string} id */
  #restore(id) {
    return this.#leaveFor('Restoring', (task) =>
      this.#autosave.resumeDraft(id, (project) => this.#show(project, task)),
    );
  }

  /**
   * Goes on to another landscape, once this one is safe.
   * @param {string} label
   * @param {(task: Running) => Promise<void>} open
   */
  async #leaveFor(label, open) {
    await this.#autosave.flush();
    const { failure, hasDraft } = this.#autosave;
    if (failure && !confirm('The browser could not keep this landscape. Unless you have saved it, it will be lost.'))
      return;
    await (this.#opening = withProgress(label, open, new AbortController()));
    if (hasDraft && !failure) showNotice('The landscape that was open is under Recent.');
  }

  /** @type {(project: Project, task: Running) => Promise<void>} */
  async #show(project, task) {
    this.selection.set([]);
    await replace(this, project, task);
    this.title = project.title;
    this.history.clear();
  }

  /** @param {Pointer} pointer */
  #bindControls(pointer) {
    const { birnam, history, palette, selection } = this;
    const deselect = () => selection.set([]);
    const jobs = {
      undo: () => (deselect(), history.undo()),
      redo: () => (deselect(), history.redo()),
      deselect,
      delete: () => selection.remove(),
      save: () =>
        withProgress('Saving', async () => {
          download(new File([await packProject(await capture(this))], `${this.title ?? 'birnam'}.landscape`));
        }),
      recent: () => chooseDraft().then((id) => (id ? this.#restore(id) : undefined)),
    };
    for (const [id, job] of Object.entries(jobs)) byId(id, HTMLElement).onclick = () => this.run(job);

    const menu = byId('species', HTMLSelectElement);
    byId('grow', HTMLElement).onclick = () => {
      const species = menu.value;
      const seed = palette.entries.filter(({ name }) => name === species).length + this.#imports;
      const bake = async (/** @type {Running} */ task) => this.#add([await grow(birnam, species, seed, task)]);
      this.#import(() => withProgress(`Growing ${species}`, bake, new AbortController()));
    };
    for (const radio of inputs('[name=tool]')) {
      radio.onchange = () => pointer.setTool(radio.value);
      if (radio.checked) pointer.setTool(radio.value);
    }
    for (const radio of inputs('[name=mode]')) {
      radio.onchange = () => selection.gizmo.setMode(/** @type {'translate' | 'rotate' | 'scale'} */ (radio.value));
    }
  }

  #showKeeping() {
    const { state, failure } = this.#autosave;
    byId('kept', HTMLElement).textContent = KEEPING[state];
    document.body.dataset.keeping = state;
    if (state === 'failed') {
      const text = `This browser cannot keep your work, so save it to a file before you leave. ${messageOf(failure)}`;
      this.#saveError ??= showError(text, { label: 'Save', act: () => byId('save', HTMLElement).click() });
    } else if (state === 'kept') {
      this.#saveError?.remove();
      this.#saveError = undefined;
    }
  }

  #refresh() {
    const { history, selection } = this;
    const button = (/** @type {string} */ id) => byId(id, HTMLButtonElement);
    document.body.ariaBusy = String(this.#jobs + this.#imports > 0);
    selection.gizmo.enabled = this.#jobs === 0 || selection.gizmo.dragging;
    button('undo').disabled = !history.canUndo;
    button('redo').disabled = !history.canRedo;
    button('deselect').disabled = button('delete').disabled = selection.size === 0;
    byId('selected', HTMLElement).textContent = `${selection.size || 'Nothing'} selected`;
    const painted = this.palette.entries.reduce((sum, { asset }) => sum + asset.info.instances, 0);
    const { count, isExact } = this.sowings.census;
    const total = `${isExact ? '' : 'About '}${(painted + count).toLocaleString('en')} planted`;
    byId('count', HTMLElement).textContent = total;
    this.stage.redraw();
  }
}
