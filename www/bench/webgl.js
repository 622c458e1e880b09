// Birnam inside a WebGLRenderer's scene. It only rasterises, so its plain time is its even time.

import { Impostors } from 'birnam/three/webgl';
import * as THREE from 'three';
import { overSky } from './pictures.js';
import { cameraAt, FOV_Y, halfWidth, SKY, TOWARDS_SUN } from './scene.js';

/**
 * @param {import('./run.js').Run} run
 * @param {import('birnam').Group} forest
 * @returns {Promise<import('./forest.js').Contender>}
 */
export async function createHosted({ options: { count, width, height } }, { asset, transforms }) {
  const renderer = new THREE.WebGLRenderer({ antialias: false, powerPreference: 'high-performance' });
  renderer.setSize(width, height, false);
  const [gl, impostors] = [renderer.getContext(), await Impostors.create(renderer)];
  impostors.birnam.configure({ representation: 'impostor' });
  impostors.birnam.add(await impostors.birnam.loadAsset(await asset.save({ mesh: false })), transforms);

  const sun = new THREE.DirectionalLight('white', 3);
  sun.position.fromArray(TOWARDS_SUN);
  const scene = new THREE.Scene().add(impostors, sun, new THREE.AmbientLight('white', 1.4));
  scene.background = new THREE.Color(`rgb(${SKY})`);
  const camera = new THREE.PerspectiveCamera(FOV_Y, width / height, 0.5, 4 * halfWidth(count) + 100);
  const read = (across = 1, down = 1) => {
    const texels = new Uint8Array(4 * across * down);
    gl.readPixels(0, 0, across, down, gl.RGBA, gl.UNSIGNED_BYTE, texels);
    return texels;
  };
  return {
    // Reading a pixel is the only way to wait for WebGL that browsers honour.
    device: { queue: { onSubmittedWorkDone: async () => void read() } },
    draw(view, frame) {
      if (gl.isContextLost()) throw new Error('The context was lost.');
      const pose = cameraAt(view, frame);
      camera.position.fromArray(pose.position);
      camera.lookAt(...pose.target);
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
