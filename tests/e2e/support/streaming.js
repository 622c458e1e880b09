// Runs in the browser: one tree in either back end, behind the same few calls.

import { Birnam } from 'birnam';
import { Impostors } from 'birnam/three/webgl';
import * as THREE from 'three';
import { capture } from './canvas.js';

const SIDE = 96;
export const SERVER = await (await fetch('/file-server.txt')).text();

/** Sets the file server's mode, and gives the bytes that it has sent since the last call. */
export const setMode = async (mode) => Number(await (await fetch(`${SERVER}/${mode}`, { method: 'POST' })).text());

/** Bakes a file that is longer than a first request, and puts it on the server. */
export async function publish() {
  const birnam = await Birnam.create({ compress: true });
  const asset = await birnam.bake(await birnam.growTree('spruce', { height: 10 }), { views: 3, tileSize: 96 });
  const bytes = await asset.save();
  birnam.dispose();
  await fetch(SERVER, { method: 'PUT', body: bytes });
  return bytes;
}

export const BACK_ENDS = {
  async webgpu(options) {
    const birnam = await Birnam.create({ compress: true, ...options });
    const draw = async (distance) => {
      birnam.setCamera({ position: [0, 5, distance], target: [0, 5, 0], fovY: 30 });
      const { color } = birnam.renderLayer({ width: SIDE, height: SIDE });
      const { device } = birnam;
      const buffer = device.createBuffer({
        size: 8 * SIDE * SIDE,
        usage: GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ,
      });
      const encoder = device.createCommandEncoder();
      encoder.copyTextureToBuffer({ texture: color }, { buffer, bytesPerRow: 8 * SIDE }, [SIDE, SIDE]);
      device.queue.submit([encoder.finish()]);
      await buffer.mapAsync(GPUMapMode.READ);
      return Array.from(new Float16Array(buffer.getMappedRange()), (value) => 255 * value);
    };
    birnam.configure({ temporal: false });
    return { birnam, draw };
  },

  async webgl(options) {
    const renderer = new THREE.WebGLRenderer({ alpha: true, antialias: true });
    renderer.setSize(SIDE, SIDE);
    const impostors = await Impostors.create(renderer, options);
    const scene = new THREE.Scene().add(impostors, new THREE.HemisphereLight('white', 'gray', 3));
    const camera = new THREE.PerspectiveCamera(30, 1, 0.5, 900);
    const draw = async (distance, name) => {
      camera.position.set(0, 5, distance);
      renderer.render(scene, camera);
      return capture(renderer.domElement, name).data;
    };
    return { birnam: impostors.birnam, draw };
  },
};

export const covered = (texels) => texels.filter((value, i) => i % 4 === 3 && value > 0).length;
/** The mean, from 0 to 1. */
export const difference = (a, b) => a.reduce((sum, value, i) => sum + Math.abs(value - b[i]), 0) / a.length / 255;
export const resident = ({ info }) => `${info.residentMip}${info.residentMesh ? ' and mesh' : ''}`;
export const next = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
