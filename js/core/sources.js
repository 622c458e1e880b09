// Turns what a host supplies into named blobs, and fetches the files that a model refers to.

import { kindOf } from './arguments.js';
import { badArgument, BirnamError } from './error.js';
import { abortable } from '../workers.js';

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

/** As `FILE_BYTES` and `FILES` in the loader's limits, which are enforced here before the bytes have all arrived. */
const MAX_BYTES = 1 << 30;
const MAX_FILES = 20_000;
const PARALLEL_FETCHES = 6;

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

/**
 * Fetches what a model refers to. A URI that nothing can answer is left out, for the loader to report.
 * @param {string[]} uris
 * @param {{ files: Named[], base?: URL }} model As `readSource` gave it.
 * @param {Task & { resolve?: Resolver }} task
 * @returns {Promise<Named[]>}
 */
export async function fetchReferenced(uris, { files, base }, { signal: outer, onProgress, resolve }) {
  const failed = new AbortController();
  const signal = AbortSignal.any(outer ? [outer, failed.signal] : [failed.signal]);
  const total = { bytes: base ? files[0].blob.size : 0 };

  const fetchOne = async (/** @type {string} */ uri) => {
    const resolved = resolve && (await abortable(ask(resolve, uri, { base, signal }), signal));
    if (resolved === undefined || resolved === null) {
      return base && readBody(await requestWithin(base, uri, signal), uri, total, { signal });
    }
    if (typeof resolved === 'string' || resolved instanceof URL) {
      return readBody(await request(parseUrl(resolved), { signal }), uri, total, { signal });
    }
    if (resolved instanceof Response) return readBody(resolved, uri, total, { signal });
    const blob = toBlob(resolved);
    if (!blob) throw badArgument('resolve', 'must return a URL, a Response, a Blob, bytes or nothing');
    checkSize((total.bytes += blob.size));
    return blob;
  };

  /** @type {Named[]} */
  const fetched = [];
  const queue = uris.values();
  const lane = async () => {
    for (const name of queue) {
      signal.throwIfAborted();
      const blob = await fetchOne(name);
      if (blob) onProgress?.(fetched.push({ name, blob }) / uris.length);
    }
  };
  try {
    await Promise.all(Array.from({ length: PARALLEL_FETCHES }, lane));
    return fetched;
  } finally {
    failed.abort();
  }
}

/**
 * Every file of a drop, with those inside folders. Each is named by its path. Call it during the `drop` event.
 * @param {DataTransfer} dataTransfer
 * @returns {Promise<File[]>}
 */
export async function filesFromDrop(dataTransfer) {
  // The items are emptied when the event ends, so they are all taken before the first wait.
  const items = [...dataTransfer.items].filter((item) => item.kind === 'file');
  const pending = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? entry : item.getAsFile();
  });
  /** @type {File[]} */
  const files = [];
  try {
    for (const entry of pending) {
      if (pending.length > MAX_FILES) {
        const message = `More than the limit of ${MAX_FILES} files were dropped. Drop only the model's own folder.`;
        throw new BirnamError('limit-exceeded', message);
      }
      if (entry instanceof File) files.push(entry);
      else if (entry?.isDirectory) pending.push(...(await list(/** @type {FileSystemDirectoryEntry} */ (entry))));
      else if (entry) files.push(await fileAt(/** @type {FileSystemFileEntry} */ (entry)));
    }
  } catch (cause) {
    if (cause instanceof BirnamError) throw cause;
    throw new BirnamError('fetch-failed', `The dropped folder cannot be read (${cause}). Drop it again.`, { cause });
  }
  return files;
}

/** @param {FileSystemDirectoryEntry} folder */
async function list(folder) {
  const reader = folder.createReader();
  /** @type {FileSystemEntry[]} */
  const entries = [];
  while (entries.length <= MAX_FILES) {
    // Each call gives only the next hundred or so.
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) break;
    entries.push(...batch);
  }
  return entries;
}

/** @param {FileSystemFileEntry} entry */
async function fileAt(entry) {
  const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
  return new File([file], entry.fullPath.slice(1), { type: file.type, lastModified: file.lastModified });
}

/** @param {unknown} value */
function toBlob(value) {
  if (kindOf(value) === 'Blob' || kindOf(value) === 'File') return /** @type {Blob} */ (value);
  if (kindOf(value) !== 'ArrayBuffer' && !ArrayBuffer.isView(value)) return undefined;
  const bytes = /** @type {ArrayBuffer | ArrayBufferView<ArrayBuffer>} */ (value);
  checkSize(bytes.byteLength);
  // A blob cannot be made straight from shared memory.
  const isShared = 'buffer' in bytes && kindOf(bytes.buffer) !== 'ArrayBuffer';
  return new Blob([isShared ? new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength).slice() : bytes]);
}

/** @param {string | URL} address */
function parseUrl(address) {
  const base = globalThis.document?.baseURI ?? location.href;
  if (address === '' || !URL.canParse(address, base)) throw badArgument('source', `is not a URL: ${brief(address)}`);
  return new URL(address, base);
}

/**
 * @param {Resolver} resolve
 * @param {Parameters<Resolver>} args
 */
async function ask(resolve, ...args) {
  try {
    return await resolve(...args);
  } catch (cause) {
    if (cause instanceof BirnamError) throw cause;
    throw new BirnamError('fetch-failed', `The resolver failed for ${brief(args[0])} (${cause}).`, { cause });
  }
}

/**
 * Requests a URI from a model, if it stays within the model's origin. No request ever leaves it, even by a redirect.
 * @param {URL} base
 * @param {string} uri
 * @param {AbortSignal} signal
 */
async function requestWithin(base, uri, signal) {
  const forbidden = (/** @type {string} */ cause) => {
    const remedy = 'Put that file beside the model, or allow it with the `resolve` option';
    return new BirnamError('forbidden-uri', `The model refers to ${brief(uri)}, which ${cause}. ${remedy}.`);
  };
  const url = URL.canParse(uri, base) ? new URL(uri, base) : undefined;
  if (url?.protocol !== base.protocol || url.host !== base.host) throw forbidden("is outside the model's origin");

  const response = await request(url, { signal, redirect: 'manual' });
  if (response.type !== 'opaqueredirect') return response;
  // Scripts cannot see where a redirect leads. The browser can confine one, but only to the page's own origin.
  return fetch(url, { signal, mode: 'same-origin' }).catch(() => {
    signal.throwIfAborted();
    throw forbidden("redirects, and may leave the model's origin");
  });
}

/**
 * @param {URL} url
 * @param {RequestInit} options
 */
async function request(url, options) {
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
async function readBody(response, name, total, { signal, onProgress }) {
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
function checkSize(bytes) {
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
function fetchFailed(name, reason, remedy, cause) {
  return new BirnamError('fetch-failed', `${brief(name)} could not be fetched (${reason}). ${remedy}.`, { cause });
}

/**
 * In quotes, and cut short, since an address may be a whole file.
 * @param {string | URL} address
 */
function brief(address) {
  const text = String(address);
  return `"${text.length > 200 ? `${text.slice(0, 200)}…` : text}"`;
}
