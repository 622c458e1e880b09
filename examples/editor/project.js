// A .landscape file: a zip of `landscape.json`, each asset as `save` gives it, and the raw arrays that `read` gives.

import { listZip, makeZip } from '../../www/shared/zip.js';

/**
 * A landscape as plain data, which is also how the browser keeps it.
 * @typedef {Kind[]} Project
 * @typedef {{ name: string, scale: number, warnings: string[], file: Blob, instances?: Instances, sowing?: Sowing }} Kind
 * @typedef {{ mask: Uint8Array<ArrayBuffer>, seed: number, spacing: number, size: number }} Sowing Never changed in place.
 * @typedef {{ [Name in keyof typeof ARRAYS]: InstanceType<(typeof ARRAYS)[Name][0]> }} Instances
 */

const INDEX = 'landscape.json';
/** Version 2 adds sowings. A project with none is saved as version 1, which earlier editors open. */
const VERSIONS = [1, 2];
/** Samples along each side of a sowing's mask, which spans the whole ground. */
export const MASK_SIDE = 513;
/** Each array's type, and its numbers for each instance. */
const ARRAYS = /** @type {const} */ ({
  ids: [Uint32Array, 1],
  positions: [Float64Array, 3],
  rotations: [Float32Array, 4],
  scales: [Float32Array, 3],
  tints: [Float32Array, 3],
  flags: [Uint8Array, 1],
});

/** @param {Project} project */
export function packProject(project) {
  const index = {
    version: project.some(({ sowing }) => sowing) ? 2 : 1,
    palette: project.map(({ name }) => name),
    details: project.map(({ scale, warnings, sowing }) => ({
      scale,
      warnings,
      sowing: sowing && { ...sowing, mask: undefined },
    })),
  };
  const files = project.flatMap(({ file, instances, sowing }, folder) =>
    Object.entries({ ...instances, ...(sowing && { mask: sowing.mask }), 'asset.glb': file }).map(
      ([name, part]) => /** @type {[string, Blob]} */ ([`${folder}/${name}`, new Blob([/** @type {Blob} */ (part)])]),
    ),
  );
  return makeZip([...files, [INDEX, new Blob([JSON.stringify(index)])]]);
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

  const { version, palette, details } = (await new Response(contents.get(INDEX)).json().catch(() => null)) ?? {};
  if (version > Math.max(...VERSIONS)) throw new Error(`${file.name} was saved by a newer editor. Update this one.`);
  if (!VERSIONS.includes(version) || !Array.isArray(palette)) throw new Error(foreign);

  /** @type {Project} */
  const project = [];
  for (const [folder, name] of palette.map(String).entries()) {
    /** @param {string} part */
    const take = (part) => {
      const blob = contents.get(`${folder}/${part}`);
      if (!blob) throw damaged(`it lacks the ${part} of ${name}`);
      contents.delete(`${folder}/${part}`);
      return blob;
    };
    const { scale, warnings, sowing } = details?.[folder] ?? {};
    /** @type {Kind} */
    const kind = {
      name,
      scale: Number.isFinite(scale) && scale > 0 ? scale : 1,
      warnings: Array.isArray(warnings) ? warnings.map(String) : [],
      file: take('asset.glb'),
    };
    project.push(kind);
    if (sowing) {
      const [{ seed, spacing, size }, mask] = [sowing, new Uint8Array(await take('mask').arrayBuffer())];
      if (mask.length !== MASK_SIDE ** 2) throw damaged(`the mask of ${name} is incomplete`);
      kind.sowing = { mask, seed, spacing, size };
    }
    if (!Object.keys(ARRAYS).some((part) => contents.has(`${folder}/${part}`))) continue;
    const count = Math.floor((contents.get(`${folder}/ids`)?.size ?? 0) / Uint32Array.BYTES_PER_ELEMENT);
    const arrays = Object.entries(ARRAYS).map(async ([part, [Type, each]]) => {
      const blob = take(part);
      if (blob.size !== count * each * Type.BYTES_PER_ELEMENT) throw damaged(`the ${part} of ${name} are incomplete`);
      return [part, new Type(await blob.arrayBuffer())];
    });
    kind.instances = Object.fromEntries(await Promise.all(arrays));
  }
  if ([...contents.keys()].some((name) => /^\d+\/(ids|mask)$/.test(name))) throw damaged('its palette lacks a model');
  return project;
}
