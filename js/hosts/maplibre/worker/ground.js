// The ground of a wood's tile, from the terrain's DEM. Rules and culling use it. Trees are drawn on the map's own mesh.

import { loadTile, recentResults, tilesOver } from './tiles.js';

/** @import { TileId } from '../mercator.js' */
/** @import { SourceInfo } from '../sources.js' */

/** @typedef {TileId & { side: number, heights: Float32Array }} Dem */

const CELLS = 128;
const recentDems = recentResults(16);

/**
 * A tile, or else its nearest ancestor, as the map would draw.
 * @param {SourceInfo} source
 * @param {TileId} tile
 * @returns {Promise<Dem | null>}
 */
function demOf(source, tile) {
  return recentDems([source.key, tile], async () => {
    const loaded = await loadTile(source, tile);
    if (!loaded)
      return tile.z > source.minzoom ? demOf(source, { z: tile.z - 1, x: tile.x >> 1, y: tile.y >> 1 }) : null;
    const image =
      loaded instanceof ImageBitmap
        ? loaded
        : await createImageBitmap(new Blob([loaded]), { colorSpaceConversion: 'none' });
    const side = image.width;
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(side, side).getContext('2d', { willReadFrequently: true })
    );
    context.drawImage(image, 0, 0);
    image.close();
    const [{ data }, heights] = [context.getImageData(0, 0, side, side), new Float32Array(side * side)];
    const [red, green, blue, shift] = /** @type {number[]} */ (source.unpack);
    for (let i = 0; i < heights.length; i++)
      heights[i] = data[4 * i] * red + data[4 * i + 1] * green + data[4 * i + 2] * blue - shift;
    return { ...tile, side, heights };
  });
}

/** @type {(dem: Dem, x: number, y: number) => number} At a Mercator point. */
function sample({ z, x: tileX, y: tileY, side, heights }, x, y) {
  const u = Math.min(Math.max((x * 2 ** z - tileX) * side - 0.5, 0), side - 1.001);
  const v = Math.min(Math.max((y * 2 ** z - tileY) * side - 0.5, 0), side - 1.001);
  const at = Math.floor(v) * side + Math.floor(u);
  const north = heights[at] + (heights[at + 1] - heights[at]) * (u % 1);
  const south = heights[at + side] + (heights[at + side + 1] - heights[at + side]) * (u % 1);
  return north + (south - north) * (v % 1);
}

/**
 * @param {import('./main.js').Square} square
 * @param {SourceInfo | undefined} source
 * @param {number} exaggeration
 */
export async function groundOf(square, source, exaggeration) {
  if (!source) return { values: new Float32Array(4), columns: 2 };
  const tiles = tilesOver(source, square, Math.round(Math.log2(CELLS / square.width / source.tileSize)));
  if (tiles.length === 0) return null;
  const [dems, first] = [await Promise.all(tiles.map((tile) => demOf(source, tile))), tiles[0]];
  const [count, tileColumns, columns] = [2 ** first.z, tiles[tiles.length - 1].x - first.x + 1, CELLS + 1];
  const values = new Float32Array(columns * columns).map((_, i) => {
    const x = square.x + ((i % columns) / CELLS) * square.width;
    const y = square.y + (Math.floor(i / columns) / CELLS) * square.width;
    const dem = dems[(Math.floor(y * count) - first.y) * tileColumns + Math.floor(x * count) - first.x];
    return dem ? exaggeration * sample(dem, x, y) : 0;
  });
  return { values, columns };
}
