// `birnam/react`: the guide's component in an installed project, with strict TypeScript and StrictMode.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'vite';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, open, screenshot } from './support/browser.js';
import { serveBuilt } from './support/consumer.js';
import { projectWithEngines, screenshotWhen } from './support/engines.js';
import { isGreen, share } from './support/pixels.js';

const project = projectWithEngines();
for (const name of ['react', 'react-dom', '@react-three'])
  symlinkSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name), 'junction');
writeFileSync(
  join(project, 'wood.tsx'),
  /^```tsx\r?\n(.*?)^```/ms.exec(readFileSync(join(ROOT, 'docs/reference/react.md'), 'utf8'))[1],
);
copyFileSync(join(ROOT, 'tests/e2e/support/react-app.tsx'), join(project, 'main.tsx'));
const html = '<!doctype html><body style="margin: 0"><div id="root" style="height: 100vh"></div>';
writeFileSync(join(project, 'index.html'), `${html}<script type="module" src="./main.tsx"></script>`);

// StrictMode does nothing in React's production build.
process.env.NODE_ENV = 'development';
await build({ root: project, logLevel: 'error', mode: 'development', build: { minify: false } });
const tree = readFileSync(join(ROOT, 'tests/fixtures/v1/hemi-octahedral.glb'));
const [origin, browser] = [await serveBuilt(join(project, 'dist'), { '/tree.impostor.glb': tree }), await launch()];

test('it passes strict TypeScript', () => {
  const flags = '--noEmit --strict --skipLibCheck --jsx react-jsx --module preserve --target es2022 main.tsx'.split(
    ' ',
  );
  const tsc = join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc');
  const { stdout, status } = spawnSync(process.execPath, [tsc, ...flags], { cwd: project, encoding: 'utf8' });
  assert.deepEqual({ stdout, status }, { stdout: '', status: 0 });
});

for (const renderer of ['webgl', 'webgpu']) {
  test(`with ${renderer}, it plants a wood off the road, a tree is clicked, and changes clean up`, async (t) => {
    const page = await open(t, browser, `${origin}/?${renderer}`, { viewport: { width: 160, height: 100 } });
    await screenshotWhen(page, `react-${renderer}`, (picture) => share(picture, [0.2, 0.8], isGreen) > 0.15);
    const look = () => page.evaluate(() => globalThis.look());
    const { trees, ...start } = await look();
    assert.deepEqual(start, { engines: 1, suspended: true, loads: 1, clicked: [], failure: '' });
    assert.ok(
      trees.length > 1500 && trees.every(([x, y, z]) => Math.abs(x) > 12 && Math.abs(y - 20 + z / Math.tan(1.5)) < 0.1),
    );

    await page.mouse.click(80, 80);
    for (let x = 20; x < 60; x += 6) await page.mouse.click(x, 50);
    await page.waitForFunction(() => globalThis.look().clicked.length > 0);
    const { clicked } = await look();
    assert.ok(
      clicked.every((id) => trees[id][0] < -12),
      'only trees on the left, and none on the road',
    );

    await page.evaluate(() => globalThis.show({ posts: [0, 20, 0, 0, 20, 9] }));
    await page.waitForFunction(() => globalThis.look().trees.length === 2);
    await page.evaluate(() => globalThis.show({ posts: [0, 20, 40] }));
    await page.waitForFunction(() => String(globalThis.look().trees) === '0,20,40');
    await screenshot(page, `react-${renderer}-post`);
    assert.deepEqual([(await look()).engines, (await look()).loads], [1, 2]);

    await page.evaluate(() => globalThis.show({ posts: [0, 20, 40], src: 'missing.impostor.glb' }));
    await page.waitForFunction(() => globalThis.look().engines === 0 && globalThis.look().failure === 'fetch-failed');
  });
}
