// The three.js side: renderer, camera, light and sky. It draws only when something has changed.

import { Controls } from 'birnam/controls';
import { Impostors } from 'birnam/three';
import { color, mix, normalWorldGeometry } from 'three/tsl';
import * as THREE from 'three/webgpu';
import { requireWebgpu } from '../../www/shared/device.js';
import { Pacer } from '../../www/shared/pacer.js';
import { groundHit, heightAt, REACH } from './hills.js';
import { Land } from './land.js';
import { DRAFT, QUALITY } from './quality.js';

/** @import { Task } from 'birnam' */

const HAZE = '#c9d6dc';
const TO_SUN = new THREE.Vector3(-0.62, 0.6, 0.5).normalize();

/** @param {HTMLCanvasElement} canvas */
function rendererFor(canvas) {
  const renderer = new THREE.WebGPURenderer({ canvas, antialias: !DRAFT, reversedDepthBuffer: true });
  renderer.setPixelRatio(QUALITY.pixelRatio);
  renderer.toneMapping = THREE.NeutralToneMapping;
  renderer.shadowMap.enabled = true;
  return renderer;
}

export class Stage {
  scene = new THREE.Scene();
  camera = new THREE.PerspectiveCamera(42, 1, 1, 8000);
  land = new Land();
  #sun = new THREE.DirectionalLight('#fff0d8', 4);
  #pacer = new Pacer();
  #pending = false;

  /** @param {HTMLCanvasElement} canvas */
  static async create(canvas) {
    const renderer = rendererFor(canvas);
    return new Stage(renderer, await Impostors.create(renderer));
  }

  /**
   * @param {THREE.WebGPURenderer} renderer
   * @param {Impostors} impostors
   */
  constructor(renderer, impostors) {
    const { scene } = this;
    this.renderer = renderer;
    this.canvas = renderer.domElement;
    this.impostors = impostors;
    if (DRAFT) impostors.birnam.configure({ representation: 'impostor' });

    this.#sun.castShadow = true;
    this.#sun.shadow.mapSize.setScalar(QUALITY.shadowTexels);
    this.#sun.shadow.radius = 1.5;
    scene.backgroundNode = mix(color(HAZE), color('#6f9fd4'), normalWorldGeometry.y.mul(3).saturate());
    scene.fog = new THREE.FogExp2(HAZE, 0.00075);
    scene.add(this.land, impostors, this.#sun, this.#sun.target, new THREE.HemisphereLight('#cfe2ff', '#7a8050', 1.9));

    this.controls = new Controls(this.canvas, {
      position: [20, 52, 135],
      target: [0, 12, 0],
      ground: { heightAt },
      clearance: 2,
      minDistance: 4,
      maxDistance: 2500,
      area: [-REACH, -REACH, REACH, REACH],
      // The letters choose tools.
      keys: null,
    });
    this.controls.addEventListener('input', () => this.redraw());
    impostors.birnam.addEventListener('assetload', () => this.redraw());
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
  }

  /**
   * After a lost device. The scene, the assets and the ids all stay.
   * @param {Task} task
   */
  async replaceRenderer(task) {
    // Without a GPU, three would turn to WebGL.
    await requireWebgpu();
    await this.renderer.dispose();
    this.renderer = rendererFor(this.canvas);
    await this.impostors.setRenderer(this.renderer, task);
    this.redraw();
  }

  /**
   * Gives the left button and one finger to the camera, or leaves them to a tool.
   * @param {boolean} orbits
   */
  setLeftOrbits(orbits) {
    this.controls.buttons = { left: orbits ? 'turn' : null, middle: 'pan', right: 'turn' };
  }

  /**
   * From -1 to 1, with y up.
   * @param {MouseEvent} event
   */
  pointerOf({ offsetX, offsetY }) {
    const { clientWidth, clientHeight } = this.canvas;
    return new THREE.Vector2((2 * offsetX) / clientWidth - 1, 1 - (2 * offsetY) / clientHeight);
  }

  /** @param {MouseEvent} event */
  groundUnder(event) {
    const raycaster = new THREE.Raycaster();
    // There may have been no frame since the camera moved, as while the GPU is away.
    this.#placeCamera();
    raycaster.setFromCamera(this.pointerOf(event), this.camera);
    return groundHit(raycaster.ray);
  }

  /** Asks for a frame. A slow GPU skips some, so that it does not fall behind the pointer. */
  redraw() {
    if (this.#pending) return;
    this.#pending = true;
    requestAnimationFrame(() => {
      const { birnam } = this.impostors;
      this.#pending = false;
      if (birnam.state !== 'ready') return;
      if (!this.#pacer.open) return this.redraw();
      this.#draw();
      this.#pacer.track(birnam.device.queue.onSubmittedWorkDone());
    });
  }

  #draw() {
    const { renderer, camera } = this;
    const { clientWidth, clientHeight } = this.canvas;
    if (!renderer.getSize(new THREE.Vector2()).equals(new THREE.Vector2(clientWidth, clientHeight))) {
      renderer.setSize(clientWidth, clientHeight, false);
    }
    this.#placeCamera();
    this.#fitShadow();
    renderer.render(this.scene, camera);
  }

  #placeCamera() {
    const { camera, canvas } = this;
    camera.aspect = canvas.clientWidth / canvas.clientHeight;
    camera.updateProjectionMatrix();
    const { position, target } = this.controls.pose;
    camera.position.set(...position);
    camera.lookAt(...target);
    camera.updateMatrixWorld();
  }

  /** The shadow map covers what is being looked at. It moves and grows in steps, so that shadows do not crawl. */
  #fitShadow() {
    const { shadow, target, position, quaternion } = this.#sun;
    const focus = new THREE.Vector3(...this.controls.pose.target);
    const reach = 1.5 ** Math.ceil(Math.log(Math.max(2 * focus.distanceTo(this.camera.position), 80)) / Math.log(1.5));
    const texel = (2 * reach) / QUALITY.shadowTexels;
    quaternion.setFromRotationMatrix(new THREE.Matrix4().lookAt(TO_SUN, new THREE.Vector3(), this.#sun.up));
    target.position.copy(focus).applyQuaternion(quaternion.clone().invert());
    target.position.divideScalar(texel).round().multiplyScalar(texel).applyQuaternion(quaternion);
    position.copy(target.position).addScaledVector(TO_SUN, 2 * reach);
    Object.assign(shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, far: 4 * reach });
    shadow.camera.updateProjectionMatrix();
    shadow.bias = -texel / shadow.camera.far;
    for (const object of [this.#sun, target]) object.updateMatrixWorld();
  }
}
