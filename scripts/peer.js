// A step of Trunk's build: copies into the site the files of three.js that the benchmark and the hills import.

import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, say } from './setup/shell.js';

const BUILDS = ['core', 'module', 'nodes', 'tsl', 'webgpu'].map((name) => `build/three.${name}.js`);
const ADDONS = [
  'libs/meshopt_clusterizer.module.js',
  'libs/meshopt_simplifier.module.js',
  'loaders/GLTFLoader.js',
  'pipelines/MeshletDrawingPipeline.js',
  'tsl/utils/ImpostorUtils.js',
  'utils/BufferGeometryUtils.js',
  'utils/ImpostorAtlas.js',
  'utils/MeshletGeometryUtils.js',
  'utils/SkeletonUtils.js',
].map((name) => `examples/jsm/${name}`);

const three = join(ROOT, 'node_modules', 'three');
const site = process.env.TRUNK_STAGING_DIR ?? join(ROOT, 'dist');
if (existsSync(three)) {
  for (const file of ['LICENSE', ...BUILDS, ...ADDONS]) cpSync(join(three, file), join(site, 'three', file));
} else {
  say('the benchmark and the hills will lack three.js. To include it, run `npm ci` and build again.');
}
