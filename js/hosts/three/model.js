// An Object3D as the typed arrays of a model: posed, with its instances spelt out, and one part a material.

import { BackSide, Color, Matrix3, Matrix4, Vector3 } from 'three/webgpu';
import { SCENE } from '../../core/arrays.js';
import { badArgument, BirnamError } from '../../core/error.js';
import { nodeNames, packOptions, takeImportOptions } from '../../core/import-options.js';
import { alphaMode, ignoredProperties, materialData } from './model-material.js';
import { nodesOf } from './nodes.js';

/** @import { BatchedMesh, InstancedMesh, Material, Mesh, Object3D, WebGPURenderer } from 'three/webgpu' */
/** @import { Birnam } from '../../core/birnam.js' */
/** @import { ImportOptions } from '../../core/import-types.js' */
/** @import { Task } from '../../core/types.js' */

/**
 * A range of a mesh's triangles, and where it stands.
 * @typedef {{ mesh: Mesh, material: Material, start: number, count: number, matrix: Matrix4, tint: Color }} Piece
 * @typedef {Record<'positions' | 'normals' | 'uvs' | 'secondUvs' | 'colors' | 'indices', number[]>} Arrays
 */

/** The loader's limit, checked here before instances are multiplied out. */
const MAX_TRIANGLES = 8_000_000;

/**
 * @param {Birnam} birnam
 * @param {WebGPURenderer} renderer
 * @param {Object3D} object
 * @param {ImportOptions & Task} options
 */
export async function modelOf(birnam, renderer, object, options) {
  const [importing, task] = takeImportOptions(options);
  return birnam.createModel(await modelData(renderer, object, importing), task);
}

/**
 * @param {WebGPURenderer} renderer
 * @param {Object3D} object
 * @param {ImportOptions} options
 */
async function modelData(renderer, object, options) {
  if (!object?.isObject3D) throw badArgument('object', "must be an Object3D, such as a loaded glTF's `scene`");
  object.updateWorldMatrix(true, false);
  object.updateMatrixWorld(true);
  const toOrigin = new Matrix4().makeTranslation(new Vector3().setFromMatrixPosition(object.matrixWorld).negate());
  const nodes = nodesOf(object, nodeNames(options.node)).map((node) => ({
    ...node,
    pieces: node.meshes.flatMap(piecesOf),
  }));
  const pieces = nodes.flatMap(({ pieces, isRead }, node) => (isRead ? pieces.map((it) => ({ ...it, node })) : []));
  const triangles = trianglesOf(pieces);
  if (triangles === 0)
    throw new BirnamError('empty-model', '`object` has no visible meshes. Points, lines and sprites are not baked.');
  if (triangles > MAX_TRIANGLES) {
    throw new BirnamError(
      'limit-exceeded',
      `\`object\` has ${triangles} triangles, and the limit is ${MAX_TRIANGLES}. Bake a part of it.`,
    );
  }

  /** @type {Map<string, { material: Material, tangents: boolean, arrays: Arrays, runs: Map<number, number> }>} */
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
    const runs = parts.get(key)?.runs ?? new Map();
    parts.set(key, { material, tangents, arrays, runs });
    append(arrays, piece, toOrigin.clone().multiply(mesh.matrixWorld).multiply(piece.matrix), {
      smooth,
      colored: options.vertexColors !== false,
    });
    runs.set(piece.node, arrays.indices.length / 3);
  }
  const images = new Map();
  const finished = [...parts.values()].map(async ({ material, tangents, arrays }) => ({
    ...arrays,
    normals: arrays.normals.length > 0 ? arrays.normals : undefined,
    material: await materialData(renderer, material, tangents, images),
  }));
  const scene = {
    nodes: nodes.map(({ name, parent, object, pieces, hidden }) => [
      name,
      parent,
      new Vector3()
        .setFromMatrixPosition(object.matrixWorld)
        .toArray()
        .map(Math.fround)
        .map((x) => (isFinite(x) ? x : 0)),
      trianglesOf(pieces),
      pieces.some(({ material }) => alphaMode(material) !== 'opaque' && hasAlphaTexture(material)),
      hidden,
    ]),
    surfaces: [...parts.values()].map(({ material, runs }) => ({
      name: material.name,
      statesTranslucency: material.userData.translucency !== undefined,
      runs: [...runs],
    })),
    warnings: [
      ...[...parts.values()]
        .flatMap(({ material }) => ignoredProperties(material))
        .map((name) => `A material's \`${name}\` is ignored.`),
      ...(nodes.some(
        ({ object, isRead }) => isRead && ['isPoints', 'isLine', 'isSprite'].some((kind) => kind in object),
      )
        ? ['Points, lines and sprites are ignored. Only triangles are drawn.']
        : []),
    ],
  };
  // Vertex colours were left out above, so that the tints of instances stay.
  const rest = options.vertexColors === false ? { ...options, vertexColors: true } : options;
  const [data, packed] = await Promise.all([Promise.all(finished), packOptions(rest)]);
  return { parts: data, [SCENE]: { json: JSON.stringify(scene), options: packed } };
}

/** @param {Piece[]} pieces */
function trianglesOf(pieces) {
  return pieces.reduce((sum, { count }) => sum + Math.floor(count / 3), 0);
}

/** @param {Material} material */
function hasAlphaTexture(material) {
  return ['map', 'alphaMap'].some((name) => Reflect.get(material, name));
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
 * @param {{ smooth: boolean, colored: boolean }} kept Whether its normals and its vertex colours are.
 */
function append(arrays, { mesh, material, start, count, tint }, matrix, { smooth, colored }) {
  const { index, attributes } = mesh.geometry;
  const color = colored && material.vertexColors ? attributes.color : undefined;
  const inside = material.side === BackSide;
  const normalMatrix = new Matrix3().getNormalMatrix(matrix).multiplyScalar(inside ? -1 : 1);
  const vector = new Vector3();
  /** @type {Map<number, number>} */
  const places = new Map();

  /** @param {number} vertex */
  const addVertex = (vertex) => {
    places.set(vertex, arrays.positions.length / 3);
    arrays.positions.push(...mesh.getVertexPosition(vertex, vector).applyMatrix4(matrix));
    if (smooth) arrays.normals.push(...posedNormal(mesh, vertex).applyNormalMatrix(normalMatrix));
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

/**
 * A vertex's normal, morphed and skinned. Three has a call for this only from r188.
 * @param {Mesh & Partial<Pick<import('three/webgpu').SkinnedMesh, 'applyBoneTransform'>>} mesh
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
