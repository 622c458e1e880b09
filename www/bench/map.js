// What the MapLibre layer adds to a map: Innsbruck's woods, and Vancouver's street trees. docs/reference/maplibre.md has the
// options. WebGL only rasterises, so its plain time is its even time.

import { ImpostorLayer } from 'birnam/maplibre';
import { Map as MapLibre } from 'maplibre-gl';
import { byId } from '../shared/dom.js';
import { ALPINE_WOODS, topographicStyle } from '../shared/map-style.js';
import { longestTaskMs, median } from './timing.js';

/** @typedef {{ center: { lng: number, lat: number }, bearing: number, zoom: number, elevation: number }} Camera */

/** In each frame, the map turns about its centre by so many degrees, or is dragged sideways by so many pixels. */
const [TURN_DEGREES, DRAG_PIXELS] = [0.1, 8];
/** The far-field cache reaches its steady state in so many frames. */
const LEAD_IN_FRAMES = 16;

const address = new URLSearchParams(location.search);
/** @type {(name: string, otherwise: number) => number} */
const number = (name, otherwise) => Number(address.get(name) ?? otherwise);
const [WIDTH, HEIGHT, FRAMES] = [number('width', 1920), number('height', 1080), number('frames', 20)];
const DATA = new URL(address.get('data') ?? '../../maps/', location.href).href;
const POST = address.get('post');
if (POST !== null && new URL(POST, location.href).origin !== location.origin)
  throw new Error('`post` must be on this site.');

/** Each is a centre, a zoom, a pitch and a bearing. @type {Record<string, [number, number, number, number, number]>} */
const VIEWS = {
  region: [11.42, 47.27, 12, 0, 0],
  valley: [11.4, 47.265, 12.5, 70, 75],
  range: [11.39, 47.275, 13.5, 72, -10],
  slope: [11.39, 47.235, 14, 0, 0],
  overlook: [11.409, 47.2535, 15.2, 80, -18],
  town: [11.395, 47.283, 15, 68, -15],
  plateau: [11.415, 47.243, 16, 60, 160],
  edge: [11.398, 47.2865, 17, 76, -30],
  crowns: [11.42, 47.249, 18, 45, 20],
  street: [11.3965, 47.2868, 19, 80, -20],
};
const CHOSEN = address.get('views')?.split(',') ?? Object.keys(VIEWS);

/** @type {(name: string, body: BodyInit) => Promise<unknown>} */
const post = async (name, body) => POST !== null && fetch(`${POST}/${name}`, { method: 'POST', body });
/** @param {string} line */
const log = (line) => (POST === null ? byId('log', HTMLElement).append(`${line}\n`) : post('log', line));
/** @param {() => Promise<unknown>} work */
const timed = async (work, start = performance.now()) => (await work(), Math.round(performance.now() - start));

/** @type {import('birnam/maplibre').LayerOptions['models']} */
const MODELS = {
  spruce: address.get('spruce') ?? '../hills/spruce.impostor.glb',
  broadleaf:
    address.get('broadleaf') ??
    (async (birnam) => birnam.bake(await birnam.growTree('oak'), { views: 12, tileSize: 64 })),
};

/** @param {Omit<import('birnam/maplibre').LayerOptions, 'id' | 'models'>} options */
const createLayer = (options) => new ImpostorLayer({ id: 'trees', models: MODELS, ...options });

/** @param {Omit<import('maplibre-gl').MapOptions, 'container'>} options */
async function createMap(options) {
  const container = byId('map', HTMLElement);
  Object.assign(container.style, { width: `${WIDTH}px`, height: `${HEIGHT}px` });
  const canvasContextAttributes = { antialias: address.has('antialias') };
  const map = new MapLibre({
    container,
    pixelRatio: 1,
    maxPitch: 85,
    attributionControl: false,
    canvasContextAttributes,
    ...options,
  });
  await map.once('load');
  return map;
}

/** @type {Record<string, (map: MapLibre, frame: number, start: Camera) => MapLibre>} Each passes through `start` at frame 0. */
const MOTIONS = {
  turn: (map, frame, { bearing }) => map.setBearing(bearing + TURN_DEGREES * frame),
  drag: (map, frame, { center: { lng, lat }, bearing, zoom, elevation }) => {
    const step = (frame * DRAG_PIXELS * 360) / (512 * 2 ** zoom);
    const [sine, cosine] = [Math.sin, Math.cos].map((of) => of((bearing * Math.PI) / 180));
    return map.jumpTo({
      center: [lng + step * cosine, lat - step * sine * Math.cos((lat * Math.PI) / 180)],
      elevation,
    });
  },
};

/**
 * The mean time of a frame for each motion, with the wait for the GPU.
 * @param {MapLibre} map
 * @param {(motion: string) => void} [afterMotion]
 */
function frameMs(map, afterMotion) {
  const gl = /** @type {WebGL2RenderingContext} */ (map.getCanvas().getContext('webgl2'));
  const wait = () => gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
  const camera = {
    center: map.getCenter(),
    bearing: map.getBearing(),
    zoom: map.getZoom(),
    elevation: map.getCenterElevation(),
  };
  // During a gesture, MapLibre holds the camera's height.
  map.setCenterClampedToGround(false);
  const times = Object.entries(MOTIONS).map(([name, move]) => {
    for (let frame = -Math.min(LEAD_IN_FRAMES, 2 * FRAMES); frame < 0; frame++) move(map, frame, camera).redraw();
    wait();
    const start = performance.now();
    for (let frame = 0; frame < FRAMES; frame++) move(map, frame, camera).redraw();
    wait();
    const ms = (performance.now() - start) / FRAMES;
    afterMotion?.(name);
    map.jumpTo(camera);
    return ms;
  });
  map.setCenterClampedToGround(true);
  return times;
}

/**
 * Posts the view's pictures, at rest and in motion, and logs what the layer adds to its frame.
 * @type {(map: MapLibre, layer: ImpostorLayer, name: string) => Promise<void>}
 */
async function measure(map, layer, name) {
  const loadMs = await timed(() => layer.settled());
  /** @type {Map<string, Promise<any>>} */
  const pictures = new Map();
  const keep = (/** @type {string} */ motion) =>
    pictures.set(motion, new Promise((resolve) => map.getCanvas().toBlob(resolve, 'image/jpeg', 0.92)));
  map.redraw();
  keep('rest');
  const [{ drawn }, withTrees, { gpuBytes }] = [await layer.stats(), frameMs(map, keep), await layer.stats()];
  const without = frameMs(map.setLayoutProperty(layer.id, 'visibility', 'none'));
  map.setLayoutProperty(layer.id, 'visibility', 'visible');
  for (const [motion, picture] of pictures)
    await post(`map-${name}-${motion}${address.has('antialias') ? '-msaa' : ''}.jpg`, await picture);
  const times = Object.keys(MOTIONS).map(
    (motion, i) => `${motion} adds ${(withTrees[i] - without[i]).toFixed(1)} ms to ${without[i].toFixed(1)}`,
  );
  const memory = `${(gpuBytes / 1e6).toFixed(0)} MB on the GPU`;
  await log(`${name}: ${times.join(', ')}, loaded in ${loadMs} ms, ${memory}, ${JSON.stringify(drawn)}`);
}

async function woods() {
  const bounds = /** @type {[number, number, number, number]} */ ([11.25, 47.16, 11.6, 47.4]);
  const style = topographicStyle(
    { type: 'vector', tiles: [`${DATA}innsbruck/vector/{z}/{x}/{y}.pbf`], minzoom: 9, maxzoom: 13, bounds },
    { type: 'raster-dem', tiles: [`${DATA}innsbruck/terrain/{z}/{x}/{y}.png`], minzoom: 10, maxzoom: 12, bounds },
  );
  /** @param {string} name */
  const camera = (name, [lng, lat, zoom, pitch, bearing] = VIEWS[name]) => ({
    center: { lng, lat },
    zoom,
    pitch,
    bearing,
  });
  const [map, layer] = [await createMap({ style, ...camera(CHOSEN[0]) }), createLayer({ areas: [ALPINE_WOODS] })];
  map.addLayer(layer);
  await layer.ready;
  for (const name of CHOSEN) {
    // The map finds the ground under its centre only once the DEM there has loaded.
    await map.jumpTo(camera(name)).once('idle');
    await measure(map.jumpTo(camera(name)), layer, name);
  }
  if (FRAMES > 0) await pan(map, layer, camera('plateau'));
  const { default: init } = await import(new URL('wasm/birnam_webgl.js', import.meta.resolve('birnam/maplibre')).href);
  await log(`memory: ${((await init()).memory.buffer.byteLength / 1e6).toFixed(0)} MB of wasm, at its peak`);
  map.remove();
}

/**
 * Pans 6 km in 3 s, with the layer and without. The longest task includes the map's own.
 * @type {(map: MapLibre, layer: ImpostorLayer, start: import('maplibre-gl').JumpToOptions) => Promise<void>}
 */
async function pan(map, layer, start) {
  const [render, renderMs] = [layer.render.bind(layer), [0]];
  layer.render = (...input) => {
    const before = performance.now();
    render(...input);
    renderMs.push(performance.now() - before);
  };
  for (const visibility of /** @type {const} */ (['visible', 'none'])) {
    map.setLayoutProperty(layer.id, 'visibility', visibility).jumpTo(start);
    await layer.settled();
    renderMs.length = 1;
    const moving = () => map.easeTo({ center: [11.495, 47.25], duration: 3000, easing: (t) => t }).once('moveend');
    const longest = await longestTaskMs(async () => moving());
    const own = `${renderMs.length - 1} calls of the layer, median ${median(renderMs).toFixed(1)} ms, longest ${Math.max(...renderMs).toFixed(0)} ms`;
    await log(`pan, visibility ${visibility}: longest task ${longest.toFixed(0)} ms; ${own}`);
  }
}

async function inventory() {
  const unzipped = (await fetch(`${DATA}vancouver-trees.csv.gz`)).body?.pipeThrough(new DecompressionStream('gzip'));
  const [header, ...rows] = (await new Response(unzipped).text())
    .trim()
    .split(/\r?\n/)
    .map((row) => row.split(','));
  const [lng, lat, genus, height] = ['longitude', 'latitude', 'genus_name', 'height_range_id'].map((it) =>
    header.indexOf(it),
  );
  /** @type {GeoJSON.Feature[]} */
  const features = rows.map((row) => ({
    type: 'Feature',
    geometry: { type: 'Point', coordinates: [Number(row[lng]), Number(row[lat])] },
    properties: { genus: row[genus], height: 3.05 * (Number(row[height]) + 0.5) },
  }));
  /** @type {import('birnam/maplibre').PointOptions} */
  const points = {
    source: 'inventory',
    model: [
      'match',
      ['get', 'genus'],
      ['PICEA', 'PINUS', 'THUJA', 'ABIES', 'CEDRUS', 'PSEUDOTSUGA'],
      'spruce',
      'broadleaf',
    ],
    height: ['get', 'height'],
    color: ['match', ['get', 'genus'], 'PRUNUS', '#d98aa6', 'ACER', '#c2762b', 'transparent'],
    colorPart: 'leaves',
    minPixels: 3,
  };
  const layers = [/** @type {const} */ ({ id: 'land', type: 'background', paint: { 'background-color': '#efece4' } })];
  const map = await createMap({ style: { version: 8, sources: {}, layers }, center: [-123.12, 49.25], zoom: 11 });
  const layer = createLayer({});
  map.addLayer(layer);
  await layer.ready;
  const drawMs = await timed(() => {
    map.addSource('inventory', { type: 'geojson', data: { type: 'FeatureCollection', features } });
    layer.update({ points: [points] });
    return layer.settled();
  });
  await log(`inventory: ${(await layer.stats()).instances} trees drawn ${drawMs} ms after their data`);
  await measure(map, layer, 'inventory-11');
  for (const name of ['ACER', 'PRUNUS', undefined]) {
    const filter = name ? ['==', ['get', 'genus'], name] : undefined;
    await log(
      `filter to ${name ?? 'all'}: ${await timed(() => (layer.update({ points: [{ ...points, filter }] }), layer.settled()))} ms`,
    );
  }
  await measure(map.jumpTo({ zoom: 13.5, pitch: 50 }), layer, 'inventory-13');
  await measure(map.jumpTo({ center: [-123.14, 49.255], zoom: 17, pitch: 60, bearing: 30 }), layer, 'inventory-17');
  map.remove();
}

try {
  for (const section of address.get('sections')?.split(',') ?? ['woods', 'inventory'])
    await Object({ woods, inventory })[section]();
  await post('done', '');
} catch (error) {
  byId('log', HTMLElement).append(String(error));
  await post('done', String(Object(error).stack ?? error));
}
