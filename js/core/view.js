import { boolean, fields, finite, json, nothingElse, numbers, wholeNumbers } from './arguments.js';
import { readHit } from './cover.js';
import { badArgument, BirnamError } from './error.js';

/** @import { GpuCore } from './gpu-core.js' */
/** @import { Hit } from './placing-types.js' */
/** @import { Camera, Layer, LayerOptions, SnapshotOptions, Stats, Target } from './types.js' */

/** Without a canvas or a target, a frame has the size that a new canvas would. */
const OFF_SCREEN = [300, 150];

/** The names of each kind of layer's textures, in the engine's order. */
const LAYER_TEXTURES = {
  color: ['depth', 'color', 'shadowOffset'],
  surface: ['depth', 'albedo', 'normal', 'material', 'emission', 'translucency', 'edge', 'sway'],
  gbuffer: ['first', 'second'],
  depth: ['depth'],
};

/** A camera with its own textures and history. */
export class View {
  #core;
  /** @type {number | undefined} */
  #number;
  /** @type {{ device: GPUDevice, color: GPUTexture } | undefined} */
  #offScreen;
  #hasWarned = false;

  /**
   * @internal
   * @param {GpuCore} core
   * @param {number} number
   */
  constructor(core, number) {
    this.#core = core;
    this.#number = number;
  }

  get #live() {
    const { engine } = this.#core;
    if (this.#number === undefined) throw new BirnamError('disposed', 'The view has been disposed. Create another.');
    return { engine, view: this.#number };
  }

  /** @param {Camera} camera */
  setCamera(camera) {
    const { engine, view } = this.#live;
    const given = fields('camera', camera);
    if ('view' in given) {
      const { view: matrix, projection, ...rest } = given;
      nothingElse(rest, 'view and projection');
      engine.setMatrices(view, numbers('view', matrix), numbers('projection', projection));
    } else {
      const { position, target, up = [0, 1, 0], fovY, ...rest } = given;
      nothingElse(rest, 'position, target, up and fovY, or else view and projection');
      engine.setLook(
        view,
        numbers('position', position),
        numbers('target', target),
        numbers('up', up),
        finite('fovY', fovY),
      );
    }
  }

  /**
   * Draws to the canvas, or over what a target already holds. Submits before it returns.
   * While the device is lost it does nothing.
   * @param {Target} [target]
   */
  render(target) {
    const { engine, view } = this.#live;
    const { canvas, link } = this.#core;
    if (link.lost) return;
    if (target !== undefined) {
      const { color, depth, viewport, ...rest } = fields('target', target);
      nothingElse(rest, 'color, depth and viewport');
      const box = viewport === undefined ? undefined : wholeNumbers('viewport', viewport);
      engine.render(view, texture('color', color), texture('depth', depth), box);
    } else if (canvas) {
      const color = canvas.texture(link.device);
      if (color) engine.render(view, color);
    } else {
      if (this.#offScreen?.device !== link.device) {
        const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_DST;
        const color = link.device.createTexture({ size: OFF_SCREEN, format: 'rgba8unorm', usage });
        this.#offScreen = { device: link.device, color };
      }
      engine.render(view, this.#offScreen.color);
    }
    if (target === undefined || target.color) this.#afterFrame();
  }

  /**
   * Draws into the view's own textures, for a host to composite or light. They stay the same objects until resized.
   * @param {LayerOptions} options
   * @returns {Layer}
   */
  renderLayer(options) {
    const { engine, view } = this.#live;
    const { repeat = false, ...rest } = fields('options', options);
    boolean('repeat', repeat);
    const textures = engine.renderLayer(view, picture(rest), repeat);
    const names = LAYER_TEXTURES[rest.output ?? 'color'];
    if (rest.output !== 'depth') this.#afterFrame();
    return /** @type {any} */ (Object.fromEntries(names.map((name, index) => [name, textures[index]])));
  }

  #afterFrame() {
    const { engine, view } = this.#live;
    this.#core.afterFrame.forEach((follow) => follow(view));
    if (this.#hasWarned || !engine.lacksMeshes(view)) return;
    this.#hasWarned = true;
    console.warn('Birnam: near meshes do not fit `maxGpuBytes`, so impostors are drawn instead. Raise it to get them.');
  }

  /**
   * The frame as a user sees it once settled: sRGB, with straight alpha that is coverage. Changes no view.
   * It waits for the fine mips and meshes that it needs.
   * @param {SnapshotOptions} options
   * @returns {Promise<ImageData>}
   */
  async snapshot(options) {
    const { engine, view } = this.#live;
    const [text, { width, height }] = [picture(options), options];
    const take = async () => {
      const planned = engine.planSnapshot(view, text);
      try {
        // With nothing to wait for, it is drawn within this call. A detail that fails has been reported.
        const loading = this.#core.residency.load();
        if (loading) await loading;
        return engine.snapshot(planned);
      } finally {
        planned.free();
      }
    };
    const rgba = await this.#core.run({}, take);
    return new ImageData(new Uint8ClampedArray(rgba.buffer), width, height);
  }

  /**
   * The instance that shows at a point of the last frame. It sees through the gaps between leaves.
   * @param {number} x From 0 at the left to 1.
   * @param {number} y From 0 at the top to 1.
   * @param {{ ground?: boolean }} [options] With `ground`, the terrain counts too.
   * @returns {Promise<Hit | null>}
   */
  async pick(x, y, options = {}) {
    const { ground = false, ...rest } = fields('options', options);
    nothingElse(rest, 'ground');
    boolean('ground', ground);
    const { engine, view } = this.#live;
    const hit = readHit(this.#core, await this.#core.run({}, () => engine.pick(view, finite('x', x), finite('y', y))));
    return hit?.ground && !ground ? null : hit;
  }

  /**
   * The scene's totals, and the counts and timings of this view's last frame. Later frames do not wait for it.
   * @returns {Promise<Stats>}
   */
  async stats() {
    const { engine, view } = this.#live;
    return JSON.parse(await this.#core.run({}, () => engine.stats(view)));
  }

  /** Frees its textures. */
  dispose() {
    this.#offScreen?.color.destroy();
    if (this.#number !== undefined && this.#core.state !== 'disposed') this.#core.engine.disposeView(this.#number);
    this.#number = undefined;
  }
}

/**
 * @param {string} name
 * @param {GPUTexture | undefined} value
 */
export function texture(name, value) {
  if (value !== undefined && !(value instanceof GPUTexture))
    throw badArgument(name, 'must be a GPUTexture, not a view of one');
  return value;
}

/** @param {LayerOptions | SnapshotOptions} options */
function picture(options) {
  const { width, height, output = 'color', ...rest } = fields('options', options);
  return json('options', { width: finite('width', width), height: finite('height', height), output, ...rest });
}
