// A Birnam that draws the benchmark's forest into an off-screen texture.

import { Birnam } from 'birnam';
import { readPicture } from './pictures.js';
import { cameraAt, SPACING_M, SPECIES, TOWARDS_SUN, treeScales } from './scene.js';
import { mean, percentile } from './timing.js';

/** @import { Asset, Model, Stats } from 'birnam' */
/** @import { Run } from './run.js' */
/** @import { Viewpoint } from './scene.js' */

export class Stage {
  #options;
  #color;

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
      run.watch('Birnam', birnam.device);
      const source = run.options.model;
      const model = await (source ? birnam.loadModel(source) : birnam.growTree(SPECIES));
      return await work(new Stage(birnam, model, run.options));
    } finally {
      birnam.dispose();
    }
  }

  /**
   * @param {Birnam} birnam
   * @param {Model} model
   * @param {Run['options']} options
   */
  constructor(birnam, model, options) {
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
    this.birnam.setCamera(cameraAt(view, frame));
    this.birnam.render({ color: this.#color });
  }

  picture() {
    return readPicture(this.device, this.#color, { opaque: false });
  }

  /**
   * Draws frames one at a time, and reads each one's timestamps and counts.
   * @param {Viewpoint} view
   */
  async sample(view) {
    const samples = [];
    for (let frame = 0; frame < this.#options.frames; frame++) {
      const start = performance.now();
      this.draw(view, frame);
      samples.push({ cpuMs: performance.now() - start, ...(await this.birnam.stats()) });
    }
    return samples;
  }
}

/**
 * The passes and the counts are the median frame's. Without timestamp queries there are no GPU times.
 * @param {(Stats & { cpuMs: number })[]} samples
 */
export function summarize(samples) {
  /** @param {Stats} stats */
  const total = (stats) => stats.passes.at(-1)?.milliseconds;
  const sorted = samples.toSorted((a, b) => (total(a) ?? 0) - (total(b) ?? 0));
  const middle = percentile(sorted, 50);
  return {
    gpuMedianMs: total(middle),
    gpu95thMs: total(percentile(sorted, 95)),
    cpuUnqueuedMs: mean(samples.map(({ cpuMs }) => cpuMs)),
    passes: middle.passes,
    drawn: middle.drawn,
  };
}
