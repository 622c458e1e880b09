// Describes an Object3D as a `SceneGraph`, which the worker flattens.

import { BackSide, Color, Matrix4, Vector3 } from 'three/webgpu';
import { badArgument, BirnamError } from '../../core/error.js';
import { nodeNames, takeImportOptions } from '../../core/import-options.js';
import { SceneGraph } from '../../core/scene-graph.js';
import { alphaMode, ignoredProperties, materialData } from './model-material.js';
import { nodesOf } from './nodes.js';

/** @import { BatchedMesh, InstancedMesh, Material, Mesh, Object3D, SkinnedMesh, WebGPURenderer } from 'three/webgpu' */
/** @import { Birnam } from '../../core/birnam.js' */
/** @import { Geometry, InstanceList } from '../../core/scene-graph.js' */
/** @import { ImportOptions, ModelData, Task } from '../../core/types.js' */

/** @typedef {{ mesh: Mesh, material: Material, start: number, count: number, instances?: InstanceList }} Range */

/**
 * @param {Birnam} birnam
 * @param {WebGPURenderer} renderer
 * @param {Object3D} object
 * @param {ImportOptions & Task} options
 */
export async function modelOf(birnam, renderer, object, options) {
  const [importing, task] = takeImportOptions(options);
  const graph = /** @type {unknown} */ (await describe(renderer, object, importing));
  return birnam.createModel(/** @type {ModelData} */ (graph), task);
}

/**
 * @param {WebGPURenderer} renderer
 * @param {Object3D} top
 * @param {ImportOptions} options
 */
async function describe(renderer, top, options) {
  if (!top?.isObject3D) throw badArgument('object', "must be an Object3D, such as a loaded glTF's `scene`");
  top.updateWorldMatrix(true, false);
  top.updateMatrixWorld(true);
  const toOrigin = new Matrix4().makeTranslation(new Vector3().setFromMatrixPosition(top.matrixWorld).negate());
  const graph = Object.assign(new SceneGraph(), { options });
  /** @type {{ material: Material, tangents: boolean }[]} */
  const materials = [];
  const [materialIndex, geometryIndex] = [indexer(materials), indexer(graph.geometries)];

  for (const { object, name, parent, meshes, hidden, isRead } of nodesOf(top, nodeNames(options.node))) {
    const ranges = meshes.flatMap(rangesOf);
    const node = graph.nodes.length;
    graph.nodes.push({
      name,
      parent,
      hidden,
      position: object.matrixWorld.elements.slice(12, 15).map((x) => (isFinite(Math.fround(x)) ? x : 0)),
      triangles: ranges.reduce(
        (sum, it) => sum + Math.floor(it.count / 3) * ((it.instances?.matrices.length ?? 16) / 16),
        0,
      ),
      hasCutOuts: ranges.some(({ material }) => alphaMode(material) !== 'opaque' && hasAlphaTexture(material)),
    });
    if (!isRead) continue;
    if (['isPoints', 'isLine', 'isSprite'].some((kind) => kind in object)) {
      graph.warnings.push('Points, lines and sprites are ignored. Only triangles are drawn.');
    }
    for (const { mesh, material, start, count, instances } of ranges) {
      const { geometry } = mesh;
      const tangents = geometry.hasAttribute('tangent');
      graph.draws.push({
        ...{ node, start, count },
        geometry: geometryIndex(isPosed(mesh) ? mesh : geometry, () => geometryOf(mesh)),
        material: materialIndex(material.uuid + tangents, () => ({ material, tangents })),
        modelFromNode: toOrigin.clone().multiply(mesh.matrixWorld).elements,
        instances: instances && graph.instances.push(instances) - 1,
        flatShading: !geometry.hasAttribute('normal') || Boolean(Reflect.get(material, 'flatShading')),
        vertexColors: Boolean(material.vertexColors),
        insideOut: material.side === BackSide,
      });
    }
  }
  if (graph.draws.length === 0) {
    throw new BirnamError('empty-model', '`object` has no visible meshes. Points, lines and sprites are not baked.');
  }
  const ignored = materials.flatMap(({ material }) => ignoredProperties(material));
  graph.warnings.unshift(...ignored.map((name) => `A material's \`${name}\` is ignored.`));
  const images = new Map();
  const reading = materials.map(async ({ material, tangents }) => ({
    name: material.name,
    data: await materialData(renderer, material, tangents, images),
  }));
  graph.materials = await Promise.all(reading);
  return graph;
}

/**
 * Gives a function that returns the index in `list` of a key's item, which is made on first use.
 * @template T
 * @param {T[]} list
 */
function indexer(list) {
  const indices = new Map();
  return (/** @type {unknown} */ key, /** @type {() => T} */ make) => {
    if (!indices.has(key)) indices.set(key, list.push(make()) - 1);
    return /** @type {number} */ (indices.get(key));
  };
}

/** @param {Material} material */
function hasAlphaTexture(material) {
  return ['map', 'alphaMap'].some((name) => Reflect.get(material, name));
}

/**
 * What three would draw of a mesh: a range of corners for each material, or for each geometry of a batch.
 * @param {Mesh} mesh
 * @returns {Range[]}
 */
function rangesOf(mesh) {
  const { geometry, material: materials } = mesh;
  const { drawRange, groups, index, attributes } = geometry;
  const end = Math.min((index ?? attributes.position)?.count ?? 0, drawRange.start + drawRange.count);
  const byMaterial = Array.isArray(materials)
    ? groups.map((group) => ({ ...group, material: materials[group.materialIndex ?? 0] }))
    : [{ start: 0, count: end, material: materials }];
  const copies =
    'isBatchedMesh' in mesh ? batchesOf(/** @type {BatchedMesh} */ (mesh)) : [{ instances: instancesOf(mesh) }];
  return byMaterial
    .filter(({ material }) => material?.visible)
    .flatMap(({ material, start: first, count }) => {
      const start = Math.max(first, drawRange.start);
      return copies.map((copy) => ({ mesh, material, start, count: Math.min(first + count, end) - start, ...copy }));
    })
    .filter(({ count }) => count >= 3);
}

/** @param {Mesh} mesh */
function instancesOf(mesh) {
  if (!('isInstancedMesh' in mesh)) return undefined;
  const { count, instanceMatrix, instanceColor } = /** @type {InstancedMesh} */ (mesh);
  return {
    matrices: new Float32Array(instanceMatrix.array.subarray(0, 16 * count)),
    tints: floatsOf(instanceColor, 3),
  };
}

/** @param {BatchedMesh} batch */
function batchesOf(batch) {
  /** @type {Map<number, { matrices: number[], tints: number[] }>} */
  const byGeometry = new Map();
  for (let id = 0, left = batch.instanceCount; left > 0; id++) {
    try {
      batch.validateInstanceId(id);
    } catch {
      // Deleted instances leave gaps, and nothing else tells where.
      continue;
    }
    left--;
    if (!batch.getVisibleAt(id)) continue;
    const [geometry, tint] = [batch.getGeometryIdAt(id), new Color()];
    const list = byGeometry.get(geometry) ?? { matrices: [], tints: [] };
    byGeometry.set(geometry, list);
    batch.getColorAt(id, tint);
    list.matrices.push(...batch.getMatrixAt(id, new Matrix4()).elements);
    list.tints.push(...tint);
  }
  return [...byGeometry].map(([geometry, { matrices, tints }]) => {
    const { start = 0, count = 0 } = batch.getGeometryRangeAt(geometry) ?? {};
    return { start, count, instances: { matrices: new Float32Array(matrices), tints: new Float32Array(tints) } };
  });
}

/**
 * An attribute as plain floats, whether it is interleaved, normalised or of another type.
 * @param {Mesh['geometry']['attributes'][string] | null | undefined} attribute
 * @param {number} size
 */
function floatsOf(attribute, size) {
  if (!attribute) return undefined;
  const { array, count } = attribute;
  if (array instanceof Float32Array && array.length === size * count) return array.slice();
  const floats = new Float32Array(size * count);
  // Half floats are decoded only by these four.
  const getters = [attribute.getX, attribute.getY, attribute.getZ, attribute.getW];
  for (let i = 0; i < floats.length; i++) floats[i] = getters[i % size].call(attribute, Math.floor(i / size));
  return floats;
}

/** @param {Mesh} mesh */
function isPosed(mesh) {
  return 'isSkinnedMesh' in mesh || Boolean(mesh.morphTargetInfluences?.some(Boolean));
}

/**
 * @param {Mesh} mesh
 * @returns {Geometry}
 */
function geometryOf(mesh) {
  const { index, attributes } = mesh.geometry;
  const positions = /** @type {Float32Array} */ (floatsOf(attributes.position, 3));
  const normals = floatsOf(attributes.normal, 3);
  for (let vertex = 0; isPosed(mesh) && 3 * vertex < positions.length; vertex++) {
    mesh.getVertexPosition(vertex, new Vector3()).toArray(positions, 3 * vertex);
    if (normals) posedNormal(mesh, vertex).toArray(normals, 3 * vertex);
  }
  return {
    positions,
    normals,
    uvs: floatsOf(attributes.uv, 2),
    secondUvs: floatsOf(attributes.uv1, 2),
    colors: attributes.color?.itemSize >= 3 ? floatsOf(attributes.color, attributes.color.itemSize) : undefined,
    indices: index ? Uint32Array.from(index.array) : undefined,
  };
}

/**
 * A vertex's normal, morphed and skinned. Three has a call for this only from r188.
 * @param {Mesh & Partial<Pick<SkinnedMesh, 'applyBoneTransform'>>} mesh
 * @param {number} vertex
 */
function posedNormal(mesh, vertex) {
  const { attributes, morphAttributes, morphTargetsRelative } = mesh.geometry;
  const rest = new Vector3().fromBufferAttribute(attributes.normal, vertex);
  const normal = rest.clone();
  morphAttributes.normal?.forEach((target, index) => {
    const offset = new Vector3().fromBufferAttribute(target, vertex);
    normal.addScaledVector(morphTargetsRelative ? offset : offset.sub(rest), mesh.morphTargetInfluences?.[index] ?? 0);
  });
  // Bones move a point, so the origin's movement is taken off again.
  return mesh.applyBoneTransform?.(vertex, normal).sub(mesh.applyBoneTransform(vertex, new Vector3())) ?? normal;
}
