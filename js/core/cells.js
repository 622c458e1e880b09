// Sets of cells, in the forms that users give them.

import { numbers } from './arguments.js';
import { badArgument } from './error.js';

/** @import { Core } from './core.js' */
/** @import { Cells } from './placing-types.js' */

/**
 * The engine's form: four words for each square of 8 × 8 cells, which are its x, its z and the halves of its bits.
 * @internal
 * @param {Core} core
 * @param {string} name
 * @param {Cells} cells
 */
export function cellWords(core, name, cells) {
  const isList = Array.isArray(cells) && typeof cells[0] === 'object';
  const parts = (isList ? cells : [cells]).map((part) => {
    const list = numbers(name, typeof part === 'object' && part !== null && 'cell' in part ? part.cell : part);
    if (
      !(list instanceof Int32Array || list.every((word) => (word | 0) === word)) ||
      list.length % 4 > 0 !== (list.length === 2)
    ) {
      throw badArgument(name, 'must be what `erase`, `erased`, `cellsOf`, `pick` or `query` gave, or a list of those');
    }
    if (list.length !== 2) return list;
    const [x, z] = list;
    const bit = 1 << (8 * (z & 3) + (x & 7));
    return [x >> 3, z >> 3, z & 4 ? 0 : bit, z & 4 ? bit : 0];
  });
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  core.engine.checkCells(length);
  const words = new Int32Array(length);
  parts.reduce((start, part) => (words.set(part, start), start + part.length), 0);
  return words;
}
