import init, { setErrorClass } from './wasm/birnam.js';
import { BirnamError } from './error.js';

/** @type {Promise<WebAssembly.Module> | undefined} */
let loading;

/** Fetches and starts the renderer's wasm, once for the whole page. A failed attempt is not remembered. */
export function compiled() {
  loading ??= load();
  return loading;
}

async function load() {
  const url = new URL('./wasm/birnam_bg.wasm', import.meta.url);
  try {
    // Streaming would save little at this size, and fails on servers that do not know wasm's media type.
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const module = await WebAssembly.compile(await response.arrayBuffer());
    await init({ module_or_path: module });
    setErrorClass(BirnamError);
    return module;
  } catch (cause) {
    loading = undefined;
    const message = `Birnam's wasm did not load from ${url} (${cause}). Serve the package's js/wasm folder with its scripts.`;
    throw new BirnamError('fetch-failed', message, { cause });
  }
}
