// The forest with every setting at its default, along the paths that are hardest and easiest for the caches.

import { otherPaths, viewpoints } from './scene.js';
import { Stage } from './stage.js';

/** @import { Viewpoint } from './scene.js' */

/** @type {Viewpoint} */
const SKYWARD = { name: 'nothing in view', eye: [0, 50, 0], gaze: [1, 100, 0] };
export const PATH_STEPS = 3 * 3 + 1;

/** @param {import('./run.js').Run} run */
export function paths(run) {
  return Stage.lend(run, async (stage) => {
    stage.birnam.configure({ representation: 'auto' });
    await stage.plant(await stage.bake(), run.options.count);
    const views = viewpoints(run.options.count).filter(({ name }) => name !== 'canopy-back');
    return { timings: await stage.timeAll(run, [...views.flatMap(otherPaths), SKYWARD]) };
  });
}
