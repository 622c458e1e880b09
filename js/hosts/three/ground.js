// Collects the triangles that three.js draws for an object, for `birnam.groundOf`. It needs no renderer, and nothing of
// three but its objects.

import { badArgument } from '../../core/error.js';

/** @import { BatchedMesh, InstancedMesh, LOD, Matrix4, Mesh, MeshStandardMaterial, Object3D, Texture, Vector2 } from 'three' */

/** The values of three's constants. */
const [NEAREST_FILTER, REPEAT_WRAPPING, MIRRORED_WRAPPING] = [1003, 1000, 1002];

/**
 * @param {Object3D} object It counts even if it is hidden, but its hidden children do not.
 * @param {Object3D & { birnam: import('../../core/forest.js').Forest }} frame In whose local coordinates the raster is.
 * @param {{ spacing?: number }} options
 */
export function groundOf(object, frame, options) {
  if (!object?.isObject3D) throw badArgument('object', 'must be a three.js Object3D');
  object.updateWorldMatrix(true, true);
  frame.updateWorldMatrix(true, false);
  const fromWorld = frame.matrixWorld.clone().invert();
  const draws = shownMeshes(object, frame).flatMap((mesh) =>
    drawsOf(mesh, fromWorld.clone().multiply(mesh.matrixWorld)),
  );

  const positions = new Float64Array(draws.reduce((sum, { points }) => sum + points.length, 0));
  const indices = new Uint32Array(draws.reduce((sum, { corners }) => sum + corners.length, 0));
  const point = object.position.clone();
  let [vertex, index] = [0, 0];
  for (const { points, corners, matrix } of draws) {
    for (const corner of corners) indices[index++] = vertex + corner;
    for (let i = 0; i < points.length; i += 3)
      point
        .fromArray(points, i)
        .applyMatrix4(matrix)
        .toArray(positions, 3 * vertex++);
  }
  return frame.birnam.groundOf({ positions, indices }, options);
}

/**
 * @param {Object3D} object
 * @param {Object3D} frame
 * @returns {Mesh[]}
 */
function shownMeshes(object, frame) {
  if (object === frame) return [];
  // Of an LOD's levels, only the finest counts, whichever was last shown.
  const [finest, ...coarser] = /** @type {LOD} */ (object).isLOD
    ? /** @type {LOD} */ (object).levels.map((level) => level.object)
    : [];
  const children = object.children.filter((child) => child === finest || (child.visible && !coarser.includes(child)));
  const mesh = /** @type {Mesh} */ (object);
  const own = mesh.isMesh && mesh.geometry.attributes.position ? [mesh] : [];
  return own.concat(children.flatMap((child) => shownMeshes(child, frame)));
}

/**
 * One entry for each material and each instance.
 * @param {Mesh} mesh
 * @param {Matrix4} matrix From the mesh to the raster.
 */
function drawsOf(mesh, matrix) {
  const { geometry, material } = mesh;
  const batched = /** @type {BatchedMesh} */ (mesh);
  const instanced = /** @type {InstancedMesh} */ (mesh);
  /** @param {number} index */
  const matrixAt = (index) => {
    const own = matrix.clone();
    instanced.getMatrixAt(index, own);
    return own.premultiply(matrix);
  };
  if (batched.isBatchedMesh) {
    const ids = [];
    for (let id = 0; ids.length < batched.instanceCount && id < batched.maxInstanceCount; id++) {
      try {
        batched.validateInstanceId(id);
        ids.push(id);
      } catch {
        // It was deleted.
      }
    }
    return ids
      .filter((id) => batched.getVisibleAt(id))
      .map((id) => {
        const range = /** @type {{ start: number, count: number }} */ (
          batched.getGeometryRangeAt(batched.getGeometryIdAt(id))
        );
        return { ...trianglesOf(mesh, batched.material, range), matrix: matrixAt(id) };
      });
  }
  const groups = Array.isArray(material) ? geometry.groups : [{ start: 0, count: Infinity, materialIndex: 0 }];
  const matrices = instanced.isInstancedMesh
    ? Array.from({ length: instanced.count }, (_, index) => matrixAt(index))
    : [matrix];
  return groups.flatMap((group) => {
    const triangles = trianglesOf(mesh, Array.isArray(material) ? material[group.materialIndex ?? 0] : material, group);
    return matrices.map((matrix) => ({ ...triangles, matrix }));
  });
}

/**
 * The triangles in a range of a mesh's indices, after morphing, skinning and displacement.
 * @param {Mesh} mesh
 * @param {any} material
 * @param {{ start: number, count: number }} range
 */
function trianglesOf(mesh, material, range) {
  if (material?.positionNode || material?.vertexNode) {
    throw badArgument('object', 'has a material that moves its vertices on the GPU. Pass its heights as `ground`');
  }
  const { index, attributes, drawRange } = mesh.geometry;
  const start = Math.max(range.start, drawRange.start);
  const end = Math.min(
    range.start + range.count,
    drawRange.start + drawRange.count,
    (index ?? attributes.position).count,
  );
  const corners = new Uint32Array(material ? 3 * Math.floor(Math.max(end - start, 0) / 3) : 0);
  let [first, last] = [Infinity, -1];
  for (let i = 0; i < corners.length; i++) {
    corners[i] = index ? index.getX(start + i) : start + i;
    first = Math.min(first, corners[i]);
    last = Math.max(last, corners[i]);
  }
  const [point, normal] = [mesh.position.clone(), mesh.position.clone()];
  const displacement = material?.displacementMap && attributes.normal ? displacementOf(mesh, material) : undefined;
  const points = new Float64Array(3 * Math.max(last + 1 - first, 0));
  for (let vertex = first; vertex <= last; vertex++) {
    mesh.getVertexPosition(vertex, point);
    if (displacement)
      point.addScaledVector(normal.fromBufferAttribute(attributes.normal, vertex).normalize(), displacement(vertex));
    point.toArray(points, 3 * (vertex - first));
  }
  return { points, corners: corners.map((corner) => corner - first) };
}

/**
 * How far each vertex moves along its normal, as three's vertex shader samples it.
 * @param {Mesh} mesh
 * @param {MeshStandardMaterial} material
 */
function displacementOf(mesh, { displacementMap, displacementScale, displacementBias }) {
  const map = /** @type {Texture} */ (displacementMap);
  const { width, height, red } = redChannel(map);
  const uvs = mesh.geometry.attributes[map.channel ? `uv${map.channel}` : 'uv'];
  if (map.matrixAutoUpdate) map.updateMatrix();
  /** @type {(at: number, size: number, mode: number) => number} */
  const wrap = (at, size, mode) => {
    const phase = at - 2 * size * Math.floor(at / (2 * size));
    if (mode === MIRRORED_WRAPPING) return phase < size ? phase : 2 * size - 1 - phase;
    return mode === REPEAT_WRAPPING ? phase % size : Math.min(Math.max(at, 0), size - 1);
  };
  /** @type {(x: number, y: number) => number} */
  const texel = (x, y) => {
    const row = wrap(y, height, map.wrapT);
    const value = red((map.flipY ? height - 1 - row : row) * width + wrap(x, width, map.wrapS));
    if (map.colorSpace !== 'srgb') return value;
    return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  };
  const uv = /** @type {Vector2} */ (map.offset.clone());
  return (/** @type {number} */ vertex) => {
    uv.set(uvs?.getX(vertex) ?? 0, uvs?.getY(vertex) ?? 0).applyMatrix3(map.matrix);
    const [x, y] = [uv.x * width - 0.5, uv.y * height - 0.5].map((at) =>
      map.magFilter === NEAREST_FILTER ? Math.round(at) : at,
    );
    const [left, top] = [Math.floor(x), Math.floor(y)];
    const [near, far] = [top, top + 1].map(
      (row) => texel(left, row) * (1 - (x - left)) + texel(left + 1, row) * (x - left),
    );
    return (near + (far - near) * (y - top)) * displacementScale + displacementBias;
  };
}

/** @param {Texture} map */
function redChannel(map) {
  const image = /** @type {any} */ (map.image);
  const { width, height } = image ?? {};
  const isOnGpu = map.isRenderTargetTexture || 'isCompressedTexture' in map;
  if (isOnGpu || !(width > 0 && height > 0) || image.complete === false || image.data === null) {
    throw badArgument(
      'object',
      'has a `displacementMap` that cannot be read. Wait for it to load, or pass its heights as `ground`',
    );
  }
  let { data } = image;
  if (!data) {
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(width, height).getContext('2d')
    );
    context.drawImage(image, 0, 0, width, height);
    data = context.getImageData(0, 0, width, height).data;
  }
  const stride = Math.floor(data.length / (width * height));
  /** @type {(value: number) => number} Textures of 16 bits hold half floats. */
  const decode =
    { 1: (/** @type {number} */ byte) => byte / 255, 2: fromHalf }[/** @type {1 | 2} */ (data.BYTES_PER_ELEMENT)] ??
    Number;
  return { width, height, red: (/** @type {number} */ index) => decode(data[index * stride]) };
}

/** @param {number} bits */
function fromHalf(bits) {
  const [exponent, mantissa] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  return (bits >> 15 ? -1 : 1) * (exponent ? 2 ** (exponent - 15) * (1 + mantissa) : 2 ** -14 * mantissa);
}
