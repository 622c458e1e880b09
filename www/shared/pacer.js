// Keeps a frame loop from running far ahead of a slow GPU, without making it wait for each frame.
//
// Waiting would do in Chrome, which reports a frame as soon as it is done. Firefox reports ten times a second, all
// that have finished at once. So the more frames are reported together, the more may be under way.

/** Reports this close together are one batch. */
const BATCH_MS = 3;
/** A frame that takes longer than this, which is more than Firefox's wait, is not queued behind another. */
const SLOW_MS = 150;

export class Pacer {
  #underWay = 0;
  #batch = { size: 0, startedAt: 0, doneAt: 0 };

  /** Whether to draw now. */
  get open() {
    return this.#underWay < (this.slow ? 1 : 2 * this.#batch.size + 1);
  }

  get slow() {
    return this.costMs > SLOW_MS;
  }

  /** What the last frames took, each. If they were `batched`, it includes the time between them. */
  get costMs() {
    const { size, startedAt, doneAt } = this.#batch;
    return (doneAt - startedAt) / (size || 1);
  }

  get batched() {
    return this.#batch.size > 1;
  }

  /** When the last frame was reported. */
  get doneAt() {
    return this.#batch.doneAt;
  }

  /**
   * Counts a frame that has just been submitted.
   * @param {Promise<unknown>} finished
   * @returns {Promise<void>} Resolves when that settles.
   */
  track(finished) {
    const submittedAt = performance.now();
    const finish = () => {
      const [last, doneAt] = [this.#batch, performance.now()];
      this.#underWay--;
      this.#batch =
        submittedAt < last.doneAt && doneAt - last.doneAt < BATCH_MS
          ? { size: last.size + 1, startedAt: last.startedAt, doneAt }
          : { size: 1, startedAt: Math.max(submittedAt, last.doneAt), doneAt };
    };
    this.#underWay++;
    return finished.then(finish, finish);
  }
}
