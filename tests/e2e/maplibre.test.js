// The MapLibre layer's points, its place among the map's layers, and its errors, on small maps whose tiles are made here.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decidingProperty } from '../../js/hosts/maplibre/expressions.js';
import { launch } from './support/browser.js';
import { mapRunner, near } from './support/map-server.js';

const browser = await launch({ pictures: false });
const run = await mapRunner(browser, '6');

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
