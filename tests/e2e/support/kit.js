// Runs in the browser. It exports the package and some small scenes, which are also on `globalThis.kit`.

import * as birnamPackage from 'birnam';
import * as kit from './kit.js';

globalThis.kit = kit;

/** Small enough to bake in a moment on a software adapter. */
const TINY = { views: 3, tileSize: 16 };
const FRONT = { position: [0, 1, 8], target: [0, 1, 0], fovY: 40 };

/** An unlit octahedron, 2 m across, that stands on the origin. */
function gem(color = [1, 0, 0]) {
  const positions = [0, 2, 0, 0, 0, 0, 1, 1, 0, 0, 1, -1, -1, 1, 0, 0, 1, 1];
  const indices = [2, 3, 4, 5].flatMap((corner) => {
    const next = corner === 5 ? 2 : corner + 1;
    return [0, corner, next, 1, next, corner];
  });
  return { parts: [{ positions, indices, material: { baseColor: [...color, 1], unlit: true } }] };
}

async function bakeGem(birnam, color) {
  return birnam.bake(await birnam.createModel(gem(color)), TINY);
}

/** One red gem at the origin, in the middle of the view, drawn as an impostor. */
async function oneGem(options) {
  const birnam = await birnamPackage.Birnam.create(options);
  birnam.configure({ representation: 'impostor' });
  const asset = await bakeGem(birnam);
  const ids = birnam.add(asset, { positions: [0, 0, 0] });
  birnam.setCamera(FRONT);
  return { birnam, asset, ids };
}

async function picture(viewer, side = 32) {
  return [...(await viewer.snapshot({ width: side, height: side, output: 'albedo' })).data];
}

/** What the middle of the view shows: 'red', 'green', 'blue', 'nothing', or else the four channels. */
async function middle(viewer) {
  const start = 4 * (16 * 32 + 16);
  return nameOf((await picture(viewer)).slice(start, start + 4));
}

function nameOf([r, g, b, a]) {
  if (a === 0) return 'nothing';
  const names = { 1001: 'red', 101: 'green', 11: 'blue' };
  const levels = [r, g, b, a].map((value) => (value > 200 ? 1 : value < 90 ? 0 : 5));
  return names[Number(levels.join(''))] ?? String([r, g, b, a]);
}

/** How a call fails, as "code: message". */
async function failure(call) {
  try {
    await call();
    return 'no failure';
  } catch (error) {
    return error instanceof birnamPackage.BirnamError ? `${error.code}: ${error.message}` : `untyped ${error}`;
  }
}

function until(birnam, state) {
  return new Promise((resolve) => {
    if (birnam.state === state) resolve();
    birnam.addEventListener('statechange', () => birnam.state === state && resolve());
  });
}

async function newDevice() {
  return (await navigator.gpu.requestAdapter()).requestDevice();
}

/** The name of the colour at one texel of an `rgba8unorm` texture. */
async function texel(device, texture, x, y) {
  const buffer = device.createBuffer({ size: 4, usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ });
  const encoder = device.createCommandEncoder();
  encoder.copyTextureToBuffer({ texture, origin: [x, y] }, { buffer }, [1, 1]);
  device.queue.submit([encoder.finish()]);
  await buffer.mapAsync(GPUMapMode.READ);
  return nameOf(new Uint8Array(buffer.getMappedRange()));
}

/** The WebGPU methods that `work` calls, in order. Writes are followed by their bytes in `written`. */
function record(work) {
  const [calls, written, undo] = [[], [], []];
  for (const name of Object.getOwnPropertyNames(globalThis).filter((name) => name.startsWith('GPU'))) {
    const { prototype = {} } = globalThis[name];
    for (const [method, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (typeof value !== 'function' || method === 'constructor') continue;
      prototype[method] = function (...args) {
        calls.push(`${name}.${method}`);
        if (method.startsWith('write')) written.push(args.find((arg) => ArrayBuffer.isView(arg)).byteLength);
        return value.apply(this, args);
      };
      undo.push(() => (prototype[method] = value));
    }
  }
  try {
    work();
  } finally {
    undo.forEach((restore) => restore());
  }
  return { calls, written };
}

export * from 'birnam';
export { TINY, FRONT, gem, bakeGem, oneGem, picture, middle, failure, until, newDevice, texel, record };
