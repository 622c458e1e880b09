// What the map's terrain hides of the MapLibre layer, and which of its changes the layer hears of.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DrawnTerrain } from '../../js/hosts/maplibre/terrain.js';
import { launch } from './support/browser.js';
import { mapRunner } from './support/map-server.js';

const browser = await launch({ pictures: false });
const run = await mapRunner(browser, '6');

test('a tall tree shows over a ridge that hides its ground', async (t) => {
  const shown = await run(t, async ({ createMap, addTrees, geoJson, point, lngLatOf, shot }) => {
    const style = { sources: { spots: geoJson([point([7000, 0])]) }, terrain: { source: 'dem', exaggeration: 2 } };
    const map = await createMap(style, { center: lngLatOf([1500, 0]), zoom: 12, pitch: 80, bearing: 90 });
    const trees = await addTrees(map, { points: [{ source: 'spots', height: 20, minPixels: 6 }] });
    const short = shot(map).count('green');
    trees.update({ points: [{ source: 'spots', height: 1800 }] });
    await trees.settled();
    return [short, shot(map, 'tall').count('green')];
  });
  assert.ok(shown[0] === 0 && shown[1] > 20, String(shown));
});

test('woods behind a ridge are not drawn, and the picture is the same', async (t) => {
  const [culled, whole, differing] = await run(
    t,
    async ({ createMap, addTrees, geoJson, rectangle, lngLatOf, shot }) => {
      const woods = geoJson([rectangle([1800, -1500, 12000, 1500])]);
      const sky = { 'sky-color': 'white', 'horizon-color': 'white', 'fog-ground-blend': 1 };
      const style = { sources: { woods }, sky, terrain: { source: 'dem', exaggeration: 2 } };
      const map = await createMap(style, {
        size: [120, 360],
        center: lngLatOf([1500, 0]),
        zoom: 13.5,
        pitch: 82,
        bearing: 85,
      });
      const trees = await addTrees(map, { areas: [{ source: 'woods', spacing: 20 }], shade: 0.6 });
      const frames = [];
      // The layer does not search the skyline of a map that is rolled.
      for (const roll of [0, 1e-6]) {
        map.setRoll(roll);
        await trees.settled();
        const { data, count } = shot(map, `behind-ridge-${roll}`);
        frames.push({ data, shown: count('any'), splats: (await trees.stats()).drawn.splats });
      }
      const differing = frames[0].data.filter((byte, i) => Math.abs(byte - frames[1].data[i]) > 24).length;
      return [...frames.map(({ shown, splats }) => ({ shown, splats })), differing];
    },
  );
  t.diagnostic(JSON.stringify({ culled, whole, differing }));
  assert.ok(whole.shown > 500 && culled.splats < 0.8 * whole.splats);
  assert.ok(differing < 0.005 * whole.shown);
});

test('the terrain reports the ground that is new or has plainly moved, and not a tile that only refines', () => {
  const [terrain, view] = [new DrawnTerrain(), { wrap: 0, scale: 4000, eye: [0, 3000, 0], pixelAngle: 1e-3 }];
  /** Each tile is its zoom, x, y and height. It gives the least x and the greatest y of each box. */
  const changes = (...tiles) => {
    const ids = tiles.map(([z, x, y, height]) => ({
      key: `${[z, x, y, height]}`,
      wrap: 0,
      canonical: { z, x, y },
      height,
    }));
    const demOf = (height) => ({
      data: new Uint32Array(16).fill(height),
      stride: 4,
      dim: 2,
      getUnpackVector: () => [1, 0, 0, 0],
    });
    const tileManager = {
      getRenderableTiles: () => ids.map((tileID) => ({ tileID })),
      getSourceTile: (tileID) => ({ tileID, dem: demOf(tileID.height) }),
    };
    terrain.update({ version: '6.0.0', terrain: { tileManager, meshSize: 128, exaggeration: 1 } }, view);
    return terrain.changes.map((box) => [box[0], Math.round(box[4])]);
  };
  assert.deepEqual(changes([1, 0, 0, 10]), [[0, 135]]);
  assert.deepEqual(changes([2, 0, 0, 12], [2, 1, 0, 200]), [[1000, 263]]);
  assert.deepEqual(changes([2, 0, 0, 12], [2, 1, 0, 200], [2, 2, 0, 50]), [[2000, 113]]);
});
