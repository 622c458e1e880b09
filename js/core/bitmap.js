// Reads the pixels of an `ImageBitmap`, in the worker. WebGL hands them back as they are; a 2D canvas would premultiply.

import { BirnamError } from './error.js';

/** @type {WebGL2RenderingContext | null | undefined} It ends with the worker. */
let context;

/** @param {ImageBitmap} bitmap It is closed. */
export function pixelsOf(bitmap) {
  const { width, height } = bitmap;
  const gl = (context ??= new OffscreenCanvas(1, 1).getContext('webgl2'));
  const maxSide = gl?.getParameter(gl.MAX_TEXTURE_SIZE) ?? 0;
  if (!gl || Math.max(width, height) > maxSide) {
    const cause = gl ? `is over ${maxSide} pixels a side` : 'needs WebGL 2 to be read';
    throw new BirnamError('limit-exceeded', `\`image\` ${cause}. Pass its file as a Blob, or its RGBA pixels.`);
  }
  const [texture, framebuffer] = [gl.createTexture(), gl.createFramebuffer()];
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
  gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  const data = new Uint8Array(4 * width * height);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, data);
  gl.deleteFramebuffer(framebuffer);
  gl.deleteTexture(texture);
  bitmap.close();
  if (gl.getError() !== gl.NO_ERROR) {
    throw new BirnamError('out-of-memory', '`image` could not be read. Pass its file as a Blob, or its RGBA pixels.');
  }
  return { width, height, data };
}
