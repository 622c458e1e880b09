// Reprojects the far-field cache's front layer to the view. `src/webgpu/caches/far_plan.rs` has the method.
//
// The warp follows a smooth depth: one for each screen tile, interpolated. A smooth warp only moves and stretches
// the image, so nothing is lost. One that followed each texel's own depth would drop tips that are thinner than their parallax.
// Depths are stored inverted, as the split's radius over the depth.

import super::coverage::word_low_half;
import super::frame::{frame, FARTHEST};

// Premultiplied colour or albedo. A surface's emission, if the scene has any, is in the next two slices.
@group(0) @binding(72) var far_color: texture_2d_array<f32>;
// The word that `coverage.wgsl` describes.
@group(0) @binding(73) var far_depth: texture_2d_array<u32>;
// For each tile that holds anything: its inverse depth, 1, and its mean coverage. Otherwise zeros.
@group(0) @binding(74) var far_tiles: texture_2d_array<f32>;
// Premultiplied: the normal and occlusion, and in the next two slices roughness, metalness, translucency and specular.
@group(0) @binding(75) var far_surface: texture_2d_array<f32>;
@group(0) @binding(76) var clamp_sampler: sampler;

// Catmull-Rom alone would soften foliage, so the filter adds this much of an unsharp mask. A cubic with deeper lobes is as
// sharp, but shifts the image by up to a tenth of a texel, which flickers.
const UNSHARP_AMOUNT: f32 = 0.24;

// Where a pixel lies in the layer.
struct FarTexel {
    position: vec2f,
    // The depth of the pixel's ray in the layer, for each metre of its depth in the view.
    depth_scale: f32,
    // As `far_tiles` has them. The layer shows nothing here if the inverse depth is 0.
    inverse_depth: f32,
    mean_coverage: f32,
}

fn view_inverse_depth(depth_scale: f32, stored: f32) -> f32 {
    return depth_scale * stored / (frame.split_radius - frame.far_parallax.z * stored);
}

fn far_texel(position: vec2f) -> FarTexel {
    if frame.split_side == 0u {
        return FarTexel();
    }
    let center = vec3(position, 1.0);
    let at_infinity = frame.far_from_pixel * center;
    var point = at_infinity + frame.far_parallax * (clamp(dot(frame.far_guess.xyz, center), 0.0, frame.far_guess.w) / frame.split_radius);
    var found = vec2(0.0);
    // A fixed-point iteration, as in Bowles et al. 2012.
    for (var step = 0; step < 2; step++) {
        let tile = textureSampleLevel(far_tiles, clamp_sampler, point.xy / point.z * frame.far_texel_size, frame.far_layer, 0.0);
        if tile.y < 1e-3 {
            return FarTexel();
        }
        found = tile.xz / tile.y;
        point = at_infinity + frame.far_parallax * view_inverse_depth(at_infinity.z, found.x);
    }
    return FarTexel(point.xy / point.z, at_infinity.z, found.x, found.y);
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
    let inverse = view_inverse_depth(far.depth_scale, select(far.inverse_depth, own, own > 0.0));
    return select(FARTHEST, 1.0 / inverse, far.inverse_depth > 0.0);
}

// A 4 x 4 cubic filter as five bilinear taps, without its corners.
struct CubicTaps {
    center: vec2f,
    before: vec2f,
    after: vec2f,
    // Left, right, up and down. The centre has the rest.
    weights: vec4f,
}

fn cubic_taps(far: FarTexel) -> CubicTaps {
    let first = floor(far.position - 0.5) + 0.5;
    let f = far.position - first;
    // Coverage cannot go below zero, so around sparse trees the negative lobes would add to it.
    let lobes = smoothstep(0.15, 0.5, far.mean_coverage) * f * (1.0 - f);
    let before = -lobes * (0.5 + UNSHARP_AMOUNT - 0.5 * f);
    let after = -lobes * (UNSHARP_AMOUNT + 0.5 * f);
    let middle = 1.0 - before - after;
    let second = f * f * (3.0 - 2.0 * f) - before;
    let weights = vec4(before.x, after.x, before.y, after.y) * middle.yyxx;
    let to_uv = frame.far_texel_size;
    let total = middle.x * middle.y + dot(weights, vec4(1.0));
    return CubicTaps((first + second / middle) * to_uv, (first - 1.0) * to_uv, (first + 2.0) * to_uv, weights / total);
}

fn far_tap(plane: texture_2d_array<f32>, uv: vec2f, slice: u32) -> vec4f {
    return textureSampleLevel(plane, clamp_sampler, uv, slice + frame.far_layer, 0.0);
}

// `center` is the first tap's value.
fn far_cubic(plane: texture_2d_array<f32>, taps: CubicTaps, center: vec4f) -> vec4f {
    let sides = mat4x4(
        far_tap(plane, vec2(taps.before.x, taps.center.y), 0u), far_tap(plane, vec2(taps.after.x, taps.center.y), 0u),
        far_tap(plane, vec2(taps.center.x, taps.before.y), 0u), far_tap(plane, vec2(taps.center.x, taps.after.y), 0u),
    );
    return center * (1.0 - dot(taps.weights, vec4(1.0))) + sides * taps.weights;
}

// Keeps a filtered colour premultiplied, with a coverage from 0 to 1.
fn without_overshoot(color: vec4f) -> vec4f {
    return select(vec4(0.0), max(color, vec4(0.0)) / max(color.a, 1.0), color.a > 0.002);
}
