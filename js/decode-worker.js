// Runs one wasm export at a time, away from the page. `workers.js` starts it and ends it.

import { pixelsOf } from './core/bitmap.js';
// All are imported statically, since some bundlers cannot split a worker. They are small; the wasm comes with a job.
import * as codecs from './wasm/birnam_codecs.js';
import * as decoder from './wasm/birnam_decoder.js';
import * as webgl from './wasm/birnam_webgl.js';

const GLUES = { codecs, decoder, webgl };

/**
 * @typedef {{ name: string, args: unknown[], module: WebAssembly.Module, kind: keyof typeof GLUES }} Job
 * @typedef {{ progress: number } | { result: unknown, memoryBytes: number }
 *   | { failure: string, code: string | undefined }} Reply
 */

/** Progress is passed on in steps no finer than this, so that a model of many parts does not flood the page. */
const PROGRESS_STEP = 0.01;

/** @type {(message: Reply, transfer?: Transferable[]) => void} */
const reply = (message, transfer = []) => postMessage(message, { transfer });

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
