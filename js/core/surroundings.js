// The sky and the ground. Either may come slowly from a worker, and must not then replace one that was asked for
// after it and has come. One that fails replaces nothing.

import { boolean, fields, finite, merged, nothingElse, numbers, whole } from './arguments.js';
import { badArgument } from './error.js';
import { hostField, whenAll } from './fields.js';
import { readPicture } from './images.js';
import { readOneFile } from './sources.js';
import { stretch } from './task.js';
import { runJob } from '../workers.js';

/** @import { Core } from './core.js' */
/** @import { Source } from './sources.js' */
/** @import { Running } from './task.js' */
/** @import { Environment, Numbers, RasterTerrain, Terrain } from './types.js' */

/** Calls that set one thing. Of those that succeed, the one that was made last wins. */
class Turns {
  #taken = 0;
  #standing = 0;

  /** Gives a function that makes this call's change, unless a later call has made its own. */
  take() {
    const turn = ++this.#taken;
    return (/** @type {() => void} */ change) => {
      if (turn < this.#standing) return;
      change();
      this.#standing = turn;
    };
  }
}

export class Surroundings {
  #core;
  #sky = new Turns();
  #terrain = new Turns();

  /** @param {Core} core */
  constructor(core) {
    this.#core = core;
  }

  /** @param {Partial<Environment>} options */
  setEnvironment(options) {
    const { engine } = this.#core;
    const change = () => engine.setEnvironment(merged(engine.environment(), options));
    if (options?.sky) this.#sky.take()(change);
    else change();
  }

  /**
   * @param {Source} source
   * @param {Running} task
   */
  async loadSky(source, task) {
    const inTurn = this.#sky.take();
    const file = await readOneFile(source, stretch(task, 0, 0.5));
    const hdr = new Uint8Array(await file.arrayBuffer());
    const sky = /** @type {Uint8Array} */ (await runJob('decodeSky', [hdr], { signal: task.signal }));
    inTurn(() => this.#core.engine.setPanorama(sky));
  }

  /**
   * @param {Terrain | null} terrain
   * @param {Running} task
   */
  async setTerrain(terrain, task) {
    const inTurn = this.#terrain.take();
    const { engine } = this.#core;
    if (terrain === null) return inTurn(() => engine.setPlane());
    if ('ground' in fields('terrain', terrain)) {
      const { ground, color, mirror = false, ...rest } = /** @type {RasterTerrain} */ (terrain);
      nothingElse(rest, 'ground, color and mirror');
      if (typeof ground === 'function') throw badArgument('ground', 'must be a raster or an image, to be drawn');
      boolean('mirror', mirror);
      /** @type {any[]} */
      const parts = [engine.readGround(hostField(this.#core, 'ground', ground, task.signal), mirror, task), {}];
      if (color !== undefined) parts[1] = readPicture(color, { name: 'color', signal: task.signal });
      return whenAll(parts, ([raster, { data, width = 0 }]) => {
        task.signal.throwIfAborted();
        inTurn(() => engine.setGround(raster, data, width));
      });
    }
    /** @type {{ seed?: number, size?: number, height?: number, heights?: Numbers }} */
    const { seed, size, height, heights, ...rest } = /** @type {object} */ (terrain);
    nothingElse(rest, 'seed, size, height and heights');
    if (heights !== undefined) {
      nothingElse({ seed, height }, 'heights and size, for a grid');
      engine.checkHeights(numbers('heights', heights).length);
      return inTurn(() => engine.setHeights(numbers('heights', heights), finite('size', size)));
    }
    if (seed === undefined) {
      nothingElse({ size }, 'height for a plane, or seed, size and height for hills');
      return inTurn(() => engine.setPlane(finite('height', height)));
    }
    const growing = runJob('growHills', [whole('seed', seed), finite('size', size), finite('height', height)], task);
    const hills = await this.#core.withGround(growing, task);
    inTurn(() => engine.setHeights(numbers('heights', hills), finite('size', size)));
  }
}
