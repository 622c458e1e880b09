// Where trees may stand: a wood's polygons, less its exclusions, rasterised by the browser's 2D canvas.
//
// In a tile of the finest level, a sample is 1 only if its whole pixel is free, and is not interpolated. So no trunk stands
// outside a wood or on a road. In coarser tiles, a sample is the share of its pixel that is free.

import { latitude, worldMetres } from '../mercator.js';
import { MASK_CELLS } from '../wood-tiles.js';
import { shapesNear } from './tiles.js';

/** @import { Query } from '../sources.js' */
/** @import { Square } from './main.js' */
/** @import { Shape } from './tiles.js' */

const SIDE = MASK_CELLS + 1;
/** A pixel with this much alpha, of 255, is whole. Two polygons that share an edge can add up to a little less than all. */
const WHOLE = 240;

const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
  new OffscreenCanvas(SIDE, SIDE).getContext('2d', { willReadFrequently: true })
);

/** @param {Square} square The first zoom whose tiles are no wider than it. */
const zoomOf = ({ width }) => Math.ceil(-Math.log2(width));

/**
 * Makes a shape the current path. The square's corners are the centres of the corner pixels.
 * @param {Shape} shape
 * @param {Square} square
 */
function trace({ feature, paths }, { x, y, width }) {
  const scale = MASK_CELLS / width;
  context.beginPath();
  for (const path of paths) {
    const [left, top] = [(path[0] - x) * scale + 0.5, (path[1] - y) * scale + 0.5];
    context.moveTo(left, top);
    for (let i = 2; i < path.length; i += 2)
      context.lineTo((path[i] - x) * scale + 0.5, (path[i + 1] - y) * scale + 0.5);
    // A line of no length would not be stroked.
    if (feature.type === 1) context.lineTo(left + 1e-3, top);
  }
}

/**
 * Tiles repeat each other's polygons in their buffers, which would count an edge's pixels twice.
 * @param {import('../mercator.js').TileId} tile
 * @param {Square} square
 */
function clipTo({ z, x, y }, square) {
  const edge = (/** @type {number} */ along, /** @type {number} */ start) =>
    Math.round(((along / 2 ** z - start) * MASK_CELLS) / square.width);
  const [left, top] = [edge(x, square.x), edge(y, square.y)];
  context.beginPath();
  context.rect(left, top, edge(x + 1, square.x) - left, edge(y + 1, square.y) - top);
  context.clip();
}

/** @type {(shape: Shape, square: Square, margin: number) => boolean} */
const meets = ({ box }, { x, y, width }, margin) =>
  box[2] > x - margin && box[3] > y - margin && box[0] < x + width + margin && box[1] < y + width + margin;

/**
 * @param {Square} square
 * @param {Query} woods
 * @param {Query[]} exclude
 * @param {() => boolean} isWanted
 */
export async function maskOf(square, woods, exclude, isWanted) {
  const [zoom, pixel] = [zoomOf(square), square.width / MASK_CELLS];
  const all = await shapesNear(woods, square, zoom);
  const polygons = all.filter((shape) => shape.feature.type === 3 && meets(shape, square, pixel));
  if (polygons.length === 0 || !isWanted()) return null;
  const excluded = (await Promise.all(exclude.map((query) => shapesNear(query, square, zoom)))).flat();
  if (!isWanted()) return null;

  context.reset();
  context.globalCompositeOperation = 'lighter';
  for (const shape of polygons) {
    context.save();
    if (shape.tile) clipTo(shape.tile, square);
    trace(shape, square);
    context.fill('evenodd');
    context.restore();
  }
  Object.assign(context, { globalCompositeOperation: 'destination-out', lineCap: 'round', lineJoin: 'round' });
  const metres = worldMetres(latitude(square.y + square.width / 2));
  for (const shape of excluded.filter((shape) => meets(shape, square, pixel + shape.width / metres))) {
    trace(shape, square);
    if (shape.feature.type === 3) context.fill('evenodd');
    context.lineWidth = shape.width / metres / pixel;
    if (shape.width > 0) context.stroke();
  }

  const [{ data }, values] = [context.getImageData(0, 0, SIDE, SIDE), new Float32Array(SIDE * SIDE)];
  for (let i = 0; i < values.length; i++)
    values[i] = square.isFinest ? Number(data[4 * i + 3] >= WHOLE) : data[4 * i + 3] / 255;
  return { values, columns: SIDE, classes: square.isFinest ? [1] : undefined };
}

/**
 * The polygon that holds a point of a square. If the square is coarse, a tree may stand just outside every one.
 * @param {Square} square
 * @param {Query} woods
 * @param {number[]} point
 */
export async function shapeAt(square, woods, [x, y]) {
  const pixel = square.width / MASK_CELLS;
  const near = { ...square, x, y, width: 0 };
  const polygons = (await shapesNear(woods, near, zoomOf(square))).filter(
    (it) => it.feature.type === 3 && meets(it, near, 2 * pixel),
  );
  context.lineWidth = 4;
  const find = (/** @type {() => boolean} */ holds) =>
    polygons.find((shape) => (trace(shape, { ...square, x, y }), holds()));
  return (find(() => context.isPointInPath(0.5, 0.5, 'evenodd')) ?? find(() => context.isPointInStroke(0.5, 0.5)))
    ?.feature;
}
