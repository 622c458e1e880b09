// What a host's layers add to the GPU's memory, over one tree and over the forest.

import { cameraAt, viewpoints } from './scene.js';
import { Stage } from './stage.js';

/** @import { Run } from './run.js' */

const SHADOW_SIDE = 2048;

/**
 * The bytes that a surface layer of the run's size adds, one of twice that size, and a shadow map beside the first.
 * @param {Run} run
 */
export function weighLayers(run) {
  const { count, width, height } = run.options;
  return Stage.lend(run, async (stage) => {
    const [{ birnam }, asset, [, canopy]] = [stage, await stage.bake(), viewpoints(count)];
    birnam.configure({ representation: 'auto' });
    /** @param {['gbuffer' | 'depth', number, number][]} layers Each is drawn by a view of its own. */
    const weigh = async (...layers) => {
      const views = layers.map(() => birnam.createView());
      const before = (await birnam.stats()).gpuBytes;
      for (const [index, [output, width, height]] of layers.entries()) {
        views[index].setCamera(cameraAt(canopy, 0));
        views[index].renderLayer({ output, width, height });
      }
      const bytes = (await birnam.stats()).gpuBytes - before;
      for (const view of views) view.dispose();
      return bytes;
    };
    /** @param {number} trees */
    const over = async (trees) => {
      birnam.clear();
      await stage.plant(asset, trees);
      const surface = await weigh(['gbuffer', width, height]);
      const both = await weigh(['gbuffer', width, height], ['depth', SHADOW_SIDE, SHADOW_SIDE]);
      return { surface, doubled: await weigh(['gbuffer', 2 * width, 2 * height]), shadow: both - surface };
    };
    return { tree: await over(1), forest: await over(count) };
  });
}
