// The map's sources, as the layer reads them.
//
// The map's own tiles follow its zoom, and exist only while one of its layers uses them. Trees must not change with the
// zoom, so the layer fetches tiles for itself, through the map's `transformRequest` and protocols.

import { badArgument, BirnamError } from '../../core/error.js';
import { createMapWorker } from '../../maplibre-thread.js';
import { proxy, transfer, wrap } from '../../wasm/maplibre-libraries.js';
import { abortable } from '../../workers.js';
import { requireMembers } from '../bridge/checks.js';

/** @import { Map as MapLibre } from 'maplibre-gl' */
/** @import { TileId } from './mercator.js' */
/** @import { Selection } from './types.js' */
/** @import { Jobs } from './worker/main.js' */

/**
 * @typedef {object} SourceInfo It can be sent to the worker.
 * @property {string} id
 * @property {string} key Changes whenever the data does.
 * @property {'geojson' | 'vector' | 'raster-dem'} type
 * @property {number} minzoom
 * @property {number} maxzoom
 * @property {number[]} [bounds]
 * @property {number} tileSize
 * @property {string | Record<string, string>} [promoteId]
 * @property {boolean} [generateId]
 * @property {number[]} [unpack] For a DEM: the factors of red, green and blue, and what is subtracted.
 */

/** @typedef {{ source: SourceInfo, layer?: string, filter?: unknown, width?: unknown }} Query */

const DEM_ENCODINGS = { mapbox: [6553.6, 25.6, 0.1, 10000], terrarium: [256, 1, 1 / 256, 32768] };

export class Sources {
  /** Whether a source that was asked for since this was last cleared is still loading. */
  isLoading = false;
  #map;
  #signal;
  /** @type {WeakMap<object, number>} Of each GeoJSON source's data. */
  #revisions = new WeakMap();
  #lastRevision = 0;
  /** @type {WeakMap<object, WeakRef<object>>} What each source held when it was first asked for. `setData` must be able to free that. */
  #firstData = new WeakMap();
  /** @type {{ jobs: import('comlink').Remote<Jobs>, ended: AbortSignal } | undefined} */
  #worker;

  /**
   * @param {MapLibre} map
   * @param {AbortSignal} signal Ends the worker and the requests.
   */
  constructor(map, signal) {
    this.#map = map;
    this.#signal = signal;
    const onData = (/** @type {any} */ { sourceId, sourceDataType, tile }) => {
      const source = Object(map.getSource(sourceId));
      if (sourceDataType === 'content' && !tile && !this.#hasFirstData(source)) this.#revisions.delete(source);
    };
    map.on('sourcedata', onData);
    signal.addEventListener('abort', () => map.off('sourcedata', onData));
  }

  /**
   * A source, or nothing while it loads.
   * @param {string} id
   * @returns {SourceInfo | undefined}
   */
  info(id) {
    const source = /** @type {any} */ (this.#map.getSource(id));
    if (!source) throw badArgument('source', `names "${id}", which the map does not have. Add that source`);
    if (!this.#firstData.has(source)) this.#firstData.set(source, new WeakRef(Object(source._data)));
    this.isLoading ||= !source.loaded();
    if (!source.loaded() && !this.#hasFirstData(source)) return undefined;
    const { type, tiles, scheme, minzoom, maxzoom, bounds, tileSize, promoteId, encoding } = source;
    if (!this.#revisions.has(source)) this.#revisions.set(source, ++this.#lastRevision);
    const { redFactor = 1, greenFactor = 1, blueFactor = 1, baseShift = 0 } = source;
    const unpack = Object(DEM_ENCODINGS)[encoding] ?? [redFactor, greenFactor, blueFactor, baseShift];
    if (encoding === 'mlt')
      throw new BirnamError('unsupported-file', `The source "${id}" has MLT tiles. Birnam reads MVT.`);
    if (type !== 'geojson' && !tiles)
      throw new BirnamError('fetch-failed', `The source "${id}" has no tiles. Check its url.`);
    const key = JSON.stringify(
      type === 'geojson' ? this.#revisions.get(source) : [tiles, scheme, minzoom, maxzoom, unpack],
    );
    const generateId = source._options?.generateId;
    return { id, key, type, minzoom, maxzoom, bounds, tileSize, promoteId, generateId, unpack };
  }

  /**
   * @param {Selection & { width?: unknown }} selection
   * @returns {Query | undefined} Nothing while its source loads.
   */
  query({ source: id, 'source-layer': layer, filter, width }) {
    const { type, vectorLayerIds } = Object(this.#map.getSource(id));
    if (type && type !== 'geojson' && type !== 'vector')
      throw badArgument('source', `must be GeoJSON or vector, and "${id}" is ${type}`);
    if (type === 'vector' && layer === undefined)
      throw badArgument('source-layer', `is needed for the vector source "${id}"`);
    if (vectorLayerIds?.length > 0 && !vectorLayerIds.includes(layer))
      throw badArgument('source-layer', `is "${layer}", and "${id}" has only ${vectorLayerIds.join(', ')}`);
    const source = this.info(id);
    return source && { source, layer: type === 'vector' ? layer : undefined, filter, width };
  }

  /**
   * A GeoJSON source's features.
   * @param {string} id
   * @returns {Promise<GeoJSON.Feature[]>}
   */
  async features(id) {
    const data = await Object(this.#map.getSource(id)).getData();
    return data.features ?? [data.type === 'Feature' ? data : { type: 'Feature', geometry: data, properties: {} }];
  }

  /**
   * Runs a job in the worker, which starts at the first.
   * @template T
   * @param {(jobs: import('comlink').Remote<Jobs>) => Promise<T>} job
   */
  async run(job) {
    this.#signal.throwIfAborted();
    const { jobs, ended } = (this.#worker ??= this.#startWorker());
    // An error from the worker has only its message.
    const typed = (/** @type {Error} */ cause) =>
      Promise.reject(new BirnamError('fetch-failed', cause.message, { cause }));
    return abortable(job(jobs).catch(typed), ended);
  }

  /**
   * Whether a source still holds the GeoJSON object that it began with. That can be read while the map's worker indexes it.
   * Later data waits for the worker, which limits how often points are placed again.
   * @param {any} source
   */
  #hasFirstData(source) {
    return Boolean(source._data?.geojson) && source._data === this.#firstData.get(source)?.deref();
  }

  #startWorker() {
    const [worker, failure] = [createMapWorker(), new AbortController()];
    const remedy = "Serve the package's whole js/wasm folder, and allow it in the page's `worker-src` policy";
    worker.onerror = () =>
      failure.abort(new BirnamError('fetch-failed', `The map layer's worker did not start. ${remedy}.`));
    this.#signal.addEventListener('abort', () => worker.terminate());
    const jobs = /** @type {import('comlink').Remote<Jobs>} */ (wrap(worker));
    /** @type {import('./worker/tiles.js').Load} */
    const load = async (id, tile) => {
      if (!tile) return this.features(id);
      const bytes = await this.#fetchTile(id, tile);
      return bytes ? transfer(bytes, [bytes]) : null;
    };
    jobs.setLoader(proxy(load));
    return { jobs, ended: AbortSignal.any([this.#signal, failure.signal]) };
  }

  /**
   * @param {string} id
   * @param {TileId} tile
   * @returns {Promise<ArrayBuffer | ImageBitmap | null>} Null where there is no tile.
   */
  async #fetchTile(id, tile) {
    const [map, source] = [Object(this.#map), Object(this.#map.getSource(id))];
    requireMembers(`maplibre-gl ${map.version}`, { _requestManager: map._requestManager });
    const request = await map._requestManager.transformRequest(tileUrl(source, tile), 'Tile');
    const protocol = /^(?!https?:)([\w+.-]+):\/\//.exec(request.url)?.[1];
    const loadByProtocol = protocol && (await protocols())[protocol];
    if (loadByProtocol) {
      const type = source.type === 'vector' ? 'arrayBuffer' : 'image';
      const [controller, ended] = [new AbortController(), new AbortController()];
      this.#signal.addEventListener('abort', () => controller.abort(), { signal: ended.signal });
      const { data } = await loadByProtocol({ ...request, type }, controller)
        .finally(() => ended.abort())
        .catch((/** @type {any} */ error) => (error?.status === 404 ? {} : Promise.reject(error)));
      // The protocol may keep what it returns, so the worker gets a copy.
      if (data?.width) return createImageBitmap(data);
      return data?.byteLength > 0 ? new Uint8Array(data).slice().buffer : null;
    }
    const { url, method, headers, body, credentials, cache, referrerPolicy } = request;
    const response = await fetch(url, {
      method,
      headers,
      body,
      credentials,
      cache,
      referrerPolicy,
      signal: this.#signal,
    });
    if (response.status === 404 || response.status === 204) return null;
    if (!response.ok) throw new Error(`Tile ${tile.z}/${tile.x}/${tile.y} of "${id}" gave HTTP ${response.status}.`);
    return response.arrayBuffer();
  }
}

/** What `addProtocol` has registered. MapLibre is imported only here, so that a page may load it by a script tag. */
async function protocols() {
  const maplibre = Object(globalThis).maplibregl ?? (await import('maplibre-gl'));
  return (maplibre.config ? maplibre : maplibre.default).config.REGISTERED_PROTOCOLS;
}

/**
 * @param {{ tiles: string[], scheme?: string }} source
 * @param {TileId} tile
 */
function tileUrl({ tiles, scheme }, { z, x, y }) {
  const quadkey = Array.from({ length: z }, (_, i) => ((x >> (z - 1 - i)) & 1) + 2 * ((y >> (z - 1 - i)) & 1)).join('');
  const prefix = (x % 16).toString(16) + (y % 16).toString(16);
  const values = { z, x, y: scheme === 'tms' ? 2 ** z - 1 - y : y, quadkey, prefix, ratio: '' };
  return tiles[(x + y) % tiles.length].replace(/{(\w+)}/g, (token, name) => Object(values)[name] ?? token);
}
