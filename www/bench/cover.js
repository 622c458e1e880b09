// A cover 32 times as wide as the forest, which is 1,024 times the trees, from the ground to orbit.

import { halfWidth, SPACING_M, treeScales, viewpoints } from './scene.js';
import { Stage } from './stage.js';
import { untilDone, worstMs } from './timing.js';

/** @import { Run } from './run.js' */
/** @import { Viewpoint } from './scene.js' */

export const WIDER = 32;
/** The eye's height in metres, and how many degrees it looks down. */
const FLIGHT = [
  [200, 15],
  [1000, 25],
  [1000, 90],
  [5000, 30],
  [20_000, 45],
  [150_000, 90],
];
/** From high up, a camera moves this share of its height each frame. */
const STEP_PER_HEIGHT = 1 / 400;

/** @type {Viewpoint[]} */
export const ALOFT = FLIGHT.map(([height, degrees]) => {
  const dip = (Math.min(degrees, 89) * Math.PI) / 180;
  return {
    name: `${height < 1000 ? `${height} m` : `${height / 1000} km`}, ${degrees}°`,
    eye: [0, height, 0],
    gaze: [0.8 * height * Math.cos(dip), -height * Math.sin(dip), 0.6 * height * Math.cos(dip)],
    stepM: STEP_PER_HEIGHT * height,
  };
});

export const COVER_STEPS = 3 + ALOFT.length;

/** @param {Run} run */
export function cover(run) {
  return Stage.lend(run, async (stage) => {
    const { birnam, model } = stage;
    birnam.configure({ representation: 'auto' });
    const views = [...viewpoints(run.options.count).slice(0, 2), ...ALOFT];
    const asset = await stage.bake();
    // One tree's frame allocates all that any scene needs.
    await stage.plant(asset, 1);
    stage.draw(views[0], 0);
    const fixedBytes = (await birnam.stats()).gpuBytes;
    birnam.clear();

    const half = WIDER * halfWidth(run.options.count);
    const readyMs = await untilDone(stage.device, async () => {
      const scale = treeScales(model.bounds);
      await birnam.cover({ assets: [asset], spacing: SPACING_M, scale, area: [-half, -half, half, half] });
      stage.draw(views[1], 0);
    });
    const count = WIDER ** 2 * run.options.count;
    run.step(`a cover of ${count} was drawn after ${readyMs.toFixed(0)} ms`);

    const timings = await stage.timeAll(run, views);
    return {
      count,
      readyMs,
      addedBytes: (await birnam.stats()).gpuBytes - fixedBytes,
      worstOverForest: worstMs(timings) / worstMs(run.results.forest?.timings.tunedMeshes),
      timings,
    };
  });
}
