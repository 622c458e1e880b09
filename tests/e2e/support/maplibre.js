// Runs in the browser: small maps of the made-up region, and what they show.

import { ImpostorLayer } from 'birnam/maplibre';
import { capture, SIZE } from './canvas.js';
import { CENTER, collection } from './map-tiles.js';

export * from './canvas.js';
export * from './map-tiles.js';
export { ImpostorLayer };
export const maplibre = globalThis.maplibregl ?? (await import('maplibre-gl'));

export const MODELS = { spruce: '/saved/hemi-octahedral.glb', maple: '/saved/octahedral.glb' };
export const VECTOR = { type: 'vector', tiles: [`${location.origin}/vector/{z}/{x}/{y}`], maxzoom: 14 };
const DEM = {
  type: 'raster-dem',
  tiles: [`${location.origin}/dem/{z}/{x}/{y}`],
  encoding: 'terrarium',
  tileSize: 128,
  maxzoom: 14,
};

export const geoJson = (features) => ({ type: 'geojson', data: collection(features) });

/** A white map. */
export function styleOf({ sources, layers = [], ...rest } = {}) {
  const land = { id: 'land', type: 'background', paint: { 'background-color': 'white' } };
  return {
    version: 8,
    sources: { openmaptiles: VECTOR, dem: DEM, ...sources },
    layers: [land, ...layers],
    transition: { duration: 0 },
    ...rest,
  };
}

let last;

/** It takes the place of the last one. */
export async function createMap(style, { size = SIZE, ...options } = {}) {
  last?.remove();
  const container = document.body.appendChild(document.createElement('div'));
  Object.assign(container.style, { width: `${size[0]}px`, height: `${size[1]}px` });
  const camera = { center: CENTER, zoom: 17, pitch: 60, maxPitch: 85, fadeDuration: 0, attributionControl: false };
  last = new maplibre.Map({ container, style: styleOf(style), ...camera, ...options });
  await last.once('load');
  return last;
}

export async function addTrees(map, options, before) {
  const trees = new ImpostorLayer({ id: 'trees', models: { spruce: MODELS.spruce }, shade: 0, ...options });
  map.addLayer(trees, before);
  await trees.ready;
  return trees;
}

export const KINDS = {
  green: (r, g, b) => g > r + 8 && g > b + 8,
  red: (r, g, b) => r > g + 60 && r > b + 60,
  blue: (r, g, b) => b > r + 60 && b > g + 60,
  any: (r, g, b) => Math.min(r, g, b) < 240,
};

/** The map's picture. `pixels(kind)` lists the centres of that kind's pixels, and `count(kind)` counts them. */
export function shot(map, name) {
  map.redraw();
  const [{ data }, { width, height }] = [capture(map.getCanvas(), name), map.getCanvas()];
  const at = ({ x, y }) => [...data.subarray(4 * (Math.floor(y) * width + Math.floor(x))).subarray(0, 3)];
  const all = Array.from({ length: width * height }, (_, i) => ({
    x: (i % width) + 0.5,
    y: Math.floor(i / width) + 0.5,
  }));
  const pixels = (kind) => all.filter((point) => KINDS[kind](...at(point)));
  return { data, at, pixels, count: (kind) => pixels(kind).length };
}

export const meanOf = (pixels) => ({
  x: pixels.reduce((sum, { x }) => sum + x, 0) / pixels.length,
  y: pixels.reduce((sum, { y }) => sum + y, 0) / pixels.length,
});

/** The pixel of a list that is nearest to its mean. */
export function middleOf(pixels, { x, y } = meanOf(pixels)) {
  return pixels.toSorted((a, b) => Math.hypot(a.x - x, a.y - y) - Math.hypot(b.x - x, b.y - y))[0];
}

/** Takes the place of `console.error`, and returns the messages of what it is given. */
export function errors() {
  const found = [];
  console.error = (...parts) => found.push(parts.map((part) => part?.message ?? part).join(' '));
  return found;
}
