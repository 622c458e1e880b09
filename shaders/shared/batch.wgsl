// One batch of a bake: a few views, captured side by side and then filtered.

import super::assets::TileRecord;

// Captured pixels along a texel's side. Each has four samples.
const SUPERSAMPLING: u32 = 2;

struct Batch {
    center: vec3f,
    first_tile: u32,
    // The capture's tiles across and down.
    grid: vec2u,
    tile_size: u32,
    last_mip: u32,
    emission_scale: f32,
    // Where it is not zero, blended materials are tested against it.
    cutoff: f32,
    // The depth layer being peeled.
    layer: u32,
    // 1 takes each texel from one sample. The layers of a solid are numbered afresh at every outline, so a mean
    // across one would be a depth at which there is no surface.
    unfiltered: u32,
    // Scales the sharpening.
    sharpness: f32,
    // For each mip: where it starts in a tile's pyramid, where it starts in a full-size plane of the
    // sheet and in a half-size one, and the sheet's row length, all in texels.
    mips: array<vec4u, 9>,
}

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<storage> captured_tiles: array<TileRecord>;
