// A host's object, on its way to the worker. `src/model/load/scene_graph.rs` flattens it, and describes the fields.

import { json } from './arguments.js';
import { materialFields } from './arrays.js';
import { readPicture } from './images.js';
import { packOptions } from './pack-options.js';
import { runJob } from '../workers.js';

/** @import { ImageSource, ImportOptions, MaterialData, Task } from './types.js' */

/**
 * @typedef {{ name: string, parent: number | null, position: number[], triangles: number, hasCutOuts: boolean,
 *   hidden: boolean }} GraphNode
 * @typedef {{ positions: Float32Array, indices?: Uint32Array }
 *   & Partial<Record<'normals' | 'uvs' | 'secondUvs' | 'colors', Float32Array>>} Geometry
 * @typedef {{ matrices: Float32Array, tints?: Float32Array }} InstanceList
 * @typedef {{ node: number, geometry: number, material: number, start: number, count: number, modelFromNode: number[],
 *   instances?: number, flatShading: boolean, vertexColors: boolean, insideOut: boolean }} Draw
 */

/** An adapter fills its lists with copies, and passes it to `createModel`. */
export class SceneGraph {
  /** @type {GraphNode[]} */
  nodes = [];
  /** @type {{ name: string, data: MaterialData }[]} */
  materials = [];
  /** @type {Geometry[]} */
  geometries = [];
  /** @type {InstanceList[]} */
  instances = [];
  /** @type {Draw[]} */
  draws = [];
  /** @type {string[]} */
  warnings = [];
  /** @type {ImportOptions} */
  options = {};

  /**
   * @param {Task} task
   * @returns {Promise<Uint8Array>}
   */
  async import(task) {
    const { nodes, draws, warnings, geometries, instances } = this;
    /** @type {Map<ImageSource, number>} */
    const images = new Map();
    const materials = this.materials.map(({ name, data }) => ({ name, options: materialFields(data, images) }));
    const graph = json('object', { nodes, materials, draws, warnings });
    const reading = [...images.keys()].map((image) => readPicture(image, task));
    const [options, ...pixels] = await Promise.all([packOptions(this.options), ...reading]);
    return /** @type {Uint8Array} */ (
      await runJob('importModel', [graph, geometries, instances, pixels, options], task)
    );
  }
}
