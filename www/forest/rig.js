// The camera as a person steers it: an eye, a heading, and a distance to the point that it orbits.

/** @import { Vec3 } from 'birnam' */
/** @typedef {'orbit' | 'fly' | 'walk'} Mode */
/** @typedef {{ position: Vec3, target: Vec3 }} Pose */

const EYE_HEIGHT_M = 1.7;
const CLEARANCE_M = 0.6;
const WALK_M_PER_S = 3;
const MAX_PITCH = Math.PI / 2 - 0.01;
const MAX_RANGE_M = 60_000;

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Rig {
  /** @type {Vec3} */
  position = [0, 100, 0];
  /** In radians: 0 looks along +Z, and more turns left. */
  yaw = 0;
  /** In radians above the horizon. */
  pitch = 0;
  distance = 100;
  /** @type {Mode} */
  mode = 'orbit';
  #groundAt;

  /** @param {(x: number, z: number) => number} groundAt */
  constructor(groundAt) {
    this.#groundAt = groundAt;
  }

  /** @returns {Pose} */
  get pose() {
    return { position: [...this.position], target: this.#ahead(this.position, this.distance) };
  }

  set pose({ position, target }) {
    const [x, y, z] = target.map((value, axis) => value - position[axis]);
    this.position = [...position];
    this.yaw = Math.atan2(x, z);
    this.pitch = clamp(Math.atan2(y, Math.hypot(x, z)), -MAX_PITCH, MAX_PITCH);
    this.distance = clamp(Math.hypot(x, y, z), 1, MAX_RANGE_M);
    this.settle();
  }

  /** In metres a second. It grows with height, so that the ground seems to pass at one rate. */
  get speed() {
    if (this.mode === 'walk') return WALK_M_PER_S;
    const [x, y, z] = this.position;
    return this.mode === 'orbit' ? 0.8 * this.distance : 8 + 0.8 * (y - this.#groundAt(x, z));
  }

  /**
   * Turns the head or, in orbit, swings around the target.
   * @param {number} left In radians.
   * @param {number} up In radians.
   */
  turn(left, up) {
    const { target } = this.pose;
    this.yaw += left;
    this.pitch = clamp(this.pitch + up, -MAX_PITCH, MAX_PITCH);
    if (this.mode === 'orbit') this.position = this.#ahead(target, -this.distance);
    this.settle();
  }

  /**
   * In metres. Only in flight does going forward follow the pitch.
   * @param {number} right
   * @param {number} up
   * @param {number} forward
   */
  move(right, up, forward) {
    const [x, y, z] = this.#ahead(this.position, forward, this.mode === 'fly' ? this.pitch : 0);
    this.position = [x - Math.cos(this.yaw) * right, y + up, z + Math.sin(this.yaw) * right];
    this.settle();
  }

  /** @param {number} amount In orbit, the logarithm of the zoom; otherwise seconds of travel. */
  approach(amount) {
    if (this.mode !== 'orbit') return this.move(0, 0, amount * this.speed);
    const { target } = this.pose;
    this.distance = clamp(this.distance * Math.exp(-amount), 1, MAX_RANGE_M);
    this.position = this.#ahead(target, -this.distance);
    this.settle();
  }

  /** Keeps the eye above the ground, or when walking, on it. */
  settle() {
    const [x, y, z] = this.position.map((value) => clamp(value, -MAX_RANGE_M, MAX_RANGE_M));
    const ground = this.#groundAt(x, z);
    this.position = [x, this.mode === 'walk' ? ground + EYE_HEIGHT_M : Math.max(y, ground + CLEARANCE_M), z];
  }

  /**
   * @param {Vec3} from
   * @param {number} metres
   * @returns {Vec3}
   */
  #ahead([x, y, z], metres, pitch = this.pitch) {
    const level = Math.cos(pitch) * metres;
    return [x + Math.sin(this.yaw) * level, y + Math.sin(pitch) * metres, z + Math.cos(this.yaw) * level];
  }
}
