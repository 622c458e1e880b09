// A .landscape file: a zip of `landscape.json`, each asset as `save` gives it, and raw arrays of instances and sowings.
//
// Version 1 has no sowings. Version 2 has at most one for each model, as a mask. Version 3 lists them separately, each
// with several models and its erased cells.

import { listZip, makeZip } from '../../www/shared/zip.js';
import { NO_CELLS } from './cells.js';
import { REACH } from './hills.js';

/** @import { Cells } from './cells.js' */

/**
 * A landscape as plain data, which is also how the browser keeps it.
 * @typedef {{ title?: string, models: SavedModel[], sowings: SavedSowing[], brush?: Brush }} Project
 * @typedef {{ name: string, scale: number, warnings: string[], file: Blob, instances?: Instances, ticked?: boolean }} SavedModel
 * @typedef {{ radius?: number, spacing?: number, size?: number }} Brush
 * @typedef {{ [Name in keyof typeof ARRAYS]: InstanceType<(typeof ARRAYS)[Name][0]> }} Instances
 * @typedef {{ mask: Uint8Array<ArrayBuffer>, seed: number, spacing: number, size: number }} SowingV2
 */

/**
 * @typedef {object} SavedSowing
 * @property {(number | null)[]} models Indices into the project's. One that was removed is null.
 * @property {number[]} sizes One for each model.
 * @property {number} seed
 * @property {number} spacing
 * @property {Uint8Array<ArrayBuffer>} mask
 * @property {Cells} erased
 * @property {Cells} [cells] Those that are sown. A sowing from version 2 has only its mask, and cannot be extended.
 * @property {number} count
 */

const INDEX = 'landscape.json';
const VERSION = 3;
/** Samples along each side of a sowing's mask, which spans the whole ground. */
export const MASK_SIDE = 513;
export const SAMPLE_M = (2 * REACH) / (MASK_SIDE - 1);
/** Each array's type, and its numbers per instance. */
const ARRAYS = /** @type {const} */ ({
  ids: [Uint32Array, 1],
  positions: [Float64Array, 3],
  rotations: [Float32Array, 4],
  scales: [Float32Array, 3],
  tints: [Float32Array, 3],
  flags: [Uint8Array, 1],
});

const isPositive = (/** @type {unknown} */ value) => typeof value === 'number' && value > 0 && value < Infinity;

/** @param {Project} project */
export function packProject({ models, sowings, brush }) {
  const index = {
    // Without sowings, every earlier editor can open it.
    version: sowings.length > 0 ? VERSION : 1,
    palette: models.map(({ name }) => name),
    details: models.map(({ scale, warnings, ticked }) => ({ scale, warnings, ticked })),
    sowings: sowings.map(({ models, sizes, seed, spacing, count, cells }) => {
      return { models, sizes, seed, spacing, count, hasCells: Boolean(cells) };
    }),
    brush,
  };
  /** @type {(folder: string | number, parts: Record<string, BlobPart | undefined>) => [string, Blob][]} */
  const filesIn = (folder, parts) =>
    Object.entries(parts).flatMap(([name, part]) => (part ? [[`${folder}/${name}`, new Blob([part])]] : []));
  return makeZip([
    ...models.flatMap(({ file, instances }, i) => filesIn(i, { ...instances, 'asset.glb': file })),
    ...sowings.flatMap(({ mask, erased, cells }, i) => filesIn(`sowings/${i}`, { mask, erased, cells })),
    [INDEX, new Blob([JSON.stringify(index)])],
  ]);
}

/**
 * Moves the sowings of version 2 out of their models. Every plant keeps its place.
 * @param {(SavedModel & { sowing?: SowingV2 })[]} saved
 * @returns {Project}
 */
export function fromVersion2(saved) {
  /** @type {Project} */
  const project = { models: [], sowings: [] };
  for (const [index, { sowing, ...model }] of saved.entries()) {
    project.models.push(model);
    if (!sowing) continue;
    const { mask, seed, spacing, size } = sowing;
    const count = Math.round((mask.reduce((sum, byte) => sum + byte, 0) / 255) * (SAMPLE_M / spacing) ** 2);
    project.sowings.push({ models: [index], sizes: [size], seed, spacing, mask, erased: NO_CELLS, count });
    project.brush = { spacing, size: size / model.scale };
  }
  return project;
}

/**
 * Gives all that was saved, or says what is wrong.
 * @param {File} file
 * @returns {Promise<Project>}
 */
export async function unpackProject(file) {
  /** @type {(why: string, cause?: unknown) => Error} */
  const damaged = (why, cause) => new Error(`${file.name} is damaged: ${why}. Open another copy of it.`, { cause });
  const foreign = `${file.name} is not a landscape that this editor saved, or it is damaged or cut short.`;
  const entries = await listZip(file, 'strict').catch((cause) => Promise.reject(new Error(foreign, { cause })));
  /** @type {Map<string, Blob>} */
  const contents = new Map();
  for (const { name, read } of entries) {
    contents.set(
      name,
      await read().catch((cause) => Promise.reject(damaged(`"${name}" has changed since it was saved`, cause))),
    );
  }

  const index = (await new Response(contents.get(INDEX)).json().catch(() => null)) ?? {};
  const { version, palette, details, sowings = [], brush } = index;
  if (version > VERSION) throw new Error(`${file.name} was saved by a newer editor. Update this one.`);
  if (![1, 2, VERSION].includes(version) || ![palette, sowings].every(Array.isArray)) throw new Error(foreign);

  /** @type {(path: string, owner: string, isWhole?: (bytes: number) => boolean) => Blob} */
  const take = (path, owner, isWhole = () => true) => {
    const [blob, part] = [contents.get(path), path.split('/').at(-1) ?? ''];
    if (!blob) throw damaged(`it lacks the ${part} of ${owner}`);
    if (!isWhole(blob.size)) throw damaged(`the ${part} of ${owner} ${part.endsWith('s') ? 'are' : 'is'} incomplete`);
    contents.delete(path);
    return blob;
  };
  /** @type {(folder: string | number, owner: string) => Promise<Uint8Array<ArrayBuffer>>} */
  const takeMask = async (folder, owner) =>
    new Uint8Array(await take(`${folder}/mask`, owner, (bytes) => bytes === MASK_SIDE ** 2).arrayBuffer());

  /** @type {Parameters<typeof fromVersion2>[0]} */
  const models = [];
  for (const [folder, name] of palette.map(String).entries()) {
    const { scale, warnings, ticked, sowing } = details?.[folder] ?? {};
    /** @type {(typeof models)[number]} */
    const model = {
      name,
      scale: isPositive(scale) ? scale : 1,
      warnings: Array.isArray(warnings) ? warnings.map(String) : [],
      file: take(`${folder}/asset.glb`, name),
      ...(ticked === false && { ticked }),
    };
    models.push(model);
    if (sowing) model.sowing = { ...sowing, mask: await takeMask(folder, name) };
    if (!Object.keys(ARRAYS).some((part) => contents.has(`${folder}/${part}`))) continue;
    const count = Math.floor((contents.get(`${folder}/ids`)?.size ?? 0) / Uint32Array.BYTES_PER_ELEMENT);
    const arrays = Object.entries(ARRAYS).map(async ([part, [Type, each]]) => {
      const blob = take(`${folder}/${part}`, name, (bytes) => bytes === count * each * Type.BYTES_PER_ELEMENT);
      return [part, new Type(await blob.arrayBuffer())];
    });
    model.instances = Object.fromEntries(await Promise.all(arrays));
  }

  const project = fromVersion2(models);
  for (const [i, saved] of sowings.entries()) {
    const [folder, owner] = [`sowings/${i}`, `sowing ${i + 1}`];
    const takeCells = async (/** @type {string} */ part) =>
      new Int32Array(await take(`${folder}/${part}`, owner, (bytes) => bytes % 16 === 0).arrayBuffer());
    const { hasCells, ...settings } = saved ?? {};
    const [mask, erased] = [await takeMask(folder, owner), await takeCells('erased')];
    project.sowings.push({ ...settings, mask, erased, ...(hasCells && { cells: await takeCells('cells') }) });
  }
  if (!project.sowings.every((sowing) => isValid(sowing, models.length)))
    throw damaged("a sowing's settings are wrong");
  if ([...contents.keys()].some((name) => /^(sowings\/)?\d+\/(ids|mask)$/.test(name))) {
    throw damaged('its palette lacks a model or a sowing');
  }
  return { ...project, ...(brush && { brush }) };
}

/** @type {(sowing: SavedSowing, modelCount: number) => boolean} */
function isValid({ models, sizes, spacing, count }, modelCount) {
  if (!Array.isArray(models) || !Array.isArray(sizes) || models.length !== sizes.length) return false;
  const known = models.filter((index) => index !== null);
  const exists = (/** @type {number} */ index) => Number.isInteger(index) && index >= 0 && index < modelCount;
  return known.length > 0 && known.every(exists) && [spacing, ...sizes].every(isPositive) && Number.isFinite(count);
}
