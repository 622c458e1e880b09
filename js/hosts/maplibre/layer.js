// The custom layer that MapLibre calls, and its public members.

import { fields, finite } from '../../core/arguments.js';
import { badArgument, BirnamError } from '../../core/error.js';
import { requireVersion } from '../bridge/checks.js';
import { linearColor } from './expressions.js';
import { changedStyle, DEFAULT_STYLE, within } from './options.js';
import { MapScene } from './scene.js';
import { FeatureStates } from './states.js';

/** @import { CustomRenderMethodInput, Map as MapLibre } from 'maplibre-gl' */
/** @import { Tree } from './scene.js' */
/** @import * as T from './types.js' */

const OLDEST_VERSION = '5.0.0';

/** Trees on a MapLibre map, at points and in polygons. Pass it to `map.addLayer`. */
export class ImpostorLayer {
  /** @readonly */
  id;
  /** @readonly */
  type = /** @type {const} */ ('custom');
  /** @readonly */
  renderingMode = /** @type {const} */ ('3d');
  #setup;
  #style;
  #states = new FeatureStates();
  /** @type {WeakMap<object, Tree>} By the feature that a pick gave. */
  #picked = new WeakMap();
  /** @type {{ map: MapLibre, scene: MapScene, leave: () => void } | undefined} */
  #added;
  /** @type {(settled: Promise<void>) => void} */
  #settleReady = () => {};
  #ready = this.#nextReady();

  /** @param {T.LayerOptions} options */
  constructor(options) {
    const { id, models, minzoom, maxzoom, maxGpuBytes, maxAssetBytes, ...style } = fields('options', options);
    if (typeof id !== 'string' || id === '') throw badArgument('id', 'must be a string');
    if (Object.keys(fields('models', models)).length === 0) throw badArgument('models', 'must hold at least one model');
    within('minzoom', minzoom, 0, 24);
    within('maxzoom', maxzoom, minzoom ?? 0, 24);
    this.id = id;
    this.#setup = { id, models: { ...models }, minzoom, maxzoom, maxGpuBytes, maxAssetBytes };
    this.#style = changedStyle(DEFAULT_STYLE, style, Object.keys(models));
  }

  /** Resolves once the layer is on a map, and has drawn its first view in full. It is a new promise after the layer is removed. */
  get ready() {
    return this.#ready;
  }

  /** Resolves once the current view is drawn in full, after any change of data, options or camera. */
  async settled() {
    await (this.#added?.scene.settled() ?? this.#ready);
  }

  /**
   * Replaces the fields that are given. Entries of `points` and `areas` that have not changed keep their trees.
   * @param {T.LayerStyle} changes
   */
  update(changes) {
    this.#style = changedStyle(this.#style, changes, Object.keys(this.#setup.models));
    this.#added?.scene.setStyle(this.#style);
  }

  /**
   * The tree at a point of the map's last frame.
   * @param {{ x: number, y: number } | [number, number]} point In CSS pixels, as a map event's `point`.
   * @returns {Promise<T.Hit | null>}
   */
  async pick(point) {
    const [x, y] = Array.isArray(point) ? point : [point?.x, point?.y];
    const found = await this.#added?.scene.pick(finite('point.x', x), finite('point.y', y));
    if (!found) return null;
    const { tree, model, lngLat, elevation } = found;
    /** @type {T.TreeFeature} */
    const feature = {
      ...{ type: 'Feature', source: tree.query.source.id, sourceLayer: tree.query.layer, id: tree.feature.id },
      properties: { ...tree.feature.properties },
      geometry: { type: 'Point', coordinates: [lngLat.lng, lngLat.lat] },
    };
    this.#picked.set(feature, tree);
    return { feature, model, lngLat, elevation };
  }

  /**
   * Merges fields into a tree's state. `selected`, `hidden` and `color` show by themselves, and expressions can read any.
   * @param {T.FeatureName} feature From `pick`, or a point's source and id.
   * @param {T.FeatureState} state
   */
  setFeatureState(feature, state) {
    linearColor('color', fields('state', state).color ?? 'transparent');
    this.#replaceState(feature, { ...this.getFeatureState(feature), ...state });
  }

  /**
   * @param {T.FeatureName} feature
   * @returns {T.FeatureState}
   */
  getFeatureState(feature) {
    const tree = this.#treeOf(feature);
    return { ...(tree.getState?.() ?? this.#states.find(() => feature, tree.feature)) };
  }

  /** @param {T.FeatureName} feature */
  removeFeatureState(feature) {
    this.#replaceState(feature, {});
  }

  /** The stored instances, the GPU's bytes, and the meshes, cards and splats of the last frame. */
  async stats() {
    const scene = this.#added?.scene;
    await scene?.started;
    if (!scene?.renderer) throw new BirnamError('disposed', 'The layer is not on a map. Add it first.');
    return scene.renderer.birnam.stats();
  }

  /**
   * For MapLibre to call.
   * @param {MapLibre} map
   * @param {WebGLRenderingContext | WebGL2RenderingContext} gl
   */
  onAdd(map, gl) {
    requireVersion('maplibre-gl', map.version ?? '4', OLDEST_VERSION);
    if (!('texStorage3D' in gl))
      throw new BirnamError('unsupported-host', 'This map draws with WebGL 1, and Birnam needs WebGL 2.');
    if (this.#added && this.#added.map !== map)
      throw new BirnamError('in-use', 'The layer is on another map. Make one for each.');
    this.onRemove();
    const { minzoom, maxzoom } = this.#setup;
    if (minzoom !== undefined || maxzoom !== undefined) map.setLayerZoomRange(this.id, minzoom ?? 0, maxzoom ?? 24);
    const scene = new MapScene(map, gl, this.#setup, this.#style, this.#states);
    this.#added = { map, scene, leave: this.#watch(map, gl) };
    this.#settleReady(scene.settled());
  }

  /** For MapLibre to call. It frees all that the layer holds. */
  onRemove() {
    const added = this.#added;
    if (!added) return;
    [this.#added, this.#ready] = [undefined, this.#nextReady()];
    added.leave();
    added.scene.dispose();
  }

  /**
   * For MapLibre to call.
   * @param {WebGLRenderingContext | WebGL2RenderingContext} _gl
   * @param {CustomRenderMethodInput} input
   */
  render(_gl, input) {
    this.#added?.scene.draw(input);
  }

  #nextReady() {
    /** @type {Promise<void>} */
    const ready = new Promise((resolve) => (this.#settleReady = resolve));
    // The console has the failure too, so a page need not wait for this.
    ready.catch(() => {});
    return ready;
  }

  /**
   * MapLibre drops a custom layer without telling it when the style is replaced, and does not restore it with the other
   * layers after a lost context. This makes up for both. It returns a function to call when the layer leaves.
   * @param {MapLibre} map
   * @param {WebGL2RenderingContext} gl
   */
  #watch(map, gl) {
    const styleLayer = Object(map.getLayer(this.id));
    let above = [''];
    const follow = () => {
      if (map.getLayer(this.id) !== styleLayer) return this.onRemove();
      const order = map.getLayersOrder();
      above = order.slice(order.indexOf(this.id) + 1);
    };
    const restore = () => {
      if (map.getLayer(this.id) || this.#added) return;
      map.addLayer(
        this,
        above.find((id) => map.getLayer(id)),
      );
      map.setLayerZoomRange(this.id, styleLayer.minzoom, styleLayer.maxzoom);
      if (styleLayer.visibility === 'none') map.setLayoutProperty(this.id, 'visibility', 'none');
    };
    const remove = () => this.onRemove();
    follow();
    map.on('styledata', follow);
    map.on('remove', remove);
    return () => {
      map.off('styledata', follow);
      map.off('remove', remove);
      // The style is still there during `removeLayer`, and is gone by the time that a loss is announced.
      if (gl.isContextLost()) queueMicrotask(() => map.style || map.once('style.load', restore));
    };
  }

  /**
   * @param {T.FeatureName} feature
   * @returns {Pick<Tree, 'getState' | 'setState'> & { feature: { id?: string | number } }}
   */
  #treeOf(feature) {
    const tree = this.#picked.get(feature);
    if (!tree && (typeof feature?.source !== 'string' || feature.id === undefined))
      throw badArgument('feature', "must be a pick's feature, or have a `source` and an `id`");
    return tree ?? { feature };
  }

  /**
   * @param {T.FeatureName} feature
   * @param {T.FeatureState} state
   */
  #replaceState(feature, state) {
    const { setState, feature: own } = this.#treeOf(feature);
    if (setState) return void setState(state);
    this.#states.set(feature, own, state);
    const id = String(own.id);
    for (const points of this.#added?.scene.points ?? [])
      points.refresh(feature, (other) => (own.id === undefined ? other === own : String(other.id) === id));
    this.#added?.scene.repaint();
  }
}
