// The visitor's own models and skies: taking them in, listing them, and saving any asset.

import { byId } from '../shared/dom.js';
import { listenForFiles } from '../shared/files.js';
import { eachItem, ownFile, thingsIn } from '../shared/importing.js';
import { fileNameOf, itemsAt, itemsOf } from '../shared/items.js';
import { complain, tell, withProgress } from '../shared/messages.js';
import { bindSaving } from '../shared/saving.js';
import { tileOf } from '../shared/tile.js';
import { isLow } from './guests.js';

/** @import { Asset, Source } from 'birnam' */
/** @import { Thing } from '../shared/importing.js' */
/** @import { Item } from '../shared/items.js' */
/** @import { Forest } from './scene.js' */

/** A download that has made no progress for this long no longer holds up the forest. */
const PATIENCE_MS = 4000;

export class Models {
  #forest;
  #events;
  #menu = byId('asset', HTMLSelectElement);
  /** @type {Map<HTMLOptionElement, Asset>} */
  #listed = new Map();
  /** @type {Thing[]} Those that the address names. */
  #linked = [];

  /**
   * @param {Forest} forest
   * @param {{ onChange: () => void, onUnlinked: () => void, onLowOnes: () => void, onOwnSky: () => void }} events
   *   `onUnlinked` tells that the last of the address's models has been removed.
   */
  constructor(forest, events) {
    this.#forest = forest;
    this.#events = events;
    listenForFiles((files) => this.#take(files));
    bindSaving(() => {
      const [option] = this.#menu.selectedOptions;
      const asset = this.#listed.get(option);
      return asset && { name: option.text, asset };
    });
  }

  /**
   * Tells whether anything came of it.
   * @param {string} address
   * @param {() => void} onStall
   */
  async link(address, onStall) {
    const abort = new AbortController();
    let timer = setTimeout(onStall, PATIENCE_MS);
    let isDownloading = true;
    const onProgress = () => {
      clearTimeout(timer);
      if (isDownloading) timer = setTimeout(onStall, PATIENCE_MS);
    };
    const onLoaded = () => {
      isDownloading = false;
      clearTimeout(timer);
    };
    const look = withProgress(`Loading ${fileNameOf(address)}`, ({ signal }) => itemsAt(address, signal), abort);
    this.#linked = await this.#invite(await look.catch(() => []), abort, { onProgress, onLoaded });
    onLoaded();
    return this.#linked.length > 0;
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
      (error) => (complain(error), false),
    );
  }

  /** Fills the menu of assets, which keeps its choice. */
  list() {
    const chosen = this.#listed.get(this.#menu.selectedOptions[0]);
    const { assets } = this.#forest;
    this.#listed = new Map(assets.map(({ name, asset }) => [new Option(name, name, false, asset === chosen), asset]));
    this.#menu.replaceChildren(...this.#listed.keys());
  }

  /** @param {File[]} files */
  async #take(files) {
    const items = await itemsOf(files);
    const sky = items.find(({ kind }) => kind === 'sky');
    if (sky) this.loadSky(ownFile(sky)).then((loaded) => loaded && this.#events.onOwnSky());
    const things = await this.#invite(items.filter(({ kind }) => kind !== 'sky'));
    if (things.length === 0) return;
    byId('models', HTMLDetailsElement).open = true;
    this.#events.onChange();
    if (!things.every(isLow)) return;
    tell('That is too low to see from the air, so here it is from the ground. Its height can be changed.');
    this.#events.onLowOnes();
  }

  /**
   * @param {Item[]} items
   * @param {AbortController} [abort]
   * @param {{ onProgress?: () => void, onLoaded?: () => void }} [watcher]
   */
  async #invite(items, abort, { onProgress: onMore, onLoaded } = {}) {
    const { birnam, bakeOptions: bake } = this.#forest;
    const found = await eachItem(
      items,
      (item, { signal, onProgress: show }) =>
        thingsIn(birnam, item, { bake, signal, onLoaded, onProgress: (done) => (show(done), onMore?.()) }),
      abort,
    );
    const things = found.flat();
    for (const thing of things) {
      this.#forest.welcome(thing);
      const tile = tileOf(thing, { onResize: this.#events.onChange, onRemove: () => this.#remove(thing, tile) });
      byId('guests', HTMLElement).append(tile);
    }
    return things;
  }

  /**
   * @param {Thing} thing
   * @param {HTMLElement} tile
   */
  #remove(thing, tile) {
    tile.remove();
    this.#forest.dismiss(thing);
    this.list();
    if (this.#linked.length === 1 && this.#linked[0] === thing) this.#events.onUnlinked();
    this.#linked = this.#linked.filter((other) => other !== thing);
    this.#events.onChange();
  }
}
