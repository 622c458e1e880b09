// Import options, on their way to the worker. Rust checks their values.

import { fields, json } from './arguments.js';
import { materialFields } from './arrays.js';
import { readPicture } from './images.js';
import { nodeNames } from './import-options.js';

/** @import { ImageSource, ImportOptions, MaterialData, Pixels } from './types.js' */

/** @typedef {{ json: string, images: Pixels[] }} PackedOptions */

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
