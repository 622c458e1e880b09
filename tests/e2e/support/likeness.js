// Runs in the browser: one grid of trees as three.js draws it and as Birnam itself does, under the same sun.

import * as THREE from 'three';

const SIDE = 128;
const linear = (byte) => (byte <= 10 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** A picture is each pixel's coverage, and its linear green times that. */
export const coverage = (picture) => sum(picture.map(([covered]) => covered));
export const colour = (picture) => sum(picture.map(([, green]) => green)) / coverage(picture);
export const overlap = (a, b) =>
  sum(a.map(([own], i) => Math.min(own, b[i][0]))) / sum(a.map(([own], i) => Math.max(own, b[i][0])));

/** As many trees as fit, each so many pixels wide and turned its own way, before an orthographic camera. */
export function grid({ min, max }, pixels, elevation) {
  const [centre, diameter] = [
    new THREE.Vector3(...min).lerp(new THREE.Vector3(...max), 0.5),
    Math.hypot(...max.map((it, i) => it - min[i])),
  ];
  const [count, half] = [Math.max(Math.floor(SIDE / (1.3 * pixels + 2)), 1), (diameter * SIDE) / pixels / 2];
  const camera = new THREE.OrthographicCamera(-half, half, half, -half, 1, 6000);
  camera.position.setFromSphericalCoords(3000, THREE.MathUtils.degToRad(90 - elevation), 0);
  camera.lookAt(0, 0, 0);
  camera.updateMatrixWorld();
  const yaws = Array.from({ length: count ** 2 }, (_, i) => 137.5 * i + 17);
  const positions = yaws.flatMap((yaw, i) => {
    const along = (cell, step) => (2 * (cell + 0.5)) / count - 1 + (count > 1 ? (2 * ((i * step) % 1)) / SIDE : 0);
    const place = new THREE.Vector3(along(i % count, 0.755), along(Math.floor(i / count), 0.57), 0).multiplyScalar(
      half,
    );
    const turned = centre.clone().applyAxisAngle(THREE.Object3D.DEFAULT_UP, THREE.MathUtils.degToRad(yaw));
    return place.applyQuaternion(camera.quaternion).sub(turned).toArray();
  });
  return { camera, transforms: { positions, yaws } };
}

/** The mean of pictures over a 4 × 4 grid of shifts within a pixel, as docs/reference/fidelity.md takes its candidates. */
export async function shifted(camera, draw) {
  const pictures = [];
  for (let i = 0; i < 16; i++) {
    camera.setViewOffset(SIDE, SIDE, ((i % 4) - 1.5) / 4, ((i >> 2) - 1.5) / 4, SIDE, SIDE);
    pictures.push(await draw());
  }
  camera.clearViewOffset();
  return pictures[0].map((_, at) => [0, 1].map((part) => sum(pictures.map((picture) => picture[at][part])) / 16));
}

/** Birnam's own picture, drawn `zoom` times as large and reduced. */
export async function ownPicture(birnam, camera, zoom = 1) {
  const lens = Object.assign(camera.clone(), { coordinateSystem: THREE.WebGPUCoordinateSystem });
  lens.updateProjectionMatrix();
  birnam.setCamera({ view: camera.matrixWorldInverse.elements, projection: lens.projectionMatrix.elements });
  const { data, width } = await birnam.snapshot({ width: zoom * SIDE, height: zoom * SIDE });
  const picture = Array.from({ length: SIDE ** 2 }, () => [0, 0]);
  for (let i = 0; i < width ** 2; i++) {
    const pixel = picture[Math.floor(i / width / zoom) * SIDE + Math.floor((i % width) / zoom)];
    const covered = data[4 * i + 3] / 255 / zoom ** 2;
    [pixel[0], pixel[1]] = [pixel[0] + covered, pixel[1] + covered * linear(data[4 * i + 1])];
  }
  return picture;
}

/** Gives a function that draws a host's picture. Its lights are Birnam's defaults, which count white as 1 and not π. */
export function hostPictures(renderer, impostors) {
  renderer.setSize(SIDE, SIDE);
  renderer.outputColorSpace = THREE.LinearSRGBColorSpace;
  const sun = new THREE.DirectionalLight(new THREE.Color(1.7, 1.62, 1.5), Math.PI);
  Object.assign(sun.shadow.camera, { left: -15, right: 15, top: 15, bottom: -15 });
  sun.shadow.mapSize.set(128, 128);
  const scene = new THREE.Scene().add(
    impostors,
    sun,
    new THREE.AmbientLight(new THREE.Color(0.42, 0.45, 0.5), Math.PI),
  );
  const paper = new OffscreenCanvas(SIDE, SIDE).getContext('2d', { willReadFrequently: true });
  return (camera, sunDirection, castShadow = false) => {
    Object.assign(sun, { castShadow }).position.fromArray(sunDirection).multiplyScalar(50);
    const [black, blue] = ['black', 'blue'].map((background) => {
      scene.background = new THREE.Color(background);
      renderer.render(scene, camera);
      paper.drawImage(renderer.domElement, 0, 0);
      return paper.getImageData(0, 0, SIDE, SIDE).data;
    });
    return Array.from({ length: SIDE ** 2 }, (_, i) => [
      1 - (blue[4 * i + 2] - black[4 * i + 2]) / 255,
      black[4 * i + 1] / 255,
    ]);
  };
}
