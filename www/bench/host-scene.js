// The three.js scene around the forest, for either renderer.

import * as THREE from 'three';
import { cameraAt, FOV_Y, halfWidth, SKY, TOWARDS_SUN } from './scene.js';

/** The usual set-up's shadow map: its half width and its depth in metres, and its side at 1080p. */
const SHADOW = { halfWidth: 150, depth: 800, side: 2048 };
/** It is centred this far ahead of the camera, and its light is this far from there. */
const [SHADOW_AHEAD_M, SUN_DISTANCE_M] = [85, 285];

/**
 * The usual set-up adds what nearly every app has: a ground, and a sun whose shadow map follows the camera.
 * @param {{ count: number, width: number, height: number }} options
 * @param {THREE.Object3D} forest
 * @param {boolean} usual
 * @param {number} [half] Half the forest's width, if it is a cover that is also seen from high up.
 */
export function hostScene({ count, width, height }, forest, usual, half) {
  // These intensities look about like Birnam's.
  const [sun, ambient] = [new THREE.DirectionalLight('white', 3), new THREE.AmbientLight('white', 1.4)];
  const towardsSun = new THREE.Vector3(...TOWARDS_SUN).setLength(SUN_DISTANCE_M);
  sun.position.copy(towardsSun);
  const scene = new THREE.Scene().add(forest, sun, sun.target, ambient);
  scene.background = new THREE.Color(`rgb(${SKY})`);
  // No view has a tree as far away as this far plane.
  const camera = new THREE.PerspectiveCamera(FOV_Y, width / height, 0.5, 4 * halfWidth(count) + 100);
  if (usual) {
    // Larger triangles would have too coarse a depth near the camera.
    const [side, segments] = half ? [2.3 * half, 64] : [2.3 * halfWidth(count), 1];
    const plane = new THREE.PlaneGeometry(side, side, segments, segments).rotateX(-Math.PI / 2);
    const ground = new THREE.Mesh(plane, new THREE.MeshStandardMaterial({ color: '#55663a' }));
    scene.add(ground);
    ground.receiveShadow = sun.castShadow = true;
    sun.shadow.mapSize.setScalar(Math.ceil((SHADOW.side * height) / 1080));
    const reach = SHADOW.halfWidth;
    Object.assign(sun.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, far: SHADOW.depth });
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
      if (half)
        Object.assign(camera, {
          near: Math.max(view.eye[1] / 50, 0.5),
          far: 2 * (half + view.eye[1]),
        }).updateProjectionMatrix();
      if (!usual) return;
      camera.getWorldDirection(sun.target.position).setY(0).setLength(SHADOW_AHEAD_M).add(camera.position).setY(0);
      sun.position.copy(sun.target.position).add(towardsSun);
    },
  };
}
