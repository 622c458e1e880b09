// The map's camera in Birnam's coordinates, and the tiles that it sees.
//
// Birnam's x and z are Mercator's x and y, times the width of the world at a reference latitude. Its y is the elevation.
// Those latitudes are fixed steps apart, so that a wood has the same trees at each visit.

import { splitCamera } from '../bridge/camera.js';
import { mercatorX, worldMetres } from './mercator.js';

/** @import { CustomRenderMethodInput, Map as MapLibre } from 'maplibre-gl' */
/** @import { HostCamera } from '../bridge/camera.js' */

/** The natural logarithm of the ratio between neighbouring scales. */
const SCALE_STEP = 0.06;
/** A scale is kept until the map's is this many steps away. Changing it places every tree again. */
const MAX_STEPS_OFF = { near: 0.75, far: 8 };
/** Below this zoom, a short pan crosses many steps, and no spacing can be seen. */
const NEAR_ZOOM = 9;
/** Below this pitch, the terrain hides little, and the line of sight is not searched. */
const MIN_HIDING_PITCH = 55;
const SIGHT_RAYS = 40;
/** A ray's first sample is this many metres from the eye, and each next is this much farther than the last. */
const FIRST_SIGHT_STEP = 20;
const SIGHT_STEP = 1.05;
/** Ground counts as seen if it is within this angle, in radians, of the nearer skyline. That allows for notches between rays. */
const SIGHT_MARGIN = 0.01;

/**
 * Birnam's units in the width of the world.
 * @param {MapLibre} map
 * @param {number} current 0 at first.
 */
export function worldScale(map, current) {
  const steps = Math.log(worldMetres(map.getCenter().lat)) / SCALE_STEP;
  const isKept =
    Math.abs(steps - Math.log(current) / SCALE_STEP) < MAX_STEPS_OFF[map.getZoom() < NEAR_ZOOM ? 'far' : 'near'];
  // A whole number is the same in every browser.
  return isKept ? current : Math.round(Math.exp(Math.round(steps) * SCALE_STEP));
}

/** @typedef {{ level: number, x: number, y: number, distance: number }} SeenTile Of level 0 at the finest. */

export class MapView {
  /** @type {HostCamera} */
  camera;
  /** Facing in. */
  #planes;
  /** The nearest and the farthest clip w that is drawn. */
  #depths;
  #tallest;
  /** How far ahead the frame's lowest ray runs for each metre that it falls, whatever the padding. */
  #minRun;

  /**
   * @param {MapLibre} map
   * @param {CustomRenderMethodInput} input
   * @param {number} scale From `worldScale`.
   * @param {number} tallest The height that culling allows for trees, in metres.
   */
  constructor(map, { modelViewProjectionMatrix: matrix, fov, nearZ, farZ }, scale, tallest) {
    this.#tallest = tallest;
    const { lng, lat } = map.getCenter();
    this.scale = scale;
    this.zoom = map.getZoom();
    this.#depths = [nearZ, farZ];
    this.#minRun = Math.max(Math.tan((map.getPitch() * Math.PI) / 180 - fov), 0);
    /** Towards the top of the picture, in radians clockwise from north. Absent unless the camera is low and level. */
    this.heading =
      map.getPitch() >= MIN_HIDING_PITCH && map.getRoll() === 0 ? (map.getBearing() * Math.PI) / 180 : undefined;
    /** The copy of the world that the trees are drawn on. */
    this.wrap = Math.floor(mercatorX(lng));
    /** Birnam's units in a metre along the ground, at the map's centre. */
    this.unitsPerMetre = scale / worldMetres(lat);
    const { width, height } = map.getCanvas();
    this.size = [width, height];
    this.cssSize = [width / map.getPixelRatio(), height / map.getPixelRatio()];
    /** The width of a CSS pixel, over its distance. */
    this.pixelAngle = (2 * Math.tan(fov / 2)) / this.cssSize[1];

    // MapLibre's matrix takes x and y in pixels, and z in metres.
    const worldPixels = 512 * 2 ** this.zoom;
    const [east, south, up, origin] = [0, 4, 8, 12].map((at) => [0, 1, 2, 3].map((row) => matrix[at + row]));
    const projection = [
      ...east.map((value) => (value * worldPixels) / scale),
      ...up,
      ...south.map((value) => (value * worldPixels) / scale),
      ...origin.map((value, row) => value + east[row] * worldPixels * this.wrap),
    ];
    this.camera = { view: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1], projection, depthRange: '-1..1' };
    const { view } = splitCamera(this.camera);
    this.eye = [0, 4, 8].map((at) => -(view[at] * view[12] + view[at + 1] * view[13] + view[at + 2] * view[14]));
    this.#planes = [0, 1, 2].flatMap((row) =>
      [1, -1].map((sign) => [0, 4, 8, 12].map((at) => projection[at + 3] + sign * projection[at + row])),
    );
  }

  /** @type {(row: number, x: number, y: number, z: number) => number} One of a point's clip coordinates. */
  #clip(row, x, y, z) {
    const matrix = this.camera.projection;
    return matrix[row] * x + matrix[4 + row] * y + matrix[8 + row] * z + matrix[12 + row];
  }

  /** Clip w for each unit along the view axis. */
  get #depthPerUnit() {
    return Math.hypot(...[3, 7, 11].map((at) => this.camera.projection[at]));
  }

  /**
   * Brings the far plane in to the farthest ground whose trees could show. Most of a view in the mountains is behind a ridge.
   * @param {(x: number, z: number) => number} heightAt
   * @param {number} highest No ground is higher.
   * @returns {import('../../webgl/types.js').TerrainFan | undefined} The heights that it read.
   */
  stopAtSkyline(heightAt, highest) {
    if (this.heading === undefined) return undefined;
    const [[eyeX, eyeY, eyeZ], [sine, cosine]] = [this.eye, [Math.sin(this.heading), Math.cos(this.heading)]];
    const reach = (1.5 * this.#depths[1]) / this.#depthPerUnit;
    // The frustum is wider over the ground than across the screen, and padding moves it sideways.
    const halfWidth = 0.8 * this.pixelAngle * this.cssSize[0];
    const top = highest + this.#tallest - eyeY;
    // Nearer than this, even the highest ground is below the frame.
    const nearest = Math.max(FIRST_SIGHT_STEP, -top * this.#minRun);
    const steps = Math.max(Math.ceil(Math.log(reach / nearest) / Math.log(SIGHT_STEP)), 0);
    const distances = new Float32Array(steps).map((_, step) => nearest * SIGHT_STEP ** step);
    const heights = new Float32Array((SIGHT_RAYS + 1) * steps).fill(-Infinity);
    let farthest = 0;
    for (let ray = 0; ray <= SIGHT_RAYS; ray++) {
      const across = halfWidth * ((2 * ray) / SIGHT_RAYS - 1);
      for (let step = 0, skyline = -Infinity; step < steps; step++) {
        const ahead = distances[step];
        if (Math.max(top, 0) / ahead + SIGHT_MARGIN < skyline) break;
        const x = eyeX + ahead * (sine + across * cosine);
        const z = eyeZ + ahead * (across * sine - cosine);
        const y = heightAt(x, z);
        if (Number.isNaN(y)) continue;
        heights[ray * steps + step] = y;
        const depth = this.#clip(3, x, y, z);
        if (depth > farthest && (y + this.#tallest - eyeY) / ahead + SIGHT_MARGIN > skyline) {
          const isInFrame = this.#clip(1, x, y, z) < 1.1 * depth && Math.abs(this.#clip(0, x, y, z)) < 1.2 * depth;
          if (isInFrame) farthest = depth;
        }
        skyline = Math.max(skyline, (y - eyeY) / ahead);
      }
    }
    if (farthest > 0)
      this.#depths[1] = Math.min(this.#depths[1], SIGHT_STEP ** 3 * farthest + this.#tallest * this.#depthPerUnit);
    return { eye: this.eye, ahead: [sine, -cosine], halfWidth, distances, heights };
  }

  /** @returns {HostCamera} With that far plane. `useMapDepth` makes its frame fit the map's depth buffer. */
  get cullingCamera() {
    const [[near, far], projection] = [this.#depths, Array.from(this.camera.projection)];
    for (const at of [2, 6, 10, 14])
      projection[at] = (projection[at + 1] * (far + near) - (at === 14 ? 2 * far * near : 0)) / (far - near);
    return { ...this.camera, projection };
  }

  /** @param {import('../../webgl/types.js').Frame} frame */
  useMapDepth({ camera }) {
    const [clipFromWorld, [x, y, z]] = /** @type {number[][]} */ ([camera.clip_from_world, camera.eye]);
    for (const at of [2, 6, 10]) clipFromWorld[at] = this.camera.projection[at];
    clipFromWorld[14] = this.#clip(2, x, y, z);
  }

  /**
   * The leaves of a quadtree that are in view, nearest first.
   * @param {object} grid
   * @param {number} grid.size The side of a tile of level 0.
   * @param {number} grid.levels
   * @param {number} grid.maxPixels A tile is split if it would be wider than this, unless that gives too many.
   * @param {number} grid.maxTiles
   * @param {number[]} elevations The lowest and the highest ground.
   * @returns {SeenTile[]}
   */
  tiles({ size, levels, maxPixels, maxTiles }, [lowest, highest]) {
    // A large tile can pass the test of every plane, and yet be beyond the frustum's corners.
    const reach = (this.#depths[1] / this.#depthPerUnit) * Math.hypot(1, this.pixelAngle * Math.hypot(...this.cssSize));
    /** @type {(level: number, x: number, y: number) => SeenTile[]} */
    const seen = (level, x, y) => {
      const width = size * 2 ** level;
      // The margin takes in crowns whose feet are out of view.
      const margin = this.#tallest / 2;
      const min = [x * width - margin, lowest, y * width - margin];
      const max = [(x + 1) * width + margin, highest + this.#tallest, (y + 1) * width + margin];
      const isOutside = (/** @type {number[]} */ plane) =>
        min.reduce((sum, low, i) => sum + plane[i] * (plane[i] > 0 ? max[i] : low), plane[3]) < 0;
      if (this.#planes.some(isOutside)) return [];
      const distance = Math.hypot(...this.eye.map((at, i) => Math.max(min[i] - at, at - max[i], 0)));
      return distance > reach ? [] : [{ level, x, y, distance }];
    };
    const pixels = (/** @type {SeenTile} */ tile) =>
      tile.level === 0 ? 0 : (size * 2 ** tile.level) / (tile.distance * this.pixelAngle + 1e-9);
    const [x, , y] = this.eye.map((at) => Math.floor(at / (size * 2 ** (levels - 1))));
    const around = [-2, -1, 0, 1, 2];
    const tiles = around.flatMap((row) => around.flatMap((column) => seen(levels - 1, x + column, y + row)));
    while (tiles.length > 0 && tiles.length + 3 <= maxTiles) {
      const widest = tiles.reduce((a, b) => (pixels(b) > pixels(a) ? b : a));
      if (pixels(widest) <= maxPixels) break;
      const quarters = [0, 1, 2, 3].flatMap((i) =>
        seen(widest.level - 1, 2 * widest.x + (i & 1), 2 * widest.y + (i >> 1)),
      );
      tiles.splice(tiles.indexOf(widest), 1, ...quarters);
    }
    return tiles.sort((a, b) => a.distance - b.distance);
  }
}
