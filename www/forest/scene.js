// What the forest is made of: its land, species, rules and viewpoints. It needs no page, so it also runs off screen:
//
//   const forest = new Forest(await Birnam.create());
//   await forest.plant({ count: 1_000_000 });
//   forest.birnam.setCamera({ ...forest.viewpoint('valley'), fovY: FOV_Y });

import { placeUserModels } from './placement.js';
import { autumnTwinOf, colorLeaves, isDeciduous } from './seasons.js';
import { TIERS } from './tiers.js';
import { allSettledOrThrow, Limiter } from './concurrency.js';

/** @import { Asset, BakeOptions, Birnam, Cover, ScatterRule, Task, Vec3 } from 'birnam' */
/** @import { UserModel } from './placement.js' */
/** @import { Pose } from 'birnam/controls' */
/** @import { Season } from './seasons.js' */
/** @typedef {{ name: string, seed: number, bake: BakeOptions }} Plant */

export const FOV_Y = 55;
export const VARIANTS = { usual: TIERS.high.variants, many: 200 };
export const ENVIRONMENT = /** @type {const} */ ({
  sky: 'clear',
  hour: 17.1,
  shadows: true,
  haze: 0.08,
  wind: 0.6,
  exposure: 1.25,
});
/** In a dense wood an impostor's softness shows later than it does alone. */
const SETTINGS = { meshSwitch: 1.3 };

const TERRAIN = { size: 8000, height: 420 };
const SPACING_M = 7.4;
/** Shared by every layer, so that their clearings line up. */
const CLEARINGS = { clearings: 0.14, patchSize: 230 };
/** A visitor's low plants are drawn to this many times their spacing from the eye, and to at least so many metres. */
const LOW_REACH = { cells: 120, minM: 40 };
/** Half the side of the forest that goes on past the stored trees, in cells. That is 1.6 billion cells, and most have a tree. */
const HORIZON_CELLS = 20_000;
/** A scatter grows outwards, so this many of its last trees include some on its edge. */
const RIM_TREES = 16_384;

/**
 * Variants cycle through these species. `like` is the index of the one that is shown in its place while it is grown.
 * @type {(ScatterRule<never> & { name: string, like: number })[]}
 */
const TREES = [
  { name: 'spruce', like: 0, weight: 26, altitude: [30, 320], patchiness: 0.55 },
  { name: 'beech', like: 1, weight: 16, altitude: [-100, 200], patchiness: 0.7 },
  { name: 'birch', like: 2, weight: 8, altitude: [-100, 290], patchiness: 0.55, inClearings: 0.04 },
  { name: 'pine', like: 0, weight: 12, altitude: [-100, 300], patchiness: 0.75 },
  { name: 'oak', like: 1, weight: 10, altitude: [-100, 150], patchiness: 0.6, inClearings: 0.03 },
  { name: 'fir', like: 0, weight: 11, altitude: [50, 270], patchiness: 0.45 },
  { name: 'larch', like: 0, weight: 9, altitude: [150, 350], patchiness: 0.65 },
  { name: 'maple', like: 1, weight: 4, altitude: [-100, 180], patchiness: 0.35 },
  { name: 'aspen', like: 2, weight: 4, altitude: [-100, 220], patchiness: 0.85 },
];
const PLACEHOLDERS = 3;
/** How many placeholder trees are planted, around the middle, to have something to show at once. */
const FIRST_TREES = 60_000;

const SMALL_BAKE = { views: 8, tileSize: 48 };
/** Grass fills the foreground, so it pays to let its cards take over sooner. */
const GRASS_BAKE = { views: 8, tileSize: 64 };
/** @type {ScatterRule<never>} */
const MEADOW = { scale: [0.8, 1.3], altitude: [-100, 400], lean: 1, inClearings: 1, inWoods: 0.004 };
/**
 * What lies under the trees. Each layer is a cover, drawn to where its plants are a few pixels wide.
 * @type {{ reach: number, spacing: number, plants: (ScatterRule<never> & { name: string, seed: number, bake?: typeof SMALL_BAKE })[] }[]}
 */
const UNDERGROWTH = [
  {
    reach: 1200,
    spacing: 20,
    plants: [
      { name: 'bush', seed: 0, weight: 3, scale: [0.6, 1.5], altitude: [-100, 370], inClearings: 0.6 },
      { name: 'bush', seed: 4, weight: 3, scale: [0.6, 1.5], altitude: [-100, 370], inClearings: 0.6 },
      { name: 'spruce', seed: 0, weight: 4, scale: [0.07, 0.2], altitude: [-100, 370], inClearings: 0.3 },
      { name: 'log', seed: 0, weight: 6, scale: [0.7, 1.3], altitude: [-100, 330], lean: 1 },
      { name: 'rock', seed: 0, weight: 2, scale: [0.4, 2.2], lean: 1, inClearings: 1, patchiness: 0.6 },
      { name: 'rock', seed: 4, weight: 2, scale: [0.4, 2.2], lean: 1, inClearings: 1, patchiness: 0.6 },
    ],
  },
  {
    reach: 220,
    spacing: 2.4,
    plants: [
      // Under the canopy these leave two thirds of the floor to its litter.
      { name: 'fern', seed: 0, weight: 0.35, scale: [0.6, 1.2], altitude: [-100, 370], lean: 0.8 },
      { name: 'grass', seed: 0, weight: 3, bake: GRASS_BAKE, ...MEADOW },
      { name: 'grass', seed: 1, weight: 1, bake: GRASS_BAKE, ...MEADOW, patchiness: 0.6 },
    ],
  },
];
/** Variants past the usual ones take these in turn, to keep two hundred within a laptop's memory. */
const EXTRA_BAKES = [32, 48, 64].map((tileSize) => ({ views: Math.min(384 / tileSize, 8), tileSize }));
/** This many plants are grown ahead of their bakes, which keeps the workers busy while shaders compile. */
const MAX_GROWING = 12;
/** Seeds four apart share their textures, which take 4 MB a set. These species get a second set, for its autumn colour. */
const TURNING = ['maple', 'aspen'];

/** @type {Record<string, { label: string, pose: (forest: Forest) => Pose }>} */
export const VIEWPOINTS = {
  valley: { label: 'Valley', pose: (forest) => look(forest.above(0, 40, 105), forest.above(-90, -520, 10)) },
  canopy: { label: 'Canopy', pose: (forest) => look(forest.above(-180, -60, 42), forest.above(-60, 90, 14)) },
  glade: { label: 'Glade', pose: (forest) => stand(forest, forest.openSpot(24), [60, 9, -12]) },
  trunks: { label: 'Trunks', pose: (forest) => stand(forest, forest.openSpot(11), [0, 6, -40]) },
  summit: { label: 'Summit', pose: (forest) => look(forest.above(...forest.summit(), 60), forest.above(0, 0, 0)) },
  overview: { label: 'Overview', pose: (forest) => overview(forest) },
};

/** @type {(position: Vec3, target: Vec3) => Pose} */
const look = (position, target) => ({ position, target });

/** @type {(forest: Forest, spot: [number, number], gaze: Vec3) => Pose} */
const stand = ({ above, miniature }, [x, z], [dx, dy, dz]) =>
  look(above(x, z, 1.7), above(x + miniature * dx, z + miniature * dz, miniature * dy));

/** @type {(forest: Forest) => Pose} */
const overview = ({ reachM, above }) => look(above(0.5 * reachM, 0.9 * reachM, 60 + 0.45 * reachM), above(0, 0, 0));

export class Forest {
  #seed;
  /** @type {Season} That of the latest planting. */
  #season = 'summer';
  /** @type {Map<string, Asset>} Grown assets, by species, seed and atlas. */
  #grown = new Map();
  /** @type {UserModel[]} */
  #userModels = [];
  /** @type {UserModel[]} Their assets are freed once they no longer stand. */
  #removed = [];
  /** @type {Cover[]} */
  #covers = [];
  /** @type {Uint32Array | undefined} The first trees, while they are all that stands. */
  #placeholders;
  /** Under 1 for a forest of small models, whose clearings and viewpoints shrink with its spacing. */
  miniature = 1;
  /** @type {Set<Asset>} */
  #trees = new Set();
  /** @type {Promise<void> | undefined} */
  #land;
  /** How many trees stand. */
  count = 0;
  /** About how far they reach from the origin. */
  reachM = 0;
  /** True while the scene is between one planting and the next, and not worth drawing. */
  replanting = false;

  /**
   * @param {Birnam} birnam
   * @param {{ seed?: number, bake?: BakeOptions }} [options] `bake` overrides the settings of every asset.
   */
  constructor(birnam, { seed = 1, bake = {} } = {}) {
    this.birnam = birnam;
    this.#seed = seed;
    this.bakeOptions = bake;
    birnam.setEnvironment(ENVIRONMENT);
    birnam.configure(SETTINGS);
  }

  get hasUserModels() {
    return this.#userModels.length > 0;
  }

  /** The visitor's, newest first, and then the grown ones. @returns {UserModel[]} */
  get assets() {
    const grown = [...this.#grown].map(([key, asset]) => ({ name: key.split(',')[0], asset, scale: 1 }));
    return [...[...this.#userModels].reverse(), ...grown];
  }

  /** Resolves once the hills stand. */
  land() {
    this.#land ??= this.birnam.setTerrain({ seed: this.#seed, ...TERRAIN });
    return this.#land;
  }

  /**
   * It joins the forest at the next planting. Each planting reads its `scale` afresh.
   * @param {UserModel} model
   */
  addModel(model) {
    this.#userModels.push(model);
  }

  /**
   * It leaves at the next planting.
   * @param {UserModel} model
   */
  removeModel(model) {
    this.#userModels = this.#userModels.filter((other) => other !== model);
    this.#removed.push(model);
  }

  /**
   * Replaces whatever stands. At first a few species are shown as soon as they are baked, and the rest follow.
   * Let one planting settle before starting another.
   * @param {{ count: number, tier?: typeof TIERS.high, season?: Season, onPlanted?: () => unknown } & Task} options Bakes after the
   *   first few wait for what `onPlanted` returns, which leaves the GPU to the first frame.
   */
  async plant({ count, tier = TIERS.high, season = 'summer', onPlanted, signal, onProgress }) {
    this.#season = season;
    const { variants, undergrowth, horizon } = tier;
    const trees = Array.from({ length: variants }, (_, index) => treeVariant(index, variants, tier.bake));
    const layers = undergrowth ? UNDERGROWTH : [];
    const plants = [
      ...trees,
      ...(horizon ? trees.slice(0, TREES.length).flatMap((tree) => this.#twinOf(tree) ?? []) : []),
      ...layers.flatMap((layer) => layer.plants.map((plant) => ({ bake: SMALL_BAKE, ...plant }))),
    ];
    const onEach = () => onProgress?.(plants.filter((plant) => this.#assetOf(plant)).length / (plants.length + 1));
    const placeholders = trees.slice(0, PLACEHOLDERS);
    const showFirst = async () => {
      await allSettledOrThrow([this.land(), this.#grow(placeholders, new Limiter(tier.bakes), signal, onEach)]);
      if (this.count > 0 || plants.every((plant) => this.#assetOf(plant))) return;
      const ids = await this.#scatter({ count: Math.min(count, FIRST_TREES), trees }, signal);
      if (!this.hasUserModels) this.#placeholders = ids;
      await onPlanted?.();
    };
    const first = showFirst();
    const grown = allSettledOrThrow([
      first,
      this.#grow(plants.slice(placeholders.length), new Limiter(tier.bakes, first), signal, onEach),
      first.then(() => this.birnam.prepare({ cover: horizon || undergrowth, signal })),
    ]);
    // The first few stay on screen while the rest are placed, so that can go on beside the bakes.
    const started = first.then(() => (this.#placeholders ? undefined : grown));
    await allSettledOrThrow([
      grown,
      started.then(() => this.#scatter({ count, trees, layers, horizon, grown }, signal)),
    ]);
    for (const [key, asset] of this.#grown) {
      if (plants.some((plant) => this.#keyOf(plant) === key)) continue;
      asset.dispose();
      this.#grown.delete(key);
    }
    onPlanted?.();
  }

  /** @param {string} name One of `VIEWPOINTS`. */
  viewpoint(name) {
    return VIEWPOINTS[name].pose(this);
  }

  /** @type {(x: number, z: number, metres: number) => Vec3} */
  above = (x, z, metres) => [x, this.birnam.heightAt(x, z) + metres, z];

  /**
   * The first place, spiralling out from the origin, with no tree this near but several not far beyond.
   * @param {number} radiusM
   * @returns {[number, number]}
   */
  openSpot(radiusM) {
    const unit = this.miniature;
    /** @type {(center: Vec3, radius: number) => number} */
    const treesWithin = (center, radius) =>
      this.birnam
        .read(this.birnam.query({ center, radius: unit * radius }))
        .reduce((sum, { asset, ids }) => sum + (this.#trees.has(asset) ? ids.length : 0), 0);
    for (let step = 0; step < 1200; step++) {
      // A sunflower's spiral, by the golden angle, which samples a disc evenly.
      const [distance, angle] = [11 * unit * Math.sqrt(step), 2.39996 * step];
      const center = this.above(distance * Math.cos(angle), distance * Math.sin(angle), 0);
      if (treesWithin(center, radiusM) === 0 && treesWithin(center, radiusM + 14) >= 16) return [center[0], center[2]];
    }
    return [0, 0];
  }

  /**
   * The highest place well inside the forest.
   * @returns {[number, number]}
   */
  summit() {
    const steps = Array.from({ length: 40 }, (_, step) => (step / 39 - 0.5) * 1.2 * Math.max(this.reachM, 100));
    const places = steps.flatMap((x) => steps.map((z) => this.above(x, z, 0)));
    const [x, , z] = places.reduce((best, place) => (place[1] > best[1] ? place : best));
    return [x, z];
  }

  /** @param {Plant} plant */
  #keyOf({ name, seed, bake }) {
    const { views, tileSize } = { ...bake, ...this.bakeOptions };
    return [`${name} ${seed}${this.#hasLeaves(name) ? '' : ' bare'}`, views, tileSize].join();
  }

  /** @param {string} species */
  #hasLeaves(species) {
    return this.#season !== 'winter' || !isDeciduous(species);
  }

  /** What stands in a tree's place beyond the stored forest, if that differs. @param {Plant} tree */
  #twinOf({ name }) {
    const twin = this.#season === 'autumn' ? autumnTwinOf(name) : undefined;
    return twin && { ...twin, bake: SMALL_BAKE };
  }

  /** @param {Plant} plant */
  #assetOf(plant) {
    return this.#grown.get(this.#keyOf(plant));
  }

  /**
   * @param {Plant[]} plants
   * @param {Limiter} limiter For their bakes.
   * @param {AbortSignal | undefined} signal
   * @param {() => void} onEach
   */
  async #grow(plants, limiter, signal, onEach) {
    const missing = plants.filter((plant) => !this.#assetOf(plant));
    const queue = new Map(missing.map((plant) => [this.#keyOf(plant), plant])).values();
    const lane = async () => {
      for (const plant of queue) {
        const model = await this.birnam.growTree(plant.name, {
          seed: plant.seed,
          leaves: this.#hasLeaves(plant.name),
          signal,
        });
        const baking = limiter.run(() => this.birnam.bake(model, { ...plant.bake, ...this.bakeOptions, signal }));
        this.#grown.set(this.#keyOf(plant), await baking.finally(() => model.dispose()));
        onEach();
      }
    };
    await allSettledOrThrow(Array.from({ length: MAX_GROWING }, lane));
  }

  /**
   * The rules alone decide where trees stand, so they keep their places when the placeholders are replaced.
   * @param {{ count: number, trees: ReturnType<typeof treeVariant>[], layers?: typeof UNDERGROWTH, horizon?: boolean,
   *   grown?: Promise<void> }} what `grown` tells when the assets exist.
   * @param {AbortSignal | undefined} signal
   */
  async #scatter({ count, trees, layers = [], horizon, grown = Promise.resolve() }, signal) {
    const weight = trees.reduce((sum, { rule }) => sum + rule.weight, 0);
    const { canopy, spacing, floor } = placeUserModels(this.#userModels, { weight, spacing: SPACING_M });
    const choose = () => [
      ...trees.map((tree) => ({ asset: this.#assetOf(tree) ?? this.#assetOf(trees[tree.like]), rule: tree.rule })),
      ...canopy,
    ];
    const { birnam } = this;
    const miniature = Math.min(spacing / SPACING_M, 1);
    const clearings = { ...CLEARINGS, patchSize: miniature * CLEARINGS.patchSize };
    /**
     * @param {{ asset?: Asset, rule: ScatterRule<never> }[]} some
     * @param {number} spacing
     */
    const planting = (some, spacing) => {
      const [assets, rules] = [some.flatMap(({ asset }) => asset ?? []), some.map(({ rule }) => rule)];
      const scale = /** @type {[number, number]} */ ([0.7, 1.2]);
      return { assets, rules, spacing, scale, seed: this.#seed, tint: 0.55, ...clearings, signal };
    };

    signal?.throwIfAborted();
    const placeholders = this.#placeholders;
    this.#placeholders = undefined;
    this.replanting = !placeholders;
    try {
      if (!placeholders) this.#clear();
      const [soFar, chosen] = [choose(), grown.then(choose)];
      const assets = soFar.map((_, index) => chosen.then((all) => /** @type {Asset} */ (all[index].asset)));
      const ids = await birnam.scatter({ ...planting(soFar, spacing), assets, count });
      const choices = await chosen;
      if (placeholders) birnam.remove(placeholders);
      for (const { asset } of this.#removed.splice(0)) asset.dispose();
      this.count = count;
      this.miniature = miniature;
      this.reachM = 0.55 * spacing * Math.sqrt(count);
      this.#trees = new Set(choices.flatMap(({ asset }) => asset ?? []));
      if (this.#season === 'autumn') {
        await colorLeaves(birnam, ids, new Map(trees.map((tree) => [this.#assetOf(tree), tree.name])), signal);
      }
      if (floor) {
        const reach = Math.max(LOW_REACH.cells * floor.spacing, LOW_REACH.minM);
        this.#covers.push(await birnam.cover({ ...planting(floor.choices, floor.spacing), reach }));
      }
      const [near, far] = [this.#rimOf(ids) - spacing, horizon ? HORIZON_CELLS * spacing : this.reachM];
      if (horizon) {
        // It has the scatter's seed and grid, so it goes on where that ends.
        const area = { outline: square(far), holes: [square(Math.max(near, 0))] };
        const distant = choices.map((choice, index) => {
          const twin = trees[index] && this.#twinOf(trees[index]);
          return { ...choice, asset: (twin && this.#assetOf(twin)) ?? choice.asset };
        });
        this.#covers.push(await birnam.cover({ ...planting(distant, spacing), area }));
      }
      for (const { reach, spacing, plants } of layers) {
        const some = plants.map(({ name, seed, bake = SMALL_BAKE, ...rule }) => ({
          asset: this.#assetOf({ name, seed, bake }),
          rule,
        }));
        this.#covers.push(await birnam.cover({ ...planting(some, spacing), area: [-far, -far, far, far], reach }));
      }
      return ids;
    } finally {
      this.replanting = false;
    }
  }

  #clear() {
    this.birnam.clear();
    for (const cover of this.#covers.splice(0)) cover.dispose();
    this.count = 0;
  }

  /**
   * Half the side of the square that a scatter filled.
   * @param {Uint32Array} ids
   */
  #rimOf(ids) {
    const positions = this.birnam.read(ids.subarray(-RIM_TREES)).flatMap(({ transforms }) => [...transforms.positions]);
    return positions.reduce((most, value, index) => (index % 3 === 1 ? most : Math.max(most, Math.abs(value))), 0);
  }
}

/** @type {(half: number) => [number, number][]} */
const square = (half) => [
  [-half, -half],
  [half, -half],
  [half, half],
  [-half, half],
];

/**
 * @param {number} index
 * @param {number} variants
 * @param {BakeOptions} usualBake
 */
function treeVariant(index, variants, usualBake) {
  const species = index % TREES.length;
  const { name, like, weight = 1, ...habits } = TREES[species];
  const siblings = Math.ceil((variants - species) / TREES.length);
  /** @type {ScatterRule<never> & { weight: number }} */
  const rule = { ...habits, weight: weight / siblings, stand: species, slope: [0, 48] };
  const sibling = Math.floor(index / TREES.length);
  const bake = index < VARIANTS.usual ? usualBake : EXTRA_BAKES[sibling % EXTRA_BAKES.length];
  const seed = 4 * sibling + Number(TURNING.includes(name) && sibling % 3 === 1);
  return { name, seed, like, rule, bake };
}
