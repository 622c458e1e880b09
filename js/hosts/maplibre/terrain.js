// The terrain as the map draws it in this frame: the vertices of each tile's mesh, on the CPU and in a texture.
//
// The mesh is coarser than the DEM, and changes as tiles refine. So the vertex shader looks up each tree's foot here, and
// no tree is placed again when the terrain changes. MapLibre 5 has no public way to read the mesh, so this uses its internals.
//
// Layer 0 of the texture is an index: a grid of the coarsest tiles, and then four entries for each tile that is split.
// An entry is the place of its four quarters, minus the layer of its heights, or 0 where nothing is drawn.

import { isAtLeast, requireMembers } from '../bridge/checks.js';

/** @import { Map as MapLibre } from 'maplibre-gl' */
/** @import { Device } from '../../webgl/device.js' */
/** @import { MapView } from './view.js' */

/** @typedef {{ z: number, x: number, y: number, dem: any, borderSum: number, layer: number }} Mesh */
/** @typedef {{ step: number, points: number[][] }} Probe Points of the surface, `step` apart. Where there is none, y is NaN. */

/** Cells along a side of MapLibre's mesh. */
const CELLS = 128;
const SIDE = CELLS + 1;
/** From this version, a DEM's texel has the height at its centre. Before it, that of its north-west corner. */
const CENTRED_TEXELS_VERSION = '6.10';
const LAYER_STEP = 32;
/** A tile that changes is compared with the last surface at so many points a side. Kept trees may lag a move of so many CSS pixels. */
const PROBE_SIDE = 8;
const MAX_UNSEEN_PIXELS = 2;
/** As many as every WebGL 2 context has. */
const MAX_LAYERS = 256;

export class DrawnTerrain {
  /** 0 without terrain. */
  exaggeration = 0;
  /** The lowest and the highest ground, with exaggeration. */
  range = [0, 0];
  /** Rises whenever the surface changes. */
  revision = 0;
  /** @type {number[][]} The boxes around the ground that the last update added, or moved by more than `MAX_UNSEEN_PIXELS`. */
  changes = [];
  #scale = 0;
  /** @type {Map<string, Mesh>} */
  #meshes = new Map();
  /** @type {Float32Array[]} By layer, before exaggeration. */
  #layers = [new Float32Array(SIDE * SIDE)];
  /** @type {Set<number>} */
  #dirtyLayers = new Set();
  /** The grid of the coarsest tiles, and their width in Birnam's units. */
  #grid = { x: 0, y: 0, columns: 0, rows: 0, width: 1 };
  /** @type {{ device: Device, id: number, layers: number } | undefined} */
  #texture;

  /**
   * @param {MapLibre} map
   * @param {MapView} view
   */
  update(map, view) {
    const terrain = /** @type {any} */ (map.terrain);
    const manager = terrain?.tileManager ?? terrain?.sourceCache;
    if (terrain) {
      requireMembers(`maplibre-gl ${map.version}`, {
        getRenderableTiles: manager?.getRenderableTiles,
        getSourceTile: manager?.getSourceTile,
        [`meshSize of ${CELLS}`]: terrain.meshSize === CELLS || undefined,
      });
    }
    /** @type {any[]} */
    const ids = (manager?.getRenderableTiles() ?? []).map((/** @type {any} */ tile) => tile.tileID);
    const drawn = new Map(
      ids
        .filter((id) => id.wrap === view.wrap)
        .slice(0, MAX_LAYERS - 1)
        .map((id) => [id.key, id]),
    );
    const exaggeration = terrain?.exaggeration ?? 0;
    let hasChanged = exaggeration !== this.exaggeration || view.scale !== this.#scale;
    for (const key of this.#meshes.keys()) if (!drawn.has(key)) hasChanged = this.#meshes.delete(key);
    const inset = isAtLeast(map.version, CENTRED_TEXELS_VERSION) ? 0.5 : 0;
    const tiles = [...drawn].map(([key, id]) => ({ key, id: id.canonical, demTile: manager.getSourceTile(id, true) }));
    const stale = tiles.filter(({ key, demTile }) => !this.#isCurrent(key, demTile?.dem));
    const moving = exaggeration === this.exaggeration ? stale : tiles;
    const probes = moving.map(({ id }) => this.#probe(id, view.scale));
    for (const { key, id, demTile } of stale) this.#follow(key, id, demTile, inset);
    this.changes = [];
    if (!hasChanged && stale.length === 0) return;

    [this.exaggeration, this.#scale] = [exaggeration, view.scale];
    const elevations = [...this.#meshes.values()].flatMap(({ dem }) => (dem ? [dem.min, dem.max] : 0));
    this.range = elevations.length > 0 ? [Math.min, Math.max].map((end) => end(...elevations) * exaggeration) : [0, 0];
    this.#buildIndex();
    this.revision++;
    this.changes = probes.flatMap((probe) => this.#movedPart(probe, view));
  }

  /**
   * The same as `find_ground` in `shaders/webgl/map/terrain.wgsl`. It is NaN where the map draws no ground.
   * @param {number} x
   * @param {number} z
   */
  heightAt(x, z) {
    if (this.exaggeration === 0) return 0;
    const grid = this.#grid;
    const index = this.#layers[0];
    let u = x / grid.width - grid.x;
    let v = z / grid.width - grid.y;
    if (!(u >= 0 && v >= 0 && u < grid.columns && v < grid.rows)) return NaN;
    // It runs thousands of times a frame. Nothing is negative, so `| 0` rounds down.
    let entry = index[(v | 0) * grid.columns + (u | 0)];
    while (entry > 0) {
      u = 2 * (u - (u | 0));
      v = 2 * (v - (v | 0));
      entry = index[(entry | 0) + 2 * (v | 0) + (u | 0)];
    }
    if (entry === 0) return NaN;
    u = CELLS * (u - (u | 0));
    v = CELLS * (v - (v | 0));
    const heights = this.#layers[-entry | 0];
    const first = (v | 0) * SIDE + (u | 0);
    u -= u | 0;
    v -= v | 0;
    // Each cell is two triangles, which share its diagonal from north-west to south-east.
    const corner = heights[first + (u > v ? 1 : SIDE)];
    const most = Math.max(u, v);
    const least = Math.min(u, v);
    return (
      this.exaggeration * (heights[first] * (1 - most) + corner * (most - least) + heights[first + SIDE + 1] * least)
    );
  }

  /**
   * Whether the ground lies between two points.
   * @param {number[]} from
   * @param {number[]} to
   */
  hides(from, to) {
    // A pick's point can lie a little under the ground.
    const [steps, tolerance] = [512, 1 + 0.002 * Math.hypot(...to.map((at, i) => at - from[i]))];
    return Array.from({ length: steps }, (_, step) => from.map((at, i) => at + ((to[i] - at) * step) / steps)).some(
      ([x, y, z]) => y + tolerance < this.heightAt(x, z),
    );
  }

  /**
   * Uploads what has changed. It changes the bound texture.
   * @param {Device} device
   */
  upload(device) {
    const { gl } = device;
    if (this.#texture?.device !== device || this.#texture.layers < this.#layers.length) {
      if (this.#texture?.device === device) device.delete(this.#texture.id);
      const layers = this.#layers.length === 1 ? 1 : LAYER_STEP * Math.ceil(this.#layers.length / LAYER_STEP);
      const spec = { format: 'RGB32F', size: [SIDE, SIDE], layers, mips: 1, filters: ['NEAREST', 'NEAREST'], wrap: [] };
      this.#texture = { device, layers, id: device.createTexture(JSON.stringify(spec)) };
      this.#dirtyLayers = new Set(this.#layers.keys());
    }
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, device.textures.get(this.#texture.id)?.handle ?? null);
    for (const layer of this.#dirtyLayers)
      gl.texSubImage3D(
        gl.TEXTURE_2D_ARRAY,
        0,
        0,
        0,
        layer,
        SIDE,
        SIDE,
        1,
        gl.RGB,
        gl.FLOAT,
        withSlopes(this.#layers[layer]),
      );
    this.#dirtyLayers.clear();
  }

  /**
   * The shader's uniforms, after `upload`.
   * @param {number[]} eye
   */
  uniforms(eye) {
    const { x, y, columns, rows, width } = this.#grid;
    const at = [eye[0] / width - x, eye[2] / width - y];
    return {
      map_terrain: this.#texture?.id ?? 0,
      map_terrain_grid: [columns, rows, 1 / width, this.exaggeration],
      map_terrain_eye: [...at.map(Math.floor), ...at.map((along) => along - Math.floor(along))],
    };
  }

  /** Deletes the texture. */
  dispose() {
    this.#texture?.device.delete(this.#texture.id);
  }

  /** @type {(key: string, dem: any) => boolean} */
  #isCurrent(key, dem) {
    const known = this.#meshes.get(key);
    return known !== undefined && known.dem === dem && known.borderSum === (dem ? sumOfBorder(dem) : 0);
  }

  /** @type {(tile: { z: number, x: number, y: number }, scale: number) => Probe} */
  #probe({ z, x, y }, scale) {
    const step = scale / 2 ** z / PROBE_SIDE;
    const points = Array.from({ length: PROBE_SIDE ** 2 }, (_, i) => {
      const east = (x * PROBE_SIDE + (i % PROBE_SIDE) + 0.5) * step;
      const south = (y * PROBE_SIDE + Math.floor(i / PROBE_SIDE) + 0.5) * step;
      return [east, this.heightAt(east, south), south];
    });
    return { step, points };
  }

  /** @type {(probe: Probe, view: MapView) => number[][]} A box around the points that have moved plainly since, if any have. */
  #movedPart({ step, points }, { eye, pixelAngle }) {
    const ends = points.flatMap(([x, before, z]) => {
      const now = this.heightAt(x, z);
      const pixel = pixelAngle * Math.hypot(x - eye[0], now - eye[1], z - eye[2]);
      if (Number.isNaN(now) || Math.abs(now - before) <= MAX_UNSEEN_PIXELS * pixel) return [];
      return (Number.isNaN(before) ? [now] : [now, before]).map((y) => [x, y, z]);
    });
    // The margin allows for slopes of 45° between the points.
    const box = [0, 1, 2].map((axis) => Math.min(...ends.map((end) => end[axis])) - step / 2);
    return ends.length > 0
      ? [[...box, ...[0, 1, 2].map((axis) => Math.max(...ends.map((end) => end[axis])) + step / 2)]]
      : [];
  }

  /**
   * Brings one tile's mesh up to date.
   * @param {string} key
   * @param {{ z: number, x: number, y: number }} tile
   * @param {any} demTile
   * @param {number} inset How far into a texel its height lies.
   */
  #follow(key, { z, x, y }, demTile, inset) {
    const [known, dem] = [this.#meshes.get(key), demTile?.dem];
    const borderSum = dem ? sumOfBorder(dem) : 0;
    const used = new Set([...this.#meshes.values()].map((mesh) => mesh.layer));
    let layer = known?.layer ?? 1;
    while (!known && used.has(layer)) layer++;
    const heights = (this.#layers[layer] ??= new Float32Array(SIDE * SIDE));
    if (dem) sampleDem(heights, dem, 2 ** (z - demTile.tileID.canonical.z), [x, y], inset);
    else heights.fill(0);
    this.#meshes.set(key, { z, x, y, dem, borderSum, layer });
    this.#dirtyLayers.add(layer);
  }

  #buildIndex() {
    const [meshes, index] = [[...this.#meshes.values()], this.#layers[0].fill(0)];
    this.#dirtyLayers.add(0);
    this.#grid = { x: 0, y: 0, columns: 0, rows: 0, width: 1 };
    if (meshes.length === 0) return;
    const top = Math.min(...meshes.map(({ z }) => z));
    const [xs, ys] = [meshes.map(({ z, x }) => x >> (z - top)), meshes.map(({ z, y }) => y >> (z - top))];
    const [x, y] = [Math.min(...xs), Math.min(...ys)];
    const [columns, rows] = [Math.max(...xs) - x + 1, Math.max(...ys) - y + 1];
    this.#grid = { x, y, columns, rows, width: this.#scale / 2 ** top };
    let next = columns * rows;
    meshes.forEach((mesh, i) => {
      let place = (ys[i] - y) * columns + xs[i] - x;
      for (let bit = mesh.z - top - 1; bit >= 0; bit--) {
        if (index[place] <= 0) [index[place], next] = [next, next + 4];
        place = index[place] + 2 * ((mesh.y >> bit) & 1) + ((mesh.x >> bit) & 1);
      }
      index[place] = -mesh.layer;
    });
  }
}

const texels = new Float32Array(3 * SIDE * SIDE);

/**
 * Each height with its rise per cell to the east and to the south, in an array that the next call reuses.
 * @param {Float32Array} heights
 */
function withSlopes(heights) {
  for (let row = 0, at = 0; row < SIDE; row++) {
    const [up, down] = [Math.min(row, 1), Math.min(CELLS - row, 1)];
    for (let column = 0; column < SIDE; column++, at++) {
      const left = Math.min(column, 1);
      const right = Math.min(CELLS - column, 1);
      texels[3 * at] = heights[at];
      texels[3 * at + 1] = (heights[at + right] - heights[at - left]) / (left + right);
      texels[3 * at + 2] = (heights[at + down * SIDE] - heights[at - up * SIDE]) / (up + down);
    }
  }
  return texels;
}

/**
 * MapLibre fills a DEM's border in place when a neighbour loads. The sum of a few of those texels shows that.
 * @param {{ data: Uint32Array, stride: number }} dem
 */
function sumOfBorder({ data, stride }) {
  let sum = 0;
  for (let step = 0; step <= 8; step++) {
    const [along, last] = [Math.floor((step * (stride - 1)) / 8), stride - 1];
    sum += data[along] + data[last * stride + along] + data[along * stride] + data[along * stride + last];
  }
  return sum;
}

/**
 * The heights that MapLibre's `get_elevation` gives a tile's vertices.
 * @param {Float32Array} heights
 * @param {{ data: Uint32Array, stride: number, dim: number, getUnpackVector(): number[] }} dem
 * @param {number} tilesPerDem Along one side.
 * @param {number[]} tile Its x and y.
 * @param {number} inset
 */
function sampleDem(heights, dem, tilesPerDem, tile, inset) {
  const { data, stride, dim } = dem;
  const [red, green, blue, shift] = dem.getUnpackVector();
  const texel = (/** @type {number} */ at) =>
    (data[at] & 255) * red + ((data[at] >> 8) & 255) * green + ((data[at] >> 16) & 255) * blue - shift;
  const offset = (stride - dim) / 2 - inset;
  const step = dim / tilesPerDem / CELLS;
  const [left, top] = tile.map((along) => (along % tilesPerDem) * CELLS * step + offset);
  for (let row = 0; row < SIDE; row++) {
    const v = top + row * step;
    const y = Math.min(Math.floor(v), stride - 2);
    for (let column = 0; column < SIDE; column++) {
      const u = left + column * step;
      const x = Math.min(Math.floor(u), stride - 2);
      const at = y * stride + x;
      const north = texel(at) * (1 + x - u) + texel(at + 1) * (u - x);
      const south = texel(at + stride) * (1 + x - u) + texel(at + stride + 1) * (u - x);
      heights[row * SIDE + column] = north + (south - north) * (v - y);
    }
  }
}
