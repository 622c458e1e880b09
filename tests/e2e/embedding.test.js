// The embedding guide's examples in an installed project, and the targets that a bare WebGPU host may have.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../../scripts/setup/shell.js';
import { launch } from './support/browser.js';
import { examplesIn, runPage, SERVERS, writePage } from './support/consumer.js';
import { engineRunner, projectWithEngines, screenshotWhen } from './support/engines.js';
import { cone } from './support/models.js';
import { isGreen, share } from './support/pixels.js';

const project = projectWithEngines();
const browser = await launch();
const inBrowser = await engineRunner('kit.js');

const GUIDE = 'docs/reference/embedding.md';
const [three, babylon, bare] = examplesIn(GUIDE)
  .join('')
  .split(/^(?=import \* as THREE|import { FreeCamera|import { Birnam)/m);
const [, importMap] = /^```html\r?\n(.*?)^```/ms.exec(readFileSync(join(ROOT, GUIDE), 'utf8'));

for (const [host, code, way] of [
  ['three.js', three, 'without a bundler'],
  ['three.js', three, "under Vite's development server"],
  ['Babylon.js', babylon, 'built by Vite'],
  ['bare WebGPU', bare, 'without a bundler'],
]) {
  test(`the guide's examples for ${host} run ${way}`, async (t) => {
    writeFileSync(join(project, 'tree.glb'), cone());
    writePage(project, code, { importMap: false });
    const page = join(project, 'index.html');
    if (way === 'without a bundler')
      writeFileSync(page, readFileSync(page, 'utf8').replace('<body', `${importMap}<body`));
    const shown = await runPage(t, browser, await SERVERS[way](t, project));
    const picture = await screenshotWhen(
      shown,
      `guide-${host}`,
      (picture) => share(picture, [0.6, 0.8], isGreen) > 0.5,
    );
    assert.equal(share(picture, [0, 0.3], isGreen), 0);
  });
}

test("a host's half-float target gets linear light, with either depth and 1 or 4 samples", async (t) => {
  const seen = await inBrowser(t, async () => {
    const { Birnam, bakeGem, newDevice } = globalThis.kit;
    const device = await newDevice();
    const birnam = await Birnam.create({ device });
    birnam.configure({ representation: 'mesh' });
    birnam.add(await bakeGem(birnam, [0.25, 0, 0]), { positions: [0, -1, -10] });
    const texture = (format, sampleCount) =>
      device.createTexture({
        size: [16, 16],
        format,
        sampleCount,
        usage: GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC,
      });

    /** The colour in the middle, over a wall that is brighter than white. Depth runs over 20 m. */
    const draw = async (sampleCount, reversed, wallMetres) => {
      const [color, depth, resolved] = [
        texture('rgba16float', sampleCount),
        texture('depth32float', sampleCount),
        texture('rgba16float', 1),
      ];
      const [slope, start] = reversed ? [0.05, 1] : [-0.05, 0];
      const view = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];
      birnam.setCamera({ view, projection: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, slope, 0, 0, 0, start, 1] });
      const clear = device.createCommandEncoder();
      const depthClearValue = start - slope * wallMetres;
      const colorAttachments = [
        { view: color.createView(), loadOp: 'clear', clearValue: [0, 0, 2, 1], storeOp: 'store' },
      ];
      const depthStencilAttachment = {
        view: depth.createView(),
        depthLoadOp: 'clear',
        depthStoreOp: 'store',
        depthClearValue,
      };
      clear.beginRenderPass({ colorAttachments, depthStencilAttachment }).end();
      device.queue.submit([clear.finish()]);
      birnam.render({ color, depth });

      const buffer = device.createBuffer({ size: 8, usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ });
      const read = device.createCommandEncoder();
      const resolve = { ...colorAttachments[0], loadOp: 'load', resolveTarget: resolved.createView() };
      if (sampleCount > 1) read.beginRenderPass({ colorAttachments: [resolve] }).end();
      read.copyTextureToBuffer({ texture: sampleCount > 1 ? resolved : color, origin: [8, 8] }, { buffer }, [1, 1]);
      device.queue.submit([read.finish()]);
      await buffer.mapAsync(GPUMapMode.READ);
      return Array.from(new Float16Array(buffer.getMappedRange()), (value) => Math.round(20 * value) / 20);
    };
    const seen = [];
    for (const samples of [1, 4])
      for (const reversed of [false, true])
        seen.push([await draw(samples, reversed, 15), await draw(samples, reversed, 5)]);
    return seen;
  });
  assert.deepEqual(
    seen,
    Array(4).fill([
      [0.25, 0, 0, 1],
      [0, 0, 2, 1],
    ]),
  );
});
