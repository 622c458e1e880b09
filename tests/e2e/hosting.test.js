// Birnam inside someone else's page: their device, their targets, their framework, their worker.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kitRunner } from './support/browser.js';

const WORKER = `
  import { Birnam } from '/birnam/index.js';
  onmessage = async ({ data: { canvas, model, bake, camera } }) => {
    const birnam = await Birnam.create({ canvas });
    birnam.add(await birnam.bake(await birnam.createModel(model), bake), { positions: [0, 0, 0] });
    birnam.configure({ representation: 'impostor' });
    birnam.setCamera(camera);
    birnam.render();
    postMessage(await canvas.convertToBlob());
  };
  onunhandledrejection = ({ reason }) => reportError(reason);`;

const inBrowser = await kitRunner({ '/worker.js': Buffer.from(WORKER) });

test("it draws over a host's target on the host's device, and leaves both alone", async (t) => {
  const seen = await inBrowser(t, async ({ oneGem, newDevice, texel }) => {
    const device = await newDevice();
    const handler = (device.onuncapturederror = () => {});
    const { birnam } = await oneGem({ device });
    const texture = (format, sampleCount) => {
      const usage = GPUTextureUsage.RENDER_ATTACHMENT | (sampleCount === 1 ? GPUTextureUsage.COPY_SRC : 0);
      return device.createTexture({ size: [64, 32], format, sampleCount, usage });
    };
    /** The host fills its target with a blue wall at a depth, and Birnam draws in the right half. */
    const draw = async (view, samples, depthClearValue) => {
      const [color, depth, resolved] = [
        texture('rgba8unorm', samples),
        texture('depth24plus', samples),
        texture('rgba8unorm', 1),
      ];
      const pass = (attachment, depthStencilAttachment) => {
        const encoder = device.createCommandEncoder();
        const colorAttachments = [{ view: color.createView(), storeOp: 'store', ...attachment }];
        encoder.beginRenderPass({ colorAttachments, depthStencilAttachment }).end();
        device.queue.submit([encoder.finish()]);
      };
      pass(
        { loadOp: 'clear', clearValue: [0, 0, 1, 1] },
        { view: depth.createView(), depthLoadOp: 'clear', depthStoreOp: 'store', depthClearValue },
      );
      view.render({ color, depth, viewport: [32, 0, 32, 32] });
      if (samples > 1) pass({ loadOp: 'load', resolveTarget: resolved.createView() });
      return Promise.all([16, 48].map((x) => texel(device, samples > 1 ? resolved : color, x, 16)));
    };
    // Orthographic, with forward depth from 0 to 20 m. The gem is 10 m away.
    const view = birnam.createView();
    view.setCamera({
      view: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -1, -10, 1],
      projection: new Float32Array([0.5, 0, 0, 0, 0, 0.5, 0, 0, 0, 0, -0.05, 0, 0, 0, 0, 1]),
    });
    const seen = {
      reversed: [await draw(birnam, 1, 0), await draw(birnam, 1, 0.5)],
      forward: [await draw(view, 4, 0.7), await draw(view, 4, 0.3)],
    };

    const layer = (viewer, width) => viewer.renderLayer({ width, height: 16, output: 'surface' });
    const first = layer(view, 16);
    seen.layer = Object.keys(first).filter((name) => first[name] instanceof GPUTexture);
    seen.same = [layer(view, 16), layer(birnam, 16), layer(view, 17)].map(({ albedo }) => albedo === first.albedo);

    birnam.dispose();
    seen.after = await Promise.race([device.lost, texel(device, texture('rgba8unorm', 1), 0, 0)]);
    seen.untouched = [device.onuncapturederror === handler, !Object.hasOwn(navigator.gpu, 'requestAdapter')];
    return seen;
  });
  const [behind, before] = [
    ['blue', 'red'],
    ['blue', 'blue'],
  ];
  assert.deepEqual(seen, {
    reversed: [behind, before],
    forward: [behind, before],
    layer: ['depth', 'albedo', 'normal', 'material', 'emission', 'translucency', 'edge', 'sway'],
    same: [true, false, false],
    after: 'nothing',
    untouched: [true, true],
  });
});

test('mounting twice on one canvas works, whichever is disposed first', async (t) => {
  const seen = await inBrowser(t, async ({ Birnam, oneGem, newDevice }) => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 32, height: 32 });
    const isRed = () => {
      const context = new OffscreenCanvas(32, 32).getContext('2d');
      context.drawImage(canvas, 0, 0);
      const [r, g, , a] = context.getImageData(16, 16, 1, 1).data;
      return r > 200 && g < 90 && a === 255;
    };
    const unmount = new AbortController();
    const aborted = Birnam.create({ canvas, signal: unmount.signal }).catch((reason) => reason);
    unmount.abort('unmounted');
    const earlier = await Birnam.create({ canvas });
    earlier.render();
    const { birnam } = await oneGem({ canvas, device: await newDevice() });
    birnam.render();
    earlier.dispose();
    const seen = [await aborted, isRed()];
    (await Birnam.create({ canvas })).dispose();
    birnam.render();
    return [...seen, isRed()];
  });
  assert.deepEqual(seen, ['unmounted', true, true]);
});

test('it runs in a worker, on an OffscreenCanvas', async (t) => {
  const [r, g, , a] = await inBrowser(t, async ({ gem, TINY, FRONT }) => {
    const worker = new Worker('/worker.js', { type: 'module' });
    const canvas = new OffscreenCanvas(32, 32);
    worker.postMessage({ canvas, model: gem(), bake: TINY, camera: FRONT }, [canvas]);
    const png = await new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => reject(new Error(message));
    });
    const context = new OffscreenCanvas(32, 32).getContext('2d');
    context.drawImage(await createImageBitmap(png), 0, 0);
    return [...context.getImageData(16, 16, 1, 1).data];
  });
  assert.ok(r > 200 && g < 90 && a === 255);
});

test('a start that cannot work names its cause, and one that can reports its progress', async (t) => {
  const seen = await inBrowser.fresh(t, async ({ Birnam, failure }) => {
    const adapter = await navigator.gpu.requestAdapter({ featureLevel: 'compatibility' });
    const compatibility = await failure(async () => Birnam.create({ device: await adapter.requestDevice() }));
    const progress = [];
    await Birnam.create({ onProgress: (fraction) => progress.push(fraction) });

    const content = "script-src 'self'";
    document.head.append(
      Object.assign(document.createElement('meta'), { httpEquiv: 'Content-Security-Policy', content }),
    );
    const { compileRenderer } = await import('/birnam/module.js?afresh');
    return { compatibility, progress, policy: await failure(() => compileRenderer()) };
  });
  assert.match(seen.compatibility, /^no-webgpu: .*compatibility mode/);
  assert.match(seen.policy, /^fetch-failed: .*Add 'wasm-unsafe-eval'/);
  assert.ok(seen.progress.length > 1 && seen.progress.at(-1) === 1);
});
