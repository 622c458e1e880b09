// The selected plants, and the gizmo that moves, turns and scales them about their middle.

import { TransformControls } from 'three/addons/controls/TransformControls.js';
import { Object3D, Quaternion, Vector3 } from 'three/webgpu';
import { readUnselected } from './history.js';
import { heightAt } from './hills.js';

/** @import { Group } from 'birnam' */
/** @import { History } from './history.js' */
/** @import { Sowing, Sowings, SownPlant } from './sowing.js' */
/** @import { Stage } from './stage.js' */

/** @typedef {{ groups: Group[], before: Group[], sownBefore: readonly Sowing[] }} DragStart `before` lacks the sown plants. */

/** A scale of zero is refused. */
const MIN_SCALE = 0.01;
/** Dragging the gizmo's centre this far right or up doubles the size. */
const DOUBLING_PIXELS = 120;

export class Selection {
  #stage;
  #birnam;
  #history;
  #sowings;
  #pivot = new Object3D();
  /** @type {number[]} */
  #ids = [];
  /** @type {SownPlant[]} They become stored instances only once they are dragged. */
  #sown = [];
  /** @type {{ center: Vector3, turn: Quaternion, press: PointerEvent, start?: DragStart } | undefined} */
  #drag;
  /** @type {PointerEvent | undefined} The one that the gizmo is handling. */
  #event;
  #endWait = () => {};
  /** Resolves when the drag under way has ended. */
  dragEnded = Promise.resolve();
  onDrag = () => {};

  /**
   * @param {Stage} stage
   * @param {History} history
   * @param {Sowings} sowings
   */
  constructor(stage, history, sowings) {
    this.#sowings = sowings;
    this.#stage = stage;
    this.#birnam = stage.impostors.birnam;
    this.#history = history;
    for (const type of /** @type {const} */ (['pointerdown', 'pointermove'])) {
      stage.canvas.addEventListener(type, (event) => (this.#event = event), { capture: true });
    }
    this.gizmo = new TransformControls(stage.camera, stage.canvas);
    // The gizmo does not hear of a touch that the browser takes over.
    stage.canvas.addEventListener('pointercancel', () => this.gizmo.pointerUp(null));
    stage.scene.add(this.#pivot, this.gizmo.getHelper());
    this.gizmo.addEventListener('change', () => stage.redraw());
    this.gizmo.addEventListener('mouseDown', () => this.#startDrag());
    this.gizmo.addEventListener('objectChange', () => this.#follow());
    this.gizmo.addEventListener('mouseUp', () => this.#endDrag());
  }

  get size() {
    return this.#ids.length + this.#sown.length;
  }

  /**
   * Selects what is under the pointer. With Shift, it joins or leaves the selection.
   * @param {MouseEvent} event
   */
  async click(event) {
    const { impostors, camera } = this.#stage;
    const groundDistance = this.#stage.groundUnder(event)?.distanceTo(camera.position) ?? Infinity;
    // Only the ground can be in the way, and its formula is quicker to trace than its mesh.
    const found = await impostors.pick(this.#stage.pointerOf(event), camera, { occluders: [] });
    const hit = found && found.distance < groundDistance + 1 ? found : undefined;
    const [ids, sown] = event.shiftKey ? [this.#ids, this.#sown] : [[], []];
    const plant = hit?.cover && this.#sowings.plantAt(hit);
    this.set(
      toggled(ids, hit?.id, (one, other) => one === other),
      toggled(sown, plant, (one, other) => one.key === other.key && `${one.cell}` === `${other.cell}`),
    );
  }

  /**
   * @param {number[]} ids
   * @param {SownPlant[]} [sown]
   */
  set(ids, sown = []) {
    this.#outline(ids, sown);
    this.#placeGizmo();
  }

  remove() {
    const [ids, sown, sownBefore] = [this.#ids, this.#sown, this.#sowings.list];
    this.set([]);
    const before = this.#birnam.read(ids);
    this.#birnam.remove(ids);
    if (sown.length > 0) this.#sowings.erase(sown);
    this.#history.record({ before, after: [], sownBefore });
  }

  /** @type {(ids: number[], sown: SownPlant[]) => void} */
  #outline(ids, sown) {
    this.#birnam.setFlags(this.#ids, { selected: false });
    this.#birnam.setFlags(ids, { selected: true });
    if (sown.length + this.#sown.length > 0) this.#sowings.select(sown);
    [this.#ids, this.#sown] = [ids, sown];
  }

  #placeGizmo() {
    const { position, quaternion, scale } = this.#pivot;
    position.setScalar(0);
    quaternion.identity();
    scale.setScalar(1);
    for (const { ids, transforms } of this.#birnam.read(this.#ids)) {
      ids.forEach((_, i) =>
        position.addScaledVector(new Vector3().fromArray(transforms.positions, 3 * i), 1 / this.size),
      );
      // Scales are along an instance's own axes, so the handles lie along them too.
      if (this.size === 1) quaternion.fromArray(transforms.rotations);
    }
    for (const plant of this.#sown) {
      position.addScaledVector(new Vector3(...plant.position), 1 / this.size);
      if (this.size === 1) quaternion.fromArray(plant.rotation);
    }
    if (this.size > 0) this.gizmo.attach(this.#pivot);
    else this.gizmo.detach();
  }

  #startDrag() {
    if (!this.#event) return;
    this.#stage.controls.enabled = false;
    this.dragEnded = new Promise((resolve) => (this.#endWait = resolve));
    this.#drag = {
      center: this.#pivot.position.clone(),
      turn: this.#pivot.quaternion.clone(),
      press: this.#event,
    };
  }

  /** At a drag's first movement. @returns {DragStart} */
  #takeSown() {
    const [before, sownBefore] = [readUnselected(this.#birnam, this.#ids), this.#sowings.list];
    if (this.#sown.length > 0) this.#outline([...this.#ids, ...this.#sowings.take(this.#sown)], []);
    return { groups: readUnselected(this.#birnam, this.#ids), before, sownBefore };
  }

  /**
   * Replaces three's handling of the gizmo's centre, which moves in the screen's plane and scales erratically.
   * Here it slides over the ground, and scales in proportion to the drag.
   * @param {PointerEvent} press
   * @param {PointerEvent} event
   * @param {Vector3} center
   */
  #steerCentre(press, event, center) {
    const [{ mode, axis }, { position, scale }] = [this.gizmo, this.#pivot];
    if (mode === 'scale' && axis === 'XYZ') {
      scale.setScalar(2 ** ((event.x - press.x + press.y - event.y) / DOUBLING_PIXELS));
    } else if (mode === 'translate' && axis !== 'Y') {
      const [from, to] = [press, event].map((each) => this.#stage.groundUnder(each));
      if (from && to && axis && axis.length > 1) position.copy(center).add(to).sub(from);
      position.y = center.y + heightAt(position.x, position.z) - heightAt(center.x, center.z);
    }
  }

  /** Each instance keeps its height over the ground, unless the drag is by the upright arrow. */
  #follow() {
    if (!this.#drag || !this.#event) return;
    const { groups } = (this.#drag.start ??= this.#takeSown());
    const { center, turn: before, press } = this.#drag;
    this.#steerCentre(press, this.#event, center);
    const pivot = this.#pivot;
    const lift = this.gizmo.axis === 'Y' ? pivot.position.y - center.y : 0;
    const stretch = pivot.scale.clone().max(new Vector3().setScalar(MIN_SCALE));
    const toPivot = before.clone().invert();
    const [point, turn] = [new Vector3(), new Quaternion()];
    for (const { ids, transforms: start } of groups) {
      const { positions, rotations, scales } = structuredClone(start);
      ids.forEach((_, i) => {
        point.fromArray(positions, 3 * i);
        const altitude = point.y - heightAt(point.x, point.z) + lift;
        point.sub(center).applyQuaternion(toPivot).multiply(stretch).applyQuaternion(pivot.quaternion);
        point.add(pivot.position);
        point.setY(heightAt(point.x, point.z) + altitude).toArray(positions, 3 * i);
        turn.fromArray(rotations, 4 * i).premultiply(toPivot);
        // Each of its own axes grows by as much as the stretch lengthens that direction.
        for (let axis = 0; axis < 3; axis++) {
          scales[3 * i + axis] *= point
            .setScalar(0)
            .setComponent(axis, 1)
            .applyQuaternion(turn)
            .multiply(stretch)
            .length();
        }
        turn.premultiply(pivot.quaternion).toArray(rotations, 4 * i);
      });
      this.#birnam.update(ids, { positions, rotations, scales });
    }
    this.onDrag();
  }

  #endDrag() {
    if (this.#drag?.start) {
      const { before, sownBefore } = this.#drag.start;
      this.#history.record({ before, after: readUnselected(this.#birnam, this.#ids), sownBefore });
    }
    this.#drag = undefined;
    this.#stage.controls.enabled = true;
    this.#placeGizmo();
    this.#endWait();
  }
}

/**
 * A list with an item added, or without it if it was there.
 * @template T
 * @param {T[]} list
 * @param {T | undefined} item
 * @param {(one: T, other: T) => boolean} isSame
 */
function toggled(list, item, isSame) {
  if (item === undefined) return list;
  const others = list.filter((other) => !isSame(other, item));
  return others.length < list.length ? others : [...list, item];
}
