// What the raster pass left: meshes, and the depth of the ground, at each of a pixel's samples.

import super::frame::{depth_from_buffer, FARTHEST};

// False when the frame has no raster pass.
override RASTER: bool = true;

@if(MULTISAMPLED) @group(0) @binding(30) var raster_depth: texture_depth_multisampled_2d;
@if(!MULTISAMPLED) @group(0) @binding(30) var raster_depth: texture_depth_2d;
// Lit colour with four samples, and otherwise as `raster_texel.wgsl` says.
@if(MULTISAMPLED) @group(0) @binding(31) var raster_color: texture_multisampled_2d<f32>;
@if(!MULTISAMPLED) @group(0) @binding(31) var raster_color: texture_2d<u32>;

// With one sample a pixel, all four are that one.
@if(MULTISAMPLED) const LAST_SAMPLE: u32 = 3;
@if(!MULTISAMPLED) const LAST_SAMPLE: u32 = 0;

fn raster_depth_of(pixel: vec2u, index: u32) -> f32 {
    if !RASTER {
        return FARTHEST;
    }
    return depth_from_buffer(textureLoad(raster_depth, pixel, i32(min(index, LAST_SAMPLE))));
}

fn raster_depths(pixel: vec2u) -> vec4f {
    return vec4(raster_depth_of(pixel, 0u), raster_depth_of(pixel, 1u), raster_depth_of(pixel, 2u), raster_depth_of(pixel, 3u));
}

fn farthest_raster_depth(pixel: vec2u) -> f32 {
    let depths = raster_depths(pixel);
    return max(max(depths.x, depths.y), max(depths.z, depths.w));
}
