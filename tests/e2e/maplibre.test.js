// The MapLibre layer's points, woods and errors, on small maps of a region whose tiles are made here.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decidingProperty } from '../../js/hosts/maplibre/expressions.js';
import { DrawnTerrain } from '../../js/hosts/maplibre/terrain.js';
import { launch } from './support/browser.js';
import { mapRunner, near } from './support/map-server.js';
import { CUT_OUTS, elevationAt, WOOD } from './support/map-tiles.js';

const browser = await launch({ pictures: false });
const run = await mapRunner(browser, '6');

/** Tiles round their coordinates by up to 0.2 m. */
const isInside = ([x, y], [west, south, east, north], margin = 0.2) =>
  x > west - margin && x < east + margin && y > south - margin && y < north + margin;

test('expressions give points their model, height, colour and filter, and a pick gives the feature', async (t) => {
  const found = await run(t, async ({ createMap, addTrees, geoJson, point, lngLatOf, shot, middleOf, MODELS }) => {
    const features = [point([-15, 0], { genus: 'PICEA', height: 20 }, 1), point([15, 0], { genus: 'ACER' }, 2)];
    const map = await createMap({ sources: { inventory: geoJson(features) } }, { pitch: 80, zoom: 17 });
    const points = {
      source: 'inventory',
      model: ['match', ['get', 'genus'], 'ACER', 'maple', 'spruce'],
      height: ['coalesce', ['get', 'height'], 10],
      color: ['match', ['get', 'genus'], 'ACER', 'red', 'transparent'],
    };
    const trees = await addTrees(map, { models: MODELS, points: [points] });
    const picture = shot(map, 'points');
    const heightOf = (kind) => map.project(lngLatOf([0, 0])).y - Math.min(...picture.pixels(kind).map(({ y }) => y));
    const metre = map.project(lngLatOf([1, 0])).x - map.project(lngLatOf([0, 0])).x;
    const hits = [];
    for (const at of [middleOf(picture.pixels('green')), middleOf(picture.pixels('red')), [1, 1]])
      hits.push(await trees.pick(at));
    const counts = async (change) => {
      await change();
      await trees.settled();
      return ['green', 'red'].map((kind) => shot(map).count(kind) > 0);
    };
    const around = {
      type: 'Polygon',
      coordinates: [
        [
          [-30, -9],
          [0, -9],
          [0, 9],
          [-30, 9],
          [-30, -9],
        ].map(lngLatOf),
      ],
    };
    const filtered = (filter) => counts(() => trees.update({ points: [{ ...points, filter }] }));
    const shown = {
      maples: await filtered(['==', ['get', 'genus'], 'ACER']),
      within: await filtered(['within', around]),
      byZoom: await filtered(['>=', ['zoom'], 18]),
      all: await filtered(undefined),
      newData: await counts(() => map.getSource('inventory').setData(geoJson([features[1]]).data)),
    };
    return {
      heights: ['green', 'red'].map((kind) => heightOf(kind) / metre),
      hits,
      shown,
      features,
      ...(await trees.stats()),
    };
  });
  near(found.heights[0], 20, 2);
  near(found.heights[1], 10, 1.5);
  assert.equal(found.hits[2], null);
  found.features.forEach(({ id, properties, geometry }, i) => {
    const { feature, model, lngLat, elevation } = found.hits[i];
    assert.deepEqual(
      [feature.id, feature.source, feature.properties, model, elevation],
      [id, 'inventory', properties, ['spruce', 'maple'][i], 0],
    );
    near(lngLat.lng, geometry.coordinates[0], 1e-7);
    near(lngLat.lat, geometry.coordinates[1], 1e-7);
  });
  const [onlyRed, onlyGreen] = [
    [false, true],
    [true, false],
  ];
  assert.deepEqual(found.shown, {
    maples: onlyRed,
    within: onlyGreen,
    byZoom: [false, false],
    all: [true, true],
    newData: onlyRed,
  });
  assert.equal(found.instances, 1);
});

test('a feature state selects, colours and hides a tree, feeds expressions, and outlives new data', async (t) => {
  const found = await run(t, async ({ createMap, addTrees, geoJson, point, shot, middleOf }) => {
    const inventory = geoJson([point([-12, 0], {}, 7), point([12, 0])]);
    const map = await createMap({ sources: { inventory } }, { pitch: 75 });
    const trees = await addTrees(map, {
      points: [{ source: 'inventory', height: ['coalesce', ['feature-state', 'height'], 8] }],
    });
    const look = async () => (
      await trees.settled(),
      Object.fromEntries(['green', 'red', 'blue'].map((it) => [it, shot(map).count(it)]))
    );
    const [named, before] = [{ source: 'inventory', id: 7 }, await look()];
    const { feature: unnamed } = await trees.pick(
      middleOf(
        shot(map)
          .pixels('green')
          .filter(({ x }) => x > 80),
      ),
    );
    trees.setFeatureState(unnamed, { color: 'blue' });
    trees.setFeatureState(named, { selected: true });
    const marked = await look();
    shot(map, 'states');
    trees.setFeatureState(unnamed, { hidden: true });
    trees.setFeatureState(named, { selected: false, height: 14 });
    const [taller, state] = [await look(), trees.getFeatureState(unnamed)];
    await map.getSource('inventory').setData(geoJson([point([-12, 0], {}, 7)]).data);
    const reloaded = await look();
    trees.removeFeatureState(named);
    return { before, marked, taller, state, reloaded, removed: await look() };
  });
  assert.ok(
    found.marked.blue > 0.25 * found.before.green && found.marked.red > 20 + found.before.red,
    JSON.stringify(found),
  );
  assert.deepEqual([found.taller.blue, found.state], [0, { color: 'blue', hidden: true }]);
  near(found.taller.green / found.before.green, 0.5 * (14 / 8) ** 2, 0.4);
  near(found.reloaded.green / found.taller.green, 1, 0.05);
  near(found.removed.green / found.before.green, 0.5, 0.12);
});

test("a vector source's points come once each, through transformRequest and protocols, and minPixels shows them from afar", async (t) => {
  const found = await run(t, async ({ createMap, addTrees, maplibre, shot, VECTOR }) => {
    const requested = [];
    maplibre.addProtocol('own', async ({ url }) => {
      requested.push(url);
      const response = await fetch(url.replace('own://', '/vector/'));
      return { data: response.ok ? await response.arrayBuffer() : null };
    });
    const sources = { inventory: { ...VECTOR, tiles: ['own://{z}/{x}/{y}'] } };
    const transformRequest = (url) => ({ url: `${url}?key` });
    const map = await createMap({ sources }, { zoom: 10.5, pitch: 0, transformRequest });
    const points = { source: 'inventory', 'source-layer': 'tree', height: 10 };
    const trees = await addTrees(map, { points: [points] });
    const [tiny, { instances: far }] = [shot(map).count('green'), await trees.stats()];
    trees.update({ points: [{ ...points, minPixels: 4 }] });
    await trees.settled();
    const large = shot(map, 'min-pixels').count('green');
    map.jumpTo({ zoom: 14 });
    await trees.settled();
    const hit = await trees.pick([80, 60]);
    return { tiny, large, far, requested, hit: hit?.feature, near: (await trees.stats()).instances };
  });
  assert.ok(found.tiny < 10 && found.large > 60, JSON.stringify(found));
  assert.equal(found.far, 41);
  assert.ok(found.near >= 5 && found.near < 41);
  assert.ok(found.requested.length > 1 && found.requested.every((url) => url.endsWith('?key')));
  assert.deepEqual([found.hit.id, found.hit.sourceLayer, found.hit.properties], [120, 'tree', { genus: 'PICEA' }]);
});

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

test('buildings and trees hide each other, a ridge hides a pick, and trees darken the ground', async (t) => {
  const found = await run(t, async ({ createMap, addTrees, geoJson, point, rectangle, lngLatOf, shot }) => {
    const paint = { 'fill-extrusion-color': 'blue', 'fill-extrusion-height': 16 };
    const sources = {
      wall: geoJson([rectangle([-25, -2, 25, 2])]),
      spots: geoJson([point([-10, -12]), point([10, 8])]),
    };
    const layers = [{ id: 'wall', type: 'fill-extrusion', source: 'wall', paint }];
    const map = await createMap({ sources, layers }, { pitch: 80 });
    const trees = await addTrees(map, { points: [{ source: 'spots', height: 10 }] }, 'wall');
    const sides = () =>
      [true, false].map(
        (isLeft) =>
          shot(map, 'wall')
            .pixels('green')
            .filter(({ x }) => x < 80 === isLeft).length,
      );
    const below = sides();
    map.moveLayer('trees');
    const above = sides();
    map.removeLayer('wall').jumpTo({ pitch: 0 });
    const groundBeside = async (style) => {
      trees.update(style);
      await trees.settled();
      return [
        [16, 8],
        [4, 8],
      ].map((at) => shot(map, 'shade').at(map.project(lngLatOf(at)))[0]);
    };
    const ground = [await groundBeside({}), await groundBeside({ shade: 0.8, sun: { azimuth: 270, elevation: 30 } })];
    // From the west, the hill 2.4 km east of the centre hides what is beyond it.
    map.getSource('spots').setData(geoJson([point([4600, 0])]).data);
    trees.update({ points: [{ source: 'spots', height: 60, minPixels: 8 }] });
    map.setTerrain({ source: 'dem', exaggeration: 2 });
    const picks = [];
    for (const pitch of [30, 82]) {
      await map.jumpTo({ center: lngLatOf([4600, 0]), zoom: 10, pitch, bearing: 90 }).once('idle');
      await trees.settled();
      const { x, y } = map.project(lngLatOf([4600, 0]));
      picks.push([shot(map, 'ridge').count('green') > 0, Boolean(await trees.pick([x, y - 2]))]);
    }
    return { below, above, ground, picks };
  });
  assert.ok(found.below[0] > 50 && found.below[1] === 0, JSON.stringify(found));
  assert.ok(found.above[0] > 50 && found.above[1] === 0, JSON.stringify(found));
  assert.deepEqual(found.ground[0], [255, 255]);
  assert.ok(found.ground[1][0] < 200 && found.ground[1][1] > 250, String(found.ground));
  assert.deepEqual(found.picks, [
    [true, true],
    [false, false],
  ]);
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

test('removing the map while trees load rejects `ready`, and throws nothing', async (t) => {
  const refused = await run(t, async ({ createMap, ImpostorLayer, MODELS, geoJson, point, refusal, nextFrame }) => {
    const map = await createMap({ sources: { spots: geoJson([point([0, 0])]) } });
    const areas = [{ source: 'openmaptiles', 'source-layer': 'landcover' }];
    const trees = new ImpostorLayer({ id: 'trees', models: MODELS, points: [{ source: 'spots' }], areas });
    const ready = refusal(trees.ready);
    map.addLayer(trees);
    await trees.stats();
    await map.once('render');
    await createMap();
    await nextFrame();
    return ready;
  });
  assert.match(refused, /^disposed/);
});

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

test('bad options, sources, tiles and features are named, and spoil nothing else', async (t) => {
  const found = await run(
    t,
    async ({ createMap, addTrees, ImpostorLayer, MODELS, geoJson, point, shot, refusal, errors, warnings, VECTOR }) => {
      const [logged, warned] = [errors(), warnings()];
      const create = (options) => refusal((async () => new ImpostorLayer({ id: 'a', models: MODELS, ...options }))());
      const options = await Promise.all([
        create({ models: {} }),
        create({ point: [] }),
        create({ points: [{ source: 'a', sourceLayer: 'b' }] }),
        create({ points: [{ source: 'a', model: 'oak' }] }),
        create({ points: [{ source: 'a', height: ['gett', 'h'] }] }),
        create({ points: [{ source: 'a', height: NaN }] }),
        create({ points: [{ source: 'a', color: 'greenish' }] }),
        create({ points: [{ source: 'a', filter: ['==', ['get', 'a']] }] }),
        create({ areas: [{ source: 'a', rules: [{ model: 'spruce', height: [9, 3] }] }] }),
        create({ areas: [{ source: 'a', exclude: [{ width: 'wide' }] }] }),
        create({ sun: { azimuth: 0 } }),
      ]);
      const features = [
        point([0, 0], { height: 15 }),
        point([9, 0], { height: -1 }),
        { ...point([0, 0]), geometry: null },
      ];
      features.push({ ...point([0, 0]), geometry: { type: 'Point', coordinates: [47, 111] } });
      const damaged = { ...VECTOR, tiles: [`${location.origin}/support/maplibre.js?{z}/{x}/{y}`] };
      const map = await createMap({ sources: { spots: geoJson(features), damaged } });
      const good = { source: 'spots', height: ['get', 'height'] };
      const trees = await addTrees(map, { points: [good] });
      const later = [];
      for (const change of [
        { points: [good, { source: 'absent' }] },
        { points: [good, { source: 'openmaptiles' }] },
        { points: [good, { source: 'dem' }] },
        { points: [good], areas: [{ source: 'damaged', 'source-layer': 'landcover' }] },
        { areas: [{ source: 'spots', density: 7 }] },
      ]) {
        trees.update(change);
        later.push(await refusal(trees.settled()));
      }
      const missing = await refusal(addTrees(map, { id: 'other', models: { oak: '/absent.glb' } }));
      const old = await refusal(
        (async () => new ImpostorLayer({ id: 'a', models: MODELS }).onAdd({ version: '4.7.1' }))(),
      );
      return { options, later, missing, old, logged, warned, green: shot(map).count('green') };
    },
  );
  const names = ['models', 'point', 'points[0].sourceLayer', 'points[0].model', 'points[0].height', 'points[0].height'];
  names.push(
    'points[0].color',
    'points[0].filter',
    'areas[0].rules[0].height',
    'areas[0].exclude[0].width',
    'sun.elevation',
  );
  assert.deepEqual(
    found.options.map((message) => /^invalid-argument: `(.*?)`/.exec(message)?.[1]),
    names,
  );
  const faults = [
    /"absent", which the map does not have/,
    /`source-layer` is needed/,
    /"dem" is raster-dem/,
    /"damaged" is not a vector tile/,
    /`density`/,
  ];
  faults.forEach((fault, i) => {
    assert.match(found.later[i], fault);
    assert.match(found.logged.join('\n'), fault);
  });
  assert.match(found.missing, /^fetch-failed.*absent\.glb/);
  assert.match(found.old, /^unsupported-host.*4\.7\.1.*5\.0\.0/);
  assert.match(found.warned.join('\n'), /not a longitude and a latitude[^]*a height that is not from/);
  assert.ok(found.green > 50);
});

test('a filter is cached by value only if one property decides it', () => {
  const genus = ['==', ['get', 'genus'], 'ACER'];
  const others = [
    ['>', ['get', 'height'], 9],
    ['has', 'x'],
    ['==', ['id'], 1],
    ['==', ['get', ['get', 'genus']], 1],
  ];
  assert.equal(decidingProperty(['any', genus, ['==', ['get', 'genus'], ['to-string', ['zoom']]]]), 'genus');
  for (const filter of [undefined, ['==', 'genus', 'ACER'], ...others.map((other) => ['all', genus, other])])
    assert.equal(decidingProperty(filter), undefined);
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
