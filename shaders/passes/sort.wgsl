// Puts the cards in front-to-back order, and marks the pixels that each can touch.
//
// It is a counting sort into fine buckets of distance. Each card then ranks itself within its bucket,
// so the order does not depend on which thread ran first and a still frame is the same every time.

import package::shared::frame::frame;
import package::shared::lists::{
    CardEntry, Counters, Outline, entry_card, is_large, mask_layout, unpack_pixel, words_for, DEPTH_BUCKETS, MACRO_TILE_PIXELS,
};
import package::shared::screen_tiles::TILE_PIXELS;
import package::shared::screen_view::ListedCard;
import package::shared::tile_marks::{card_masks, mark_tile};

@group(0) @binding(20) var<storage, read_write> counters: Counters;
@group(0) @binding(23) var<storage> cards: array<ListedCard>;
@group(0) @binding(24) var<storage, read_write> card_entries: array<CardEntry>;
// As `card_entries`, grouped by bucket.
@group(0) @binding(26) var<storage, read_write> bucketed_entries: array<CardEntry>;
@group(0) @binding(39) var<storage, read_write> outlines: array<Outline>;

const SCAN_LANES: u32 = 256;
// Cards in a fuller bucket than this keep the order in which they arrived.
const LARGEST_RANKED_BUCKET: u32 = 512;

fn card_count() -> u32 {
    return min(atomicLoad(&counters.cards), frame.card_capacity);
}

fn bucket_of(nearest: f32) -> u32 {
    let range = frame.sort_range;
    // The square root gives near cards, which overlap most on screen, the finer buckets.
    let along = sqrt(saturate((nearest - range.x) / (range.y - range.x)));
    return u32(along * f32(DEPTH_BUCKETS - 1u));
}

@compute @workgroup_size(64)
fn count_cards(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var i = id.x; i < card_count(); i += groups.x * 64u) {
        atomicAdd(&counters.buckets[bucket_of(card_entries[i].nearest)], 1u);
    }
    let masks = mask_layout();
    let words = words_for(card_count());
    let summaries = masks.middle_start + words_for(words) * masks.tile_count;
    let total = select(summaries + words * masks.line_count, 0u, words == 0u);
    for (var i = id.x; i < total; i += groups.x * 64u) {
        atomicStore(&card_masks[select(i, i - summaries + masks.lines_start, i >= summaries)], 0u);
    }
}

var<workgroup> lane_totals: array<u32, SCAN_LANES>;

// Turns each bucket's count into its start.
@compute @workgroup_size(SCAN_LANES)
fn scan_buckets(@builtin(local_invocation_index) lane: u32) {
    let run = select(DEPTH_BUCKETS / SCAN_LANES, 0u, card_count() == 0u);
    var total = 0u;
    for (var i = 0u; i < run; i++) {
        total += atomicLoad(&counters.buckets[lane * run + i]);
    }
    lane_totals[lane] = total;
    workgroupBarrier();
    var start = 0u;
    for (var i = 0u; i < lane; i++) {
        start += lane_totals[i];
    }
    for (var i = 0u; i < run && total > 0u; i++) {
        let count = atomicLoad(&counters.buckets[lane * run + i]);
        atomicStore(&counters.buckets[lane * run + i], start);
        start += count;
    }
    if total == 0u && run > 0u {
        atomicStore(&counters.buckets[lane * run + run - 1u], start);
    }
}

// Leaves each bucket's end where its start was.
@compute @workgroup_size(64)
fn bucket_cards(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var i = id.x; i < card_count(); i += groups.x * 64u) {
        let entry = card_entries[i];
        bucketed_entries[atomicAdd(&counters.buckets[bucket_of(entry.nearest)], 1u)] = entry;
    }
}

fn rank_of(index: u32) -> u32 {
    let entry = bucketed_entries[index];
    let bucket = bucket_of(entry.nearest);
    let end = atomicLoad(&counters.buckets[bucket]);
    var rank = 0u;
    if bucket > 0u {
        rank = atomicLoad(&counters.buckets[bucket - 1u]);
    }
    if end - rank > LARGEST_RANKED_BUCKET {
        return index;
    }
    for (var i = rank; i < end; i++) {
        let other = bucketed_entries[i].nearest;
        if other < entry.nearest || (other == entry.nearest && cards[entry_card(bucketed_entries[i])].card.slot < cards[entry_card(entry)].card.slot) {
            rank++;
        }
    }
    return rank;
}

fn mark_card(index: u32) {
    let entry = bucketed_entries[index];
    let rank = rank_of(index);
    card_entries[rank] = entry;

    let masks = mask_layout();
    let first = unpack_pixel(entry.pixels.x);
    let last = unpack_pixel(entry.pixels.y) - 1u;
    let lines = masks.lines_start + (rank >> 5u) * masks.line_count;
    for (var x = first.x / TILE_PIXELS; x <= last.x / TILE_PIXELS; x++) {
        atomicOr(&card_masks[lines + x], 1u << (rank & 31u));
    }
    for (var y = first.y / TILE_PIXELS; y <= last.y / TILE_PIXELS; y++) {
        atomicOr(&card_masks[lines + masks.line_columns + y], 1u << (rank & 31u));
    }
    if is_large(entry) {
        outlines[atomicAdd(&counters.large_cards, 1u)].large_card = rank;
        return;
    }
    for (var y = first.y / MACRO_TILE_PIXELS; y <= last.y / MACRO_TILE_PIXELS; y++) {
        for (var x = first.x / MACRO_TILE_PIXELS; x <= last.x / MACRO_TILE_PIXELS; x++) {
            mark_tile(masks, vec2(x, y), rank);
        }
    }
}

@compute @workgroup_size(64)
fn mark_cards(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var i = id.x; i < card_count(); i += groups.x * 64u) {
        mark_card(i);
    }
}
