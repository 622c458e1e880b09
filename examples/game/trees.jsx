// Trees as the game sees them: a circle to collide with, a fall, and a stump.

import { useFrame } from '@react-three/fiber';
import { FLAGS } from 'birnam';
import { useImpostors } from 'birnam/react';
import { useEffect, useRef } from 'react';
import { Quaternion, Vector3 } from 'three';

/** @import { Vec3 } from 'birnam' */
/** @typedef {ReturnType<typeof treesNear>[number]} Tree */

const FALL_S = 1.6;
/** It then lies for this long. */
const REST_S = 0.8;

/**
 * The standing trees, nearest first. A query costs in proportion to its region, so it can run in every frame.
 * @param {ReturnType<typeof useImpostors>['birnam']} birnam
 * @param {Vector3} point
 * @param {number} radius
 */
export function treesNear(birnam, point, radius) {
  const groups = birnam.read(birnam.query({ center: point.toArray(), radius }));
  const trees = groups.flatMap(({ asset, ids, flags, tints, transforms: { positions, rotations, scales } }) => {
    const { trunk } = asset.info;
    return Array.from(ids, (id, i) => {
      const position = /** @type {Vec3} */ ([...positions.subarray(3 * i, 3 * i + 3)]);
      return {
        id,
        asset,
        position,
        flags: flags[i],
        rotation: rotations.subarray(4 * i, 4 * i + 4),
        scale: scales[3 * i],
        tint: tints.subarray(3 * i, 3 * i + 3),
        radius: (trunk?.radius ?? 0) * scales[3 * i],
        distance: Math.hypot(point.x - position[0], point.z - position[2]),
      };
    });
  });
  // Only falling trees are pinned.
  return trees.filter(({ flags }) => !(flags & FLAGS.pinned)).sort((a, b) => a.distance - b.distance);
}

/**
 * A copy of a felled tree, which topples. It is not part of the scatter, so it outlasts the next one.
 * @param {{ tree: Tree, heading: number, onLanded: () => void }} props
 */
export function FallingTree({ tree, heading, onLanded }) {
  const { birnam } = useImpostors();
  const fall = useRef({ id: -1, seconds: 0 });

  useEffect(() => {
    const { asset, position, rotation, scale, tint } = tree;
    const [id] = birnam.add(asset, { positions: position, rotations: rotation, scales: [scale], tints: tint });
    birnam.setFlags(id, { pinned: true });
    fall.current.id = id;
    return () => void (birnam.state !== 'disposed' && birnam.remove(id));
  }, [birnam, tree]);

  useFrame((_, seconds) => {
    if (fall.current.id < 0) return;
    const time = (fall.current.seconds += seconds);
    const axis = new Vector3(Math.cos(heading), 0, -Math.sin(heading));
    const lean = new Quaternion().setFromAxisAngle(axis, 1.45 * Math.min(time / FALL_S, 1) ** 3);
    birnam.update(fall.current.id, { rotations: lean.multiply(new Quaternion().fromArray(tree.rotation)).toArray() });
    if (time > FALL_S + REST_S) onLanded();
  });
  return null;
}

/** @param {import('./saved-game.js').StumpData} props */
export function Stump({ position, radius }) {
  return (
    <mesh position={position} castShadow receiveShadow>
      <cylinderGeometry args={[1.3 * radius, 2 * radius, 0.9]} />
      <meshStandardMaterial attach="material-0" color="#54402e" />
      <meshStandardMaterial attach="material-1" color="#e2c48e" />
    </mesh>
  );
}
