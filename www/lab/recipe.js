// A technique with its options, as text such as `ring,views:16,blend:0`, and the form that edits it.

import { element } from '../shared/dom.js';
import { forVisitors } from '../shared/wording.js';

/** @import { BakeOptions, Budget } from 'birnam' */

const VIEW_ATLAS = ['views', 'tileSize', 'blend', 'parallax'];

/** @type {Record<string, { label: string, fields: string[] }>} */
const TECHNIQUES = {
  'hemi-octahedral': { label: 'Hemi-octahedral', fields: VIEW_ATLAS },
  octahedral: { label: 'Octahedral', fields: VIEW_ATLAS },
  'azimuth-elevation': { label: 'Azimuth and elevation', fields: ['views', 'rows', 'tileSize', 'blend', 'parallax'] },
  ring: { label: 'Ring', fields: VIEW_ATLAS },
  'six-view': { label: 'Six views', fields: ['tileSize', 'parallax'] },
  'six-view-single': { label: 'Six views, one sample', fields: ['tileSize'] },
  'true-impostor': { label: 'True impostor', fields: ['tileSize', 'layers', 'marchSteps', 'refineSteps'] },
  billboard: { label: 'Billboard', fields: ['tileSize', 'alpha'] },
  'crossed-cards': { label: 'Crossed cards', fields: ['tileSize', 'cards', 'top'] },
  budget: { label: 'The best within a budget', fields: ['megabytes'] },
  saved: { label: 'As it was saved', fields: [] },
  '': { label: 'Nothing', fields: [] },
};

const SWITCH = { on: '1', off: '0' };
const DEFAULT_MEGABYTES = 8;
/** Twice what a budget's bake uses by default for the upper half alone. */
const BUDGET_DIRECTIONS = 16;
/** Past every field's own range, but still a number that `bake` can read. */
const FAR_TOO_MANY = 1e6;

/** @type {Record<string, { label: string, choices?: (string | number)[] | typeof SWITCH }>} Without choices, a number. */
const FIELDS = {
  views: { label: 'Views' },
  rows: { label: 'Rows' },
  tileSize: { label: 'Tile', choices: [8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512] },
  blend: { label: 'Blend', choices: SWITCH },
  parallax: { label: 'Parallax', choices: SWITCH },
  layers: { label: 'Layers', choices: [4, 8] },
  marchSteps: { label: 'March' },
  refineSteps: { label: 'Refine' },
  alpha: { label: 'Alpha', choices: ['tested', 'blended'] },
  cards: { label: 'Cards', choices: [2, 3] },
  top: { label: 'Top', choices: SWITCH },
  megabytes: { label: 'Megabytes' },
};

/** @param {string} recipe */
function parse(recipe) {
  const [technique, ...pairs] = recipe.split(',');
  const { label, fields } = Object.hasOwn(TECHNIQUES, technique)
    ? TECHNIQUES[technique]
    : { label: technique, fields: [] };
  const given = pairs.map((pair) => pair.split(':')).filter(([name, value]) => value && fields.includes(name));
  return { technique, label, fields, values: /** @type {Record<string, string>} */ (Object.fromEntries(given)) };
}

/** @param {string} recipe */
export function labelOf(recipe) {
  return parse(recipe).label;
}

/**
 * What is out of range is left for `bake` to refuse, since its message names the range.
 * @param {string} recipe
 * @param {boolean} [below] Whether a budget's candidates must look right from below too.
 * @returns {BakeOptions & Budget}
 */
export function bakeOptions(recipe, below = false) {
  const { technique, values } = parse(recipe);
  if (technique === 'budget') {
    const maxBytes = 1e6 * Number(values.megabytes ?? DEFAULT_MEGABYTES);
    if (!(maxBytes > 0 && maxBytes < Infinity)) throw new RangeError('Megabytes must be a number above 0.');
    return { maxBytes: Math.ceil(maxBytes), ...(below && { trial: { below, directions: BUDGET_DIRECTIONS } }) };
  }
  const typed = Object.entries(values).map(([name, text]) => {
    if (FIELDS[name].choices === SWITCH) return [name, text === SWITCH.on];
    if (name === 'alpha') return [name, text];
    if (!Number.isInteger(Number(text)) || Number(text) < 0) {
      throw new RangeError(`${FIELDS[name].label} must be a whole number, and not negative.`);
    }
    return [name, Math.min(Number(text), FAR_TOO_MANY)];
  });
  return { technique, ...Object.fromEntries(typed) };
}

/**
 * An error's message, with the form's labels and units in place of the options of `bake`.
 * @param {unknown} error
 */
export function inFormUnits(error) {
  const megabytes = (/** @type {string} */ bytes) => Math.ceil(Number(bytes) / 1e4) / 100;
  const message = (error instanceof Error ? error.message : String(error))
    .replace(
      /`maxBytes`(.*?)(\d+) would do/,
      (_, middle, bytes) => `The budget${middle}${megabytes(bytes)} MB would do`,
    )
    .replace(/`(\w+)`/g, (quoted, name) => (Object.hasOwn(FIELDS, name) ? FIELDS[name].label : quoted));
  return forVisitors(message);
}

/**
 * @param {string} name
 * @param {string} value
 */
function field(name, value = '') {
  const { label, choices } = FIELDS[name];
  const placeholder = name === 'megabytes' ? String(DEFAULT_MEGABYTES) : 'auto';
  if (!choices)
    return element('label', {}, label, element('input', { name, type: 'number', step: 'any', placeholder, value }));
  const pairs = Array.isArray(choices) ? choices.map((choice) => [`${choice}`, `${choice}`]) : Object.entries(choices);
  if (value && !pairs.some(([, known]) => known === value)) pairs.push([value, value]);
  const options = [[placeholder, ''], ...pairs].map(([text, key]) => new Option(text, key, false, key === value));
  return element('label', {}, label, element('select', { name }, ...options));
}

/**
 * The technique's menu, and a form of its options.
 * @param {string} name What a screen reader calls it.
 * @param {string} recipe
 * @param {(recipe: string) => void} onChange
 */
export function recipeForm(name, recipe, onChange) {
  const choices = Object.entries(TECHNIQUES).map(([technique, { label }]) => new Option(label, technique));
  const menu = element('select', { ariaLabel: `Technique ${name}` }, ...choices);
  const form = element('form', { className: 'row options', ariaLabel: `Options of ${name}` });
  /** @param {ReturnType<typeof parse>} parsed */
  const show = ({ technique, fields, values }) => {
    menu.value = technique;
    form.replaceChildren(...fields.map((one) => field(one, values[one])));
  };
  const report = () => {
    const given = [...new FormData(form)].filter(([, value]) => value !== '');
    onChange([menu.value, ...given.map((pair) => pair.join(':'))].join(','));
  };
  // Views and tile sizes that suit one technique seldom suit another, so each starts from its defaults.
  menu.onchange = () => {
    show(parse(menu.value));
    report();
  };
  form.onchange = report;
  form.onsubmit = (event) => event.preventDefault();
  show(parse(recipe));
  return { menu, form, show: (/** @type {string} */ other) => show(parse(other)) };
}
