// The top of a three.js object, as a raster of heights. It needs no renderer, and nothing of three but its objects.

import { fields, finite, nothingElse } from '../../core/arguments.js';
import { badArgument } from '../../core/error.js';

/** @import { Mesh, Object3D } from 'three/webgpu' */
/** @import { Raster } from '../../core/placing-types.js' */

/** The samples along the longer side: by default, and at most. */
const USUAL_SIDE = 1025;
const MOST_SIDE = 4097;
/** How far outside a triangle a sample may lie and count, as a share of it. Rounding then leaves no cracks. */
const SLACK = 1e-6;

/**
 * @param {Object3D} object
 * @param {Object3D} frame In whose local coordinates the raster is.
 * @param {{ spacing?: number }} options
 * @returns {Raster & { values: Float32Array }}
 */
export function groundOf(object, frame, options) {
  const { spacing, ...rest } = fields('options', options);
  nothingElse(rest, 'spacing');
  if (!object?.isObject3D) throw badArgument('object', 'must be a three.js Object3D');
  const meshes = meshesOf(object, frame);
  const [low, high] = [0, 1].map((end) => Array(2).fill(end ? -Infinity : Infinity));
  for (const { points } of meshes) {
    for (let i = 0; i < points.length; i += 3) {
      [low[0], low[1]] = [Math.min(low[0], points[i]), Math.min(low[1], points[i + 2])];
      [high[0], high[1]] = [Math.max(high[0], points[i]), Math.max(high[1], points[i + 2])];
    }
  }
  const size = [high[0] - low[0], high[1] - low[1]];
  const longest = Math.max(...size);
  if (!size.every((side) => side >= 1e-3 && Number.isFinite(side))) {
    throw badArgument('object', 'must have finite triangles that face up. Turn a PlaneGeometry by -90° about x');
  }
  const step = spacing === undefined ? longest / (USUAL_SIDE - 1) : finite('spacing', spacing);
  if (!(step > 0 && Math.round(longest / step) < MOST_SIDE)) {
    throw badArgument('spacing', `must be at least ${longest / (MOST_SIDE - 1)}, for ${MOST_SIDE} samples a side`);
  }
  const [columns, rows] = size.map((side) => Math.max(Math.round(side / step), 1) + 1);
  const values = new Float32Array(columns * rows).fill(-Infinity);
  for (const { points, corners } of meshes) {
    for (let i = 0; i < points.length; i += 3) {
      points[i] = ((points[i] - low[0]) / size[0]) * (columns - 1);
      points[i + 2] = ((points[i + 2] - low[1]) / size[1]) * (rows - 1);
    }
    const count = corners?.length ?? points.length / 3;
    const at = (/** @type {number} */ corner) => 3 * (corners?.[corner] ?? corner);
    for (let i = 0; i + 2 < count; i += 3) raise(values, columns, points, at(i), at(i + 1), at(i + 2));
  }
  fillGaps(values, columns);
  return { values, columns, area: [low[0], low[1], high[0], high[1]] };
}

/**
 * @param {Object3D} object
 * @param {Object3D} frame
 */
function meshesOf(object, frame) {
  object.updateWorldMatrix(true, true);
  frame.updateWorldMatrix(true, false);
  /** @type {{ points: Float64Array, corners?: ArrayLike<number> }[]} */
  const meshes = [];
  object.traverse((child) => {
    const mesh = /** @type {Mesh} */ (child);
    if (!mesh.isMesh || mesh === frame || !mesh.geometry.attributes.position) return;
    const toFrame = frame.matrixWorld.clone().invert().multiply(mesh.matrixWorld);
    const [point, points] = [mesh.position.clone(), new Float64Array(3 * mesh.geometry.attributes.position.count)];
    for (let i = 0; i < points.length / 3; i++)
      mesh
        .getVertexPosition(i, point)
        .applyMatrix4(toFrame)
        .toArray(points, 3 * i);
    meshes.push({ points, corners: mesh.geometry.index?.array });
  });
  return meshes;
}

/**
 * Lifts the samples under one triangle onto it. Its x and z are in samples.
 * @param {Float32Array} values
 * @param {number} columns
 * @param {Float64Array} points
 * @param {number} a
 * @param {number} b
 * @param {number} c
 */
function raise(values, columns, points, a, b, c) {
  const [x, y, z] = [points[a], points[a + 1], points[a + 2]];
  const [bx, bz, cx, cz] = [points[b] - x, points[b + 2] - z, points[c] - x, points[c + 2] - z];
  const area = bx * cz - bz * cx;
  if (area === 0) return;
  for (let row = Math.ceil(z + Math.min(0, bz, cz) - SLACK); row <= z + Math.max(0, bz, cz) + SLACK; row++) {
    for (let column = Math.ceil(x + Math.min(0, bx, cx) - SLACK); column <= x + Math.max(0, bx, cx) + SLACK; column++) {
      const u = ((column - x) * cz - (row - z) * cx) / area;
      const v = (bx * (row - z) - bz * (column - x)) / area;
      if (u < -SLACK || v < -SLACK || u + v > 1 + SLACK) continue;
      const index = row * columns + column;
      values[index] = Math.max(values[index], y + u * (points[b + 1] - y) + v * (points[c + 1] - y));
    }
  }
}

/**
 * Where no triangle lies, a sample takes the height of the nearest that has one, so the rim has no false cliff.
 * @param {Float32Array} values
 * @param {number} columns
 */
function fillGaps(values, columns) {
  const queue = new Uint32Array(values.length);
  let end = 0;
  values.forEach((value, index) => value > -Infinity && (queue[end++] = index));
  if (end === 0) throw badArgument('object', 'has no triangle over any sample. Give a smaller `spacing`');
  for (let next = 0; next < end && end < values.length; next++) {
    const index = queue[next];
    const column = index % columns;
    for (const step of [-columns, columns, column > 0 ? -1 : 0, column + 1 < columns ? 1 : 0]) {
      if (values[index + step] !== -Infinity) continue;
      values[index + step] = values[index];
      queue[end++] = index + step;
    }
  }
}
