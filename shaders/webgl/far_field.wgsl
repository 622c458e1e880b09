// Draws the far-field cache's front layer, as one quad over the pixels that it may cover. `src/webgl/far_field.rs` keeps the layers.
//
// A layer holds the unlit surface, so the host's lights, shadows and fog apply to it as they do to a card.

import package::rules::reprojection::{FarTexel, Warp, cubic_sample, cubic_taps, view_inverse_depth, warped_texel};
import package::rules::shadow_offset::host_shadow_offset;
import package::shared::dither::pixel_noise;
import package::shared::surface::Surface;
import super::far_texels::{word_inverse_depth, word_material};
import super::fragment::{found_alpha, found_point, found_surface, smooth_point};
import super::uniforms::{camera, draw, pixel_width, COVERAGE_DITHER, COVERAGE_SAMPLES};
import super::vertex::vertex_normal;

struct Far {
    // As in `Warp`.
    texel_from_pixel: mat3x3f,
    parallax: vec3f,
    guess: vec4f,
    texel_size: vec2f,
    // From a pixel, counted from the viewport's top left corner, to a ray that advances one metre of depth.
    ray_from_pixel: mat3x3f,
    // The quad's first corner and its last, in those pixels.
    rect: vec4f,
    max_depth: f32,
    // The radius of the largest common instance.
    plant_size: f32,
    slice: u32,
    // 1 if `far_emission` holds anything.
    emits: u32,
}

@group(0) @binding(16) var<uniform> far: Far;
// `far_texels.wgsl` describes these.
@group(0) @binding(17) var far_color: texture_2d_array<f32>;
@group(0) @binding(18) var far_shape: texture_2d_array<f32>;
@group(0) @binding(19) var far_words: texture_2d_array<u32>;
@group(0) @binding(20) var far_emission: texture_2d_array<f32>;
@group(0) @binding(21) var far_tiles: texture_2d_array<f32>;
@group(0) @binding(22) var far_sampler: sampler;

// A texel's depth is of a point up to this many pixels from the one that it is tested at.
const DEPTH_SLACK_PIXELS: f32 = 1.25;
// Most of a plant is this share of its radius above the ground, or more.
const CLEARANCE: f32 = 0.25;
// The ground is taken to be level, and to be seen at this many radians or more.
const MIN_GRAZING_ANGLE: f32 = 0.06;
const MIN_COVERAGE: f32 = 0.01;

var<private> in_corner: vec3f;
var<private> smooth_pixel: vec2f;

fn place_vertex(instance_index: u32, vertex_index: u32) -> bool {
    smooth_pixel = mix(far.rect.xy, far.rect.zw, 0.5 * in_corner.xy + 0.5);
    let depth = min(2.0 * camera.near, 0.5 * (camera.near + far.max_depth));
    smooth_point = vec4(far.ray_from_pixel * vec3(smooth_pixel, 1.0) * depth, host_shadow_offset(far.plant_size, 1.0));
    vertex_normal = -camera.forward;
    return true;
}

fn word_at(position: vec2f) -> u32 {
    return textureLoad(far_words, vec2i(position), far.slice, 0).x;
}

// Of the nearest texel that holds anything. The filter spreads coverage onto empty ones, which must not take the depth of
// another part of the tile: behind a ridge, the host would not hide them.
fn nearest_word(position: vec2f) -> u32 {
    var word = word_at(position);
    if word == 0u {
        let offset = fract(position) - 0.5;
        let toward = sign(offset);
        let first = toward * select(vec2(0.0, 1.0), vec2(1.0, 0.0), abs(offset.x) > abs(offset.y));
        let words = vec3(word_at(position + first), word_at(position + toward - first), word_at(position + toward));
        word = select(select(words.z, words.y, words.y != 0u), words.x, words.x != 0u);
    }
    return word;
}

// How far a surface is brought towards the eye, or the host's ground would hide plants that are only a pixel or two high.
fn depth_bias(ray: vec3f, depth: f32) -> f32 {
    let lift = max(DEPTH_SLACK_PIXELS * pixel_width(depth) - CLEARANCE * far.plant_size, 0.0);
    return lift / max(abs(normalize(ray).y), MIN_GRAZING_ANGLE);
}

fn find_surface(pixel: vec2f, anticlockwise: bool) {
    let warp = Warp(far.texel_from_pixel, far.parallax, far.guess, camera.split.w, far.texel_size);
    let texel = warped_texel(warp, far_tiles, far_sampler, far.slice, smooth_pixel);
    if texel.inverse_depth == 0.0 {
        discard;
    }
    let taps = cubic_taps(texel, far.texel_size);
    let center = textureSampleLevel(far_color, far_sampler, taps.center, far.slice, 0.0);
    let color = cubic_sample(far_color, far_sampler, far.slice, taps, center);
    let noise = pixel_noise(vec2u(pixel));
    found_alpha = saturate(color.a);
    if draw.coverage == COVERAGE_SAMPLES {
        found_alpha = min(floor(4.0 * found_alpha + noise) / 4.0, 1.0);
    } else if draw.coverage == COVERAGE_DITHER {
        found_alpha = f32(found_alpha > noise);
    }
    let word = nearest_word(texel.position);
    let depth = 1.0 / view_inverse_depth(warp, texel.depth_scale, word_inverse_depth(word));
    if min(found_alpha, color.a) < MIN_COVERAGE || word == 0u || depth > far.max_depth {
        discard;
    }

    let shape = cubic_sample(far_shape, far_sampler, far.slice, taps, textureSampleLevel(far_shape, far_sampler, taps.center, far.slice, 0.0));
    let root = saturate(color.rgb / color.a);
    let normal = 2.0 * shape.xyz / color.a - 1.0;
    let material = word_material(word);
    var emission = vec3(0.0);
    if far.emits != 0u {
        emission = textureSampleLevel(far_emission, far_sampler, taps.center, far.slice, 0.0).rgb / max(center.a, MIN_COVERAGE);
    }
    found_surface = Surface(
        root * root, normal * inverseSqrt(max(dot(normal, normal), 1.0)), material.x, material.y, saturate(shape.w / color.a),
        material.z, material.w, emission,
    );
    let ray = far.ray_from_pixel * vec3(smooth_pixel, 1.0);
    found_point = ray * (depth - depth_bias(ray, depth));
}
