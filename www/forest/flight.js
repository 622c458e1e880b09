// Moves the rig by itself: a glide to one preset, or a tour of them all.

/** @import { Vec3 } from 'birnam' */
/** @import { Pose, Rig } from './rig.js' */

const GLIDE_S = 2.2;
const TOUR_LEG_S = 9;
const TOUR_PAUSE_S = 4;
/** A long leg arcs up by this share of its length, which clears the trees and hills between. */
const ARC = 0.15;

export class Flight {
  #rig;
  /** @type {Generator<void, void, number> | undefined} */
  #steps;
  touring = false;

  /** @param {Rig} rig */
  constructor(rig) {
    this.#rig = rig;
  }

  get moving() {
    return this.#steps !== undefined;
  }

  /**
   * @param {Pose} pose
   * @param {() => void} onArrival
   */
  glideTo(pose, onArrival) {
    const still = matchMedia('(prefers-reduced-motion: reduce)').matches;
    this.#start(this.#leg(pose, still ? 0 : GLIDE_S, onArrival), false);
  }

  /** @param {() => Pose[]} stops */
  tour(stops) {
    this.#start(this.#round(stops), true);
  }

  stop() {
    this.#steps = undefined;
    this.touring = false;
  }

  /** @param {number} seconds */
  update(seconds) {
    if (this.#steps?.next(seconds).done) this.stop();
  }

  /**
   * @param {Generator<void, void, number>} steps
   * @param {boolean} touring
   */
  #start(steps, touring) {
    this.#steps = steps;
    this.touring = touring;
  }

  /**
   * @param {() => Pose[]} stops
   * @returns {Generator<void, void, number>}
   */
  *#round(stops) {
    for (let next = 1; ; next++) {
      const poses = stops();
      yield* this.#leg(poses[next % poses.length], TOUR_LEG_S);
      for (let time = 0; time < TOUR_PAUSE_S;) {
        const seconds = yield;
        time += seconds;
        this.#rig.yaw += 0.06 * seconds * Math.sin((Math.PI * time) / TOUR_PAUSE_S);
      }
    }
  }

  /**
   * Blends headings, not targets, so that the view never whips round as the eye passes what it looks at.
   * @param {Pose} pose
   * @param {number} duration In seconds.
   * @param {() => void} [onArrival]
   * @returns {Generator<void, void, number>}
   */
  *#leg(pose, duration, onArrival) {
    const rig = this.#rig;
    const from = { ...rig };
    rig.pose = pose;
    const to = { ...rig };
    Object.assign(rig, from);
    const swing = Math.atan2(Math.sin(to.yaw - from.yaw), Math.cos(to.yaw - from.yaw));
    const length = Math.hypot(to.position[0] - from.position[0], to.position[2] - from.position[2]);

    for (let time = 0; time < duration; time += yield) {
      const rise = Math.sin((Math.PI * time) / duration) ** 2;
      const t = time / duration;
      const eased = t ** 3 * (10 - 15 * t + 6 * t * t);
      const [x, y, z] = from.position.map((value, axis) => value + (to.position[axis] - value) * eased);
      rig.position = /** @type {Vec3} */ ([x, y + ARC * length * rise, z]);
      rig.yaw = from.yaw + swing * eased;
      rig.pitch = from.pitch + (to.pitch - from.pitch) * eased;
      rig.settle();
    }
    rig.pose = pose;
    onArrival?.();
  }
}
