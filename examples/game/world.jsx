// The game's own ground: rolling hills, with a path and a clearing. It knows nothing of Birnam.

import { useMemo } from 'react';
import { Color, Float32BufferAttribute, MathUtils, PlaneGeometry } from 'three';

/** Half the side of the wood. */
export const HALF_M = 240;
export const HAZE = '#c3d3d6';
const [MOSS, GRASS, PATH] = ['#4a5c2c', '#7d9146', '#a8946a'].map((hex) => new Color(hex));

/** @type {(x: number, z: number) => number} */
export const heightAt = (x, z) => 7 * Math.sin(x / 47) * Math.sin(z / 59) + 1.2 * Math.sin(x / 13 + z / 17);

/** @type {(x: number, z: number) => number} */
const distanceToPath = (x, z) => Math.abs(x - 14 * Math.sin(z / 31));

/** @type {(x: number, z: number) => boolean} */
export const isWooded = (x, z) => distanceToPath(x, z) > 4.5 && Math.hypot(x, z - 4) > 11;

function terrainGeometry() {
  const geometry = new PlaneGeometry(2 * HALF_M, 2 * HALF_M, 320, 320).rotateX(-Math.PI / 2);
  const { position } = geometry.attributes;
  const [colors, color] = [new Float32BufferAttribute(3 * position.count, 3), new Color()];
  for (let i = 0; i < position.count; i++) {
    const [x, z] = [position.getX(i), position.getZ(i)];
    const open = 1 - MathUtils.smoothstep(Math.min(distanceToPath(x, z), Math.hypot(x, z - 4) - 6), 3, 9);
    color.lerpColors(MOSS, GRASS, open).lerp(PATH, 1 - MathUtils.smoothstep(distanceToPath(x, z), 0.6, 2.4));
    color.multiplyScalar(MathUtils.randFloat(0.9, 1.1)).toArray(colors.array, 3 * i);
    position.setY(i, heightAt(x, z));
  }
  geometry.setAttribute('color', colors).computeVertexNormals();
  return geometry;
}

/** @param {import('@react-three/fiber').ThreeElements['mesh']} props */
export function Terrain(props) {
  return (
    <mesh name="terrain" geometry={useMemo(terrainGeometry, [])} receiveShadow {...props}>
      <meshStandardMaterial vertexColors roughness={1} />
    </mesh>
  );
}
