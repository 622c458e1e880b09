// Screen tiles: squares of 8 x 8 pixels. The pixel passes run only on the tiles that hold something.
//
// Culling marks the tiles that splats can touch. Binning adds those with cards, meshes or ground, lists them all, and
// records each one's state for the passes that cover the whole frame.

import super::frame::frame;

const TILE_PIXELS: u32 = 8;

// An item of the list of active tiles has the tile's x and y in twelve bits each, and above them these flags.
const TILE_CARDS: u32 = 0x1000000;
const TILE_SPLATS: u32 = 0x2000000;
const TILE_RASTER: u32 = 0x4000000;
// One of its listed cards has `ENTRY_UNUSUAL`.
const TILE_UNUSUAL: u32 = 0x8000000;

// The masks have two planes, each with two bits a tile.
const SPLAT_PLANE: u32 = 0;
const STATE_PLANE: u32 = 1;

// A tile's state is 0 if it is empty.
const STATE_RESOLVED: u32 = 1;
const STATE_RASTERISED: u32 = 2;

fn screen_tile_counts() -> vec2u {
    return (frame.size + TILE_PIXELS - 1u) / TILE_PIXELS;
}

fn tile_mask_word(tile: vec2u, plane: u32) -> u32 {
    return 2u * (tile.y * ((screen_tile_counts().x + 15u) / 16u) + tile.x / 16u) + plane;
}

fn tile_mask_shift(tile: vec2u) -> u32 {
    return 2u * (tile.x % 16u);
}

fn item_tile(item: u32) -> vec2u {
    return vec2(item, item >> 12u) & vec2(0xfffu);
}

// Any run of a tile's 64 threads is a compact block, so that however many run in step, they meet few cards.
fn tile_pixel(tile: vec2u, lane: u32) -> vec2u {
    return tile * TILE_PIXELS + vec2((lane & 3u) | ((lane >> 2u) & 4u), ((lane >> 2u) & 3u) | ((lane >> 3u) & 4u));
}
