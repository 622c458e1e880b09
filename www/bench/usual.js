// Birnam in both three.js renderers, with antialiasing, a ground and a sun's shadow map. Every setting is at its default.

import { lap, noThree } from './forest.js';
import { viewpoints } from './scene.js';
import { Stage } from './stage.js';

/** @import { Contender, Timings } from './forest.js' */
/** @import { Run } from './run.js' */

const HOSTS = { WebGPURenderer: 'hosted', WebGLRenderer: 'webgl' };
export const USUAL_STEPS = 2 * 2 * 3;

/** @param {Run} run */
export function usual(run) {
  return Stage.lend(run, async (stage) => {
    await stage.plant(await stage.bake(), run.options.count);
    const [planted] = stage.birnam.read();
    const views = viewpoints(run.options.count).filter(({ name }) => name !== 'canopy-back');
    /** @type {Record<string, Timings>} */
    const timings = {};
    for (const [host, file] of Object.entries(HOSTS)) {
      await run.attempt(`usual: ${host}`, async () => {
        /** @type {Contender & { sun: { castShadow: boolean } }} */
        const contender = await (await import(`./${file}.js`).catch(noThree)).createHosted(run, planted, true);
        for (const name of [host, `${host}, without the shadow`]) {
          contender.sun.castShadow = name === host;
          /** @type {Timings} */
          const byView = {};
          for (const view of views) {
            const timing = await lap(contender, view, run.options.frames);
            byView[view.name] = { ...timing, coverage: (await contender.picture()).coverage };
            run.step(`${view.name}, ${name}: ${timing.frameMs.toFixed(2)} ms a frame`);
          }
          timings[name] = byView;
        }
        await contender.dispose?.();
      });
    }
    return { timings };
  });
}
