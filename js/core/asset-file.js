// Opens a saved asset, and reads the rest of its file as that is needed: by range requests where the server has them.

import { fields } from './arguments.js';
import { fetchFailed, parseUrl, readOneFile, request } from './sources.js';
import { stretch } from './task.js';

/** @import { Core } from './core.js' */
/** @import { Source } from './sources.js' */
/** @import { Running } from './task.js' */
/** @import { Task } from './types.js' */

/** Enough for the JSON and the coarse mips of a default bake, so that one request is enough to draw it. */
const FIRST_BYTES = 180_000;
/** A request for a detail is given up after this long, plus the time that it would take at this speed. */
const TIMEOUT_MS = 30_000;
const MIN_BYTES_PER_MS = 10;
/** The index of the mesh among an asset's details. The mips follow it. */
const MESH = 0;

/** A file on a server. */
class RemoteFile {
  /** The first bytes, and whether they are all. */
  start = new Blob();
  isWhole = false;
  #url;
  /** @type {ReadableStreamDefaultReader<Uint8Array<ArrayBuffer>> | undefined} The body from a server without ranges. */
  #body;
  #hasRanges = true;
  /** @type {Promise<Blob> | undefined} All of it, from such a server. */
  #whole;
  /** @type {RequestCache} */
  #cache = 'default';

  /** @param {URL} url */
  constructor(url) {
    this.#url = url;
  }

  /** @type {(from: number, to: number, signal?: AbortSignal) => Promise<Response>} */
  #request = async (from, to, signal) => {
    const headers = { range: `bytes=${from}-${to - 1}` };
    const response = await request(this.#url, { headers, signal, cache: this.#cache });
    // A file that ends before the range starts is empty there.
    if (response.status === 416) return new Response('', { status: 206 });
    if (!response.ok) throw fetchFailed(this.#url, `HTTP ${response.status}`, 'Check that the file is on the server');
    this.#hasRanges = response.status === 206;
    return response;
  };

  /** @type {(cause: unknown) => never} */
  #cutShort = (cause) => {
    throw fetchFailed(this.#url, `${cause}`, 'Check the connection', cause);
  };

  /**
   * Makes `start` at least so long, unless the file ends first.
   * @param {number} length
   * @param {Task} task
   */
  async extend(length, { signal, onProgress }) {
    let body = this.#body;
    if (!body) {
      body = (await this.#request(this.start.size, length, signal)).body?.getReader();
      if (!this.#hasRanges) [this.#body, this.start] = [body, new Blob()];
    }
    /** @type {BlobPart[]} */
    const pieces = [this.start];
    // A range is read to its end, so that the browser caches it.
    for (let size = this.start.size; size < length + Number(this.#hasRanges); onProgress?.(size / length)) {
      const piece = (await body?.read().catch(this.#cutShort))?.value;
      if (!piece) break;
      pieces.push(piece);
      size += piece.length;
    }
    this.start = new Blob(pieces);
    this.isWhole = this.start.size < length;
  }

  /** Ends the first download. */
  close() {
    this.#body?.cancel().catch(() => {});
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {AbortSignal} lifetime
   */
  async read(from, to, lifetime) {
    if (to <= this.start.size) return this.start.slice(from, to);
    const timeout = AbortSignal.timeout(TIMEOUT_MS + Math.ceil((this.#hasRanges ? to - from : 1e7) / MIN_BYTES_PER_MS));
    const download = async () =>
      (await this.#request(from, to, AbortSignal.any([lifetime, timeout]))).blob().catch(this.#cutShort);
    const blob = await (this.#hasRanges ? download() : (this.#whole ??= download()));
    return blob.size === to - from ? blob : blob.slice(from, to);
  }

  /** After a failure, nothing that was kept or cached is trusted. */
  forget() {
    [this.#whole, this.#cache] = [undefined, 'reload'];
  }
}

/**
 * @param {Core} core
 * @param {Source} source
 * @param {Task} options
 */
export function loadAsset(core, source, options) {
  /** @param {Running} task */
  const load = async (task) => core.asset(await openAsset(core, source, task));
  return core.run(fields('options', options), load, (asset) => asset.dispose());
}

/**
 * Gives the asset's number once its coarse mips are in. A file that is all at hand is uploaded whole if it fits.
 * @param {Core} core
 * @param {Source} source
 * @param {Running} task
 */
async function openAsset(core, source, task) {
  const url = typeof source === 'string' || source instanceof URL ? parseUrl(source) : undefined;
  // An object URL may be revoked as soon as the load has ended.
  const remote = url?.protocol.startsWith('http') ? new RemoteFile(url) : undefined;
  const local = remote ? undefined : await readOneFile(source, stretch(task, 0, 0.5));
  /** @type {number | [Uint8Array, Uint32Array?]} How much of the file is needed, or else what it holds. */
  let opened = FIRST_BYTES;
  try {
    while (typeof opened === 'number') {
      await remote?.extend(opened, opened === FIRST_BYTES ? stretch(task, 0, 0.1) : stretch(task, 0.1, 0.5));
      const args = [local ?? remote?.start, !remote || remote.isWhole];
      const { signal } = task;
      // The WebGL module leaves version 1 to the decoder.
      const found =
        (await core.runJob('openAsset', args, { signal })) ?? (await core.runDecoder('openAsset', args, { signal }));
      opened = /** @type {number | [Uint8Array]} */ (found);
    }
  } finally {
    remote?.close();
  }
  const [packed, [meshBytes = 0, jsonEnd, ...ranges] = []] = opened;
  const start = /** @type {Blob} */ (local ?? remote?.start);
  const file = {
    isLocal: ranges.every((end) => end <= start.size),
    /** @param {number} detail */
    async read(detail) {
      const [[from, to], signal] = [ranges.slice(2 * detail), core.lifetime];
      try {
        const args = [start.slice(0, jsonEnd), (await remote?.read(from, to, signal)) ?? start.slice(from, to)];
        const job = detail === MESH ? core.runDecoder('readMesh', args) : core.runJob('readMip', [...args, detail - 1]);
        return /** @type {Uint8Array} */ (await job);
      } catch (error) {
        remote?.forget();
        throw error;
      }
    },
  };
  task.signal.throwIfAborted();
  return core.engine.loadAsset(packed, meshBytes, jsonEnd ? file : undefined, stretch(task, 0.6, 1));
}
