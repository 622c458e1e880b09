// A step of Trunk's build: copies into the site the files of three.js and MapLibre that the benchmarks and the hills import.

import { cpSync, existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { ROOT, say } from './setup/shell.js';

const BUILDS = ['core', 'module', 'nodes', 'tsl', 'webgpu'].map((name) => `build/three.${name}.js`);
const ADDONS = [
  'libs/meshopt_clusterizer.module.js',
  'libs/meshopt_decoder.module.js',
  'libs/meshopt_simplifier.module.js',
  'loaders/GLTFLoader.js',
  'pipelines/MeshletDrawingPipeline.js',
  'tsl/utils/ImpostorUtils.js',
  'utils/BufferGeometryUtils.js',
  'utils/ImpostorAtlas.js',
  'utils/MeshletGeometryUtils.js',
  'utils/SkeletonUtils.js',
].map((name) => `examples/jsm/${name}`);
const MAPLIBRE = ['LICENSE.txt', 'dist/maplibre-gl.mjs', 'dist/maplibre-gl-worker.mjs'];

const site = process.env.TRUNK_STAGING_DIR ?? join(ROOT, 'dist');
const [three, maplibre] = ['three', 'maplibre-gl'].map((name) => join(ROOT, 'node_modules', name));
if (existsSync(three))
  for (const file of ['LICENSE', ...BUILDS, ...ADDONS]) cpSync(join(three, file), join(site, 'three', file));
if (existsSync(maplibre))
  for (const file of MAPLIBRE) cpSync(join(maplibre, file), join(site, 'maplibre', basename(file)));
if (![three, maplibre].every(existsSync)) {
  say('the benchmarks and the hills will lack three.js or MapLibre. To include them, run `npm ci` and build again.');
}
