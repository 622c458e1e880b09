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
 * @property {Numbers | Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array} values Rows along x, from the least z.
 * @property {number} columns
 * @property {Rectangle} area The first and the last sample lie on its corners.
 * @property {number | null} [noData] Nothing stands there. NaN, -9999, -32768 and ±3.4e38 always count as no data.
 * @property {readonly number[]} [classes] The field is 1 where the nearest sample is one of these, and 0 elsewhere.
 */

/**
 * @typedef {object} ImageField
 * @property {ImageSource} image Its top row lies at the least z.
 * @property {Rectangle} area What the image covers.
 * @property {'r' | 'g' | 'b' | 'a'} [channel] The default is red.
 * @property {[number, number]} [range] What the darkest and the brightest level stand for. The default is 0 and 1.
 * @property {'terrarium' | 'terrain-rgb'} [encoding] Heights that are packed into red, green and blue.
 * @property {number | null} [noData] A level of the channel, or with `encoding` a height, at which nothing stands.
 * @property {readonly number[]} [classes] The field is 1 where the pixel's level or palette index is one of these.
 */

/**
 * @typedef {object} GroundMesh
 * @property {Numbers} positions xyz for each vertex.
 * @property {readonly number[] | Uint16Array | Uint32Array} [indices] Without them, every three vertices are a triangle.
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
 * @property {Cells} [erased] Cells that stay empty.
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
 * @typedef {{ tiles: Tiles<TileGroup[]>, area?: Area, reach?: number }} StreamOptions
 * @typedef {Omit<GroupInput, 'ids'> & Partial<Pick<GroupInput, 'ids'>>} TileGroup Without ids, it gets new ones.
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
 * @typedef {InCover & { position: Vec3, rotation: [number, number, number, number], scale: Vec3 }} CoverInstance
 * @typedef {{ center: Vec3, radius: number } | { cell: readonly [number, number], cover?: Cover }} Spot
 *   A sphere, or what a pick or a query gave.
 * @typedef {Int32Array | readonly number[] | { cell: readonly [number, number] }} CellsPart
 * @typedef {CellsPart | readonly CellsPart[]} Cells
 *   What `erase`, `erased` or `cellsOf` gave, one cell, a pick or a query's result, or a list of any of those.
 * @typedef {{ id: number, cover?: undefined } | (InCover & { id?: undefined })} Struck An instance, stored or not.
 * @typedef {{ position: Vec3 } & ((Struck & { base: Vec3, ground?: undefined })
 *   | { ground: true, id?: undefined, cover?: undefined, base?: undefined })} Hit
 *   `position` is where the ray met it, and `base` is the instance's own position.
 */

export {};
