// Progress bars, notices and errors, shown in the page's #messages.

import { byId, element } from './dom.js';
import { forVisitors } from './wording.js';

/** @typedef {{ signal: AbortSignal, onProgress: (fraction: number) => void }} Running */

const NOTICE_MS = 6000;
/** At most this many notices show at once, and as many errors. The oldest go first. */
const MAX_SHOWN = 3;

/**
 * Shows a progress bar for as long as some work takes.
 * @template T
 * @param {string} label
 * @param {(task: Running) => Promise<T>} work
 * @param {AbortController} [abort] With it, the bar has a Cancel button.
 */
export async function withProgress(label, work, abort) {
  const bar = element('progress', { ariaLabel: label });
  const row = element('div', { className: 'card task' }, element('span', {}, label, bar));
  if (abort) row.append(element('button', { onclick: () => abort.abort() }, 'Cancel'));
  byId('messages', HTMLElement).append(row);
  try {
    return await work({ signal: (abort ?? new AbortController()).signal, onProgress: (done) => (bar.value = done) });
  } finally {
    row.remove();
  }
}

/** @param {string} text */
export function showNotice(text) {
  const row = post('notice', text);
  setTimeout(() => row.remove(), NOTICE_MS);
}

/**
 * Stays until dismissed, since it says what to do. Work that was cancelled on purpose is no failure.
 * @param {unknown} error
 * @param {{ label: string, act: () => unknown }} [remedy] A button in place of Dismiss.
 * @returns {HTMLElement | undefined} The message, for a caller that may take it back.
 */
export function showError(error, remedy) {
  if (wasCancelled(error)) return undefined;
  const row = Object.assign(post(remedy ? 'error actionable' : 'error', messageOf(error)), { role: 'alert' });
  const onclick = () => {
    row.remove();
    remedy?.act();
  };
  row.append(element('button', { onclick }, remedy?.label ?? 'Dismiss'));
  return row;
}

/** @param {unknown} error */
export function wasCancelled(error) {
  return error instanceof DOMException && error.name === 'AbortError';
}

/** @param {unknown} error */
export function messageOf(error) {
  return forVisitors(error instanceof Error ? error.message : String(error));
}

/**
 * A message that repeats one on show takes its place.
 * @param {string} kind
 * @param {string} text
 */
function post(kind, text) {
  const [list, className] = [byId('messages', HTMLElement), `card ${kind}`];
  const alike = [...list.children].filter((row) => row.className === className);
  const kept = alike.filter((row) => row.firstChild?.textContent !== text).slice(1 - MAX_SHOWN);
  for (const row of alike) if (!kept.includes(row)) row.remove();
  return list.appendChild(element('div', { className }, element('span', {}, text)));
}
