// Temporal antialiasing. Averages the raster pass's jittered samples: over time, or within the frame after a cut.
//
// Only meshes and the ground's skyline are jittered and need it. Every other pixel passes through
// untouched, so the forest beyond them cannot smear.
//
// For a canvas it also does the work of `present.wgsl`, which saves reading every pixel again.
//
// Variants: ; PRESENTS

import package::shared::composite::hides_far_field;
import package::shared::display::{composite_over, store_frame_bytes};
import package::shared::far_field::clamp_sampler;
import package::shared::frame::{depth_from_buffer, frame, pixel_from_ndc, pixel_ray, FARTHEST};
import package::shared::jittered::{marked_depth, needs_more_samples, surroundings_from};
import package::shared::near_field::{near_depth_at, near_state, resolved_color, resolved_depth};
import package::shared::screen_tiles::{screen_tile_counts, STATE_RASTERISED, STATE_RESOLVED, TILE_PIXELS};
import package::shared::upscale::is_upscaled;

// All colours here are premultiplied, or filtering would darken every edge against an empty pixel.
@group(0) @binding(40) var taa_history: texture_2d<f32>;
@group(0) @binding(42) var taa_result: texture_storage_2d<rgba16float, write>;

// The history's share of a pixel at rest, and of one that moves this many pixels a frame or more.
const STILL_HISTORY: f32 = 0.9;
const MOVING_HISTORY: f32 = 0.75;
const FAST_PIXELS: f32 = 6.0;

// The tile's colours and marked depths, with a border of one pixel.
const BLOCK_SIDE: u32 = TILE_PIXELS + 2u;
var<workgroup> block_colors: array<vec4f, BLOCK_SIDE * BLOCK_SIDE>;
var<workgroup> block_depths: array<f32, BLOCK_SIDE * BLOCK_SIDE>;

fn load_block(tile: vec2u, index: u32) {
    let pixel = min(max(tile * TILE_PIXELS + vec2(index % BLOCK_SIDE, index / BLOCK_SIDE), vec2(1u)), frame.size) - 1u;
    block_colors[index] = textureLoad(resolved_color, pixel, 0);
    block_depths[index] = marked_depth(pixel);
}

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
    // One diagonal measures both axes. The jitter alternates it with the other, so their cross terms cancel.
    let total = blur.x + blur.y;
    let diagonal = sqrt(blur / max(total, 1e-6)) * step * vec2(1.0, select(-1.0, 1.0, frame.jitter.x > 0.0));
    return history_at(uv) * (1.0 + 2.0 * total) - (history_at(uv + diagonal) + history_at(uv - diagonal)) * total;
}

// Neighbourhood clamping: the history may be nothing that this frame does not show within a pixel, so it leaves no trail.
fn clamped_history(past: vec4f, index: u32, own: vec4f) -> vec4f {
    var low = own;
    var high = own;
    for (var i = 0u; i < 9u; i++) {
        if i != 4u {
            let value = block_colors[index + (i / 3u - 1u) * BLOCK_SIDE + i % 3u - 1u];
            low = min(low, value);
            high = max(high, value);
        }
    }
    return clamp(past, low, high);
}

fn with_history(pixel: vec2u, index: u32, own: vec4f, depth: f32) -> vec4f {
    let ray = pixel_ray(vec2f(pixel) + 0.5);
    let before = frame.previous_clip_from_world * vec4(ray.origin + ray.direction * min(depth, 1e9), 1.0);
    let was_at = pixel_from_ndc(before.xy / before.w);
    let is_edited = all(vec2f(pixel) >= frame.edited_pixels.xy) && all(vec2f(pixel) < frame.edited_pixels.zw);
    if is_edited || before.w <= 0.0 || any(was_at < vec2(0.0)) || any(was_at > vec2f(frame.size)) {
        return own;
    }
    let past = clamped_history(sharp_history(was_at), index, own);
    let kept = min(mix(STILL_HISTORY, MOVING_HISTORY, saturate(distance(was_at, vec2f(pixel) + 0.5) / FAST_PIXELS)), frame.max_history);
    // Each counts for less as it nears white, so that one bright sample cannot dominate the mean.
    let weights = vec2(1.0 - kept, kept) / max(vec2(own.g, past.g), vec2(1.0));
    return mix(own, past, weights.y / (weights.x + weights.y));
}

// `index` is the pixel's place in the block.
fn blend_pixel(pixel: vec2u, index: u32) -> vec4f {
    var color = block_colors[index];
    let rows = vec2(index - BLOCK_SIDE, index + BLOCK_SIDE);
    let corners = vec4(block_depths[rows.x - 1u], block_depths[rows.x + 1u], block_depths[rows.y - 1u], block_depths[rows.y + 1u]);
    let around = surroundings_from(block_depths[index], corners);
    if frame.sample == 0u {
        if around.mesh || (around.edge && bitcast<f32>(textureLoad(resolved_depth, pixel, 0).x) >= around.nearest - 1e-3 * abs(around.nearest)) {
            color = with_history(pixel, index, color, around.nearest);
        }
    } else if frame.sample > 1u {
        let mean = textureLoad(taa_history, pixel, 0);
        color = select(mean, mix(mean, color, 1.0 / f32(frame.sample)), needs_more_samples(around));
    }
    textureStore(taa_result, pixel, color);
    return color;
}

// An upscaled frame needs its neighbours' results, so it is presented afterwards.
@if(PRESENTS) fn present_pixel(pixel: vec2u, state: u32, blended: vec4f, solid_depth: f32) {
    if is_upscaled() {
        return;
    }
    var color = blended;
    if state == STATE_RESOLVED {
        color = textureLoad(resolved_color, pixel, 0);
    }
    // This pass is bound by its reads, so a pixel that a near mesh or ground fills skips that of its depth.
    if !hides_far_field(solid_depth, color.a) {
        color = composite_over(vec2f(pixel) + 0.5, near_depth_at(pixel), color, false).color;
    }
    store_frame_bytes(pixel, color);
}
@if(!PRESENTS) fn present_pixel(pixel: vec2u, state: u32, blended: vec4f, solid_depth: f32) {}

@compute @workgroup_size(64)
fn blend_history(
    @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    for (var tile = group.xy; tile.y < screen_tile_counts().y; tile.y += groups.y) {
        let state = near_state(tile * TILE_PIXELS);
        let place = vec2(lane % TILE_PIXELS, lane / TILE_PIXELS);
        let pixel = tile * TILE_PIXELS + place;
        let index = (place.y + 1u) * BLOCK_SIDE + place.x + 1u;
        var blended = vec4(0.0);
        var depth = FARTHEST;
        if state == STATE_RASTERISED {
            load_block(tile, lane);
            if lane + 64u < BLOCK_SIDE * BLOCK_SIDE {
                load_block(tile, lane + 64u);
            }
            workgroupBarrier();
            if all(pixel < frame.size) {
                blended = blend_pixel(pixel, index);
                depth = depth_from_buffer(abs(block_depths[index]));
            }
            workgroupBarrier();
        }
        if all(pixel < frame.size) {
            present_pixel(pixel, state, blended, depth);
        }
    }
}
