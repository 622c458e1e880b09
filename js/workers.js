// A few workers that run the wasm's slow CPU jobs. A crash, and the memory that a job grew, end with the worker.

import { BirnamError } from './core/error.js';
import { compileCodecs, compileDecoder } from './module.js';

/** @import { Task } from './core/types.js' */

/** At least two, so that a small job need not wait for a large one. Each may hold gigabytes, so at most four. */
const MAX_WORKERS = Math.min(4, Math.max(2, (globalThis.navigator?.hardwareConcurrency ?? 0) - 1));
/** Long enough for loads in a row to share a worker. */
const IDLE_MS = 2000;
/** Wasm memory never shrinks, so a worker that has grown past this is not used again. */
const MAX_IDLE_BYTES = 256 << 20;

/** @type {Map<Worker, { isWebgl: boolean, timer: ReturnType<typeof setTimeout> }>} */
const idle = new Map();
/** @type {Set<() => void>} Starts the jobs that wait their turn, oldest first. */
const waiting = new Set();
let running = 0;

/**
 * Calls the wasm export `name` in a worker, with `args` and then a progress callback. If the export answers that it
 * needs the rarer decoders, they are fetched and it is called again.
 * @param {string} name
 * @param {unknown[]} args Copied to the worker. Blobs cost nothing to copy.
 * @param {Task} [task] Aborting ends the worker.
 * @returns {Promise<unknown>} What the export returns. Its typed arrays are moved, not copied.
 */
export async function runJob(name, args, task = {}) {
  try {
    return await runInWorker(
      { name, args, module: await abortable(compileDecoder(), task.signal), kind: 'decoder' },
      task,
    );
  } catch (error) {
    if (!(error instanceof BirnamError) || String(error.code) !== 'needs-codecs') throw error;
    return runInWorker({ name, args, module: await abortable(compileCodecs(), task.signal), kind: 'codecs' }, task);
  }
}

/**
 * Settles as `promise` does, or rejects with the signal's reason as soon as that aborts.
 * @template T
 * @param {T | Promise<T>} promise
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export function abortable(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    Promise.resolve(promise)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', abort));
  });
}

/**
 * As `runJob`, in a module that the caller has compiled.
 * @param {Omit<import('./decode-worker.js').Job, 'kind'> & { kind: 'decoder' | 'codecs' | 'webgl' }} job
 * @param {Task} task
 * @returns {Promise<unknown>}
 */
export function runInWorker(job, { signal, onProgress }) {
  return new Promise((resolve, reject) => {
    /** @type {Worker | undefined} */
    let worker;
    const isWebgl = job.kind === 'webgl';

    const finish = (/** @type {boolean} */ isReusable) => {
      signal?.removeEventListener('abort', abort);
      if (waiting.delete(start)) return;
      if (worker) release(worker, isWebgl, isReusable);
      running--;
      startWaiting();
    };
    const fail = (/** @type {unknown} */ error, isReusable = false) => {
      finish(isReusable);
      reject(error);
    };
    const abort = () => fail(signal?.reason);

    const receive = (/** @type {import('./decode-worker.js').Reply} */ reply) => {
      if ('progress' in reply) {
        onProgress?.(reply.progress);
      } else if ('failure' in reply) {
        fail(typed(reply), reply.code === 'needs-codecs');
      } else {
        finish(reply.memoryBytes <= MAX_IDLE_BYTES);
        resolve(reply.result);
      }
    };
    const start = () => {
      running++;
      try {
        worker = takeIdle(isWebgl) ?? createWorker(isWebgl);
        worker.onmessage = ({ data }) => receive(data);
        worker.onerror = worker.onmessageerror = (/** @type {Event} */ event) => {
          event.preventDefault();
          fail(notStarted(event));
        };
        worker.postMessage(job);
      } catch (cause) {
        fail(notStarted(cause));
      }
    };

    signal?.throwIfAborted();
    signal?.addEventListener('abort', abort);
    waiting.add(start);
    startWaiting();
  });
}

function startWaiting() {
  for (const start of waiting) {
    if (running >= MAX_WORKERS) return;
    waiting.delete(start);
    start();
  }
}

/** @param {{ failure: string, code: string | undefined }} reply */
function typed({ failure, code }) {
  if (code) return new BirnamError(/** @type {BirnamError['code']} */ (code), failure);
  const message = `Decoding stopped (${failure}). The file is damaged, or too large for this device. Export it again.`;
  return new BirnamError('invalid-file', message);
}

/** @param {unknown} cause */
function notStarted(cause) {
  const remedy = "Serve decode-worker.js with the package, and allow it in the page's `worker-src` policy";
  return new BirnamError('fetch-failed', `Birnam's worker did not start. ${remedy}.`, { cause });
}

/** @param {boolean} isWebgl */
function takeIdle(isWebgl) {
  const [worker, entry] = [...idle].find(([, it]) => it.isWebgl === isWebgl) ?? [];
  clearTimeout(entry?.timer);
  return worker && idle.delete(worker) ? worker : undefined;
}

/**
 * @param {Worker} worker
 * @param {boolean} isWebgl
 * @param {boolean} isReusable
 */
function release(worker, isWebgl, isReusable) {
  const end = () => {
    idle.delete(worker);
    worker.terminate();
  };
  worker.onmessage = worker.onerror = worker.onmessageerror = null;
  if (isReusable) idle.set(worker, { isWebgl, timer: setTimeout(end, IDLE_MS) });
  else end();
}

/**
 * Bundlers find the workers by the exact form of the `new Worker` expressions here and below.
 * @param {boolean} isWebgl
 */
function createWorker(isWebgl) {
  // This says where the package is served from. A bare `import.meta.url` would not: webpack makes it the source's path.
  const { protocol, origin } = new URL('./wasm/birnam_decoder_bg.wasm', import.meta.url);
  if (protocol.startsWith('http') && origin !== location.origin) return createForeignWorker(isWebgl);
  if (isWebgl) return new Worker(new URL('./wasm/webgl-worker.js', import.meta.url), { type: 'module' });
  return new Worker(new URL('./decode-worker.js', import.meta.url), { type: 'module' });
}

/**
 * A worker's script must be of the page's origin, but it may import one that is not.
 * @param {boolean} isWebgl
 */
function createForeignWorker(isWebgl) {
  class Worker extends globalThis.Worker {
    /**
     * @param {URL} url
     * @param {WorkerOptions} options
     */
    constructor(url, options) {
      const script = URL.createObjectURL(new Blob([`import ${JSON.stringify(url)};`], { type: 'text/javascript' }));
      super(script, options);
      URL.revokeObjectURL(script);
    }
  }
  if (isWebgl) return new Worker(new URL('./wasm/webgl-worker.js', import.meta.url), { type: 'module' });
  return new Worker(new URL('./decode-worker.js', import.meta.url), { type: 'module' });
}
