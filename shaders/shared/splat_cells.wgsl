// The sums that splats leave in each cell of the screen, as 32-bit fixed point.
//
// Trees that share a pixel stand apart, so at first their coverages simply add. Only as the pixel fills
// do they start to hide each other. Treating them as independent layers would thin a far forest by a
// quarter; adding without limit would clog it. So each splat adds a "thickness" that equals its
// coverage up to KNEE and grows without bound towards full coverage, and the sum is mapped back.
// A lone splat comes back exactly.

import super::frame::frame;
import super::accumulator::ACCUMULATOR_WORDS;

// The depth beyond which cards, meshes and the ground let nothing show.
@group(0) @binding(49) var limits: texture_2d<f32>;

const KNEE: f32 = 0.4;
// The share of its bounding circle that a typical tree covers.
const TYPICAL_OPACITY: f32 = 0.25;
const SPLAT_ONE: f32 = 65536.0;
// The largest value of a summed quantity, and the thickness at which a piled cell takes no more. Their
// product stays under 2^32 / SPLAT_ONE, with room for the threads that race past the check.
const BRIGHTEST_SPLAT: f32 = 16.0;
const THICKEST_CELL: f32 = 1024.0;

fn thickness_of(coverage: f32) -> f32 {
    return min(coverage, KNEE) - (1.0 - KNEE) * log((1.0 - clamp(coverage, KNEE, 0.998)) / (1.0 - KNEE));
}

fn coverage_of(thickness: f32) -> f32 {
    return select(1.0 - (1.0 - KNEE) * exp((KNEE - thickness) / (1.0 - KNEE)), thickness, thickness < KNEE);
}

fn cell_pixels() -> f32 {
    return f32(1u << frame.splat_shift);
}

fn splat_cells() -> vec2u {
    return (frame.size + (1u << frame.splat_shift) - 1u) >> vec2(frame.splat_shift);
}

// The farthest of its corners, so that an edge does not cut splats twice.
fn depth_behind_cell(cell: vec2u) -> f32 {
    let first = cell << vec2(frame.splat_shift);
    var depth = textureLoad(limits, first, 0).r;
    if frame.splat_shift > 0u {
        let last = min(first + (1u << frame.splat_shift), frame.size) - 1u;
        depth = max(max(depth, textureLoad(limits, last, 0).r), max(textureLoad(limits, vec2(first.x, last.y), 0).r, textureLoad(limits, vec2(last.x, first.y), 0).r));
    }
    return depth;
}

// The words are thickness, weight, depth, and then the value times weight.
// Each has a plane of its own, so neighbouring cells are neighbours in memory.
fn cell_word(cell: vec2u, word: u32) -> u32 {
    let cells = splat_cells();
    return (word * cells.y + cell.y) * cells.x + cell.x;
}

// A shadow sums its splats' depths. A view keeps the nearest: the forest behind a host's hill is in the sums too, and at
// their mean depth the hill would hide its own trees.
const KEEPS_NEAREST: bool = ACCUMULATOR_WORDS > 0u;
const NEARNESS_STEPS: f32 = 16777215.0;

fn encode_splat_depth(depth: f32, weight: f32) -> f32 {
    let share = saturate((depth - frame.sort_range.x) / (frame.sort_range.y - frame.sort_range.x));
    return select(share * BRIGHTEST_SPLAT * weight, (1.0 - share) * NEARNESS_STEPS, KEEPS_NEAREST);
}

fn decode_splat_depth(word: f32, weight: f32) -> f32 {
    let share = select(word / (BRIGHTEST_SPLAT * weight), 1.0 - word / NEARNESS_STEPS, KEEPS_NEAREST);
    return mix(frame.sort_range.x, frame.sort_range.y, share);
}
