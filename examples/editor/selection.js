// The selected instances, and the gizmo that moves, turns and scales them about their middle.

import { TransformControls } from 'three/addons/controls/TransformControls.js';
import { Object3D, Quaternion, Vector3 } from 'three/webgpu';
import { readUnselected } from './history.js';
import { heightAt } from './land.js';

/** @import { Group } from 'birnam' */
/** @import { History } from './history.js' */
/** @import { Stage } from './stage.js' */

/** A scale of zero is refused. */
const LEAST_SCALE = 0.01;

export class Selection {
  #stage;
  #birnam;
  #history;
  #pivot = new Object3D();
  /** @type {number[]} */
  #ids = [];
  /** @type {{ groups: Group[], center: Vector3, changed: boolean } | undefined} */
  #drag;
  onChange = () => {};

  /**
   * @param {Stage} stage
   * @param {History} history
   */
  constructor(stage, history) {
    this.#stage = stage;
    this.#birnam = stage.impostors.birnam;
    this.#history = history;
    this.gizmo = new TransformControls(stage.camera, stage.renderer.domElement);
    stage.scene.add(this.#pivot, this.gizmo.getHelper());
    this.gizmo.addEventListener('change', () => stage.redraw());
    this.gizmo.addEventListener('mouseDown', () => this.#startDrag());
    this.gizmo.addEventListener('objectChange', () => this.#follow());
    this.gizmo.addEventListener('mouseUp', () => this.#endDrag());
  }

  get size() {
    return this.#ids.length;
  }

  /**
   * Selects what is under the pointer. With Shift, it joins or leaves the selection.
   * @param {MouseEvent} event
   */
  async click(event) {
    const { impostors, camera } = this.#stage;
    const groundDistance = this.#stage.groundUnder(event)?.distanceTo(camera.position) ?? Infinity;
    const hit = await impostors.pick(this.#stage.pointerOf(event), camera);
    // Birnam knows nothing of the hill that may be in the way.
    const clicked = hit && hit.distance < groundDistance + 1 ? [hit.id] : [];
    const others = event.shiftKey ? this.#ids : [];
    this.set([...others, ...clicked].filter((id) => others.includes(id) !== clicked.includes(id)));
  }

  /** @param {number[]} ids */
  set(ids) {
    this.#birnam.setFlags(this.#ids, { selected: false });
    this.#birnam.setFlags(ids, { selected: true });
    this.#ids = ids;
    this.#placeGizmo();
    this.onChange();
  }

  remove() {
    const ids = this.#ids;
    this.set([]);
    const before = this.#birnam.read(ids);
    this.#birnam.remove(ids);
    this.#history.record({ before, after: [] });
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
    }
    if (this.size > 0) this.gizmo.attach(this.#pivot);
    else this.gizmo.detach();
  }

  #startDrag() {
    this.#stage.orbit.enabled = false;
    this.#drag = {
      groups: readUnselected(this.#birnam, this.#ids),
      center: this.#pivot.position.clone(),
      changed: false,
    };
  }

  /** Each instance keeps its height over the ground, unless the drag is upwards. */
  #follow() {
    if (!this.#drag) return;
    this.#drag.changed = true;
    const { groups, center } = this.#drag;
    const pivot = this.#pivot;
    const stretch = pivot.scale.clone().max(new Vector3().setScalar(LEAST_SCALE));
    const [point, turn] = [new Vector3(), new Quaternion()];
    for (const { ids, transforms: start } of groups) {
      const { positions, rotations, scales } = structuredClone(start);
      ids.forEach((_, i) => {
        point.fromArray(positions, 3 * i);
        const altitude = point.y - heightAt(point.x, point.z) + pivot.position.y - center.y;
        point.sub(center).multiply(stretch).applyQuaternion(pivot.quaternion).add(pivot.position);
        point.setY(heightAt(point.x, point.z) + altitude).toArray(positions, 3 * i);
        turn
          .fromArray(rotations, 4 * i)
          .premultiply(pivot.quaternion)
          .toArray(rotations, 4 * i);
        point
          .fromArray(scales, 3 * i)
          .multiply(stretch)
          .toArray(scales, 3 * i);
      });
      this.#birnam.update(ids, { positions, rotations, scales });
    }
  }

  #endDrag() {
    if (this.#drag?.changed)
      this.#history.record({ before: this.#drag.groups, after: readUnselected(this.#birnam, this.#ids) });
    this.#drag = undefined;
    this.#stage.orbit.enabled = true;
    this.#placeGizmo();
  }
}
