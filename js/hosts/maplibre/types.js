// The map layer's public types.

/** @import { Asset } from '../../core/asset.js' */
/** @import { WebGLForest } from '../../webgl/forest.js' */

/** @typedef {readonly unknown[]} Expression One of MapLibre's. */

/**
 * @typedef {import('../../core/sources.js').Source | ((birnam: WebGLForest) => Promise<Asset>)} ModelSource A saved
 *   asset, or a function that loads or bakes one.
 */

/**
 * @typedef {{ source: string, 'source-layer'?: string, filter?: Expression | boolean }} Selection Features of a GeoJSON
 *   source, or of one layer of a vector source.
 */

/**
 * @typedef {object} PointStyle
 * @property {string | Expression} [model] A key of `models`. The default is the first.
 * @property {number | Expression} [height] In metres. The default is the model's own.
 * @property {string | Expression} [color] It replaces the hue, and keeps the light and dark.
 * @property {'all' | 'leaves'} [colorPart]
 * @property {number | Expression} [bearing] In degrees clockwise. The default is random.
 * @property {number} [minPixels] No tree is drawn smaller than this many CSS pixels, up to 16.
 * @typedef {Selection & PointStyle} PointOptions
 */

/**
 * @typedef {object} AreaRule
 * @property {string} model A key of `models`.
 * @property {number | [number, number]} [height] In metres. The default is within 20% of the model's own.
 * @property {[number, number]} [altitude] In metres, before exaggeration. It needs terrain.
 * @property {[number, number]} [slope] In degrees, before exaggeration. It needs terrain.
 * @property {number} [weight] How common it is, relative to the others.
 * @property {number} [patchiness] From 0, evenly mixed, to 1, almost only in stands of its own.
 * @property {number} [stand] Rules with the same number share their stands.
 * @property {number} [shrink] The share of its size that it loses at the top of its altitude range.
 */

/** @typedef {Partial<Selection> & { width?: number | Expression }} Exclusion Its `source` defaults to the area's. */

/**
 * @typedef {object} Planting
 * @property {number} [spacing] In metres. The default is 6.
 * @property {AreaRule[]} [rules] The default is one for each model.
 * @property {Exclusion[]} [exclude]
 * @property {number} [seed]
 * @property {number} [density] The share of cells that are filled.
 * @property {number} [clearings] Roughly what share of the land is open.
 * @property {number} [patchSize] The width of a typical clearing or stand, in metres.
 * @property {number} [tint] How much colours vary, up to 1. The default is 0.5.
 * @typedef {Selection & Planting} AreaOptions
 */

/**
 * @typedef {object} Sun
 * @property {number} azimuth In degrees clockwise from north.
 * @property {number} elevation In degrees above the horizon.
 * @property {string} [color]
 * @property {number} [intensity] The default is 1.
 * @property {number} [ambient] The sky's intensity. The default is 1.
 */

/**
 * @typedef {object} LayerStyle
 * @property {PointOptions[]} [points]
 * @property {AreaOptions[]} [areas]
 * @property {Sun | null} [sun] In place of the map's light.
 * @property {number} [shade] How much a tree darkens the ground, from 0 to 1. The default is 0.5.
 * @property {number} [splatPixels] A tree that is smaller on the canvas is drawn as a splat. The default is 18.
 * @property {number} [meshSwitch] Scales the size above which a tree is drawn as its mesh. The default is 2.
 */

/**
 * @typedef {object} LayerSetup
 * @property {string} id
 * @property {Record<string, ModelSource>} models
 * @property {number} [minzoom]
 * @property {number} [maxzoom]
 * @property {number} [maxGpuBytes]
 * @property {number} [maxAssetBytes]
 * @typedef {LayerSetup & LayerStyle} LayerOptions
 */

/** @typedef {{ selected?: boolean, hidden?: boolean, color?: string | null, [name: string]: unknown }} FeatureState */
/** @typedef {{ source: string, sourceLayer?: string, id?: string | number }} FeatureName */

/**
 * @typedef {FeatureName & { type: 'Feature', properties: Record<string, any>,
 *   geometry: { type: 'Point', coordinates: [number, number] } }} TreeFeature In a wood, it has its polygon's id and properties.
 */

/**
 * @typedef {object} Hit
 * @property {TreeFeature} feature
 * @property {string} model
 * @property {{ lng: number, lat: number }} lngLat Of the tree's foot.
 * @property {number} elevation Of the ground there as it is drawn, with its exaggeration.
 */

export {};
