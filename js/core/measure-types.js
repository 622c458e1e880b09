// The shapes of what measuring takes and gives. docs/reference/fidelity.md has the method.

/** @import { Vec3 } from './types.js' */

/**
 * @typedef {object} MeasureOptions
 * @property {number} [directions] How many, on a spiral. The default is 32.
 * @property {boolean} [below] Whether they go under the horizon too.
 * @property {number[]} [sizes] Widths of the bounding sphere on screen, in whole pixels up to 1024. The default doubles
 *   from 2 to at least 128, and on until a texel is 2 pixels wide, or to 512.
 */

/**
 * @typedef {object} Score
 * @property {number} overlap Σ min / Σ max of the two coverages.
 * @property {number} coverage The impostor's over the mesh's. 1 is right, and 0 means that it has vanished.
 * @property {number} brightness Likewise, of mean lit luminance.
 * @property {number} detail Likewise, of fine detail. Under 1 is blurred.
 * @property {number} perceptualError The mean Oklab distance where either shows. About 0.02 can just be seen.
 * @property {number} outlineError How far the outline lies from the mesh's on average, in pixels.
 * @property {number} visibility The largest error, each over its limit. Up to 1, the impostor passes for the mesh.
 */

/**
 * @typedef {object} Measurement
 * @property {number} gpuBytes The atlas alone.
 * @property {number} meshBytes
 * @property {number} passPixels The largest width at which the impostor passes for the mesh, or 0 if there is none.
 * @property {number} passFromPixels The smallest size measured from which all pass, up to that one, or 0.
 * @property {Vec3[]} directions Unit vectors from the model to the eye.
 * @property {(Score & { pixels: number, byDirection: Score[] })[]} sizes From the smallest up.
 */

/**
 * @typedef {object} Budget
 * @property {number} [maxBytes] The most GPU memory that the atlas may take.
 * @property {MeasureOptions} [trial] How the candidates are measured. The default is quick, and only from above.
 */

/**
 * @typedef {'albedo' | 'coverage' | 'normal' | 'depth' | 'roughness' | 'metalness' | 'occlusion' | 'translucency'
 *   | 'emission'} Channel
 */

/**
 * @typedef {object} AtlasOptions
 * @property {Channel} [channel]
 * @property {number} [level] The mip level. One past the last gives the last.
 * @property {number} [columns] Tiles in a row. By default the picture is as square as it can be.
 */

/**
 * @typedef {object} AtlasPicture
 * @property {ImageData} image The tiles, row by row.
 * @property {number} columns
 * @property {number} level The one that it shows.
 * @property {number} levels How many the atlas has.
 */

export {};
