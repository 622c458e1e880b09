// The shape of the ground.

/** @import { Ray } from 'three/webgpu' */
/** @typedef {{ x: number, z: number, radius: number }} Circle As seen from above. */

/** Half its side, in metres. */
export const REACH = 1600;

/**
 * No slope reaches 1 in 3.
 * @param {number} x
 * @param {number} z
 */
export function heightAt(x, z) {
  const hills =
    26 * Math.sin(x / 210 + 0.6 * Math.sin(z / 170)) * Math.sin(z / 260 + 2.6) + 5 * Math.sin(x / 67 + z / 91);
  // A valley, so that the edge of the world is a ridge in the haze.
  return hills + 110 * (1 - Math.exp(-(x * x + z * z) / 900 ** 2));
}

/**
 * A sphere that holds all the ground inside a circle, on the steepest slope too.
 * @param {Circle} circle
 */
export function sphereOver({ x, z, radius }) {
  return { center: /** @type {[number, number, number]} */ ([x, heightAt(x, z), z]), radius: 1.1 * radius + 0.5 };
}

/**
 * Where a ray meets the ground, if it does.
 * @param {Ray} ray
 */
export function groundHit(ray) {
  const point = ray.origin.clone();
  for (let step = 0; step < 500; step++) {
    const gap = point.y - heightAt(point.x, point.z);
    if (gap < 0.01) return Math.max(Math.abs(point.x), Math.abs(point.z)) < REACH ? point : undefined;
    // Given the steepest slope, a step this long cannot pass through a hill.
    point.addScaledVector(ray.direction, 0.9 * gap);
  }
}
