// The benchmark's model for three.js: one geometry, with a group for each material.

import { growModel } from 'birnam/decode';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import * as THREE from 'three/webgpu';
import { SPECIES } from './scene.js';

/** @typedef {THREE.Mesh<THREE.BufferGeometry, THREE.MeshStandardMaterial>} Part */

const MERGED_SIZES = { position: 3, normal: 3, uv: 2 };
const ATTRIBUTE_SIZES = { ...MERGED_SIZES, color: 4 };
/** The size of `Vertex` in src/model/, and where it keeps each attribute. Colours are 16-bit, and the rest floats. */
const VERTEX_BYTES = 52;
const BYTE_OFFSETS = { position: 0, normal: 12, uv: 24, color: 40 };
/** three.js's mipmaps do not keep coverage, so at the tree's own cutoff its needles would vanish. */
const FOLIAGE_CUTOFF = 0.15;

/** @param {string | null} url Without one, the tree that Birnam grows. */
export async function peerModel(url) {
  const parts = await (url ? loadedParts(url) : grownParts());
  return new THREE.Mesh(mergeGeometries(parts.map(mergeable), true), parts.map(meshletMaterial));
}

/**
 * The meshlet pipeline leaves vertex colours, flat shading and blending to the ordinary one, which draws every tree
 * in full. So a part takes the mean of its vertices' colours, and is alpha-tested.
 * @param {Part} part
 */
function meshletMaterial({ geometry, material: source }) {
  const material = Object.assign(source.clone(), { vertexColors: false, flatShading: false });
  if (material.transparent) Object.assign(material, { transparent: false, depthWrite: true, alphaTest: 0.5 });
  const colors = geometry.getAttribute('color');
  if (colors) {
    const [sum, color] = [new THREE.Color(0), new THREE.Color()];
    for (let vertex = 0; vertex < colors.count; vertex++) sum.add(color.fromBufferAttribute(colors, vertex));
    material.color.multiply(sum.multiplyScalar(1 / colors.count));
  }
  return material;
}

/**
 * Geometries merge only if their attributes are alike.
 * @param {Part} part
 */
function mergeable({ geometry, matrixWorld }) {
  if (!geometry.hasAttribute('normal')) geometry.computeVertexNormals();
  const [result, { count }] = [new THREE.BufferGeometry(), geometry.getAttribute('position')];
  for (const [name, size] of Object.entries(MERGED_SIZES)) {
    const source = geometry.getAttribute(name);
    const values = Float32Array.from({ length: count * size }, (_, at) =>
      source ? source.getComponent(Math.floor(at / size), at % size) : 0,
    );
    result.setAttribute(name, new THREE.BufferAttribute(values, size));
  }
  return result.setIndex(geometry.index ?? [...Array(count).keys()]).applyMatrix4(matrixWorld);
}

/** @param {string} url */
async function loadedParts(url) {
  const { scene } = await new GLTFLoader().loadAsync(url);
  if (scene.getObjectByProperty('isInstancedMesh', true)) throw new Error('It needs a model without instancing.');
  scene.updateMatrixWorld(true);
  return /** @type {Part[]} */ (scene.getObjectsByProperty('isMesh', true));
}

/**
 * The public API does not give out a model's geometry, so this reads the bytes that the worker sends to the page.
 * src/model/wire.rs has their layout. Normal maps are left out, which spares three.js some work.
 * @returns {Promise<Part[]>}
 */
async function grownParts() {
  const bytes = await growModel(SPECIES, 0);
  let taken = 0;
  /** @param {number} length */
  const take = (length) => bytes.slice(taken, (taken += length)).buffer;
  const [, headerLength] = new Uint32Array(take(8));
  /** @type {{ parts: { material: any, vertices: number, indices: number, simplified: number[][] }[], image_sizes: number[][] }} */
  const header = JSON.parse(new TextDecoder().decode(take(headerLength)));

  const geometries = header.parts.map(({ vertices, indices, simplified }) => {
    const [geometry, packed] = [new THREE.BufferGeometry(), take(vertices * VERTEX_BYTES)];
    for (const [name, offset] of Object.entries(BYTE_OFFSETS)) {
      const array = name === 'color' ? new Uint16Array(packed) : new Float32Array(packed);
      const [unit, size] = [array.BYTES_PER_ELEMENT, ATTRIBUTE_SIZES[/** @type {keyof typeof BYTE_OFFSETS} */ (name)]];
      const buffer = new THREE.InterleavedBuffer(array, VERTEX_BYTES / unit);
      geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(buffer, size, offset / unit, name === 'color'));
    }
    geometry.setIndex(new THREE.BufferAttribute(new Uint32Array(take(4 * indices)), 1));
    for (const [count] of simplified) take(4 * count);
    return geometry;
  });
  const maps = header.image_sizes.map(([width, height]) =>
    Object.assign(new THREE.DataTexture(new Uint8Array(take(4 * width * height)), width, height), {
      colorSpace: THREE.SRGBColorSpace,
      wrapS: THREE.RepeatWrapping,
      wrapT: THREE.RepeatWrapping,
      magFilter: THREE.LinearFilter,
      minFilter: THREE.LinearMipmapLinearFilter,
      generateMipmaps: true,
      needsUpdate: true,
    }),
  );
  if (taken !== bytes.length) throw new Error('The layout of a grown model has changed.');

  return header.parts.map(({ material }, index) => {
    const standard = new THREE.MeshStandardMaterial({
      color: new THREE.Color().fromArray(material.base_color),
      map: maps[material.base_color_texture?.image] ?? null,
      roughness: material.roughness,
      alphaTest: material.alpha.Mask ? FOLIAGE_CUTOFF : 0,
      side: material.double_sided ? THREE.DoubleSide : THREE.FrontSide,
    });
    return new THREE.Mesh(geometries[index], standard);
  });
}
