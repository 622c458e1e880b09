// Runs in Node and in the browser: a small made-up region, in metres east and north of its centre.

export const CENTER = [11.4, 47.25];
const WORLD_METRES = 2 * Math.PI * 6371008.8 * Math.cos((CENTER[1] * Math.PI) / 180);
const CENTER_Y = Math.atanh(Math.sin((CENTER[1] * Math.PI) / 180)) / (2 * Math.PI);

export const lngLatOf = ([east, north]) => [
  CENTER[0] + (360 * east) / WORLD_METRES,
  (Math.atan(Math.sinh(2 * Math.PI * (CENTER_Y + north / WORLD_METRES))) * 180) / Math.PI,
];
export const metresOf = ({ lng, lat }) => [
  ((lng - CENTER[0]) / 360) * WORLD_METRES,
  (Math.atanh(Math.sin((lat * Math.PI) / 180)) / (2 * Math.PI) - CENTER_Y) * WORLD_METRES,
];

const feature = (type, coordinates, properties, id) => ({
  type: 'Feature',
  id,
  properties,
  geometry: { type, coordinates },
});
const ring = ([west, south, east, north]) =>
  [
    [west, south],
    [east, south],
    [east, north],
    [west, north],
    [west, south],
  ].map(lngLatOf);

export const point = (at, properties = {}, id) => feature('Point', lngLatOf(at), properties, id);
export const rectangle = (box, properties = {}, id, holes = []) =>
  feature('Polygon', [box, ...holes].map(ring), properties, id);
export const collection = (features) => ({ type: 'FeatureCollection', features });

/** Each is west, south, east and north. */
export const WOOD = [-90, -60, 90, 60];
export const CUT_OUTS = {
  glade: [-70, 15, -35, 45],
  lake: [30, 15, 65, 45],
  house: [30, -45, 55, -25],
  road: [-200, -4, 200, 4],
};

/** As OpenMapTiles names them. */
export const LAYERS = {
  landcover: [
    rectangle(WOOD, { class: 'wood', name: 'Birnam' }, 1, [CUT_OUTS.glade]),
    rectangle([-150, -60, -100, 60], { class: 'grass' }, 2),
  ],
  transportation: [
    feature(
      'LineString',
      [
        [-200, 0],
        [200, 0],
      ].map(lngLatOf),
      { class: 'minor' },
      3,
    ),
  ],
  water: [rectangle(CUT_OUTS.lake, {}, 4)],
  building: [rectangle(CUT_OUTS.house, { render_height: 9 }, 5)],
  tree: Array.from({ length: 41 }, (_, i) => point([100 * (i - 20), 0], { genus: i % 2 ? 'ACER' : 'PICEA' }, 100 + i)),
};

/** Long hills, and bumps that a coarse mesh misses. It is 900 m at the centre, and rises to the east there. */
export const elevationAt = ([east, north]) =>
  900 + 300 * Math.sin(east / 1500) * Math.cos(north / 2500) + 40 * Math.sin(east / 170) * Math.cos(north / 190);
