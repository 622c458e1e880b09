// The sums that splats leave in the cell of each pixel, as 32-bit fixed point.
//
// Trees that share a pixel stand apart, so at first their coverages simply add. Only as the pixel fills
// do they start to hide each other. Treating them as independent layers would thin a far forest by a
// quarter; adding without limit would clog it. So each splat adds a "thickness" that equals its
// coverage up to KNEE and grows without bound towards full coverage, and the sum is mapped back.
// A lone splat comes back exactly.
//
// On a skyline, hundreds of treetops fill the bottom of a pixel and none reaches its top. So at a low angle a cell also
// keeps a mask of the rows that its trees reach, and fills only those.

import super::band::{band_index, band_texel};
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

// Below the first slope of a ray the mask counts in full, and above the second not at all.
const SKYLINE_SLOPES = vec2f(0.15, 0.25);
const HAS_ROWS: bool = ACCUMULATOR_WORDS > 0u;
const ROWS_WORD: u32 = 3 + ACCUMULATOR_WORDS;

// The sixteenths of a cell's height that lie between two heights on the screen.
fn row_mask(cell: vec2u, top_bottom: vec2f) -> u32 {
    let rows = bitcast<vec2u>(saturate(top_bottom - f32(cell.y)) * 16.0 + 8388608.0) & vec2(31u);
    return (1u << rows.y) - (1u << rows.x);
}

fn thickness_of(coverage: f32) -> f32 {
    return min(coverage, KNEE) - (1.0 - KNEE) * log((1.0 - clamp(coverage, KNEE, 0.998)) / (1.0 - KNEE));
}

fn coverage_of(thickness: f32) -> f32 {
    return select(1.0 - (1.0 - KNEE) * exp((KNEE - thickness) / (1.0 - KNEE)), thickness, thickness < KNEE);
}

fn depth_behind_cell(cell: vec2u) -> f32 {
    return textureLoad(limits, band_texel(cell), 0).r;
}

// The words are thickness, weight, depth, the value times weight, and for a view the mask of rows.
// Each has a plane of its own, so neighbouring cells are neighbours in memory.
fn cell_word(cell: vec2u, word: u32) -> u32 {
    return word * ((frame.band.y - frame.band.x) * frame.size.x) + band_index(cell);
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
