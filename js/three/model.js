// An Object3D as the typed arrays of a model: posed, with its instances spelt out, and one part a material.

import { BackSide, Color, Matrix3, Matrix4, Vector3 } from 'three/webgpu';
import { badArgument, BirnamError } from '../error.js';
import { materialData } from './model-material.js';

/** @import { BatchedMesh, InstancedMesh, LOD, Material, Mesh, Object3D, WebGPURenderer } from 'three/webgpu' */
/** @import { ModelData } from '../types.js' */

/**
 * A range of a mesh's triangles, and where it stands.
 * @typedef {{ mesh: Mesh, material: Material, start: number, count: number, matrix: Matrix4, tint: Color }} Piece
 * @typedef {Record<'positions' | 'normals' | 'uvs' | 'secondUvs' | 'colors' | 'indices', number[]>} Arrays
 */

/** The loader's limit, checked here before instances are multiplied out. */
const MAX_TRIANGLES = 8_000_000;

/**
 * @param {WebGPURenderer} renderer
 * @param {Object3D} object
 * @returns {Promise<ModelData>}
 */
export async function modelData(renderer, object) {
  if (!object?.isObject3D) throw badArgument('object', "must be an Object3D, such as a loaded glTF's `scene`");
  object.updateWorldMatrix(true, false);
  object.updateMatrixWorld(true);
  const toOrigin = new Matrix4().makeTranslation(new Vector3().setFromMatrixPosition(object.matrixWorld).negate());
  const pieces = meshesOf(object).flatMap(piecesOf);
  const triangles = pieces.reduce((sum, { count }) => sum + Math.floor(count / 3), 0);
  if (triangles === 0)
    throw new BirnamError('empty-model', '`object` has no visible meshes. Points, lines and sprites are not baked.');
  if (triangles > MAX_TRIANGLES) {
    throw new BirnamError(
      'limit-exceeded',
      `\`object\` has ${triangles} triangles, and the limit is ${MAX_TRIANGLES}. Bake a part of it.`,
    );
  }

  /** @type {Map<string, { material: Material, tangents: boolean, arrays: Arrays }>} */
  const parts = new Map();
  for (const piece of pieces) {
    const { material, mesh } = piece;
    const smooth = mesh.geometry.hasAttribute('normal') && !('flatShading' in material && material.flatShading);
    const tangents = mesh.geometry.hasAttribute('tangent');
    const key = [material.uuid, smooth, tangents].join();
    const arrays = parts.get(key)?.arrays ?? {
      positions: [],
      normals: [],
      uvs: [],
      secondUvs: [],
      colors: [],
      indices: [],
    };
    parts.set(key, { material, tangents, arrays });
    append(arrays, piece, toOrigin.clone().multiply(mesh.matrixWorld).multiply(piece.matrix), smooth);
  }
  const images = new Map();
  const finished = [...parts.values()].map(async ({ material, tangents, arrays }) => ({
    ...arrays,
    normals: arrays.normals.length > 0 ? arrays.normals : undefined,
    material: await materialData(renderer, material, tangents, images),
  }));
  return { parts: await Promise.all(finished) };
}

/**
 * @param {Object3D} object
 * @returns {Mesh[]}
 */
function meshesOf(object) {
  const levels = 'isLOD' in object ? /** @type {LOD} */ (object).levels.map((level) => level.object) : [];
  const shown = object.children.filter((child) => child === levels[0] || (child.visible && !levels.includes(child)));
  return [...('isMesh' in object ? [/** @type {Mesh} */ (object)] : []), ...shown.flatMap(meshesOf)];
}

/**
 * @param {Mesh} mesh
 * @returns {Piece[]}
 */
function piecesOf(mesh) {
  const { geometry, material: materials } = mesh;
  const { drawRange, groups, index, attributes } = geometry;
  const end = Math.min((index ?? attributes.position)?.count ?? 0, drawRange.start + drawRange.count);
  const ranges = Array.isArray(materials)
    ? groups.map((group) => ({ ...group, material: materials[group.materialIndex ?? 0] }))
    : [{ start: 0, count: end, material: materials }];
  const copies = copiesOf(mesh);
  return ranges
    .filter(({ material }) => material?.visible)
    .flatMap(({ material, start: first, count: length }) => {
      const start = Math.max(first, drawRange.start);
      return copies.map((copy) => ({
        mesh,
        material,
        start,
        count: Math.max(Math.min(first + length, end) - start, 0),
        ...copy,
      }));
    });
}

/**
 * @param {Mesh} mesh
 * @returns {{ matrix: Matrix4, tint: Color, start?: number, count?: number }[]}
 */
function copiesOf(mesh) {
  if ('isBatchedMesh' in mesh) return batchedCopies(/** @type {BatchedMesh} */ (mesh));
  if (!('isInstancedMesh' in mesh)) return [{ matrix: new Matrix4(), tint: new Color() }];
  const { count, instanceMatrix, instanceColor } = /** @type {InstancedMesh} */ (mesh);
  return Array.from({ length: count }, (_, i) => ({
    matrix: new Matrix4().fromArray(instanceMatrix.array, 16 * i),
    tint: instanceColor ? new Color().fromBufferAttribute(instanceColor, i) : new Color(),
  }));
}

/** @param {BatchedMesh} batch */
function batchedCopies(batch) {
  const copies = [];
  for (let id = 0, left = batch.instanceCount; left > 0; id++) {
    try {
      batch.validateInstanceId(id);
    } catch {
      // Deleted instances leave gaps, and nothing else tells where.
      continue;
    }
    left--;
    const { start, count } = batch.getGeometryRangeAt(batch.getGeometryIdAt(id)) ?? {};
    const [matrix, tint] = [batch.getMatrixAt(id, new Matrix4()), new Color()];
    batch.getColorAt(id, tint);
    if (batch.getVisibleAt(id)) copies.push({ matrix, tint, start, count });
  }
  return copies;
}

/**
 * @param {Arrays} arrays
 * @param {Piece} piece
 * @param {Matrix4} matrix
 * @param {boolean} smooth
 */
function append(arrays, { mesh, material, start, count, tint }, matrix, smooth) {
  const { index, attributes } = mesh.geometry;
  const color = material.vertexColors ? attributes.color : undefined;
  const inside = material.side === BackSide;
  const normalMatrix = new Matrix3().getNormalMatrix(matrix).multiplyScalar(inside ? -1 : 1);
  const vector = new Vector3();
  /** @type {Map<number, number>} */
  const places = new Map();

  /** @param {number} vertex */
  const addVertex = (vertex) => {
    places.set(vertex, arrays.positions.length / 3);
    arrays.positions.push(...mesh.getVertexPosition(vertex, vector).applyMatrix4(matrix));
    if (smooth)
      arrays.normals.push(...mesh.getVertexAttribute('normal', vertex, vector).applyNormalMatrix(normalMatrix));
    arrays.uvs.push(attributes.uv?.getX(vertex) ?? 0, attributes.uv?.getY(vertex) ?? 0);
    arrays.secondUvs.push(attributes.uv1?.getX(vertex) ?? 0, attributes.uv1?.getY(vertex) ?? 0);
    const own = (/** @type {number} */ channel) =>
      color && channel < color.itemSize ? color.getComponent(vertex, channel) : 1;
    arrays.colors.push(own(0) * tint.r, own(1) * tint.g, own(2) * tint.b, own(3));
  };

  const winding = matrix.determinant() < 0 === inside ? [0, 1, 2] : [0, 2, 1];
  for (let first = start; first + 3 <= start + count; first += 3) {
    for (const corner of winding) {
      const vertex = index ? index.getX(first + corner) : first + corner;
      if (!places.has(vertex)) addVertex(vertex);
      arrays.indices.push(/** @type {number} */ (places.get(vertex)));
    }
  }
}
