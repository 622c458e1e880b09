// Instances as users give and get them, and as the engine does.

import { nothingElse, numbers, object, optionalNumbers, wholeNumbers } from './arguments.js';
import { badArgument } from './error.js';
import { GroupHandle } from './wasm/birnam.js';

/** @import { Core } from './core.js' */
/** @import { Flags, Group, GroupInput, Transforms } from './types.js' */

/** The bits of a group's `flags`. */
export const FLAGS = Object.freeze({ selected: 2, pinned: 4, pointing: 8, cylindrical: 16, hidden: 32 });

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
  const { positions, rotations, scales, ...rest } = object('transforms', transforms);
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
  for (const [name, value] of Object.entries(object('flags', flags))) {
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
    const { asset, ids, transforms, tints, flags } = object('groups', group);
    const [positions, rotations, scales] = transformArrays(transforms);
    const extras = /** @type {const} */ ([rotations, scales, optionalNumbers('tints', tints), flagBytes(flags)]);
    return /** @type {const} */ ([
      core.numberOf('asset', asset),
      wholeNumbers('ids', ids),
      numbers('positions', positions),
      ...extras,
    ]);
  });
  return checked.map((fields) => new GroupHandle(...fields));
}

/** @param {GroupInput['flags']} flags */
function flagBytes(flags) {
  if (flags === undefined || flags instanceof Uint8Array) return flags;
  // Past a byte, all its bits are set, which the engine refuses.
  return Uint8Array.from(wholeNumbers('flags', flags), (bits) => Math.min(bits, 255));
}
