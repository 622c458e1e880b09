// Asynchronous work that a component owns.
//
// A job starts in an effect, so a render that React throws away starts nothing and leaks nothing. The component then
// suspends on it. StrictMode cleans up effects and reruns them at once, so an unmount counts only if no remount has
// followed by the next microtask.

// React 18 has no `use`. Imported by name, it would fail before the version check could explain.
import * as React from 'react';

/**
 * @typedef {object} JobScope
 * @property {AbortSignal} signal Aborts when the job is replaced or its component unmounts.
 * @property {(cleanUp: () => void) => void} onEnd Clean-ups then run in reverse order, once the job has settled.
 */

/**
 * Arrays and plain objects are compared by their contents, so that an inline array restarts nothing.
 * @param {any} a
 * @param {any} b
 * @returns {boolean}
 */
function isDeepEqual(a, b) {
  if (Object.is(a, b)) return true;
  // A ref is compared by identity.
  const isPlain = (/** @type {any} */ it) => Array.isArray(it) || (it?.constructor === Object && !('current' in it));
  return isPlain(a) && isPlain(b) && Object.keys({ ...a, ...b }).every((key) => isDeepEqual(a[key], b[key]));
}

/**
 * @template T
 * @param {(scope: JobScope) => Promise<T>} work
 */
function start(work) {
  const controller = new AbortController();
  /** @type {(() => void)[]} */
  const cleanUps = [];
  const result = work({ signal: controller.signal, onEnd: (cleanUp) => cleanUps.unshift(cleanUp) });
  const end = () => {
    controller.abort();
    result.catch(() => {}).then(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));
  };
  return { result, signal: controller.signal, end };
}

/**
 * Returns the result of the latest job that has settled, or throws its error. It suspends until the first has.
 * @template T
 * @param {unknown[]} inputs A new job starts when these change.
 * @param {(scope: JobScope) => Promise<T>} work
 * @returns {T | undefined}
 */
export function useJob(inputs, work) {
  /** @typedef {ReturnType<typeof start<T>>} Job */
  const jobs = React.useRef(/** @type {{ mounted?: boolean, inputs?: unknown[], latest?: Job, settled?: Job }} */ ({}));
  const [state, setState] = React.useState(
    /** @type {{ pending?: Promise<unknown>, inputs?: unknown[], value?: T, error?: unknown }} */ ({}),
  );

  React.useEffect(() => {
    const own = jobs.current;
    if (isDeepEqual(own.inputs, inputs)) return;
    if (own.latest !== own.settled) own.latest?.end();
    const job = start(work);
    [own.inputs, own.latest] = [inputs, job];
    /** @param {typeof state} outcome */
    const settle = (outcome) => {
      if (job.signal.aborted) return;
      own.settled?.end();
      own.settled = job;
      setState(outcome);
    };
    const pending = job.result.then(
      (value) => settle({ value }),
      (error) => settle({ error }),
    );
    if (!own.settled) setState({ pending, inputs });
  });

  React.useEffect(() => {
    const own = Object.assign(jobs.current, { mounted: true });
    return () => {
      own.mounted = false;
      queueMicrotask(() => {
        if (own.mounted) return;
        [own.latest, own.settled].forEach((job) => job?.end());
        // React may bring a hidden component back, with its state.
        jobs.current = {};
        setState({});
      });
    };
  }, []);

  // A suspended render runs no effects, so new inputs must not wait for the job that they replace.
  if (state.pending && isDeepEqual(state.inputs, inputs)) React.use(state.pending);
  if ('error' in state) throw state.error;
  return state.value;
}
