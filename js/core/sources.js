// Turns what a host supplies into named blobs.

import { kindOf } from './arguments.js';
import { badArgument, BirnamError } from './error.js';

/**
 * @typedef {string | URL | Blob | ArrayBuffer | ArrayBufferView | File[] | FileList} Source
 * @typedef {{ name: string, blob: Blob }} Named
 * @typedef {import('./types.js').Task} Task
 * @typedef {string | URL | Blob | ArrayBuffer | ArrayBufferView | Response | null | undefined} Resolved
 */

/**
 * Supplies a file that a model refers to. The URI is as the model spells it, and is untrusted. Return the contents or
 * an address to fetch them from, or nothing to leave it to the default rule.
 * @callback Resolver
 * @param {string} uri
 * @param {{ base: URL | undefined, signal: AbortSignal }} context `base` is the model's address, if it has one.
 * @returns {Resolved | Promise<Resolved>}
 */

/** As `FILE_BYTES` in the loader's limits, which is enforced here before the bytes have all arrived. */
const MAX_BYTES = 1 << 30;

/**
 * The files of a source, and the address that they came from, after redirects. Bytes are copied before this returns.
 * @param {Source} source
 * @param {Task} [task]
 * @returns {Promise<{ files: Named[], base?: URL }>}
 */
export async function readSource(source, task = {}) {
  if (typeof source === 'string' || source instanceof URL) {
    const url = parseUrl(source);
    const response = await request(url, { signal: task.signal });
    const base = response.url ? new URL(response.url) : url;
    const blob = await readBody(response, url, { bytes: 0 }, task);
    // Addresses of these schemes are no place for a model to reach into.
    if (['blob:', 'data:', 'file:'].includes(base.protocol)) return { files: [{ name: '', blob }] };
    return { files: [{ name: base.pathname.slice(base.pathname.lastIndexOf('/') + 1), blob }], base };
  }
  const list = Array.isArray(source) || kindOf(source) === 'FileList' ? [.../** @type {File[]} */ (source)] : [source];
  if (list.length === 0) throw badArgument('source', 'must hold at least one file');
  const files = list.map((item) => {
    const blob = toBlob(item);
    if (!blob) throw badArgument('source', 'must be a URL, a Blob, bytes or an array of files');
    const { webkitRelativePath, name } = /** @type {Partial<File>} */ (blob);
    return { name: webkitRelativePath || name || '', blob };
  });
  return { files };
}

/**
 * @param {Source} source
 * @param {Task} task
 */
export async function readOneFile(source, task) {
  const { files } = await readSource(source, task);
  if (files.length > 1) throw badArgument('source', 'must be one file');
  return files[0].blob;
}

/** @param {unknown} value */
export function toBlob(value) {
  if (kindOf(value) === 'Blob' || kindOf(value) === 'File') return /** @type {Blob} */ (value);
  if (kindOf(value) !== 'ArrayBuffer' && !ArrayBuffer.isView(value)) return undefined;
  const bytes = /** @type {ArrayBuffer | ArrayBufferView<ArrayBuffer>} */ (value);
  checkSize(bytes.byteLength);
  // A blob cannot be made straight from shared memory.
  const isShared = 'buffer' in bytes && kindOf(bytes.buffer) !== 'ArrayBuffer';
  return new Blob([isShared ? new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength).slice() : bytes]);
}

/** @param {string | URL} address */
export function parseUrl(address) {
  const base = globalThis.document?.baseURI ?? location.href;
  if (address === '' || !URL.canParse(address, base)) throw badArgument('source', `is not a URL: ${brief(address)}`);
  return new URL(address, base);
}

/**
 * @param {URL} url
 * @param {RequestInit} options
 */
export async function request(url, options) {
  try {
    return await fetch(url, options);
  } catch (cause) {
    options.signal?.throwIfAborted();
    throw fetchFailed(url, `${cause}`, "Check the address, the connection and the server's CORS headers", cause);
  }
}

/**
 * Reads a response, and stops as soon as the load's running total passes the limit.
 * @param {Response} response
 * @param {string | URL} name
 * @param {{ bytes: number }} total
 * @param {Task} task
 */
export async function readBody(response, name, total, { signal, onProgress }) {
  const stated = Number(response.headers.get('content-length'));
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, output) {
      checkSize((total.bytes += chunk.length));
      received += chunk.length;
      if (stated) onProgress?.(Math.min(1, received / stated));
      output.enqueue(chunk);
    },
  });
  try {
    if (!response.ok) throw fetchFailed(name, `HTTP ${response.status}`, 'Check that the file is on the server');
    checkSize(total.bytes + stated);
    // The browser gathers the chunks, since joining them here would be a long task.
    return await new Response(response.body?.pipeThrough(counter, { signal })).blob();
  } catch (cause) {
    response.body?.cancel().catch(() => {});
    signal?.throwIfAborted();
    // `blob` replaces the counter's error with its own.
    checkSize(total.bytes);
    throw cause instanceof BirnamError ? cause : fetchFailed(name, `${cause}`, 'Check the connection', cause);
  }
}

/** @param {number} bytes */
export function checkSize(bytes) {
  if (bytes <= MAX_BYTES) return;
  const remedy = 'Export it with smaller textures or fewer triangles';
  const message = `The model has more than the limit of ${MAX_BYTES} bytes of files. ${remedy}.`;
  throw new BirnamError('limit-exceeded', message);
}

/**
 * @param {string | URL} name
 * @param {string} reason
 * @param {string} remedy
 * @param {unknown} [cause]
 */
export function fetchFailed(name, reason, remedy, cause) {
  return new BirnamError('fetch-failed', `${brief(name)} could not be fetched (${reason}). ${remedy}.`, { cause });
}

/**
 * In quotes, and cut short, since an address may be a whole file.
 * @param {string | URL} address
 */
export function brief(address) {
  const text = String(address);
  return `"${text.length > 200 ? `${text.slice(0, 200)}…` : text}"`;
}
