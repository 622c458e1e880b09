// The MapLibre layer's woods: where their trees stand, their far field, and their shade.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launch } from './support/browser.js';
import { mapRunner, near } from './support/map-server.js';
import { CUT_OUTS, elevationAt, WOOD } from './support/map-tiles.js';

const browser = await launch({ pictures: false });
const run = await mapRunner(browser, '6');

/** Tiles round their coordinates by up to 0.2 m. */
const isInside = ([x, y], [west, south, east, north], margin = 0.2) =>
  x > west - margin && x < east + margin && y > south - margin && y < north + margin;

test('a wood fills its polygons but for what is excluded, and keeps its trees at every zoom and on any terrain', async (t) => {
  const found = await run(
    t,
    async ({ createMap, ImpostorLayer, MODELS, metresOf, shot, geoJson, LAYERS, lngLatOf, middleOf, maplibre }) => {
      const map = await createMap({ sources: { stands: geoJson(LAYERS.landcover) } }, { zoom: 15, pitch: 0 });
      let birnam;
      const models = { spruce: (given) => (birnam = given).loadAsset(MODELS.spruce) };
      const area = {
        ...{
          source: 'openmaptiles',
          'source-layer': 'landcover',
          filter: ['==', ['get', 'class'], 'wood'],
          spacing: 6,
        },
        rules: [{ model: 'spruce', height: [14, 24] }],
        exclude: [
          { 'source-layer': 'transportation', width: 8 },
          { 'source-layer': 'water' },
          { 'source-layer': 'building' },
        ],
      };
      const trees = new ImpostorLayer({ id: 'trees', models, areas: [area] });
      map.addLayer(trees);
      await trees.ready;
      const hit = await trees.pick(map.project(lngLatOf([-40, -30])));
      const { latitude, longitude } = await import('/birnam/hosts/maplibre/mercator.js');
      const { worldScale } = await import('/birnam/hosts/maplibre/view.js');
      const scale = worldScale(map, 0);
      const census = async () => {
        await trees.settled();
        const { x, y } = maplibre.MercatorCoordinate.fromLngLat(map.getCenter());
        const center = [x * scale, map.queryTerrainElevation(map.getCenter()) ?? 0, y * scale];
        return birnam.covers
          .flatMap((cover) => cover.query({ center, radius: 250 }))
          .map(({ position: [x, , z], scale: [size] }) => [
            ...metresOf({ lng: longitude(x / scale), lat: latitude(z / scale) }),
            size,
          ]);
      };
      const [first, picture] = [await census(), shot(map, 'wood')];
      const colors = [
        [-40, -30],
        [-125, 0],
      ].map((at) => picture.at(map.project(lngLatOf(at))));
      trees.setFeatureState(hit.feature, { color: 'blue' });
      await trees.settled();
      const colored = {
        blue: shot(map).count('blue'),
        again: (await trees.pick(middleOf(shot(map).pixels('blue')))).lngLat,
      };
      map.jumpTo({ zoom: 11 });
      await trees.settled();
      const fromAfar = shot(map).count('green');
      map.jumpTo({ zoom: 15 }).setTerrain({ source: 'dem', exaggeration: 1.5 });
      const onTerrain = await census();
      trees.update({
        areas: [
          {
            ...area,
            rules: [
              { model: 'spruce', altitude: [0, 905], shrink: 0 },
              { model: 'spruce', weight: 0 },
            ],
          },
        ],
      });
      const low = await census();
      trees.update({ areas: [{ source: 'stands', filter: ['==', ['get', 'class'], 'grass'] }] });
      return { hit, first, colors, colored, fromAfar, onTerrain, low, meadow: await census() };
    },
  );
  const cutOuts = Object.values(CUT_OUTS);
  assert.deepEqual(
    found.first.filter((tree) => !isInside(tree, WOOD) || cutOuts.some((box) => isInside(tree, box, -0.2))),
    [],
  );
  // The polygon has 600 cells, and 112 are cut out. Margins take some more.
  assert.ok(found.first.length > 380 && found.first.length < 500, `${found.first.length} trees`);
  assert.ok(found.first.every(([, , size]) => size > 13.9 / 9.78 && size < 24.1 / 9.77));
  assert.ok(found.colors[0][2] < 160 && Math.min(...found.colors[1]) === 255, String(found.colors));
  assert.deepEqual([found.hit.feature.id, found.hit.feature.properties.name, found.hit.model], [1, 'Birnam', 'spruce']);
  assert.ok(found.colored.blue > 3);
  near(found.colored.again.lng, found.hit.lngLat.lng, 1e-7);
  assert.ok(found.fromAfar > 10);
  assert.deepEqual(found.onTerrain, found.first);
  assert.ok(found.low.every((tree) => elevationAt(tree) < 908));
  assert.ok(found.meadow.length > 120 && found.meadow.every((tree) => isInside(tree, [-150, -60, -100, 60])));
});

test('a large wood is kept from frame to frame, follows its data and the light, and lets the map come to rest', async (t) => {
  const seen = await run(t, async ({ createMap, addTrees, geoJson, rectangle, shot, nextFrame }) => {
    const sun = { azimuth: 200, elevation: 50, intensity: 0.3, ambient: 0.3 };
    const sources = { woods: geoJson([rectangle([-500, -300, 500, 400])]) };
    const map = await createMap(
      { sources },
      { size: [256, 128], zoom: 14, pitch: 40, canvasContextAttributes: { antialias: true } },
    );
    const trees = await addTrees(map, { areas: [{ source: 'woods' }], splatPixels: 2, sun });
    const gl = map.getCanvas().getContext('webgl2');
    let windows = 0;
    gl.blitFramebuffer = (...given) => (windows++, WebGL2RenderingContext.prototype.blitFramebuffer.apply(gl, given));
    for (let tries = 0; tries < 400 && windows === 0; tries++) await trees.settled();
    /** The map as it is, against the first frame after a cut, which has no cache. */
    const compare = (name) => {
      const [kept, bearing] = [shot(map, `${name}-kept`), map.getBearing()];
      map.setBearing(bearing + 90).redraw();
      const fresh = shot(map.setBearing(bearing), `${name}-fresh`);
      // The darkness of the left half and of the right half.
      const [own, other] = [kept, fresh].map(({ data }) =>
        [0, 1].map((half) => data.reduce((sum, byte, i) => sum + ((i >> 9) % 2 === half ? 255 - byte : 0), 0)),
      );
      return own.map((darkness, half) => darkness / other[half]);
    };
    for (let frame = 1; frame <= 4; frame++) map.setBearing(0.1 * frame).redraw();
    const turning = compare('turning');
    await trees.settled();
    const before = windows;
    trees.update({ sun: { ...sun, color: 'orange' } });
    map.getSource('woods').setData(rectangle([-500, -300, 300, 400]));
    await map.once('idle');
    await trees.settled();
    await map.triggerRepaint();
    await map.once('idle');
    let frames = 0;
    map.on('render', () => frames++);
    for (let i = 0; i < 5; i++) await nextFrame();
    return { frames, isKept: before > 0 && windows > before, ratios: [...turning, ...compare('changed')] };
  });
  t.diagnostic(JSON.stringify(seen));
  assert.deepEqual([seen.isKept, seen.frames], [true, 0]);
  seen.ratios.forEach((ratio) => near(ratio, 1, 0.03));
});

test("a wood's shade is as dark and as wide from afar as from nearby", async (t) => {
  const views = await run(t, async ({ createMap, addTrees, geoJson, rectangle, shot }) => {
    const map = await createMap(
      { sources: { woods: geoJson([rectangle([-400, -400, 400, 400])]) } },
      { pitch: 0, zoom: 12 },
    );
    const areas = [{ source: 'woods', spacing: 16, rules: [{ model: 'spruce', height: 14 }] }];
    const trees = await addTrees(map, { areas, sun: { azimuth: 0, elevation: 60 } });
    const views = [];
    // Each tree has an ellipse at the first zoom. Chunks are shaded whole at the second, and their slots are merged at the third.
    for (const zoom of [15.5, 13.5, 12]) {
      const reds = [];
      for (const shade of [0, 0.6]) {
        trees.update({ shade });
        map.jumpTo({ zoom });
        await trees.settled();
        const { at, pixels } = shot(map, `wood-shade-${zoom}-${shade}`);
        const middle = Array.from({ length: 1600 }, (_, i) => at({ x: 60 + (i % 40), y: 40 + i / 40 })[0]);
        const xs = pixels('any').map(({ x }) => x);
        reds.push({ mean: middle.reduce((sum, red) => sum + red) / 1600, width: Math.max(...xs) - Math.min(...xs) });
      }
      views.push({ light: reds[1].mean / reds[0].mean, spill: reds[1].width - reds[0].width });
    }
    return views;
  });
  t.diagnostic(JSON.stringify(views));
  assert.ok(views[0].light < 0.95);
  for (const { light, spill } of views) {
    near(light, views[0].light, 0.04);
    assert.ok(Math.abs(spill) <= 4);
  }
});
