// The open landscape, which is the palette and Birnam's instances, to and from a project.

import { messageOf } from '../../www/shared/messages.js';
import { readUnselected } from './history.js';
import { resow } from './sowing.js';

/** @import { Birnam, GroupInput, Task } from 'birnam' */
/** @import { Entry, Palette } from './palette.js' */
/** @import { Project } from './project.js' */

/**
 * The landscape as it is when this is called. It needs no GPU once each asset has been saved.
 * @param {Birnam} birnam
 * @param {Palette} palette
 * @returns {Promise<Project>}
 */
export function capture(birnam, palette) {
  const groups = new Map(readUnselected(birnam).map((group) => [group.asset, group]));
  const kinds = palette.entries.map(async (entry) => {
    const [{ name, scale, warnings, sowing }, group] = [entry, groups.get(entry.asset)];
    const instances = group && { ids: group.ids, ...group.transforms, tints: group.tints, flags: group.flags };
    return { name, scale, warnings, instances, sowing, file: await palette.fileOf(entry) };
  });
  return /** @type {Promise<Project>} */ (Promise.all(kinds));
}

/**
 * Replaces the landscape. If anything fails, the one that is open stays.
 * @param {Birnam} birnam
 * @param {Palette} palette
 * @param {Project} project
 * @param {Required<Task>} task
 */
export async function replace(birnam, palette, project, { signal, onProgress }) {
  /** @type {Entry[]} */
  const entries = [];
  /** @type {import('./sowing.js').Sowings} */
  const sowings = new Map(palette.entries.map((entry) => [entry, undefined]));
  /** @type {GroupInput[]} */
  const groups = [];
  try {
    for (const { instances, file, sowing, ...rest } of project) {
      const asset = await birnam.loadAsset(file, { signal }).catch((cause) => {
        signal.throwIfAborted();
        throw new Error(`${rest.name} cannot be loaded. ${messageOf(cause)}`, { cause });
      });
      const entry = { ...rest, asset, file: Promise.resolve(file) };
      sowings.set(entry, sowing);
      onProgress(entries.push(entry) / project.length);
      if (!instances) continue;
      const { ids, tints, flags, ...transforms } = instances;
      groups.push({ asset, ids, transforms, tints, flags });
    }
    // Restoring is all or nothing, and removing cannot fail. In this order a failure changes nothing.
    await resow(birnam, sowings, () => birnam.restore(groups));
  } catch (error) {
    for (const { asset } of entries) asset.dispose();
    throw error;
  }
  const fresh = new Set(entries.map(({ asset }) => asset));
  for (const { asset, ids } of birnam.read()) if (!fresh.has(asset)) birnam.remove(ids);
  palette.clear();
  palette.add(entries);
}
