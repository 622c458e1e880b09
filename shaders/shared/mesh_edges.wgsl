// Morphological antialiasing: finds the stair steps on the raster pass's edges, for a surface layer and for the far-field cache.
//
// TAA would not do there: a host's lights and shadows would tremble with the jitter. So this works on one frame.
// It follows a step in depth both ways to its ends, and takes the true edge to pass through the middle of each riser.

import super::frame::{frame, pixel_width_at};
import super::raster::{raster_depth_of, raster_texel_at};
import super::split::SPLIT_FAR;

// Neighbours whose depths differ by this many pixels' widths are different surfaces.
const STEP_PIXELS: f32 = 12.0;
// In the far-field cache there is only the ground, whose ridges are steps by this share of their depth.
const GROUND_STEP: f32 = 0.2;
// A longer stair is smoothed only this far from its ends.
const LONGEST_STAIR: i32 = 8;

fn depth_near(pixel: vec2i) -> f32 {
    return raster_depth_of(vec2u(clamp(pixel, vec2(0), vec2i(frame.size) - 1)), 0u);
}

// 1 if the second lies a step behind the first, -1 if a step before it, and otherwise 0.
fn step_between(first: f32, second: f32) -> f32 {
    let nearer = min(first, second);
    let least = select(STEP_PIXELS * pixel_width_at(nearer), GROUND_STEP * nearer, frame.split_side == SPLIT_FAR);
    return sign(second - first) * f32(abs(second - first) > least);
}

// How much of a pixel belongs to its neighbour across an edge.
fn share_across(pixel: vec2i, across: vec2i, own: f32, other: f32) -> f32 {
    let side = step_between(own, other);
    // To each end of the stair, and whether the neighbour's surface takes over this row there.
    var lengths = vec2(f32(LONGEST_STAIR));
    var taken = vec2(0.0);
    for (var end = 0; end < 2; end++) {
        for (var steps = 1; steps <= LONGEST_STAIR; steps++) {
            let at = pixel + across.yx * (steps * (2 * end - 1));
            let depth = depth_near(at);
            if step_between(depth, depth_near(at + across)) != side {
                lengths[end] = f32(steps) - 0.5;
                taken[end] = f32((step_between(min(own, other), depth) > 0.0) == (side > 0.0));
                break;
            }
        }
    }
    // The area between the edge and the pixel's border, which closes at the middle of the stair.
    let half = 0.5 * (lengths.x + lengths.y);
    let near = max(half - lengths + 0.5, vec2(0.0));
    let far = max(near - 1.0, vec2(0.0));
    return dot(taken, near * near - far * far) / (4.0 * half);
}

// Points to the neighbour whose surface covers the most of this pixel, and is as long as that share.
fn edge_shift(pixel: vec2i) -> vec2f {
    let own = depth_near(pixel);
    var best = vec3(0.0);
    for (var i = 0; i < 4; i++) {
        let across = select(vec2(1, 0), vec2(0, 1), i >= 2) * (i % 2 * 2 - 1);
        let other = depth_near(pixel + across);
        let side = step_between(own, other);
        if side != 0.0 && (frame.split_side == SPLIT_FAR || raster_texel_at(vec2u(select(pixel, pixel + across, side < 0.0))).x != 0u) {
            let share = share_across(pixel, across, own, other);
            best = select(best, vec3(vec2f(across), share), share > best.z);
        }
    }
    return best.xy * best.z;
}
