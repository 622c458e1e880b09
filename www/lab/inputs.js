// Ties the page's inputs, and gestures on its pictures, to its state.

import { SPECIES } from '../shared/species.js';
import { METRICS } from './metrics.js';
import { CHANNELS, SLOTS } from './state.js';

/** @import { Change, State } from './state.js' */

const DEGREES_PER_PIXEL = 0.4;
const DEGREES_PER_KEY = 3;
/** Four presses double the size. */
const SIZE_PER_KEY = 2 ** 0.25;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
/** @type {Record<string, string>} */
const UNITS = { size: ' px', sunAzimuth: '°', sunElevation: '°', level: '' };

/** An input's `name` is the field that it shows and sets. The techniques' own forms are recipe.js's. */
function inputs() {
  const found = document.querySelectorAll(':is(input, select)[name]:not(.options *, .tile *)');
  return /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([...found]);
}

/**
 * @param {State} state
 * @param {Change} change
 */
export function bindInputs(state, change) {
  const capital = (/** @type {string} */ word) => new Option(word[0].toUpperCase() + word.slice(1), word);
  /** @type {Record<string, HTMLOptionElement[]>} */
  const menus = {
    species: [Object.assign(new Option('Grow…', ''), { disabled: true }), ...SPECIES.map(capital)],
    channel: CHANNELS.map(capital),
    inspect: SLOTS.map(capital),
    contender: SLOTS.map((slot) => new Option(`Against ${slot.toUpperCase()}`, slot)),
    metric: Object.entries(METRICS).map(([name, { label }]) => new Option(label, name)),
  };
  for (const input of inputs()) {
    const name = /** @type {keyof State} */ (input.name);
    input.append(...(menus[name] ?? []));
    const read = () => {
      if (input instanceof HTMLInputElement && input.type === 'checkbox') return input.checked;
      if (name === 'size') return 2 ** Number(input.value);
      return typeof state[name] === 'number' ? Number(input.value) : input.value.trim();
    };
    input.addEventListener(input.type === 'range' ? 'input' : 'change', () => change({ [name]: read() }));
  }
  showInputs(state);
}

/** @param {Partial<State>} changes */
export function showInputs(changes) {
  for (const input of inputs()) {
    const value = changes[/** @type {keyof State} */ (input.name)];
    if (value === undefined) continue;
    if (input instanceof HTMLSelectElement) {
      // An address may hold a value that the list does not.
      if (![...input.options].some((option) => option.value === `${value}`)) input.add(new Option(`${value}`));
      input.value = `${value}`;
    } else if (input.type === 'checkbox') input.checked = Boolean(value);
    else if (input.type === 'radio') input.checked = input.value === value;
    else if (input.name !== 'size') input.value = `${value}`;
    // Small sizes are whole numbers that lie several steps apart, and a key must be able to cross the gap.
    else if (Math.round(2 ** Number(input.value)) !== value) input.value = `${Math.log2(Number(value))}`;
    const output = input.parentElement?.querySelector(':scope > output');
    if (output) output.textContent = input.ariaValueText = `${Math.round(Number(value))}${UNITS[input.name]}`;
  }
}

/**
 * @param {HTMLElement} frame
 * @param {State} state
 * @param {Change} change
 */
export function bindOrbit(frame, state, change) {
  /** @type {(sun: boolean, around: number, up: number) => void} */
  const turn = (sun, around, up) =>
    change(
      sun
        ? { sunAzimuth: state.sunAzimuth + around, sunElevation: state.sunElevation + up }
        : { azimuth: state.azimuth + around, elevation: state.elevation + up },
    );
  /** @param {number} factor */
  const resize = (factor) => change({ size: (factor > 1 ? Math.ceil : Math.floor)(state.size * factor) });

  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  frame.onpointerdown = (event) => {
    frame.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  };
  frame.onlostpointercapture = (event) => pointers.delete(event.pointerId);
  frame.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((one) => one !== last);
    pointers.set(event.pointerId, event);
    if (other) {
      const [now, before] = [event, last].map(({ x, y }) => Math.hypot(x - other.x, y - other.y) + 1);
      return resize(now / before);
    }
    // The sun follows the pointer, and so does the model, which takes the eye the other way.
    const pace = DEGREES_PER_PIXEL * (event.shiftKey ? 1 : -1);
    turn(event.shiftKey, (event.x - last.x) * pace, (last.y - event.y) * pace);
  };
  // A touchpad's pinch comes as a wheel with Ctrl. The wheel alone still scrolls the page.
  frame.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    resize(SIZE_PER_KEY ** Math.max(-1, Math.min(-event.deltaY / 20, 1)));
  };
  frame.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS[event.key];
    if (arrow) turn(event.shiftKey, arrow[0] * DEGREES_PER_KEY, arrow[1] * DEGREES_PER_KEY);
    else if (['+', '=', '-'].includes(event.key)) resize(event.key === '-' ? 1 / SIZE_PER_KEY : SIZE_PER_KEY);
    else return;
    event.preventDefault();
  };
}
