export { Asset } from './asset.js';
export { Birnam } from './birnam.js';
export { Cover } from './cover.js';
export { BirnamError } from './error.js';
export { FLAGS } from './flags.js';
export * from './import-types.js';
export * from './measure-types.js';
export { Model } from './model.js';
export * from './placing-types.js';
export { filesFromDrop } from './sources.js';
export { Stream } from './tiles.js';
export * from './types.js';
export { View } from './view.js';

/**
 * @typedef {import('./error.js').ErrorCode} ErrorCode
 * @typedef {import('./sources.js').Resolver} Resolver
 * @typedef {import('./sources.js').Source} Source
 */
