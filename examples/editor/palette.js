// The assets that the brush paints with, and their tiles on the page.

import { element } from '../../www/shared/dom.js';
import { tileOf } from '../../www/shared/tile.js';

/** @import { ImportedModel } from '../../www/shared/importing.js' */
/** @typedef {ImportedModel & { file?: Promise<Blob> }} Entry */

export class Palette {
  #list;
  /** @type {Map<Entry, { tile: HTMLElement, box: HTMLInputElement }>} A removed one stays, for undo, with no tile shown. */
  #parts = new Map();
  onChange = () => {};
  /** @type {(entry: Entry) => void} */
  onRemove = () => {};

  /** @param {HTMLElement} list */
  constructor(list) {
    this.#list = list;
  }

  get entries() {
    return [...this.#parts].flatMap(([entry, { tile }]) => (tile.hidden ? [] : [entry]));
  }

  /** Those that are ticked. */
  get chosen() {
    return this.entries.filter((entry) => this.#parts.get(entry)?.box.checked);
  }

  /**
   * Unticks those that were there before.
   * @param {Entry[]} entries
   */
  add(entries, ticked = entries) {
    for (const { box } of this.#parts.values()) box.checked = false;
    for (const entry of entries) {
      const box = element('input', { type: 'checkbox', checked: ticked.includes(entry) });
      const onChange = () => this.onChange();
      const onRemove = () => this.onRemove(entry);
      const tile = tileOf(entry, { box, onRename: onChange, onResize: onChange, eager: true, onRemove });
      this.#parts.set(entry, { tile: this.#list.appendChild(tile), box });
      tile.scrollIntoView({ block: 'nearest' });
      // Saving an asset takes the GPU, which may be gone by the time that it is wanted. A failure shows then.
      this.fileOf(entry).catch(() => {});
    }
  }

  /**
   * @param {Entry} entry
   * @param {boolean} removed
   */
  setRemoved(entry, removed) {
    const parts = this.#parts.get(entry);
    if (parts) parts.tile.hidden = removed;
  }

  /**
   * Its asset, saved. That is done once, unless it fails.
   * @param {Entry} entry
   */
  fileOf(entry) {
    return (entry.file ??= entry.asset.save().then(
      (bytes) => new Blob([bytes]),
      (error) => {
        entry.file = undefined;
        throw error;
      },
    ));
  }

  /**
   * Frees its asset too, which must have no instances.
   * @param {Entry} entry
   */
  forget(entry) {
    entry.asset.dispose();
    this.#parts.get(entry)?.tile.remove();
    this.#parts.delete(entry);
  }

  clear() {
    for (const entry of this.#parts.keys()) this.forget(entry);
  }
}
