// The ground: an ordinary three.js mesh of rolling hills, which also shows the brush.

import { color, fwidth, mix, mx_noise_float as noise, positionWorld, smoothstep, uniform } from 'three/tsl';
import { Mesh, MeshStandardNodeMaterial, PlaneGeometry, Vector3 } from 'three/webgpu';
import { heightAt, REACH } from './hills.js';
import { QUALITY } from './quality.js';

export class Land extends Mesh {
  /** The brush's x, z and radius. */
  #brush;

  constructor() {
    const geometry = new PlaneGeometry(2 * REACH, 2 * REACH, QUALITY.groundCells, QUALITY.groundCells).rotateX(
      -Math.PI / 2,
    );
    const { position } = geometry.attributes;
    for (let i = 0; i < position.count; i++) position.setY(i, heightAt(position.getX(i), position.getZ(i)));
    geometry.computeVertexNormals();

    const place = positionWorld.xz;
    const dryness = noise(place.div(90))
      .mul(0.6)
      .add(noise(place.div(11)).mul(0.3))
      .add(noise(place.div(1.3)).mul(0.2));
    const brush = uniform(new Vector3());
    const outside = place.distance(brush.xy).sub(brush.z);
    const ring = smoothstep(0.5, 1.5, outside.abs().div(fwidth(outside))).oneMinus();
    const material = new MeshStandardNodeMaterial({ roughness: 1 });
    material.colorNode = mix(color('#4b632b'), color('#858a48'), dryness.add(0.45).saturate());
    material.emissiveNode = color('#f4ffc8').mul(ring.add(outside.lessThan(0).select(0.035, 0)).mul(brush.z.sign()));

    super(geometry, material);
    this.#brush = brush;
    this.receiveShadow = true;
  }

  /**
   * @param {Vector3 | undefined} center Without one, the brush is hidden.
   * @param {number} radius
   */
  showBrush(center, radius = 0) {
    this.#brush.value.set(center?.x ?? 0, center?.z ?? 0, center ? radius : 0);
  }
}
