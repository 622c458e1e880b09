// Asynchronous work that a component owns.
//
// It starts in an effect, so a render that React throws away starts nothing and leaks nothing. The component then
// suspends on it. StrictMode ends and restarts effects at once, also when Suspense shows them again, so an end counts only
// if no restart has followed by the next microtask.

import { use, useEffect, useRef, useState } from 'react';

/** @typedef {(undo: () => void) => void} OnEnd Keeps something to do when the work ends, latest first. */

/**
 * Plain values are compared by their contents, so that an inline array restarts nothing.
 * @param {any} a
 * @param {any} b
 * @returns {boolean}
 */
function alike(a, b) {
  if (Object.is(a, b)) return true;
  // A ref stays the same, whatever it holds.
  const isPlain = (/** @type {any} */ it) => Array.isArray(it) || (it?.constructor === Object && !('current' in it));
  return isPlain(a) && isPlain(b) && Object.keys({ ...a, ...b }).every((key) => alike(a[key], b[key]));
}

/**
 * @template T
 * @param {(signal: AbortSignal, onEnd: OnEnd) => Promise<T>} work
 */
function start(work) {
  const controller = new AbortController();
  /** @type {(() => void)[]} */
  const undos = [];
  const result = work(controller.signal, (undo) => undos.unshift(undo));
  const end = () => {
    controller.abort();
    result.catch(() => {}).then(() => undos.splice(0).forEach((undo) => undo()));
  };
  return { result, signal: controller.signal, end };
}

/**
 * Gives the result of the latest work that has finished, and throws its error. Until the first has, it suspends.
 * @template T
 * @param {unknown[]} inputs The work starts again when these change.
 * @param {(signal: AbortSignal, onEnd: OnEnd) => Promise<T>} work
 * @returns {T | undefined}
 */
export function useWork(inputs, work) {
  /** @typedef {ReturnType<typeof start<T>>} Job */
  const held = useRef(/** @type {{ mounted?: boolean, inputs?: unknown[], latest?: Job, standing?: Job }} */ ({}));
  const [shown, show] = useState(/** @type {{ pending?: Promise<unknown>, value?: T, error?: unknown }} */ ({}));

  useEffect(() => {
    const own = held.current;
    if (alike(own.inputs, inputs)) return;
    if (own.latest !== own.standing) own.latest?.end();
    const job = start(work);
    [own.inputs, own.latest] = [inputs, job];
    /** @param {typeof shown} outcome */
    const settle = (outcome) => {
      if (job.signal.aborted) return;
      own.standing?.end();
      own.standing = job;
      show(outcome);
    };
    const pending = job.result.then(
      (value) => settle({ value }),
      (error) => settle({ error }),
    );
    if (!own.standing) show({ pending });
  });

  useEffect(() => {
    const own = Object.assign(held.current, { mounted: true });
    return () => {
      own.mounted = false;
      queueMicrotask(() => {
        if (own.mounted) return;
        [own.latest, own.standing].forEach((job) => job?.end());
        // React may bring a hidden component back, with its state.
        held.current = {};
        show({});
      });
    };
  }, []);

  if (shown.pending) use(shown.pending);
  if ('error' in shown) throw shown.error;
  return shown.value;
}
