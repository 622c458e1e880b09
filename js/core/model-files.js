// The other files of a model: those that it refers to, and those of a dropped folder.

import { badArgument, BirnamError } from './error.js';
import { brief, checkSize, parseUrl, readBody, request, toBlob } from './sources.js';
import { abortable } from '../workers.js';

/** @import { Named, Resolver } from './sources.js' */
/** @import { Task } from './types.js' */

/** As `FILES` in the loader's limits. */
const MAX_FILES = 20_000;
const PARALLEL_FETCHES = 6;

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
