// The meshes that three.js draws: one for all cards, one for all splats, and one for each part and level of an asset.

import * as THREE from 'three';
import { CARDS, MESHES, SPLATS } from './glsl.js';
import { castingMaterial, LitMaterial } from './materials.js';

/** @import { Engine } from '../../wasm/birnam_webgl.js' */
/** @import { Uniforms } from './materials.js' */

const CHUNK_SIZE = 64;
/** Where `flat_vertices` puts each attribute, and its size. */
const ATTRIBUTES = {
  position: [0, 3],
  normal: [3, 3],
  uv: [6, 2],
  uv1: [8, 2],
  color: [10, 4],
  opennessFlutter: [14, 2],
};
const TEXTURES = ['base_color', 'metal_rough', 'normal', 'occlusion', 'emission'];
/** @type {Record<string, THREE.Wrapping>} */
const WRAPS = { Repeat: THREE.RepeatWrapping, Mirror: THREE.MirroredRepeatWrapping, Clamp: THREE.ClampToEdgeWrapping };

/** Draws one run of a camera's list. Its parent's settings are its own. */
export class Batch extends THREE.Mesh {
  first = { value: 0 };
  /** @type {THREE.Texture[]} */
  textures = [];

  /**
   * @param {string} run The name of the run.
   * @param {THREE.InstancedBufferGeometry} geometry
   */
  constructor(run, geometry) {
    super(geometry);
    this.run = run;
    this.frustumCulled = false;
    // Its own vertices say nothing of where the instances are.
    geometry.boundingBox = new THREE.Box3();
    geometry.boundingSphere = new THREE.Sphere();
    const inherited = (/** @type {'layers' | 'castShadow' | 'receiveShadow'} */ name) => ({
      get: () => this.parent?.[name],
      set() {},
    });
    Object.defineProperties(this, { layers: inherited('layers'), receiveShadow: inherited('receiveShadow') });
    // Impostors cast every shadow, so that none changes when its caster becomes a mesh.
    const casts = () => Boolean(this.customDepthMaterial && this.parent?.castShadow);
    Object.defineProperty(this, 'castShadow', { get: casts, set() {} });
  }

  raycast() {}

  dispose() {
    this.removeFromParent();
    for (const part of [this.geometry, this.material, this.customDepthMaterial, this.textures].flat()) part?.dispose();
  }
}

/**
 * Cards, and then splats. Each vertex is a corner and a place in its chunk.
 * @param {Uniforms} shared
 */
export function chunkBatches(shared) {
  const shapes = [
    {
      run: 'cards',
      kind: CARDS,
      corners: [
        [-1, -1],
        [1, -1],
        [1, 1],
        [-1, 1],
      ],
      triangles: [0, 1, 2, 0, 2, 3],
    },
    {
      run: 'splats',
      kind: SPLATS,
      corners: [
        [-0.5, -1 / 3],
        [0.5, -1 / 3],
        [0, 2 / 3],
      ],
      triangles: [0, 1, 2],
    },
  ];
  return shapes.map(({ run, kind, corners, triangles }, order) => {
    const places = [...Array(CHUNK_SIZE).keys()];
    const geometry = new THREE.InstancedBufferGeometry();
    const positions = places.flatMap((place) => corners.flatMap((corner) => [...corner, place]));
    geometry.setAttribute('position', new THREE.Float32BufferAttribute(positions, 3));
    geometry.setIndex(places.flatMap((place) => triangles.map((corner) => corners.length * place + corner)));
    const batch = new Batch(run, geometry);
    const uniforms = { ...shared, birnamFirst: batch.first };
    batch.material = new LitMaterial(kind, uniforms, { alphaToCoverage: kind === CARDS });
    batch.customDepthMaterial = batch.customDistanceMaterial = castingMaterial(kind, uniforms);
    // After meshes and the host's ground, which hide much of them.
    batch.renderOrder = 0.25 + 0.25 * order;
    return batch;
  });
}

/**
 * @param {ReturnType<Engine['partsOf']>} parts
 * @param {number} asset
 * @param {Uniforms} shared
 */
export function meshBatches(parts, asset, shared) {
  return parts.flatMap(([json, vertices, levels, images, maskAtHalf]) => {
    const source = JSON.parse(json);
    const textures = images.map((image, slot) =>
      image ? textureOf(source[`${TEXTURES[slot]}_texture`], image, slot) : null,
    );
    const [map, metalRough, normalMap, aoMap, emissiveMap] = textures;
    const parameters = {
      ...{ map, roughnessMap: metalRough, metalnessMap: metalRough, normalMap, aoMap, emissiveMap },
      color: new THREE.Color().fromArray(source.base_color),
      opacity: source.base_color[3],
      emissive: new THREE.Color().fromArray(source.emission),
      roughness: source.roughness,
      metalness: source.metallic,
      // A normal map's green points up the image, against v.
      normalScale: new THREE.Vector2(source.normal_scale, -source.normal_scale),
      aoMapIntensity: source.occlusion_strength,
      vertexColors: true,
      alphaToCoverage: source.alpha !== 'Opaque',
    };
    const defines = {
      MASK_AT_HALF: maskAtHalf,
      MASK: source.alpha.Mask !== undefined,
      BLEND: source.alpha === 'Blend',
      ONE_SIDED: !source.double_sided,
      ROUNDED_NORMALS: source.rounded_normals ? 1 : 0,
    };
    const birnamPart = { value: [source.alpha.Mask ?? 0, source.translucency, source.specular, Number(source.unlit)] };
    const buffer = new THREE.InterleavedBuffer(vertices, 16);
    return levels.map((indices, level) => {
      const geometry = new THREE.InstancedBufferGeometry().setIndex(new THREE.BufferAttribute(indices, 1));
      for (const [name, [offset, size]] of Object.entries(ATTRIBUTES))
        geometry.setAttribute(name, new THREE.InterleavedBufferAttribute(buffer, size, offset));
      const batch = new Batch(`${asset}.${level}`, geometry);
      batch.material = new LitMaterial(MESHES, { ...shared, birnamFirst: batch.first, birnamPart }, parameters);
      Object.assign(batch.material.defines ?? {}, defines);
      batch.textures = textures.filter((texture) => texture !== null);
      return batch;
    });
  });
}

/**
 * @param {{ second_uv: boolean, transform: number[], wrap: string[], nearest: boolean }} reading
 * @param {[number, Uint8Array]} image
 * @param {number} slot
 */
function textureOf({ second_uv, transform: [a, b, c, d, x, y], wrap, nearest }, [width, texels], slot) {
  const texture = new THREE.DataTexture(texels, width, texels.length / 4 / width);
  texture.matrix.set(a, c, x, b, d, y, 0, 0, 1);
  return Object.assign(texture, {
    colorSpace: slot % 4 === 0 ? THREE.SRGBColorSpace : THREE.NoColorSpace,
    channel: Number(second_uv),
    matrixAutoUpdate: false,
    wrapS: WRAPS[wrap[0]],
    wrapT: WRAPS[wrap[1]],
    magFilter: nearest ? THREE.NearestFilter : THREE.LinearFilter,
    minFilter: THREE.LinearMipmapLinearFilter,
    generateMipmaps: true,
    needsUpdate: true,
  });
}
