// Reads what the resolve has left. Outside the active screen tiles its textures hold nothing of this frame.

import super::coverage::word_low_half;
import super::frame::{frame, FARTHEST};
import super::screen_tiles::{tile_mask_shift, tile_mask_word, STATE_PLANE, STATE_RASTERISED, TILE_PIXELS};

@group(0) @binding(71) var<storage> screen_tile_masks: array<u32>;
// The depth's bits, and the word that `coverage.wgsl` describes.
@group(0) @binding(35) var resolved_depth: texture_2d<u32>;
// Both are premultiplied.
@group(0) @binding(36) var resolved_color: texture_2d<f32>;
@group(0) @binding(42) var taa_result: texture_2d<f32>;
// As `raster_texel.wgsl` packs a surface.
@group(0) @binding(37) var resolved_surface: texture_2d<u32>;

fn near_state(pixel: vec2u) -> u32 {
    if frame.has_near == 0u {
        return 0u;
    }
    let tile = pixel / TILE_PIXELS;
    return (screen_tile_masks[tile_mask_word(tile, STATE_PLANE)] >> tile_mask_shift(tile)) & 3u;
}

struct NearDepth {
    depth: f32,
    coverage: f32,
    word: u32,
}

fn near_depth_at(pixel: vec2u) -> NearDepth {
    if near_state(pixel) == 0u {
        return NearDepth(FARTHEST, 0.0, 0u);
    }
    let texel = textureLoad(resolved_depth, pixel, 0);
    return NearDepth(bitcast<f32>(texel.x), word_low_half(texel.y), texel.y);
}

fn near_color_at(pixel: vec2u) -> vec4f {
    let state = near_state(pixel);
    if state == 0u {
        return vec4(0.0);
    }
    if state == STATE_RASTERISED && frame.has_taa != 0u {
        return textureLoad(taa_result, pixel, 0);
    }
    return textureLoad(resolved_color, pixel, 0);
}

fn clamped_pixel(pixel: vec2i) -> vec2u {
    return vec2u(clamp(pixel, vec2(0), vec2i(frame.size) - 1));
}
