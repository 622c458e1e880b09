// Driving the pages. A software GPU takes seconds to compile a frame and a good part of one to draw it, and every
// click waits behind it. So the pages run with their frames held back, but for those that a test looks at.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

/** Runs in a page before its scripts. It notes each device in `devices`, and gives none while `gpuIsGone`. */
export function watchDevices() {
  const [{ requestDevice }, { requestAdapter }] = [GPUAdapter.prototype, GPU.prototype];
  globalThis.devices = [];
  GPUAdapter.prototype.requestDevice = async function (options) {
    globalThis.devices.push(await requestDevice.call(this, options));
    return globalThis.devices.at(-1);
  };
  GPU.prototype.requestAdapter = async function (options) {
    return globalThis.gpuIsGone ? null : requestAdapter.call(this, options);
  };
}

export function loseDevice(page, { forGood = false } = {}) {
  return page.evaluate((forGood) => {
    globalThis.gpuIsGone = forGood;
    globalThis.devices.at(-1).destroy();
  }, forGood);
}

/** Runs in the forest page. It goes on as usual, but draws only `framesWanted` more frames. It notes its `birnam`. */
export function holdForestFrames() {
  globalThis.framesWanted = 0;
  addEventListener('DOMContentLoaded', async () => {
    const { prototype } = (await import('birnam')).Birnam;
    const { render, setCamera } = prototype;
    prototype.setCamera = function (camera) {
      Object.assign(globalThis, { birnam: this, camera });
      setCamera.call(this, camera);
    };
    prototype.render = function () {
      if (globalThis.framesWanted === 0) return;
      globalThis.framesWanted--;
      render.call(this);
    };
  });
}

/** Runs in a page that draws in animation frames. They come only during `await letFramesPass(count)`. */
export function holdAnimationFrames() {
  const request = requestAnimationFrame;
  const held = [];
  globalThis.requestAnimationFrame = (callback) => held.push(callback);
  globalThis.letFramesPass = async (count) => {
    for (let frame = 0; frame < count; frame++) {
      const time = await new Promise(request);
      for (const callback of held.splice(0)) callback(time);
      await globalThis.devices?.at(-1).queue.onSubmittedWorkDone();
    }
  };
}

export function withoutWebgpu() {
  delete Navigator.prototype.gpu;
}

/** Chooses files, each given as its name and its bytes. */
export function choose(page, files) {
  const list = Object.entries(files).map(([name, buffer]) => ({ name, mimeType: '', buffer: Buffer.from(buffer) }));
  return page.setInputFiles('#files', list);
}

/** Likewise, by dropping them. */
export async function drop(page, files) {
  const dataTransfer = await page.evaluateHandle(
    (files) => {
      const transfer = new DataTransfer();
      for (const [name, text] of files) {
        transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
      }
      return transfer;
    },
    Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes).toString('base64')]),
  );
  await page.dispatchEvent('body', 'drop', { dataTransfer });
}

/** The download that an action starts, as its name and its bytes. */
export async function downloaded(page, act, pattern = /./) {
  const coming = page.waitForEvent('download', (download) => pattern.test(download.suggestedFilename()));
  await act();
  const download = await coming;
  return { name: download.suggestedFilename(), buffer: readFileSync(await download.path()) };
}

/** Each model's tile, once there are so many and all have their thumbnails: its name, height, text and main colour. */
export async function tiles(page, count) {
  const found = await page.waitForFunction(
    (count) => {
      const all = [...document.querySelectorAll('.tile:not([hidden])')];
      if (all.length !== count || all.some((tile) => tile.querySelector('canvas').width === 0)) return undefined;
      return all.map((tile) => {
        const [canvas, name, size] = ['canvas', '.name', '.size'].map((selector) => tile.querySelector(selector));
        const { data } = canvas.getContext('2d').getImageData(canvas.width / 2, canvas.height * 0.7, 1, 1);
        const rgb = [...data].slice(0, 3);
        return {
          name: name.value ?? name.textContent,
          height: parseFloat(size.querySelector('input')?.value ?? size.textContent),
          colour: data[3] > 127 ? ['red', 'green', 'blue'][rgb.indexOf(Math.max(...rgb))] : 'none',
          text: tile.textContent,
        };
      });
    },
    count,
    { polling: 100 },
  );
  return found.jsonValue();
}

/** Asserts that there are such elements, that each is wholly in view and uncovered, and that the page is not too wide. */
export async function assertInView(page, selector) {
  const faults = await page.evaluate((selector) => {
    const all = [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
    const hidden = all.filter((element) => {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      const atMiddle = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
      return left < 0 || top < 0 || right > innerWidth || bottom > innerHeight || !element.contains(atMiddle);
    });
    const { scrollWidth, clientWidth } = document.documentElement;
    return [
      ...(all.length === 0 ? ['nothing is shown'] : []),
      ...(scrollWidth > clientWidth ? ['the page scrolls sideways'] : []),
      ...hidden.map((element) => element.outerHTML.slice(0, 120)),
    ];
  }, selector);
  assert.deepEqual(faults, []);
}
