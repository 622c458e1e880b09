// The shapes of fields, scatters and covers. Units are metres and degrees.

/** @import { Asset } from './asset.js' */
/** @import { Cover } from './cover.js' */
/** @import { GroupInput, ImageSource, Numbers, Vec3 } from './types.js' */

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
 * @typedef {object} PlantingOptions
 * @property {Asset[]} assets
 * @property {number} spacing The side of a cell.
 * @property {Area} [area]
 * @property {F} [ground] Heights, in place of the terrain's. Nothing is drawn for it.
 * @property {F} [mask] The share of cells that are filled, from 0 to 1.
 * @property {number} [seed]
 * @property {[number, number]} [scale] The least and the greatest.
 * @property {Vec3} [center] The middle of the grid. Its y is added to every height.
 * @property {number} [density] The share of suitable cells that are filled.
 * @property {number} [clearings] About what share of the land is open.
 * @property {number} [patchSize] How far across a typical clearing or stand is. The default is 40 cells.
 * @property {number} [tint] How much colours vary, from 0 to 1.
 * @property {ScatterRule<F>[]} [rules] One for each asset.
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
 * @template T
 * @typedef {object} Tiles
 * @property {number} size The side of a tile of level 0. Each next level's is twice as long.
 * @property {(x: number, z: number, level: number, task: { signal: AbortSignal, area: Rectangle })
 *   => Promise<T | null> | T | null} load Gives `null` for a tile with nothing in it.
 * @property {number} [levels] For a cover. The default is 1.
 * @property {number} [maxTiles] The most that are held at once. The default is 256.
 * @property {number} [samples] For a cover: how many a side each tile is kept at. The default is 129.
 */

/**
 * A field's `area` defaults to its tile's.
 * @typedef {Field | Omit<Raster, 'area'> | Omit<ImageField, 'area'>} TileField
 * @typedef {{ ground?: TileField, mask?: TileField }} TileFields
 */

/**
 * @template [F=Field]
 * @typedef {object} ScatterRule
 * @property {number} [weight] How common the asset is beside the others.
 * @property {F} [mask] How much of that weight it has, from 0 to 1.
 * @property {[number, number]} [scale] In place of the scatter's own range.
 * @property {F} [size] Multiplies its scale. At 0 nothing stands.
 * @property {[number, number]} [altitude] The heights that it stands between.
 * @property {[number, number]} [slope] The slopes that it stands between.
 * @property {number} [patchiness] From 0, evenly mixed, to 1, almost only in stands of its own.
 * @property {number} [stand] Assets with the same number share their stands.
 * @property {number} [lean] From 0, upright, to 1, square to the ground.
 * @property {number} [sink] How deep its origin is buried, in the model's units.
 * @property {number} [shrink] The share of its size that it has lost at the top of its altitude range.
 * @property {number} [inClearings] From 0, kept out of clearings, to 1, as common there as elsewhere.
 * @property {number} [inWoods] From 0, only in clearings, to 1, which is the default.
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
