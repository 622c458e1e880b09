// The forest page's scene, from each of its viewpoints.

import { Forest, FOV_Y, VIEWPOINTS } from '../forest/scene.js';
import { HORIZON_FROM, TIERS } from '../forest/tiers.js';
import { toPng } from './pictures.js';
import { otherPaths } from './scene.js';
import { Stage } from './stage.js';

/** @import { Vec3 } from 'birnam' */
/** @import { Run } from './run.js' */

/** An eye lower than this above the ground is someone's on foot. */
const HEAD_HEIGHT_M = 3;
const PATH_VIEWS = ['valley', 'canopy', 'overview'];
export const PAGE_STEPS = 1 + Object.keys(VIEWPOINTS).length + 3 * PATH_VIEWS.length;

/** @param {Run} run */
export function page(run) {
  return Stage.lend(run, async (stage) => {
    const { birnam } = stage;
    birnam.configure({ representation: 'auto' });
    birnam.setEnvironment({ sunDirection: null });
    const forest = new Forest(birnam, { bake: run.options.bake });
    const { count, variants } = run.options;
    await forest.plant({ count, tier: { ...TIERS.high, variants, horizon: count >= HORIZON_FROM } });
    run.step('planted the page’s forest');

    const views = Object.keys(VIEWPOINTS).map((name) => {
      const { position: eye, target } = forest.viewpoint(name);
      const gaze = /** @type {Vec3} */ (target.map((value, axis) => value - eye[axis]));
      return { name, eye, gaze, onFoot: eye[1] - birnam.heightAt(eye[0], eye[2]) < HEAD_HEIGHT_M, fovY: FOV_Y };
    });
    const timings = await stage.timeAll(run, views, async (name, image) =>
      run.pagePictures.set(name, await toPng(image)),
    );
    const paths = await stage.timeAll(run, views.filter(({ name }) => PATH_VIEWS.includes(name)).flatMap(otherPaths));
    return { gpuBytes: (await birnam.stats()).gpuBytes, timings, paths };
  });
}
