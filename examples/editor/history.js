// Undo and redo. A step is the instances that an edit touched, as `read` gave them before and after it.

import { FLAGS } from 'birnam';
import { resow } from './sowing.js';

/** @import { Birnam, Group, Ids } from 'birnam' */
/** @import { Entry, Palette } from './palette.js' */
/** @import { Sowings } from './sowing.js' */

/**
 * @typedef {object} Step
 * @property {Group[]} before
 * @property {Group[]} after
 * @property {{ before: Sowings, after: Sowings }} [sown]
 * @property {Entry} [removed] It left the palette in this step.
 */

const MAX_STEPS = 200;

/**
 * Instances as they are worth keeping: being selected is not part of the landscape.
 * @param {Birnam} birnam
 * @param {Ids} [ids]
 */
export function readUnselected(birnam, ids) {
  return birnam.read(ids).map((group) => ({ ...group, flags: group.flags.map((bits) => bits & ~FLAGS.selected) }));
}

export class History {
  #birnam;
  #palette;
  /** @type {Step[]} */
  #done = [];
  /** @type {Step[]} */
  #undone = [];
  onChange = () => {};

  /**
   * @param {Birnam} birnam
   * @param {Palette} palette
   */
  constructor(birnam, palette) {
    this.#palette = palette;
    this.#birnam = birnam;
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  /** @param {Step} step One that has already happened. */
  record(step) {
    if (step.before.length + step.after.length === 0 && !step.removed && !step.sown?.after.size) return;
    const forgotten = this.#done.push(step) > MAX_STEPS ? this.#done.shift() : undefined;
    if (forgotten?.removed) this.#palette.forget(forgotten.removed);
    this.#undone = [];
    this.onChange();
  }

  async undo() {
    const step = this.#done.at(-1);
    if (step) await this.#replace(step.after, step.before, this.#done, this.#undone);
  }

  async redo() {
    const step = this.#undone.at(-1);
    if (step) await this.#replace(step.before, step.after, this.#undone, this.#done);
  }

  clear() {
    [this.#done, this.#undone] = [[], []];
  }

  /**
   * @param {Group[]} present
   * @param {Group[]} wanted
   * @param {Step[]} from
   * @param {Step[]} to
   */
  async #replace(present, wanted, from, to) {
    // Restoring can fail, for want of memory, and removing cannot. In this order a failure changes nothing.
    const sowings = from.at(-1)?.sown?.[to === this.#done ? 'after' : 'before'] ?? new Map();
    await resow(this.#birnam, sowings, () => this.#birnam.restore(wanted));
    const kept = new Set(wanted.flatMap(({ ids }) => [...ids]));
    for (const { ids } of present) this.#birnam.remove(ids.filter((id) => !kept.has(id)));
    const [step] = from.splice(-1);
    to.push(step);
    if (step.removed) this.#palette.setRemoved(step.removed, to === this.#done);
    this.onChange();
  }
}
