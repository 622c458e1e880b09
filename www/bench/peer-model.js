// The benchmark's model for three.js: one geometry, with a group for each material.

import { Birnam } from 'birnam';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import * as THREE from 'three/webgpu';
import { SPECIES } from './scene.js';

/** @typedef {THREE.Mesh<THREE.BufferGeometry, THREE.MeshStandardMaterial>} Part */

const MERGED_SIZES = { position: 3, normal: 3, uv: 2 };
/** three.js's mipmaps do not keep coverage, so at the tree's own cutoff its needles would vanish. */
const FOLIAGE_CUTOFF = 0.15;

const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);

/** @param {string | null} url Without one, the tree that Birnam grows. */
export async function peerModel(url) {
  const parts = url ? partsOf(await loader.loadAsync(url)) : await grownParts();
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

/** @param {{ scene: THREE.Object3D }} gltf */
function partsOf({ scene }) {
  if (scene.getObjectByProperty('isInstancedMesh', true)) throw new Error('It needs a model without instancing.');
  scene.updateMatrixWorld(true);
  return /** @type {Part[]} */ (scene.getObjectsByProperty('isMesh', true));
}

/**
 * A saved asset's scene is its mesh. Normal maps are left out, which spares three.js some work.
 * @returns {Promise<Part[]>}
 */
async function grownParts() {
  const birnam = await Birnam.create();
  const asset = await birnam.bake(await birnam.growTree(SPECIES), { views: 2, tileSize: 8 });
  const file = await asset.save().finally(() => birnam.dispose());
  return partsOf(await loader.parseAsync(file.buffer, '')).map(({ geometry, material }) => {
    const { color, map, roughness, side } = material;
    const alphaTest = material.alphaTest && FOLIAGE_CUTOFF;
    return new THREE.Mesh(geometry, new THREE.MeshStandardMaterial({ color, map, roughness, side, alphaTest }));
  });
}
