// Long work: its signal, its progress, and its pauses.

import { nothingElse } from './arguments.js';
import { badArgument, BirnamError } from './error.js';

/** @import { Task } from './types.js' */
/** @typedef {Required<Task> & { isPauseDue(): boolean, pause(): Promise<void> }} Running */

/** How long work runs before it lets the page draw a frame. */
const SLICE_MS = 10;

/**
 * Runs work until it ends or either signal aborts. Once one has, the result is undone and the reason is thrown.
 * @template T
 * @param {AbortSignal} lifetime
 * @param {Task} task
 * @param {(task: Running) => Promise<T>} work
 * @param {(result: T) => void} [undo] Without it, work that has succeeded stands.
 * @returns {Promise<T>}
 */
export async function runTask(lifetime, { signal: own, onProgress, ...rest }, work, undo) {
  nothingElse(rest, 'signal, onProgress and those that the docs list for the call');
  if (own !== undefined && !(own instanceof AbortSignal)) throw badArgument('signal', 'must be an AbortSignal');
  if (onProgress !== undefined && typeof onProgress !== 'function')
    throw badArgument('onProgress', 'must be a function');
  const signal = own ? AbortSignal.any([own, lifetime]) : lifetime;
  signal.throwIfAborted();

  // Work starts within the caller's own call, which is too soon for a callback.
  let reported = Infinity;
  /** @param {number} fraction */
  const report = (fraction) => {
    if (fraction <= reported || signal.aborted) return;
    reported = fraction;
    // An exception must not unwind through wasm, which would not run its destructors.
    try {
      onProgress?.(fraction);
    } catch (error) {
      reportError(error);
    }
  };

  let resumed = performance.now();
  const isPauseDue = () => performance.now() - resumed > SLICE_MS;
  const pause = () => nextTask().then(() => void (resumed = performance.now()));

  let result;
  try {
    const running = work({ signal, onProgress: report, isPauseDue, pause });
    reported = -1;
    result = await running;
  } catch (error) {
    throw signal.aborted && error instanceof BirnamError ? signal.reason : error;
  }
  report(1);
  lifetime.throwIfAborted();
  if (signal.aborted && undo) {
    undo(result);
    throw signal.reason;
  }
  return result;
}

/**
 * A step whose progress is one stretch of the task's.
 * @type {(task: Running, from: number, to: number) => Running}
 */
export function stretch(task, from, to) {
  return { ...task, onProgress: (done) => task.onProgress(from + (to - from) * done) };
}

/**
 * Resolves in a later task. Unlike a timer, a message is not delayed in a hidden tab.
 * @returns {Promise<void>}
 */
export function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}
