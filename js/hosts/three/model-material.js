// A three.js material as glTF's. The renderer draws each texture and reads it back, so that compressed, flipped,
// float and rendered ones all come out alike, and maps that glTF keeps in one image are joined.

import * as THREE from 'three/webgpu';
import { float, texture, uv, vec4 } from 'three/tsl';
import { badArgument } from '../../core/error.js';

/** @import { Material, Node, Texture, WebGPURenderer } from 'three/webgpu' */
/** @import { MaterialData, Pixels, TextureData } from '../../core/types.js' */

/** As the glTF loader keeps its textures. */
const MAX_SIDE = 2048;
/** @type {Record<number, 'repeat' | 'mirror'>} */
const WRAPS = { [THREE.RepeatWrapping]: 'repeat', [THREE.MirroredRepeatWrapping]: 'mirror' };

/**
 * @param {WebGPURenderer} renderer
 * @param {Material} source
 * @param {boolean} tangents Whether the mesh has them.
 * @param {Map<string, Promise<Pixels>>} images Those already read for this model.
 * @returns {Promise<MaterialData>}
 */
export async function materialData(renderer, source, tangents, images) {
  const material = /** @type {Material & Partial<THREE.MeshStandardMaterial & { shininess: number }>} */ (source);
  const { color, emissive, emissiveIntensity = 1, shininess, normalScale, alphaTest, side } = material;
  const { map, alphaMap, roughnessMap, metalnessMap, aoMap, emissiveMap } = material;
  const normalMap = material.normalMapType === THREE.TangentSpaceNormalMap ? material.normalMap : null;
  // Three's green runs along +v and glTF's against it, unless the tangents themselves came from glTF.
  const greenAgrees = (normalScale?.y ?? 1) > 0 === (tangents && !normalMap?.flipY);

  /**
   * @param {string} role
   * @param {(Texture | null | undefined)[]} maps They share the UVs of the first.
   * @param {(...texels: Node<'vec4'>[]) => Node<'vec4'>} join
   * @returns {Promise<TextureData | undefined>}
   */
  const read = async (role, maps, join = (texel) => texel) => {
    const present = maps.filter((each) => !!each);
    if (present.length === 0) return undefined;
    if (!present.every((each) => each.width > 0)) {
      throw badArgument('object', `has a ${role} texture that has not loaded. Await it before baking`);
    }
    const key = [role, role === 'normal' && greenAgrees, ...maps.map((each) => each?.uuid)].join();
    const node = join(...maps.map((each) => (each ? texture(each, uv()) : vec4(1))));
    const pixels = images.get(key) ?? readPixels(renderer, node, present, role.endsWith('colour'));
    images.set(key, pixels);
    return { ...sampling(present[0]), image: await pixels };
  };
  const [baseColorTexture, metalRoughTexture, normalTexture, occlusionTexture, emissionTexture] = await Promise.all([
    read('base colour', [map, alphaMap], (base, alpha) => vec4(base.rgb, base.a.mul(alpha.g))),
    read('roughness or metalness', [roughnessMap, metalnessMap], (rough, metal) => vec4(1, rough.g, metal.b, 1)),
    read('normal', [normalMap], ({ r, g, rg }) => {
      // Two-channel maps leave z out.
      const z = rg.mul(2).sub(1).lengthSq().oneMinus().max(0).sqrt();
      return vec4(r, greenAgrees ? g : float(1).sub(g), z.mul(0.5).add(0.5), 1);
    }),
    read('occlusion', [aoMap]),
    read('emissive colour', [emissiveMap]),
  ]);

  return {
    baseColor: [color?.r ?? 1, color?.g ?? 1, color?.b ?? 1, material.opacity],
    metallic: material.metalness ?? 0,
    // Blinn-Phong's exponent has the lobe of this roughness.
    roughness: material.roughness ?? (shininess === undefined ? 1 : (2 / (shininess + 2)) ** 0.25),
    emission: emissive && [
      emissive.r * emissiveIntensity,
      emissive.g * emissiveIntensity,
      emissive.b * emissiveIntensity,
    ],
    translucency: material.userData.translucency,
    normalScale: normalScale?.x,
    occlusionStrength: material.aoMapIntensity,
    alphaMode: alphaMode(material),
    alphaCutoff: alphaTest || undefined,
    doubleSided: side === THREE.DoubleSide,
    unlit: 'isMeshBasicMaterial' in material || 'isMeshBasicNodeMaterial' in material,
    ...{ baseColorTexture, metalRoughTexture, normalTexture, occlusionTexture, emissionTexture },
  };
}

/** @param {Material} material */
export function alphaMode({ alphaTest, alphaToCoverage, alphaHash, transparent }) {
  return alphaTest > 0 || alphaToCoverage || alphaHash ? 'mask' : transparent ? 'blend' : 'opaque';
}

/**
 * The properties that a material uses and `materialData` does not read.
 * @param {Material} material
 */
export function ignoredProperties(material) {
  const maps = ['bumpMap', 'displacementMap', 'lightMap', 'specularMap', 'matcap', 'gradientMap'];
  const layers = ['transmission', 'clearcoat', 'sheen', 'iridescence', 'anisotropy'];
  const programs = ['colorNode', 'opacityNode', 'normalNode', 'positionNode', 'fragmentNode', 'fragmentShader'];
  return [...maps, ...layers, ...programs].filter((name) => Reflect.get(material, name));
}

/**
 * @param {Texture} map
 * @returns {Omit<TextureData, 'image'>}
 */
function sampling(map) {
  if (map.matrixAutoUpdate) map.updateMatrix();
  const [a, b, , c, d, , x, y] = map.matrix.elements;
  return {
    secondUv: map.channel === 1,
    transform: [a, b, c, d, x, y],
    wrap: [WRAPS[map.wrapS] ?? 'clamp', WRAPS[map.wrapT] ?? 'clamp'],
    nearest: map.magFilter === THREE.NearestFilter,
  };
}

/**
 * The first row is where v is 0.
 * @param {WebGPURenderer} renderer
 * @param {Node<'vec4'>} node
 * @param {Texture[]} maps
 * @param {boolean} srgb
 * @returns {Promise<Pixels>}
 */
async function readPixels(renderer, node, maps, srgb) {
  const sides = [Math.max(...maps.map((map) => map.width)), Math.max(...maps.map((map) => map.height))];
  const [width, height] = sides.map((side) => Math.ceil(side * Math.min(MAX_SIDE / Math.max(...sides), 1)));
  const target = new THREE.RenderTarget(width, height, {
    depthBuffer: false,
    colorSpace: srgb ? THREE.SRGBColorSpace : THREE.NoColorSpace,
  });
  const material = Object.assign(new THREE.NodeMaterial(), { fragmentNode: node, blending: THREE.NoBlending });
  const state = THREE.RendererUtils.resetRendererState(renderer, /** @type {any} */ ({}));
  try {
    renderer.setRenderTarget(target);
    new THREE.QuadMesh(material).render(renderer);
  } finally {
    THREE.RendererUtils.restoreRendererState(renderer, state);
  }
  try {
    const data = /** @type {Uint8Array} */ (await renderer.readRenderTargetPixelsAsync(target, 0, 0, width, height));
    // Before r187, three leaves WebGPU's padding between the rows.
    const [rowBytes, stride] = [4 * width, data.length > 4 * width * height ? 256 * Math.ceil(width / 64) : 4 * width];
    for (let row = 1; row < height; row++) data.copyWithin(row * rowBytes, row * stride, row * stride + rowBytes);
    return { width, height, data: data.subarray(0, rowBytes * height) };
  } finally {
    target.dispose();
    material.dispose();
  }
}
