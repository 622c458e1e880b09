// All that a layer holds while it is on a map: the renderer, its models, and the trees.

import { badArgument, BirnamError } from '../../core/error.js';
import { nextTask } from '../../core/task.js';
import { isPrepass } from '../../webgl/programs.js';
import { ContextRenderer } from '../../webgl/renderer.js';
import { abortable } from '../../workers.js';
import { fogOf, lightOf } from './light.js';
import { latitude, longitude } from './mercator.js';
import { ENTRY_STRETCH, MAX_POINT_ENTRIES } from './options.js';
import { Points } from './points.js';
import { Sources } from './sources.js';
import { DrawnTerrain } from './terrain.js';
import { MapView, worldScale } from './view.js';
import { Woods } from './woods.js';

/** @import { CustomRenderMethodInput, Map as MapLibre } from 'maplibre-gl' */
/** @import { Asset } from '../../core/asset.js' */
/** @import { Style } from './options.js' */
/** @import { FeatureStates } from './states.js' */
/** @import { FeatureState, LayerSetup } from './types.js' */

/**
 * @typedef {object} Context What points and woods share.
 * @property {MapLibre} map
 * @property {import('../../webgl/forest.js').WebGLForest} birnam
 * @property {Map<string, { asset: Asset, height: number }>} models
 * @property {Sources} sources
 * @property {DrawnTerrain} terrain
 * @property {FeatureStates} states
 * @property {number} tallest No tree so far is taller, in metres. Whoever places one that is raises it.
 * @property {AbortSignal} signal Aborts when the layer leaves the map.
 * @property {() => void} repaint
 * @property {() => void} onIdle For work that ends without a change.
 * @property {() => boolean} isPlanted Whether the last frame had all that its covers' tiles give.
 * @property {(error: unknown) => void} fail
 * @property {(message: string) => void} warn
 */

/**
 * @typedef {object} Tree What a pick found. A wood's tree keeps its own state.
 * @property {import('./sources.js').Query} query
 * @property {import('./features.js').Feature} feature
 * @property {() => FeatureState} [getState]
 * @property {(state: FeatureState) => unknown} [setState]
 */

const SHADE_PROGRAMS = ['card_shade', 'splat_shade', 'wood_shade'];

/** On a globe, which is flat from zoom 12, trees grow in over these zooms. */
const GLOBE_ZOOMS = [12, 12.3];
/** Woods do so on any map. */
const WOOD_ZOOMS = [9.5, 10.5];

/** In metres. It also allows for the ground between the samples that culling takes. */
const MIN_TALLEST = 60;

/** MapLibre changes no other pixel-store state but the alignment, to 1 or 4. Texels of 4 bytes or more are the same with either. */
const MAP_UNPACKING = { FLIP_Y_WEBGL: 0, PREMULTIPLY_ALPHA_WEBGL: 0 };

/** @type {(zoom: number, zooms: number[]) => number} */
const growthAt = (zoom, [from, to]) => Math.sqrt(Math.min(Math.max((zoom - from) / (to - from), 0), 1));

export class MapScene {
  /** @type {ContextRenderer | undefined} Absent until the models have loaded. */
  renderer;
  /** @type {MapView | undefined} Absent if the map's last frame did not show the layer. */
  view;
  /** @type {Points[]} */
  points = [];
  /** @type {Woods[]} */
  #woods = [];
  #map;
  #style;
  #terrain = new DrawnTerrain();
  /** @type {Context | undefined} */
  #context;
  #lifetime = new AbortController();
  #scale = 0;
  /** What the shaders placed the trees by in the last frame, as JSON. */
  #placing = ['', ''];
  #wasCalled = false;
  #isRepaintDue = false;
  #detailArrivals = 0;
  /** @type {Set<{ resolve: () => void, reject: (error: unknown) => void }>} The calls of `settled` that wait. */
  #waiting = new Set();

  /**
   * @param {MapLibre} map
   * @param {WebGL2RenderingContext} gl
   * @param {LayerSetup} setup
   * @param {Style} style
   * @param {FeatureStates} states
   */
  constructor(map, gl, setup, style, states) {
    this.#map = map;
    this.#style = style;
    map.on('render', this.#afterFrame);
    this.started = this.#start(gl, setup, states);
    this.started.catch(
      (error) =>
        this.#lifetime.signal.aborted || console.error(`Birnam: the layer "${setup.id}" did not start.`, error),
    );
  }

  /** @param {Style} style */
  setStyle(style) {
    const context = this.#context;
    this.#style = style;
    if (!context) return;
    context.birnam.configure({ splatPixels: style.splatPixels, meshSwitch: style.meshSwitch });
    for (const gone of [...this.points.splice(style.points.length), ...this.#woods.splice(style.areas.length)])
      gone.dispose();
    this.points = style.points.map((options, i) =>
      Object.assign(this.points[i] ?? new Points(context, options, i), { options }),
    );
    this.#woods = style.areas.map((options, i) =>
      Object.assign(this.#woods[i] ?? new Woods(context, options), { options }),
    );
    for (const points of this.points) if (this.view) points.restyle(this.view);
    this.repaint();
  }

  /** Resolves after a frame that lacked nothing. It rejects if anything fails meanwhile. */
  async settled() {
    await this.started;
    await this.#treesDrawn();
    const arrivals = this.#detailArrivals;
    await this.renderer?.birnam.settled();
    if (this.#detailArrivals !== arrivals) await this.#treesDrawn();
  }

  /** Resolves after a frame that had every tree, though perhaps not the finest mips of their models. */
  #treesDrawn() {
    this.#lifetime.signal.throwIfAborted();
    this.repaint();
    return new Promise((/** @type {(value: void) => void} */ resolve, reject) =>
      this.#waiting.add({ resolve, reject }),
    );
  }

  repaint = () => {
    this.#isRepaintDue = true;
    if (!this.#lifetime.signal.aborted) this.#map.triggerRepaint();
  };

  /** @param {CustomRenderMethodInput} input */
  draw(input) {
    const [map, renderer, context] = [this.#map, this.renderer, this.#context];
    if (!renderer?.device || !context) return;
    const isGlobe = input.defaultProjectionData.projectionTransition > 0;
    const growth = isGlobe ? 0 : map.getProjection()?.type === 'globe' ? growthAt(map.getZoom(), GLOBE_ZOOMS) : 1;
    if (growth === 0) return;
    try {
      this.#scale = worldScale(map, this.#scale);
      const view = new MapView(map, input, this.#scale, context.tallest);
      const woodGrowth = growth * growthAt(view.zoom, WOOD_ZOOMS);
      [this.view, this.#wasCalled, context.sources.isLoading] = [view, true, false];
      this.#terrain.update(map, view);
      const heightAt = (/** @type {number} */ x, /** @type {number} */ z) => this.#terrain.heightAt(x, z);
      renderer.setOccludingTerrain(map.terrain ? view.stopAtSkyline(heightAt, this.#terrain.range[1]) : undefined);
      for (const entry of [...this.points, ...this.#woods]) {
        try {
          entry.update(view, woodGrowth > 0);
        } catch (error) {
          entry.dispose();
          this.#fail(error);
        }
      }
      const { lights, uniforms } = lightOf(map, this.#style.sun, this.#style.shade * growth);
      const minPixels = Array.from(
        { length: MAX_POINT_ENTRIES },
        (_, i) => (this.#style.points[i]?.minPixels ?? 0) * map.getPixelRatio(),
      );
      const entries = [0, woodGrowth, 0, 0, ...minPixels.flatMap((pixels) => [pixels, growth, 0, 0])];
      const placing = {
        map_entries: entries,
        map_entry_stretch: ENTRY_STRETCH,
        map_units_per_metre: view.unitsPerMetre,
      };
      const all = { ...uniforms, ...fogOf(map, input, view), ...placing };
      this.#terrain.upload(renderer.device);
      renderer.hooks.uniforms = ({ eye }) => ({ ...all, ...this.#terrain.uniforms(Object(eye)) });
      renderer.hooks.minPixels = Math.max(...minPixels);
      this.#invalidate(
        renderer,
        context.tallest,
        [entries, map.terrain && 'terrain'],
        [placing, lights.sunDirection, this.#terrain.revision],
      );
      renderer.draw(view.cullingCamera, lights);
      if (!renderer.settled || !renderer.exact) this.repaint();
    } catch (error) {
      this.#fail(error);
    }
  }

  /**
   * Tells the far-field cache what the map's shaders have changed, which the scene knows nothing of.
   * @param {ContextRenderer} renderer
   * @param {number} tallest
   * @param {unknown} sizes A change of these must show at once.
   * @param {unknown} tints These drift as the camera moves, and can lag a little.
   */
  #invalidate(renderer, tallest, sizes, tints) {
    const [before, now] = [this.#placing, [sizes, tints].map((it) => JSON.stringify(it))];
    const boxes = now[0] === before[0] ? this.#terrain.changes : [[-1, -1, -1, 1, 1, 1].map((it) => 1e15 * it)];
    for (const box of boxes) renderer.invalidate(box.map((at, i) => at + (i < 3 ? -0.5 : 1) * tallest));
    if (now[1] !== before[1]) renderer.invalidate();
    this.#placing = now;
  }

  /**
   * @param {number} x In CSS pixels from the map's left edge.
   * @param {number} y From its top.
   */
  async pick(x, y) {
    const [{ view, renderer }, context] = [this, this.#context];
    if (!view || !renderer || !context) return null;
    const pointer = { x: (2 * x) / view.cssSize[0] - 1, y: 1 - (2 * y) / view.cssSize[1] };
    const hit = await renderer.pick(view.camera, view.size, pointer);
    if (!hit || this.#terrain.hides(view.eye, hit.position)) return null;
    const asset = hit.cover ? hit.asset : renderer.birnam.read(hit.id)[0].asset;
    const [model] = [...context.models].find(([, it]) => it.asset === asset) ?? [''];
    const [east, stored, south] = hit.base;
    const drawn = this.#terrain.heightAt(east, south);
    const lngLat = { lng: longitude(east / view.scale), lat: latitude(south / view.scale) };
    const tree = (await Promise.all([...this.points, ...this.#woods].map((entry) => entry.treeOf(hit)))).find(Boolean);
    return tree ? { tree, model, lngLat, elevation: Number.isNaN(drawn) ? stored : drawn } : null;
  }

  dispose() {
    const reason = new BirnamError('disposed', 'The layer has left its map. Add it again.');
    this.#lifetime.abort(reason);
    this.#map.off('render', this.#afterFrame);
    this.#waiting.forEach(({ reject }) => reject(reason));
    this.#waiting.clear();
    for (const entry of [...this.points, ...this.#woods]) entry.dispose();
    this.#terrain.dispose();
  }

  /** @type {(gl: WebGL2RenderingContext, setup: LayerSetup, states: FeatureStates) => Promise<void>} */
  async #start(gl, { models: sources, maxGpuBytes, maxAssetBytes }, states) {
    const [map, { signal }] = [this.#map, this.#lifetime];
    // It must see the data that comes while the models load.
    const mapData = new Sources(map, signal);
    const renderer = await ContextRenderer.create({ maxGpuBytes, maxAssetBytes, signal });
    renderer.unpacking = MAP_UNPACKING;
    const { birnam } = renderer;
    signal.addEventListener('abort', () => birnam.dispose());
    /** @type {unknown} */
    let compiled;
    /** @type {import('../../webgl/types.js').Frame | undefined} */
    let shade;
    renderer.hooks = {
      isMap: true,
      uniforms: () => ({}),
      minPixels: 0,
      beforeDraw: (programs) => {
        // The first frames have no trees, so this links while their tiles load.
        if (programs !== compiled) programs.compile('color', SHADE_PROGRAMS);
        compiled = programs;
        const { view } = this;
        // The shade lies on the ground, and so cannot be kept with the far trees.
        const hasShade = view && this.#style.shade > 0;
        shade = hasShade ? renderer.frame(view.cullingCamera, renderer.viewportSize(), 'shade') : undefined;
      },
      // The shade comes after the trees' depth prepass, which hides most of it in a wood.
      draw: (frame, draw) => {
        for (const each of [frame, shade]) if (each) this.view?.useMapDepth(each);
        draw({ ...frame, draws: frame.draws.filter(isPrepass) });
        if (shade) draw(shade);
        draw({ ...frame, draws: frame.draws.filter((it) => !isPrepass(it)) });
      },
    };
    renderer.setContext(gl);
    for (const event of ['statechange', 'assetload']) birnam.addEventListener(event, this.repaint);
    birnam.addEventListener('assetload', () => this.#detailArrivals++);
    const load = async (/** @type {[string, LayerSetup['models'][string]]} */ [name, source]) => {
      const asset = await (typeof source === 'function' ? source(birnam) : birnam.loadAsset(source));
      if (!asset?.info) throw badArgument(`models.${name}`, 'must resolve to an asset');
      // What lies below the origin, such as roots, is not part of the height.
      const { min, max } = asset.info.bounds;
      return /** @type {const} */ ([name, { asset, height: max[1] > 0 ? max[1] : max[1] - min[1] }]);
    };
    const [models] = await abortable(
      Promise.all([Promise.all(Object.entries(sources).map(load)), renderer.compile()]),
      signal,
    );
    this.renderer = renderer;
    this.#context = {
      ...{ map, birnam, states, signal, models: new Map(models), sources: mapData, terrain: this.#terrain },
      ...{ repaint: this.repaint, onIdle: this.#checkSettled, fail: this.#fail },
      tallest: MIN_TALLEST,
      isPlanted: () => renderer.settled,
      warn: (message) => renderer.reporter.warn(message),
    };
    this.setStyle(this.#style);
  }

  /** @param {unknown} error */
  #fail = (error) => {
    if (this.#lifetime.signal.aborted || Object(error).name === 'AbortError') return;
    this.renderer?.reporter.fail(error);
    this.#waiting.forEach(({ reject }) => reject(error));
    this.#waiting.clear();
  };

  #afterFrame = () => {
    if (!this.#wasCalled) this.view = undefined;
    this.#isRepaintDue = this.#wasCalled && !(this.renderer?.settled && this.renderer.exact);
    this.#wasCalled = false;
    // A cover asks for its tiles just after the frame.
    if (this.#waiting.size > 0) nextTask().then(this.#checkSettled);
  };

  #checkSettled = () => {
    if (this.#waiting.size === 0 || !this.#map.style) return;
    const isLoading = () => this.#context?.sources.isLoading || !this.#map.areTilesLoaded();
    const isBusy = this.view && (isLoading() || [...this.points, ...this.#woods].some((entry) => entry.isBusy));
    if (isBusy || this.#isRepaintDue) return;
    this.#waiting.forEach(({ resolve }) => resolve());
    this.#waiting.clear();
  };
}
