// Runs in the browser, for costs.js.

import { createRoot, extend } from '@react-three/fiber';
import { createElement } from 'react';
import * as THREE from 'three';
import { Impostors, Instances } from '../js/react.js';
import { oneGem } from '../tests/e2e/support/kit.js';

const RUNS = 15;

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The mean of the faster half of some runs, each of which gives its own time. */
async function typical(run) {
  const times = [];
  while (times.length < RUNS) times.push(await run(times.length));
  const faster = times.sort((a, b) => a - b).slice(0, RUNS >> 1);
  return faster.reduce((sum, time) => sum + time) / faster.length;
}

function grid(count, x = 0) {
  const side = Math.ceil(Math.sqrt(count));
  return Float64Array.from({ length: 3 * count }, (_, i) => [x + ((i / 3) % side), 0, Math.floor(i / 3 / side)][i % 3]);
}

const raster = (side, area) => ({ values: new Float32Array(side * side).map((_, i) => i % 9), columns: side, area });

/** From the moment that a tile has loaded until it is in the scene. `start` makes what follows the camera. */
async function tileArrival(birnam, start, tile) {
  const color = birnam.device.createTexture({ size: [8, 8], format: 'rgba8unorm', usage: 16 });
  let requested;
  const load = (x) => new Promise((resolve) => requested(() => resolve(tile(100 * x))));
  const source = await start({ area: [0, -9e4, 9000, -9e4 + 100], reach: 20, tiles: { size: 100, maxTiles: 2, load } });
  const time = await typical(async (run) => {
    birnam.setCamera({ position: [100 * run + 50, 1, -9e4 + 50], target: [100 * run + 50, 9, -1e5], fovY: 10 });
    birnam.render({ color });
    const deliver = await new Promise((resolve) => (requested = resolve));
    await birnam.device.queue.onSubmittedWorkDone();
    return timed(() => new Promise((resolve) => birnam.addEventListener('tileload', resolve, deliver())));
  });
  source.dispose();
  return time;
}

async function propChange(count) {
  extend(THREE);
  const root = createRoot(document.createElement('canvas'));
  await root.configure({ frameloop: 'never', size: { width: 8, height: 8, top: 0, left: 0 } });
  const [src, many] = ['/saved/hemi-octahedral.glb', grid(count)];
  const show = (x, waitsForMany) =>
    new Promise((onPlaced) => {
      const [first, second] = waitsForMany ? [{ onPlaced }, {}] : [{}, { onPlaced }];
      const wood = createElement(Instances, { src, saved: true, positions: many, ...first });
      const tree = createElement(Instances, { src, saved: true, positions: [x, 0, -9], ...second });
      root.render(createElement(Impostors, null, wood, tree));
    });
  await show(-1, true);
  return typical((run) => timed(() => show(run)));
}

/** The scene has `scale` times 100,000 instances, 25,000 erased squares and a million samples of ground. */
export async function smallJobs(scale) {
  const { birnam, asset } = await oneGem();
  const [assets, area] = [[asset], [-20_000, -20_000, 20_000, 20_000]];
  await birnam.scatter({ assets, count: 100_000 * scale, spacing: 6 });
  const squares = (_, i) => [10 + ((i >> 2) % 500), 10 + Math.floor(i / 2000), -1, -1][i & 3];
  const erased = Int32Array.from({ length: 4 * 25_000 * scale }, squares);
  const ground = raster(Math.round(1000 * Math.sqrt(scale)), area);
  const cover = await birnam.cover({ assets, spacing: 6, area, ground, erased });
  const plot = [0, 0, 50, 50];
  const newCover = async () => {
    await birnam.device.queue.onSubmittedWorkDone();
    return timed(async () =>
      (await birnam.cover({ assets, spacing: 5, area: plot, ground: raster(9, plot) })).dispose(),
    );
  };
  const groups = (x) => [{ asset, transforms: { positions: grid(1000, x) } }];
  const tiledCover = (options) => birnam.cover({ assets, spacing: 6, ...options });
  return {
    '`erase`, 30 m wide': await typical((run) =>
      timed(() => cover.erase({ center: [-99 - 40 * run, 0, 0], radius: 15 })),
    ),
    'A small cover, made and disposed': await typical(newCover),
    "A cover's tile": await tileArrival(birnam, tiledCover, () => ({ ground: raster(129) })),
    "A stream's tile of 1,000": await tileArrival(birnam, (options) => birnam.stream(options), groups),
    'A prop of one `<Instances>`': await propChange(100_000 * scale),
  };
}

/** The whole time, and the longest for which the page's thread took no message. */
async function tasksOf(work) {
  const { port1, port2 } = new MessageChannel();
  const start = performance.now();
  let [last, longest] = [start, 0];
  const note = () => ([last, longest] = [performance.now(), Math.max(longest, performance.now() - last)]);
  port1.onmessage = () => (note(), port2.postMessage(0));
  port2.postMessage(0);
  await work();
  note();
  port1.close();
  return { total: Math.round(last - start), longest: Math.round(longest) };
}

export async function largeJobs() {
  const { birnam, asset } = await oneGem();
  const area = [0, 0, 1200, 1200];
  const scatter = (options) => tasksOf(() => birnam.scatter({ assets: [asset], spacing: 6, area, ...options }));
  const slowly = () => {
    for (const start = performance.now(); performance.now() - start < 0.3;);
    return 1;
  };
  const zigzag = Array.from({ length: 65_536 }, (_, i) => [i / 200, 300 * (i % 2)]);
  const image = await new OffscreenCanvas(4096, 4096).getContext('2d').canvas.convertToBlob();
  const triangles = { positions: [0, 0, 0, 1200, 9, 0, 0, 0, 1200] };
  return {
    'A scatter of a million': await scatter({ area: undefined, count: 1e6, clearings: 0.2 }),
    'A mask that takes 0.3 ms a call': await scatter({ area: [0, 0, 400, 400], mask: slowly }),
    'A polygon of 65,536 points': await scatter({ area: { outline: zigzag } }),
    'A raster of 4097²': await scatter({ ground: raster(4097, area) }),
    'A PNG of 4096²': await scatter({ ground: { image, area } }),
    "A mesh's ground of 4097²": await scatter({ ground: birnam.groundOf(triangles, { spacing: 1200 / 4096 }) }),
  };
}
