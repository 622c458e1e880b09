// The camera's state and its limits, with no input handling: an eye, a heading, and the distance to its target.

/** @import { Vec3 } from '../core/types.js' */
/** @import { CameraLimits, CameraMode, Pose } from '../controls.js' */

const EYE_HEIGHT_M = 1.7;
const WALK_M_PER_S = 3;
const MAX_PITCH = Math.PI / 2 - 0.01;

/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

export class Rig {
  #limits;
  /**
   * In orbit it may be inside a hill. `pose` lifts it, so the camera comes down again once it has passed.
   * @type {Vec3}
   */
  #eye = [0, 0, 0];
  /** In radians: 0 looks along +Z, and more turns left. */
  #yaw = 0;
  /** In radians above the horizon. */
  #pitch = 0;
  #distance = 1;
  /** @type {CameraMode} */
  mode = 'orbit';

  /** @param {Required<CameraLimits>} limits */
  constructor(limits) {
    this.#limits = limits;
  }

  /** @returns {Pose} */
  get pose() {
    // The ground may have changed since the last move.
    if (this.mode !== 'orbit') this.#constrain();
    return { position: this.#aboveGround(this.#eye), target: this.#target };
  }

  set pose({ position, target }) {
    const [x, y, z] = target.map((value, axis) => value - position[axis]);
    this.#yaw = Math.atan2(x, z);
    this.#pitch = clamp(Math.atan2(y, Math.hypot(x, z)), -MAX_PITCH, MAX_PITCH);
    this.#distance = clamp(Math.hypot(x, y, z), this.#limits.minDistance, this.#limits.maxDistance);
    this.#eye = this.mode === 'orbit' ? this.#ahead(target, -this.#distance) : [...position];
    this.#constrain();
  }

  /** In metres per second. It grows with height, so that the ground seems to pass at a constant rate. */
  get speed() {
    if (this.mode === 'walk') return WALK_M_PER_S;
    return this.mode === 'orbit' ? 0.8 * this.#distance : 8 + 0.8 * (this.#eye[1] - this.#groundUnder(this.#eye));
  }

  /**
   * @param {number} left In radians.
   * @param {number} up In radians.
   */
  turn(left, up) {
    const [target, pitch] = [this.#target, clamp(this.#pitch + up, -MAX_PITCH, MAX_PITCH)];
    this.#yaw += left;
    if (this.mode !== 'orbit') return void (this.#pitch = pitch);
    // Looking up lowers an orbiting eye. Stop at the ground, so that the reverse drag responds at once.
    const lowered = this.#ahead(target, -this.#distance, pitch);
    if (up < 0 || lowered[1] >= this.#groundUnder(lowered)) this.#pitch = pitch;
    this.#eye = this.#ahead(target, -this.#distance);
  }

  /**
   * In metres. Going forward follows the pitch only in flight.
   * @param {number} right
   * @param {number} up
   * @param {number} forward
   */
  move(right, up, forward) {
    const groundBefore = this.#groundUnder(this.#target);
    const [x, y, z] = this.#ahead(this.#eye, forward, this.mode === 'fly' ? this.#pitch : 0);
    this.#eye = [x - Math.cos(this.#yaw) * right, y + up, z + Math.sin(this.#yaw) * right];
    this.#constrain();
    // An orbit's target keeps its height above the ground.
    if (this.mode === 'orbit') this.#eye[1] += this.#groundUnder(this.#target) - groundBefore;
  }

  /** @param {number} amount In orbit, the logarithm of the zoom. Otherwise, seconds of travel. */
  zoom(amount) {
    if (this.mode !== 'orbit') return this.move(0, 0, amount * this.speed);
    const target = this.#target;
    this.#distance = clamp(this.#distance * Math.exp(-amount), this.#limits.minDistance, this.#limits.maxDistance);
    this.#eye = this.#ahead(target, -this.#distance);
  }

  get #target() {
    return this.#ahead(this.#eye, this.#distance);
  }

  /** Keeps an orbit's target, or else the eye, inside the area. */
  #constrain() {
    const [minX, minZ, maxX, maxZ] = this.#limits.area;
    const [x, , z] = this.mode === 'orbit' ? this.#target : this.#eye;
    this.#eye[0] += clamp(x, minX, maxX) - x;
    this.#eye[2] += clamp(z, minZ, maxZ) - z;
    if (this.mode === 'orbit') return;
    const [ground, { clearance, maxDistance }] = [this.#groundUnder(this.#eye), this.#limits];
    this.#eye[1] =
      this.mode === 'walk' ? ground + EYE_HEIGHT_M : clamp(this.#eye[1], ground + clearance, ground + maxDistance);
  }

  /** @type {(point: Vec3) => Vec3} */
  #aboveGround(point) {
    const floor = this.mode === 'orbit' ? this.#groundUnder(point) + this.#limits.clearance : -Infinity;
    return [point[0], Math.max(point[1], floor), point[2]];
  }

  /** Where the ground has no height, as in a raster's no-data, it counts as 0. @param {Vec3} point */
  #groundUnder([x, , z]) {
    const height = this.#limits.ground.heightAt(x, z);
    return Number.isFinite(height) ? height : 0;
  }

  /** @type {(from: Vec3, metres: number, pitch?: number) => Vec3} */
  #ahead([x, y, z], metres, pitch = this.#pitch) {
    const level = Math.cos(pitch) * metres;
    return [x + Math.sin(this.#yaw) * level, y + Math.sin(pitch) * metres, z + Math.cos(this.#yaw) * level];
  }
}
