// Tells import options from a call's others.

import { fields } from './arguments.js';
import { badArgument } from './error.js';

/** @import { ImportOptions } from './types.js' */

/**
 * Parts a call's options into those of importing and the rest.
 * @template {ImportOptions} T
 * @param {T} options
 * @returns {[ImportOptions, Omit<T, keyof ImportOptions>]}
 */
export function takeImportOptions(options) {
  const { node, everything, origin, height, up, leaves, vertexColors, materials, ...rest } = fields('options', options);
  return [{ node, everything, origin, height, up, leaves, vertexColors, materials }, rest];
}

/**
 * @param {ImportOptions['node']} node
 * @returns {readonly string[]}
 */
export function nodeNames(node) {
  const names = typeof node === 'string' ? [node] : node;
  if (names === undefined) return [];
  if (Array.isArray(names) && names.length > 0 && names.every((name) => typeof name === 'string')) return names;
  throw badArgument('node', 'must be a name, or an array of one or more');
}
