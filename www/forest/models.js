// The visitor's own models and skies: taking them in, listing them, and saving any asset.

import { byId } from '../shared/dom.js';
import { listenForFiles } from '../shared/files.js';
import { eachItem, ownFile, importModels } from '../shared/importing.js';
import { fileNameOf, itemsAt, itemsOf } from '../shared/items.js';
import { showError, showNotice, withProgress } from '../shared/messages.js';
import { bindSaving } from '../shared/saving.js';
import { sizeOf, withinScales } from '../shared/sizes.js';
import { tileOf } from '../shared/tile.js';
import { isLow } from './placement.js';

/** @import { Source, Task } from 'birnam' */
/** @import { ImportedModel } from '../shared/importing.js' */
/** @import { Item } from '../shared/items.js' */
/** @import { UserModel } from './placement.js' */
/** @import { Forest } from './scene.js' */

/** A download that has made no progress for this long no longer holds up the forest. */
const STALL_MS = 4000;

export class Models {
  #forest;
  #events;
  #menu = byId('asset', HTMLSelectElement);
  /** @type {Map<HTMLOptionElement, UserModel>} */
  #listed = new Map();
  /** @type {ImportedModel[]} The models in the address's file. */
  #linked = [];
  /** @type {Map<ImportedModel, HTMLElement>} */
  #rows = new Map();

  /**
   * @param {Forest} forest
   * @param {{ onChange: () => void, onRelink: (link: { model?: string, heights: string }) => void, onLowModels: () => void, onOwnSky: () => void }} events
   *   `onRelink` gives the address's new parameters, after one of its models is resized or removed.
   */
  constructor(forest, events) {
    this.#forest = forest;
    this.#events = events;
    listenForFiles((files) => this.#take(files));
    bindSaving((task) => this.#toSave(task));
  }

  /**
   * A saved asset has no scale of its own, so a resized model is baked again at its new size.
   * @param {Task} task
   */
  async #toSave(task) {
    const model = this.#listed.get(this.#menu.selectedOptions[0]);
    if (!model || model.scale === 1) return model;
    if (!model.loadScaled) {
      showNotice(`${model.name} has no mesh to bake again, so it is saved at its original height.`);
      return model;
    }
    const { birnam, bakeOptions } = this.#forest;
    const scaled = await model.loadScaled(model.scale, task);
    const asset = await birnam.bake(scaled, { ...bakeOptions, ...task }).finally(() => scaled.dispose());
    return { name: model.name, asset, temporary: true };
  }

  /**
   * Imports the address's models.
   * @param {{ model: string, heights: string }} state
   * @param {() => void} onStall
   */
  async link({ model: address, heights }, onStall) {
    const abort = new AbortController();
    let timer = setTimeout(onStall, STALL_MS);
    let isDownloading = true;
    const onProgress = () => {
      clearTimeout(timer);
      if (isDownloading) timer = setTimeout(onStall, STALL_MS);
    };
    const onLoaded = () => {
      isDownloading = false;
      clearTimeout(timer);
    };
    const look = withProgress(`Loading ${fileNameOf(address)}`, ({ signal }) => itemsAt(address, signal), abort);
    this.#linked = await this.#import(await look.catch(() => []), abort, { onProgress, onLoaded });
    onLoaded();
    const wanted = heights ? heights.split(',').map(Number) : [];
    for (const [index, model] of this.#linked.entries()) {
      const own = sizeOf(model.asset.info.bounds).height;
      if (wanted[index] > 0 && own > 0) model.scale = withinScales(wanted[index] / own);
      this.#add(model);
      if (wanted[index] === 0) this.#discard(model);
    }
  }

  /** @param {Source} source */
  loadSky(source) {
    const load = withProgress(
      'Loading the sky',
      (task) => this.#forest.birnam.loadSky(source, task),
      new AbortController(),
    );
    return load.then(
      () => true,
      (error) => (showError(error), false),
    );
  }

  /** Fills the menu of assets. By default it keeps its choice. */
  list(chosen = this.#listed.get(this.#menu.selectedOptions[0])) {
    const option = (/** @type {UserModel} */ { name, asset }) => new Option(name, name, false, asset === chosen?.asset);
    this.#listed = new Map(this.#forest.assets.map((model) => [option(model), model]));
    this.#menu.replaceChildren(...this.#listed.keys());
  }

  /** @param {File[]} files */
  async #take(files) {
    const items = await itemsOf(files);
    const sky = items.find(({ kind }) => kind === 'sky');
    if (sky) this.loadSky(ownFile(sky)).then((loaded) => loaded && this.#events.onOwnSky());
    const models = await this.#import(items.filter(({ kind }) => kind !== 'sky'));
    if (models.length === 0) return;
    for (const model of models) this.#add(model);
    this.list(models[0]);
    byId('models', HTMLDetailsElement).open = true;
    this.#events.onChange();
    if (!models.every(isLow)) return;
    showNotice(
      'That is too low to see from the air, so here it is from the ground. You can set its height under Models.',
    );
    this.#events.onLowModels();
  }

  /**
   * @param {Item[]} items
   * @param {AbortController} [abort]
   * @param {{ onProgress?: () => void, onLoaded?: () => void }} [watcher]
   */
  async #import(items, abort, { onProgress: onMore, onLoaded } = {}) {
    const { birnam, bakeOptions: bake } = this.#forest;
    const found = await eachItem(
      items,
      (item, { signal, onProgress: show }) =>
        importModels(birnam, item, { bake, signal, onLoaded, onProgress: (done) => (show(done), onMore?.()) }),
      abort,
    );
    return found.flat();
  }

  /** @param {ImportedModel} model */
  #add(model) {
    this.#forest.addModel(model);
    const onResize = () => this.#edited(model);
    const onRemove = () => {
      this.#discard(model);
      this.#edited(model);
    };
    this.#rows.set(model, byId('user-models', HTMLElement).appendChild(tileOf(model, { onResize, onRemove })));
  }

  /** @param {ImportedModel} model */
  #discard(model) {
    this.#rows.get(model)?.remove();
    this.#rows.delete(model);
    this.#forest.removeModel(model);
    this.list();
  }

  /** @param {ImportedModel} model */
  #edited(model) {
    if (this.#linked.includes(model)) {
      const kept = this.#linked.filter((one) => this.#rows.has(one));
      const heightOf = (/** @type {ImportedModel} */ one) =>
        kept.includes(one) ? Number(sizeOf(one.asset.info.bounds, one.scale).height.toPrecision(4)) || '' : 0;
      this.#events.onRelink(
        kept.length > 0 ? { heights: this.#linked.map(heightOf).join() } : { model: '', heights: '' },
      );
    }
    this.#events.onChange();
  }
}
