// An asset's thumbnail, cut from its atlas, so that the scene is not touched and no frame is drawn.

/** @import { Asset, Vec3 } from 'birnam' */

const SIDE = 96;
const TO_SUN = [-0.45, 0.65, 0.6];
/** Lower than this share of its width, a model shows better from above. */
const FLAT = 0.2;

/** @type {WeakMap<Element, () => void>} */
const redraws = new WeakMap();

/** @param {Asset} asset */
export function thumbnailOf(asset) {
  const canvas = Object.assign(document.createElement('canvas'), { width: 0, height: 0 });
  // It fails while the device is lost, which the page reports itself.
  const redraw = () => void draw(canvas, asset).catch(() => {});
  redraws.set(canvas, redraw);
  redraw();
  return canvas;
}

/** Call it after a lost device: a GPU reset clears 2D canvases too. */
export function redrawThumbnails() {
  for (const canvas of document.querySelectorAll('canvas')) redraws.get(canvas)?.();
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Asset} asset
 */
async function draw(canvas, asset) {
  const { bounds, tiles, tileSize } = asset.info;
  const [x, y, z] = bounds.max.map((high, axis) => high - bounds.min[axis]);
  /** @type {[Vec3, number, number]} */
  const [direction, width, height] =
    y < FLAT * Math.min(x, z) ? [[0, 1, 0], x, z] : x >= z ? [[0, 0, 1], x, y] : [[1, 0, 0], z, y];
  const level = Math.max(Math.floor(Math.log2(tileSize / 64)), 0);
  const [{ tile }] = asset.activeTiles(direction);
  const [albedo, normal] = await Promise.all([
    asset.readAtlas({ channel: 'albedo', level }),
    asset.readAtlas({ channel: 'normal', level }),
  ]);

  const { columns, image } = albedo;
  const [across, down] = [image.width / columns, image.height / Math.ceil(tiles / columns)];
  const corner = Math.floor(tile / columns) * down * image.width + (tile % columns) * across;
  const lit = new ImageData(across, down);
  for (let texel = 0; texel < across * down; texel++) {
    const from = 4 * (corner + Math.floor(texel / across) * image.width + (texel % across));
    const facing = TO_SUN.reduce((sum, along, axis) => sum + along * (normal.image.data[from + axis] / 127.5 - 1), 0);
    for (let channel = 0; channel < 3; channel++) {
      lit.data[4 * texel + channel] = image.data[from + channel] * (0.9 + 0.3 * facing);
    }
    lit.data[4 * texel + 3] = image.data[from + 3];
  }

  // The model is stretched to fill its atlas tile, so restore its aspect ratio.
  const [wide, tall] = [width, height].map((side) => (0.92 * SIDE * side) / Math.max(width, height));
  const picture = await createImageBitmap(lit);
  Object.assign(canvas, { width: SIDE, height: SIDE })
    .getContext('2d')
    ?.drawImage(picture, (SIDE - wide) / 2, (SIDE - tall) / 2, wide, tall);
}
