// Sets of a cover's cells, in the form of `cover.erased`: for each square of 8 × 8 cells, its x, its z and 64 bits.

/** @typedef {Int32Array<ArrayBuffer>} Cells */

export const NO_CELLS = new Int32Array();

/** @param {{ cell: readonly [number, number] }[]} instances */
export function cellsOf(instances) {
  const words = new Int32Array(4 * instances.length);
  for (const [i, { cell }] of instances.entries()) {
    const [x, z] = cell;
    words.set([x >> 3, z >> 3], 4 * i);
    words[4 * i + 2 + ((z & 7) >> 2)] = 1 << (8 * (z & 3) + (x & 7));
  }
  return combine([words]);
}

/**
 * The cells that are in any of some sets, and not in another.
 * @param {Int32Array[]} sets
 * @param {Int32Array} [except]
 * @returns {Cells}
 */
export function combine(sets, except = NO_CELLS) {
  /** @type {Map<number, number[]>} */
  const squares = new Map();
  for (const [index, words] of [...sets, except].entries()) {
    for (let at = 0; at < words.length; at += 4) {
      const key = words[at] * 2 ** 24 + words[at + 1];
      const square = squares.get(key) ?? [words[at], words[at + 1], 0, 0];
      for (const half of [2, 3]) {
        square[half] = index < sets.length ? square[half] | words[at + half] : square[half] & ~words[at + half];
      }
      squares.set(key, square);
    }
  }
  return Int32Array.from([...squares.values()].filter(([, , low, high]) => low || high).flat());
}
