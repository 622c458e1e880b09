// What the layer takes from other packages. The build bundles this file as `wasm/maplibre-libraries.js`, so that the
// package has no dependencies, and works without a bundler.

export { Color, createExpression, featureFilter, latest as styleSpec } from '@maplibre/maplibre-gl-style-spec';
export { expose, proxy, transfer, wrap } from 'comlink';
