// Instances as users give and get them, and as the engine does.

import { fields, nothingElse, numbers, optionalNumbers, wholeNumbers } from './arguments.js';
import { badArgument } from './error.js';
import { Flag, GroupHandle } from './wasm/birnam.js';

/** @import { Core } from './core.js' */
/** @import { Flags, Group, GroupInput, Transforms } from './types.js' */

/**
 * The bits of a group's `flags`.
 * @type {Readonly<Record<keyof Flags, number>>}
 */
export const FLAGS = Object.freeze({
  selected: Flag.Selected,
  pinned: Flag.Pinned,
  pointing: Flag.Pointing,
  cylindrical: Flag.Cylindrical,
  hidden: Flag.Hidden,
});

/**
 * @internal
 * @param {Uint32Array} ends The first id, and the one after the last.
 */
export function idsBetween([start, end]) {
  const ids = new Uint32Array(end - start);
  for (let index = 0; index < ids.length; index++) ids[index] = start + index;
  return ids;
}

/**
 * @internal
 * @param {Partial<Transforms>} transforms
 * @returns {[Float64Array | undefined, Float32Array | undefined, Float32Array | undefined]}
 */
export function transformArrays(transforms) {
  const { positions, rotations, scales, ...rest } = fields('transforms', transforms);
  nothingElse(rest, 'positions, rotations and scales');
  return [
    optionalNumbers('positions', positions),
    optionalNumbers('rotations', rotations),
    optionalNumbers('scales', scales),
  ];
}

/**
 * @internal
 * @param {Flags} flags
 */
export function flagMasks(flags) {
  const masks = { on: 0, off: 0 };
  for (const [name, value] of Object.entries(fields('flags', flags))) {
    if (value === undefined) continue;
    if (!Object.hasOwn(FLAGS, name)) nothingElse({ [name]: value }, Object.keys(FLAGS).join(', '));
    if (typeof value !== 'boolean') throw badArgument(name, 'must be true or false');
    masks[value ? 'on' : 'off'] |= FLAGS[/** @type {keyof Flags} */ (name)];
  }
  return masks;
}

/**
 * @internal
 * @param {Core} core
 * @param {GroupHandle} handle
 * @returns {Group}
 */
export function takeGroup(core, handle) {
  const asset = core.asset(handle.asset);
  const [ids, positions, rotations, scales, tints, flags] = handle.take();
  return { asset, ids, transforms: { positions, rotations, scales }, tints, flags };
}

/**
 * Checks every group before it copies any.
 * @internal
 * @param {Core} core
 * @param {GroupInput[]} groups
 */
export function groupHandles(core, groups) {
  if (!Array.isArray(groups)) throw badArgument('groups', 'must be an array, as `read` returns');
  const checked = Array.from(groups, (group) => {
    const { asset, ids, transforms, tints, flags, ...rest } = fields('groups', group);
    nothingElse(rest, 'asset, ids, transforms, tints and flags');
    const [positions, rotations, scales] = transformArrays(transforms);
    const extras = /** @type {const} */ ([rotations, scales, optionalNumbers('tints', tints), flagBytes(flags)]);
    return /** @type {const} */ ([
      core.numberOf('asset', asset),
      wholeNumbers('ids', ids),
      numbers('positions', positions),
      ...extras,
    ]);
  });
  return checked.map((parts) => new GroupHandle(...parts));
}

/** @param {GroupInput['flags']} flags */
function flagBytes(flags) {
  if (flags === undefined || flags instanceof Uint8Array) return flags;
  // Past a byte, all its bits are set, which the engine refuses.
  return Uint8Array.from(wholeNumbers('flags', flags), (bits) => Math.min(bits, 255));
}
