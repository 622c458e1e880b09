// Draws a Birnam in three's WebGLRenderer.

import { REVISION } from 'three';
import { fields } from '../../core/arguments.js';
import { badArgument } from '../../core/error.js';
import { runTask } from '../../core/task.js';
import { compiler, starter } from '../../module.js';
import init, { Engine, Flag, setErrorClass } from '../../wasm/birnam_webgl.js';
import { abortable } from '../../workers.js';
import { requireVersion } from '../bridge/checks.js';
import { Batch, chunkBatches, meshBatches } from './batches.js';
import { WebGLCore, WebGLForest } from './forest.js';
import { Painter } from './painter.js';
import { Picker } from './picker.js';

/** @import { Object3D, WebGLRenderer } from 'three' */
/** @import { Task } from '../../core/types.js' */
/** @typedef {import('../three/impostors.js').Backend<WebGLForest, WebGLRenderer>} Backend */

const OLDEST_THREE = '0.182';

const start = starter(compiler(new URL('../../wasm/birnam_webgl_bg.wasm', import.meta.url)), init, setErrorClass);

export class WebGLBackend {
  birnam;
  hiddenFlag = Flag.Hidden;
  #object;
  #renderer;
  #core;
  #painter;
  #picker = new Picker();
  #listening = new AbortController();

  /**
   * @param {WebGLRenderer} renderer
   * @param {Task} options
   */
  static async start(renderer, options) {
    checkRenderer(renderer);
    await runTask(new AbortController().signal, fields('options', options), ({ signal, onProgress }) =>
      abortable(start(onProgress), signal),
    );
    return { attach: (/** @type {Object3D} */ object) => new WebGLBackend(object, renderer, new Engine()) };
  }

  /**
   * @param {Object3D} object
   * @param {WebGLRenderer} renderer
   * @param {Engine} engine
   */
  constructor(object, renderer, engine) {
    this.#object = object;
    this.#renderer = renderer;
    this.#painter = new Painter(engine);
    this.#core = new WebGLCore(engine, this.#painter, {
      add: (asset) => this.#adopt(meshBatches(engine.partsOf(asset), asset, this.#painter.uniforms)),
      remove: (asset) => this.#batches.forEach((batch) => batch.run.startsWith(`${asset}.`) && batch.dispose()),
    });
    this.birnam = new WebGLForest(this.#core);
    this.#core.lifetime.addEventListener('abort', () => this.#release());
    const [cards, splats] = chunkBatches(this.#painter.uniforms);
    Object.defineProperty(cards, 'boundingBox', { get: () => Object(object).boundingBox });
    this.#adopt([cards, splats]);
    this.#use(renderer);
  }

  /** @type {Backend['setRenderer']} A context that is lost and restored needs no call. */
  async setRenderer(renderer) {
    checkRenderer(renderer);
    this.#core.lifetime.throwIfAborted();
    this.#use(renderer);
  }

  /** @type {Backend['createModel']} */
  async createModel(object, options) {
    return (await this.#core.baker()).modelOf(object, options);
  }

  /** @type {Backend['pick']} */
  async pick(pointer, camera) {
    this.#core.lifetime.throwIfAborted();
    const scene = { renderer: this.#renderer, object: this.#object, painter: this.#painter, engine: this.#core.own };
    return this.#picker.pick(scene, pointer, camera);
  }

  get #batches() {
    return this.#object.children.filter((child) => child instanceof Batch);
  }

  /** @param {Batch[]} batches */
  #adopt(batches) {
    for (const batch of batches) {
      batch.onBeforeRender = (renderer, _, camera) => this.#setUp(batch, renderer, camera, false);
      batch.onBeforeShadow = (renderer, _, __, camera, ___, material) => {
        this.#setUp(batch, renderer, camera, true);
        Object.assign(material, { uniformsNeedUpdate: true });
      };
      this.#object.add(batch);
    }
  }

  /** @type {Painter['setUp']} */
  #setUp = (batch, renderer, camera, casting) => {
    if (renderer === this.#renderer) this.#painter.setUp(batch, renderer, camera, casting);
    else Object.assign(batch.geometry, { instanceCount: 0 });
  };

  /** @param {WebGLRenderer} renderer */
  #use(renderer) {
    const follow = () => {
      const { state } = this.#core;
      if (renderer.getContext().isContextLost()) this.#painter.detach();
      else this.#painter.attach(renderer);
      if (state !== this.#core.state) this.#core.onChange();
    };
    this.#listening.abort();
    [this.#renderer, this.#listening] = [renderer, new AbortController()];
    for (const event of ['webglcontextlost', 'webglcontextrestored'])
      renderer.domElement.addEventListener(event, follow, { signal: this.#listening.signal });
    follow();
  }

  #release() {
    this.#listening.abort();
    this.#painter.detach();
    [this.#picker, ...this.#batches].forEach((part) => part.dispose());
  }
}

/** @param {WebGLRenderer} renderer */
function checkRenderer(renderer) {
  if (!Object(renderer).isWebGLRenderer)
    throw badArgument('renderer', "must be a WebGLRenderer. For a WebGPURenderer, import from 'birnam/three'");
  requireVersion('three.js', `0.${REVISION}`, OLDEST_THREE);
}
