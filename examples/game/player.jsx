// The woodcutter, with the camera and the sun that follow.

import { useFrame } from '@react-three/fiber';
import { FLAGS } from 'birnam';
import { useImpostors } from 'birnam/react';
import { useEffect, useImperativeHandle, useRef, useState } from 'react';
import { Vector3 } from 'three';
import { treesNear } from './trees.jsx';
import { HALF_M, heightAt } from './world.jsx';

/** @import { DirectionalLight, Group } from 'three' */
/** @import { Tree } from './trees.jsx' */
/** @typedef {{ walkTo: (point: Vector3) => void, fell: () => void }} PlayerHandle */

const SPEED_M_PER_S = 6;
const BODY_RADIUS_M = 0.45;
/** Shorter than the body's radius, so that a slow frame cannot carry it through a trunk. */
const MAX_STEP_M = 0.2;
const AXE_REACH_M = 3;
const CAMERA_OFFSET = new Vector3(0, 24, 27);
const SUN_OFFSET = new Vector3(-45, 70, 30);
/** @type {Record<string, Vector3>} */
const KEYS = {};
KEYS.KeyA = KEYS.ArrowLeft = new Vector3(-1, 0, 0);
KEYS.KeyD = KEYS.ArrowRight = new Vector3(1, 0, 0);
KEYS.KeyW = KEYS.ArrowUp = new Vector3(0, 0, -1);
KEYS.KeyS = KEYS.ArrowDown = new Vector3(0, 0, 1);

/**
 * @param {object} props
 * @param {import('react').Ref<PlayerHandle>} props.ref
 * @param {number} props.shadowSize
 * @param {(isInReach: boolean) => void} props.onReach
 * @param {(tree: Tree, cells: Int32Array, heading: number) => void} props.onFell
 */
export function Player({ ref, shadowSize, onReach, onFell }) {
  const { birnam } = useImpostors();
  const body = useRef(/** @type {Group | null} */ (null));
  const sun = useRef(/** @type {DirectionalLight | null} */ (null));
  const goal = useRef(/** @type {Vector3 | undefined} */ (undefined));
  const [position] = useState(() => new Vector3());
  const [held] = useState(() => /** @type {Set<string>} */ (new Set()));

  function fell() {
    const [tree] = treesNear(birnam, position, AXE_REACH_M);
    if (!tree) return;
    const cells = birnam.cellsOf(tree.id);
    birnam.remove(tree.id);
    onFell(tree, cells, Math.atan2(tree.position[0] - position.x, tree.position[2] - position.z));
  }
  useImperativeHandle(ref, () => ({ fell, walkTo: (point) => (goal.current = point) }));

  useEffect(() => {
    const listening = new AbortController();
    /** @param {KeyboardEvent} event */
    const press = ({ code, repeat, target }) => {
      if (code === 'Space' && !repeat && !(target instanceof HTMLButtonElement)) fell();
      if (!(code in KEYS)) return;
      held.add(code);
      goal.current = undefined;
    };
    const options = { signal: listening.signal };
    addEventListener('keydown', press, options);
    addEventListener('keyup', ({ code }) => held.delete(code), options);
    addEventListener('blur', () => held.clear(), options);
    return () => listening.abort();
  });

  useFrame(({ camera }, seconds) => {
    if (!body.current || !sun.current) return;
    const way = [...held].reduce((sum, code) => sum.add(KEYS[code]), new Vector3());
    if (goal.current) way.subVectors(goal.current, position).setY(0);
    const wanted = goal.current ? way.length() : way.length() > 0 ? Infinity : 0;
    const metres = Math.min(SPEED_M_PER_S * Math.min(seconds, 0.25), wanted);
    if (metres > 0.01) body.current.rotation.y = Math.atan2(way.x, way.z);

    const trees = treesNear(birnam, position, 2 * AXE_REACH_M);
    const steps = Math.ceil(metres / MAX_STEP_M);
    way.setLength(metres / (steps || 1));
    for (let step = 0; step < Math.max(steps, 1); step++) pushOut(position.add(way), trees);
    position.clampScalar(-0.6 * HALF_M, 0.6 * HALF_M).setY(heightAt(position.x, position.z));

    const [inReach] = treesNear(birnam, position, AXE_REACH_M);
    for (const { id, flags } of trees) {
      const selected = id === inReach?.id;
      if (selected !== Boolean(flags & FLAGS.selected)) birnam.setFlags(id, { selected });
    }
    onReach(inReach !== undefined);

    body.current.position.copy(position);
    camera.position.addVectors(position, CAMERA_OFFSET);
    camera.lookAt(position);
    // In steps, so that the shadows' edges do not crawl.
    sun.current.target.position.copy(position).divideScalar(8).round().multiplyScalar(8);
    sun.current.target.updateMatrixWorld();
    sun.current.position.addVectors(sun.current.target.position, SUN_OFFSET);
  });

  return (
    <>
      <directionalLight
        ref={sun}
        args={['#fff0d4', 4.5]}
        castShadow
        shadow-mapSize={[shadowSize, shadowSize]}
        shadow-normalBias={0.1}
      >
        <orthographicCamera attach="shadow-camera" args={[-70, 70, 70, -70, 1, 200]} />
      </directionalLight>
      <group ref={body} name="player">
        <mesh position-y={0.8} castShadow>
          <capsuleGeometry args={[BODY_RADIUS_M, 0.7]} />
          <meshStandardMaterial color="#d8402a" />
        </mesh>
        <mesh position-y={1.85} castShadow>
          <sphereGeometry args={[0.3]} />
          <meshStandardMaterial color="#f0c9a0" />
        </mesh>
        <mesh position={[-0.6, 1.1, 0.6]} castShadow>
          <boxGeometry args={[0.12, 0.3, 0.3]} />
          <meshStandardMaterial color="#ffd27a" emissive="#ffb347" emissiveIntensity={8} />
        </mesh>
      </group>
    </>
  );
}

/**
 * Moves a point out of any trunk that the body would overlap there, so that the player slides around it.
 * @param {Vector3} point
 * @param {Tree[]} trees
 */
function pushOut(point, trees) {
  for (const { position, radius } of trees) {
    const away = new Vector3(point.x - position[0], 0, point.z - position[2]);
    const overlap = radius + BODY_RADIUS_M - away.length();
    if (overlap > 0) point.add(away.setLength(overlap));
  }
}
