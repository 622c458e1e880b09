// Up to a few thousand neighbouring points, and their instances. Each call takes a few milliseconds.

import { albedoOf } from './light.js';
import { ENTRY_STRETCH } from './options.js';

/** @import { Evaluate } from './expressions.js' */
/** @import { Feature } from './features.js' */
/** @import { Context } from './scene.js' */
/** @import { FeatureState } from './types.js' */

/**
 * @typedef {object} PointRules An entry of `points`, compiled.
 * @property {number} entry Its number, from 1.
 * @property {number} scale From `worldScale`.
 * @property {{ zoom: number }} globals
 * @property {ReturnType<typeof import('./expressions.js').compileFilter>} filter
 * @property {string | undefined} filterProperty From `decidingProperty`.
 * @property {Record<'model' | 'height' | 'color' | 'bearing', Evaluate>} values
 * @property {'all' | 'leaves' | undefined} colorPart
 * @property {(feature: Feature) => FeatureState | undefined} stateOf
 */

export const MAX_BATCH_POINTS = 4096;
const NO_ID = 0xffffffff;
const [MIN_HEIGHT, MAX_HEIGHT] = [0.01, 10_000];
/** `within` and `distance` take points in the units of a tile, here one of this zoom. */
const [GEOMETRY_ZOOM, EXTENT] = [18, 8192];
/** The shader puts each foot exactly. Culling needs a stored height only within this share of its distance: about a pixel. */
const HEIGHT_TOLERANCE = 0.0006;

/** @type {(seed: number) => number} From 0 to 360, and the same at each visit. */
const randomBearing = (seed) => 360 * ((Math.abs(Math.sin(seed)) * 43758.5453) % 1);

export class PointBatch {
  /** @type {Feature[]} */
  features = [];
  /** @type {number[]} Mercator's x and y of each. */
  places = [];
  /** @type {number[]} A point has no instance until it first passes the filter. */
  ids = [];
  /** What its instances are up to date with. */
  versions = { values: -1, filter: -1, terrain: -1 };
  /** @type {boolean[]} */
  #isShown = [];
  /** @type {number[]} */
  #elevations = [];
  #context;

  /** @param {Context} context */
  constructor(context) {
    this.#context = context;
  }

  /** @type {(feature: Feature, x: number, y: number) => void} */
  push(feature, x, y) {
    this.features.push(feature);
    this.places.push(x, y);
    this.ids.push(NO_ID);
    this.#isShown.push(false);
    this.#elevations.push(0);
  }

  /** @param {Iterable<number>} [indices] */
  remove(indices = this.ids.keys()) {
    const ids = [];
    for (const index of indices) {
      if (this.ids[index] !== NO_ID) ids.push(this.ids[index]);
      [this.ids[index], this.#isShown[index]] = [NO_ID, false];
    }
    if (ids.length > 0 && this.#context.birnam.state !== 'disposed') this.#context.birnam.remove(ids);
  }

  /**
   * Shows the points that pass the filter, and hides the rest.
   * @param {PointRules} rules
   */
  filter(rules) {
    /** @type {number[][]} */
    const [added, shown, hidden] = [[], [], []];
    this.#passing(rules).forEach((isPassing, index) => {
      const passes = isPassing && !rules.stateOf(this.features[index])?.hidden;
      if (passes === this.#isShown[index]) return;
      this.#isShown[index] = passes;
      if (this.ids[index] === NO_ID) added.push(index);
      else (passes ? shown : hidden).push(this.ids[index]);
    });
    const { birnam } = this.#context;
    if (shown.length > 0) birnam.setFlags(shown, { hidden: false });
    if (hidden.length > 0) birnam.setFlags(hidden, { hidden: true });
    this.#add(rules, added);
  }

  /**
   * Moves the instances whose stored heights have strayed from the drawn ground.
   * @param {PointRules} rules
   * @param {number[]} eye
   */
  followTerrain({ scale }, eye) {
    const { birnam, terrain } = this.#context;
    /** @type {number[][]} */
    const [ids, positions] = [[], []];
    this.ids.forEach((id, index) => {
      const x = this.places[2 * index] * scale;
      const z = this.places[2 * index + 1] * scale;
      const y = id === NO_ID ? NaN : terrain.heightAt(x, z);
      const distance = Math.max(Math.abs(x - eye[0]), Math.abs(y - eye[1]), Math.abs(z - eye[2]));
      if (!(Math.abs(y - this.#elevations[index]) > HEIGHT_TOLERANCE * distance)) return;
      this.#elevations[index] = y;
      ids.push(id);
      positions.push(x, y, z);
    });
    if (ids.length > 0) birnam.update(ids, { positions });
    return ids.length > 0;
  }

  /**
   * Whether each point passes the filter. One that reads a single property runs once for each of its values.
   * @param {PointRules} rules
   */
  #passing(rules) {
    const [{ filterProperty: name }, known] = [rules, new Map()];
    if (name === undefined) return this.features.map((_, index) => this.#passes(rules, index));
    return this.features
      .map(({ properties }) => properties[name])
      .map((value, index) => known.get(value) ?? known.set(value, this.#passes(rules, index)).get(value));
  }

  /** @type {(rules: PointRules, index: number) => boolean} */
  #passes({ filter: { filter, needGeometry }, globals }, index) {
    if (!needGeometry) return filter(globals, this.features[index]);
    const [x, y] = [0, 1].map((axis) => this.places[2 * index + axis] * 2 ** GEOMETRY_ZOOM);
    const geometry = [[{ x: (x % 1) * EXTENT, y: (y % 1) * EXTENT }]];
    const tile = { z: GEOMETRY_ZOOM, x: Math.floor(x), y: Math.floor(y) };
    return filter(globals, Object({ ...this.features[index], geometry }), Object(tile));
  }

  /** @type {(rules: PointRules, indices: number[]) => void} */
  #add({ entry, scale, globals, values, colorPart, stateOf }, indices) {
    const { birnam, models, terrain, warn } = this.#context;
    const [firstModel] = models.keys();
    /** @type {Map<string, Record<'indices' | 'positions' | 'yaws' | 'scales', number[]>>} By model. */
    const groups = new Map();
    /** @type {Map<number, Record<'indices' | 'colors', number[]>>} By alpha. */
    const colored = new Map();
    const selected = [];
    for (const index of indices) {
      const feature = this.features[index];
      const state = stateOf(feature) ?? {};
      const name = values.model(globals, feature, state) || firstModel;
      const model = models.get(name);
      const height = values.height(globals, feature, state) ?? model?.height;
      if (!model || !(height >= MIN_HEIGHT && height <= MAX_HEIGHT)) {
        const fault = model
          ? `a height that is not from ${MIN_HEIGHT} to ${MAX_HEIGHT}`
          : 'a model that is not in `models`';
        warn(`Some features of points[${entry - 1}] have ${fault}, and are left out.`);
        this.#isShown[index] = false;
        continue;
      }
      this.#context.tallest = Math.max(this.#context.tallest, height);
      const x = this.places[2 * index] * scale;
      const z = this.places[2 * index + 1] * scale;
      const ground = terrain.heightAt(x, z);
      this.#elevations[index] = Number.isNaN(ground) ? terrain.range[0] : ground;
      const seed =
        typeof feature.id === 'number'
          ? feature.id + 1
          : 1e8 * (this.places[2 * index] + 3 * this.places[2 * index + 1]);
      const [bearing, size] = [values.bearing(globals, feature, state) ?? randomBearing(seed), height / model.height];
      const group = groups.get(name) ?? { indices: [], positions: [], yaws: [], scales: [] };
      groups.set(name, group);
      group.indices.push(index);
      group.positions.push(x, this.#elevations[index], z);
      group.yaws.push(((-bearing % 360) * Math.PI) / 180 || 0);
      group.scales.push(size, size, size * (1 + entry * ENTRY_STRETCH));

      if (state.selected) selected.push(index);
      const color = state.color ?? values.color(globals, feature, state);
      if (color === null) continue;
      const { albedo, mix: alpha } = albedoOf(color);
      const mix = Math.round(16 * alpha) / 16;
      const alike = colored.get(mix) ?? { indices: [], colors: [] };
      colored.set(mix, alike);
      alike.indices.push(index);
      alike.colors.push(...albedo);
    }
    for (const [name, { indices, ...placements }] of groups)
      birnam.add(Object(models.get(name)).asset, placements).forEach((id, i) => (this.ids[indices[i]] = id));
    const idsOf = (/** @type {number[]} */ list) => list.map((index) => this.ids[index]);
    for (const [mix, { indices, colors }] of colored) birnam.setColor(idsOf(indices), colors, { mix, part: colorPart });
    if (selected.length > 0) birnam.setFlags(idsOf(selected), { selected: true });
  }
}
