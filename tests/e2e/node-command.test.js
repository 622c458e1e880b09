// `npx birnam` and `birnam/vite`, from the packed package, on a PATH that has no Rust.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build, createServer } from 'vite';
import { ensureLavapipe, ensureNodeWebgpu } from '../../scripts/setup/graphics.js';
import { ROOT, which } from '../../scripts/setup/shell.js';
import { launch, open, screenshot, serve } from './support/browser.js';
import { examplesIn, packedProject } from './support/consumer.js';
import { cone, dracoCone, pack } from './support/models.js';
import { isGreen, share } from './support/pixels.js';

const TINY = ['--views=3', '--tile-size=16'];
const [browser, project] = [await launch(), packedProject()];
const inProject = (...path) => join(project, ...path);

mkdirSync(inProject('path'));
for (const name of ['node', 'npx', 'sh']) symlinkSync(which(name), inProject('path', name));
symlinkSync(join(ROOT, 'node_modules', 'three'), inProject('node_modules', 'three'));
Object.assign(process.env, ensureLavapipe(), { PATH: inProject('path') });
for (const name of Object.keys(process.env)) if (name.startsWith('npm_')) delete process.env[name];
writeFileSync(inProject('oak.glb'), dracoCone());

function npx(args, env) {
  const options = { cwd: project, encoding: 'utf8', env: { ...process.env, ...env } };
  const { status, stdout, stderr } = spawnSync(
    'npx',
    ['--offline', '--no', '--', 'birnam', ...args, '--json'],
    options,
  );
  assert.ok(stdout, stderr);
  return { status, ...JSON.parse(stdout) };
}

/** Writes a page with no WebGPU, which draws in three.js the asset `oak` that some code loads. */
function writeApp(loading) {
  const code = `
    import * as THREE from 'three';
    import { Impostors } from 'birnam/three/webgl';
    delete Navigator.prototype.gpu;
    const renderer = new THREE.WebGLRenderer({ preserveDrawingBuffer: true });
    renderer.setSize(64, 64);
    document.body.append(renderer.domElement);
    const impostors = await Impostors.create(renderer);
    const { birnam } = impostors;
    ${loading}
    birnam.add(oak, { positions: [0, -7, -20] });
    const [scene, camera] = [new THREE.Scene().add(impostors, new THREE.AmbientLight('white', 3)), new THREE.PerspectiveCamera()];
    renderer.setAnimationLoop(() => {
      renderer.render(scene, camera);
      birnam.stats().then(({ drawn }) => {
        if (drawn.meshes + drawn.cards > 0) document.body.dataset.height = oak.info.bounds.max[1].toFixed(1);
      });
    });`;
  writeFileSync(inProject('main.js'), code);
  writeFileSync(
    inProject('index.html'),
    '<!doctype html><body style="margin: 0"><script type="module" src="./main.js"></script>',
  );
}

async function checkDrawn(t, url, name, height = '14.0') {
  const page = await open(t, browser, url, { viewport: { width: 64, height: 64 } });
  await page.waitForSelector(`body[data-height="${height}"]`);
  assert.ok(share(await screenshot(page, name), [0, 1], isGreen) > 0.05);
  await page.close();
}

test('it inspects with no `webgpu` package, and names the package when it must bake', () => {
  assert.equal(which('cargo'), undefined);
  writeFileSync(inProject('pack.gltf'), pack());
  const { status, files } = npx(['inspect', 'pack.gltf', 'oak.glb', 'none.glb']);
  assert.deepEqual(
    [status, files[0].model.things.map(({ name }) => name), files[1].model.triangles, files[2].error.code],
    [1, ['Tall', 'Middling', 'Short'], 6, 'missing-file'],
  );
  const refused = npx(['bake', 'oak.glb']);
  assert.equal(refused.status, 3);
  assert.match(refused.error.message, /npm install --save-dev webgpu/);
  symlinkSync(ensureNodeWebgpu(), inProject('node_modules', 'webgpu'));
});

test('with no adapter, it names a software driver', { skip: process.platform !== 'linux' && 'it hides Vulkan' }, () => {
  const { status, error } = npx(['bake', 'oak.glb'], { VK_ICD_FILENAMES: inProject('none.json') });
  assert.deepEqual([status, /lavapipe/.test(error.message)], [3, true]);
});

test('npx bakes a Draco model once, measures it, and WebGL draws it', async (t) => {
  const bake = () => npx(['bake', 'oak.glb', '--height=14', '--out=public', ...TINY]).files[0];
  assert.deepEqual([bake().status, bake().status], ['baked', 'up-to-date']);
  const { sizes } = npx(['measure', 'public/oak.impostor.glb', '--directions=1', '--sizes=8']);
  assert.ok(Math.abs(sizes[0].coverage - 1) < 0.2, JSON.stringify(sizes));

  writeApp("const oak = await birnam.loadAsset('/oak.impostor.glb');");
  await build({ root: project, logLevel: 'error' });
  await checkDrawn(t, await serve({ '/': inProject('dist') }), 'npx');
  rmSync(inProject('public'), { recursive: true });
});

test('the Vite plugin bakes on import, and again only when the content changes', async (t) => {
  const [viteConfig, loading] = examplesIn('docs/reference/command-line.md');
  writeFileSync(inProject('vite.config.js'), viteConfig);
  const config = () => ({ root: project, logLevel: 'error' });
  const cache = join('node_modules', '.vite', 'birnam');
  const bakedAt = () =>
    readdirSync(inProject(cache), { recursive: true })
      .filter((name) => name.endsWith('.glb'))
      .map((name) => statSync(inProject(cache, name)).mtimeMs);
  writeApp(loading.replace('height=14', 'views=3&tileSize=16'));
  await build(config());
  const first = bakedAt();
  const shipped = readdirSync(inProject('dist', 'assets')).filter((name) => /\.gl(b|tf)$/.test(name));
  assert.ok(shipped.length === 1 && readFileSync(inProject('dist', 'assets', shipped[0])).includes('BIRNAM_impostor'));
  await checkDrawn(t, await serve({ '/': inProject('dist') }), 'vite-plugin', '12.0');

  writeFileSync(inProject('oak.glb'), dracoCone());
  const server = await createServer({ ...config(), server: { host: '127.0.0.1', port: 0 } });
  t.after(() => server.close());
  const page = await open(t, browser, (await server.listen()).resolvedUrls.local[0]);
  await page.waitForSelector('body[data-height="12.0"]', { state: 'attached' });
  assert.deepEqual(bakedAt(), first);
  writeFileSync(inProject('oak.glb'), cone({ height: 9 }));
  await page.waitForSelector('body[data-height="9.0"]', { state: 'attached' });
  await page.close();

  writeApp(loading.replace('height', 'heigth'));
  await assert.rejects(build({ ...config(), logLevel: 'silent' }), /oak\.glb was not baked.*--heigth/s);
});
