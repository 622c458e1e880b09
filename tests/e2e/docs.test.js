// Every code example in the docs, run as written. A page's examples run in order, and after each one that draws, the
// canvas must show trees.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, runner, serve } from './support/browser.js';
import { IMPORT_MAP, ROUTES, screenshotWhen } from './support/engines.js';
import { cone } from './support/models.js';
import { isGreen, share } from './support/pixels.js';

/** Pages whose examples need an installed package or a bundler, and the tests that run them. */
const RUN_ELSEWHERE = {
  'README.md': 'support/bundlers.js',
  'docs/guide/3d-tiles.md': 'maplibre-guides.test.js',
  'docs/guide/maplibre.md': 'maplibre-guides.test.js',
  'docs/reference/maplibre.md': 'maplibre-guides.test.js',
  'docs/guide/gis.md': 'gis.test.js',
  'docs/guide/react-three-fiber.md': 'game.test.js',
  'docs/guide/seasons-and-colliders.md': 'seasons-guide.test.js',
  'docs/reference/api.md': 'package.test.js',
  'docs/reference/command-line.md': 'node-command.test.js',
  'docs/reference/controls.md': 'seasons-guide.test.js',
  'docs/reference/embedding.md': 'embedding.test.js',
  'docs/reference/react.md': 'react.test.js',
};
const DRAWS = /\.render\(/;

const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');
const pages = ['README.md', ...readdirSync(join(ROOT, 'docs'), { recursive: true }).map((file) => `docs/${file}`)]
  .filter((file) => file.endsWith('.md'))
  .map((file) => ({
    file: file.replaceAll('\\', '/'),
    blocks: [...read(file).matchAll(/^```([jt]sx?)\r?\n(.*?)^```/gms)],
  }))
  .filter(({ blocks }) => blocks.length > 0);

/** Two green cones, in nodes of their own. */
const pack = JSON.parse(cone({ name: 'Oak' }));
pack.scenes[0].nodes.push(pack.nodes.push({ mesh: 0, name: 'Pine', translation: [20, 0, 0] }) - 1);
const leafy = Object.assign(JSON.parse(cone()), { materials: [{ ...pack.materials[0], name: 'leaves' }] });
const saved = readFileSync(join(ROOT, 'tests/fixtures/v1/hemi-octahedral.glb'));
const origin = await serve({
  ...ROUTES,
  '/blank.html': Buffer.from(`<!doctype html>${IMPORT_MAP}<body style="margin: 0">`),
  '/pack.glb': Buffer.from(JSON.stringify(pack)),
  '/oak.glb': Buffer.from(JSON.stringify(leafy)),
  '/tree.glb': cone(),
  '/DamagedHelmet.glb': cone(),
  '/oak.impostor.glb': saved,
  '/tree.impostor.glb': saved,
  // The benchmark's defaults are for a real GPU.
  '/www/lab/benchmark.js': Buffer.from(`import { runBenchmark as run } from './real-benchmark.js';
    export const runBenchmark = (options) => run({ count: 4, width: 32, height: 32, frames: 1, warmUp: 0, directions: 2, ...options });`),
  '/www/lab/real-benchmark.js': Buffer.from(read('www/lab/benchmark.js')),
});
const context = await (await launch()).newContext({ viewport: { width: 160, height: 90 } });
await context.exposeBinding('expectTrees', async ({ page }, name) => {
  await screenshotWhen(page, name, (picture) => share(picture, [0.4, 1], isGreen) > 0.1);
});
const inBrowser = runner(context, origin, 'docs.js');

/** Each example is a block within the one before, so that it may declare a name again. */
function scriptOf(file, examples) {
  const nested = examples.map((code, index) => {
    const withoutImports = code.replace(
      /^import (?:\* as )?(.*?) from ('.*?');/gm,
      (_, names, from) => `const ${names.replaceAll(' as ', ': ')} = await import(${from});`,
    );
    const labelled = withoutImports.replace(
      /console\.assert\((.*)\);/g,
      (_, test) => `console.assert(${test}, ${JSON.stringify(test)});`,
    );
    const check = DRAWS.test(code) ? `await expectTrees('${file.replace(/\W/g, '-')}-${index}');` : '';
    return `{\n${labelled}\n${check}`;
  });
  return `async ({ givens }) => {
    const given = await givens(${/create\(\{ canvas|Impostors\.create/.test(examples.join())});
    with (given) ${nested.join('')}${'}'.repeat(nested.length)}
    return given.failedAsserts;
  }`;
}

test('the pages that are not run here are run by the tests named', () => {
  for (const { file } of pages.filter(({ file }) => file in RUN_ELSEWHERE))
    assert.ok(read('tests/e2e', RUN_ELSEWHERE[file]).includes(basename(file)), file);
});

for (const { file, blocks } of pages.filter(({ file }) => !(file in RUN_ELSEWHERE))) {
  test(`the examples of ${file} run`, async (t) => {
    assert.ok(
      blocks.every(([, language]) => language === 'js'),
      'An example that must be compiled needs a test of its own, named in RUN_ELSEWHERE.',
    );
    const examples = blocks.map(([, , code]) => code);
    // three.js keeps state in its modules, and runs its own loop.
    const run = examples.join().includes("from 'three") ? inBrowser.fresh : inBrowser;
    assert.deepEqual(await run(t, scriptOf(file, examples)), []);
  });
}
