// Sown plants, which are covers and so store nothing per instance.
//
// A sowing is one cover. Strokes with the same models, spacing and size extend it, and a stroke with other settings
// starts another, so no stroke changes what already stands. Its mask has a sample every 6.25 m, which is too coarse
// for the brush. So a stroke fills the mask well beyond its ring, and erases the cells between the two.

import { showError } from '../../www/shared/messages.js';
import { cellsOf, combine, NO_CELLS } from './cells.js';
import { heightAt, REACH, sphereOver } from './hills.js';
import { MASK_SIDE, SAMPLE_M } from './project.js';

/** @import { Birnam, Cover } from 'birnam' */
/** @import { Circle } from './hills.js' */
/** @import { Entry } from './palette.js' */
/** @import { SavedSowing } from './project.js' */

/**
 * It is never changed in place, so undo can keep it. Its later states have the same `key`.
 * @typedef {Omit<SavedSowing, 'models'> & { key: symbol, entries: (Entry | null)[] }} Sowing
 * @typedef {ReturnType<Cover['query']>[number] & { key: symbol }} SownPlant
 */

/** A scene holds 16 covers, and replacing one takes a spare. */
const MAX_SOWINGS = 15;
/** A cover's limit on rules. */
const MAX_MODELS = 64;
/** A sample affects the mask up to this far away. */
const SAMPLE_REACH_M = Math.SQRT2 * SAMPLE_M;
/** @type {[number, number, number, number]} */
const AREA = [-REACH, -REACH, REACH, REACH];
const metres = (/** @type {number} */ sample) => sample * SAMPLE_M - REACH;
/** @type {Float32Array | undefined} */
let heights;

export class Sowings {
  #birnam;
  /** @type {Map<symbol, { sowing: Sowing, cover: Cover }>} What each cover shows. */
  #shown = new Map();
  /** @type {readonly Sowing[]} */
  list = [];

  /** @param {Birnam} birnam */
  constructor(birnam) {
    this.#birnam = birnam;
  }

  /**
   * Replaces them all. If that or `meanwhile` fails, nothing changes.
   * @param {readonly Sowing[]} list
   * @param {() => Promise<unknown>} [meanwhile]
   */
  async set(list, meanwhile) {
    try {
      await this.#show(list);
      await meanwhile?.();
    } catch (error) {
      await this.#show(this.list).catch(showError);
      throw error;
    }
    this.list = list;
  }

  /**
   * The plants whose trunks stand in a circle.
   * @param {Circle} circle
   * @returns {SownPlant[]}
   */
  within(circle, list = this.list) {
    return list.flatMap(({ key, mask }) => {
      if (!samplesNear(circle).some((sample) => mask[sample])) return [];
      const isInside = (/** @type {SownPlant} */ { position: [x, , z] }) =>
        Math.hypot(x - circle.x, z - circle.z) <= circle.radius;
      const plants = this.#coverOf(key).query(sphereOver(circle));
      return plants.map((plant) => Object.assign(plant, { key })).filter(isInside);
    });
  }

  /**
   * The plant that a pick has hit.
   * @param {{ cover: Cover, cell: [number, number] }} hit
   * @returns {SownPlant | undefined}
   */
  plantAt({ cover, cell }) {
    const [key] = [...this.#shown].find(([, shown]) => shown.cover === cover) ?? [];
    const [plant] = cover.query({ cell });
    return key && plant && { ...plant, key };
  }

  /** @param {SownPlant[]} plants They are outlined, and no others. */
  select(plants) {
    for (const [key, { cover }] of this.#shown) cover.select(plants.filter((plant) => plant.key === key));
  }

  /**
   * Turns plants into stored instances, which can be moved. Returns their ids.
   * @param {SownPlant[]} plants
   */
  take(plants) {
    const ids = plants.flatMap(({ key, cell }) => [...this.#coverOf(key).take({ cell })]);
    this.erase(plants);
    return ids;
  }

  /** @param {SownPlant[]} plants */
  erase(plants) {
    this.list = this.list.flatMap((sowing) => {
      const own = plants.filter(({ key }) => key === sowing.key);
      if (own.length === 0) return [sowing];
      const [gone, count] = [cellsOf(own), Math.max(sowing.count - own.length, 0)];
      const cells = sowing.cells && combine([sowing.cells], gone);
      if (cells?.length !== 0)
        return [this.#update({ ...sowing, erased: combine([sowing.erased, gone]), cells, count })];
      this.#hide(sowing.key);
      return [];
    });
  }

  /**
   * Fills a circle, but for the places that are crowded.
   * @param {Circle} circle
   * @param {{ entries: Entry[], spacing: number, size: number }} settings
   * @param {(own: symbol) => (place: { x: number, z: number }) => boolean} crowding Makes the test for a sowing.
   */
  async sow(circle, settings, crowding) {
    const before = this.#sowingFor(settings);
    const isCrowded = crowding(before.key);
    const samples = samplesNear(circle).filter((sample) => before.mask[sample] < 255);
    const mask = samples.length > 0 ? before.mask.slice() : before.mask;
    for (const sample of samples) mask[sample] = 255;
    const widened = { ...before, mask };
    try {
      await this.#showOne(widened);
      const cover = this.#coverOf(before.key);
      const sown = before.cells ?? NO_CELLS;
      // With what stands hidden, a query finds the empty cells.
      this.#update({ ...widened, erased: sown });
      const fresh = this.within(circle, [widened]).filter(({ position: [x, , z] }) => !isCrowded({ x, z }));
      if (fresh.length === 0) return;
      const margin = cover.erase(sphereOver({ ...circle, radius: circle.radius + 2 * SAMPLE_REACH_M }));
      const cells = combine([sown, cellsOf(fresh)]);
      const erased = combine([before.erased, margin], cells);
      const after = this.#update({ ...widened, cells, erased, count: before.count + fresh.length });
      this.list = [...this.list.filter(({ key }) => key !== after.key), after];
    } finally {
      await this.#show(this.list);
    }
  }

  /**
   * The list as it would be without one model. Its cells stay empty, so the other models keep their places.
   * @param {Entry} entry
   */
  without(entry) {
    return this.list.flatMap((sowing) => {
      if (!sowing.entries.includes(entry)) return [sowing];
      const entries = sowing.entries.map((other) => (other === entry ? null : other));
      const left = entries.filter(Boolean).length;
      return left > 0 ? [{ ...sowing, entries, count: Math.round((sowing.count * left) / (left + 1)) }] : [];
    });
  }

  /** How many plants stand. It is an estimate for a sowing from an earlier editor, or one that has lost a model. */
  get census() {
    const count = this.list.reduce((sum, sowing) => sum + sowing.count, 0);
    return { count, isExact: this.list.every(({ cells, entries }) => cells && entries.every(Boolean)) };
  }

  /**
   * @param {Parameters<Sowings['sow']>[1]} settings
   * @returns {Sowing}
   */
  #sowingFor({ entries, spacing, size }) {
    const sizes = entries.map(({ scale }) => size * scale);
    const same = this.list.find(
      (other) =>
        other.cells &&
        other.spacing === spacing &&
        `${other.sizes}` === `${sizes}` &&
        other.entries.every((entry, i) => entry === entries[i]),
    );
    if (same) return same;
    if (entries.length > MAX_MODELS) throw new Error(`Up to ${MAX_MODELS} models can be sown at once. Tick fewer.`);
    if (this.list.length >= MAX_SOWINGS) {
      throw new Error(
        `A landscape can have ${MAX_SOWINGS} sowings with different models, spacings or sizes. ` +
          'Sow with settings that you have used before, or use Paint.',
      );
    }
    const [seed, mask] = [Math.floor(Math.random() * 2 ** 32), new Uint8Array(MASK_SIDE ** 2)];
    return { key: Symbol(), entries, sizes, seed, spacing, mask, erased: NO_CELLS, cells: NO_CELLS, count: 0 };
  }

  /** @param {symbol} key */
  #coverOf(key) {
    const shown = this.#shown.get(key);
    if (!shown) throw new Error('The GPU was reset. Try again once the picture is back.');
    return shown.cover;
  }

  /** @param {readonly Sowing[]} list */
  async #show(list) {
    for (const key of this.#shown.keys()) if (!list.some((sowing) => sowing.key === key)) this.#hide(key);
    for (const sowing of list) await this.#showOne(sowing);
  }

  /** While the device is lost no cover can be made, so the editor calls `set` again afterwards. @param {Sowing} sowing */
  async #showOne(sowing) {
    const old = this.#shown.get(sowing.key)?.sowing;
    if (old?.mask === sowing.mask && old.entries === sowing.entries)
      return void (old === sowing || this.#update(sowing));
    const cover = this.#birnam.state === 'ready' ? await createCover(this.#birnam, sowing) : undefined;
    this.#hide(sowing.key);
    if (!cover) return;
    this.#shown.set(sowing.key, { sowing, cover });
    this.#update(sowing);
  }

  /** @param {Sowing} sowing It differs from what its cover shows only in its cells. */
  #update(sowing) {
    const cover = this.#coverOf(sowing.key);
    cover.erased = sowing.erased;
    this.#shown.set(sowing.key, { sowing, cover });
    return sowing;
  }

  /** @param {symbol} key */
  #hide(key) {
    this.#shown.get(key)?.cover.dispose();
    this.#shown.delete(key);
  }
}

/** @type {(birnam: Birnam, sowing: Sowing) => Promise<Cover>} */
function createCover(birnam, { entries, sizes, seed, spacing, mask }) {
  heights ??= Float32Array.from(mask, (_, i) => heightAt(metres(i % MASK_SIDE), metres(Math.floor(i / MASK_SIDE))));
  const raster = (/** @type {Float32Array} */ values) => ({ values, columns: MASK_SIDE, area: AREA });
  const fields = { ground: raster(heights), mask: raster(new Float32Array(mask).map((byte) => byte / 255)) };
  // A removed model keeps its rule, with a size of 0. Each rule has its own stand, so that no two are merged.
  const assets = entries.map((entry) => /** @type {Entry} */ (entry ?? entries.find(Boolean)).asset);
  const rules = sizes.map((size, stand) => ({
    stand,
    scale: /** @type {[number, number]} */ ([0.7 * size, 1.15 * size]),
    ...(!entries[stand] && { size: { values: [0, 0, 0, 0], columns: 2, area: AREA } }),
  }));
  return birnam.cover({ assets, rules, area: AREA, seed, spacing, ...fields });
}

/**
 * The indices of the mask's samples that affect a circle.
 * @param {Circle} circle
 */
function samplesNear({ x, z, radius }) {
  const reach = radius + SAMPLE_REACH_M;
  const [columns, rows] = [x, z].map((middle) =>
    Array.from({ length: MASK_SIDE }, (_, i) => i).filter((i) => Math.abs(metres(i) - middle) <= reach),
  );
  return rows.flatMap((row) =>
    columns.flatMap((column) =>
      Math.hypot(metres(column) - x, metres(row) - z) <= reach ? row * MASK_SIDE + column : [],
    ),
  );
}
