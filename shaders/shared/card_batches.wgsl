// Hands a workgroup the cards over its square of pixels, front to back and a batch at a time.
// `lists.wgsl` describes the masks.
//
// The threads read the masks and the entries side by side into workgroup memory. A square on the horizon
// lies under a thousand cards, and each pixel fetching them one after another kept the whole frame waiting.

import super::card::Card;
import super::frame::{frame, Ray};
import super::lists::{
    CardEntry, Outline, Plan, is_large, mask_layout, outline_cell, unpack_pixel, words_for, LINE_PIXELS, TILE_PIXELS,
};

@group(0) @binding(21) var<storage> plan: Plan;
@group(0) @binding(23) var<storage> cards: array<Card>;
@group(0) @binding(24) var<storage> card_entries: array<CardEntry>;
@group(0) @binding(27) var<storage> card_masks: array<u32>;
@group(0) @binding(39) var<storage> outlines: array<Outline>;

// The threads of a square, the mask words in a span, and the cards in a batch.
const LANES: u32 = 64;

// Converts a depth along this ray to the measure of `CardEntry::nearest`.
fn sort_scale(ray: Ray) -> f32 {
    return select(1.0, length(ray.direction), frame.perspective != 0u);
}

// The pixel must be in the card's rectangle.
fn in_outline(entry: CardEntry, rank: u32, pixel: vec2u) -> bool {
    if !is_large(entry) {
        return true;
    }
    let cell = outline_cell(entry, pixel);
    return (outlines[rank].rows[cell.y / 2u] & (1u << (cell.x + 16u * (cell.y & 1u)))) != 0u;
}

fn span_count() -> u32 {
    return (words_for(plan.cards.w) + LANES - 1u) / LANES;
}

fn square_tile(square: vec2u) -> u32 {
    let tile = square / (TILE_PIXELS / LINE_PIXELS);
    return tile.y * mask_layout().tile_columns + tile.x;
}

// The first span from this one on that may have cards over the square, or `span_count()`.
fn next_span(square: vec2u, first: u32) -> u32 {
    // A span is two bits of the top summary.
    var span = first;
    while span < span_count() {
        let bits = card_masks[span / 16u * mask_layout().tile_count + square_tile(square)] >> (span % 16u * 2u);
        if bits != 0u {
            return span + firstTrailingBit(bits) / 2u;
        }
        span = (span / 16u + 1u) * 16u;
    }
    return span_count();
}

// One thread's word of a span.
struct SpanWord {
    first_rank: u32,
    bits: u32,
    // How many of the span's cards come before these.
    start: u32,
}

// Each thread's number of cards, a byte each, and their sum.
var<workgroup> word_counts: array<atomic<u32>, LANES / 4>;
var<workgroup> span_total: u32;
var<workgroup> batch_ranks: array<u32, LANES>;
var<workgroup> batch_entries: array<CardEntry, LANES>;
// For each of the square's columns and then each of its rows, two words: the batch's cards that cross it.
var<workgroup> batch_lines: array<atomic<u32>, 4 * LINE_PIXELS>;

// Four counts of at most 32 each cannot carry out of the top byte.
fn sum_of_bytes(word: u32) -> u32 {
    return (word * 0x01010101u) >> 24u;
}

// Every thread must call it. Afterwards `span_total` is the number of the span's cards over the square.
fn open_span(square: vec2u, span: u32, lane: u32) -> SpanWord {
    let masks = mask_layout();
    let word = span * LANES + lane;
    var bits = 0u;
    if word < words_for(plan.cards.w)
        && ((card_masks[masks.middle_start + word / 32u * masks.tile_count + square_tile(square)] >> (word % 32u)) & 1u) != 0u {
        let lines = masks.lines_start + word * masks.line_count;
        bits = card_masks[lines + square.x] & card_masks[lines + masks.line_columns + square.y];
    }
    let shift = lane % 4u * 8u;
    atomicAdd(&word_counts[lane / 4u], countOneBits(bits) << shift);
    workgroupBarrier();
    var start = 0u;
    if bits != 0u || lane == LANES - 1u {
        start = sum_of_bytes(atomicLoad(&word_counts[lane / 4u]) & ((1u << shift) - 1u));
        for (var i = 0u; i < lane / 4u; i++) {
            start += sum_of_bytes(atomicLoad(&word_counts[i]));
        }
    }
    if lane == LANES - 1u {
        span_total = start + countOneBits(bits);
    }
    return SpanWord(word * 32u, bits, start);
}

// Every thread must call it, after `open_span`.
fn span_cards(lane: u32) -> u32 {
    let total = workgroupUniformLoad(&span_total);
    if lane < LANES / 4u {
        atomicStore(&word_counts[lane], 0u);
    }
    workgroupBarrier();
    return total;
}

// Every thread must call it. Fills the batch with `count` of the span's cards, from its `first` on, and
// returns a bit for each whose rectangle holds this thread's pixel.
fn load_batch(square: vec2u, word: SpanWord, first: u32, count: u32, lane: u32, pixel: vec2u) -> vec2u {
    var place = word.start - first;
    for (var bits = word.bits; bits != 0u; bits &= bits - 1u) {
        if place < LANES {
            batch_ranks[place] = word.first_rank + firstTrailingBit(bits);
        }
        place++;
    }
    if lane < 4u * LINE_PIXELS {
        atomicStore(&batch_lines[lane], 0u);
    }
    workgroupBarrier();
    let corner = square * LINE_PIXELS;
    if lane < count {
        let entry = card_entries[batch_ranks[lane]];
        batch_entries[lane] = entry;
        let low = max(unpack_pixel(entry.pixels.x), corner) - corner;
        let high = min(unpack_pixel(entry.pixels.y) - corner, vec2(LINE_PIXELS));
        for (var x = low.x; x < high.x; x++) {
            atomicOr(&batch_lines[2u * x + lane / 32u], 1u << (lane % 32u));
        }
        for (var y = low.y; y < high.y; y++) {
            atomicOr(&batch_lines[2u * (LINE_PIXELS + y) + lane / 32u], 1u << (lane % 32u));
        }
    }
    workgroupBarrier();
    let at = 2u * (pixel - corner + vec2(0u, LINE_PIXELS));
    return vec2(atomicLoad(&batch_lines[at.x]), atomicLoad(&batch_lines[at.x + 1u]))
        & vec2(atomicLoad(&batch_lines[at.y]), atomicLoad(&batch_lines[at.y + 1u]));
}

// Takes from a pixel's bits the next card whose outline holds it and that starts before `limit`. LANES if there is none.
fn next_in_batch(left: ptr<function, vec2u>, pixel: vec2u, limit: f32) -> u32 {
    while any(*left != vec2(0u)) {
        let bits = *left;
        let index = select(32u + firstTrailingBit(bits.y), firstTrailingBit(bits.x), bits.x != 0u);
        *left = bits & (bits - select(vec2(0u, 1u), vec2(1u, 0u), bits.x != 0u));
        if batch_entries[index].nearest > limit {
            break;
        }
        if in_outline(batch_entries[index], batch_ranks[index], pixel) {
            return index;
        }
    }
    return LANES;
}
