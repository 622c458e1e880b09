// The options of importing. Lengths are in metres.

/** @import { Resolver } from './sources.js' */
/** @import { MaterialData } from './types.js' */

/**
 * @typedef {object} ImportOptions
 * @property {string | readonly string[]} [node] Only the nodes with these names, and their descendants.
 * @property {boolean} [everything] Keeps colliders, coarser levels of detail and invisible helpers.
 * @property {'auto' | 'file' | 'base' | 'center'} [origin] `'base'` is under the stem. `'auto'` keeps the file's unless
 *   that lies well outside the model's footprint, and in `loadModels` is `'base'`.
 * @property {number} [height] Scales the model, or a pack's tallest thing, to this.
 * @property {'y' | 'z'} [up]
 * @property {boolean} [vertexColors] `false` for files that keep wind weights there.
 * @property {Record<string, MaterialChanges>} [materials] By a material's name, or `'*'` for all.
 */

/**
 * Fields in place of the file's. A texture of `null` removes the file's. With `roundedNormals`, back faces keep the
 * vertices' normals.
 * @typedef {{ [Field in keyof MaterialData]?: MaterialData[Field] | null } & { roundedNormals?: boolean }} MaterialChanges
 */

/** @typedef {ImportOptions & { resolve?: Resolver }} LoadOptions */

/**
 * @typedef {object} SplitOptions
 * @property {'position' | 'node'} [by] By default things are told apart by the gaps between them. `'node'` gives the
 *   nodes below the exporter's wrappers.
 */

export {};
