// Web Mercator, as MapLibre has it: x runs east and y south, each from 0 to 1.

/** The equator of MapLibre's sphere, in metres. */
const CIRCUMFERENCE = 2 * Math.PI * 6371008.8;

/** @typedef {{ z: number, x: number, y: number }} TileId */

/** @param {number} lng */
export const mercatorX = (lng) => lng / 360 + 0.5;
/** @param {number} lat */
export const mercatorY = (lat) => 0.5 - Math.atanh(Math.sin((lat * Math.PI) / 180)) / (2 * Math.PI);
/** @param {number} x */
export const longitude = (x) => 360 * x - 180;
/** @param {number} y */
export const latitude = (y) => (Math.atan(Math.sinh(Math.PI * (1 - 2 * y))) * 180) / Math.PI;
/** @param {number} lat The map's whole width there, in metres. */
export const worldMetres = (lat) => CIRCUMFERENCE * Math.cos((lat * Math.PI) / 180);

/**
 * Whether a tile exists, and meets a source's bounds.
 * @param {TileId} tile
 * @param {number[]} [bounds] West, south, east and north.
 */
export function isTileWithin({ z, x, y }, [west, south, east, north] = [-180, -90, 180, 90]) {
  const count = 2 ** z;
  const meetsX = west > east || (x + 1 > count * mercatorX(west) && x < count * mercatorX(east));
  const meetsY = y + 1 > count * mercatorY(north) && y < count * mercatorY(south);
  return meetsX && meetsY && Math.min(x, y) >= 0 && Math.max(x, y) < count;
}
