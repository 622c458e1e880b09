// What small jobs cost the page's thread beside a scene and beside ten times as much, and the longest task of the
// largest jobs. After a build, run `node --test benches/costs.js`.

import assert from 'node:assert/strict';
import { Buffer } from 'node:buffer';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { ROOT } from '../scripts/setup/shell.js';
import { launch, runner, serve } from '../tests/e2e/support/browser.js';
import { IMPORT_MAP, ROUTES } from '../tests/e2e/support/engines.js';

/** A cost that follows the scene grows 10 times. The margin is for the clock's steps of 0.1 ms. */
const [MAX_GROWTH, MARGIN_MS] = [2, 0.3];
const MAX_TASK_MS = 100;

/** React must be bundled with the components that import it. The rest of the package is served as it is. */
const servedPackage = {
  name: 'served-package',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\./ }, ({ path, resolveDir }) => {
      const file = relative(join(ROOT, 'js'), join(resolveDir, path)).replaceAll('\\', '/');
      return /^(\.\.|react\.js|hosts\/react\/)/.test(file) ? undefined : { path: `/birnam/${file}`, external: true };
    }),
};
const { outputFiles } = await build({
  entryPoints: [join(ROOT, 'benches', 'costs-page.js')],
  bundle: true,
  format: 'esm',
  define: { 'process.env.NODE_ENV': '"production"' },
  external: ['birnam', 'three'],
  plugins: [servedPackage],
  write: false,
});
const origin = await serve({
  ...ROUTES,
  '/blank.html': Buffer.from(`<!doctype html>${IMPORT_MAP}<body>`),
  '/support/costs.js': Buffer.from(outputFiles[0].text),
});
const { fresh } = runner(await (await launch()).newContext(), origin, 'costs.js');

test('a small job costs the same beside ten times as much scene', async (t) => {
  const [small, large] = [await fresh(t, (page) => page.smallJobs(1)), await fresh(t, (page) => page.smallJobs(10))];
  console.log('| Job | Scene, ms | Ten times the scene, ms |\n| --- | ---: | ---: |');
  for (const job in small) console.log(`| ${job} | ${small[job].toFixed(2)} | ${large[job].toFixed(2)} |`);
  for (const job in small) assert.ok(large[job] <= MAX_GROWTH * small[job] + MARGIN_MS, job);
});

test('a large job leaves the page time to draw', async (t) => {
  const jobs = await fresh(t, (page) => page.largeJobs());
  console.log('| Job | In all, ms | Longest task, ms |\n| --- | ---: | ---: |');
  for (const [job, { total, longest }] of Object.entries(jobs)) console.log(`| ${job} | ${total} | ${longest} |`);
  for (const [job, { longest }] of Object.entries(jobs)) assert.ok(longest <= MAX_TASK_MS, job);
});
