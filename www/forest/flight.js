// Animates the camera: a glide to one viewpoint, or a tour of them all.

/** @import { Vec3 } from 'birnam' */
/** @import { Controls, Pose } from 'birnam/controls' */

const GLIDE_S = 2.2;
const TOUR_LEG_S = 9;
const TOUR_PAUSE_S = 4;
/** A long leg arcs up by this share of its length, which clears the trees and hills between. */
const ARC = 0.15;

/** @param {Pose} pose */
function headingOf({ position, target }) {
  const [x, y, z] = target.map((value, axis) => value - position[axis]);
  return { position, yaw: Math.atan2(x, z), pitch: Math.atan2(y, Math.hypot(x, z)), distance: Math.hypot(x, y, z) };
}

/** @type {(heading: ReturnType<typeof headingOf>) => Pose} */
function poseOf({ position: [x, y, z], yaw, pitch, distance }) {
  const level = distance * Math.cos(pitch);
  return {
    position: [x, y, z],
    target: [x + level * Math.sin(yaw), y + distance * Math.sin(pitch), z + level * Math.cos(yaw)],
  };
}

export class Flight {
  #controls;
  /** @type {Generator<void, void, number> | undefined} */
  #steps;
  touring = false;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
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
        const heading = headingOf(this.#controls.pose);
        heading.yaw += 0.06 * seconds * Math.sin((Math.PI * time) / TOUR_PAUSE_S);
        this.#controls.pose = poseOf(heading);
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
    const [from, to] = [this.#controls.pose, pose].map(headingOf);
    const swing = Math.atan2(Math.sin(to.yaw - from.yaw), Math.cos(to.yaw - from.yaw));
    const length = Math.hypot(to.position[0] - from.position[0], to.position[2] - from.position[2]);

    for (let time = 0; time < duration; time += yield) {
      const rise = Math.sin((Math.PI * time) / duration) ** 2;
      const t = time / duration;
      const eased = t ** 3 * (10 - 15 * t + 6 * t * t);
      const [x, y, z] = from.position.map((value, axis) => value + (to.position[axis] - value) * eased);
      this.#controls.pose = poseOf({
        position: /** @type {Vec3} */ ([x, y + ARC * length * rise, z]),
        yaw: from.yaw + swing * eased,
        pitch: from.pitch + (to.pitch - from.pitch) * eased,
        distance: from.distance,
      });
    }
    this.#controls.pose = pose;
    onArrival?.();
  }
}
