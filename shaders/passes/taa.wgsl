// Temporal antialiasing. Averages the raster pass's jittered samples: over time, or within the frame after a cut.
//
// Only meshes and the ground's skyline are jittered and need it. Every other pixel passes through
// untouched, so the forest beyond them cannot smear.

import package::shared::active_tiles::active_tiles;
import package::shared::frame::{frame, pixel_from_ndc, pixel_ray};
import package::shared::jittered::{needs_more_samples, surroundings_of};
import package::shared::screen_tiles::{item_tile, tile_pixel, TILE_RASTER};

@group(0) @binding(35) var resolved_depth: texture_2d<u32>;
@group(0) @binding(36) var resolved_color: texture_2d<f32>;
// All colours here are premultiplied, or filtering would darken every edge against an empty pixel.
@group(0) @binding(40) var taa_history: texture_2d<f32>;
@group(0) @binding(41) var clamp_sampler: sampler;
@group(0) @binding(42) var taa_result: texture_storage_2d<rgba16float, write>;

// The history's share of a pixel at rest, and of one that moves this many pixels a frame or more.
const STILL_HISTORY: f32 = 0.9;
const MOVING_HISTORY: f32 = 0.75;
const FAST_PIXELS: f32 = 6.0;

fn history_at(uv: vec2f) -> vec4f {
    return textureSampleLevel(taa_history, clamp_sampler, uv, 0.0);
}

// A bilinear read blurs by f (1 - f) / 2 times the second derivative along each axis. Taking that off
// again, and a little more for the reads that measure it, keeps the history sharp however often it is moved.
fn sharp_history(pixel: vec2f) -> vec4f {
    let f = fract(pixel - 0.5);
    let blur = 0.85 * f * (1.0 - f);
    let step = 1.0 / vec2f(frame.size);
    let uv = pixel * step;
    let across = history_at(uv + vec2(step.x, 0.0)) + history_at(uv - vec2(step.x, 0.0));
    let down = history_at(uv + vec2(0.0, step.y)) + history_at(uv - vec2(0.0, step.y));
    return history_at(uv) * (1.0 + 2.0 * (blur.x + blur.y)) - across * blur.x - down * blur.y;
}

// The history may be nothing that this frame does not show within a pixel, so it leaves no trail.
fn plausible(past: vec4f, pixel: vec2u, own: vec4f) -> vec4f {
    let xs = vec3(max(pixel.x, 1u) - 1u, pixel.x, min(pixel.x + 1u, frame.size.x - 1u));
    let ys = vec3(max(pixel.y, 1u) - 1u, pixel.y, min(pixel.y + 1u, frame.size.y - 1u));
    var low = own;
    var high = own;
    for (var i = 0u; i < 9u; i++) {
        if i != 4u {
            let value = textureLoad(resolved_color, vec2(xs[i % 3u], ys[i / 3u]), 0);
            low = min(low, value);
            high = max(high, value);
        }
    }
    return clamp(past, low, high);
}

fn with_history(pixel: vec2u, own: vec4f, depth: f32) -> vec4f {
    let ray = pixel_ray(vec2f(pixel) + 0.5);
    let before = frame.previous_clip_from_world * vec4(ray.origin + ray.direction * min(depth, 1e9), 1.0);
    let was_at = pixel_from_ndc(before.xy / before.w);
    let is_edited = all(vec2f(pixel) >= frame.edited_pixels.xy) && all(vec2f(pixel) < frame.edited_pixels.zw);
    if is_edited || before.w <= 0.0 || any(was_at < vec2(0.0)) || any(was_at > vec2f(frame.size)) {
        return own;
    }
    let past = plausible(sharp_history(was_at), pixel, own);
    let kept = mix(STILL_HISTORY, MOVING_HISTORY, saturate(distance(was_at, vec2f(pixel) + 0.5) / FAST_PIXELS));
    // Each counts for less as it nears white, so that one bright sample cannot dominate the mean.
    let weights = vec2(1.0 - kept, kept) / max(vec2(own.g, past.g), vec2(1.0));
    return mix(own, past, weights.y / (weights.x + weights.y));
}

fn blend_pixel(pixel: vec2u) {
    var color = textureLoad(resolved_color, pixel, 0);
    let around = surroundings_of(pixel);
    if frame.sample == 0u {
        let shows = around.edge && bitcast<f32>(textureLoad(resolved_depth, pixel, 0).x) >= around.nearest - 1e-3 * abs(around.nearest);
        if around.mesh || shows {
            color = with_history(pixel, color, around.nearest);
        }
    } else if frame.sample > 1u {
        let mean = textureLoad(taa_history, pixel, 0);
        color = select(mean, mix(mean, color, 1.0 / f32(frame.sample)), needs_more_samples(around));
    }
    textureStore(taa_result, pixel, color);
}

@compute @workgroup_size(64)
fn blend_history(
    @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    for (var i = group.x; i < active_tiles.count; i += groups.x) {
        let item = active_tiles.items[i];
        let pixel = tile_pixel(item_tile(item), lane);
        if (item & TILE_RASTER) != 0u && all(pixel < frame.size) {
            blend_pixel(pixel);
        }
    }
}
