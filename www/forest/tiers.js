// How much the page asks of a device. Every tier has all the trees.

/** @typedef {keyof typeof TIERS} TierName */

/**
 * From most to least. `megapixels` caps the frame, at about 100 MB each. `bakes` is how many run at once, each of which
 * borrows some 90 MB. `bake` is for the trees: fewer and sharper views than the default, so that meshes take over later.
 * `docs/reference/forest.md` has what each takes in all.
 */
export const TIERS = {
  high: {
    megapixels: 3.7,
    variants: 27,
    undergrowth: true,
    horizon: true,
    shadows: true,
    bakes: 4,
    bake: { views: 12, tileSize: 128 },
  },
  medium: {
    megapixels: 2.1,
    variants: 9,
    undergrowth: true,
    horizon: true,
    shadows: true,
    bakes: 2,
    bake: { views: 12, tileSize: 128 },
  },
  low: {
    megapixels: 1.2,
    variants: 9,
    undergrowth: false,
    horizon: false,
    shadows: true,
    bakes: 2,
    bake: { views: 11, tileSize: 96 },
  },
  phone: {
    megapixels: 0.4,
    variants: 6,
    undergrowth: false,
    horizon: false,
    shadows: false,
    bakes: 1,
    bake: { views: 12, tileSize: 64 },
  },
};

/** Whoever asks for fewer trees than this does not want a billion around them. */
export const HORIZON_FROM = 1e6;

export const TIER_NAMES = /** @type {TierName[]} */ (Object.keys(TIERS));

/** @param {TierName} name */
export const tierBelow = (name) => TIER_NAMES.at(TIER_NAMES.indexOf(name) + 1);

/**
 * A first guess, before any frame has been timed.
 * @param {{ userAgent: string, maxTouchPoints: number, deviceMemory?: number }} navigator Only Chromium tells its memory.
 * @param {{ features: { has(name: string): boolean }, adapterInfo?: { isFallbackAdapter?: boolean } }} device
 * @returns {TierName}
 */
export function tierFor({ userAgent, maxTouchPoints, deviceMemory: gigabytes = Infinity }, { features, adapterInfo }) {
  // Without either, atlases take four times the memory.
  const compresses = features.has('texture-compression-bc') || features.has('texture-compression-astc');
  if (/Mobi/.test(userAgent) || gigabytes <= 2 || adapterInfo?.isFallbackAdapter || !compresses) return 'phone';
  // An iPad says that it is a Mac, but no Mac has a touch screen.
  if (/Android/.test(userAgent) || (/Macintosh/.test(userAgent) && maxTouchPoints > 1)) return 'low';
  return gigabytes <= 4 ? 'medium' : 'high';
}
