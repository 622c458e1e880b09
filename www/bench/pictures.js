// Reads frames back from the GPU, and lays them out as one contact sheet.

import { SKY } from './scene.js';

const CELL_WIDTH = 640;
const ROW_ALIGNMENT_BYTES = 256;
/** How far, over three channels, a GPU's conversion to sRGB may take the sky from its colour. */
const SKY_ROUNDING = 6;

/**
 * Reads an eight-bit RGBA texture. One that is not `opaque` is premultiplied, and is laid over the sky.
 * `coverage` is the share of the frame that trees hide. It exposes a frame that is fast because they are missing.
 * @param {GPUDevice} device
 * @param {GPUTexture} texture
 * @param {{ opaque: boolean }} alpha
 */
export async function readPicture(device, texture, { opaque }) {
  const { width, height } = texture;
  const bytesPerRow = Math.ceil((4 * width) / ROW_ALIGNMENT_BYTES) * ROW_ALIGNMENT_BYTES;
  const usage = GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ;
  const buffer = device.createBuffer({ size: bytesPerRow * height, usage });
  const encoder = device.createCommandEncoder();
  encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [width, height]);
  device.queue.submit([encoder.finish()]);
  await buffer.mapAsync(GPUMapMode.READ);
  const picture = overSky(
    new Uint8Array(buffer.getMappedRange()),
    { width, height, opaque },
    (row) => row * bytesPerRow,
  );
  buffer.destroy();
  return picture;
}

/**
 * @param {Uint8Array} texels
 * @param {{ width: number, height: number, opaque: boolean }} frame
 * @param {(row: number) => number} startOf Counting rows from the top.
 */
export function overSky(texels, { width, height, opaque }, startOf) {
  const image = new ImageData(width, height);
  const data = image.data.fill(255);
  let covered = 0;
  for (let pixel = 0; pixel < width * height; pixel++) {
    const from = startOf(Math.floor(pixel / width)) + 4 * (pixel % width);
    const open = opaque ? 0 : 1 - texels[from + 3] / 255;
    let fromSky = 0;
    for (let channel = 0; channel < 3; channel++) {
      data[4 * pixel + channel] = texels[from + channel] + open * SKY[channel];
      fromSky += Math.abs(texels[from + channel] - SKY[channel]);
    }
    covered += opaque ? Number(fromSky > SKY_ROUNDING) : 1 - open;
  }
  return { image, coverage: covered / (width * height) };
}

/**
 * A canvas that stays off the GPU that is being timed.
 * @param {number} width
 * @param {number} height
 */
function paper(width, height) {
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  return /** @type {OffscreenCanvasRenderingContext2D} */ (context);
}

/** @param {ImageData} picture */
export function toPng(picture) {
  const full = paper(picture.width, picture.height);
  full.putImageData(picture, 0, 0);
  return full.canvas.convertToBlob();
}

export class ContactSheet {
  #cell;
  #sheet;

  /**
   * @param {{ width: number, height: number }} frame
   * @param {number} columns
   * @param {number} rows
   */
  constructor(frame, columns, rows) {
    const width = Math.min(CELL_WIDTH, frame.width);
    this.#cell = { width, height: Math.ceil((width * frame.height) / frame.width) };
    this.#sheet = paper(columns * width, rows * this.#cell.height);
    this.#sheet.imageSmoothingQuality = 'high';
  }

  /**
   * @param {ImageData} picture
   * @param {number} column
   * @param {number} row
   */
  put(picture, column, row) {
    const [full, { width, height }] = [paper(picture.width, picture.height), this.#cell];
    full.putImageData(picture, 0, 0);
    this.#sheet.drawImage(full.canvas, column * width, row * height, width, height);
  }

  toPng() {
    return this.#sheet.canvas.convertToBlob();
  }
}
