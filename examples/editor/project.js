// A .landscape file: a zip of `landscape.json`, each asset as `save` gives it, and the raw arrays that `read` gives.

import { unzipSync, zipSync } from 'three/addons/libs/fflate.module.js';
import { readUnselected } from './history.js';

/** @import { Birnam, GroupInput } from 'birnam' */
/** @import { Entry, Palette } from './palette.js' */

const INDEX = 'landscape.json';
const VERSION = 1;

/**
 * @param {Birnam} birnam
 * @param {Palette} palette
 */
export async function saveProject(birnam, palette) {
  const { entries } = palette;
  /** @type {Record<string, Uint8Array>} */
  const contents = {};
  for (const { asset, ids, transforms, tints, flags } of readUnselected(birnam)) {
    const folder = entries.findIndex((entry) => entry.asset === asset);
    for (const [name, array] of Object.entries({ ids, ...transforms, tints, flags })) {
      contents[`${folder}/${name}`] = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    }
  }
  for (const [folder, entry] of entries.entries()) {
    contents[`${folder}/asset.glb`] = entry.saved ??= await entry.asset.save();
  }
  const names = entries.map(({ name }) => name);
  contents[INDEX] = new TextEncoder().encode(JSON.stringify({ version: VERSION, palette: names }));
  return new Blob([/** @type {BlobPart} */ (zipSync(contents, { level: 0 }))]);
}

/**
 * Replaces the landscape. If the file is bad, or anything else fails, the one that is open stays.
 * @param {Birnam} birnam
 * @param {Palette} palette
 * @param {File} file
 * @param {(name: string) => void} onLoad
 */
export async function openProject(birnam, palette, file, onLoad) {
  const { contents, names } = await unpack(file);
  const previous = birnam.read();
  /** @type {Entry[]} */
  const entries = [];
  /** @type {GroupInput[]} */
  const groups = [];
  try {
    for (const [folder, name] of names.entries()) {
      /** @param {string} part */
      const bytes = (part) => {
        if (!contents[`${folder}/${part}`])
          throw new Error(`${file.name} is damaged: it lacks the ${part} of ${name}.`);
        return contents[`${folder}/${part}`].slice().buffer;
      };
      onLoad(name);
      const saved = new Uint8Array(bytes('asset.glb'));
      const entry = { name, saved, asset: await birnam.loadAsset(saved) };
      entries.push(entry);
      if (!contents[`${folder}/ids`]) continue;
      const [rotations, scales, tints] = ['rotations', 'scales', 'tints'].map((part) => new Float32Array(bytes(part)));
      const transforms = { positions: new Float64Array(bytes('positions')), rotations, scales };
      groups.push({
        asset: entry.asset,
        ids: new Uint32Array(bytes('ids')),
        transforms,
        tints,
        flags: new Uint8Array(bytes('flags')),
      });
    }
    birnam.clear();
    await birnam.restore(groups);
  } catch (error) {
    await birnam.restore(previous);
    for (const { asset } of entries) asset.dispose();
    throw error;
  }
  palette.clear();
  return entries;
}

/** @param {File} file */
async function unpack(file) {
  try {
    const contents = unzipSync(new Uint8Array(await file.arrayBuffer()));
    const { version, palette } = JSON.parse(new TextDecoder().decode(contents[INDEX]));
    if (version !== VERSION || !Array.isArray(palette)) throw new Error(`its version is ${version}`);
    return { contents, names: palette.map(String) };
  } catch (cause) {
    throw new Error(`${file.name} is not a landscape that this editor saved. To add a model, use Import.`, { cause });
  }
}
