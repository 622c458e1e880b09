// The lab's state, as its address holds it. A value that is missing or makes no sense takes its default.

import { SPECIES } from '../shared/species.js';
import { METRICS } from './metrics.js';

/** @import { Vec3 } from 'birnam' */
/** @typedef {ReturnType<typeof readState>} State */
/** @typedef {(changes: Partial<State>) => void} Change */
/** @typedef {(typeof SLOTS)[number]} Slot */

export const SLOTS = /** @type {const} */ (['a', 'b', 'c']);
// prettier-ignore
export const CHANNELS = /** @type {const} */ ([
  'albedo', 'coverage', 'normal', 'depth', 'roughness', 'metalness', 'occlusion', 'translucency', 'emission',
]);

/** @type {Record<string, [number, number]>} */
const RANGES = {
  seed: [0, 2 ** 32 - 1],
  part: [0, 31],
  size: [2, 1024],
  azimuth: [-180, 180],
  elevation: [-90, 90],
  sunAzimuth: [-180, 180],
  sunElevation: [-10, 90],
  directions: [0, 1024],
  level: [0, 7],
  count: [1, 1e6],
  frames: [1, 1000],
  height: [9, 4320],
};

/**
 * Brings a number into its field's range. Bearings wrap round.
 * @param {string} name
 * @param {number} value
 */
export function within(name, value) {
  const [low, high] = RANGES[name];
  const wrapped = low === -180 ? value - 360 * Math.round(value / 360) : value;
  const rounded = /azimuth|elevation/i.test(name) ? Number(wrapped.toFixed(2)) : Math.round(wrapped);
  return Math.min(Math.max(rounded, low), high);
}

/** @param {string} search */
export function readState(search) {
  const query = new URLSearchParams(search);
  /** @type {(name: string, fallback: number) => number} */
  const number = (name, fallback) => {
    const value = Number(query.get(name) || NaN);
    return Number.isFinite(value) ? within(name, value) : fallback;
  };
  /** @type {<const T extends string>(name: string, options: readonly T[]) => T} The first is the default. */
  const choice = (name, options) => options.find((option) => option === query.get(name)) ?? options[0];
  return {
    model: query.get('model') ?? '',
    // Which of that file's models is compared.
    part: number('part', 0),
    species: choice('species', SPECIES),
    seed: number('seed', 0),
    // Each is a technique and its options, as recipe.js writes them, or empty.
    a: query.get('a') ?? 'hemi-octahedral',
    b: query.get('b') ?? 'ring',
    c: query.get('c') ?? 'crossed-cards',
    show: choice('show', ['lit', 'albedo', 'difference']),
    size: number('size', 256),
    azimuth: number('azimuth', 25),
    elevation: number('elevation', 12),
    sunAzimuth: number('sunAzimuth', 70),
    sunElevation: number('sunElevation', 40),
    spin: query.get('spin') === '1',
    metric: choice('metric', /** @type {(keyof typeof METRICS)[]} */ (Object.keys(METRICS))),
    directions: number('directions', 32),
    below: query.get('below') === '1',
    // Widths between commas, or empty for each asset's own.
    sizes: query.get('sizes') ?? '',
    inspect: choice('inspect', SLOTS),
    channel: choice('channel', CHANNELS),
    level: number('level', 0),
    contender: choice('contender', SLOTS),
    count: number('count', 5000),
    frames: number('frames', 30),
    height: number('height', 1080),
  };
}

/**
 * An address with whatever differs from the defaults.
 * @param {State} state
 */
export function addressOf(state) {
  const defaults = new Map(Object.entries(readState('')));
  const changed = Object.entries(state).filter(([name, value]) => value !== defaults.get(name));
  const url = new URL(location.href);
  url.search = String(new URLSearchParams(changed.map(([name, value]) => [name, String(value === true ? 1 : value)])));
  return url.href.replace(/%2C|%3A/g, decodeURIComponent);
}

/**
 * The unit vector at a bearing from +z towards +x, and a height above the horizon.
 * @param {number} azimuth
 * @param {number} elevation
 * @returns {Vec3}
 */
export function toward(azimuth, elevation) {
  const [around, up] = [azimuth, elevation].map((degrees) => (degrees * Math.PI) / 180);
  return [Math.cos(up) * Math.sin(around), Math.sin(up), Math.cos(up) * Math.cos(around)];
}

/** @param {Vec3} direction Of unit length. */
export function anglesOf([x, y, z]) {
  return { azimuth: (Math.atan2(x, z) * 180) / Math.PI, elevation: (Math.asin(y) * 180) / Math.PI };
}
