// Images, for fields and for textures. The worker decodes them, so that they keep their depth and their straight alpha.
// A 2D canvas would keep neither.

import { object, whole } from './arguments.js';
import { badArgument, BirnamError } from './error.js';
import { runJob } from '../workers.js';

/** @import { ImageSource, Pixels, Task } from './types.js' */

/** As the glTF loader keeps its textures. */
const MAX_PICTURE_SIDE = 2048;
/** WebGPU's default limit on a texture. */
const MAX_PIXELS_SIDE = 8192;

/**
 * Pixels are copied as they are. Any other image is decoded, and reduced to 2048 a side.
 * @param {ImageSource} image
 * @param {{ name?: string } & Task} [options]
 * @returns {Promise<Pixels>}
 */
export async function readPicture(image, { name = 'image', signal } = {}) {
  if ('data' in object(name, image)) return copyPixels(name, /** @type {Pixels} */ (image));
  const [data, width, height] = await runImageJob('decodePicture', name, image, MAX_PICTURE_SIDE, signal);
  return { width, height, data };
}

/**
 * Runs a job of the worker on an image. Pixels and canvases are copied before it first waits.
 * @param {string} job
 * @param {string} name
 * @param {ImageSource} image
 * @param {unknown} argument
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function runImageJob(job, name, image, argument, signal) {
  const run = (/** @type {unknown} */ source) => runJob(job, [source, argument], { signal });
  if ('data' in image) return run(copyPixels(name, image));
  // Only a field needs more than the 8 bits that an `<img>` gives.
  const wantsFile = job === 'decodeField';
  const file = image instanceof Blob ? image : wantsFile && 'naturalWidth' in image && (await fileOf(image));
  try {
    if (file) return await run(file);
  } catch (error) {
    if (!(error instanceof BirnamError && error.code === 'unsupported-file')) throw error;
  }
  // The browser decodes the rest. `js/decode-worker.js` reads the bitmap's pixels.
  const bitmap = await createImageBitmap(image, { colorSpaceConversion: 'none', premultiplyAlpha: 'none' }).catch(
    (cause) => {
      throw badArgument(name, `must be RGBA pixels, an image file or an image that has loaded (${cause.message})`);
    },
  );
  try {
    return await run(structuredClone(bitmap, { transfer: [bitmap] }));
  } catch (error) {
    if (error instanceof DOMException && error.name === 'DataCloneError') {
      throw badArgument(name, 'is from another origin. Load it with crossOrigin set');
    }
    throw error;
  }
}

/**
 * The file that an `<img>` shows, from the browser's cache. It may be gone, as after `URL.revokeObjectURL`.
 * @param {HTMLImageElement} image
 */
async function fileOf({ currentSrc, naturalWidth }) {
  if (!naturalWidth) return undefined;
  const response = await fetch(currentSrc, { cache: 'force-cache' }).catch(() => undefined);
  return response?.ok ? response.blob() : undefined;
}

/**
 * @param {string} name
 * @param {Pixels} pixels
 */
function copyPixels(name, { width, height, data }) {
  if (!(data instanceof Uint8Array || data instanceof Uint8ClampedArray))
    throw badArgument(name, 'must hold 8-bit RGBA');
  if (data.length !== 4 * whole(`${name}.width`, width) * whole(`${name}.height`, height)) {
    throw badArgument(name, `must hold ${width} × ${height} RGBA pixels, and holds ${data.length} bytes`);
  }
  if (Math.max(width, height) > MAX_PIXELS_SIDE) {
    throw new BirnamError(
      'limit-exceeded',
      `\`${name}\` is ${width} × ${height}, and the limit is ${MAX_PIXELS_SIDE} pixels a side.`,
    );
  }
  return { width, height, data: new Uint8Array(data) };
}
