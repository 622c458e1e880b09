// A valley of 3 × 3 km in UTM zone 32, as an elevation model and a land-cover map of another resolution.

import { writeArrayBuffer } from 'geotiff';

export const NO_DATA = -1;
const [WEST, NORTH, SIDE] = [680_000, 5_240_000, 3000];
const [ELEVATION_PIXEL, COVER_PIXEL] = [10, 15];

const centerOf = (distance, pixel) => (Math.floor(distance / pixel) + 0.5) * pixel;
const waves = (u, v) => Math.sin(u + 1.3 * Math.sin(0.8 * v)) * Math.cos(0.9 * v + Math.sin(0.6 * u));

function height(east, south) {
  const fromRiver = (east - 1500 - 260 * Math.sin(south / 520)) / 900;
  const walls = 1 - Math.exp(-fromRiver * fromRiver);
  return 700 + 0.12 * (SIDE - south) + 380 * walls + (14 + 55 * walls) * waves(east / 230, south / 190);
}

/** The true height, or with `nearest` that of the pixel there. The south-east corner has no data. */
export function elevationAt(easting, northing, { nearest = false } = {}) {
  const [east, south] = [easting - WEST, NORTH - northing].map((it) => (nearest ? centerOf(it, ELEVATION_PIXEL) : it));
  return nearest && east > 2700 && south > 2700 ? NO_DATA : height(east, south);
}

/** 41 is deciduous forest, 42 evergreen, 43 mixed and 71 grassland. */
export function landCoverAt(easting, northing) {
  const [east, south] = [easting - WEST, NORTH - northing].map((it) => centerOf(it, COVER_PIXEL));
  if (waves(east / 95 + 2, south / 120) < -0.35) return 71;
  const level = height(east, south) + 40 * waves(east / 60, south / 70);
  return level < 900 ? 41 : level < 960 ? 43 : 42;
}

function geoTiff(Type, pixel, valueAt, tags) {
  const side = SIDE / pixel;
  const values = Type.from({ length: side * side }, (_, i) =>
    valueAt(WEST + ((i % side) + 0.5) * pixel, NORTH - (Math.floor(i / side) + 0.5) * pixel),
  );
  const place = { ModelPixelScale: [pixel, pixel, 0], ModelTiepoint: [0, 0, 0, WEST, NORTH, 0] };
  const system = { GTModelTypeGeoKey: 1, ProjectedCSTypeGeoKey: 32632 };
  return Buffer.from(writeArrayBuffer(values, { width: side, height: side, ...place, ...system, ...tags }));
}

/** Routes for `serve`. */
export function landFiles() {
  const nearest = (easting, northing) => elevationAt(easting, northing, { nearest: true });
  return {
    '/elevation.tif': geoTiff(Float32Array, ELEVATION_PIXEL, nearest, { GDAL_NODATA: String(NO_DATA) }),
    '/land-cover.tif': geoTiff(Uint8Array, COVER_PIXEL, landCoverAt),
  };
}
