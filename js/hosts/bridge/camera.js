// A host's camera as Birnam's, worked out from its matrices alone.
//
// Fields such as `near` and `far` cannot be trusted. A map puts its whole view into the projection matrix, and a mirror
// tilts the near plane. So the eye, the view axis and the depth range are all recovered from the projection's rows,
// each of which is a plane.

import { badArgument } from '../../core/error.js';

/**
 * @typedef {object} HostCamera Column-major matrices.
 * @property {ArrayLike<number>} view The host's view space from Birnam's coordinates.
 * @property {ArrayLike<number>} projection
 * @property {'0..1' | '-1..1' | '1..0'} depthRange Clip-space depth, from the near plane to the far one.
 */

/**
 * @typedef {object} SplitCamera Its near and far planes are square to the view axis, and enclose the host's frustum.
 * @property {number[]} view It has the eye at the origin, looking along -z. For an ordinary camera it is the host's.
 * @property {number[]} projection With reversed depth.
 * @property {number[]} clipFromHostView The same clip space, from the host's own view space.
 */

/** @typedef {number[]} Vector */

const W_AXIS = [0, 0, 0, 1];

/** @type {(a: Vector, b: Vector) => number} Of x, y and z. */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
/** @type {(a: Vector, b: Vector) => Vector} */
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
/** @type {(a: Vector, factor: number) => Vector} */
const scaled = (a, factor) => a.map((value) => value * factor);
/** @type {(a: Vector) => Vector} */
const normalized = (a) => scaled(a.slice(0, 3), 1 / Math.sqrt(dot(a, a)));
/** @type {(vectors: Vector[], weights: Vector) => Vector} */
const weightedSum = (vectors, weights) =>
  vectors[0].map((_, i) => vectors.reduce((sum, vector, j) => sum + vector[i] * weights[j], 0));
/** @type {(plane: Vector, point: Vector) => number} */
const valueAt = (plane, point) => dot(plane, point) + plane[3];
/** @type {(matrix: ArrayLike<number>) => Vector[]} */
const rowsOf = (matrix) => [0, 1, 2, 3].map((row) => [0, 4, 8, 12].map((column) => matrix[column + row]));
/** @type {(rows: Vector[]) => number[]} */
const matrixOf = (rows) => rowsOf(rows.flat()).flat();

/**
 * @param {HostCamera} camera
 * @returns {SplitCamera}
 */
export function splitCamera({ view, projection, depthRange }) {
  const [x, y, z, w] = rowsOf(projection);
  const perspective = dot(w, w) > 0;
  // Both planes are positive inside the frustum.
  let [nearPlane, farPlane] = [weightedSum([z, w], [1, depthRange === '-1..1' ? 1 : 0]), weightedSum([z, w], [-1, 1])];
  if (depthRange === '1..0') [nearPlane, farPlane] = [farPlane, nearPlane];

  // `depth` measures along the view axis. The columns below invert the rows x, y and depth.
  const axis = cross(x, y);
  const depth = perspective ? w : [...normalized(scaled(axis, dot(axis, nearPlane))), 0];
  const columns = [cross(y, depth), cross(depth, x), axis].map((column) => scaled(column, 1 / dot(axis, depth)));
  const origin = weightedSum(columns, [-x[3], -y[3], -depth[3]]);
  // An eye is behind its near plane, whatever a mirror's camera says of its depth range.
  if (perspective && valueAt(nearPlane, origin) > 0) [nearPlane, farPlane] = [farPlane, nearPlane];

  /** The depth at which the frustum's first edge meets the near plane, or its last edge meets the far plane. */
  const crossing = (/** @type {Vector} */ plane) => {
    const [start, slope] = [valueAt(plane, origin), dot(plane, columns[2])];
    const tilt = Math.abs(dot(plane, columns[0])) + Math.abs(dot(plane, columns[1]));
    return perspective ? -start / (slope + tilt) : -(start + tilt * w[3]) / slope;
  };
  const [near, far] = [crossing(nearPlane), crossing(farPlane)];
  const ratio = far > near ? near / far : 0;
  const reversed = perspective
    ? weightedSum([W_AXIS, depth], [near / (1 - ratio), -ratio / (1 - ratio)])
    : weightedSum([W_AXIS, depth], [(w[3] * far) / (far - near), -w[3] / (far - near)]);

  const eye = perspective ? origin : [0, 0, 0];
  const back = normalized(scaled(depth, -1));
  const right = normalized(cross(Math.abs(back[1]) < 0.99 ? [0, 1, 0] : [0, 0, 1], back));
  const axes = [right, cross(back, right), back];
  const clip = [x, y, reversed, w];
  if (![...clip, ...axes, eye].flat().every(Number.isFinite))
    throw badArgument('camera', 'has a projection matrix that shows nothing. Check its near, far, aspect and zoom');
  return {
    view: matrixOf([...axes.map((a) => [...a, -dot(a, eye)]), W_AXIS].map((row) => weightedSum(rowsOf(view), row))),
    projection: matrixOf(
      clip.map((row) => [
        ...axes.map((a) => dot(row, a)),
        // Rounding must not move the eye off the origin.
        perspective && row !== reversed ? 0 : valueAt(row, eye),
      ]),
    ),
    clipFromHostView: matrixOf(clip),
  };
}
