// The seasons. Autumn colours the leaves of the trees that stand, and winter grows the same trees without leaves.

/** @import { Asset, Birnam, Vec3 } from 'birnam' */
/** @typedef {(typeof SEASONS)[number]} Season */

export const SEASONS = /** @type {const} */ (['summer', 'autumn', 'winter']);

/** Each deciduous tree's leaves take a colour between these two, in linear RGB. @type {Record<string, [Vec3, Vec3]>} */
// prettier-ignore
const AUTUMN_COLORS = {
  aspen: [[0.5, 0.33, 0.03], [0.45, 0.2, 0.02]],
  beech: [[0.3, 0.1, 0.02], [0.36, 0.2, 0.03]],
  birch: [[0.45, 0.3, 0.03], [0.3, 0.28, 0.04]],
  larch: [[0.4, 0.24, 0.03], [0.3, 0.24, 0.04]],
  maple: [[0.4, 0.04, 0.02], [0.48, 0.16, 0.02]],
  oak: [[0.2, 0.09, 0.02], [0.2, 0.16, 0.03]],
};
/** Trees are coloured this many at a time, so that the page keeps responding. */
const BATCH = 20_000;

/** @param {string} species */
export const isDeciduous = (species) => species in AUTUMN_COLORS || species === 'bush';

/**
 * A cover's instances cannot be coloured, so in autumn it has trees that grow in those colours. An oak has none.
 * @param {string} species
 */
export function autumnTwinOf(species) {
  return species in AUTUMN_COLORS ? { name: species === 'oak' ? 'beech' : species, seed: 3 } : undefined;
}

/**
 * @param {Birnam} birnam
 * @param {Uint32Array} ids
 * @param {Map<Asset | undefined, string>} speciesOf
 * @param {AbortSignal} [signal]
 */
export async function colorLeaves(birnam, ids, speciesOf, signal) {
  for (let start = 0; start < ids.length; start += BATCH) {
    for (const group of birnam.read(ids.subarray(start, start + BATCH))) {
      const [from, to] = AUTUMN_COLORS[speciesOf.get(group.asset) ?? ''] ?? [];
      if (!from || !to) continue;
      const colors = new Float32Array(3 * group.ids.length).map((_, at) => {
        // Steps of the golden ratio give neighbours different shades, and the same ones at each visit.
        const share = ((group.ids[Math.floor(at / 3)] - ids[0]) * 0.618034) % 1;
        return from[at % 3] + (to[at % 3] - from[at % 3]) * share;
      });
      birnam.setColor(group.ids, colors, { part: 'leaves' });
    }
    await new Promise((resolve) => setTimeout(resolve));
    signal?.throwIfAborted();
  }
}
