// Ties the page's inputs to its state. An input's `name` is the field that it shows and sets.

import { grouped } from './readout.js';

/** @import { State } from './address.js' */

/** The stops of the tree-count slider. */
const COUNTS = [1e3, 1e4, 3e4, 1e5, 3e5, 1e6, 2e6, 5e6, 1e7];
/** Changing these takes long, so they wait until the slider is let go. */
const ON_RELEASE = ['count'];

/** @type {Record<string, (value: number) => string>} */
const LABELS = {
  count: grouped,
  hour: (hour) => `${Math.floor(hour)}:${String(Math.floor((hour % 1) * 60 + 0.01)).padStart(2, '0')}`,
  haze: (haze) => haze.toFixed(2),
  wind: (wind) => wind.toFixed(1),
};

function inputs() {
  return /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([
    ...document.querySelectorAll('input[name], select[name]'),
  ]);
}

/**
 * @param {State} state
 * @param {(changes: Partial<State>) => void} change
 */
export function bindInputs(state, change) {
  for (const input of inputs()) {
    const name = /** @type {keyof State} */ (input.name);
    const read = () => {
      if (input instanceof HTMLInputElement && input.type === 'checkbox') return input.checked;
      if (name === 'count') return COUNTS[Number(input.value)];
      return typeof state[name] === 'number' ? Number(input.value) : input.value;
    };
    input.addEventListener('input', () => label(input, read()));
    input.addEventListener(ON_RELEASE.includes(name) ? 'change' : 'input', () => change({ [name]: read() }));
  }
  showInputs(state);
}

/** @param {State} state */
export function showInputs(state) {
  for (const input of inputs()) {
    const value = state[/** @type {keyof State} */ (input.name)];
    if (input instanceof HTMLSelectElement) {
      // An address may hold a value that the list does not.
      if (![...input.options].some((option) => option.value === String(value))) input.add(new Option(String(value)));
      input.value = String(value);
    } else if (input.type === 'checkbox') input.checked = Boolean(value);
    else if (input.type === 'radio') input.checked = input.value === value;
    else input.value = String(input.name === 'count' ? COUNTS.findIndex((count) => count >= state.count) : value);
    label(input, value);
  }
}

/**
 * @param {HTMLInputElement | HTMLSelectElement} input
 * @param {unknown} value
 */
function label(input, value) {
  const output = input.closest('label')?.querySelector('.value');
  if (output) output.textContent = input.ariaValueText = LABELS[input.name](Number(value));
}
