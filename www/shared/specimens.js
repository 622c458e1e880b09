// As many different models as are wanted: grown plants and rocks, and turned props.

import { SPECIES } from './species.js';

/** @import { Birnam } from 'birnam' */

/** Each prop's height in metres, its number of sides, and its outline from the foot up, as radius and height in shares of that. */
const PROPS = {
  tower: { height: 14, sides: 8, outline: [0.17, 0, 0.14, 0.62, 0.19, 0.66, 0.19, 0.74, 0.22, 0.74, 0, 1] },
  urn: { height: 3, sides: 20, outline: [0.2, 0, 0.08, 0.12, 0.3, 0.4, 0.33, 0.6, 0.14, 0.85, 0.22, 1, 0, 0.95] },
  obelisk: { height: 9, sides: 4, outline: [0.2, 0, 0.2, 0.1, 0.1, 0.1, 0.07, 0.9, 0, 1] },
  hut: { height: 5, sides: 6, outline: [0.5, 0, 0.5, 0.45, 0.7, 0.43, 0.25, 0.8, 0, 1] },
  toadstool: { height: 4, sides: 16, outline: [0.12, 0, 0.08, 0.65, 0.45, 0.62, 0.38, 0.84, 0.2, 0.96, 0, 1] },
  lantern: { height: 4, sides: 6, outline: [0.14, 0, 0.04, 0.1, 0.04, 0.6, 0.13, 0.64, 0.13, 0.82, 0.24, 0.82, 0, 1] },
};
export const KINDS = [...SPECIES, ...Object.keys(PROPS)];

/** From 0 to 1. @type {(seed: number, draw: number) => number} */
const random = (seed, draw) => Math.abs(Math.sin(12.9898 * seed + 78.233 * draw + 1) * 43758.5453) % 1;

/**
 * An outline turned about the upright axis, with its own proportions, and a colour for each stretch.
 * @param {(typeof PROPS)['urn']} prop
 * @param {number} seed
 * @returns {import('birnam').ModelData}
 */
function turned({ height, sides, outline }, seed) {
  const [tall, wide] = [height * (0.7 + 0.6 * random(seed, 0)), 0.8 + 0.4 * random(seed, 1)];
  /** @type {(point: number, side: number) => number[]} */
  const corner = (point, side) => {
    const radius = outline[2 * point] * tall * wide * (0.85 + 0.3 * random(seed, 2 + point));
    const angle = (2 * Math.PI * side) / sides;
    return [radius * Math.cos(angle), outline[2 * point + 1] * tall, -radius * Math.sin(angle)];
  };
  const parts = Array.from({ length: outline.length / 2 - 1 }, (_, point) => {
    const quad = (/** @type {number} */ side) =>
      [0, 1, 3, 0, 3, 2].flatMap((at) => corner(point + (at >> 1), side + (at & 1)));
    const hue = 2 * Math.PI * (random(seed, 20) + 0.08 * point);
    const [red, green, blue] = [0, 2, 4].map((shift) =>
      point % 2 ? 0.12 + 0.08 * Math.cos(hue - shift) : 0.24 - 0.02 * shift,
    );
    const positions = Array.from({ length: sides }, (_, side) => quad(side)).flat();
    const indices = Array.from({ length: 6 * sides }, (_, index) => index);
    const baseColor = /** @type {[number, number, number, number]} */ ([red, green, blue, 1]);
    return { positions, indices, material: { baseColor, roughness: 0.7 } };
  });
  return { parts };
}

/**
 * No two numbers give the same model.
 * @param {Birnam} birnam
 * @param {number} number
 */
export function specimen(birnam, number) {
  // The step shares no factor with the count, so neighbours are unlike.
  const [kind, seed] = [KINDS[(7 * number) % KINDS.length], Math.floor(number / KINDS.length)];
  const prop = PROPS[/** @type {keyof typeof PROPS} */ (kind)];
  return prop ? birnam.createModel(turned(prop, number)) : birnam.growTree(kind, { seed });
}
