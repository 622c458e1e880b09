// Smooths meshes over time, as the cheaper alternative to four samples a pixel.
//
// Only meshes and the ground's skyline are jittered and need it. Every other pixel passes through
// untouched, so the forest beyond them cannot smear.

import package::shared::frame::{frame, pixel_from_ndc, pixel_ray, FARTHEST};
import package::shared::raster::raster_depth_of;

@group(0) @binding(31) var raster_color: texture_2d<f32>;
@group(0) @binding(35) var resolved_depth: texture_2d_array<u32>;
@group(0) @binding(36) var resolved_color: texture_2d<f32>;
@group(0) @binding(40) var history: texture_2d<f32>;
@group(0) @binding(41) var history_sampler: sampler;
@group(0) @binding(42) var settled: texture_storage_2d<rgba16float, write>;

// The history's share of a pixel at rest, and of one that moves this many pixels a frame or more.
const STILL_HISTORY: f32 = 0.9;
const MOVING_HISTORY: f32 = 0.75;
const FAST_PIXELS: f32 = 6.0;

// Premultiplied, and compressed so that one bright sample cannot dominate a mean.
fn blendable(color: vec4f) -> vec4f {
    return vec4(color.rgb / (1.0 + color.rgb), 1.0) * color.a;
}

fn unblendable(value: vec4f) -> vec4f {
    let color = min(value.rgb / max(value.a, 1e-6), vec3(0.9995));
    return vec4(color / (1.0 - color), value.a);
}

fn history_at(pixel: vec2f) -> vec4f {
    return blendable(textureSampleLevel(history, history_sampler, pixel / vec2f(frame.size), 0.0));
}

// A bilinear read blurs by f (1 - f) / 2 times the second derivative along each axis. Taking that off
// again, and a little more for the reads that measure it, keeps the history sharp however often it is moved.
fn sharp_history(pixel: vec2f) -> vec4f {
    let f = fract(pixel - 0.5);
    let blur = 0.85 * f * (1.0 - f);
    let center = history_at(pixel);
    let across = history_at(pixel + vec2(1.0, 0.0)) + history_at(pixel - vec2(1.0, 0.0)) - 2.0 * center;
    let down = history_at(pixel + vec2(0.0, 1.0)) + history_at(pixel - vec2(0.0, 1.0)) - 2.0 * center;
    return center - across * blur.x - down * blur.y;
}

@compute @workgroup_size(8, 8)
fn settle_pixels(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) {
        return;
    }
    let current = textureLoad(resolved_color, id.xy, 0);
    var low = vec4(1.0);
    var high = vec4(0.0);
    var nearest = FARTHEST;
    var shows = false;
    var mesh = false;
    var farthest = 0.0;
    for (var i = 0; i < 9; i++) {
        let pixel = vec2u(clamp(vec2i(id.xy) + vec2(i % 3, i / 3) - 1, vec2(0), vec2i(frame.size) - 1));
        let value = blendable(textureLoad(resolved_color, pixel, 0));
        low = min(low, value);
        high = max(high, value);
        let depth = raster_depth_of(pixel, 0u);
        let seen = depth < FARTHEST && bitcast<f32>(textureLoad(resolved_depth, pixel, 0, 0).x) >= depth - 1e-3 * abs(depth);
        shows = shows || seen;
        mesh = mesh || textureLoad(raster_color, pixel, 0).a > 0.0;
        nearest = min(nearest, depth);
        farthest = max(farthest, depth);
    }
    let ray = pixel_ray(vec2f(id.xy) + 0.5);
    let before = frame.previous_clip_from_world * vec4(ray.origin + ray.direction * min(nearest, 1e9), 1.0);
    let was_at = pixel_from_ndc(before.xy / before.w);
    let jittered = mesh || (shows && farthest > 1.2 * nearest);
    if !jittered || before.w <= 0.0 || any(was_at < vec2(0.0)) || any(was_at > vec2f(frame.size)) {
        textureStore(settled, id.xy, current);
        return;
    }
    let kept = mix(STILL_HISTORY, MOVING_HISTORY, saturate(distance(was_at, vec2f(id.xy) + 0.5) / FAST_PIXELS));
    textureStore(settled, id.xy, unblendable(mix(blendable(current), clamp(sharp_history(was_at), low, high), kept)));
}
