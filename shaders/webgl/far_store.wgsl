// Copies a resolved window into a layer of the far-field cache, and finds the smooth depth of its tiles.
// `far_texels.wgsl` describes the textures.

import package::rules::reprojection::far_tile;
import super::far_texels::far_word;
import super::uniforms::camera;

const FAR_TILE_PIXELS: u32 = 8;

struct Window {
    // The radius of the largest common instance.
    plant_size: f32,
}

@group(0) @binding(16) var<uniform> window: Window;
@group(0) @binding(17) var window_color: texture_2d<f32>;
@group(0) @binding(18) var window_shape: texture_2d<f32>;
@group(0) @binding(19) var window_material: texture_2d<f32>;
@group(0) @binding(20) var window_depth_emission: texture_2d<f32>;
// The depth buffer's first sample.
@group(0) @binding(21) var window_depth: texture_2d<f32>;
@group(0) @binding(22) var window_sampler: sampler;

var<private> in_corner: vec3f;
var<private> smooth_texel: vec2f;
// The build makes this the context's `depthRange`.
var<private> depth_range: vec2f;

@vertex
fn vertex() -> @builtin(position) vec4f {
    smooth_texel = (0.5 * in_corner.xy + 0.5) * camera.size;
    return vec4(in_corner.xy, 0.0, 1.0);
}

// 0 where that sample is empty.
fn first_inverse_depth(texel: vec2i) -> f32 {
    let value = (textureLoad(window_depth, texel, 0).x - depth_range.x) / (depth_range.y - depth_range.x);
    return max(select(value, 1.0 - value, camera.depth_shift > 0.0), 0.0) * camera.split.w / camera.near;
}

struct LayerTexel {
    @location(0) color: vec4f,
    @location(1) shape: vec4f,
    @location(2) word: u32,
    @location(3) emission: vec4f,
}

@fragment
fn store() -> LayerTexel {
    let texel = vec2i(smooth_texel);
    let material = textureLoad(window_material, texel, 0);
    let depth_emission = textureLoad(window_depth_emission, texel, 0);
    let coverage = max(material.a, 1e-6);
    // The mean is the surface's own depth, and not its card's. But where samples lie on both sides of a ridge, the host's ground
    // would hide the mean. One sample's depth hides the right share of such texels.
    let mean = depth_emission.x / coverage;
    let first = first_inverse_depth(texel);
    let is_one_surface = first == 0.0 || camera.split.w * abs(mean - first) < window.plant_size * mean * first;
    return LayerTexel(
        vec4(textureLoad(window_color, texel, 0).rgb, material.a), textureLoad(window_shape, texel, 0),
        select(0u, far_word(select(first, mean, is_one_surface), material.rgb / coverage), material.a > 0.0),
        vec4(depth_emission.yzw, 0.0),
    );
}

// Each tap is the mean of 2 x 2 texels.
@fragment
fn tiles() -> @location(0) vec4f {
    let texel_size = 1.0 / vec2f(textureDimensions(window_material));
    let taps = FAR_TILE_PIXELS / 2u;
    var sum = vec2(0.0);
    var nearest = 0.0;
    for (var tap = 0u; tap < taps * taps; tap++) {
        let uv = (round(smooth_texel) + 2.0 * vec2f(vec2(tap % taps, tap / taps)) - f32(taps - 1u)) * texel_size;
        let depth_coverage = vec2(
            textureSampleLevel(window_depth_emission, window_sampler, uv, 0.0).x, textureSampleLevel(window_material, window_sampler, uv, 0.0).a,
        );
        sum += depth_coverage;
        nearest = max(nearest, depth_coverage.x / max(depth_coverage.y, 0.05));
    }
    let mean = select(0.0, max(sum.x / sum.y, 1e-4), sum.y > 0.0);
    return far_tile(mean, max(nearest, mean), sum.y / f32(taps * taps));
}
