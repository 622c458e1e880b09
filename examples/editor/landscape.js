// The open landscape, which is the palette, the instances and the sowings, to and from a project.

import { messageOf } from '../../www/shared/messages.js';
import { readBrush, setBrush } from './controls.js';
import { readUnselected } from './history.js';

/** @import { GroupInput, Task } from 'birnam' */
/** @import { Editor } from './editor.js' */
/** @import { Entry } from './palette.js' */
/** @import { Project } from './project.js' */

/**
 * The landscape as it is when this is called. It needs no GPU once each asset has been saved.
 * @param {Editor} editor
 * @returns {Promise<Project>}
 */
export async function capture({ birnam, palette, sowings, title }) {
  const { entries, chosen } = palette;
  const groups = new Map(readUnselected(birnam).map((group) => [group.asset, group]));
  const models = entries.map(async (entry) => {
    const [{ name, scale, warnings }, group] = [entry, groups.get(entry.asset)];
    const instances = group && { ids: group.ids, ...group.transforms, tints: group.tints, flags: group.flags };
    return { name, scale, warnings, instances, ticked: chosen.includes(entry), file: await palette.fileOf(entry) };
  });
  const saved = sowings.list.map(({ entries: own, sizes, seed, spacing, mask, erased, cells, count }) => {
    const models = own.map((entry) => entry && entries.indexOf(entry));
    return { models, sizes, seed, spacing, mask, erased, cells, count };
  });
  return /** @type {Project} */ ({ title, sowings: saved, brush: readBrush(), models: await Promise.all(models) });
}

/**
 * Replaces the landscape. If anything fails, the one that is open stays.
 * @param {Editor} editor
 * @param {Project} project
 * @param {Required<Task>} task
 */
export async function replace({ birnam, palette, sowings }, project, { signal, onProgress }) {
  /** @type {Entry[]} */
  const entries = [];
  /** @type {GroupInput[]} */
  const groups = [];
  try {
    for (const { name, scale, warnings, instances, file } of project.models) {
      const asset = await birnam.loadAsset(file, { signal }).catch((cause) => {
        signal.throwIfAborted();
        throw new Error(`${name} cannot be loaded. ${messageOf(cause)}`, { cause });
      });
      const entry = { name, scale, warnings, asset, file: Promise.resolve(file) };
      onProgress(entries.push(entry) / project.models.length);
      if (!instances) continue;
      const { ids, tints, flags, ...transforms } = instances;
      groups.push({ asset, ids, transforms, tints, flags });
    }
    const list = project.sowings.map(({ models, ...sowing }) => {
      return { ...sowing, key: Symbol(), entries: models.map((index) => (index === null ? null : entries[index])) };
    });
    // Restoring is all or nothing, and removing cannot fail. In this order a failure changes nothing.
    await sowings.set(list, () => birnam.restore(groups));
  } catch (error) {
    for (const { asset } of entries) asset.dispose();
    throw error;
  }
  const fresh = new Set(entries.map(({ asset }) => asset));
  for (const { asset, ids } of birnam.read()) if (!fresh.has(asset)) birnam.remove(ids);
  palette.clear();
  palette.add(
    entries,
    entries.filter((_, i) => project.models[i].ticked !== false),
  );
  setBrush(project.brush);
}
