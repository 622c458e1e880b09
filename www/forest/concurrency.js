// Running asynchronous work a few at a time.

/**
 * Like `Promise.all`, but it fails only once everything has ended, so that nothing is left running.
 * @param {unknown[]} promises
 */
export async function allSettledOrThrow(promises) {
  const failure = (await Promise.allSettled(promises)).find((end) => end.status === 'rejected');
  if (failure) throw failure.reason;
}

/** Runs jobs in order, a limited number at once. */
export class Limiter {
  /** @type {Promise<unknown>[]} When each of the last few jobs ends, oldest first. */
  #ends;
  #start;

  /**
   * @param {number} atOnce
   * @param {Promise<unknown>} [start] Nothing runs before this has resolved, or at all if it fails.
   */
  constructor(atOnce, start = Promise.resolve()) {
    this.#start = start;
    this.#ends = Array.from({ length: atOnce }, () => Promise.resolve());
  }

  /**
   * @template T
   * @param {() => Promise<T>} work
   */
  run(work) {
    const result = Promise.all([this.#start, this.#ends.shift()]).then(work);
    this.#ends.push(result.catch(() => {}));
    return result;
  }
}
