// The WebGL 2 back end. A host gives it a context, and then for each pass a camera, and either lights or a way to draw.

import { fields, nothingElse } from '../core/arguments.js';
import { badArgument } from '../core/error.js';
import { checkMaxAssetBytes } from '../core/residency.js';
import { runTask } from '../core/task.js';
import { splitCamera } from '../hosts/bridge/camera.js';
import { Reporter } from '../hosts/bridge/report.js';
import { compileWebgl, starter } from '../module.js';
import init, { Engine, setErrorClass } from '../wasm/birnam_webgl.js';
import { abortable } from '../workers.js';
import { Device } from './device.js';
import { WebGLCore, WebGLForest } from './forest.js';
import { NO_HOOKS, PREPASSES, PROGRAMS, Programs } from './programs.js';
import { borrowState } from './state.js';

/** @import { Vec3 } from '../core/types.js' */
/** @import { Struck } from '../core/placing-types.js' */
/** @import { HostCamera } from '../hosts/bridge/camera.js' */
/** @import { Drawable, Frame, Lights, Pass, WebGLOptions } from './types.js' */

const MAX_CLIPPING_PLANES = 8;
/** With no frame for this long, a host is taken to draw on demand, and is asked to finish the far field. */
const IDLE_MS = 50;

const start = starter(compileWebgl, init, setErrorClass);

export class ContextRenderer {
  /** Loads, scatters and edits. @readonly */
  birnam;
  core;
  reporter = new Reporter();
  /** @type {Device | undefined} Absent while the context is lost. */
  device;
  /** @type {(id: number, drawable?: Drawable) => void} Told of each drawable that is created or deleted. */
  onDrawable = () => {};
  /** Set these two before `setContext`. */
  hooks = NO_HOOKS;
  /** @type {Device['unpacking'] | undefined} */
  unpacking;
  /** False if the last colour pass left some of a cover for the next to plant. */
  settled = true;
  /** False if its far field was reprojected from elsewhere, or was being replaced. */
  exact = true;
  /** @type {import('./far-field.js').FarField | undefined} It draws a frame's windows, once it has been fetched. */
  farField;
  #wantsFarField = false;
  /** @type {number[]} The camera of each pass that the running script has drawn. */
  #cameras = [];
  /** @type {Record<string, ReturnType<typeof setTimeout> | undefined>} Those that will send `needsframe`. */
  #timers = {};
  #engine;
  /** @type {Programs | undefined} */
  #programs;
  #listening = new AbortController();

  /**
   * It has no context until `setContext`.
   * @param {WebGLOptions} [options]
   */
  static async create(options = {}) {
    const { maxGpuBytes = Infinity, maxAssetBytes, signal, onProgress, ...rest } = fields('options', options);
    nothingElse(rest, 'maxGpuBytes, maxAssetBytes, signal and onProgress');
    checkMaxAssetBytes(maxAssetBytes);
    if (!(typeof maxGpuBytes === 'number' && maxGpuBytes > 0))
      throw badArgument('maxGpuBytes', 'must be a number above 0');
    await runTask(new AbortController().signal, { signal, onProgress }, (task) =>
      abortable(start(task.onProgress), task.signal),
    );
    return new ContextRenderer(new Engine(maxGpuBytes), maxAssetBytes);
  }

  /**
   * @param {Engine} engine
   * @param {number} [maxAssetBytes]
   */
  constructor(engine, maxAssetBytes) {
    this.#engine = engine;
    this.core = new WebGLCore(engine, () => !this.device, maxAssetBytes);
    this.birnam = new WebGLForest(this.core);
    this.core.lifetime.addEventListener('abort', () => {
      this.#listening.abort();
      this.#attach();
    });
  }

  /**
   * Moves to a context, and follows it through loss and restoration. The host must allow that with `preventDefault`.
   * @param {WebGL2RenderingContext} gl
   */
  setContext(gl) {
    this.core.lifetime.throwIfAborted();
    const follow = () => {
      const { state } = this.core;
      try {
        this.#attach(gl.isContextLost() ? undefined : gl);
      } finally {
        if (state !== this.core.state) this.core.onChange();
      }
    };
    this.#listening.abort();
    const { signal } = (this.#listening = new AbortController());
    for (const event of ['webglcontextlost', 'webglcontextrestored'])
      gl.canvas.addEventListener(event, () => this.guarded(follow), { signal });
    follow();
  }

  /** Links the programs that `draw` uses, so that its first call does not. */
  async compile() {
    await this.#programs?.compile('color', [...PROGRAMS, ...PREPASSES]);
  }

  /**
   * Draws into the bound framebuffer and viewport, which need a depth buffer. It does not restore the context's state.
   * @param {HostCamera} camera
   * @param {Lights} lights
   * @param {{ multisampled?: boolean, encodeSrgb?: boolean }} [target] By default it is the canvas.
   */
  draw(camera, { sunDirection, sunColor, ambient }, target = {}) {
    const gl = this.device?.gl;
    if (!gl) return;
    const { multisampled = gl.getContextAttributes()?.antialias, encodeSrgb = true } = target;
    // A program skips an array that it has already been given, and the host may reuse these.
    const lights = {
      lights_sun_direction: [...sunDirection],
      lights_sun_color: [...sunColor],
      lights_ambient: [...ambient],
    };
    this.guarded(() => {
      const programs = this.#programs;
      if (!programs) return;
      gl.depthFunc(camera.depthRange === '1..0' ? gl.GEQUAL : gl.LEQUAL);
      this.hooks.beforeDraw?.(programs);
      const frame = this.frame(camera, this.viewportSize(), multisampled ? 'multisampled' : 'color');
      if (!frame) return;
      if (frame.windows.length > 0) this.farField?.draw(frame);
      const uniforms = Object({ ...lights, lights_encodes: Number(encodeSrgb) });
      const draw = (/** @type {Frame} */ part) => programs.draw(part, 'color', uniforms);
      if (this.hooks.draw) this.hooks.draw(frame, draw);
      else draw(frame);
    });
  }

  /** @returns {number[]} The width and the height. */
  viewportSize() {
    const gl = this.device?.gl;
    return Array.from(gl?.getParameter(gl.VIEWPORT) ?? [0, 0, 0, 0]).slice(2);
  }

  /**
   * Uploads what has changed, and lists a pass's draws for a host that runs them itself.
   * @param {HostCamera} camera
   * @param {number[]} size
   * @param {Pass} pass
   * @param {import('./types.js').PassOptions} [options]
   * @returns {Frame | undefined}
   */
  frame(camera, [width, height], pass, { cameraId = 0, allowsPrepass = true, keepsFarField = true } = {}) {
    if (!this.device || !(width >= 1 && height >= 1)) return undefined;
    const { view, projection } = splitCamera(camera);
    const matrices = Float64Array.from(
      [view, projection, camera.view, camera.projection].flatMap((it) => Array.from(it)),
    );
    if (this.#cameras.push(cameraId) === 1) queueMicrotask(() => (this.#cameras = []));
    const options = /** @type {const} */ ([
      cameraId,
      this.#cameras.filter((id) => id === cameraId).length - 1,
      allowsPrepass,
      keepsFarField && Boolean(this.farField),
      this.hooks.minPixels,
    ]);
    /** @type {Frame} */
    const frame = JSON.parse(this.#engine.frame(matrices, width, height, JSON.stringify(pass), ...options));
    if (pass === 'color' || pass === 'multisampled') {
      [this.settled, this.exact] = [frame.settled, frame.exact];
      if (frame.wantsFarField && keepsFarField) this.#fetchFarField();
      this.core.afterFrame.forEach((follow) => follow(cameraId));
    }
    if (!frame.settled && pass !== 'pick') this.#askForFrame('cover', 0);
    if (frame.far) this.#timers.far = void clearTimeout(this.#timers.far);
    if (!frame.exact) this.#askForFrame('far', IDLE_MS);
    return frame;
  }

  /**
   * For a host whose hooks place instances, when those in a box have moved. Without a box, any may have changed a little.
   * @param {number[]} [box] Its least x, y and z, and then its greatest.
   */
  invalidate(box = []) {
    this.#engine.invalidate(Float64Array.from(box));
  }

  /**
   * Later frames leave out what this terrain hides.
   * @param {import('./types.js').TerrainFan} [fan]
   */
  setOccludingTerrain(fan) {
    const { eye = [], ahead = [], halfWidth = 0, distances = new Float32Array(), heights = distances } = fan ?? {};
    this.#engine.setOccludingTerrain(Float64Array.of(...eye, ...ahead, halfWidth), distances, heights);
  }

  /** @type {(cause: string, delayMs: number) => void} A listener may draw, so it must not run within the host's frame. */
  #askForFrame(cause, delayMs) {
    this.#timers[cause] ??= setTimeout(() => {
      this.#timers[cause] = undefined;
      this.core.dispatch(new Event('needsframe'));
    }, delayMs);
  }

  /** Frames go without it meanwhile, or if it fails. */
  #fetchFarField() {
    const [device, programs] = [this.device, this.#programs];
    if (this.#wantsFarField || !device || !programs) return;
    this.#wantsFarField = true;
    import('./far-field.js')
      .then(({ FarField }) => (device === this.device ? FarField.create(device, programs) : undefined))
      .then((farField) => device === this.device && (this.farField = farField))
      .catch((error) => this.reporter.warn(`The far-field cache did not load, so frames are slower. ${error}`));
  }

  /**
   * A failure is reported once and not thrown, since that would leave the host in the middle of a frame.
   * @param {() => void} work
   */
  guarded(work) {
    try {
      work();
    } catch (error) {
      this.reporter.fail(error);
    }
  }

  /**
   * The instance at a point of a camera's picture. It leaves the context's state as it finds it.
   * @param {HostCamera} camera
   * @param {number[]} size The picture's, in pixels.
   * @param {{ x: number, y: number }} pointer From -1 to 1, with y up.
   * @param {number[][]} [clippingPlanes] Whatever is on the negative side of one is skipped.
   * @returns {Promise<(Struck & { position: Vec3, base: Vec3 }) | null>}
   */
  async pick(camera, [width, height], { x, y }, clippingPlanes = []) {
    const [programs, gl] = [this.#programs, this.device?.gl];
    if (!programs || !gl || Math.abs(x) > 1 || Math.abs(y) > 1) return null;
    const isCurrent = () => (this.core.lifetime.throwIfAborted(), programs === this.#programs && !gl.isContextLost());
    await programs.compile('pick', ['cards', 'solids', 'splats', 'meshes']);
    if (!isCurrent()) return null;
    // A camera that shows only that pixel.
    const { view, projection: whole } = splitCamera(camera);
    const crop = [
      (/** @type {number} */ i) => width * (whole[i] - x * whole[i + 3]),
      (/** @type {number} */ i) => height * (whole[i] - y * whole[i + 2]),
    ];
    const projection = whole.map((value, i) => crop[i % 4]?.(i) ?? value);
    const [result, words] = [gl.createBuffer(), new Uint32Array(4)];
    const draw = () => this.#drawPick(gl, { view, projection, depthRange: '1..0' }, clippingPlanes, result);
    try {
      const revision = this.#engine.revision();
      let eye = draw();
      await gpuIdle(gl);
      if (!isCurrent()) return null;
      // An edit meanwhile may have moved instances between slots. Reading then waits for the second draw.
      if (this.#engine.revision() !== revision) eye = draw();
      const bound = gl.getParameter(gl.PIXEL_PACK_BUFFER_BINDING);
      gl.bindBuffer(gl.PIXEL_PACK_BUFFER, result);
      gl.getBufferSubData(gl.PIXEL_PACK_BUFFER, 0, words);
      gl.bindBuffer(gl.PIXEL_PACK_BUFFER, bound);
      if (words[3] === 0) return null;
      const [found, point] = [this.#engine.instanceAt(words[3] - 1), new Float32Array(words.buffer)];
      const [x, y, z, id, asset, ...cell] = found;
      /** @type {{ position: Vec3, base: Vec3 }} */
      const place = { position: [eye[0] + point[0], eye[1] + point[1], eye[2] + point[2]], base: [x, y, z] };
      if (asset === undefined) return id === undefined ? null : { id, ...place };
      return { cover: Object(this.core.covers.get(id)), cell: Object(cell), asset: this.core.asset(asset), ...place };
    } finally {
      gl.deleteBuffer(result);
    }
  }

  /**
   * Draws one pixel, copies it into `result`, and returns the eye's position.
   * @param {WebGL2RenderingContext} gl
   * @param {HostCamera} camera
   * @param {number[][]} clippingPlanes
   * @param {WebGLBuffer} result
   */
  #drawPick(gl, camera, clippingPlanes, result) {
    const frame = /** @type {Frame} */ (this.frame(camera, [1, 1], 'pick'));
    const eye = /** @type {number[]} */ (frame.camera.eye);
    const planes = Array.from({ length: MAX_CLIPPING_PLANES }, (_, i) => {
      const [a, b, c, d] = clippingPlanes[i] ?? [0, 0, 0, 0];
      return [a, b, c, d + a * eye[0] + b * eye[1] + c * eye[2]];
    });
    const [restore, framebuffer] = [borrowState(gl), gl.createFramebuffer()];
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    const attachments = [
      [gl.COLOR_ATTACHMENT0, gl.RGBA32UI],
      [gl.DEPTH_ATTACHMENT, gl.DEPTH_COMPONENT32F],
    ].map(([attachment, format]) => {
      const buffer = gl.createRenderbuffer();
      gl.bindRenderbuffer(gl.RENDERBUFFER, buffer);
      gl.renderbufferStorage(gl.RENDERBUFFER, format, 1, 1);
      gl.framebufferRenderbuffer(gl.FRAMEBUFFER, attachment, gl.RENDERBUFFER, buffer);
      return buffer;
    });
    try {
      gl.viewport(0, 0, 1, 1);
      gl.clearBufferfv(gl.DEPTH, 0, [0]);
      gl.depthFunc(gl.GEQUAL);
      this.#programs?.draw(frame, 'pick', { clipping_planes: planes.flat() });
      gl.bindBuffer(gl.PIXEL_PACK_BUFFER, result);
      gl.bufferData(gl.PIXEL_PACK_BUFFER, 16, gl.STREAM_READ);
      gl.readPixels(0, 0, 1, 1, gl.RGBA_INTEGER, gl.UNSIGNED_INT, 0);
      return eye;
    } finally {
      restore();
      gl.deleteFramebuffer(framebuffer);
      attachments.forEach((buffer) => gl.deleteRenderbuffer(buffer));
    }
  }

  /** @param {WebGL2RenderingContext} [gl] */
  #attach(gl) {
    this.#engine.setContext(undefined);
    this.#programs?.dispose();
    this.device = this.#programs = this.farField = undefined;
    this.#wantsFarField = false;
    if (!gl) return;
    const device = new Device(gl, this.unpacking);
    device.listeners.add((id, drawable) => this.onDrawable(id, drawable));
    [this.device, this.#programs] = [device, new Programs(device, this.hooks)];
    try {
      this.#engine.setContext(device);
    } catch (error) {
      this.device = this.#programs = undefined;
      throw error;
    }
    if (device.compression === 'none')
      this.reporter.warn(
        'This WebGL context has neither BC7 nor ASTC, so atlases take four times the memory. Bake with fewer `views` or a smaller `tileSize` for such devices.',
      );
  }
}

/** @param {WebGL2RenderingContext} gl */
async function gpuIdle(gl) {
  const fence = /** @type {WebGLSync} */ (gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0));
  gl.flush();
  while (fence && gl.clientWaitSync(fence, 0, 0) === gl.TIMEOUT_EXPIRED)
    await new Promise((resolve) => setTimeout(resolve, 4));
  gl.deleteSync(fence);
}
