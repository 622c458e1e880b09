// The shapes of fields, scatters and covers. Units are metres and degrees.

/** @import { Asset } from './asset.js' */
/** @import { Cover } from './cover.js' */
/** @import { GroupInput, ImageSource, Numbers, Vec3 } from './types.js' */
/** @import * as Rust from '../wasm/birnam.js' */

/**
 * @typedef {readonly [minX: number, minZ: number, maxX: number, maxZ: number]} Rectangle
 * @typedef {readonly (readonly [x: number, z: number])[]} Ring
 * @typedef {Rectangle | { outline: Ring, holes?: readonly Ring[] }} Area
 * @typedef {((x: number, z: number) => number | boolean) | Raster | ImageField} Field
 */

/**
 * Bilinear between its samples. Beyond its area it keeps the value at its edge.
 * @typedef {object} Raster
 * @property {Numbers | Uint8Array | Int16Array | Uint16Array} values Rows along x, from the least z.
 * @property {number} columns
 * @property {Rectangle} area The first and the last sample lie on its corners.
 */

/**
 * @typedef {object} ImageField
 * @property {ImageSource} image Its top row lies at the least z.
 * @property {Rectangle} area What the image covers.
 * @property {'r' | 'g' | 'b' | 'a'} [channel] The default is red.
 * @property {[number, number]} [range] What the bytes 0 and 255 stand for. The default is 0 and 1.
 */

/**
 * @template [F=Field]
 * @typedef {object} PlantingInputs
 * @property {Asset[]} assets
 * @property {number} spacing The side of a cell.
 * @property {Area} [area]
 * @property {F} [ground] Heights, in place of the terrain's. Nothing is drawn for it.
 * @property {F} [mask] The share of cells that are filled, from 0 to 1.
 * @property {ScatterRule<F>[]} [rules] One for each asset.
 */

/**
 * @template [F=Field]
 * @typedef {Omit<Rust.ScatterOptions, 'count' | keyof PlantingInputs> & PlantingInputs<F>} PlantingOptions
 */

/**
 * A scatter needs a `count` or an `area`. With both, the area is thinned evenly to at most that many.
 * Its places are worked out while it waits for any assets that are promises.
 * @typedef {Omit<PlantingOptions, 'assets'> & { assets: (Asset | Promise<Asset>)[], count?: number }} ScatterOptions
 */

/**
 * A cover needs an `area` or a `reach`: how far from the eye it is drawn.
 * @typedef {PlantingOptions<Raster | ImageField> & { reach?: number, tiles?: Tiles<TileFields> }} CoverOptions
 * @typedef {{ tiles: Tiles<GroupInput[]>, area?: Area, reach?: number }} StreamOptions
 */

/**
 * `load` gives `null` for a tile with nothing in it.
 * @template T
 * @typedef {Rust.TileOptions & { size: number, load: (x: number, z: number, level: number,
 *   task: { signal: AbortSignal, area: Rectangle }) => Promise<T | null> | T | null }} Tiles
 */

/**
 * A field's `area` defaults to its tile's.
 * @typedef {Field | Omit<Raster, 'area'> | Omit<ImageField, 'area'>} TileField
 * @typedef {{ ground?: TileField, mask?: TileField }} TileFields
 */

/**
 * `mask`, from 0 to 1, multiplies the rule's weight. `size` multiplies its scale, and at 0 nothing stands.
 * @template [F=Field]
 * @typedef {Rust.ScatterRule & { mask?: F, size?: F }} ScatterRule
 */

/**
 * @typedef {{ cover: Cover, cell: [number, number], asset: Asset }} InCover
 * @typedef {{ center: Vec3, radius: number } | InCover} Spot A sphere, or what a pick gave.
 * @typedef {Int32Array | readonly number[]} Cells A set of a cover's cells.
 * @typedef {{ id: number, cover?: undefined } | (InCover & { id?: undefined })} Struck An instance, stored or not.
 * @typedef {{ position: Vec3 } & ((Struck & { ground?: undefined })
 *   | { ground: true, id?: undefined, cover?: undefined })} Hit
 */

export {};
