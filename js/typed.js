// `birnam` as a type checker sees it. These modules hold only comments, so a page need not fetch them.

export * from './index.js';
export * from './import-types.js';
export * from './measure-types.js';
export * from './placing-types.js';
export * from './types.js';

/**
 * @typedef {import('./error.js').ErrorCode} ErrorCode
 * @typedef {import('./sources.js').Resolver} Resolver
 * @typedef {import('./sources.js').Source} Source
 */
