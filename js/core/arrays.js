// A model from typed arrays and images. They are copied here, and the worker does the rest.

import { fields, json, nothingElse, numbers, object, wholeNumbers } from './arguments.js';
import { badArgument } from './error.js';
import { readPicture } from './images.js';
import { runJob } from '../workers.js';

/** @import { ImageSource, MaterialData, ModelData, PartData, PictureData, Task, TextureData } from './types.js' */

/**
 * @param {ModelData} data
 * @param {Task} task
 * @returns {Promise<Uint8Array>}
 */
export async function buildModel(data, task) {
  if ('image' in fields('data', data)) return buildPicture(/** @type {PictureData} */ (data), task);
  const { parts, ...rest } = /** @type {{ parts: PartData[] }} */ (data);
  nothingElse(rest, 'parts, or else image');
  if (!Array.isArray(parts)) throw badArgument('parts', 'must be an array');
  /** @type {Map<ImageSource, number>} */
  const images = new Map();
  const copies = Array.from(parts, (part) => copyPart(part, images));
  const pixels = await Promise.all([...images.keys()].map((image) => readPicture(image, task)));
  return /** @type {Uint8Array} */ (await runJob('buildModel', [copies, pixels], task));
}

/**
 * @param {PictureData} data
 * @param {Task} task
 */
async function buildPicture({ image, ...options }, task) {
  const look = json('data', options);
  return /** @type {Uint8Array} */ (await runJob('buildPicture', [await readPicture(image, task), look], task));
}

/**
 * @param {PartData} part
 * @param {Map<ImageSource, number>} images
 */
function copyPart(part, images) {
  const { positions, normals, uvs, secondUvs, colors, indices, material = {}, ...rest } = fields('parts', part);
  nothingElse(rest, 'positions, normals, uvs, secondUvs, colors, indices and material');
  const arrays = Object.entries({ normals, uvs, secondUvs, colors }).filter(([, values]) => values !== undefined);
  return {
    ...Object.fromEntries(arrays.map(([name, values]) => [name, new Float32Array(numbers(name, values))])),
    positions: new Float32Array(numbers('positions', positions)),
    indices: indices === undefined ? undefined : wholeNumbers('indices', indices).slice(),
    material: json('material', materialFields(material, images)),
  };
}

/**
 * Each image is replaced by its place in `images`.
 * @param {MaterialData} material
 * @param {Map<ImageSource, number>} images
 */
export function materialFields(material, images) {
  const entries = Object.entries(fields('material', material)).map(([name, value]) => {
    if (!name.endsWith('Texture') || !value) return [name, value];
    const given = /** @type {ImageSource | TextureData} */ (object(name, value));
    const { image, ...reading } = 'image' in given ? given : { image: given };
    if (!images.has(object(name, image))) images.set(image, images.size);
    return [name, { ...reading, image: images.get(image) }];
  });
  return Object.fromEntries(entries);
}
