// Birnam inside a WebGLRenderer's scene. It only rasterises, so its plain time is its even time.

import { Impostors } from 'birnam/three/webgl';
import * as THREE from 'three';
import { hostScene } from './host-scene.js';
import { overSky } from './pictures.js';
import { viewpoints } from './scene.js';
import { sleep } from './timing.js';

const START_MS = 2500;

/**
 * A renderer and its scene, with no instances yet.
 * @param {Parameters<typeof hostScene>[0]} options
 * @param {boolean} usual
 * @param {number} [half] As for `hostScene`.
 * @param {{ maxAssetBytes?: number }} [creation] Options of `Impostors.create`.
 */
export async function createWebGLScene(options, usual, half, creation) {
  const { width, height } = options;
  const renderer = new THREE.WebGLRenderer({ antialias: usual, powerPreference: 'high-performance' });
  renderer.shadowMap.enabled = usual;
  renderer.setSize(width, height, false);
  const [gl, impostors] = [renderer.getContext(), await Impostors.create(renderer, creation)];
  impostors.birnam.configure({ representation: usual ? 'auto' : 'impostor', antialias: usual });
  const { scene, camera, sun, pose } = hostScene(options, impostors, usual, half);
  const read = (across = 1, down = 1) => {
    const texels = new Uint8Array(4 * across * down);
    gl.readPixels(0, 0, across, down, gl.RGBA, gl.UNSIGNED_BYTE, texels);
    return texels;
  };
  return {
    birnam: impostors.birnam,
    sun,
    // Reading a pixel is the only way to wait for WebGL that browsers honour.
    device: { queue: { onSubmittedWorkDone: async () => void read() } },
    /** @type {import('./timing.js').Drawer['draw']} */
    draw(view, frame) {
      if (gl.isContextLost()) throw new Error('The context was lost.');
      pose(view, frame);
      renderer.render(scene, camera);
    },
    async picture() {
      renderer.render(scene, camera);
      return overSky(read(width, height), { width, height, opaque: true }, (row) => 4 * width * (height - 1 - row));
    },
    async dispose() {
      impostors.dispose();
      renderer.dispose();
    },
  };
}

/**
 * @param {import('./run.js').Run} run
 * @param {import('birnam').Group} forest
 * @param {Omit<import('birnam').CoverOptions, 'assets'>} [cover] In place of the forest's instances.
 * @returns {Promise<import('./forest.js').Contender & { sun: THREE.Light }>}
 */
export async function createHosted({ options }, { asset, transforms }, usual = false, cover = undefined) {
  const host = await createWebGLScene(options, usual, Object(cover?.area)[2]);
  const loaded = await host.birnam.loadAsset(await asset.save({ mesh: usual }));
  if (cover) await host.birnam.cover({ ...cover, assets: [loaded] });
  else host.birnam.add(loaded, transforms);

  // The far-field cache is fetched and linked once a few frames have shown that it would pay. The browser optimises the code meanwhile.
  const [start, canopy] = [performance.now(), viewpoints(options.count)[1]];
  for (let frame = 0; options.frames > 1 && performance.now() - start < START_MS; frame++) {
    host.draw(canopy, frame);
    await host.device.queue.onSubmittedWorkDone();
    await sleep(0);
  }
  return host;
}
