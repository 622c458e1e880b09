// docs/guide/gis.md, run as written on GeoTIFF files that are made here.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, open, serve } from './support/browser.js';
import { screenshotWhen } from './support/engines.js';
import { elevationAt, landCoverAt, landFiles, NO_DATA } from './support/land.js';
import { isGreen, share } from './support/pixels.js';

const guide = readFileSync(join(ROOT, 'docs/guide/gis.md'), 'utf8');
const code = [...guide.matchAll(/^```js\r?\n(.*?)^```/gms)].map(([, block]) => block).join('\n');
const bundle = (contents) =>
  Buffer.from(
    buildSync({
      stdin: { contents, resolveDir: ROOT },
      bundle: true,
      format: 'esm',
      external: ['birnam'],
      write: false,
    }).outputFiles[0].text,
  );

const page = `<!doctype html><script type="importmap">{"imports":{"birnam":"/birnam/index.js"}}</script>
  <body style="margin: 0"><canvas id="canvas" width="160" height="90"></canvas>`;
const origin = await serve({
  ...landFiles(),
  '/guide.html': Buffer.from(page),
  '/guide.js': bundle(`${code}\nexport { birnam, reopened, spruce, trees, middle };`),
});

test('the guide plants each class of a GeoTIFF on its terrain, in UTM', async (t) => {
  const tab = await open(t, await launch(), `${origin}/guide.html`, { viewport: { width: 160, height: 90 } });
  const { trees, felled, failedAsserts } = await tab.evaluate(async () => {
    // A software adapter takes minutes over the default bake.
    const { prototype } = (await import('birnam')).Birnam;
    const { bake } = prototype;
    prototype.bake = function (model) {
      return bake.call(this, model, { views: 3, tileSize: 16 });
    };
    let failedAsserts = 0;
    console.assert = (holds) => (failedAsserts += !holds);
    const { reopened, spruce, trees: felled, middle } = await import('/guide.js');
    const trees = reopened.query({ center: middle, radius: 3000 }).filter((_, index) => index % 11 === 0);
    return {
      trees: trees.map(({ position, asset }) => [...position, asset === spruce]),
      felled: felled.length,
      failedAsserts,
    };
  });
  assert.deepEqual([failedAsserts, felled > 10, trees.length > 5000], [0, true, true]);
  for (const [x, y, z, isSpruce] of trees) {
    assert.ok([43, isSpruce ? 42 : 41].includes(landCoverAt(x, -z)), `a tree at ${x}, ${z} stands in another class`);
    assert.notEqual(elevationAt(x, -z, { nearest: true }), NO_DATA);
    // Beside the gap, heights are taken from the nearest sample.
    const isNearGap = [-20, 20].some((step) => elevationAt(x + step, -z + step, { nearest: true }) === NO_DATA);
    assert.ok(isNearGap || Math.abs(y - elevationAt(x, -z)) < 0.5, `a tree at ${x}, ${z} is off the ground`);
  }
  await screenshotWhen(tab, 'gis', (picture) => share(picture, [0.4, 1], isGreen) > 0.1);
});
