// The code of docs/reference/maplibre.md, docs/guide/maplibre.md and docs/guide/3d-tiles.md, and the map example, from the packed package.

import assert from 'node:assert/strict';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import { Matrix4 } from 'three';
import { WGS84_ELLIPSOID } from '3d-tiles-renderer/three';
import { build } from 'vite';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, open, serve } from './support/browser.js';
import { examplesIn, packedProject } from './support/consumer.js';
import { screenshotWhen } from './support/engines.js';
import { TILE_ROUTES, VERSIONS } from './support/map-server.js';
import { CENTER, collection, point } from './support/map-tiles.js';
import { cone } from './support/models.js';
import { share } from './support/pixels.js';

const [browser, project] = [await launch(), packedProject()];
const viewport = { width: 200, height: 140 };
const saved = readFileSync(join(ROOT, 'tests/fixtures/v1/hemi-octahedral.glb'));
const json = (value) => Buffer.from(JSON.stringify(value));
const isGreen = (r, g, b) => g > r + 8 && g > b + 8;
const isBlue = (r, g, b) => b > r + 60 && b > g + 60;
const isOrange = (r, g, b) => r > g + 40 && g > b + 40;
const INVENTORY = collection([point([0, 0], { genus: 'ACER', height: 35 }), point([-20, 0], { genus: 'PICEA' })]);

/** Bundles code with esbuild, and opens it. Its exports are then the page's `given`. */
async function run(t, contents, { version = '6', routes } = {}) {
  const alias = {
    'maplibre-gl': join(
      ROOT,
      'node_modules',
      VERSIONS[version],
      'dist',
      version === '5' ? 'maplibre-gl.js' : 'maplibre-gl.mjs',
    ),
  };
  const options = { bundle: true, format: 'esm', write: false, alias, nodePaths: [join(ROOT, 'node_modules')] };
  const [main] = buildSync({ stdin: { contents, resolveDir: project }, ...options }).outputFiles;
  const js = join(project, 'node_modules', 'birnam', 'js');
  const body =
    '<div id="map" style="position: fixed; inset: 0"></div><canvas id="canvas" width="200" height="140"></canvas>';
  const origin = await serve({
    ...TILE_ROUTES,
    ...{
      '/': js,
      '/main.js': Buffer.from(main.text),
      '/index.html': Buffer.from(`<!doctype html><body style="margin: 0">${body}`),
    },
    ...{ '/spruce.impostor.glb': saved, '/maple.impostor.glb': saved, '/tree.impostor.glb': saved },
    '/maplibre-gl-worker.mjs': readFileSync(join(ROOT, 'node_modules/maplibre-gl/dist/maplibre-gl-worker.mjs')),
    '/trees.geojson': json(INVENTORY),
    '/style.json': () =>
      json({
        version: 8,
        sources: { openmaptiles: { type: 'vector', tiles: [`${origin}/vector/{z}/{x}/{y}`], maxzoom: 14 } },
        layers: [{ id: 'land', type: 'background', paint: { 'background-color': 'white' } }],
      }),
    ...routes,
  });
  const page = await open(t, browser, origin, { viewport });
  await page.evaluate(async () => void (globalThis.given = await import('/main.js')));
  return page;
}

for (const version of Object.keys(VERSIONS)) {
  test(`the reference's example draws points and a wood on MapLibre ${version}, and a click marks a tree`, async (t) => {
    const setUp = `import { Map } from 'maplibre-gl';
      const map = new Map({ container: 'map', style: 'style.json', center: [${CENTER}], zoom: 16, pitch: 30, attributionControl: false });
      await map.once('load');
      map.addSource('inventory', { type: 'geojson', data: 'trees.geojson' });`;
    const page = await run(t, `${setUp}\n${examplesIn('docs/reference/maplibre.md')[0]}\nexport { trees };`, {
      version,
    });
    await screenshotWhen(
      page,
      `maplibre-reference-${version}`,
      (it) => share(it, [0, 1], isGreen) > 0.4 && share(it, [0, 1], isOrange) === 0,
    );
    assert.equal(await page.evaluate(async () => (await globalThis.given.trees.stats()).instances), 2);
    await page.mouse.click(100, 56);
    await screenshotWhen(page, `maplibre-reference-${version}`, (it) => share(it, [0, 1], isOrange) > 0.004);
  });
}

test("the guide's map filters, picks and survives a new style, and its trees hide deck.gl's column", async (t) => {
  const page = await run(t, `${examplesIn('docs/guide/maplibre.md').join('\n')}\nexport { map, trees };`);
  const among = await screenshotWhen(
    page,
    'maplibre-guide',
    (it) => share(it, [0, 1], isGreen) > 0.3 && share(it, [0, 1], isBlue) > 0,
  );
  assert.equal(await page.evaluate(async () => (await globalThis.given.trees.stats()).instances), 1);
  await page.mouse.click(100, 48);
  await page.locator('.maplibregl-popup', { hasText: 'ACER' }).waitFor({ state: 'attached' });
  await page.evaluate(() => void globalThis.given.map.setLayoutProperty('trees', 'visibility', 'none'));
  await screenshotWhen(
    page,
    'maplibre-guide-bare',
    (it) => share(it, [0, 1], isBlue) > 1.3 * share(among, [0, 1], isBlue),
  );
});

test('the 3D Tiles guide plants a wood on a tileset', async (t) => {
  // One tile, on the guide's site: a hill 60 m high and 340 m wide.
  const hill = JSON.parse(cone({ height: 60, color: [0.3, 0.3, 0.3] }));
  hill.nodes[0].scale = [14, 1, 14];
  const frame = WGS84_ELLIPSOID.getEastNorthUpFrame(
    (47.25 * Math.PI) / 180,
    (11.4 * Math.PI) / 180,
    900,
    new Matrix4(),
  );
  const root = {
    transform: frame.elements,
    boundingVolume: { sphere: [0, 0, 0, 200] },
    geometricError: 0,
    refine: 'REPLACE',
  };
  const tileset = { asset: { version: '1.1' }, geometricError: 500, root: { ...root, content: { uri: 'hill.gltf' } } };
  const code = `${examplesIn('docs/guide/3d-tiles.md').join('\n')}\nexport { wood };`;
  const page = await run(t, code, { routes: { '/tiles/tileset.json': json(tileset), '/tiles/hill.gltf': json(hill) } });
  await screenshotWhen(page, '3d-tiles', (it) => share(it, [0, 1], isGreen) > 0.08);
  const trees = await page.evaluate(() =>
    globalThis.given.wood.query({ center: [0, 30, 0], radius: 120 }).map((it) => it.position),
  );
  assert.ok(trees.length > 500);
  for (const [x, y, z] of trees) {
    // The hill's base is a hexagon, so its radius is 145 to 168 m.
    const [low, high] = [145, 168].map((radius) => 60 * (1 - Math.hypot(x, z) / radius));
    assert.ok(y > low - 2 && y < high + 0.5, `the tree at ${x}, ${z} is at ${y}`);
  }
});

test('the example asks for tiles, fills their woods and names a tree', async (t) => {
  for (const folder of ['examples', 'www/shared'])
    cpSync(join(ROOT, folder), join(project, folder), { recursive: true });
  cpSync(join(ROOT, 'tests/fixtures/v1/hemi-octahedral.glb'), join(project, 'www/hills/spruce.impostor.glb'));
  symlinkSync(join(ROOT, 'node_modules', 'maplibre-gl'), join(project, 'node_modules', 'maplibre-gl'), 'junction');
  const root = join(project, 'examples');
  await build({
    root,
    configFile: false,
    logLevel: 'error',
    build: { minify: false, rolldownOptions: { input: join(root, 'map/index.html') } },
  });
  const origin = await serve({ ...TILE_ROUTES, '/': join(root, 'dist') });
  const withoutWebgpu = () => delete Navigator.prototype.gpu;
  const page = await open(t, browser, `${origin}/map/#16/47.2497/11.3996`, { viewport, prepare: withoutWebgpu });
  await page.getByLabel('Vector tiles').fill('/vector/{z}/{x}/{y}');
  await page.getByLabel('Credit').fill('<b>Made up</b>');
  await page.getByRole('button', { name: 'Show the map' }).click();
  await page.waitForSelector('body[data-state=ready]', { state: 'attached' });
  assert.match(await page.locator('.maplibregl-ctrl-attrib').textContent(), /<b>Made up<\/b>/);
  await screenshotWhen(page, 'map-example', (it) => share(it, [0, 0.6], isGreen) > 0.3);
  await page.mouse.click(100, 70);
  await page.locator('.maplibregl-popup', { hasText: /A (spruce|broadleaf), at 0 m/ }).waitFor();
});
