// The forest page's scene, from each of its viewpoints.

import { Forest, FOV_Y, VIEWPOINTS } from '../forest/scene.js';
import { HORIZON_FROM, TIERS } from '../forest/tiers.js';
import { toPng } from './pictures.js';
import { Stage } from './stage.js';

/** @import { Vec3 } from 'birnam' */
/** @import { Timings } from './forest.js' */
/** @import { Run } from './run.js' */

/** An eye lower than this above the ground is someone's on foot. */
const HEAD_HEIGHT_M = 3;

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

    /** @type {Timings} */
    const timings = {};
    for (const name of Object.keys(VIEWPOINTS)) {
      const { position: eye, target } = forest.viewpoint(name);
      const gaze = /** @type {Vec3} */ (target.map((value, axis) => value - eye[axis]));
      const onFoot = eye[1] - birnam.heightAt(eye[0], eye[2]) < HEAD_HEIGHT_M;
      const timing = await stage.time({ name, eye, gaze, onFoot, fovY: FOV_Y });
      const { image, coverage } = await stage.picture();
      timings[name] = { ...timing, coverage };
      run.pagePictures.set(name, await toPng(image));
      run.step(`the page's ${name}: ${timing.frameMs.toFixed(2)} ms a frame`);
    }
    return { gpuBytes: (await birnam.stats()).gpuBytes, timings };
  });
}
