import { Flag } from '../wasm/birnam.js';

/**
 * The bits of a group's `flags`. `setColor` sets `leavesOnly`, for `part: 'leaves'`.
 * @type {Readonly<Record<keyof import('./types.js').Flags | 'leavesOnly', number>>}
 */
export const FLAGS = Object.freeze({
  selected: Flag.Selected,
  pinned: Flag.Pinned,
  pointing: Flag.Pointing,
  cylindrical: Flag.Cylindrical,
  hidden: Flag.Hidden,
  leavesOnly: Flag.LeavesOnly,
});
