// The public API's arguments and results. Units are metres and degrees; colours are linear.
// What Rust reads or writes is generated from its structs, and only named here. The rest exists only in JavaScript.

/** @import { Asset } from './asset.js' */
/** @import { Resolver } from './sources.js' */
/** @import * as Rust from '../wasm/birnam.js' */

/**
 * @typedef {Rust.AssetInfo} AssetInfo
 * @typedef {Rust.AtlasOptions} AtlasOptions
 * @typedef {Rust.BakeOptions} BakeOptions
 * @typedef {Rust.Bounds} Bounds
 * @typedef {Rust.Channel} Channel
 * @typedef {Rust.ColorOptions} ColorOptions
 * @typedef {Rust.Flags} Flags
 * @typedef {Rust.GrowOptions} GrowOptions
 * @typedef {Rust.Measurement} Measurement
 * @typedef {Rust.MeasureOptions} MeasureOptions
 * @typedef {Rust.Score} Score
 * @typedef {Rust.Stats} Stats
 * @typedef {Rust.Technique} Technique
 * @typedef {Rust.Trunk} Trunk
 * @typedef {Rust.Vec3} Vec3
 * @typedef {Partial<Rust.Budget>} Budget
 * @typedef {Required<Rust.Environment>} Environment
 * @typedef {Rust.Output} LayerOutput
 * @typedef {Required<Rust.Settings>} Settings
 */

/**
 * @typedef {Float32Array | Float64Array | readonly number[]} Numbers
 * @typedef {number | Iterable<number>} Ids
 * @typedef {'spruce' | 'pine' | 'fir' | 'larch' | 'oak' | 'beech' | 'birch' | 'maple' | 'aspen' | 'bush' | 'fern'
 *   | 'grass' | 'rock' | 'log'} Species
 */

/**
 * @typedef {object} Task
 * @property {AbortSignal} [signal] Aborting rejects with its reason, and leaves the scene as it was.
 * @property {(fraction: number) => void} [onProgress] Rises to 1.
 */

/**
 * @typedef {object} CreateOptions
 * @property {HTMLCanvasElement | OffscreenCanvas} [canvas] Frames have its `width` and `height`.
 * @property {GPUDevice} [device] The host's own. By default Birnam makes one, and replaces it if it is lost.
 * @property {number} [maxGpuBytes] Past it, a call fails with `out-of-memory` rather than allocate.
 * @property {number} [maxAssetBytes] The budget for atlases and meshes on the GPU. The default is 512 MB.
 * @property {number} [maxPixels] A view with more pixels is drawn smaller and scaled up. The default is 2.5 million.
 * @property {boolean} [compress] Stores atlases as BC7 or ASTC, if the device has one. The default is on, except on software.
 * @property {boolean | { name?: string, maxBytes?: number, deferred?: boolean }} [cache] Keeps bakes in the browser for later visits.
 * @property {boolean} [leftHanded] For a host whose axes are. Models are drawn with x reversed, and so are not mirrored.
 * @property {LayerOutput[]} [layers] What `renderLayer` will be asked for, so that it is compiled ahead.
 * @property {AbortSignal} [signal]
 * @property {(fraction: number) => void} [onProgress] Rises to 1, mostly as the wasm downloads.
 */

/**
 * How frames to come will differ from the present ones, besides their settings. `layers` is what `renderLayer` will be
 * asked for, and `target` has textures like those that `render` will be given.
 * @typedef {Omit<Rust.PrepareOptions, 'settings'> & { layers?: LayerOutput[], target?: Target }} Prospect
 * @typedef {Partial<Settings> & Prospect} PrepareOptions
 */

/**
 * @typedef {object} Transforms
 * @property {Numbers} positions For each instance, the xyz that the model's own origin goes to.
 * @property {Numbers} [rotations] Quaternions xyzw.
 * @property {Numbers} [scales] xyz. A negative one mirrors.
 */

/**
 * New instances. `scales` may also be one number for each. `yaws` are turns about +Y in degrees, in place of `rotations`.
 * @typedef {Transforms & { yaws?: Numbers, tints?: Numbers }} Placements
 */

/**
 * @typedef {object} Group
 * @property {Asset} asset
 * @property {Uint32Array} ids
 * @property {{ positions: Float64Array, rotations: Float32Array, scales: Float32Array }} transforms
 * @property {Float32Array} tints RGB multipliers.
 * @property {Float32Array} [colors] RGB and mix, if any of them has a colour.
 * @property {Uint8Array} flags The bits of `FLAGS`.
 */

/**
 * A `Group`, in which what is left out takes its default.
 * @typedef {{ asset: Asset, ids: Ids, transforms: Transforms, tints?: Numbers, colors?: Numbers,
 *   flags?: Uint8Array | readonly number[] }} GroupInput
 */

/**
 * A perspective with reversed depth, or a host's column-major matrices with WebGPU's clip space.
 * @typedef {{ position: Vec3, target: Vec3, up?: Vec3, fovY: number }
 *   | { view: ArrayLike<number>, projection: ArrayLike<number> }} Camera
 */

/**
 * @typedef {object} Target
 * @property {GPUTexture} [color] Eight-bit colour gets tone-mapped sRGB; `rgba16float` gets linear light.
 * @property {GPUTexture} [depth] With it, the frame is depth-tested and blended. Without, it replaces the colour.
 * @property {[number, number, number, number]} [viewport] Left, top, width and height in pixels.
 */

/**
 * @typedef {{ width: number, height: number, output?: 'color' | 'albedo' }} SnapshotOptions
 * @typedef {{ width: number, height: number, output?: LayerOutput, repeat?: boolean }} LayerOptions
 * @typedef {{ id: number, position: Vec3 }} Pick
 */

/**
 * Single-sampled and linear, with straight alpha that is coverage.
 * @typedef {object} Layer
 * @property {GPUTexture} depth In the camera's own convention, with the far value where nothing was drawn.
 * @property {GPUTexture} [color]
 * @property {GPUTexture} [shadowOffset] With `color`: how far towards a light to look up a shadow, in metres.
 * @property {GPUTexture} [first] All that a `'gbuffer'` has, with `second`. It has no `depth`.
 * @property {GPUTexture} [second]
 * @property {GPUTexture} [albedo]
 * @property {GPUTexture} [normal] In world space. It is shorter than 1 where the normals under a pixel disagree.
 * @property {GPUTexture} [material] Roughness, metalness and ambient occlusion.
 * @property {GPUTexture} [emission]
 * @property {GPUTexture} [translucency] In its one channel, the share of light that also shows on the far side.
 * @property {GPUTexture} [edge] On a mesh's edge, the way to the neighbour that covers part of the pixel, times that part.
 * @property {GPUTexture} [sway] How far the wind has carried the surface since the view's last frame, in world space.
 */

/**
 * Hills from a seed, a square grid of heights in rows along x, or a plane. `size` is a side, centred on the origin.
 * @typedef {{ seed: number, size: number, height: number } | { heights: Numbers, size: number }
 *   | { height: number } | RasterTerrain} Terrain
 */

/**
 * @typedef {object} RasterTerrain
 * @property {import('./placing-types.js').Raster | import('./placing-types.js').ImageField} ground
 * @property {ImageSource} [color] An sRGB picture that is laid over it.
 * @property {boolean} [mirror] Repeats it in mirror image. By default it ends at its edges.
 */

/**
 * @typedef {{ parts: PartData[] } | PictureData} ModelData
 * @typedef {{ width: number, height: number, data: Uint8Array | Uint8ClampedArray }} Pixels RGBA, top row first.
 * @typedef {Pixels | ImageBitmapSource} ImageSource
 */

/**
 * One quad that faces +Z and shows an image, for a billboard.
 * @typedef {Rust.ImageOptions & { image: ImageSource }} PictureData
 */

/**
 * Triangles of one material, with glTF's conventions.
 * @typedef {object} PartData
 * @property {Numbers} positions
 * @property {Numbers} [normals] Without them it is faceted.
 * @property {Numbers} [uvs] (0, 0) is an image's top left.
 * @property {Numbers} [secondUvs]
 * @property {Numbers} [colors] RGB or RGBA.
 * @property {Uint32Array | Uint16Array | Uint8Array | readonly number[]} [indices]
 * @property {MaterialData} [material]
 */

/**
 * By default a white, rough, opaque dielectric.
 * @typedef {{ [Field in keyof Rust.MaterialOptions]:
 *   Field extends `${string}Texture` ? ImageSource | TextureData : NonNullable<Rust.MaterialOptions[Field]> }} MaterialData
 */

/** @typedef {Omit<Rust.TextureOptions, 'image'> & { image: ImageSource }} TextureData */

/**
 * Fields in place of the file's. A texture of `null` removes the file's.
 * @typedef {{ [Field in keyof MaterialData]?: MaterialData[Field] | null }} MaterialChanges
 */

/**
 * `node` keeps only the nodes with these names, and their descendants. `materials` is by name, or `'*'` for all.
 * @typedef {Omit<Rust.ImportOptions, 'node' | 'materials'>
 *   & { node?: string | readonly string[], materials?: Record<string, MaterialChanges> }} ImportOptions
 */

/**
 * @typedef {ImportOptions & { resolve?: Resolver }} LoadOptions
 * @typedef {{ by?: Rust.SplitBy }} SplitOptions
 */

/**
 * @typedef {object} AtlasPicture
 * @property {ImageData} image The tiles, row by row.
 * @property {number} columns
 * @property {number} level The mip that it shows.
 * @property {number} levels How many mips the atlas has.
 */

export {};
