// Birnam in a WebGLRenderer: the forest with the usual set-up and with impostors only, and a cover of 1,024 times the trees.

import { ALOFT, WIDER } from './cover.js';
import { lap, noThree } from './forest.js';
import { halfWidth, SPACING_M, treeScales, viewpoints } from './scene.js';
import { Stage } from './stage.js';

/** @import { Timings } from './forest.js' */
/** @import { Run } from './run.js' */

export const WEBGL_STEPS = 2 * 3 + 2 + ALOFT.length;

/** @param {Run} run */
export function webgl(run) {
  return Stage.lend(run, async (stage) => {
    const { count, frames } = run.options;
    await stage.plant(await stage.bake(), count);
    const [{ createHosted }, [planted]] = [await import('./webgl.js').catch(noThree), stage.birnam.read()];
    const views = viewpoints(count).filter(({ name }) => name !== 'canopy-back');
    const half = WIDER * halfWidth(count);
    /** @type {import('birnam').Rectangle} */
    const area = [-half, -half, half, half];
    const cover = { spacing: SPACING_M, scale: treeScales(stage.model.bounds), area };
    const rows = [
      { name: 'Usual set-up', usual: true, views },
      { name: 'Impostors only', usual: false, views },
      { name: 'Cover, usual set-up', usual: true, views: [...views.slice(0, 2), ...ALOFT], cover },
    ];
    /** @type {Record<string, Timings>} */
    const timings = {};
    for (const row of rows) {
      const contender = await createHosted(run, planted, row.usual, row.cover);
      timings[row.name] = {};
      for (const view of row.views) {
        const { frameMs, cpuMs, ...rest } = await lap(contender, view, frames);
        timings[row.name][view.name] = { ...rest, frameMs, cpuMs, coverage: (await contender.picture()).coverage };
        run.step(`${view.name}, ${row.name}: ${frameMs.toFixed(2)} ms a frame, and ${cpuMs.toFixed(2)} of CPU`);
      }
      await contender.dispose?.();
    }
    return { timings };
  });
}
