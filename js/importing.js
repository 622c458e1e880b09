// `loadModel` and `loadModels`.

import { decodeModel } from './decode.js';
import { badArgument } from './error.js';
import { packOptions, takeImportOptions } from './import-options.js';
import { modelsOf } from './model.js';

/** @import { Core } from './core.js' */
/** @import { LoadOptions, SplitOptions } from './import-types.js' */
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
  const [importing, { by = 'position', ...rest }] = takeImportOptions(options);
  if (by !== 'position' && by !== 'node') throw badArgument('by', "must be 'position' or 'node'");
  return load(core, source, [importing, rest], by);
}

/**
 * @param {Core} core
 * @param {Source} source
 * @param {[LoadOptions, Pick<LoadOptions, 'resolve'> & Task]} options
 * @param {SplitOptions['by']} [by]
 */
function load(core, source, [importing, { resolve, ...rest }], by) {
  return core.run(
    rest,
    async (task) => modelsOf(await decodeModel(source, { ...task, resolve, options: packOptions(importing), by })),
    (models) => models.forEach((model) => model.dispose()),
  );
}
