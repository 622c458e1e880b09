// Birnam inside a three.js scene, lit by that scene's sun.

import { Impostors } from 'birnam/three';
import * as THREE from 'three/webgpu';
import { hostScene } from './peer.js';
import { Stage } from './stage.js';

/** @import { Contender } from './forest.js' */
/** @import { Run } from './run.js' */

/**
 * @param {Run} run
 * @returns {Promise<Contender>}
 */
export async function createHosted(run) {
  const renderer = await new THREE.WebGPURenderer({ antialias: false }).init();
  const impostors = await Impostors.create(renderer);
  const { birnam } = impostors;
  const dispose = async () => {
    impostors.dispose();
    await renderer.dispose();
  };
  try {
    const { draw, picture } = hostScene(run, renderer, birnam.device, impostors);
    const stage = Object.assign(await Stage.on(run, birnam), { draw });
    birnam.configure({ representation: 'auto' });
    await stage.plant(await stage.bake(), run.options.count);
    return { device: birnam.device, draw, picture, dispose, time: (view) => stage.time(view) };
  } catch (error) {
    await dispose();
    throw error;
  }
}
