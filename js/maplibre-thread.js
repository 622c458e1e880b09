// Starts the map layer's worker. This file is beside `wasm/`, since a site that is built by esbuild has that folder beside its bundle.

/** The worker is one file with no imports, so bundlers need only copy it. */
export function createMapWorker() {
  const url = new URL('./wasm/maplibre-worker.js', import.meta.url);
  if (url.origin === location.origin) return new Worker(url, { type: 'module' });
  // A worker's script must be of the page's origin, but it may import one that is not.
  const script = URL.createObjectURL(new Blob([`import ${JSON.stringify(url)};`], { type: 'text/javascript' }));
  const worker = new Worker(script, { type: 'module' });
  URL.revokeObjectURL(script);
  return worker;
}
