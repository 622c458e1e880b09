// The package's wasm modules. Each is fetched when first needed, once for the whole page.

import { BirnamError } from './core/error.js';

/** @typedef {(fraction: number) => void} Listener */

/** About the renderer's size, and how many times smaller gzip makes it. They only pace a progress bar. */
const USUAL_BYTES = 1.1e6;
const WASM_COMPRESSION = 2.4;

// Bundlers find the files by the exact form of these `new URL` expressions.
export const compileDecoder = compiler(new URL('./wasm/birnam_decoder_bg.wasm', import.meta.url));
export const compileCodecs = compiler(new URL('./wasm/birnam_codecs_bg.wasm', import.meta.url));
export const compileWebgl = compiler(new URL('./wasm/birnam_webgl_bg.wasm', import.meta.url));
export const compileRenderer = compiler(new URL('./wasm/birnam_bg.wasm', import.meta.url));

/**
 * Gives a function that starts a module on the page's own thread, once.
 * @param {ReturnType<typeof compiler>} compile
 * @param {(options: { module_or_path: WebAssembly.Module }) => Promise<unknown>} init
 * @param {(errors: Function) => void} setErrorClass
 */
export function starter(compile, init, setErrorClass) {
  /** @type {Promise<void> | undefined} */
  let started;
  return async (/** @type {Listener} */ onProgress) => {
    const module = await compile(onProgress);
    await (started ??= init({ module_or_path: module }).then(() => setErrorClass(BirnamError)));
  };
}

/**
 * A failed attempt is not remembered.
 * @param {URL} url
 */
function compiler(url) {
  /** @type {Promise<WebAssembly.Module> | undefined} */
  let compiled;
  /** @type {Set<Listener>} */
  const listeners = new Set();
  const compile = async () => {
    try {
      const bytes = await download(url, (done) => listeners.forEach((listener) => listener(done)));
      // Streaming would save little at this size, and fails on servers that do not know wasm's media type.
      return await WebAssembly.compile(bytes);
    } catch (cause) {
      compiled = undefined;
      const message = `Birnam's wasm did not load from ${url} (${cause}). ${remedy(url, cause)}.`;
      throw new BirnamError('fetch-failed', message, { cause });
    }
  };
  return (/** @type {Listener} */ onProgress = () => {}) => {
    listeners.add(onProgress);
    return (compiled ??= compile()).finally(() => listeners.delete(onProgress));
  };
}

/**
 * @param {URL} url
 * @param {Listener} onProgress
 */
async function download(url, onProgress) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  // A server states the length of what it sends, and the body is counted once it is unpacked.
  const unpacking = response.headers.has('content-encoding') ? WASM_COMPRESSION : 1;
  const expected = unpacking * Number(response.headers.get('content-length')) || USUAL_BYTES;
  let received = 0;
  const counter = new TransformStream({
    transform(piece, controller) {
      onProgress(Math.min((received += piece.length) / expected, 1));
      controller.enqueue(piece);
    },
  });
  return new Response(response.body?.pipeThrough(counter)).arrayBuffer();
}

/**
 * @param {URL} url
 * @param {unknown} cause
 */
function remedy(url, cause) {
  // Browsers throw different errors for a policy's refusal, and all name the directive or the policy.
  if (/unsafe-eval|\bCSP\b|Content Security/i.test(String(cause))) {
    return "Add 'wasm-unsafe-eval' to `script-src` in the page's Content Security Policy";
  }
  if (url.pathname.includes('/.vite/deps/')) return "Add `optimizeDeps: { exclude: ['birnam'] }` to Vite's config";
  return "Serve the package's whole js/wasm folder";
}
