// An app's own land: a terrain mesh, a road, and a painted map of where the wood is. None of it knows of Birnam.

import * as THREE from 'three';

/** @typedef {(paper: OffscreenCanvasRenderingContext2D) => void} Painting In metres. */

export const HALF_M = 2000;

/** @type {(x: number, z: number) => number} */
export function heightAt(x, z) {
  const ridge = 90 * Math.sin(x / 520 + 0.8 * Math.sin(z / 610)) * Math.sin(z / 430 + 1);
  const rise = 1 - Math.exp(-(((x - roadAt(z)) / 260) ** 2));
  return rise * (110 + ridge + 14 * Math.sin(x / 97) * Math.sin(z / 131));
}

/** Its x. It winds along the valley's floor. @param {number} z */
export function roadAt(z) {
  return 170 * Math.sin(z / 390) + 40 * Math.sin(z / 140);
}

/** @type {(color: string, width: number) => Painting} */
const road = (strokeStyle, lineWidth) => (paper) => {
  Object.assign(paper, { strokeStyle, lineWidth }).beginPath();
  for (let z = -HALF_M; z <= HALF_M; z += 10) paper.lineTo(roadAt(z), z);
  paper.stroke();
};

/** @type {(color: string) => Painting} */
const meadows = (fillStyle) => (paper) => {
  Object.assign(paper, { fillStyle }).beginPath();
  for (let z = -HALF_M, side = 1; z < HALF_M; z += 330, side = -side) {
    paper.moveTo(roadAt(z), z);
    paper.ellipse(roadAt(z) + 45 * side, z, 70, 130, 0.5 * Math.sin(z), 0, 2 * Math.PI);
  }
  paper.fill();
};

/** @type {(side: number, fillStyle: string, paintings: Painting[]) => OffscreenCanvas} */
function paint(side, fillStyle, paintings) {
  const canvas = new OffscreenCanvas(side, side);
  const paper = /** @type {OffscreenCanvasRenderingContext2D} */ (
    canvas.getContext('2d', { willReadFrequently: true })
  );
  Object.assign(paper, { fillStyle }).fillRect(0, 0, side, side);
  paper.setTransform(side / HALF_M / 2, 0, 0, side / HALF_M / 2, side / 2, side / 2);
  paintings.forEach((painting) => painting(paper));
  return canvas;
}

/** White where trees grow. */
export function woodMap() {
  return paint(1024, 'white', [meadows('black'), road('black', 26)]);
}

/** @param {number} detail The side of its texture. */
export function terrain(detail) {
  const geometry = new THREE.PlaneGeometry(2 * HALF_M, 2 * HALF_M, detail / 8, detail / 8).rotateX(-Math.PI / 2);
  const { position } = geometry.attributes;
  for (let i = 0; i < position.count; i++) position.setY(i, heightAt(position.getX(i), position.getZ(i)));
  geometry.computeVertexNormals();
  const map = new THREE.CanvasTexture(
    paint(detail, '#323a1f', [meadows('#6f8440'), road('#6f8440', 22), road('#a89f8c', 8)]),
  );
  Object.assign(map, { colorSpace: THREE.SRGBColorSpace, anisotropy: 8 });
  return Object.assign(new THREE.Mesh(geometry, new THREE.MeshStandardMaterial({ map })), { receiveShadow: true });
}
