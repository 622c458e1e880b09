// Clocks. A browser rounds its own to 0.1 ms or more, so short times are means over many repeats.

/** @import { Viewpoint } from './scene.js' */

/** @typedef {{ queue: Pick<GPUQueue, 'onSubmittedWorkDone'> }} Waitable */

/**
 * @typedef {object} Drawer
 * @property {Waitable} device
 * @property {(view: Viewpoint, frame: number) => void} draw Submits one frame.
 */

/** three.js sizes its buffers by counts that it reads back, which takes it several frames. */
const WARM_UP_FRAMES = 10;
const FULL_CLOCK_MS = 300;
/** Birnam's caches reach their steady state in so many frames. */
const LEAD_IN_FRAMES = 30;
/** A longer turn would mostly look away from the forest. */
const MAX_TURN_FRAMES = 20;

/** @param {number[]} values */
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/**
 * @template T
 * @param {T[]} sorted
 * @param {number} percent
 */
export const percentile = (sorted, percent) => sorted[Math.floor((sorted.length * percent) / 100)];

/** @param {number[]} values */
export const median = (values) =>
  percentile(
    values.toSorted((a, b) => a - b),
    50,
  );

/** @param {Record<string, { frameMs: number }>} [timings] By view. Without them, it is not a number. */
export const worstMs = (timings) => (timings ? Math.max(...Object.values(timings).map((it) => it.frameMs)) : NaN);

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Milliseconds from the call until the GPU has finished too.
 * @param {Waitable} device
 * @param {() => unknown} work
 */
export async function untilDone(device, work) {
  const start = performance.now();
  await work();
  await device.queue.onSubmittedWorkDone();
  return performance.now() - start;
}

/**
 * The frames of a run, which passes through its viewpoint half-way.
 * @param {number} frames
 */
export const pathOf = (frames) => Array.from({ length: frames }, (_, frame) => frame - Math.floor(frames / 2));

/** @type {(view: Viewpoint, frames: number) => number[]} */
export const timedPath = (view, frames) => pathOf(view.path === 'turn' ? Math.min(frames, MAX_TURN_FRAMES) : frames);

/**
 * The untimed frames before a path. A run of one frame only checks that the benchmark works, so it has one.
 * @param {number[]} path
 */
export function leadIn(path) {
  const length = path.length > 1 ? LEAD_IN_FRAMES : 1;
  return Array.from({ length }, (_, frame) => path[0] - length + frame);
}

/**
 * A GPU that has idled is at a low clock. This keeps it busy for a while, at the first frame of a run.
 * @param {Drawer} drawer
 * @param {Viewpoint} view
 * @param {number} first
 * @param {number} frames The length of the run.
 */
export async function raiseClock(drawer, view, first, frames) {
  for (const start = performance.now(); frames > 1 && performance.now() - start < FULL_CLOCK_MS;) {
    await untilDone(drawer.device, () => {
      for (let frame = 0; frame < Math.min(WARM_UP_FRAMES, frames); frame++) drawer.draw(view, first - (frame % 2));
    });
  }
}

/**
 * Warms up, then queues frames and waits once. The times are for one frame.
 * @param {Drawer} drawer
 * @param {Viewpoint} view
 * @param {number} frames
 */
export async function timeQueued(drawer, view, frames) {
  const path = timedPath(view, frames);
  for (let frame = -Math.min(WARM_UP_FRAMES, 2 * frames); frame < 0; frame++) {
    await untilDone(drawer.device, () => drawer.draw(view, path[0] + frame));
    await sleep(4);
  }
  await raiseClock(drawer, view, path[0], frames);
  await untilDone(drawer.device, () => leadIn(path).forEach((frame) => drawer.draw(view, frame)));
  let cpuMs = 0;
  const totalMs = await untilDone(drawer.device, () => {
    const start = performance.now();
    for (const frame of path) drawer.draw(view, frame);
    cpuMs = performance.now() - start;
  });
  return { frameMs: totalMs / path.length, cpuMs: cpuMs / path.length };
}

/**
 * The longest that a message waited for the main thread during some work: an upper bound on its longest task.
 * The Long Tasks API would report nothing under 50 ms.
 * @param {() => Promise<unknown>} work
 */
export async function longestTaskMs(work) {
  const { port1, port2 } = new MessageChannel();
  let [last, longest] = [performance.now(), 0];
  const beat = () => {
    const now = performance.now();
    [last, longest] = [now, Math.max(longest, now - last)];
    port2.postMessage(null);
  };
  port1.onmessage = beat;
  beat();
  try {
    await work();
    beat();
  } finally {
    port1.close();
  }
  return longest;
}
