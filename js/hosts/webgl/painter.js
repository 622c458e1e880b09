// Keeps a context up to date with the engine, and sets up each batch for the camera that is about to draw it.

import { Matrix4, Vector3, Vector4 } from 'three';
import { splitCamera } from '../bridge/camera.js';
import { Reporter } from '../bridge/report.js';
import { hostCamera } from '../three/camera.js';
import { Drawing } from '../../wasm/birnam_webgl.js';
import { Textures, textureUniforms } from './textures.js';

/** @import { Camera, Object3D, WebGLRenderer } from 'three' */
/** @import { Engine } from '../../wasm/birnam_webgl.js' */
/** @import { Batch } from './batches.js' */

const VIEWPORT = 0x0ba2;

export class Painter {
  #engine;
  #textures = textureUniforms();
  /** @type {{ textures: Textures, drawing: Drawing } | undefined} Absent while the context is lost. */
  #context;
  /** What the list in the context was made for. */
  #listed = { frame: NaN, view: new Matrix4(), projection: new Matrix4(), viewport: new Vector4(), casting: false };
  #view = new Matrix4();
  #viewport = new Vector4();
  /** @type {Map<string, Float64Array>} The first entry and the count of each. */
  #runs = new Map();
  reporter = new Reporter();
  /** @type {WeakMap<Camera, { matrixWorld: Matrix4, projection: Matrix4, viewport: Vector4 }>} Its last frame. */
  shown = new WeakMap();
  drawn = { meshes: 0, cards: 0, splats: 0 };
  uniforms = {
    ...this.#textures,
    birnamEye: { value: new Vector3() },
    birnamForward: { value: new Vector3() },
    birnamSight: { value: new Vector3() },
    birnamWind: { value: new Vector3() },
    birnamPixel: { value: new Vector4() },
    birnamMeshes: { value: [0, 0] },
    birnamMultisampled: { value: 0 },
    birnamPicking: { value: 0 },
  };

  /** @param {Engine} engine */
  constructor(engine) {
    this.#engine = engine;
  }

  get lost() {
    return !this.#context;
  }

  get gpuBytes() {
    return this.#context?.textures.bytes ?? 0;
  }

  /** @param {WebGLRenderer} renderer */
  attach(renderer) {
    this.detach();
    const textures = new Textures(renderer, this.#textures);
    this.#context = { textures, drawing: new Drawing(this.#engine, textures) };
    this.#listed.frame = NaN;
  }

  detach() {
    this.#context?.textures.dispose();
    this.#context?.drawing.free();
    this.#context = undefined;
  }

  upload() {
    this.#context?.drawing.upload();
  }

  /**
   * It never throws, since that would leave three.js in the middle of a frame: a failure is logged once.
   * @param {Batch} batch
   * @param {WebGLRenderer} renderer
   * @param {Camera} camera
   * @param {boolean} casting
   */
  setUp(batch, renderer, camera, casting) {
    const [listed, { frame }] = [this.#listed, renderer.info.render];
    const view = this.#view.multiplyMatrices(camera.matrixWorldInverse, batch.matrixWorld);
    const viewport = renderer.getCurrentViewport(this.#viewport);
    // Until something sets three's viewport, it reads as 0 × 0, and the context draws to the whole canvas.
    if (viewport.z === 0 && viewport.w === 0) viewport.fromArray(renderer.getContext().getParameter(VIEWPORT));
    const sameCamera = view.equals(listed.view) && camera.projectionMatrix.equals(listed.projection);
    if (!sameCamera || frame !== listed.frame || casting !== listed.casting || !viewport.equals(listed.viewport)) {
      const projection = camera.projectionMatrix.clone();
      this.#listed = { frame, casting, projection, view: view.clone(), viewport: viewport.clone() };
      this.#runs.clear();
      try {
        this.#list(renderer, camera);
      } catch (error) {
        this.reporter.fail(error);
      }
    }
    const [first, count] = this.#runs.get(batch.run) ?? [0, 0];
    batch.first.value = first;
    Object.assign(batch.geometry, { instanceCount: count });
  }

  /**
   * @param {WebGLRenderer} renderer
   * @param {Camera} camera
   */
  #list(renderer, camera) {
    const [{ view, projection, viewport, casting }, { uniforms }] = [this.#listed, this];
    if (!this.#context || viewport.z < 1 || viewport.w < 1) return;
    const split = splitCamera({ ...hostCamera(camera, view), view: view.elements });
    const [matrix, lens] = [split.view, split.projection].map((elements) => Float64Array.from(elements));
    const numbers = this.#context.drawing.list(matrix, lens, viewport.z, viewport.w, casting);
    uniforms.birnamEye.value.fromArray(numbers, 0);
    uniforms.birnamForward.value.fromArray(numbers, 3);
    uniforms.birnamSight.value.set(0, 0, -view.getMaxScaleOnAxis());
    uniforms.birnamWind.value.fromArray(numbers, 6);
    uniforms.birnamPixel.value.set(numbers[9], numbers[10], viewport.z, viewport.w);
    uniforms.birnamMeshes.value = [numbers[11], numbers[12]];
    const samples = renderer.getRenderTarget()?.samples ?? renderer.getContextAttributes()?.antialias;
    uniforms.birnamMultisampled.value = samples ? 1 : 0;
    this.#runs.set('cards', numbers.subarray(16, 18)).set('splats', numbers.subarray(18, 20));
    for (let at = 20; at < numbers.length; at += 4)
      this.#runs.set(`${numbers[at]}.${numbers[at + 1]}`, numbers.subarray(at + 2, at + 4));
    if (casting || uniforms.birnamPicking.value > 0) return;
    this.drawn = { meshes: numbers[13], cards: numbers[14], splats: numbers[15] };
    this.shown.set(camera, { matrixWorld: camera.matrixWorld.clone(), projection, viewport });
  }
}
