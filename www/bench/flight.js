// A flight through a thousand saved assets under a budget, in either back end.

import { Birnam } from 'birnam';
import { address, heap, inLanes, log, mb, number, post, secondsSince } from './assets-setup.js';
import { betweenPassesMs, copiesFor, EvenClock, measureK, totalMs } from './even.js';
import { toPng } from './pictures.js';
import { cameraAt } from './scene.js';
import { leadIn, mean, pathOf, percentile, raiseClock, sleep, timeQueued, untilDone } from './timing.js';

/**
 * @typedef {object} Scene
 * @property {Pick<Birnam, 'loadAsset' | 'residency' | 'scatter' | 'settled' | 'stats'>} birnam
 * @property {(view: Viewpoint) => Promise<ImageData>} settledPicture
 * @property {() => unknown} dispose
 * @property {{ clock: EvenClock, copies: number }} [even] Without it, plain time is even time.
 */
/** @typedef {Scene & import('./timing.js').Drawer} Flyer */
/** @import { Viewpoint } from './scene.js' */

const SIZE = { width: number('width', 1920), height: number('height', 1080) };
const [FRAMES, ASSETS, MAX_ASSET_BYTES] = [number('frames', 900), number('assets', 1000), number('mb', 400) * 1e6];
const HAS_SHADOWS = !address.has('tileSize');

/** The world is a square of districts. Each has four assets of its own, with 100 instances each. */
const [ASSETS_PER_DISTRICT, SPACING_M] = [4, number('spacing', 15)];
const DISTRICT_M = 20 * SPACING_M;
const DISTRICTS_PER_ROW = Math.ceil(Math.sqrt(ASSETS / ASSETS_PER_DISTRICT));
const HALF_WIDTH_M = 0.5 * DISTRICTS_PER_ROW * DISTRICT_M;
const [FRAME_MS, METRES_PER_FRAME, EYE_M] = [1000 / 60, number('speed', 36) / 60, number('eye', 24)];
/** The time between passes is averaged over this many frames. */
const QUEUED_FRAMES = Math.min(FRAMES, 60);
/** WebGL fetches its far-field cache only once frames have shown that it would pay. This many are enough. */
const FAR_FIELD_WARM_UP_FRAMES = 120;

/**
 * A level flight over the treetops. The legs lie end to end across the middle of the world, so each needs details of its own.
 * @param {number} leg
 * @returns {Viewpoint}
 */
function legOf(leg) {
  const along = leg * FRAMES * METRES_PER_FRAME * Math.SQRT1_2;
  const [eye, gaze] = /** @type {import('birnam').Vec3[]} */ ([
    [along + 70, EYE_M, along],
    [100, -EYE_M, 100],
  ]);
  return { name: `leg ${leg}`, eye, gaze, stepM: METRES_PER_FRAME, degreesPerFrame: number('turn', 0) / 60 };
}

/** @type {Record<string, (maxAssetBytes: number) => Promise<Flyer>>} */
const BACK_ENDS = {
  async WebGPU(maxAssetBytes) {
    const birnam = await Birnam.create({ compress: true, maxAssetBytes });
    const { device } = birnam;
    const copies = copiesFor(await measureK(device));
    const even = device.features.has('timestamp-query') ? { copies, clock: new EvenClock(device) } : undefined;
    const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_DST;
    const color = device.createTexture({ size: SIZE, format: 'rgba8unorm', usage });
    birnam.setEnvironment({ sky: 'clear', shadows: HAS_SHADOWS });
    await birnam.setTerrain({ height: 0 });
    /** @type {Flyer['draw']} */
    const draw = (view, frame) => {
      birnam.setCamera(cameraAt(view, frame));
      birnam.render({ color });
    };
    /** The view's last frame has needs too, so it is from the same place. @param {Viewpoint} view */
    const settledPicture = (view) => (draw(view, 0), birnam.snapshot(SIZE));
    return { birnam, device, even, draw, settledPicture, dispose: () => birnam.dispose() };
  },

  async WebGL(maxAssetBytes) {
    // The site may lack three.js, which only this back end needs.
    const { createWebGLScene } = await import('./webgl.js');
    const host = await createWebGLScene({ ...SIZE, count: 1 }, HAS_SHADOWS, HALF_WIDTH_M, { maxAssetBytes });
    /** @param {Viewpoint} view */
    const settledPicture = async (view) => {
      host.draw(view, 0);
      await host.birnam.settled();
      // A cached shadow map keeps the texel grid of its first frame. Changing its far plane resets that, so both scenes use one grid.
      const { camera } = /** @type {import('three').DirectionalLight} */ (host.sun).shadow;
      Object.assign(camera, { far: camera.far + 1 }).updateProjectionMatrix();
      leadIn(pathOf(FRAMES)).forEach(() => host.draw(view, 0));
      return (await host.picture()).image;
    };
    return { ...host, settledPicture };
  },
};

/** @type {(birnam: Flyer['birnam'], assets: import('birnam').Asset[]) => Promise<void>} */
async function plant(birnam, assets) {
  for (let district = 0; district * ASSETS_PER_DISTRICT < ASSETS; district++) {
    const cell = [district % DISTRICTS_PER_ROW, Math.floor(district / DISTRICTS_PER_ROW)];
    const [x, z] = cell.map((index) => index * DISTRICT_M - HALF_WIDTH_M);
    await birnam.scatter({
      assets: assets.slice(district * ASSETS_PER_DISTRICT).slice(0, ASSETS_PER_DISTRICT),
      area: [x, z, x + DISTRICT_M, z + DISTRICT_M],
      spacing: SPACING_M,
      seed: district,
    });
  }
}

/** @param {number[]} times */
function spread(times) {
  const [sorted, average] = [times.toSorted((a, b) => a - b), mean(times)];
  const [rare, worst] = [percentile(sorted, 99), sorted[sorted.length - 1]].map((ms) => ms.toFixed(1));
  const over = times.filter((time) => time > 2 * average).length;
  return `mean ${average.toFixed(1)} ms, 99th percentile ${rare}, worst ${worst}, ${over} over twice the mean`;
}

/**
 * Draws a leg at 60 frames a second, or as fast as they finish. A frame's `plainMs` runs from when it was due until the GPU
 * has finished it, so it includes whatever held up the main thread or the queue. With `even`, its `passes` are those from
 * its start until the next frame's, which include any that prepare arriving details.
 * @param {Flyer} flyer
 * @param {Viewpoint} view
 * @param {Flyer['even']} [even]
 */
async function fly({ birnam, device, draw }, view, even, length = FRAMES) {
  const [path, untimed] = [pathOf(length), leadIn(pathOf(length))];
  await untilDone(device, () => draw(view, untimed[0])).then(() => birnam.settled());
  await raiseClock({ device, draw }, view, untimed[0], FRAMES);
  const frames = [];
  let due = performance.now();
  for (const frame of [...untimed, ...path]) {
    even?.clock.start(even.copies);
    const start = performance.now();
    draw(view, frame);
    const [lateMs, cpuMs] = [start - due, performance.now() - start];
    await device.queue.onSubmittedWorkDone();
    const [plainMs, { residency }] = [performance.now() - due, birnam];
    due += FRAME_MS * Math.max(1, Math.ceil(plainMs / FRAME_MS));
    await sleep(Math.ceil(due - performance.now()));
    frames.push({ plainMs, lateMs, cpuMs, ...residency, passes: even?.clock.stop() });
  }
  return Promise.all(frames.slice(untimed.length).map(async (frame) => ({ ...frame, passes: await frame.passes })));
}

/**
 * Draws a stretch of a leg twice, queued and then pass by pass, for `betweenPassesMs`.
 * @param {Flyer} flyer
 * @param {Viewpoint} view
 * @param {EvenClock} clock
 */
async function timeBetweenPasses(flyer, view, clock) {
  const [{ frameMs }, path] = [await timeQueued(flyer, view, QUEUED_FRAMES), pathOf(QUEUED_FRAMES)];
  const frames = [];
  for (const frame of leadIn(path)) flyer.draw(view, frame);
  for (const frame of path) frames.push(await clock.time(1, () => flyer.draw(view, frame)));
  return betweenPassesMs(frameMs, frames);
}

/** @type {(flyer: Flyer, name: string) => Promise<void>} */
async function timeFlight(flyer, name) {
  const frames = await fly(flyer, legOf(-0.5));
  await log(`${name}, from when a frame is due until it is drawn: ${spread(frames.map((it) => it.plainMs))}`);
  if (flyer.even) {
    const timed = await fly(flyer, legOf(0.5), flyer.even);
    const between = await timeBetweenPasses(flyer, legOf(0.5), flyer.even.clock);
    const times = timed.map(({ passes = {} }) => totalMs(passes) + between);
    await log(`${name}, in even time: ${spread(times)}; ${between.toFixed(1)} ms of each is between passes`);
    frames.push(...timed);
  }
  const [peak, denied] = [frames.map((it) => it.bytes), frames.map((it) => it.denied)].map((all) => Math.max(...all));
  const pending = mean(frames.map((it) => it.pending)).toFixed(1);
  await log(`${name}: at most ${mb(peak)} of assets, ${pending} details pending on average, at most ${denied} denied`);
  await post(`${name.replaceAll(/\W+/g, '-')}.json`, JSON.stringify(frames));
}

/** @param {Flyer} flyer */
async function pictures({ birnam, settledPicture }) {
  const found = [];
  for (const leg of [-1, 0, 1])
    found.push({ image: await settledPicture(legOf(leg)), denied: birnam.residency.denied });
  return found;
}

/**
 * @param {Blob[]} files
 * @param {'WebGPU' | 'WebGL'} name
 */
export async function flight(files, name) {
  const [flyer, start] = [await BACK_ENDS[name](MAX_ASSET_BYTES), performance.now()];
  const assets = await inLanes(ASSETS, (index) => flyer.birnam.loadAsset(files[index % files.length]));
  await log(`${name}: ${ASSETS} assets of ${mb(flyer.birnam.residency.totalBytes)} load in ${secondsSince(start)}`);
  await plant(flyer.birnam, assets);
  await timeFlight(flyer, name);
  const { instances, gpuBytes } = await flyer.birnam.stats();
  const memory = await heap(name === 'WebGL' ? 'birnam_webgl' : 'birnam');
  await log(`${name}: ${instances} instances; ${mb(gpuBytes)} on the GPU in all; ${memory}`);
  const streamed = await pictures(flyer);
  await flyer.dispose();

  // The same world, from one whole asset for each file.
  const whole = await BACK_ENDS[name](Infinity);
  const shared = await inLanes(files.length, (index) => whole.birnam.loadAsset(files[index]));
  await plant(
    whole.birnam,
    Array.from(assets.keys(), (index) => shared[index % files.length]),
  );
  if (address.has('baseline')) await timeFlight(whole, `${name}, all resident`);
  else if (name === 'WebGL') await fly(whole, legOf(0), undefined, Math.min(FRAMES, FAR_FIELD_WARM_UP_FRAMES));
  const resident = await pictures(whole);
  for (const [index, { image, denied }] of streamed.entries()) {
    const errors = image.data.map((byte, i) => Math.abs(byte - resident[index].image.data[i]));
    const off = (errors.reduce((sum, error) => sum + error, 0) / errors.length).toFixed(3);
    const share = ((100 * errors.filter((error) => error > 8).length) / errors.length).toFixed(3);
    await log(
      `${name}: settled picture ${index} is off by ${off} of 255, and ${share}% of it by over 8; ${denied} denied`,
    );
  }
  await whole.dispose();
  await post(`${name}.png`, await toPng(streamed[1].image));
  await post(`${name}-all-resident.png`, await toPng(resident[1].image));
}
