// The types that the WebGL back end's files share.

/** @import { Task, Vec3 } from '../core/types.js' */
/** @import { Programs } from './programs.js' */

/** @typedef {Pick<import('../core/types.js').CreateOptions, 'maxGpuBytes' | 'maxAssetBytes'> & Task} WebGLOptions */
/** @typedef {'color' | 'multisampled' | 'solid' | 'shadow' | 'kept-shadow' | 'pick' | 'shade'} Pass See `src/webgl/draws.rs`. */

/**
 * @typedef {object} PassOptions
 * @property {number} [cameraId] Streams and the far field each follow one camera's colour passes.
 * @property {boolean} [allowsPrepass] False unless the host's material is opaque, and has a plain depth test.
 * @property {boolean} [keepsFarField] False if that material would not look the same on a kept image.
 */

/**
 * @typedef {object} Lights In linear colour. A white diffuse surface shows `ambient`, plus `sunColor` if it faces the sun.
 * @property {Vec3} sunDirection A unit vector towards the sun.
 * @property {Vec3} sunColor
 * @property {Vec3} ambient
 */

/**
 * @typedef {object} TextureSpec
 * @property {string} format
 * @property {[number, number]} size
 * @property {number} layers
 * @property {number} [samples] Above 0, it is a renderbuffer.
 * @property {number} mips
 * @property {string[]} filters
 * @property {string[]} wrap
 * @property {boolean} generatesMips
 */

/**
 * @typedef {object} Drawable A program with its geometry.
 * @property {string} program
 * @property {{ name: string, buffer: number, size: number, kind: string }[]} attributes Integers are normalised.
 * @property {number} indexBuffer
 * @property {number} indexCount
 * @property {Uniforms} uniforms
 */

/** @typedef {Record<string, number | number[]>} Uniforms By their names in `shaders/webgl/`. A texture is its number. */

/**
 * @typedef {object} Draw See `src/webgl/draws.rs`.
 * @property {number} drawable
 * @property {string | null} variant
 * @property {{ start: number, end: number }} indices
 * @property {number} instances
 * @property {'none' | 'samples' | 'over'} blend
 * @property {boolean} writesDepth
 * @property {boolean} equalDepth
 * @property {Uniforms} uniforms
 * @property {number[]} planes
 */

/**
 * @typedef {object} Window
 * @property {[number, number, number, number]} viewport
 * @property {number} slice
 * @property {number} listTable
 * @property {Uniforms} camera
 * @property {Draw[]} draws
 */

/**
 * @typedef {object} Frame
 * @property {Uniforms} camera
 * @property {Uniforms} tables
 * @property {number} [listTable] A window's, in place of that in `tables`.
 * @property {Draw[]} draws
 * @property {boolean} settled
 * @property {boolean} exact
 * @property {boolean} wantsFarField
 * @property {Uniforms} [kept]
 * @property {Uniforms} [far]
 * @property {Window[]} windows
 */

/**
 * @typedef {object} TerrainFan See `src/webgl/skyline.rs`.
 * @property {number[]} eye
 * @property {number[]} ahead
 * @property {number} halfWidth
 * @property {Float32Array} distances
 * @property {Float32Array} heights
 */

/** @typedef {string} Entry A fragment entry point in `shaders/webgl/`. */

/**
 * @typedef {object} Hooks How a host changes the programs.
 * @property {boolean} isMap Whether they include `shaders/webgl/map/`.
 * @property {(camera: Uniforms) => Uniforms} uniforms The values of the uniforms there.
 * @property {number} minPixels The size to which it may enlarge instances.
 * @property {(programs: Programs) => void} [beforeDraw] Called before a colour pass is listed.
 * @property {(frame: Frame, draw: (frame: Frame) => void) => void} [draw] Draws it, with one or more calls of `draw`.
 */

export {};
