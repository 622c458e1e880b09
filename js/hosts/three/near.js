// It imports neither build of three.js, so that both adapters can use it.

/** @import { Matrix4, Object3D, Vector3Like } from 'three' */

/**
 * @param {Object3D & { birnam: import('../../core/forest.js').Forest }} impostors
 * @param {number} hiddenFlag
 * @param {Vector3Like} point
 * @param {number} radius
 * @returns {{ id: number, asset: import('../../core/asset.js').Asset, matrix: Matrix4, distance: number, hidden: boolean }[]}
 *   `matrix` leads from the model to world space.
 */
export function instancesNear(impostors, hiddenFlag, point, radius) {
  const { birnam, matrixWorld } = impostors;
  const center = impostors.worldToLocal(impostors.position.clone().copy(point));
  const [position, rotation, scale] = [center.clone(), impostors.quaternion.clone(), center.clone()];
  const groups = birnam.read(birnam.query({ center: center.toArray(), radius }));
  const found = groups.flatMap(({ asset, ids, transforms, flags }) =>
    Array.from(ids, (id, i) => {
      position.fromArray(transforms.positions, 3 * i);
      rotation.fromArray(transforms.rotations, 4 * i);
      const own = matrixWorld.clone().compose(position, rotation, scale.fromArray(transforms.scales, 3 * i));
      const [matrix, distance] = [own.premultiply(matrixWorld), position.distanceTo(center)];
      return { id, asset, matrix, distance, hidden: (flags[i] & hiddenFlag) !== 0 };
    }),
  );
  return found.sort((a, b) => a.distance - b.distance);
}
