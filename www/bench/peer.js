// three.js's own impostor pipeline, set up to be as fast as it can: a static bundle, the adapter's largest buffers,
// no antialiasing, and an sRGB target that needs no output pass.

import { MeshletDrawingPipeline } from 'three/addons/pipelines/MeshletDrawingPipeline.js';
import { ImpostorAtlas } from 'three/addons/utils/ImpostorAtlas.js';
import * as THREE from 'three/webgpu';
import { hostScene } from './host-scene.js';
import { peerModel } from './peer-model.js';
import { readPicture } from './pictures.js';

/** @import { Group } from 'birnam' */
/** @import { Contender } from './forest.js' */
/** @import { Run } from './run.js' */

/** A radius on screen that no tree reaches. */
const ALWAYS_PIXELS = 1e6;

async function largestDevice() {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Error('There is no adapter.');
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  return adapter.requestDevice({
    requiredFeatures: /** @type {GPUFeatureName[]} */ ([...adapter.features]),
    requiredLimits: { maxBufferSize, maxStorageBufferBindingSize },
  });
}

/**
 * @param {THREE.Mesh} tree
 * @param {Group['transforms']} transforms
 */
function instancesOf(tree, { positions, rotations, scales }) {
  const mesh = new THREE.InstancedMesh(tree.geometry, tree.material, positions.length / 3);
  const { matrix, position, quaternion, scale } = new THREE.Object3D();
  for (let index = 0; index < mesh.count; index++) {
    position.fromArray(positions, 3 * index);
    quaternion.fromArray(rotations, 4 * index);
    mesh.setMatrixAt(index, matrix.compose(position, quaternion, scale.fromArray(scales, 3 * index)));
  }
  return mesh;
}

/**
 * Draws a lit scene around a forest, off screen.
 * @param {Run} run
 * @param {THREE.WebGPURenderer} renderer
 * @param {GPUDevice} device
 * @param {THREE.Object3D} forest
 */
export function offScreen({ options }, renderer, device, forest, usual = false) {
  // Queued frames do not wait for the display's.
  renderer.frameAutoUpdate = false;
  renderer.shadowMap.enabled = usual;
  const { scene, camera, sun, pose } = hostScene(options, forest, usual);
  const samples = usual ? 4 : 0;
  const target = new THREE.RenderTarget(options.width, options.height, { colorSpace: THREE.SRGBColorSpace, samples });
  renderer.setRenderTarget(target);
  return {
    scene,
    camera,
    sun,
    /** @type {Contender['draw']} */
    draw(view, frame) {
      pose(view, frame);
      renderer.updateFrame();
      renderer.render(scene, camera);
    },
    picture() {
      const { texture } = /** @type {any} */ (renderer.backend).get(target.texture);
      return readPicture(device, texture, { opaque: true });
    },
  };
}

/**
 * @param {Run} run
 * @param {Group['transforms']} transforms
 * @param {boolean} meshesNear
 * @returns {Promise<Contender>}
 */
export async function createPeer(run, transforms, meshesNear) {
  const { model, count, bake } = run.options;
  const tree = await peerModel(model);
  const device = await largestDevice();
  run.watch('three.js', device);
  const renderer = await new THREE.WebGPURenderer({ device, antialias: false }).init();
  const dispose = () => Promise.resolve(renderer.dispose()).finally(() => device.destroy());
  try {
    const pipeline = (renderer.drawingPipeline = new MeshletDrawingPipeline());
    const most = Math.floor(pipeline.maxInstances / tree.geometry.groups.length);
    if (count > most) throw new Error(`Its pipeline holds at most ${most} of this model on this adapter.`);
    // It would fall back to whole meshes without a word, and take minutes a frame.
    if (!tree.material.every((material) => /** @type {any} */ (pipeline)._isSupportedMaterial(material))) {
      throw new Error("Its pipeline does not support this model's materials.");
    }

    const [forest, atlas] = [instancesOf(tree, transforms), new ImpostorAtlas(tree)];
    if (!meshesNear) atlas.screenRadius = ALWAYS_PIXELS;
    atlas.tileWidth = bake.tileSize ?? atlas.tileWidth;
    pipeline.setImpostor(forest, atlas);

    const { scene, camera, draw, picture } = offScreen(run, renderer, device, new THREE.BundleGroup().add(forest));
    await renderer.compileAsync(scene, camera);

    return {
      device,
      dispose,
      draw,
      picture,
      info(covered) {
        const drawn = pipeline.info.impostors + pipeline.info.clusters;
        if (covered > 0 && drawn === 0) throw new Error('The trees were not drawn by its meshlet pipeline.');
        return { revision: THREE.REVISION, ...pipeline.info };
      },
    };
  } catch (error) {
    await dispose();
    throw error;
  }
}
