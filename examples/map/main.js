// Every wood on a topographic map. Click a tree to see what it is. The address names the tiles, and its hash the view.

/// <reference types="vite/client" />

import { ImpostorLayer } from 'birnam/maplibre';
import { AttributionControl, Map as MapLibre, NavigationControl, Popup, setWorkerUrl } from 'maplibre-gl';
import workerUrl from 'maplibre-gl/dist/maplibre-gl-worker.mjs?url';
import { byId, element } from '../../www/shared/dom.js';
import { showFatalError } from '../../www/shared/failure.js';
import { ALPINE_WOODS, topographicStyle } from '../../www/shared/map-style.js';
import { showError, withProgress } from '../../www/shared/messages.js';

const address = new URLSearchParams(location.search);
const SPRUCE = new URL('../../www/hills/spruce.impostor.glb', import.meta.url);

/**
 * A TileJSON says what zooms it has. For bare tiles, the address may give `tilesZoom` and `demZoom`.
 * @type {(name: string, maxzoom: number) => { url: string } | { tiles: string[], maxzoom: number }}
 */
function sourceOf(name, maxzoom) {
  const url = decodeURI(new URL(String(address.get(name)), location.href).href);
  return url.includes('{z}') ? { tiles: [url], maxzoom: Number(address.get(`${name}Zoom`) ?? maxzoom) } : { url };
}

/**
 * A real site would ship a saved asset, as for the spruce. Without WebGPU, every tree here is a spruce.
 * @type {Extract<import('birnam/maplibre').LayerOptions['models'][string], Function>}
 */
async function growOak(birnam) {
  try {
    return await birnam.bake(await birnam.growTree('oak'), address.has('draft') ? { views: 3, tileSize: 16 } : {});
  } catch (error) {
    if (Object(error).code !== 'no-webgpu') throw error;
    return birnam.loadAsset(SPRUCE);
  }
}

async function showMap() {
  setWorkerUrl(workerUrl);
  const encoding = address.get('encoding') === 'terrarium' ? 'terrarium' : 'mapbox';
  const style = topographicStyle(
    { type: 'vector', ...sourceOf('tiles', 14) },
    address.get('dem') ? { type: 'raster-dem', encoding, ...sourceOf('dem', 12) } : undefined,
  );
  const innsbruck = { center: { lng: 11.395, lat: 47.283 }, zoom: 14.5, pitch: 68, bearing: -15 };
  const map = new MapLibre({
    container: 'map',
    style,
    ...innsbruck,
    maxPitch: 85,
    hash: true,
    attributionControl: false,
  });
  // MapLibre reads a credit as HTML.
  const customAttribution = element('span', {}, address.get('credit') ?? '').innerHTML;
  map
    .addControl(new AttributionControl({ customAttribution }))
    .addControl(new NavigationControl({ visualizePitch: true }));
  map.on('error', ({ error }) => showError(error));
  await map.once('load');

  const trees = new ImpostorLayer({
    id: 'trees',
    models: { spruce: SPRUCE, broadleaf: growOak },
    areas: [ALPINE_WOODS],
  });
  map.addLayer(trees);
  map.on('click', async ({ point }) => {
    const hit = await trees.pick(point);
    if (!hit) return;
    trees.setFeatureState(hit.feature, { selected: true });
    const popup = new Popup({ anchor: 'top' })
      .setLngLat(hit.lngLat)
      .setText(`A ${hit.model}, at ${Math.round(hit.elevation)} m`);
    popup.addTo(map).once('close', () => trees.removeFeatureState(hit.feature));
  });
  await withProgress('Planting the woods', () => trees.ready).catch(showError);
  document.body.dataset.state = 'ready';
}

if (address.get('tiles')) await showMap().catch(showFatalError);
else byId('sources', HTMLFormElement).hidden = false;
