// The page's state, as its address holds it. A value that is missing or makes no sense takes its default.
// What a tier decides is `undefined` until the visitor chooses otherwise.

import { clamp } from '../shared/sizes.js';
import { ENVIRONMENT, VARIANTS, VIEWPOINTS } from './scene.js';
import { SEASONS } from './seasons.js';
import { TIER_NAMES } from './tiers.js';

/** @import { Pose } from 'birnam/controls' */
/** @typedef {ReturnType<typeof readState>} State */

/** @param {string} search */
export function readState(search) {
  const query = new URLSearchParams(search);
  /** @type {<T>(name: string, fallback: T, low: number, high: number) => number | T} */
  const number = (name, fallback, low, high) => {
    const value = Number(query.get(name) || NaN);
    return Number.isFinite(value) ? clamp(value, low, high) : fallback;
  };
  /** @type {typeof number} */
  const whole = (name, fallback, low, high) =>
    Number.isNaN(number(name, NaN, low, high)) ? fallback : Math.round(number(name, 0, low, high));
  /** @type {<const T extends string>(name: string, options: T[]) => T} The first is the default. */
  const choice = (name, options) => options.find((option) => option === query.get(name)) ?? options[0];
  /** @type {(name: string) => boolean | undefined} */
  const flag = (name) => (number(name, -1, 0, 1) < 0 ? undefined : number(name, 0, 0, 1) > 0);

  const model = query.get('model') ?? '';
  return {
    model,
    // In metres, with commas between, for each model in that file. 0 leaves one out.
    heights: query.get('heights') ?? '',
    sky: query.get('sky') ?? '',
    count: whole('count', 1e6, 1, 1e7),
    tier: choice('tier', ['auto', ...TIER_NAMES]),
    variants: whole('variants', model ? 0 : undefined, 0, VARIANTS.many),
    undergrowth: flag('undergrowth'),
    horizon: flag('horizon'),
    seed: whole('seed', 1, 0, 2 ** 32 - 1),
    // Zero leaves these three to the page.
    views: whole('views', 0, 0, 48) && whole('views', 0, 2, 48),
    tileSize: whole('tileSize', 0, 0, 512),
    scale: number('scale', 0, 0, 2),
    season: choice('season', [...SEASONS]),
    hour: number('hour', ENVIRONMENT.hour, 0, 24),
    haze: number('haze', ENVIRONMENT.haze, 0, 10),
    wind: number('wind', ENVIRONMENT.wind, 0, 2),
    shadows: flag('shadows'),
    shading: choice('shading', ['lit', 'classes', 'albedo']),
    representation: choice('representation', ['auto', 'impostor']),
    mode: choice('mode', ['orbit', 'fly', 'walk']),
    view: choice('view', Object.keys(VIEWPOINTS)),
    camera: query.get('camera') ?? '',
  };
}

/**
 * An address with whatever differs from the defaults.
 * @param {State} state
 */
export function addressOf(state) {
  const url = new URL(location.href);
  url.search = state.model ? String(new URLSearchParams({ model: state.model })) : '';
  const defaults = new Map(Object.entries(readState(url.search)));
  for (const [name, value] of Object.entries(state)) {
    if (value !== undefined && value !== defaults.get(name))
      url.searchParams.set(name, String(typeof value === 'boolean' ? Number(value) : value));
  }
  return url.href.replaceAll('%2C', ',');
}

/** @param {Pose} pose */
export function writePose({ position, target }) {
  return [...position, ...target].map((metres) => Number(metres.toFixed(2))).join(',');
}

/**
 * @param {string} text
 * @returns {Pose | undefined}
 */
export function readPose(text) {
  const values = text.split(',').map(Number);
  const [x, y, z, u, v, w] = values;
  return values.length === 6 && values.every((value) => Math.abs(value) < 1e7)
    ? { position: [x, y, z], target: [u, v, w] }
    : undefined;
}
