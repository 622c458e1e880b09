// The assets that the brush paints with, and their tiles on the page.

import { QUALITY } from './quality.js';

/** @import { Asset, Birnam, Task } from 'birnam' */

/**
 * @typedef {{ species: string, seed: number } | { files: File[] }} Source
 * @typedef {{ name: string, asset: Asset, saved?: Uint8Array }} Entry `saved` spares a second save the work.
 */

const THUMBNAIL = 96;
/** Where an asset poses for its thumbnail, out of everything's sight. */
const STUDIO_Y = -20_000;

export class Palette {
  #birnam;
  #element;
  /** @type {Map<Entry, HTMLInputElement>} */
  #boxes = new Map();

  /**
   * @param {Birnam} birnam
   * @param {HTMLElement} element
   */
  constructor(birnam, element) {
    this.#birnam = birnam;
    this.#element = element;
  }

  get entries() {
    return [...this.#boxes.keys()];
  }

  /** Those that are ticked. */
  get chosen() {
    return this.entries.filter((entry) => this.#boxes.get(entry)?.checked).map(({ asset }) => asset);
  }

  /**
   * @param {string} name
   * @param {Source} source
   * @param {Task} [task]
   * @returns {Promise<Entry>}
   */
  async bake(name, source, task) {
    const birnam = this.#birnam;
    const model = await ('files' in source
      ? birnam.loadModel(source.files)
      : birnam.growTree(source.species, { seed: source.seed }));
    return {
      name,
      asset: await birnam.bake(model, { ...QUALITY.bake, ...task }).finally(() => model.dispose()),
    };
  }

  /**
   * Adds tiles, and makes them the only ones ticked.
   * @param {Entry[]} entries
   */
  async show(entries) {
    for (const box of this.#boxes.values()) box.checked = false;
    const drawn = entries.map((entry) => {
      const box = Object.assign(document.createElement('input'), { type: 'checkbox', checked: true });
      const canvas = Object.assign(document.createElement('canvas'), { width: THUMBNAIL, height: THUMBNAIL });
      this.#element
        .appendChild(Object.assign(document.createElement('label'), { title: entry.name }))
        .append(canvas, entry.name, box);
      this.#boxes.set(entry, box);
      return { canvas, asset: entry.asset };
    });
    for (const { canvas, asset } of drawn) canvas.getContext('2d')?.putImageData(await this.#portrait(asset), 0, 0);
  }

  /** Frees the assets too, which must have no instances. */
  clear() {
    for (const { asset } of this.entries) asset.dispose();
    this.#boxes.clear();
    this.#element.replaceChildren();
  }

  /** @param {Asset} asset */
  async #portrait(asset) {
    const { min, max } = asset.info.bounds;
    const side = Math.max(...max.map((value, axis) => value - min[axis]));
    const [x, y, z] = min.map((value, axis) => (value + max[axis]) / 2);
    const view = this.#birnam.createView();
    const ids = this.#birnam.add(asset, { positions: [-x, STUDIO_Y - y, -z] });
    try {
      view.setCamera({ position: [side, STUDIO_Y + 0.5 * side, 3 * side], target: [0, STUDIO_Y, 0], fovY: 21 });
      return await view.snapshot({ width: THUMBNAIL, height: THUMBNAIL });
    } finally {
      this.#birnam.remove(ids);
      view.dispose();
    }
  }
}
