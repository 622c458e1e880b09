// A Birnam that draws the benchmark's forest into an off-screen texture.

import { Birnam } from 'birnam';
import { betweenPassesMs, copiesFor, EvenClock, measureK, totalMs } from './even.js';
import { readPicture } from './pictures.js';
import { cameraAt, SPACING_M, SPECIES, TOWARDS_SUN, treeScales } from './scene.js';
import { leadIn, mean, pathOf, percentile, timedPath, timeQueued } from './timing.js';

/** @import { Asset, Model } from 'birnam' */
/** @import { Run } from './run.js' */
/** @import { Viewpoint } from './scene.js' */

/** The wind runs as on a display of 60 frames a second. It stops for a still camera. */
const FRAME_SECONDS = 1 / 60;
/** Half of so many frames lead up to a picture, so that its meshes have a history. */
const SETTLING_FRAMES = 24;

/** @typedef {Awaited<ReturnType<Stage['time']>>} StageTiming */

export class Stage {
  #options;
  #color;
  #copies;
  #clock;

  /**
   * Lends a new stage to some work, and frees it afterwards.
   * @template T
   * @param {Run} run
   * @param {(stage: Stage) => Promise<T>} work
   * @param {object} [creation] Options of `Birnam.create`.
   */
  static async lend(run, work, creation) {
    const birnam = await Birnam.create(creation);
    try {
      return await work(await Stage.on(run, birnam));
    } finally {
      birnam.dispose();
    }
  }

  /**
   * @param {Run} run
   * @param {Birnam} birnam
   */
  static async on(run, birnam) {
    run.watch('Birnam', birnam.device);
    const { device } = birnam;
    run.results.k ??= await measureK(device);
    const clock = device.features.has('timestamp-query') ? new EvenClock(device) : undefined;
    const source = run.options.model;
    const model = await (source ? birnam.loadModel(source) : birnam.growTree(SPECIES));
    return new Stage(birnam, model, run.options, copiesFor(run.results.k), clock);
  }

  /**
   * @param {Birnam} birnam
   * @param {Model} model
   * @param {Run['options']} options
   * @param {number} copies
   * @param {EvenClock} [clock]
   */
  constructor(birnam, model, options, copies, clock) {
    this.#copies = copies;
    this.#clock = clock;
    this.birnam = birnam;
    this.model = model;
    this.device = birnam.device;
    this.#options = options;
    this.#color = this.device.createTexture({
      size: [options.width, options.height],
      format: 'rgba8unorm',
      // As Birnam configures a canvas, and readable.
      usage: GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_DST | GPUTextureUsage.COPY_SRC,
    });
    birnam.configure({ representation: 'impostor' });
    birnam.setEnvironment({ sunDirection: TOWARDS_SUN });
  }

  bake() {
    return this.birnam.bake(this.model, this.#options.bake);
  }

  /**
   * @param {Asset} asset
   * @param {number} count
   */
  plant(asset, count) {
    return this.birnam.scatter({ assets: [asset], count, spacing: SPACING_M, scale: treeScales(this.model.bounds) });
  }

  /**
   * @param {Viewpoint} view
   * @param {number} frame
   */
  draw(view, frame) {
    // Frames that are skipped would look fast.
    if (this.birnam.state !== 'ready' || this.birnam.device !== this.device) throw new Error('The device was lost.');
    this.birnam.setTime(view.path === 'still' ? 0 : frame * FRAME_SECONDS);
    this.birnam.setCamera(cameraAt(view, frame));
    this.birnam.render({ color: this.#color });
  }

  picture() {
    return readPicture(this.device, this.#color, { opaque: false });
  }

  /**
   * Times a run along a view's path, and leaves the last frame at the viewpoint itself.
   * `frameMs` is in even time. Without timestamp queries it is plain time, and no frame is timed by itself.
   * @param {Viewpoint} view
   */
  async time(view) {
    const { frameMs: plainMs, cpuMs } = await timeQueued(this, view, this.#options.frames);
    const even = this.#clock && (await this.#timeEach(this.#clock, view, plainMs));
    for (const frame of pathOf(Math.min(this.#options.frames, SETTLING_FRAMES)).filter((frame) => frame <= 0))
      this.draw(view, frame);
    return { frameMs: plainMs, plainMs, cpuMs, ...even, drawn: (await this.birnam.stats()).drawn };
  }

  /**
   * @param {Run} run
   * @param {Viewpoint[]} views
   * @param {(name: string, image: ImageData) => unknown} [onPicture]
   */
  async timeAll(run, views, onPicture) {
    /** @type {import('./forest.js').Timings} */
    const timings = {};
    for (const view of views) {
      const timing = await this.time(view);
      const { image, coverage } = await this.picture();
      await onPicture?.(view.name, image);
      timings[view.name] = { ...timing, coverage };
      run.step(`${view.name}: ${timing.frameMs.toFixed(2)} ms a frame`);
    }
    return timings;
  }

  /**
   * @param {EvenClock} clock
   * @param {Viewpoint} view
   * @param {number} plainMs
   */
  async #timeEach(clock, view, plainMs) {
    const path = timedPath(view, this.#options.frames);
    const [first, ...untimed] = leadIn(path);
    /** @param {number} copies */
    const walk = async (copies) => {
      // The cut comes from the opposite view, in the middle of an animation.
      for (const frame of [first - 3, first - 2, first - 1])
        this.draw({ ...view, gaze: [-view.gaze[0], view.gaze[1], -view.gaze[2]] }, frame);
      const frames = [await clock.time(copies, () => this.draw(view, first))];
      for (const frame of untimed) this.draw(view, frame);
      for (const frame of path) frames.push(await clock.time(copies, () => this.draw(view, frame)));
      return frames;
    };
    const once = await walk(1);
    const [cut, ...frames] = this.#copies > 1 ? await walk(this.#copies) : once;
    const betweenMs = betweenPassesMs(plainMs, once.slice(1));
    const totals = frames.map((passes) => totalMs(passes) + betweenMs).sort((a, b) => a - b);
    const names = [...new Set(frames.flatMap(Object.keys))];
    const passes = Object.fromEntries(names.map((name) => [name, mean(frames.map((frame) => frame[name] ?? 0))]));
    return {
      frameMs: this.#copies > 1 ? mean(totals) : plainMs,
      slowMs: percentile(totals, 95),
      cutMs: totalMs(cut) + betweenMs,
      passes: { ...passes, between: betweenMs },
    };
  }
}
