// Reads what the raster pass left: meshes, and the depth of the ground, at each of a pixel's samples.
// A frame without a raster pass finds nothing, whatever the textures hold.

import super::frame::{frame, depth_from_buffer};

@if(MULTISAMPLED) @group(0) @binding(30) var raster_depth: texture_depth_multisampled_2d;
@if(!MULTISAMPLED) @group(0) @binding(30) var raster_depth: texture_depth_2d;
// Lit colour with four samples, and otherwise as `raster_texel.wgsl` says.
@if(MULTISAMPLED) @group(0) @binding(31) var raster_color: texture_multisampled_2d<f32>;
@if(!MULTISAMPLED) @group(0) @binding(31) var raster_color: texture_2d<u32>;
@if(!MULTISAMPLED) @group(0) @binding(32) var raster_mask: texture_2d<f32>;

// With one sample a pixel, all four are that one.
@if(MULTISAMPLED) const LAST_SAMPLE: u32 = 3;
@if(!MULTISAMPLED) const LAST_SAMPLE: u32 = 0;

// The value in the depth buffer, which is reversed.
@if(!SHADOW) fn raster_buffer_depth(pixel: vec2u, index: u32) -> f32 {
    if frame.has_raster == 0u {
        return 0.0;
    }
    return textureLoad(raster_depth, pixel, i32(min(index, LAST_SAMPLE)));
}
@if(SHADOW) fn raster_buffer_depth(pixel: vec2u, index: u32) -> f32 {
    return 0.0;
}

// Whether a mesh drew there, or a card of the plain pipeline.
@if(!MULTISAMPLED) fn is_mesh_at(pixel: vec2u) -> bool {
    return frame.has_raster_color != 0u && textureLoad(raster_mask, pixel, 0).r > 0.0;
}

@if(!MULTISAMPLED && !SHADOW) fn raster_texel_at(pixel: vec2u) -> vec4u {
    if frame.has_raster_color == 0u {
        return vec4(0u);
    }
    return select(vec4(0u), textureLoad(raster_color, pixel, 0), textureLoad(raster_mask, pixel, 0).r > 0.0);
}

@if(SHADOW) fn raster_texel_at(pixel: vec2u) -> vec4u {
    return vec4(0u);
}

fn raster_depth_of(pixel: vec2u, index: u32) -> f32 {
    return depth_from_buffer(raster_buffer_depth(pixel, index));
}

fn raster_depths(pixel: vec2u) -> vec4f {
    return vec4(raster_depth_of(pixel, 0u), raster_depth_of(pixel, 1u), raster_depth_of(pixel, 2u), raster_depth_of(pixel, 3u));
}

fn farthest_raster_depth(pixel: vec2u) -> f32 {
    let depths = raster_depths(pixel);
    return max(max(depths.x, depths.y), max(depths.z, depths.w));
}
