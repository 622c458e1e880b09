// Runs one wasm export at a time, away from the page. `workers.js` starts it and ends it.
// It imports only from wasm/, since a site that is built by esbuild copies just that folder with it.

// Both are imported statically, since some bundlers cannot split a worker. They are small; the wasm comes with a job.
import * as codecs from './wasm/birnam_codecs.js';
import * as decoder from './wasm/birnam_decoder.js';

const GLUES = { codecs, decoder };

/**
 * @typedef {{ name: string, args: unknown[], module: WebAssembly.Module, kind: keyof typeof GLUES }} Job
 * @typedef {{ progress: number } | { result: unknown, memoryBytes: number }
 *   | { failure: string, code: string | undefined }} Reply
 */

/** Progress is passed on in steps no finer than this, so that a model of many parts does not flood the page. */
const PROGRESS_STEP = 0.01;

/** @type {(message: Reply, transfer?: Transferable[]) => void} */
const reply = (message, transfer = []) => postMessage(message, { transfer });

/** @type {(code: string, message: string) => Error} */
const failure = (code, message) => Object.assign(new Error(message), { code });

/** @type {WebGL2RenderingContext | null | undefined} It ends with the worker. */
let context;

/**
 * WebGL hands a bitmap's pixels back as they are. A 2D canvas would premultiply them.
 * @param {ImageBitmap} bitmap It is closed.
 */
function pixelsOf(bitmap) {
  const { width, height } = bitmap;
  const gl = (context ??= new OffscreenCanvas(1, 1).getContext('webgl2'));
  const maxSide = gl?.getParameter(gl.MAX_TEXTURE_SIZE) ?? 0;
  if (!gl || Math.max(width, height) > maxSide) {
    const cause = gl ? `is over ${maxSide} pixels a side` : 'needs WebGL 2 to be read';
    throw failure('limit-exceeded', `\`image\` ${cause}. Pass its file as a Blob, or its RGBA pixels.`);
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
    throw failure('out-of-memory', '`image` could not be read. Pass its file as a Blob, or its RGBA pixels.');
  }
  return { width, height, data };
}

addEventListener('message', async (/** @type {MessageEvent<Job>} */ { data: { name, args, module, kind } }) => {
  let reported = 0;
  const report = (/** @type {number} */ progress) => {
    if (progress < reported + PROGRESS_STEP) return;
    reported = progress;
    reply({ progress });
  };
  try {
    const glue = GLUES[kind];
    if (!(name in glue)) return reply({ failure: `Only the codecs module has ${name}.`, code: 'needs-codecs' });
    const { memory } = await glue.default({ module_or_path: module });
    const given = args.map((arg) => (arg instanceof ImageBitmap ? pixelsOf(arg) : arg));
    const result = Reflect.get(glue, name)(...given, report);
    const buffers = [result].flat().flatMap((part) => (ArrayBuffer.isView(part) ? [part.buffer] : []));
    reply({ result, memoryBytes: memory.buffer.byteLength }, buffers);
  } catch (thrown) {
    const { message, code } = /** @type {{ message: string, code?: unknown }} */ (thrown);
    const untyped = thrown instanceof RangeError ? 'out-of-memory' : undefined;
    reply({ failure: message, code: typeof code === 'string' ? code : untyped });
  }
});
