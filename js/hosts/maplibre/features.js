// Features, in the form that expressions read, for the page and the worker alike.

/** @import { Query } from './sources.js' */

/** @typedef {{ type: 1 | 2 | 3, id?: string | number, properties: Record<string, any> }} Feature A point, a line or a polygon. */

/**
 * A feature's id, as the map gives it.
 * @param {Query} query
 * @param {{ id?: string | number, properties?: Record<string, any> | null }} feature
 * @param {number} index Its place in the source.
 */
export function featureId({ source: { promoteId, generateId }, layer = '' }, { id, properties }, index) {
  const promoted = typeof promoteId === 'object' ? promoteId?.[layer] : promoteId;
  return promoted ? properties?.[promoted] : generateId ? index : id;
}

/**
 * @param {GeoJSON.Geometry | null} geometry
 * @returns {Exclude<GeoJSON.Geometry, GeoJSON.GeometryCollection>[]}
 */
export function simpleGeometries(geometry) {
  return geometry?.type === 'GeometryCollection'
    ? geometry.geometries.flatMap(simpleGeometries)
    : geometry
      ? [geometry]
      : [];
}
