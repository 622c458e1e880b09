// A topographic style for OpenMapTiles, and the woods on it. The example and the benchmark share them.

/** @import { AreaOptions } from 'birnam/maplibre' */

/** The width of each class of way, in metres. */
const ROAD_METRES = /** @type {any} */ ([
  ...['match', ['get', 'class'], 'motorway', 12, ['trunk', 'primary'], 9, ['secondary', 'tertiary'], 7],
  ...[['minor', 'rail', 'transit'], 5, ['service', 'track'], 3, 1.2],
]);
const ABOVE_GROUND = /** @type {any} */ (['!=', ['get', 'brunnel'], 'tunnel']);
const IS_LINE = /** @type {any} */ (['==', ['geometry-type'], 'LineString']);

/** @type {(...classes: string[]) => any} */
const classIn = (...classes) => ['in', ['get', 'class'], ['literal', classes]];

/** @type {(metres: any, minPixels: number) => any} A width that is true to scale up close, at mid latitudes. */
const toScale = (metres, minPixels) => [
  ...['interpolate', ['exponential', 2], ['zoom']],
  ...[11, ['+', ['*', minPixels / 6, metres], 0.2], 15, ['+', ['*', 0.6, metres], minPixels], 21, ['*', 39, metres]],
];

/**
 * @param {import('maplibre-gl').VectorSourceSpecification} tiles
 * @param {import('maplibre-gl').RasterDEMSourceSpecification} [dem]
 * @returns {import('maplibre-gl').StyleSpecification}
 */
export function topographicStyle(tiles, dem) {
  /** @type {(id: string, layer: string, type: string, paint: object, filter?: unknown) => any} */
  const layer = (id, layer, type, paint, filter = true) => {
    const layout = type === 'line' ? { 'line-cap': 'round', 'line-join': 'round' } : {};
    return { id, type, source: 'openmaptiles', 'source-layer': layer, filter, paint, layout };
  };
  const roads = ['all', IS_LINE, ABOVE_GROUND, ['!', classIn('aerialway', 'ferry')]];
  const cover = [
    'match',
    ['get', 'class'],
    'wood',
    '#8fa574',
    'grass',
    '#bccb97',
    'farmland',
    '#d5d8a8',
    'ice',
    '#f4f8fa',
    '#cfcabf',
  ];
  const road = [
    'match',
    ['get', 'class'],
    ['motorway', 'trunk'],
    '#f0c987',
    ['rail', 'transit'],
    '#a8a49c',
    ['track', 'path'],
    '#dccfae',
    '#fbf9f3',
  ];
  const relief = {
    'hillshade-exaggeration': 0.35,
    'hillshade-shadow-color': '#33413f',
    'hillshade-illumination-direction': 225,
  };
  return {
    version: 8,
    sources: { openmaptiles: tiles, ...(dem && { dem, relief: dem }) },
    ...(dem && { terrain: { source: 'dem' } }),
    light: { anchor: 'map', position: [1.15, 225, 50], intensity: 0.4 },
    sky: {
      'sky-color': '#7fb0e0',
      'horizon-color': '#dbe7f0',
      'fog-color': '#c9d9e6',
      'fog-ground-blend': 0.6,
      'horizon-fog-blend': 0.9,
    },
    layers: [
      { id: 'land', type: 'background', paint: { 'background-color': '#ccd2ac' } },
      layer('settlement', 'landuse', 'fill', { 'fill-color': '#e2ddd0' }),
      layer('landcover', 'landcover', 'fill', { 'fill-color': cover }),
      ...(dem
        ? [
            {
              id: 'relief',
              type: 'hillshade',
              source: 'relief',
              paint: { ...relief, 'hillshade-illumination-anchor': 'map' },
            },
          ]
        : []),
      layer('waterway', 'waterway', 'line', { 'line-color': '#86b3c9', 'line-width': toScale(2, 0.6) }, ABOVE_GROUND),
      layer('water', 'water', 'fill', { 'fill-color': '#86b3c9' }),
      layer(
        'road-casing',
        'transportation',
        'line',
        { 'line-color': '#aaa391', 'line-width': toScale(['+', ROAD_METRES, 0.8], 1.2) },
        [...roads, ['!', classIn('track', 'path')]],
      ),
      layer('road', 'transportation', 'line', { 'line-color': road, 'line-width': toScale(ROAD_METRES, 0.6) }, roads),
      layer('building', 'building', 'fill-extrusion', {
        'fill-extrusion-color': '#e6d8c6',
        'fill-extrusion-height': ['coalesce', ['get', 'render_height'], 9],
      }),
    ],
  };
}

/** @type {AreaOptions} Broadleaves in the valleys, and spruce up to the tree line. */
export const ALPINE_WOODS = {
  source: 'openmaptiles',
  'source-layer': 'landcover',
  filter: ['==', ['get', 'class'], 'wood'],
  spacing: 6,
  rules: [
    { model: 'spruce', height: [14, 24], altitude: [-500, 2300], patchiness: 0.5 },
    { model: 'broadleaf', height: [12, 19], altitude: [-500, 1400], patchiness: 0.5, weight: 0.6 },
  ],
  exclude: [
    { 'source-layer': 'transportation', filter: ABOVE_GROUND, width: ['+', ROAD_METRES, 3] },
    { 'source-layer': 'water' },
    { 'source-layer': 'building', width: 8 },
  ],
};
