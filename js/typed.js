// `birnam` as a type checker sees it. These modules hold only comments, so a page need not fetch them.

export * from './index.js';
export * from './core/placing-types.js';
export * from './core/types.js';

/**
 * @typedef {import('./core/error.js').ErrorCode} ErrorCode
 * @typedef {import('./core/sources.js').Resolver} Resolver
 * @typedef {import('./core/sources.js').Source} Source
 */
