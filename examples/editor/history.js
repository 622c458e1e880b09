// Undo and redo. A step is the instances that an edit touched, as `read` gave them before and after it.

import { FLAGS } from 'birnam';

/** @import { Birnam, Group, Ids } from 'birnam' */
/** @import { Entry, Palette } from './palette.js' */
/** @import { Sowing, Sowings } from './sowing.js' */

/**
 * @typedef {object} Step
 * @property {Group[]} before
 * @property {Group[]} after
 * @property {readonly Sowing[]} [sownBefore] The list of sowings before this step, if it may have changed it.
 * @property {Entry} [removed] It left the palette in this step.
 */

const MAX_STEPS = 200;

/**
 * Reads instances without their `selected` flag, which is not part of the landscape.
 * @param {Birnam} birnam
 * @param {Ids} [ids]
 */
export function readUnselected(birnam, ids) {
  return birnam.read(ids).map((group) => ({ ...group, flags: group.flags.map((bits) => bits & ~FLAGS.selected) }));
}

export class History {
  #birnam;
  #palette;
  #sowings;
  /** @type {(Step & { sownAfter: readonly Sowing[] })[]} */
  #done = [];
  /** @type {(Step & { sownAfter: readonly Sowing[] })[]} */
  #undone = [];
  onChange = () => {};

  /** @param {{ birnam: Birnam, palette: Palette, sowings: Sowings }} editor */
  constructor({ birnam, palette, sowings }) {
    this.#sowings = sowings;
    this.#palette = palette;
    this.#birnam = birnam;
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  /** Whether a step that has just happened changed anything. @param {Step} step */
  changes({ before, after, removed, sownBefore = this.#sowings.list }) {
    return before.length + after.length > 0 || removed !== undefined || sownBefore !== this.#sowings.list;
  }

  /** @param {Step} step One that has already happened. */
  record(step) {
    if (!this.changes(step)) return;
    const [sownAfter, { sownBefore = sownAfter }] = [this.#sowings.list, step];
    const forgotten = this.#done.push({ ...step, sownBefore, sownAfter }) > MAX_STEPS ? this.#done.shift() : undefined;
    if (forgotten?.removed) this.#palette.forget(forgotten.removed);
    this.#undone = [];
    this.onChange();
  }

  async undo() {
    const step = this.#done.at(-1);
    if (step) await this.#replace(step.after, step.before, step.sownBefore ?? step.sownAfter, this.#done, this.#undone);
  }

  async redo() {
    const step = this.#undone.at(-1);
    if (step) await this.#replace(step.before, step.after, step.sownAfter, this.#undone, this.#done);
  }

  clear() {
    [this.#done, this.#undone] = [[], []];
  }

  /**
   * @param {Group[]} present
   * @param {Group[]} wanted
   * @param {readonly Sowing[]} sown
   * @param {Step[]} from
   * @param {Step[]} to
   */
  async #replace(present, wanted, sown, from, to) {
    // Restoring can fail, for want of memory, and removing cannot. In this order a failure changes nothing.
    await this.#sowings.set(sown, () => this.#birnam.restore(wanted));
    const kept = new Set(wanted.flatMap(({ ids }) => [...ids]));
    for (const { ids } of present) this.#birnam.remove(ids.filter((id) => !kept.has(id)));
    const [step] = from.splice(-1);
    to.push(step);
    if (step.removed) this.#palette.setRemoved(step.removed, to === this.#done);
    this.onChange();
  }
}
