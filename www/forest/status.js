// What the page tells its visitor: progress, passing messages, and why it cannot start.

import { byId, element } from './dom.js';

const MESSAGE_MS = 6000;

/**
 * Shows a progress bar for as long as some work takes.
 * @template T
 * @param {string} label
 * @param {(onProgress: (fraction: number) => void) => Promise<T>} work
 */
export async function withProgress(label, work) {
  const bar = element('progress', { value: 0 });
  const row = element('label', { className: 'card task' }, label, bar);
  byId('messages', HTMLElement).append(row);
  try {
    return await work((fraction) => (bar.value = fraction));
  } finally {
    row.remove();
  }
}

/** @param {string} text */
export function tell(text) {
  const row = element('p', { className: 'card' }, text);
  byId('messages', HTMLElement).append(row);
  setTimeout(() => row.remove(), MESSAGE_MS);
}

/**
 * Stays until dismissed, since it says what to do. Work that was cancelled on purpose is no failure.
 * @param {unknown} error
 */
export function complain(error) {
  if (error instanceof DOMException && error.name === 'AbortError') return;
  const text = error instanceof Error ? error.message : String(error);
  const dismiss = element('button', { onclick: () => row.remove() }, 'Dismiss');
  const row = element('p', { className: 'card error', role: 'alert' }, element('span', {}, text), dismiss);
  byId('messages', HTMLElement).append(row);
}

/**
 * Replaces the page with the reason that it cannot draw.
 * @param {string} reason
 * @param {boolean} adviseOnWebgpu
 */
export function giveUp(reason, adviseOnWebgpu) {
  document.body.dataset.state = 'failed';
  byId('failure-reason', HTMLElement).textContent = reason;
  byId('failure-advice', HTMLElement).hidden = !adviseOnWebgpu;
}
