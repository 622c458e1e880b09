// The slots of covers, which the CPU plants in plots of 32 x 32. `src/webgl/plots.rs` chooses those, and writes the table.
//
// A plot's slot word has the top byte set, which a stored instance's has not. Between two levels, each slot of the coarser plot
// is handed over to the four below it at a step of its own. The byte holds how many steps the plot has received, and how many it has passed on.

import package::rules::instance::SLOT_BITS;
import package::shared::covers::FULL_REACH;
import package::shared::dither::{hash, pixel_noise, unit_from_bits};
import super::tables::table_texel;

const PLOT_SIDE: u32 = 32;
const PLOT_SLOTS: u32 = PLOT_SIDE * PLOT_SIDE;
// A header, and two texels a slot.
const PLOT_TEXELS: u32 = 2049;
const HANDOVER_STEPS: u32 = 15;
const MAX_PLOT_SLOPE: f32 = 4.0;
// An instance shrinks away over this share of the band in which a cover fades out.
const SHRINK_SHARE: f32 = 0.3;
// In a style word: the instance is a cover's.
const STYLE_PLANTED: u32 = 0x20000000;

@group(0) @binding(13) var plot_table: texture_2d<u32>;

fn is_planted(slot: u32) -> bool {
    return slot > SLOT_BITS;
}

// The cover's reach and spacing; the cells along a slot's side; and the plot's place in its parent, as 32 x + 64 z.
fn plot_header(slot: u32) -> vec4f {
    return bitcast<vec4f>(textureLoad(plot_table, table_texel((slot & SLOT_BITS) / PLOT_SLOTS * PLOT_TEXELS), 0));
}

fn plot_texel(slot: u32, half: u32) -> vec4u {
    let index = slot & SLOT_BITS;
    return textureLoad(plot_table, table_texel(2u * index + index / PLOT_SLOTS + 1u + half), 0);
}

// Whether a slot has been received and not yet passed on.
fn is_handed_over(slot: u32, header: vec4f) -> bool {
    let own = ((vec2(slot >> 6u, slot >> 8u) & vec2(3u)) << vec2(3u)) | (vec2(slot, slot >> 3u) & vec2(7u));
    let parent = (own | (vec2(u32(header.w), u32(header.w) >> 1u) & vec2(PLOT_SIDE))) >> vec2(1u);
    let steps = f32(HANDOVER_STEPS) * vec2(pixel_noise(parent), pixel_noise(own));
    return steps.x < f32((slot >> 24u) & HANDOVER_STEPS) && steps.y >= f32(slot >> 28u);
}

// A chunk's slots form a grid, so rows that are walked away from the eye give its cards from front to back.
// The bits of `order` reverse x, reverse z, and make x the outer loop.
fn place_in_grid(order: u32, rank: u32) -> u32 {
    let along = select(rank, (rank >> 3u) | ((rank & 7u) << 3u), (order & 4u) != 0u);
    return along ^ (7u * (order & 1u)) ^ (28u * (order & 2u));
}

// From a merged slot's instance to one of four that share its area, in widths of the slot. That halves the grain, and costs no planting.
fn quarter_offset(quarter: u32, seed: u32) -> vec2f {
    let jitter = unpack2x16unorm(hash(seed + quarter)) - 0.5;
    return 0.5 * (vec2f(vec2(quarter, quarter >> 1u) & vec2(1u)) - 0.5 + 0.7 * jitter);
}

// What a cover's reach leaves of an instance's size. Each has a distance of its own, so no edge shows.
fn size_at_reach(share_of_reach: f32, seed: u32) -> f32 {
    let into_band = (share_of_reach - FULL_REACH) / (1.0 - FULL_REACH);
    return saturate(1.0 - (into_band - unit_from_bits(hash(seed)) * (1.0 - SHRINK_SHARE)) / SHRINK_SHARE);
}
