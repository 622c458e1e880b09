// Instances as users give and get them, and as the engine does.

import { fields, nothingElse, numbers, optionalNumbers, wholeNumbers } from './arguments.js';
import { badArgument } from './error.js';

/** @import { Core } from './core.js' */
/** @import { Group, Ids, Transforms } from './types.js' */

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
 * @param {Ids} ids
 */
export function idList(ids) {
  if (typeof ids === 'number') return wholeNumbers('ids', [ids]);
  const isList = Array.isArray(ids) || ArrayBuffer.isView(ids) || typeof ids !== 'object' || !ids?.[Symbol.iterator];
  return wholeNumbers('ids', isList ? ids : Array.from(ids));
}

/**
 * @internal
 * @param {Partial<Transforms>} transforms
 * @returns {[Float64Array | undefined, Float32Array | undefined, Float32Array | undefined]}
 */
export function transformArrays(transforms, known = 'positions, rotations and scales') {
  const { positions, rotations, scales, ...rest } = fields('transforms', transforms);
  nothingElse(rest, known);
  return [
    optionalNumbers('positions', positions),
    optionalNumbers('rotations', rotations),
    optionalNumbers('scales', scales),
  ];
}

/**
 * @internal
 * @param {Core} core
 * @param {Uint32Array} [chosen]
 * @returns {Group[]}
 */
export function readGroups(core, chosen) {
  return core.engine.read(chosen).map(([asset, ids, positions, rotations, scales, tints, flags, colors]) => {
    const transforms = { positions, rotations, scales };
    return { asset: core.asset(asset), ids, transforms, tints, flags, ...(colors.length > 0 && { colors }) };
  });
}

/**
 * @internal
 * @param {Core} core
 * @param {import('./placing-types.js').TileGroup[]} groups
 * @param {boolean} [needsIds]
 */
export function hostGroups(core, groups, needsIds = true) {
  if (!Array.isArray(groups)) throw badArgument('groups', 'must be an array, as `read` returns');
  const given = Array.from(groups, (group) => {
    const { asset, ids, transforms, tints, colors, flags, ...rest } = fields('groups', group);
    nothingElse(rest, 'asset, ids, transforms, tints, colors and flags');
    const [positions, rotations, scales] = transformArrays(transforms);
    return {
      asset: core.numberOf('asset', asset),
      ids: idList(ids === undefined && !needsIds ? [] : /** @type {Ids} */ (ids)),
      positions: numbers('positions', positions),
      rotations,
      scales,
      tints: optionalNumbers('tints', tints),
      colors: optionalNumbers('colors', colors),
      flags: flags === undefined || flags instanceof Uint8Array ? flags : wholeNumbers('flags', flags),
    };
  });
  core.engine.checkInstances(
    given.reduce((sum, { ids, positions }) => sum + Math.max(ids.length, positions.length / 3), 0),
  );
  return given;
}
