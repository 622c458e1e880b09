// Whether a picked point is hidden by one of the host's own meshes.

import { splitCamera } from '../bridge/camera.js';
import { THREE } from './build.js';
import { hostCamera } from './camera.js';

/** @import { Camera, Material, Mesh, Object3D, Vector3 } from 'three' */

/** As a share of the distance. The ground must not hide the foot of a tree that stands on it. */
const TOLERANCE = 1e-3;

/**
 * The distance to a point, as a `Raycaster` would give it, or nothing if an opaque mesh is in the way.
 * @param {Vector3} point In world space.
 * @param {Camera} camera
 * @param {Object3D[]} occluders With their descendants.
 */
export function visibleDistance(point, camera, occluders) {
  const split = splitCamera(hostCamera(camera, new THREE.Matrix4()));
  const [view, projection] = [split.view, split.projection].map((matrix) => new THREE.Matrix4().fromArray(matrix));
  const inView = point.clone().applyMatrix4(view);
  const isPerspective = projection.elements[15] === 0;
  // The ray starts on the near plane, since nothing before that is drawn.
  const start = inView.clone().applyMatrix4(projection).setZ(1).applyMatrix4(projection.invert());
  const ray = point.clone().sub(start.applyMatrix4(view.invert()));
  const raycaster = new THREE.Raycaster(start, ray.clone().normalize(), 0, ray.length() * (1 - TOLERANCE));
  Object.assign(raycaster, { camera, layers: camera.layers });

  /** @type {Object3D[]} */
  const meshes = [];
  for (const root of occluders) {
    root.traverseVisible((object) => {
      if ('isMesh' in object && [/** @type {Mesh} */ (object).material].flat().some(isOpaque)) meshes.push(object);
    });
  }
  const isHidden = raycaster.intersectObjects(meshes, false).some(({ object, face }) => {
    const { material } = /** @type {Mesh} */ (object);
    return isOpaque(Array.isArray(material) ? material[face?.materialIndex ?? 0] : material);
  });
  if (isHidden) return undefined;
  return isPerspective ? inView.length() : -inView.z;
}

/**
 * A ray cannot tell where a cut-out material has holes, so that hides nothing.
 * @param {Material & { transmission?: number } | undefined} material
 */
function isOpaque(material) {
  if (!material?.visible || !material.depthWrite || !material.depthTest) return false;
  return !(material.transparent || material.transmission || material.alphaTest || material.alphaHash);
}
