// Undo and redo. A step is the instances that an edit touched, as `read` gave them before and after it.

import { FLAGS } from 'birnam';

/** @import { Birnam, Group, Ids } from 'birnam' */

/** @typedef {{ before: Group[], after: Group[] }} Step */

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
  /** @type {Step[]} */
  #done = [];
  /** @type {Step[]} */
  #undone = [];
  /** @type {Step | undefined} */
  #lastSaved;
  onChange = () => {};

  /** @param {Birnam} birnam */
  constructor(birnam) {
    this.#birnam = birnam;
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  get canRedo() {
    return this.#undone.length > 0;
  }

  get unsaved() {
    return this.#done.at(-1) !== this.#lastSaved;
  }

  /** @param {Step} step One that has already happened. */
  record(step) {
    if (step.before.length + step.after.length === 0) return;
    this.#done = [...this.#done, step].slice(-MAX_STEPS);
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

  markSaved() {
    this.#lastSaved = this.#done.at(-1);
  }

  clear() {
    [this.#done, this.#undone, this.#lastSaved] = [[], [], undefined];
    this.onChange();
  }

  /**
   * @param {Group[]} present
   * @param {Group[]} wanted
   * @param {Step[]} from
   * @param {Step[]} to
   */
  async #replace(present, wanted, from, to) {
    // Restoring can fail, for want of memory, and removing cannot. In this order a failure changes nothing.
    await this.#birnam.restore(wanted);
    const kept = new Set(wanted.flatMap(({ ids }) => [...ids]));
    for (const { ids } of present) this.#birnam.remove(ids.filter((id) => !kept.has(id)));
    to.push(...from.splice(-1));
    this.onChange();
  }
}
