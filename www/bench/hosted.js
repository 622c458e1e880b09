// Birnam inside a three.js scene, lit by that scene's sun.

import { Impostors } from 'birnam/three';
import * as THREE from 'three/webgpu';
import { offScreen } from './peer.js';
import { Stage } from './stage.js';

/** @import { Contender } from './forest.js' */
/** @import { Run } from './run.js' */

/**
 * @param {Run} run
 * @param {unknown} _ The forest to copy. This one plants its own, from the same seed.
 * @returns {Promise<Contender & { sun: THREE.Light }>}
 */
export async function createHosted(run, _, usual = false) {
  const renderer = await new THREE.WebGPURenderer({ antialias: usual }).init();
  const impostors = await Impostors.create(renderer);
  const { birnam } = impostors;
  const dispose = async () => {
    impostors.dispose();
    await renderer.dispose();
  };
  try {
    const { draw, picture, sun } = offScreen(run, renderer, birnam.device, impostors, usual);
    const stage = Object.assign(await Stage.on(run, birnam), { draw });
    birnam.configure({ representation: 'auto' });
    await stage.plant(await stage.bake(), run.options.count);
    return { device: birnam.device, draw, picture, sun, dispose, time: (view) => stage.time(view) };
  } catch (error) {
    await dispose();
    throw error;
  }
}
