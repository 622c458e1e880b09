// How Birnam starts in any browser: pipelines that compile ahead, ones that are refused, and devices without BC.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kitRunner, launch, runner, serve } from './support/browser.js';
import { IMPORT_MAP, ROUTES } from './support/engines.js';
import { cone } from './support/models.js';

const SAFARI = 'Mozilla/5.0 (iPhone) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/26.0 Mobile/15E148 Safari/604.1';
const FIREFOX = 'Mozilla/5.0 (X11; Linux x86_64; rv:157.0) Gecko/20100101 Firefox/157.0';

const blank = Buffer.from(`<!doctype html>${IMPORT_MAP}<body>`);
const origin = await serve({ ...ROUTES, '/blank.html': blank, '/oak.gltf': cone() });
const browser = await launch({ pictures: false });
const posingAs = async (userAgent) => runner(await browser.newContext({ userAgent }), origin, 'compiling.js');
const [inSafari, inFirefox] = [await posingAs(SAFARI), await posingAs(FIREFOX)];

test("the README's lines compile nothing at once or in vain, and in Safari use no bundle", async (t) => {
  const seen = await inSafari(t, async ({ Birnam, TINY, failure, record, watchPipelines }) => {
    const pipelines = watchPipelines();
    const birnam = await Birnam.create({ canvas: new OffscreenCanvas(48, 32) });
    const model = await birnam.loadModel('oak.gltf', { height: 14 });
    const whileLoading = pipelines().ahead;
    const oak = await birnam.bake(model, TINY);
    await birnam.scatter({ assets: [oak], count: 5000, spacing: 6 });
    birnam.setCamera({ position: [0, 16, 0], target: [200, 10, 200], fovY: 60 });
    const { calls } = record(() => birnam.render());
    // The far-field cache starts in the second frame.
    birnam.render();
    const { drawn } = await birnam.stats();
    // TAA presents its own frames, and an idle frame is presented without it.
    for (let frame = 0; frame < 20; frame++) birnam.render();
    const first = pipelines();

    await birnam.prepare({ antialias: false });
    const { antialias } = birnam.settings;
    birnam.configure({ antialias: false });
    birnam.render();
    await birnam.pick(0.5, 0.9);
    const [color, depth] = ['rgba16float', 'depth24plus'].map((format) =>
      birnam.device.createTexture({ size: [8, 8], format, usage: GPUTextureUsage.RENDER_ATTACHMENT }),
    );
    await birnam.prepare({ target: { color, depth } });
    birnam.render({ color, depth });
    const wrong = [
      { shadow: true },
      { layers: ['colour'] },
      { meshSwitch: 0 },
      { terrain: 1 },
      { target: { depth: color } },
    ];
    const refusals = await Promise.all(wrong.map((options) => failure(() => birnam.prepare(options))));
    const shadowed = Object.getOwnPropertyNames(birnam.device);
    return { whileLoading, first, drawn, calls, antialias, later: pipelines(), refusals, shadowed };
  });
  assert.ok(seen.drawn.cards > 10 && seen.drawn.meshes > 0);
  assert.ok(['resolve_pixels', 'encode_texels'].every((name) => seen.whileLoading.includes(name)));
  assert.deepEqual([seen.first.atOnce, seen.first.inVain], [[], []]);
  assert.deepEqual([seen.later.atOnce, seen.later.inVain, seen.antialias], [[], [], true]);
  for (const [index, name] of ['shadow', 'colour', 'meshSwitch', 'terrain', 'depth'].entries()) {
    assert.match(seen.refusals[index], new RegExp(`^invalid-argument: .*${name}`));
  }
  assert.deepEqual(seen.shadowed, []);
  assert.ok(seen.calls.includes('GPURenderPassEncoder.drawIndexedIndirect'));
  assert.ok(!seen.calls.some((call) => /Bundle/.test(call)));
});

test('so do those in three.js, even as it draws, and Firefox is prompted while a bake waits', async (t) => {
  const seen = await inFirefox.fresh(t, async ({ TINY, reportAsFirefox, watchPipelines }) => {
    const [THREE, { Impostors }] = await Promise.all([import('three/webgpu'), import('birnam/three')]);
    const [pipelines, prompts] = [watchPipelines(), reportAsFirefox()];
    const renderer = new THREE.WebGPURenderer();
    renderer.setSize(48, 32);
    const [scene, camera] = [new THREE.Scene(), new THREE.PerspectiveCamera(60, 1.5, 1, 5000)];
    camera.position.set(0, 16, 0);

    const impostors = await Impostors.create(renderer);
    scene.add(impostors);
    const { birnam } = impostors;
    const tree = await birnam.bake(await birnam.loadModel('oak.gltf'), TINY);
    renderer.render(scene, camera);
    await birnam.scatter({ assets: [tree], count: 5000, spacing: 6 });
    renderer.render(scene, camera);
    renderer.render(scene, camera);
    const first = pipelines();
    return { first, prompts: prompts(), hit: await impostors.pick({ x: 0, y: -0.8 }, camera) };
  });
  assert.ok(seen.hit && seen.first.ahead.includes('resolve_pixels'));
  assert.deepEqual([seen.first.atOnce, seen.first.inVain], [[], []]);
  assert.ok(seen.prompts > 0);
});

test("a pipeline that the browser rejects is a gpu error in the browser's words", async (t) => {
  const errors = await inSafari(t, async ({ Birnam, bakeGem, failure, newDevice, spoil }) => {
    // Its shaders are mended later, and the commands that used them are not what is tested.
    const device = await newDevice();
    device.onuncapturederror = (event) => event.preventDefault();
    const birnam = await Birnam.create({ device });
    const mend = spoil('gather_samples');
    const baking = await failure(() => bakeGem(birnam));
    mend();
    const again = await failure(() => bakeGem(birnam));

    spoil('present_vertex');
    const picturing = await failure(() => birnam.snapshot({ width: 8, height: 8 }));
    spoil('pack_pixels');
    const drawing = await failure(async () => {
      for (let frame = 0; frame < 50; frame++) {
        birnam.render();
        await device.queue.onSubmittedWorkDone();
      }
    });
    device.destroy();
    return { baking, again, picturing, drawing };
  });
  assert.match(errors.baking, /^gpu: .*`gather_samples`.*unresolved value 'no_such_name'/s);
  assert.equal(errors.again, 'no failure');
  assert.match(errors.picturing, /^gpu: .*`color_fragment`.*no_such_name/s);
  assert.match(errors.drawing, /^gpu: .*`pack_pixels`.*no_such_name/s);
});

// Not every SwiftShader that offers ASTC can read it, so `tests/gpu/saved_compression.rs` checks the texels.
test('without BC, atlases are ASTC, whether baked, cached or loaded, and files are still BC7', async (t) => {
  const withAstc = await kitRunner({}, { swiftshader: true, pictures: false });
  const seen = await withAstc(t, async ({ Birnam, TINY, gem }) => {
    const adapter = await navigator.gpu.requestAdapter();
    const device = await adapter.requestDevice({ requiredFeatures: ['texture-compression-astc'] });
    const [formats, { createTexture }] = [new Set(), GPUDevice.prototype];
    GPUDevice.prototype.createTexture = function (descriptor) {
      formats.add(descriptor.format);
      return createTexture.call(this, descriptor);
    };
    const birnam = await Birnam.create({ device, compress: true, cache: { name: 'astc' } });
    const model = await birnam.createModel(gem());
    const baked = await birnam.bake(model, TINY);
    const file = await baked.save();
    const assets = [baked, await birnam.bake(model, TINY), await birnam.loadAsset(file)];
    await caches.delete('astc');

    const plain = await Birnam.create({ device, compress: false });
    const opened = await plain.loadAsset(file);
    return {
      formats: [...formats].filter((format) => /astc|bc7/.test(format)).sort(),
      assets: assets.map(({ info }) => [info.origin, info.compressed, opened.gpuBytes / info.gpuBytes]),
      encoding: new TextDecoder().decode(file).match(/"encoding":"(\w+)"/)[1],
      isRed: (await opened.readAtlas({ channel: 'emission' })).image.data.some(
        (value, at) => at % 4 === 0 && value > 250,
      ),
    };
  });
  assert.deepEqual(seen, {
    formats: ['astc-4x4-unorm', 'astc-4x4-unorm-srgb'],
    assets: ['bake', 'cache', 'file'].map((origin) => [origin, true, 4]),
    encoding: 'bc7',
    isRed: true,
  });
});
