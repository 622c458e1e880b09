// The sky and the ground. Either may come slowly from a worker, and must not then replace one asked for after it.

import { finite, merged, nothingElse, numbers, object, whole } from './arguments.js';
import { readSource } from './sources.js';
import { runJob } from './workers.js';

/** @import { Core } from './core.js' */
/** @import { Source } from './sources.js' */
/** @import { Running } from './task.js' */
/** @import { Environment, Numbers, Terrain } from './types.js' */

export class Surroundings {
  #core;
  #skyCalls = 0;
  #terrainCalls = 0;

  /** @param {Core} core */
  constructor(core) {
    this.#core = core;
  }

  /** @param {Partial<Environment>} options */
  setEnvironment(options) {
    const { engine } = this.#core;
    engine.setEnvironment(merged(engine.environment(), options));
    if (options.sky) this.#skyCalls++;
  }

  /**
   * @param {Source} source
   * @param {Running} task
   */
  async loadSky(source, { signal, onProgress }) {
    const call = ++this.#skyCalls;
    const { files } = await readSource(source, { signal, onProgress: (done) => onProgress(done / 2) });
    const hdr = new Uint8Array(await files[0].blob.arrayBuffer());
    const sky = /** @type {Uint8Array} */ (await runJob('decodeSky', [hdr], { signal }));
    if (call === this.#skyCalls) this.#core.engine.setPanorama(sky);
  }

  /**
   * @param {Terrain | null} terrain
   * @param {Running} task
   */
  async setTerrain(terrain, task) {
    const call = ++this.#terrainCalls;
    const { engine } = this.#core;
    if (terrain === null) return engine.setPlane();
    /** @type {{ seed?: number, size?: number, height?: number, heights?: Numbers }} */
    const { seed, size, height, heights, ...rest } = object('terrain', terrain);
    nothingElse(rest, 'seed, size, height and heights');
    if (heights !== undefined) return engine.setHeights(numbers('heights', heights), finite('size', size));
    if (seed === undefined) return engine.setPlane(finite('height', height));
    const hills = await runJob(
      'growHills',
      [whole('seed', seed), finite('size', size), finite('height', height)],
      task,
    );
    if (call === this.#terrainCalls) engine.setHeights(numbers('heights', hills), finite('size', size));
  }
}
