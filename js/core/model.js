import { badArgument, BirnamError } from './error.js';
import { ModelHandle } from '../wasm/birnam.js';

/** @import { Bounds } from './types.js' */

/** @type {WeakMap<Model, ModelHandle>} Those not yet disposed. */
const handles = new WeakMap();

/** Triangles, materials and images on the CPU, ready to bake. Any Birnam on the page can bake it. */
export class Model {
  /** That of its node, or else of its file. It is empty for a model that was not imported. @readonly @type {string} */
  name;
  /** The names of the nodes that it was made from. @readonly @type {string[]} */
  nodes;
  /** @readonly @type {number} */
  triangles;
  /** @readonly @type {Bounds} */
  bounds;
  /** What the source held that was ignored or changed. @readonly @type {string[]} */
  warnings;

  /**
   * @internal
   * @param {Uint8Array | ModelHandle} source
   */
  constructor(source) {
    const handle = source instanceof ModelHandle ? source : new ModelHandle(source);
    [this.name, this.nodes, this.triangles, this.bounds, this.warnings] = JSON.parse(handle.info());
    handles.set(this, handle);
  }

  /** Frees it now rather than when it is collected. Its assets, and bakes under way, are not affected. */
  dispose() {
    handles.get(this)?.free();
    handles.delete(this);
  }
}

/**
 * @internal
 * @param {Uint8Array} bytes
 * @returns {Model[]}
 */
export function modelsOf(bytes) {
  return ModelHandle.list(bytes).map((/** @type {ModelHandle} */ handle) => new Model(handle));
}

/**
 * @internal
 * @param {Model} model
 */
export function modelHandle(model) {
  if (!(model instanceof Model))
    throw badArgument('model', 'must be a Model. Await loadModel, growTree or createModel');
  const handle = handles.get(model);
  if (!handle) throw new BirnamError('disposed', '`model` has been disposed. Load it again.');
  return handle;
}
