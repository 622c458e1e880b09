// How quickly the page started. Each stage is a `performance` mark too, for tools to read.

const LABELS = { started: 'Started', 'land shown': 'Land', 'trees shown': 'First trees', complete: 'Complete' };

/** @type {Map<string, number>} In milliseconds from the start of loading. */
const marks = new Map();
let longestPauseMs = 0;

/** Animation frames come whenever input could be answered, in every browser. */
function watchPauses(last = performance.now()) {
  requestAnimationFrame(() => {
    const now = performance.now();
    if (!wasHidden) longestPauseMs = Math.max(longestPauseMs, now - last);
    wasHidden = false;
    if (!marks.has('complete')) watchPauses(now);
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
export function mark(name) {
  if (!marks.has(name)) marks.set(name, performance.mark(name, { detail: { longestPauseMs } }).startTime);
}

/** For the read-out. */
export function markRows() {
  const rows = Object.entries(LABELS).flatMap(([name, label]) => {
    const ms = marks.get(name);
    return ms === undefined ? [] : [[label, `${(ms / 1000).toFixed(2)} s`, name === 'started' ? 'first' : '']];
  });
  return [...rows, ['Longest pause', `${Math.round(longestPauseMs)} ms`]];
}
