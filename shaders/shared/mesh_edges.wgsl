// Morphological antialiasing: finds the stair steps on the raster pass's edges, for a surface layer and for the far-field cache.
//
// TAA would not do there: a host's lights and shadows would tremble with the jitter. So this works on one frame.
// It follows a step in depth both ways to its ends, and takes the true edge to pass through the middle of each riser.

import super::frame::frame;
import super::raster::{is_mesh_at, raster_buffer_depth};
import super::split::SPLIT_FAR;

// Neighbours whose depths differ by this many pixels' widths are different surfaces.
const STEP_PIXELS: f32 = 12.0;
// In the far-field cache there is only the ground, whose ridges are steps by this share of their depth.
const GROUND_STEP: f32 = 0.2;
// A longer stair is smoothed only this far from its ends.
const LONGEST_STAIR: i32 = 8;

// The depth buffer's value, negated so that it grows with distance.
fn depth_near(pixel: vec2i) -> f32 {
    return -raster_buffer_depth(vec2u(clamp(pixel, vec2(0), vec2i(frame.size) - 1)), 0u);
}

// 1 if the second lies a step behind the first, -1 if a step before it, and otherwise 0.
fn step_between(first: f32, second: f32) -> f32 {
    // In perspective the values are inverse depths, so a share of the nearer depth is that share of the farther value.
    let share = select(STEP_PIXELS * frame.pixel_width.y, GROUND_STEP, frame.split_side == SPLIT_FAR);
    let least = STEP_PIXELS * frame.pixel_width.x / (frame.far - frame.near) - share * max(first, second);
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
    for (var axis = 0; axis < 2; axis++) {
        // Of two neighbours that both lie across a step, the larger step counts.
        let forward = vec2(1 - axis, axis);
        let others = vec2(depth_near(pixel - forward), depth_near(pixel + forward));
        let is_forward = abs(others.y - own) > abs(others.x - own);
        let across = select(-forward, forward, is_forward);
        let other = select(others.x, others.y, is_forward);
        let side = step_between(own, other);
        if side != 0.0 && (frame.split_side == SPLIT_FAR || is_mesh_at(vec2u(select(pixel, pixel + across, side < 0.0)))) {
            let share = share_across(pixel, across, own, other);
            best = select(best, vec3(vec2f(across), share), share > best.z);
        }
    }
    return best.xy * best.z;
}
