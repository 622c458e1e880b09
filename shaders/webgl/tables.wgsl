// The tables that stand in for storage buffers. Each is a texture of four words a texel, read row by row.

const TABLE_WIDTH: u32 = 4096;

// Two texels a slot.
@group(0) @binding(2) var store_table: texture_2d<u32>;
// The assets' records and then their tiles', as `src/webgl/tables.rs` writes them.
@group(0) @binding(3) var asset_table: texture_2d<u32>;
// A camera's entries: a chunk's origin and a slot. The slot is a mesh's own, or a chunk's first plus the order of its cards.
@group(0) @binding(4) var list_table: texture_2d<u32>;
// For each chunk, the orders of `src/webgl/orders.rs`.
@group(0) @binding(5) var order_table: texture_2d<u32>;

fn table_texel(index: u32) -> vec2u {
    return vec2(index % TABLE_WIDTH, index / TABLE_WIDTH);
}

// The centre and the radius.
const ASSET_SPHERE: u32 = 0;
// The half size and the cylinder's radius.
const ASSET_BOX: u32 = 1;
// The tight radius, the sway, the switch size or 0 without a mesh, and the first tile's texel.
const ASSET_KIND: u32 = 2;
// The technique's number and its first three parameters.
const ASSET_METHOD: u32 = 3;
// The flags, the tile size, 8 times the first resident mip plus the last, and the specular scale or -1.
const ASSET_ATLAS: u32 = 4;
// The mean albedo and the emission's scale.
const ASSET_COLOR: u32 = 5;
// The width in pixels up to which it can be in the far-field cache.
const ASSET_CACHING: u32 = 6;
const ASSET_TEXELS: u32 = 7;

// Beside the flags of `rules/card.wgsl`: its texels are in the compressed pages.
const ASSET_COMPRESSED: u32 = 0x200;

// The u, v and depth axes come first. Then the outline that `src/webgl/looks.rs` fits, in x and y, and the texels per unit, in w.
const TILE_DENSITY: u32 = 3;
// Next is the tile's look, for splats. The centroid and the area, and then the albedo, which only the CPU reads.
const TILE_CENTROID: u32 = 4;
// Two texels of words, since a vertex costs by the texels that it reads. As halves: the albedo, the occlusion term, the normal, and how much
// that term rises over the triangle's height. Then as bytes the roughness, metalness, translucency and specular scale; as halves the
// emission, and the height over the root of the area; and as bytes the view's axis.
const TILE_SURFACE: u32 = 6;
// Two texels of words: for each resident mip, what `place_corner` reads.
const TILE_PLACES: u32 = 8;
const TILE_TEXELS: u32 = 10;

fn record_words(index: u32) -> vec4u {
    return textureLoad(asset_table, table_texel(index), 0);
}

fn record(index: u32) -> vec4f {
    return bitcast<vec4f>(record_words(index));
}

fn tile_place(tile: u32, mip: u32) -> u32 {
    return record_words(tile + TILE_PLACES + mip / 4u)[mip & 3u];
}

fn asset_record(asset: u32, field: u32) -> vec4f {
    return record(asset * ASSET_TEXELS + field);
}
