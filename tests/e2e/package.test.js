// The packed package, installed outside the checkout.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch, screenshot, serve } from './support/browser.js';
import { checkForest } from './support/bundlers.js';
import { examplesIn, packedProject, runPage, writePage } from './support/consumer.js';
import { cone } from './support/models.js';
import { detail, isGreen, share } from './support/pixels.js';

const MODELS = process.env.BIRNAM_MODELS;
const browser = await launch();
const project = packedProject();

async function checkHorizon(t, oak, name) {
  // The default bake has ninety times the texels, which takes a software adapter many minutes.
  const code = `
    import { Birnam } from 'birnam';

    const birnam = await Birnam.create({ canvas });
    const oak = await birnam.bake(await birnam.loadModel('ez_oak.glb'), { views: 5, tileSize: 32 });
    await birnam.scatter({ assets: [oak], count: 1_000_000, spacing: 6, scale: [0.15, 0.22] });
    birnam.setCamera({ position: [0, 40, 0], target: [200, 10, 200], fovY: 60 });
    birnam.render();`;
  const size = [240, 136];
  writePage(project, code, { size });
  const picture = await screenshot(
    await runPage(t, browser, await serve({ '/': project, '/ez_oak.glb': oak }), size),
    name,
  );
  // The horizon is 41% of the way down.
  assert.equal(share(picture, [0, 0.39], isGreen), 0);
  assert.ok(share(picture, [0.43, 0.5], isGreen) > 0.95);
  assert.ok(detail(picture, [0.6, 1]) > 4);
}

test('five lines show a million distinct trees to the horizon', (t) =>
  checkHorizon(t, cone({ height: 65 }), 'example'));

test('they do so with a real oak', { skip: !MODELS && 'BIRNAM_MODELS is not set' }, (t) =>
  checkHorizon(t, readFileSync(join(MODELS, 'vegetation', 'ez_oak.glb')), 'example-oak'),
);

test("the reference's first example draws a forest", async (t) => {
  writePage(project, examplesIn('docs/reference/api.md')[0]);
  await checkForest(t, browser, await serve({ '/': project, '/tree.glb': cone() }), 'reference');
});

test("the reference's examples run", async (t) => {
  const examples = examplesIn('docs/reference/api.md');
  assert.ok(examples.length > 5);
  writePage(project, examples.join('\n'));
  await runPage(t, browser, await serve({ '/': project, '/tree.glb': cone() }));
});

test('it holds what its pages link to, and the scripts that it names', () => {
  const root = join(project, 'node_modules', 'birnam');
  const read = (file) => readFileSync(join(root, file), 'utf8');
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const pages = readdirSync(root, { recursive: true }).filter((file) => file.endsWith('.md'));
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g)].map(([, file, anchor]) => ({
      page,
      file: file ? join(dirname(page), file) : page,
      anchor,
    })),
  );
  assert.ok(links.some(({ page, file }) => page === 'README.md' && file.endsWith('.jpg')));
  const works = ({ file, anchor }) => existsSync(join(root, file)) && (!anchor || anchorsOf(file).includes(anchor));
  assert.deepEqual(
    links.filter((link) => !works(link)),
    [],
  );

  const commands = Object.values(JSON.parse(read('package.json')).scripts);
  for (const script of commands.join(' ').match(/scripts\/\S+/g)) assert.ok(existsSync(join(root, script)), script);
  // npm runs `prepare` when it links an unpacked package.
  const run = (task) => spawnSync(process.execPath, ['scripts/run.js', task], { cwd: root, encoding: 'utf8' });
  assert.equal(run('prepare').status, 0);
  assert.match(run('test').stderr, /needs a checkout/);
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

test('starting downloads at most 750 KB gzipped, and a plain model adds only the decoder', optimised, async (t) => {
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
  assert.ok(start.bytes <= 750_000, `${start.bytes} bytes`);
});
