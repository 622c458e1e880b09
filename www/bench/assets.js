// What flying through, loading and baking many assets costs. docs/reference/residency.md has the options and the figures.

import { Birnam } from 'birnam';
import {
  address,
  bakeSpecimen,
  heap,
  inLanes,
  log,
  mb,
  number,
  post,
  saveFiles,
  secondsSince,
} from './assets-setup.js';
import { flight } from './flight.js';
import { longestTaskMs } from './timing.js';

const [BAKES, LOADS] = [number('bakes', 500), number('loads', 300)];

/** Each gives a scene that has room for coarse mips alone, and a way to draw it. */
const BACK_ENDS = {
  async WebGPU() {
    const birnam = await Birnam.create({ compress: true, maxAssetBytes: 1 });
    return { birnam, draw: () => birnam.render() };
  },
  async WebGL() {
    const [THREE, { Impostors }] = await Promise.all([import('three'), import('birnam/three/webgl')]);
    const renderer = new THREE.WebGLRenderer();
    const impostors = await Impostors.create(renderer, { maxAssetBytes: 1 });
    const [scene, camera] = [new THREE.Scene().add(impostors), new THREE.PerspectiveCamera()];
    return { birnam: impostors.birnam, draw: () => renderer.render(scene, camera) };
  },
};

/** One at a time, with a frame after each. @param {Blob[]} files */
async function loads(files) {
  for (const [name, create] of Object.entries(BACK_ENDS)) {
    for (const count of [LOADS / 10, LOADS]) {
      const { birnam, draw } = await create();
      const load = async (/** @type {number} */ index) => {
        birnam.add(await birnam.loadAsset(files[index % files.length]), { positions: [index, 0, -2000] });
        draw();
      };
      // The first few compile the shaders for the files' kinds of material.
      for (let index = 0; index < files.length; index++) await load(index);
      const start = performance.now();
      const longest = await longestTaskMs(async () => {
        for (let index = 0; index < count; index++) await load(index);
      });
      const each = (performance.now() - start) / count;
      await log(
        `${name}: ${count} loads take ${each.toFixed(1)} ms each, and the longest task ${longest.toFixed(0)} ms`,
      );
      birnam.dispose();
    }
  }
}

async function bakes() {
  const [birnam, start] = [await Birnam.create({ compress: true }), performance.now()];
  await inLanes(BAKES, (index) => bakeSpecimen(birnam, index));
  const [{ bytes, totalBytes }, time] = [birnam.residency, secondsSince(start)];
  await log(`${BAKES} different bakes take ${time}, and ${mb(bytes)} of ${mb(totalBytes)}; ${await heap()}`);
  birnam.dispose();
}

/** @type {Record<string, (files: Blob[]) => Promise<void>>} */
const SECTIONS = { flight: (files) => flight(files, 'WebGPU'), webgl: (files) => flight(files, 'WebGL'), loads, bakes };

try {
  const names = address.get('sections')?.split(',') ?? Object.keys(SECTIONS);
  const unknown = names.find((name) => !Object.hasOwn(SECTIONS, name));
  if (unknown !== undefined) throw new Error(`There is no section "${unknown}".`);
  const files = names.some((name) => name !== 'bakes') ? await saveFiles() : [];
  for (const name of names) await SECTIONS[name](files);
  await log('Finished.');
  await post('done', '');
} catch (error) {
  await log(String(error));
  await post('done', String(error));
}
