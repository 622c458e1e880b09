// Painting, sowing and erasing. Painting is dart throwing: it tries random points, and keeps those that are clear of
// every other plant. Going over the same ground again fills its gaps, and then adds nothing.

import { sizeOf } from '../../www/shared/sizes.js';
import { readUnselected } from './history.js';
import { heightAt, REACH, sphereOver } from './hills.js';

/** @import { Asset, Birnam } from 'birnam' */
/** @import { Vector3 } from 'three/webgpu' */
/** @import { Circle } from './hills.js' */
/** @import { Entry } from './palette.js' */
/** @import { Sowings } from './sowing.js' */

/** @typedef {{ entries: Entry[], radius: number, spacing: number, size: number }} Settings */

/** Tries per spacing² of the brush's area. One pass of the brush then comes near to filling the ground. */
const DARTS = 1.5;
/** Keeps the widest brush at the finest spacing quick. */
const MAX_DARTS = 4000;
/** A sown plant keeps this share of its spacing clear of plants that were there before. */
const SOWN_GAP = 0.6;
/** A sowing with a finer spacing is ground cover: it grows between other plants, and is in the way of none. */
const GROUND_COVER_SPACING_M = 2;
/** Nor is a painted plant in the way of a sowing, if it is lower than this. */
const GROUND_COVER_HEIGHT_M = 1;

/** From the press of a button to its release: one step of undo. */
export class Stroke {
  #birnam;
  #sowings;
  #settings;
  #tool;
  /** @type {Vector3 | undefined} */
  #last;
  /** @type {Required<Omit<import('./history.js').Step, 'removed'>>} */
  step;

  /**
   * @param {{ birnam: Birnam, sowings: Sowings }} editor
   * @param {Settings} settings
   * @param {string} tool `paint`, `sow` or `erase`.
   */
  constructor({ birnam, sowings }, settings, tool) {
    this.#birnam = birnam;
    this.#sowings = sowings;
    this.#settings = settings;
    this.#tool = tool;
    this.step = { before: [], after: [], sownBefore: sowings.list };
  }

  /**
   * Dabs along the way, so that a quick pointer leaves no gaps.
   * @param {Vector3} point
   */
  async moveTo(point) {
    const [from, { radius }] = [this.#last ?? point, this.#settings];
    // A dab of sowing is slow, and one this near the last would add next to nothing.
    if (this.#tool === 'sow' && this.#last && from.distanceTo(point) < 0.1 * radius) return;
    this.#last = point;
    // The pointer leaps when it crosses a ridge, and nothing between should be touched.
    const strides = Math.ceil(from.distanceTo(point) / (0.5 * radius));
    const dabs = strides > 32 ? 1 : Math.max(strides, 1);
    for (let dab = 1; dab <= dabs; dab++) {
      const { x, z } = from.clone().lerp(point, dab / dabs);
      if (this.#tool === 'paint') this.#paint({ x, z, radius });
      else if (this.#tool === 'erase') this.#erase({ x, z, radius });
      else await this.#sow({ x, z, radius });
    }
  }

  /** The stored instances in a circle. @param {Circle} circle */
  #stored(circle) {
    const groups = this.#birnam.read(this.#birnam.query(sphereOver(circle)));
    const found = groups.flatMap(({ asset, ids, transforms: { positions, scales } }) => {
      const { height } = sizeOf(asset.info.bounds);
      return Array.from(ids, (id, i) => {
        return { id, x: positions[3 * i], z: positions[3 * i + 2], height: height * scales[3 * i + 1] };
      });
    });
    return found.filter(({ x, z }) => Math.hypot(x - circle.x, z - circle.z) <= circle.radius);
  }

  /**
   * The plants that something new in a circle must keep `gap` clear of.
   * @param {Circle} circle
   * @param {{ gap: number, minHeight?: number, own?: symbol }} options `own` is a sowing to leave out.
   */
  #obstacles(circle, { gap, minHeight = 0, own }) {
    const [grid, around] = [new SpacingGrid(gap), { ...circle, radius: circle.radius + gap }];
    for (const stored of this.#stored(around)) if (stored.height >= minHeight) grid.add(stored);
    const others = this.#sowings.list.filter(({ key, spacing }) => key !== own && spacing >= GROUND_COVER_SPACING_M);
    for (const { position } of this.#sowings.within(around, others)) grid.add({ x: position[0], z: position[2] });
    return grid;
  }

  /** @param {Circle} circle */
  #erase(circle) {
    const ids = this.#stored(circle).map(({ id }) => id);
    const groups = readUnselected(this.#birnam, ids);
    this.#birnam.remove(ids);
    this.step.before.push(...groups);
    const sown = this.#sowings.within(circle);
    if (sown.length > 0) this.#sowings.erase(sown);
  }

  /** @param {Circle} circle */
  #sow(circle) {
    const { spacing } = this.#settings;
    return this.#sowings.sow(circle, this.#settings, (own) => {
      if (spacing < GROUND_COVER_SPACING_M) return () => false;
      const grid = this.#obstacles(circle, { gap: SOWN_GAP * spacing, minHeight: GROUND_COVER_HEIGHT_M, own });
      return (place) => grid.crowds(place);
    });
  }

  /** @param {Circle} circle */
  #paint(circle) {
    const [{ x, z, radius }, { entries, spacing, size }] = [circle, this.#settings];
    const taken = this.#obstacles(circle, { gap: spacing });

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
 * Stands instances on the ground, each with a random yaw, size and tint.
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
class SpacingGrid {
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
