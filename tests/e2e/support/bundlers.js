// The README's five lines, and the ways in which a site may bring them to a browser.

import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../../../scripts/setup/shell.js';
import { screenshot, serve } from './browser.js';
import { examplesIn, runPage, serveBuilt, SERVERS, writePage } from './consumer.js';
import { dracoCone } from './models.js';
import { isGreen, share } from './pixels.js';

/** As written, but for the default bake, which takes a software adapter minutes. */
export const FIVE_LINES = `
  const { bake } = Birnam.prototype;
  Birnam.prototype.bake = function (model) { return bake.call(this, model, { views: 4, tileSize: 16 }); };
  ${examplesIn('README.md')[0]}`;

const pageOf = (root, change) => ({
  '/index.html': Buffer.from(change(readFileSync(join(root, 'index.html'), 'utf8'))),
});

/** Each resolves to an origin. What a way needs beyond its tool's defaults, docs/reference/browsers.md says too. */
export const WAYS = {
  ...SERVERS,
  async 'built by webpack'(t, root) {
    const { default: webpack } = await import('webpack');
    const path = join(root, 'webpack');
    const config = { mode: 'production', context: root, entry: './main.js', output: { path }, performance: false };
    const stats = await promisify(webpack)(config);
    assert.equal(stats.toString('errors-warnings'), 'webpack compiled successfully');
    for (const name of readdirSync(path))
      assert.ok(!readFileSync(join(path, name)).includes(root), `${name} names the build's folder`);
    return serveBuilt(
      path,
      pageOf(root, (html) => html.replace('type="module"', 'defer')),
    );
  },
  async 'built by esbuild'(t, root) {
    const { build } = await import('esbuild');
    const outdir = join(root, 'esbuild');
    await build({ entryPoints: [join(root, 'main.js')], bundle: true, format: 'esm', minify: true, outdir });
    for (const name of ['wasm', 'decode-worker.js'])
      cpSync(join(root, 'node_modules', 'birnam', 'js', name), join(outdir, name), { recursive: true });
    return serveBuilt(outdir, pageOf(root, String));
  },
  async 'from another origin, under a strict Content Security Policy'(t, root) {
    const cdn = await serve({ '/': join(root, 'node_modules', 'birnam') }, { 'access-control-allow-origin': '*' });
    const [, policy] = /^Content-Security-Policy: (.*?)^```/ms.exec(
      readFileSync(join(ROOT, 'docs', 'reference', 'browsers.md'), 'utf8'),
    );
    const main = readFileSync(join(root, 'main.js'), 'utf8').replace("'birnam'", `'${cdn}/js/index.js'`);
    const routes = { '/main.js': Buffer.from(main), '/node_modules/': join(root, 'nothing') };
    // The test's own page has inline styles.
    const header = `${policy.replaceAll('https://cdn.example', cdn).replace(/\s+/g, ' ')}; style-src 'unsafe-inline'`;
    return serveBuilt(root, routes, { 'content-security-policy': header });
  },
};

/** Checks that the page at an origin draws a forest, out to a horizon that is 41% of the way down. */
export async function checkForest(t, browser, origin, name) {
  const picture = await screenshot(await runPage(t, browser, origin), `five-lines-${name.replace(/\W+/g, '-')}`);
  assert.ok(share(picture, [0.6, 0.8], isGreen) > 0.5);
  assert.equal(share(picture, [0, 0.3], isGreen), 0);
}

/** Runs the five lines in an installed project. Their model is a Draco one, which takes both of the worker's modules. */
export async function checkFiveLines(t, browser, project, way) {
  writeFileSync(join(project, 'oak.glb'), dracoCone());
  writePage(project, FIVE_LINES, { importMap: way === 'without a bundler' });
  await checkForest(t, browser, await WAYS[way](t, project), way);
}
