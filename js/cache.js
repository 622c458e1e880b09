// Keeps bakes in the browser's Cache Storage. Whatever goes wrong here only means baking again, so nothing throws.

import { fields, nothingElse } from './arguments.js';
import { badArgument } from './error.js';

const DEFAULTS = { name: 'birnam', maxBytes: 512e6 };
/** Entries are named by addresses, which are never fetched. */
const PATH = '/birnam-bake/';
const SIZE = 'x-birnam-bytes';
const DIGEST = 'x-birnam-sha256';

/**
 * The cache that `Birnam.create` was asked for, if any.
 * @param {import('./types.js').CreateOptions['cache']} options
 */
export function cacheFrom(options) {
  if (options === undefined || options === false) return undefined;
  const {
    name = DEFAULTS.name,
    maxBytes = DEFAULTS.maxBytes,
    ...rest
  } = options === true ? {} : fields('cache', options);
  nothingElse(rest, 'name and maxBytes');
  if (typeof name !== 'string') throw badArgument('cache.name', 'must be a string');
  if (typeof maxBytes !== 'number' || !(maxBytes > 0)) throw badArgument('cache.maxBytes', 'must be a number above 0');
  return new BakeCache(name, maxBytes);
}

export class BakeCache {
  #name;
  #maxBytes;
  /** Writes take turns, so that each sees the room that those before it took. */
  #writing = Promise.resolve();

  /**
   * @param {string} name
   * @param {number} maxBytes
   */
  constructor(name, maxBytes) {
    this.#name = name;
    this.#maxBytes = maxBytes;
  }

  /**
   * What was stored under a key, if it is there and whole.
   * @param {string} key
   */
  async get(key) {
    try {
      const response = await (await caches.open(this.#name)).match(addressOf(key));
      if (!response) return undefined;
      const bytes = new Uint8Array(await response.arrayBuffer());
      return (await digestOf(bytes)) === response.headers.get(DIGEST) ? bytes : undefined;
    } catch {
      return undefined;
    }
  }

  /**
   * Stores what `read` gives, after removing the oldest entries to make room.
   * @param {string} key
   * @param {() => Promise<Uint8Array<ArrayBuffer>>} read Called only if there is a store.
   */
  put(key, read) {
    this.#writing = this.#writing.then(() => this.#write(key, read)).catch(() => {});
    return this.#writing;
  }

  /**
   * @param {string} key
   * @param {() => Promise<Uint8Array<ArrayBuffer>>} read
   */
  async #write(key, read) {
    const store = await caches.open(this.#name);
    const bytes = await read();
    if (bytes.length > this.#maxBytes) return;
    await store.delete(addressOf(key));
    // The size is on the request, since listing those reads no bodies. They come oldest first.
    const ours = (await store.keys()).filter((request) => request.url.startsWith(addressOf('')));
    let total = bytes.length;
    for (const request of ours.reverse()) {
      total += Number(request.headers.get(SIZE));
      if (!(total <= this.#maxBytes)) await store.delete(request);
    }
    const request = new Request(addressOf(key), { headers: { [SIZE]: String(bytes.length) } });
    await store.put(request, new Response(bytes, { headers: { [DIGEST]: await digestOf(bytes) } }));
  }
}

/** @param {string} key */
function addressOf(key) {
  return location.origin + PATH + key;
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function digestOf(bytes) {
  return new Uint32Array(await crypto.subtle.digest('SHA-256', bytes)).join('-');
}
