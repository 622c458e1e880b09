// Loads the fine mips and meshes that frames need. The engine chooses them; this decides when, and sends the events.

import { badArgument, BirnamError } from './error.js';
import { nextTask } from './task.js';

/** @import { Core } from './core.js' */

/** While frames are drawn, their needs are found this often. */
const PLAN_INTERVAL_MS = 100;
/** How many details are on their way at once. */
const LANES = 4;
/** Unless somebody waits for them, details take the main thread for so long after each frame. */
const SLICE_MS = 3;
/** With no frame for this long, slices follow each other at once. */
const IDLE_MS = 40;
/** The wait after a failure doubles from the first to the last. */
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;

/** @param {unknown} maxAssetBytes */
export function checkMaxAssetBytes(maxAssetBytes) {
  if (maxAssetBytes === undefined || (typeof maxAssetBytes === 'number' && maxAssetBytes > 0)) return;
  throw badArgument('maxAssetBytes', 'must be a number above 0');
}

export class Residency {
  #core;
  #loading = 0;
  #plannedAt = -Infinity;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #planTimer;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retryTimer;
  #retryMs = FIRST_RETRY_MS;
  /** @type {Set<{ resolve: (errors: unknown[]) => void, errors: unknown[] }>} */
  #waiters = new Set();
  /** When the last slice of work began, and when the last that is queued will. */
  #resumedAt = 0;
  #lastTurn = Promise.resolve();
  #frameAt = -Infinity;
  #onFrame = () => {};

  /**
   * @param {Core} core
   * @param {number} [maxAssetBytes]
   */
  constructor(core, maxAssetBytes) {
    this.#core = core;
    core.engine.setResidency(maxAssetBytes, {
      // A browser holds a blob outside the page's heap, and on disk if it must.
      keep(bytes) {
        const blob = new Blob([bytes]);
        return { isLocal: true, read: async () => new Uint8Array(await blob.arrayBuffer()) };
      },
      runJob: (name, bytes, astc) => Object(core.runJob(name, [new Blob([bytes]), astc])),
    });
    core.afterFrame.add(() => {
      this.#frameAt = performance.now();
      this.#onFrame();
      const wait = Math.max(0, this.#plannedAt + PLAN_INTERVAL_MS - this.#frameAt);
      this.#planTimer ??= setTimeout(() => this.#plan(), wait);
    });
    core.lifetime.addEventListener('abort', () => [this.#planTimer, this.#retryTimer].forEach(clearTimeout));
  }

  /**
   * Starts loading all that the last frames need. Gives nothing if that is all here, and otherwise the failures on the way.
   * @returns {Promise<unknown[]> | undefined}
   */
  load() {
    this.#core.engine.retryDetails();
    this.#plan();
    if (this.#loading > 0) return new Promise((resolve) => this.#waiters.add({ resolve, errors: [] }));
    return undefined;
  }

  async settled() {
    const errors = (await this.load()) ?? [];
    this.#core.engine.showDetails();
    if (this.#core.lost) throw new BirnamError('device-lost', "The device was lost. Wait until the state is 'ready'.");
    if (errors.length > 0) throw errors[0];
  }

  #plan() {
    clearTimeout(this.#planTimer);
    [this.#planTimer, this.#plannedAt] = [undefined, performance.now()];
    this.#core.engine.planDetails();
    this.#fillLanes();
  }

  #fillLanes() {
    while (this.#core.state === 'ready' && this.#loading < LANES) {
      const detail = this.#core.engine.nextDetail();
      if (!detail) break;
      this.#run(detail);
    }
    if (this.#loading > 0) return;
    this.#waiters.forEach(({ resolve, errors }) => resolve(errors));
    this.#waiters.clear();
  }

  /** The lanes take turns. A turn starts just after a frame, when a long step is least likely to delay the next one. */
  #pause() {
    return (this.#lastTurn = this.#lastTurn.then(async () => {
      const wait = this.#waiters.size > 0 ? 0 : this.#frameAt + IDLE_MS - performance.now();
      if (wait > 0) await new Promise((resolve) => setTimeout((this.#onFrame = () => resolve(0)), wait));
      await nextTask();
      this.#resumedAt = performance.now();
    }));
  }

  /** @param {import('../wasm/birnam.js').DetailHandle} detail */
  async #run(detail) {
    const [core, number] = [this.#core, detail.asset];
    this.#loading++;
    try {
      const isPauseDue = () => performance.now() - this.#resumedAt > SLICE_MS;
      const hasArrived = await core.run({}, (task) => detail.run({ ...task, isPauseDue, pause: () => this.#pause() }));
      const asset = core.knownAsset(number);
      if (hasArrived && asset) core.dispatch(Object.assign(new Event('assetload'), { asset }));
    } catch (error) {
      if (core.state !== 'disposed') this.#fail(/** @type {BirnamError} */ (error), number);
    }
    this.#loading--;
    this.#fillLanes();
  }

  /**
   * @param {BirnamError} error
   * @param {number} number
   */
  #fail(error, number) {
    this.#waiters.forEach(({ errors }) => errors.push(error));
    this.#retryTimer ??= setTimeout(async () => {
      this.#retryTimer = undefined;
      this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
      if (!(await this.load())?.length) this.#retryMs = FIRST_RETRY_MS;
    }, this.#retryMs);
    if (error.code === 'device-lost') return;
    const event = new ErrorEvent('asseterror', { error, message: error.message, cancelable: true });
    if (this.#core.dispatch(Object.assign(event, { asset: this.#core.knownAsset(number) })))
      console.error("Birnam: an asset's detail did not load, and will be tried again. Its coarser mips show.", error);
  }
}
