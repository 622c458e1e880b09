// The shapes of the public API's arguments and results. Units are metres and degrees; colours are linear.

/** @import { Asset } from './asset.js' */

/**
 * @typedef {[number, number, number]} Vec3
 * @typedef {Float32Array | Float64Array | readonly number[]} Numbers
 * @typedef {number | Iterable<number>} Ids
 * @typedef {{ min: Vec3, max: Vec3 }} Bounds
 * @typedef {'hemi-octahedral' | 'octahedral' | 'azimuth-elevation' | 'ring' | 'six-view' | 'six-view-single'
 *   | 'true-impostor' | 'billboard' | 'crossed-cards'} Technique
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
 * @property {boolean} [compress] Stores atlases as BC7 or ASTC, if the device has one. The default is on, except on software.
 * @property {boolean | { name?: string, maxBytes?: number }} [cache] Keeps bakes in the browser for later visits.
 * @property {boolean} [leftHanded] For a host whose axes are. Models are drawn with x reversed, and so are not mirrored.
 * @property {LayerOutput[]} [layers] What `renderLayer` will be asked for, so that it is compiled ahead.
 * @property {AbortSignal} [signal]
 * @property {(fraction: number) => void} [onProgress] Rises to 1, mostly as the wasm downloads.
 */

/**
 * @typedef {NonNullable<LayerOptions['output']>} LayerOutput
 * @typedef {object} Prospect How frames to come will differ from the present ones, besides their settings.
 * @property {boolean} [shadows] As in the environment.
 * @property {boolean} [terrain] Whether there will be a ground.
 * @property {boolean} [cover] Whether there will be a cover.
 * @property {LayerOutput[]} [layers] What `renderLayer` will be asked for, from now on.
 * @property {Target} [target] Textures like those that `render` will be given, from now on.
 * @typedef {Partial<Settings> & Prospect} PrepareOptions
 */

/**
 * @typedef {object} BakeOptions
 * @property {Technique} [technique]
 * @property {number} [views] Tiles a side for grid layouts, or the level views of a ring.
 * @property {number} [tileSize] In texels, up to 512. It is rounded up to a size that packs well.
 * @property {boolean} [blend] Blends the nearest views, as by default. Otherwise the nearest is shown alone.
 * @property {boolean} [parallax] Corrects parallax with the captured depth. The default is on when blending.
 * @property {number} [rows] Azimuth-elevation: an odd number of rows.
 * @property {4 | 8} [layers] True impostor: its depth layers.
 * @property {number} [marchSteps] True impostor: the even steps that a ray takes through the volume.
 * @property {number} [refineSteps] True impostor: the halvings that narrow a crossing.
 * @property {'tested' | 'blended'} [alpha] Billboard: the default follows the model's materials.
 * @property {number} [fade] Blended billboard: how near to geometry it fades, as a share of the model's longest side.
 * @property {number} [pixelSize] Billboard: its height on screen, whatever its distance and scale.
 * @property {2 | 3} [cards] Crossed cards: how many stand upright.
 * @property {boolean} [top] Crossed cards: whether there is also a level one.
 */

/**
 * @typedef {object} AssetInfo
 * @property {Technique} technique
 * @property {number} tiles
 * @property {number} tileSize
 * @property {number} gpuBytes The atlas alone.
 * @property {boolean} compressed
 * @property {'bake' | 'cache' | 'file'} origin Where its atlas came from.
 * @property {number} meshBytes The mesh and its textures, which assets of one model share.
 * @property {Bounds} bounds
 * @property {number} switchPixels The width of its bounding sphere on screen above which the mesh takes over.
 * @property {number} instances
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
 * @typedef {object} Flags
 * @property {boolean} [hidden]
 * @property {boolean} [selected] Outlined.
 * @property {boolean} [pinned] Drawn as its mesh at any distance.
 * @property {boolean} [pointing] A billboard points at the camera's position.
 * @property {boolean} [cylindrical] A billboard turns only about its up axis.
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
 * @typedef {{ width: number, height: number, output?: 'color' | 'surface' | 'depth', repeat?: boolean }} LayerOptions
 * @typedef {{ id: number, position: Vec3 }} Pick
 */

/**
 * Single-sampled and linear, with straight alpha that is coverage.
 * @typedef {object} Layer
 * @property {GPUTexture} depth In the camera's own convention, with the far value where nothing was drawn.
 * @property {GPUTexture} [color]
 * @property {GPUTexture} [albedo]
 * @property {GPUTexture} [normal] In world space. It is shorter than 1 where the normals under a pixel disagree.
 * @property {GPUTexture} [material] Roughness, metalness and ambient occlusion.
 * @property {GPUTexture} [emission]
 * @property {GPUTexture} [translucency] In its one channel, the share of light that also shows on the far side.
 * @property {GPUTexture} [edge] On a mesh's edge, the way to the neighbour that covers part of the pixel, times that part.
 * @property {GPUTexture} [sway] How far the wind has carried the surface since the view's last frame, in world space.
 */

/**
 * @typedef {object} Stats
 * @property {number} instances
 * @property {number} gpuBytes All the buffers and textures that this Birnam holds.
 * @property {{ meshes: number, cards: number, splats: number }} drawn In the view's last frame.
 * @property {{ name: string, milliseconds: number }[]} passes That frame's GPU time by pass, and last the whole
 *   `frame`. It is empty on a device without `timestamp-query`.
 */

/**
 * @typedef {object} Settings
 * @property {'auto' | 'mesh' | 'impostor'} representation
 * @property {'tuned' | 'plain'} pipeline
 * @property {'lit' | 'albedo' | 'classes'} shading `classes` shows meshes orange, cards green and splats blue.
 * @property {boolean} antialias Four samples a pixel for meshes and the ground.
 * @property {boolean} temporal Antialiases meshes over a run of frames instead, which is faster.
 * @property {number} meshSwitch Scales the size at which assets become meshes. Above 1 is faster and blurrier.
 * @property {number} splatPixels Instances narrower than this many pixels may become splats.
 */

/**
 * @typedef {object} Environment
 * @property {'none' | 'clear' | 'panorama'} sky
 * @property {boolean} showSky Whether a sky is drawn as well as giving light.
 * @property {number} hour Solar time, from 0 to 24, for a clear sky.
 * @property {Vec3 | null} sunDirection Towards the sun, in place of the sky's own.
 * @property {Vec3 | null} sunColor In place of the sky's own.
 * @property {Vec3} ambient The even light when there is no sky.
 * @property {boolean} shadows
 * @property {number} haze Extinction a kilometre at height zero. 0.1 is a clear day and 2 is mist.
 * @property {number} hazeHeight The climb over which haze thins to about a third.
 * @property {number} wind From 0 to 2, where 1 is a fresh breeze.
 * @property {number} windDirection Where it blows to, from +x towards +z.
 * @property {number} exposure
 * @property {boolean} toneMapping Rolls highlights off rather than clipping them.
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
 * @typedef {object} PictureData
 * @property {ImageSource} image
 * @property {number} [height] The width follows from the image's shape. The default is 1.
 * @property {boolean} [lit] Lights it as a matt surface. By default it shows its own colours.
 * @property {boolean} [standing] Puts the origin on its lower edge rather than at its centre.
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
 * @typedef {object} MaterialData
 * @property {[number, number, number, number]} [baseColor]
 * @property {number} [metallic]
 * @property {number} [roughness]
 * @property {Vec3} [emission]
 * @property {number} [translucency] The share of light that also shows on the far side. A leaf has about 0.35.
 * @property {number} [normalScale]
 * @property {number} [occlusionStrength]
 * @property {'opaque' | 'mask' | 'blend'} [alphaMode]
 * @property {number} [alphaCutoff]
 * @property {boolean} [doubleSided]
 * @property {boolean} [unlit]
 * @property {ImageSource | TextureData} [baseColorTexture]
 * @property {ImageSource | TextureData} [metalRoughTexture] Roughness in green, metalness in blue.
 * @property {ImageSource | TextureData} [normalTexture]
 * @property {ImageSource | TextureData} [occlusionTexture]
 * @property {ImageSource | TextureData} [emissionTexture]
 */

/**
 * @typedef {object} TextureData
 * @property {ImageSource} image
 * @property {boolean} [secondUv]
 * @property {[number, number, number, number, number, number]} [transform] Of the UVs: two columns, then the offset.
 * @property {['repeat' | 'mirror' | 'clamp', 'repeat' | 'mirror' | 'clamp']} [wrap]
 * @property {boolean} [nearest] Magnifies to square texels.
 */

export {};
