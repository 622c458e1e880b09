// Painting and erasing. Painting throws darts, and keeps those that land clear of every other instance, so going over
// the same ground again fills its gaps and then adds nothing.

import { readUnselected } from './history.js';
import { heightAt, REACH } from './hills.js';
import { dabbed, resow } from './sowing.js';

/** @import { Asset, Birnam } from 'birnam' */
/** @import { Vector3 } from 'three/webgpu' */
/** @import { Entry } from './palette.js' */

/** @typedef {{ entries: Entry[], radius: number, spacing: number, size: number }} Settings */

/** For each square of the spacing in the brush. One pass of the brush then comes near to filling the ground. */
const DARTS = 1.5;
/** Keeps the widest brush at the finest spacing quick. */
const MAX_DARTS = 4000;
/** The brush is a circle from above and `query` takes a sphere, which this widens for the steepest slope. */
const SLOPE_MARGIN = 1.1;

/** From the press of a button to its release: one step of undo. */
export class Stroke {
  #birnam;
  #settings;
  #tool;
  /** @type {Vector3 | undefined} */
  #last;
  /** @type {Required<Omit<import('./history.js').Step, 'removed'>>} */
  step = { before: [], after: [], sown: { before: new Map(), after: new Map() } };

  /**
   * @param {Birnam} birnam
   * @param {Settings} settings
   * @param {string} tool `paint`, `sow` or `erase`.
   */
  constructor(birnam, settings, tool) {
    this.#birnam = birnam;
    this.#settings = settings;
    this.#tool = tool;
  }

  /**
   * Dabs along the way, so that a quick pointer leaves no gaps.
   * @param {Vector3} point
   */
  async moveTo(point) {
    const from = this.#last ?? point;
    this.#last = point;
    // The pointer leaps when it crosses a ridge, and nothing between should be touched.
    const strides = Math.ceil(from.distanceTo(point) / (0.5 * this.#settings.radius));
    const length = strides > 32 ? 1 : Math.max(strides, 1);
    const dabs = Array.from({ length }, (_, dab) => from.clone().lerp(point, (dab + 1) / length));
    if (this.#tool === 'paint') return dabs.forEach(({ x, z }) => this.#paint(x, z));
    if (this.#tool === 'erase') dabs.forEach(({ x, z }) => this.#erase(x, z));
    await this.#sow(dabs);
  }

  /** @param {Vector3[]} dabs */
  async #sow(dabs) {
    const { before, after } = this.step.sown;
    for (const [entry, sowing] of dabbed(dabs, this.#settings, this.#tool === 'erase')) {
      const earlier = entry.sowing;
      await resow(this.#birnam, new Map([[entry, sowing]]));
      if (!before.has(entry)) before.set(entry, earlier);
      after.set(entry, sowing);
    }
  }

  /**
   * @param {number} x
   * @param {number} z
   * @param {number} radius
   */
  #around(x, z, radius) {
    const ids = this.#birnam.query({ center: [x, heightAt(x, z), z], radius: SLOPE_MARGIN * radius });
    const found = this.#birnam
      .read(ids)
      .flatMap(({ ids, transforms: { positions } }) =>
        Array.from(ids, (id, i) => ({ id, x: positions[3 * i], z: positions[3 * i + 2] })),
      );
    return found.filter((each) => Math.hypot(each.x - x, each.z - z) <= radius);
  }

  /**
   * @param {number} x
   * @param {number} z
   */
  #erase(x, z) {
    const ids = this.#around(x, z, this.#settings.radius).map(({ id }) => id);
    const groups = readUnselected(this.#birnam, ids);
    this.#birnam.remove(ids);
    this.step.before.push(...groups);
  }

  /**
   * @param {number} x
   * @param {number} z
   */
  #paint(x, z) {
    const { entries, radius, spacing, size } = this.#settings;
    const taken = new Spacer(spacing);
    for (const other of this.#around(x, z, radius + spacing)) taken.add(other);

    /** @type {{ x: number, z: number }[][]} */
    const spots = entries.map(() => []);
    const darts = Math.min(Math.ceil(DARTS * Math.PI * (radius / spacing) ** 2), MAX_DARTS);
    for (let dart = 0; dart < darts; dart++) {
      const [distance, angle] = [radius * Math.sqrt(Math.random()), 2 * Math.PI * Math.random()];
      const spot = { x: x + distance * Math.cos(angle), z: z + distance * Math.sin(angle) };
      if (Math.max(Math.abs(spot.x), Math.abs(spot.z)) > REACH || taken.crowds(spot)) continue;
      taken.add(spot);
      spots[Math.floor(Math.random() * entries.length)].push(spot);
    }
    for (const [i, { asset, scale }] of entries.entries()) {
      if (spots[i].length === 0) continue;
      this.step.after.push(...this.#birnam.read(plant(this.#birnam, asset, spots[i], size * scale)));
    }
  }
}

/**
 * Stands instances on the ground, each with a turn, a size and a shade of its own.
 * @param {Birnam} birnam
 * @param {Asset} asset
 * @param {{ x: number, z: number }[]} spots
 * @param {number} size
 */
function plant(birnam, asset, spots, size) {
  /** @param {(random: number) => number[]} make */
  const each = (make) => spots.flatMap(() => make(Math.random()));
  const ids = birnam.add(asset, {
    positions: spots.flatMap(({ x, z }) => [x, heightAt(x, z), z]),
    rotations: each((turn) => [0, Math.sin(Math.PI * turn), 0, Math.cos(Math.PI * turn)]),
    scales: each((growth) => Array(3).fill(size * (0.7 + 0.45 * growth))),
  });
  birnam.setTint(
    ids,
    each((shade) => [0.8 + 0.4 * shade, 0.88 + 0.24 * shade, 1]),
  );
  return ids;
}

/** Points in a grid whose cells are as wide as the spacing. */
class Spacer {
  #spacing;
  /** @type {Map<number, { x: number, z: number }[]>} */
  #cells = new Map();

  /** @param {number} spacing */
  constructor(spacing) {
    this.#spacing = spacing;
  }

  /** @param {{ x: number, z: number }} point */
  add(point) {
    const key = this.#key(point, 0, 0);
    this.#cells.set(key, [...(this.#cells.get(key) ?? []), point]);
  }

  /** @param {{ x: number, z: number }} point */
  crowds(point) {
    const tooNear = (/** @type {typeof point} */ { x, z }) => Math.hypot(x - point.x, z - point.z) < this.#spacing;
    return [-1, 0, 1].some((i) => [-1, 0, 1].some((j) => this.#cells.get(this.#key(point, i, j))?.some(tooNear)));
  }

  /**
   * @param {{ x: number, z: number }} point
   * @param {number} across
   * @param {number} along
   */
  #key({ x, z }, across, along) {
    return (Math.floor(x / this.#spacing) + across) * 2 ** 16 + Math.floor(z / this.#spacing) + along;
  }
}
