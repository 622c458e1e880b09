// Serves that region's tiles, MapLibre and the package on loopback.

import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GeoJSONVT } from '@maplibre/geojson-vt';
import { fromGeojsonVt } from '@maplibre/vt-pbf';
import { PNG } from 'pngjs';
import { latitude, longitude } from '../../../js/hosts/maplibre/mercator.js';
import { ROOT } from '../../../scripts/setup/shell.js';
import { runner, serve } from './browser.js';
import { ROUTES } from './engines.js';
import { collection, elevationAt, LAYERS, metresOf } from './map-tiles.js';

const DEM_SIDE = 128;
const indices = Object.entries(LAYERS).map(([name, features]) => [
  name,
  new GeoJSONVT(collection(features), { maxZoom: 14 }),
]);

/** Null where the tile would be empty. */
export function vectorTile(z, x, y) {
  const layers = indices.map(([name, index]) => [name, index.getTile(z, x, y)]).filter(([, tile]) => tile);
  return layers.length > 0 ? Buffer.from(fromGeojsonVt(Object.fromEntries(layers), { version: 2 })) : null;
}

/** In Terrarium's encoding. */
export function demTile(z, x, y) {
  const png = new PNG({ width: DEM_SIDE, height: DEM_SIDE });
  for (let i = 0; i < DEM_SIDE ** 2; i++) {
    const [column, row] = [i % DEM_SIDE, Math.floor(i / DEM_SIDE)].map((along) => (along + 0.5) / DEM_SIDE);
    const height = elevationAt(metresOf({ lng: longitude((x + column) / 2 ** z), lat: latitude((y + row) / 2 ** z) }));
    png.data.writeUInt32BE(Math.round((height + 32768) * 256) * 256 + 255, 4 * i);
  }
  return PNG.sync.write(png, { deflateLevel: 1, filterType: 0 });
}

const byPath = (make) => (path) => make(...path.match(/\d+/g).map(Number));
export const TILE_ROUTES = { '/vector/': byPath(vectorTile), '/dem/': byPath(demTile) };

/** MapLibre 6 is a module, and MapLibre 5 a script. */
export const VERSIONS = { 6: 'maplibre-gl', 5: 'maplibre-oldest' };

/** A `runner` that passes what maplibre.js offers. `js` is the package's folder of that name. */
export async function mapRunner(browser, version, { js = join(ROOT, 'js'), routes } = {}) {
  const imports = {
    birnam: '/birnam/index.js',
    'birnam/maplibre': '/birnam/maplibre.js',
    'maplibre-gl': '/maplibre/maplibre-gl.mjs',
  };
  const script = version === '5' ? '<script src="/maplibre/maplibre-gl.js"></script>' : '';
  const origin = await serve({
    ...{ ...ROUTES, ...TILE_ROUTES, ...routes, '/birnam/': js },
    '/maplibre/': join(ROOT, 'node_modules', VERSIONS[version], 'dist'),
    '/blank.html': Buffer.from(
      `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>${script}<body>`,
    ),
  });
  const [context, folder] = [await browser.newContext(), join(ROOT, 'out', 'e2e')];
  mkdirSync(folder, { recursive: true });
  await context.exposeFunction('keepPicture', (name, url) =>
    writeFileSync(join(folder, `maplibre-${version}-${name}.png`), url.split(',')[1], 'base64'),
  );
  // After a lost context, MapLibre 5.0 goes on using its own old buffers.
  const isGlError = (message) => version !== '5' && /GL_INVALID|WebGL: INVALID/.test(message.text());
  return runner(context, origin, 'maplibre.js', isGlError);
}

export const near = (value, expected, tolerance) =>
  assert.ok(Math.abs(value - expected) <= tolerance, `${value} is not within ${tolerance} of ${expected}`);
