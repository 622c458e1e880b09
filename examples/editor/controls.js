// The brush's sliders, and keyboard shortcuts.

import { byId } from '../../www/shared/dom.js';

const BRUSH = /** @type {const} */ (['radius', 'spacing', 'size']);

/** @param {string} selector */
export function inputs(selector) {
  return /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll(selector)]);
}

export function readBrush() {
  const [radius, spacing, size] = BRUSH.map((id) => byId(id, HTMLInputElement).valueAsNumber);
  return { radius, spacing, size };
}

/** @param {import('./project.js').Brush} [brush] Only the values that it has are set. */
export function setBrush(brush) {
  for (const id of BRUSH) if (Number.isFinite(brush?.[id])) byId(id, HTMLInputElement).value = `${brush?.[id]}`;
  showSliders();
}

/** Writes each slider's value beside it. */
function showSliders() {
  for (const slider of inputs('[type=range]')) {
    slider.previousElementSibling?.replaceChildren(slider.value + slider.dataset.unit);
  }
}

/** Lets each control's `data-key` press it. */
export function startControls() {
  showSliders();
  addEventListener('input', showSliders);
  addEventListener('keydown', (event) => {
    const shortcut = shortcutOf(event);
    const control = inputs('[data-key]').find(({ dataset }) => dataset.key?.split(' ').includes(shortcut));
    if (!control || event.altKey || control.closest('[inert]') || isTaken(event.target, shortcut)) return;
    event.preventDefault();
    // Otherwise the field would take the keys that follow.
    if (event.target instanceof HTMLInputElement) event.target.blur();
    control.click();
  });
}

/**
 * A layout without Latin letters goes by the key's place instead.
 * @param {KeyboardEvent} event
 */
function shortcutOf({ key = '', code, ctrlKey, metaKey, shiftKey }) {
  const name = /^[ -~]+$/.test(key) ? key : code?.replace(/^Key/, '');
  const modifiers = ctrlKey || metaKey ? (shiftKey ? 'ctrl+shift+' : 'ctrl+') : '';
  return `${modifiers}${name}`.toLowerCase();
}

/**
 * Whether what has the focus has its own use for a key.
 * @param {EventTarget | null} target
 * @param {string} shortcut
 */
function isTaken(target, shortcut) {
  if (document.querySelector('dialog[open]')) return true;
  if (!(target instanceof Element)) return false;
  if (target.matches('[type=text], [type=number]')) return !['ctrl+s', 'ctrl+o'].includes(shortcut);
  return target.closest('select') !== null && !shortcut.startsWith('ctrl+');
}
