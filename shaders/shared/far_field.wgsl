// Reads the far-field cache's front layer, by the rules of `rules/reprojection.wgsl`.

import package::rules::reprojection::{CubicTaps, FarTexel, Warp, cubic_sample, cubic_taps, view_inverse_depth, warped_texel};
import super::coverage::word_low_half;
import super::frame::{frame, FARTHEST};

// Premultiplied colour or albedo. A surface's emission, if the scene has any, is in the next two slices.
@group(0) @binding(72) var far_color: texture_2d_array<f32>;
// The word that `coverage.wgsl` describes.
@group(0) @binding(73) var far_depth: texture_2d_array<u32>;
// Each tile's `far_tile`.
@group(0) @binding(74) var far_tiles: texture_2d_array<f32>;
// Premultiplied: the normal and occlusion, and in the next two slices roughness, metalness, translucency and specular.
@group(0) @binding(75) var far_surface: texture_2d_array<f32>;
@group(0) @binding(76) var clamp_sampler: sampler;

fn far_warp() -> Warp {
    return Warp(frame.far_from_pixel, frame.far_parallax, frame.far_guess, frame.split_radius, frame.far_texel_size);
}

fn far_texel(position: vec2f) -> FarTexel {
    if frame.split_side == 0u {
        return FarTexel();
    }
    return warped_texel(far_warp(), far_tiles, clamp_sampler, frame.far_layer, position);
}

fn far_word_at(far: FarTexel, offset: vec2i) -> u32 {
    if far.inverse_depth == 0.0 {
        return 0u;
    }
    return textureLoad(far_depth, vec2i(far.position) + offset, frame.far_layer, 0).x;
}

// Beside a silhouette, where the filter spreads coverage, it is the tile's depth.
fn far_depth_of(far: FarTexel, word: u32) -> f32 {
    let own = word_low_half(word);
    let inverse = view_inverse_depth(far_warp(), far.depth_scale, select(far.inverse_depth, own, own > 0.0));
    return select(FARTHEST, 1.0 / inverse, far.inverse_depth > 0.0);
}

fn far_taps(far: FarTexel) -> CubicTaps {
    return cubic_taps(far, frame.far_texel_size);
}

fn far_tap(plane: texture_2d_array<f32>, uv: vec2f, slice: u32) -> vec4f {
    return textureSampleLevel(plane, clamp_sampler, uv, slice + frame.far_layer, 0.0);
}

// `center` is the first tap's value.
fn far_cubic(plane: texture_2d_array<f32>, taps: CubicTaps, center: vec4f) -> vec4f {
    return cubic_sample(plane, clamp_sampler, frame.far_layer, taps, center);
}
