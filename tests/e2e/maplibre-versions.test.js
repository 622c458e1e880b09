// What the layer takes from the map, in MapLibre 5 and 6: its terrain, its life cycle, and its light and fog.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch } from './support/browser.js';
import { mapRunner, near } from './support/map-server.js';

const browser = await launch({ pictures: false });
const runners = { 6: await mapRunner(browser, '6'), 5: await mapRunner(browser, '5') };

for (const [version, run] of Object.entries(runners)) {
  test(`MapLibre ${version}: a foot is within a pixel of the drawn ground, from zoom 8 to 15.5`, async (t) => {
    const errors = await run(t, async ({ createMap, addTrees, geoJson, point, rectangle, lngLatOf, shot, meanOf }) => {
      // Each spot has a red mark that the map drapes over its mesh, and a tree that is a dot.
      const layers = [{ id: 'marks', type: 'fill', source: 'marks', paint: { 'fill-color': 'red' } }];
      const sources = { marks: { ...geoJson([]), tolerance: 0 }, spots: geoJson([]) };
      const map = await createMap({ sources, layers });
      const trees = await addTrees(map, { points: [{ source: 'spots', height: 0.01, minPixels: 5, color: 'blue' }] });
      /** From each mark to its tree's crown, in pixels. */
      const offsets = async (spots, name) => {
        await trees.settled();
        const dots = shot(map, name).pixels('blue');
        const marks = shot(map.setLayoutProperty('trees', 'visibility', 'none')).pixels('red');
        map.setLayoutProperty('trees', 'visibility', 'visible');
        return spots.flatMap((spot) => {
          const { x, y } = map.project(lngLatOf(spot));
          const [ground, crown] = [marks, dots].map((all) =>
            meanOf(all.filter((it) => Math.hypot(it.x - x, it.y - y) < 12)),
          );
          return [crown.x - ground.x, crown.y - ground.y];
        });
      };
      const found = [];
      for (const [zoom, pitch, exaggeration, mark, spots] of [
        [
          15.5,
          50,
          2,
          2,
          [
            [-40, 0],
            [0, 30],
            [45, -10],
          ],
        ],
        [
          11.5,
          40,
          2,
          30,
          [
            [-700, 100],
            [100, 500],
            [500, -400],
          ],
        ],
        [
          8,
          50,
          3,
          450,
          [
            [0, 20_000],
            [-9000, 0],
            [9500, -3000],
          ],
        ],
      ]) {
        map
          .getSource('marks')
          .setData(geoJson(spots.map(([x, y]) => rectangle([x - mark, y - mark, x + mark, y + mark]))).data);
        map.getSource('spots').setData(geoJson(spots.map((at) => point(at))).data);
        await map.setTerrain(null).jumpTo({ zoom, pitch, elevation: 0 }).once('idle');
        const flat = await offsets(spots);
        await map.setTerrain({ source: 'dem', exaggeration }).once('idle');
        found.push(...(await offsets(spots, `feet-${zoom}`)).map((offset, i) => offset - flat[i]));
      }
      return found;
    });
    assert.ok(
      errors.every((error) => Math.abs(error) <= 1),
      String(errors),
    );
  });

  test(`MapLibre ${version}: it follows zoom ranges, visibility, styles, removal, a lost context and the globe`, async (t) => {
    const found = await run(t, async ({ createMap, addTrees, geoJson, point, shot, styleOf, nextFrame, warnings }) => {
      warnings();
      const sources = { spots: geoJson([point([0, 0])]) };
      const top = { id: 'top', type: 'circle', source: 'spots', paint: { 'circle-radius': 0 } };
      const map = await createMap({ sources, layers: [top] });
      const trees = await addTrees(
        map,
        { minzoom: 10, points: [{ source: 'spots', height: 15, minPixels: 12 }] },
        'top',
      );
      const shows = async (change) => {
        await change();
        await trees.settled();
        return shot(map).count('green') > 5;
      };
      const steps = { first: await shows(() => {}) };
      await map.triggerRepaint();
      await map.once('idle');
      let frames = 0;
      map.on('render', () => frames++);
      for (let i = 0; i < 5; i++) await nextFrame();
      const idleFrames = frames;
      steps.belowMinzoom = await shows(() => map.setZoom(9.9));
      steps.hidden = await shows(() => map.setZoom(11).setLayoutProperty('trees', 'visibility', 'none'));
      const hiddenPick = await trees.pick([80, 56]);
      steps.visible = await shows(() => map.setLayoutProperty('trees', 'visibility', 'visible'));
      steps.diffedStyle = await shows(() =>
        map.setStyle(styleOf({ sources, layers: [top], light: { intensity: 0.3 } })),
      );
      steps.roundGlobe = await shows(() => map.setProjection({ type: 'globe' }));
      steps.flatGlobe = await shows(() => map.setZoom(13));
      steps.nextWorld = await shows(() => map.setProjection({ type: 'mercator' }).setCenter([371.4, 47.25]));
      const context = map.getCanvas().getContext('webgl2').getExtension('WEBGL_lose_context');
      steps.restored = await shows(async () => {
        context.loseContext();
        await map.once('webglcontextlost');
        await new Promise((resolve) => setTimeout(resolve));
        context.restoreContext();
        await map.once('webglcontextrestored');
      });
      const order = map.getLayersOrder();
      steps.newStyle = await shows(async () => {
        await map.setStyle(styleOf({ sources }), { diff: false }).once('style.load');
        map.addLayer(trees);
      });
      const { deleteTexture, createTexture } = WebGL2RenderingContext.prototype;
      const gl = map.removeLayer('trees').getCanvas().getContext('webgl2');
      const [removed, living] = [shot(map).count('green'), new Set()];
      gl.createTexture = () => [...living.add(createTexture.call(gl))].at(-1);
      gl.deleteTexture = (texture) => (living.delete(texture), deleteTexture.call(gl, texture));
      steps.addedAgain = await shows(() => map.addLayer(trees));
      const held = living.size;
      map.removeLayer('trees');
      return { steps, idleFrames, hiddenPick, order, removed, held, leaked: living.size };
    });
    const absent = Object.keys(found.steps).filter((step) => !found.steps[step]);
    assert.deepEqual(absent, ['belowMinzoom', 'hidden', 'roundGlobe']);
    assert.deepEqual([found.idleFrames, found.hiddenPick, found.removed, found.leaked], [0, null, 0, 0]);
    assert.deepEqual(found.order, ['land', 'trees', 'top']);
    assert.ok(found.held > 3);
  });

  test(`MapLibre ${version}: trees take the map's light and fog`, async (t) => {
    const found = await run(t, async ({ createMap, addTrees, geoJson, point, shot, lngLatOf }) => {
      const sources = { spots: geoJson([point([0, 0]), point([-150, 900])]) };
      const map = await createMap(
        { sources, light: { anchor: 'map', position: [1, 180, 70], intensity: 1 } },
        { zoom: 15.5 },
      );
      const trees = await addTrees(map, { points: [{ source: 'spots', height: 40, color: '#777' }] });
      const brightness = async (change) => {
        change();
        await trees.settled();
        const picture = shot(map);
        const crown = picture.pixels('any').filter(({ y }) => y < 52);
        return crown.reduce((sum, it) => sum + picture.at(it)[1], 0) / crown.length;
      };
      const lit = {
        fromSouth: await brightness(() => {}),
        fromNorth: await brightness(() => map.setLight({ position: [1, 0, 70] })),
        red: await brightness(() => map.setLight({ position: [1, 180, 70], color: 'red' })),
        ownSun: await brightness(() =>
          trees.update({ sun: { azimuth: 180, elevation: 20, intensity: 1.6, ambient: 0.5 } }),
        ),
      };
      // Black trees on black ground, so that all of their colour is the fog's.
      trees.update({ sun: { azimuth: 0, elevation: 90, intensity: 0, ambient: 0 } });
      map.setPaintProperty('land', 'background-color', 'black').setTerrain({ source: 'dem', exaggeration: 0.001 });
      map
        .setPitch(78)
        .setSky({ 'fog-color': 'red', 'horizon-color': 'red', 'sky-color': 'red', 'fog-ground-blend': 0.1 });
      await map.once('idle');
      await trees.settled();
      const { x, y } = map.project(lngLatOf([-150, 900]));
      const picture = shot(map, 'fog');
      return {
        lit,
        isTree: Boolean(await trees.pick([x, y - 4])),
        tree: picture.at({ x, y: y - 4 }),
        ground: picture.at({ x: x - 20, y }),
      };
    });
    const { fromSouth, fromNorth, red, ownSun } = found.lit;
    assert.ok(fromSouth > fromNorth + 8 && red < 0.7 * fromSouth, JSON.stringify(found.lit));
    near(ownSun, fromSouth, 1);
    assert.ok(found.isTree && found.ground[0] > 60, JSON.stringify(found));
    near(found.tree[0], found.ground[0], 12);
  });
}

test('a foot is within a pixel of the drawn ground 20 km from the centre, in a map that is 1080 pixels high', async (t) => {
  const rows = await runners[6](t, async ({ createMap, addTrees, geoJson, point, rectangle, shot, meanOf }) => {
    // The tree stands near the top of a bump, on the edge of a red field. A pixel there is 18 m high.
    const east = 20_450;
    const sources = { field: geoJson([rectangle([east, -900, east + 900, 900])]), spot: geoJson([point([east, 0])]) };
    const layers = [{ id: 'field', type: 'fill', source: 'field', paint: { 'fill-color': 'red' } }];
    const map = await createMap({ sources, layers }, { size: [32, 1080], zoom: 13, pitch: 70, bearing: 90 });
    const trees = await addTrees(map, { points: [{ source: 'spot', height: 0.01, minPixels: 5, color: 'blue' }] });
    const rows = [];
    for (const terrain of [null, { source: 'dem', exaggeration: 2 }]) {
      await map.setLayoutProperty('trees', 'visibility', 'visible').setTerrain(terrain).triggerRepaint();
      await map.once('idle');
      await trees.settled();
      const crown = meanOf(shot(map, 'far-foot').pixels('blue'));
      const field = shot(map.setLayoutProperty('trees', 'visibility', 'none')).pixels('red');
      const edge = Math.max(...field.filter(({ x }) => Math.abs(x - crown.x) <= 1).map(({ y }) => y));
      rows.push({ crown: crown.y, edge });
    }
    return rows;
  });
  t.diagnostic(JSON.stringify(rows));
  const [flat, raised] = rows;
  assert.ok(flat.edge - raised.edge > 10, 'the terrain must move the ground');
  near(raised.crown - raised.edge, flat.crown - flat.edge, 1);
});
