// `loadModel` and `loadModels`.

import { json } from './arguments.js';
import { decodeModel } from './decode.js';
import { takeImportOptions } from './import-options.js';
import { packOptions } from './pack-options.js';
import { modelsOf } from './model.js';

/** @import { Core } from './core.js' */
/** @import { LoadOptions, SplitOptions } from './types.js' */
/** @import { Source } from './sources.js' */
/** @import { Task } from './types.js' */

/**
 * @param {Core} core
 * @param {Source} source
 * @param {LoadOptions & Task} options
 */
export async function loadModel(core, source, options) {
  const [model] = await load(core, source, takeImportOptions(options));
  return model;
}

/**
 * @param {Core} core
 * @param {Source} source
 * @param {LoadOptions & SplitOptions & Task} options
 */
export async function loadModels(core, source, options) {
  const [importing, { by, ...rest }] = takeImportOptions(options);
  return load(core, source, [importing, rest], json('options', { by }));
}

/**
 * @param {Core} core
 * @param {Source} source
 * @param {[LoadOptions, Pick<LoadOptions, 'resolve'> & Task]} options
 * @param {string} [split] As JSON.
 */
function load(core, source, [importing, { resolve, ...rest }], split) {
  return core.run(
    rest,
    async (task) => modelsOf(await decodeModel(source, { ...task, resolve, options: packOptions(importing), split })),
    (models) => models.forEach((model) => model.dispose()),
  );
}
