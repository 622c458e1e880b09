// The sums that splats leave in each cell of the screen, as 32-bit fixed point.
//
// Trees that share a pixel stand apart, so at first their coverages simply add. Only as the pixel fills
// do they start to hide each other. Treating them as independent layers would thin a far forest by a
// quarter; adding without limit would clog it. So each splat adds a "thickness" that equals its
// coverage up to KNEE and grows without bound towards full coverage, and the sum is mapped back.
// A lone splat comes back exactly.

import super::frame::frame;
import super::raster::raster_depth_of;

const KNEE: f32 = 0.4;
// The share of its bounding circle that a typical tree covers.
const TYPICAL_OPACITY: f32 = 0.25;
const SPLAT_ONE: f32 = 65536.0;
// The largest value of a summed quantity, and the thickness at which a cell takes no more. Their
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

// The farther of two samples, so that a crest's own edge does not cut splats twice.
fn depth_behind_cell(cell: vec2u) -> f32 {
    let pixel = cell << vec2(frame.splat_shift);
    return max(raster_depth_of(pixel, 0u), raster_depth_of(pixel, 3u));
}

// The words are thickness, weight, depth times weight, and then the paint times weight.
// Each has a plane of its own, so neighbouring cells are neighbours in memory.
fn cell_word(cell: vec2u, word: u32) -> u32 {
    let cells = splat_cells();
    return (word * cells.y + cell.y) * cells.x + cell.x;
}

fn encode_splat_depth(depth: f32) -> f32 {
    return BRIGHTEST_SPLAT * saturate((depth - frame.sort_range.x) / (frame.sort_range.y - frame.sort_range.x));
}

fn decode_splat_depth(value: f32) -> f32 {
    return mix(frame.sort_range.x, frame.sort_range.y, value / BRIGHTEST_SPLAT);
}
