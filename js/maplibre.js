export { BirnamError } from './core/error.js';
export { ImpostorLayer } from './hosts/maplibre/layer.js';

/** @typedef {import('./hosts/maplibre/types.js').LayerOptions} LayerOptions */
/** @typedef {import('./hosts/maplibre/types.js').PointOptions} PointOptions */
/** @typedef {import('./hosts/maplibre/types.js').AreaOptions} AreaOptions */
/** @typedef {import('./hosts/maplibre/types.js').AreaRule} AreaRule */
/** @typedef {import('./hosts/maplibre/types.js').Sun} Sun */
/** @typedef {import('./hosts/maplibre/types.js').FeatureState} FeatureState */
/** @typedef {import('./hosts/maplibre/types.js').Hit} Hit */
