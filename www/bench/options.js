// What a run is asked to do. The page reads it from its address, and `npm run bench` from its flags.

export const SECTIONS = ['forest', 'paths', 'usual', 'webgl', 'scale', 'cover', 'page', 'work'];
export const NUMBERS = { count: 1_000_000, width: 1920, height: 1080, frames: 100, bakes: 50, variants: 27 };
/** WebGPU's default limit on a texture's side. */
const LARGEST_SIDE = 8192;
const BAKE_SETTINGS = ['views', 'tileSize'];
export const OPTION_NAMES = ['model', 'sections', ...Object.keys(NUMBERS), ...BAKE_SETTINGS];

/** @typedef {ReturnType<typeof readOptions>} Options */

/** @param {URLSearchParams} given */
export function readOptions(given) {
  /** @param {string} name */
  const whole = (name) => {
    const value = Number(given.get(name));
    if (!Number.isInteger(value) || value < 1) throw new Error(`\`${name}\` must be a whole number above 0.`);
    if (['width', 'height'].includes(name) && value > LARGEST_SIDE)
      throw new Error(`\`${name}\` can be at most ${LARGEST_SIDE}.`);
    return /** @type {const} */ ([name, value]);
  };
  /** @param {string[]} names */
  const numbers = (names) => Object.fromEntries(names.filter((name) => given.has(name)).map(whole));

  const sections = given.get('sections')?.split(',') ?? SECTIONS;
  const unknown = sections.find((name) => !SECTIONS.includes(name));
  if (unknown !== undefined) throw new Error(`There is no section "${unknown}". They are ${SECTIONS.join(', ')}.`);
  return {
    ...NUMBERS,
    ...numbers(Object.keys(NUMBERS)),
    model: given.get('model'),
    sections,
    /** @type {{ views?: number, tileSize?: number }} */
    bake: numbers(BAKE_SETTINGS),
  };
}
