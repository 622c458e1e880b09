// How quickly the page started. Each moment is a `performance` mark too, for tools to read.

const LABELS = { started: 'Started', 'land shown': 'Land', 'trees shown': 'First trees', complete: 'Complete' };

/** @type {Map<string, number>} In milliseconds from the start of loading. */
const moments = new Map();
let longestPauseMs = 0;

/** Animation frames come whenever input could be answered, in every browser. */
function watchPauses(last = performance.now()) {
  requestAnimationFrame(() => {
    const now = performance.now();
    if (!wasHidden) longestPauseMs = Math.max(longestPauseMs, now - last);
    wasHidden = false;
    if (!moments.has('complete')) watchPauses(now);
  });
}

/** A hidden page gets no frames, and that is no pause. */
let wasHidden = document.hidden;
document.addEventListener('visibilitychange', () => (wasHidden = true));
watchPauses();

/**
 * Only its first time counts.
 * @param {keyof typeof LABELS} name
 */
export function noteMoment(name) {
  if (!moments.has(name)) moments.set(name, performance.mark(name, { detail: { longestPauseMs } }).startTime);
}

/** For the read-out. */
export function momentRows() {
  const rows = Object.entries(LABELS).flatMap(([name, label]) => {
    const ms = moments.get(name);
    return ms === undefined ? [] : [[label, `${(ms / 1000).toFixed(2)} s`, name === 'started' ? 'first' : '']];
  });
  return [...rows, ['Longest pause', `${Math.round(longestPauseMs)} ms`]];
}
