// Reprojects a layer of the far-field cache to the view. `src/caches/far_plan.rs` has the method.
//
// The warp follows a smooth depth: one for each screen tile, interpolated. A smooth warp only moves and stretches
// the image, so nothing is lost. One that followed each texel's own depth would drop tips that are thinner than their parallax.
// Depths are stored inverted, as the split's radius over the depth.

// Catmull-Rom alone would soften foliage, so the filter adds this much of an unsharp mask. A cubic with deeper lobes is as
// sharp, but shifts the image by up to a tenth of a texel, which flickers.
const UNSHARP_AMOUNT: f32 = 0.24;
// A tile whose nearest inverse depth is this far from its mean holds a silhouette, which the warp must follow.
// Any other is warped by its mean, which halves the error within a canopy.
const SILHOUETTE_GAP = vec2f(0.1, 0.2);

// As `src/caches/reprojection.rs` describes it.
struct Warp {
    texel_from_pixel: mat3x3f,
    parallax: vec3f,
    guess: vec4f,
    radius: f32,
    // In texture coordinates.
    texel_size: vec2f,
}

// Where a pixel lies in the layer.
struct FarTexel {
    position: vec2f,
    // The depth of the pixel's ray in the layer, for each metre of its depth in the view.
    depth_scale: f32,
    // Of the tiles there. The layer shows nothing here if the inverse depth is 0.
    inverse_depth: f32,
    mean_coverage: f32,
}

// For a tile that holds anything: its inverse depth, 1, and its mean coverage. Otherwise zeros.
fn far_tile(mean_inverse_depth: f32, max_inverse_depth: f32, mean_coverage: f32) -> vec4f {
    let gap = max_inverse_depth - mean_inverse_depth;
    let inverse_depth = mean_inverse_depth + gap * smoothstep(SILHOUETTE_GAP.x, SILHOUETTE_GAP.y, gap);
    return select(vec4(0.0), vec4(inverse_depth, 1.0, mean_coverage, 0.0), inverse_depth > 0.0);
}

fn view_inverse_depth(warp: Warp, depth_scale: f32, stored: f32) -> f32 {
    return depth_scale * stored / (warp.radius - warp.parallax.z * stored);
}

// `tiles` holds each `far_tile`.
fn warped_texel(warp: Warp, tiles: texture_2d_array<f32>, bilinear: sampler, slice: u32, pixel: vec2f) -> FarTexel {
    let center = vec3(pixel, 1.0);
    let at_infinity = warp.texel_from_pixel * center;
    var point = at_infinity + warp.parallax * (clamp(dot(warp.guess.xyz, center), 0.0, warp.guess.w) / warp.radius);
    var found = vec2(0.0);
    // A fixed-point iteration, as in Bowles et al. 2012.
    for (var step = 0; step < 2; step++) {
        let tile = textureSampleLevel(tiles, bilinear, point.xy / point.z * warp.texel_size, slice, 0.0);
        if tile.y < 1e-3 {
            return FarTexel();
        }
        found = tile.xz / tile.y;
        point = at_infinity + warp.parallax * view_inverse_depth(warp, at_infinity.z, found.x);
    }
    return FarTexel(point.xy / point.z, at_infinity.z, found.x, found.y);
}

// A 4 x 4 cubic filter as five bilinear taps, without its corners.
struct CubicTaps {
    center: vec2f,
    before: vec2f,
    after: vec2f,
    // Left, right, up and down. The centre has the rest.
    weights: vec4f,
}

fn cubic_taps(far: FarTexel, texel_size: vec2f) -> CubicTaps {
    let first = floor(far.position - 0.5) + 0.5;
    let f = far.position - first;
    // Coverage cannot go below zero, so around sparse trees the negative lobes would add to it.
    let lobes = smoothstep(0.15, 0.5, far.mean_coverage) * f * (1.0 - f);
    let before = -lobes * (0.5 + UNSHARP_AMOUNT - 0.5 * f);
    let after = -lobes * (UNSHARP_AMOUNT + 0.5 * f);
    let middle = 1.0 - before - after;
    let second = f * f * (3.0 - 2.0 * f) - before;
    let weights = vec4(before.x, after.x, before.y, after.y) * middle.yyxx;
    let total = middle.x * middle.y + dot(weights, vec4(1.0));
    return CubicTaps((first + second / middle) * texel_size, (first - 1.0) * texel_size, (first + 2.0) * texel_size, weights / total);
}

// `center` is the first tap's value.
fn cubic_sample(plane: texture_2d_array<f32>, bilinear: sampler, slice: u32, taps: CubicTaps, center: vec4f) -> vec4f {
    let sides = mat4x4(
        textureSampleLevel(plane, bilinear, vec2(taps.before.x, taps.center.y), slice, 0.0),
        textureSampleLevel(plane, bilinear, vec2(taps.after.x, taps.center.y), slice, 0.0),
        textureSampleLevel(plane, bilinear, vec2(taps.center.x, taps.before.y), slice, 0.0),
        textureSampleLevel(plane, bilinear, vec2(taps.center.x, taps.after.y), slice, 0.0),
    );
    return center * (1.0 - dot(taps.weights, vec4(1.0))) + sides * taps.weights;
}

// Keeps a filtered colour premultiplied, with a coverage from 0 to 1.
fn without_overshoot(color: vec4f) -> vec4f {
    return select(vec4(0.0), max(color, vec4(0.0)) / max(color.a, 1.0), color.a > 0.002);
}
