// The three.js scene around the forest, for either renderer.

import * as THREE from 'three';
import { cameraAt, FOV_Y, halfWidth, SKY, TOWARDS_SUN } from './scene.js';

/** The usual set-up's shadow map: its half width and its depth in metres, and its side at 1080p. */
const SHADOW = { halfWidth: 150, depth: 800, side: 2048 };
/** It is centred this far ahead of the camera, and its light is this far from there. */
const [SHADOW_AHEAD_M, SUN_DISTANCE_M] = [85, 285];

/**
 * The usual set-up adds what nearly every app has: a ground, and a sun whose shadow map follows the camera.
 * @param {import('./options.js').Options} options
 * @param {THREE.Object3D} forest
 * @param {boolean} usual
 */
export function hostScene({ count, width, height }, forest, usual) {
  // These intensities look about like Birnam's.
  const [sun, ambient] = [new THREE.DirectionalLight('white', 3), new THREE.AmbientLight('white', 1.4)];
  const towardsSun = new THREE.Vector3(...TOWARDS_SUN).setLength(SUN_DISTANCE_M);
  sun.position.copy(towardsSun);
  const scene = new THREE.Scene().add(forest, sun, sun.target, ambient);
  scene.background = new THREE.Color(`rgb(${SKY})`);
  // No view has a tree as far away as this far plane.
  const camera = new THREE.PerspectiveCamera(FOV_Y, width / height, 0.5, 4 * halfWidth(count) + 100);
  if (usual) {
    const side = 2.3 * halfWidth(count);
    const plane = new THREE.PlaneGeometry(side, side).rotateX(-Math.PI / 2);
    const ground = new THREE.Mesh(plane, new THREE.MeshStandardMaterial({ color: '#55663a' }));
    scene.add(ground);
    ground.receiveShadow = sun.castShadow = true;
    sun.shadow.mapSize.setScalar(Math.ceil((SHADOW.side * height) / 1080));
    const half = SHADOW.halfWidth;
    Object.assign(sun.shadow.camera, { left: -half, right: half, top: half, bottom: -half, far: SHADOW.depth });
  }
  return {
    scene,
    camera,
    sun,
    /** @type {import('./timing.js').Drawer['draw']} */
    pose(view, frame) {
      const { position, target } = cameraAt(view, frame);
      camera.position.fromArray(position);
      camera.lookAt(...target);
      if (!usual) return;
      camera.getWorldDirection(sun.target.position).setY(0).setLength(SHADOW_AHEAD_M).add(camera.position).setY(0);
      sun.position.copy(sun.target.position).add(towardsSun);
    },
  };
}
