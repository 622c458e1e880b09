// Import options, on their way to the worker. Rust checks their values.

import { fields, json } from './arguments.js';
import { materialFields } from './arrays.js';
import { readPicture } from './images.js';
import { badArgument } from './error.js';

/** @import { ImportOptions } from './types.js' */
/** @import { ImageSource, MaterialData, Pixels } from './types.js' */

/** @typedef {{ json: string, images: Pixels[] }} PackedOptions */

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

/**
 * @param {ImportOptions} options
 * @returns {Promise<PackedOptions>}
 */
export async function packOptions({ node, materials = {}, ...rest }) {
  /** @type {Map<ImageSource, number>} */
  const images = new Map();
  const changes = Object.entries(fields('materials', materials)).map(([name, material]) => [
    name,
    materialFields(/** @type {MaterialData} */ (fields(`materials.${name}`, material)), images),
  ]);
  return {
    json: json('options', { ...rest, node: nodeNames(node), materials: Object.fromEntries(changes) }),
    images: await Promise.all([...images.keys()].map((image) => readPicture(image))),
  };
}
