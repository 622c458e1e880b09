/** @import { Matrix4, Object3D, Vector3Like } from 'three' */

/**
 * @param {Object3D & { birnam: import('../../core/forest.js').Forest }} impostors
 * @param {number} hiddenFlag
 * @param {Vector3Like} point
 * @param {number} radius
 * @returns {(import('../../core/placing-types.js').Struck
 *   & { asset: import('../../core/asset.js').Asset, matrix: Matrix4, distance: number, hidden: boolean })[]}
 *   `matrix` leads from the model to world space. An instance of a cover has `cover` and `cell` in place of `id`.
 */
export function instancesNear(impostors, hiddenFlag, point, radius) {
  const { birnam, matrixWorld } = impostors;
  const center = impostors.worldToLocal(impostors.position.clone().copy(point));
  const [position, rotation, scale] = [center.clone(), impostors.quaternion.clone(), center.clone()];
  /** @type {(at: ArrayLike<number>, turn: ArrayLike<number>, size: ArrayLike<number>, i: number) => { matrix: Matrix4, distance: number }} */
  const place = (at, turn, size, i) => {
    const own = matrixWorld
      .clone()
      .compose(position.fromArray(at, 3 * i), rotation.fromArray(turn, 4 * i), scale.fromArray(size, 3 * i));
    return { matrix: own.premultiply(matrixWorld), distance: position.distanceTo(center) };
  };
  const sphere = { center: center.toArray(), radius };
  const stored = birnam
    .read(birnam.query(sphere))
    .flatMap(({ asset, ids, transforms: { positions, rotations, scales }, flags }) =>
      Array.from(ids, (id, i) => ({
        id,
        asset,
        ...place(positions, rotations, scales, i),
        hidden: (flags[i] & hiddenFlag) !== 0,
      })),
    );
  const derived = birnam.covers.flatMap((cover) =>
    cover.query(sphere).map(({ cell, asset, ...it }) => ({
      cover,
      cell,
      asset,
      ...place(it.position, it.rotation, it.scale, 0),
      hidden: false,
    })),
  );
  return [...stored, ...derived].sort((a, b) => a.distance - b.distance);
}
