// The MapLibre layer on real tiles of Innsbruck and Vancouver's inventory, from the folder that BIRNAM_MAPS names.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch } from './support/browser.js';
import { mapRunner } from './support/map-server.js';

const MAPS = process.env.BIRNAM_MAPS;
const options = { skip: !MAPS && 'BIRNAM_MAPS is not set' };
const run = MAPS && (await mapRunner(await launch({ pictures: false }), '6', { routes: { '/maps/': MAPS } }));

test("Innsbruck's trees stand in its woods, on its terrain", options, async (t) => {
  const hits = await run(t, async ({ createMap, addTrees, shot }) => {
    const tiles = (path) => [`${location.origin}/maps/innsbruck/${path}`];
    const sources = {
      openmaptiles: { type: 'vector', tiles: tiles('vector/{z}/{x}/{y}.pbf'), minzoom: 9, maxzoom: 13 },
      dem: { type: 'raster-dem', tiles: tiles('terrain/{z}/{x}/{y}.png'), minzoom: 10, maxzoom: 12 },
    };
    const woods = { source: 'openmaptiles', 'source-layer': 'landcover', filter: ['==', ['get', 'class'], 'wood'] };
    const layers = [{ id: 'woods', type: 'fill', ...woods, paint: { 'fill-color': 'white' } }];
    const map = await createMap(
      { sources, layers, terrain: { source: 'dem' } },
      { center: [11.395, 47.2845], zoom: 14.5, pitch: 0 },
    );
    const exclude = ['transportation', 'water', 'building'].map((layer) => ({ 'source-layer': layer }));
    const trees = await addTrees(map, {
      areas: [{ ...woods, rules: [{ model: 'spruce', height: [14, 24] }], exclude }],
    });
    const green = shot(map, 'innsbruck').pixels('green');
    const found = [];
    for (let i = 0.5; i < 6; i++) {
      const { feature, lngLat, elevation } = await trees.pick(green[Math.floor((i * green.length) / 6)]);
      const { x, y } = map.project(lngLat);
      const isInWood =
        map.queryRenderedFeatures(
          [
            [x - 1, y - 1],
            [x + 1, y + 1],
          ],
          { layers: ['woods'] },
        ).length > 0;
      found.push({
        kind: feature.properties.class,
        isInWood,
        elevation,
        above: elevation - map.queryTerrainElevation(lngLat),
      });
    }
    return found;
  });
  for (const hit of hits)
    assert.ok(
      hit.kind === 'wood' && hit.isInWood && hit.elevation > 600 && Math.abs(hit.above) < 5,
      JSON.stringify(hit),
    );
});

test("Vancouver's street trees are all placed, show from afar, and filter by genus", options, async (t) => {
  const found = await run(t, async ({ createMap, addTrees, collection, shot }) => {
    const unzipped = (await fetch('/maps/vancouver-trees.csv.gz')).body.pipeThrough(new DecompressionStream('gzip'));
    const rows = (await new Response(unzipped).text())
      .trim()
      .split('\n')
      .slice(1)
      .map((row) => row.split(','));
    const features = rows.map(([, lng, lat, genus]) => ({
      ...{ type: 'Feature', properties: { genus } },
      geometry: { type: 'Point', coordinates: [Number(lng), Number(lat)] },
    }));
    const sources = { inventory: { type: 'geojson', data: collection(features), maxzoom: 0 } };
    const map = await createMap({ sources }, { center: [-123.12, 49.25], zoom: 8.5, pitch: 0 });
    const points = { source: 'inventory', minPixels: 1 };
    const trees = await addTrees(map, { points: [points] });
    const [all, green] = [(await trees.stats()).drawn.splats, shot(map, 'vancouver').count('green')];
    trees.update({ points: [{ ...points, filter: ['==', ['get', 'genus'], 'ACER'] }] });
    await trees.settled();
    return {
      all,
      green,
      maples: (await trees.stats()).drawn.splats,
      rows: rows.filter((row) => row[3] === 'ACER').length,
    };
  });
  assert.deepEqual([found.all, found.maples], [123_840, found.rows]);
  assert.ok(found.green > 2000);
});
