// The package's three wasm modules. Each is fetched when first needed, once for the whole page.

import { BirnamError } from './error.js';
import init, { setErrorClass } from './wasm/birnam.js';

// Bundlers find the files by the exact form of these `new URL` expressions.
export const compileDecoder = compiler(new URL('./wasm/birnam_decoder_bg.wasm', import.meta.url));
export const compileCodecs = compiler(new URL('./wasm/birnam_codecs_bg.wasm', import.meta.url));
const compileRenderer = compiler(new URL('./wasm/birnam_bg.wasm', import.meta.url));

/** @type {Promise<unknown> | undefined} */
let started;

export async function startRenderer() {
  const module = await compileRenderer();
  await (started ??= init({ module_or_path: module }).then(() => setErrorClass(BirnamError)));
}

/**
 * A failed attempt is not remembered.
 * @param {URL} url
 */
function compiler(url) {
  /** @type {Promise<WebAssembly.Module> | undefined} */
  let compiled;
  const compile = async () => {
    try {
      // Streaming would save little at this size, and fails on servers that do not know wasm's media type.
      const response = await fetch(url);
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return await WebAssembly.compile(await response.arrayBuffer());
    } catch (cause) {
      compiled = undefined;
      const message = `Birnam's wasm did not load from ${url} (${cause}). Serve the package's whole js/wasm folder.`;
      throw new BirnamError('fetch-failed', message, { cause });
    }
  };
  return () => (compiled ??= compile());
}
