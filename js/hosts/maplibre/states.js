// The states of point features. They outlive tiles, new data, styles and contexts.

/** @import { Feature } from './features.js' */
/** @import { FeatureState } from './types.js' */

/** @typedef {{ source: string, sourceLayer?: string }} SourceName */

/** @type {(name: SourceName, id: unknown) => string} */
const keyOf = ({ source, sourceLayer }, id) => JSON.stringify([source, sourceLayer, String(id)]);

export class FeatureStates {
  /** @type {Map<string, FeatureState>} */
  #named = new Map();
  /** @type {Set<string>} Their ids, which rule out most features quickly. */
  #ids = new Set();
  /** @type {WeakMap<object, FeatureState>} For features without an id, until their data is loaded again. */
  #unnamed = new WeakMap();

  /**
   * @param {() => SourceName} name
   * @param {Pick<Feature, 'id'>} feature
   */
  find(name, feature) {
    if (feature.id === undefined) return this.#unnamed.get(feature);
    return this.#ids.size > 0 && this.#ids.has(String(feature.id))
      ? this.#named.get(keyOf(name(), feature.id))
      : undefined;
  }

  /**
   * @param {SourceName} name
   * @param {Pick<Feature, 'id'>} feature
   * @param {FeatureState} state
   */
  set(name, feature, state) {
    if (feature.id === undefined) return void this.#unnamed.set(feature, state);
    this.#named.set(keyOf(name, feature.id), state);
    this.#ids.add(String(feature.id));
  }
}
