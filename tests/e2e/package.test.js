// The packed package, installed outside the checkout.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, screenshot, serve } from './support/browser.js';
import { examplesIn, packedProject, runPage, writePage } from './support/consumer.js';
import { cone } from './support/models.js';
import { detail, isGreen, share } from './support/pixels.js';

const browser = await launch();
const project = packedProject();

test('five lines show a million distinct trees to the horizon', async (t) => {
  // The default bake has ninety times the texels, which takes a software adapter many minutes.
  const code = `
    import { Birnam } from 'birnam';

    const birnam = await Birnam.create({ canvas });
    const oak = await birnam.bake(await birnam.loadModel('ez_oak.glb'), { views: 5, tileSize: 32 });
    await birnam.scatter({ assets: [oak], count: 1_000_000, spacing: 6, scale: [0.15, 0.22] });
    birnam.setCamera({ position: [0, 40, 0], target: [200, 10, 200], fovY: 60 });
    birnam.render();`;
  const { BIRNAM_MODELS: models } = process.env;
  const oak = models ? readFileSync(join(models, 'vegetation', 'ez_oak.glb')) : cone({ height: 65 });
  const size = [240, 136];
  writePage(project, code, { size });
  const picture = await screenshot(
    await runPage(t, browser, await serve({ '/': project, '/ez_oak.glb': oak }), size),
    'example',
  );
  // The horizon is 41% of the way down.
  assert.equal(share(picture, [0, 0.39], isGreen), 0);
  assert.ok(share(picture, [0.43, 0.5], isGreen) > 0.95);
  assert.ok(detail(picture, [0.6, 1]) > 4);
});

test("the reference's examples run", async (t) => {
  const examples = examplesIn('docs/api.md');
  assert.ok(examples.length > 5);
  writePage(project, examples.join('\n'));
  await runPage(t, browser, await serve({ '/': project, '/tree.glb': cone() }));
});

test('its types describe it, and catch mistakes', () => {
  const source = `
    import { Birnam, BirnamError, type Asset, type Camera, type ErrorCode, type Group, type Model, type View } from 'birnam';
    const birnam: Birnam = await Birnam.create({ canvas: new OffscreenCanvas(1, 1) });
    const model: Model = await birnam.growTree('oak', { seed: 1 });
    const asset: Asset = await birnam.bake(model, { views: 8, signal: AbortSignal.timeout(1) });
    const ids: Uint32Array = await birnam.scatter({ assets: [asset], count: model.triangles, spacing: 6 });
    const groups: Group[] = birnam.read(ids);
    await birnam.restore(groups);
    const camera: Camera = { position: [0, 0, 1], target: model.bounds.max, fovY: 60 };
    const view: View = birnam.createView();
    view.setCamera(camera);
    const depth: GPUTexture = view.renderLayer({ width: 1, height: 1, output: 'depth' }).depth;
    birnam.render({ depth });
    export const code: ErrorCode = new BirnamError('gpu', '').code;
    // @ts-expect-error
    birnam.configure({ pipeline: 'fancy' });
    // @ts-expect-error
    birnam.add(model, { positions: [0, 0, 0] });
    // @ts-expect-error
    (await birnam.stats()).instances.length;`;
  writeFileSync(join(project, 'check.ts'), source);
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022', '--lib', 'es2022,dom'];
  const tsc = join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc');
  const { stdout, status } = spawnSync(process.execPath, [tsc, ...flags, 'check.ts'], {
    cwd: project,
    encoding: 'utf8',
  });
  assert.deepEqual({ stdout, status }, { stdout: '', status: 0 });
});

const optimised = { skip: Boolean(process.env.BIRNAM_QUICK) && 'the build is unoptimised' };

test('starting downloads at most 600 KB gzipped, and a plain model adds only the decoder', optimised, async (t) => {
  const download = async (code) => {
    writePage(project, code);
    const fetched = new Set();
    const context = await browser.newContext();
    context.on('request', (request) => fetched.add(new URL(request.url()).pathname));
    await runPage(t, context, await serve({ '/': project, '/tree.glb': cone() }));
    const files = [...fetched].filter((path) => path.startsWith('/node_modules/'));
    const bytes = files.reduce((sum, path) => sum + gzipSync(readFileSync(join(project, path))).length, 0);
    return { bytes, modules: files.filter((path) => path.endsWith('.wasm')).map((path) => basename(path)) };
  };
  const starting = `import { Birnam } from 'birnam';\nconst birnam = await Birnam.create({ canvas });`;
  const [start, load] = [await download(starting), await download(`${starting}\nawait birnam.loadModel('tree.glb');`)];
  t.diagnostic(`${start.bytes} bytes to start, and ${load.bytes} in all to load a model`);
  assert.deepEqual(start.modules, ['birnam_bg.wasm']);
  assert.deepEqual(load.modules, ['birnam_bg.wasm', 'birnam_decoder_bg.wasm']);
  assert.ok(start.bytes <= 600_000, `${start.bytes} bytes`);
});
