// The tuned pipeline, with ten times the trees.

import { viewpoints } from './scene.js';
import { Stage } from './stage.js';
import { longestTaskMs, untilDone, worstMs } from './timing.js';

/** @import { Run } from './run.js' */

const FACTOR = 10;

/** @param {Run} run */
export function scale(run) {
  return Stage.lend(run, async (stage) => {
    const count = FACTOR * run.options.count;
    const views = viewpoints(count);
    const asset = await stage.bake();
    // One tree's frame allocates all that does not depend on the count.
    await stage.plant(asset, 1);
    stage.draw(views[0], 0);
    const fixedBytes = (await stage.birnam.stats()).gpuBytes;
    stage.birnam.clear();

    let longest = 0;
    const scatterMs = await untilDone(stage.device, async () => {
      longest = await longestTaskMs(async () => {
        await stage.plant(asset, count);
        stage.draw(views[0], 0);
      });
    });
    run.step(`scattered ${count} in ${scatterMs.toFixed(0)} ms`);

    const timings = await stage.timeAll(run, views);
    const { gpuBytes } = await stage.birnam.stats();
    return {
      count,
      scatterMs,
      longestTaskMs: longest,
      gpuBytes,
      gpuBytesPerInstance: (gpuBytes - fixedBytes) / count,
      worstOverForest: worstMs(timings) / worstMs(run.results.forest?.timings.tuned),
      timings,
    };
  });
}
