// Keeps bakes in the browser's Cache Storage. Whatever goes wrong here only means baking again, so nothing throws.

import { boolean, fields, nothingElse } from './arguments.js';
import { badArgument } from './error.js';

const DEFAULTS = { name: 'birnam', maxBytes: 512e6 };
/** Keys are URLs that are never fetched. `Cache.put` takes only http ones, which a `file:` or `capacitor:` page lacks. */
const PREFIX = 'https://birnam.invalid/birnam-bake/';
const SIZE = 'x-birnam-bytes';
/** Deferred writes start once no bake has ended for this long. */
const QUIET_MS = 1000;

/**
 * The cache that `Birnam.create` was asked for, if any.
 * @param {import('./types.js').CreateOptions['cache']} options
 */
export function cacheFrom(options) {
  if (options === undefined || options === false) return undefined;
  const {
    name = DEFAULTS.name,
    maxBytes = DEFAULTS.maxBytes,
    deferred = false,
    ...rest
  } = options === true ? {} : fields('cache', options);
  nothingElse(rest, 'name, maxBytes and deferred');
  if (typeof name !== 'string') throw badArgument('cache.name', 'must be a string');
  if (typeof maxBytes !== 'number' || !(maxBytes > 0)) throw badArgument('cache.maxBytes', 'must be a number above 0');
  boolean('cache.deferred', deferred);
  return new BakeCache(name, maxBytes, deferred);
}

export class BakeCache {
  #name;
  #maxBytes;
  /** Writes take turns, so that each sees the room that those before it took. */
  #writing = Promise.resolve();
  /** @type {Map<string, () => Promise<Uint8Array<ArrayBuffer>>>} */
  #backlog = new Map();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #flushing = Promise.resolve();

  /**
   * @param {string} name
   * @param {number} maxBytes
   * @param {boolean} [isDeferred] Whether bakes are to use `putLater`.
   */
  constructor(name, maxBytes, isDeferred) {
    this.isDeferred = isDeferred;
    this.#name = name;
    this.#maxBytes = maxBytes;
  }

  /**
   * What was stored under a key, if it is there. The engine tells whether it is whole.
   * @param {string} key
   */
  async get(key) {
    try {
      const response = await (await caches.open(this.#name)).match(PREFIX + key);
      return response && new Uint8Array(await response.arrayBuffer());
    } catch {
      return undefined;
    }
  }

  /**
   * Stores what `read` gives, after removing the oldest entries to make room.
   * @param {string} key
   * @param {() => Promise<Uint8Array<ArrayBuffer>>} read Called only if there is a store.
   */
  async put(key, read) {
    try {
      const [store, bytes] = [await caches.open(this.#name), await read()];
      await (this.#writing = this.#writing.then(() => this.#write(store, key, bytes)).catch(() => {}));
    } catch {
      // The next visit bakes it again.
    }
  }

  /**
   * As `put`, once the bakes have ended, and one at a time.
   * @param {string} key
   * @param {() => Promise<Uint8Array<ArrayBuffer>>} read
   */
  putLater(key, read) {
    this.#backlog.set(key, read);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), QUIET_MS);
  }

  /** Resolves once all that `putLater` was given is stored. */
  flush() {
    return (this.#flushing = this.#flushing.then(async () => {
      for (const entry of this.#backlog) {
        this.#backlog.delete(entry[0]);
        await this.put(...entry);
      }
    }));
  }

  /**
   * @param {Cache} store
   * @param {string} key
   * @param {Uint8Array<ArrayBuffer>} bytes
   */
  async #write(store, key, bytes) {
    if (bytes.length > this.#maxBytes) return;
    await store.delete(PREFIX + key);
    // The size is on the request, since listing those reads no bodies. They come oldest first.
    const ours = (await store.keys()).filter((request) => request.headers.has(SIZE));
    let total = bytes.length;
    for (const request of ours.reverse()) {
      total += Number(request.headers.get(SIZE));
      if (!(total <= this.#maxBytes)) await store.delete(request);
    }
    const request = new Request(PREFIX + key, { headers: { [SIZE]: String(bytes.length) } });
    await store.put(request, new Response(bytes));
  }
}
