// Hands a workgroup the cards over its square of pixels, front to back and a batch at a time.
// `lists.wgsl` describes the masks.
//
// The threads read the masks and the entries side by side into workgroup memory. A square on the horizon
// lies under a thousand cards, and each pixel fetching them one after another kept the whole frame waiting.

import super::card::Card;
import super::frame::{frame, Ray};
import super::lists::{
    CardEntry, Outline, is_large, listed_cards, mask_layout, outline_cells, outline_scale, unpack_pixel, words_for,
    LINE_PIXELS, TILE_PIXELS,
};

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

fn span_count() -> u32 {
    return (words_for(listed_cards()) + LANES - 1u) / LANES;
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

struct BatchCard {
    // A bit for each of the square's pixels that it may cover, a byte a row.
    pixels: vec2u,
    nearest: f32,
    card: u32,
}

// Each thread's number of cards, a byte each, and their sum.
var<workgroup> word_counts: array<atomic<u32>, LANES / 4>;
var<workgroup> span_total: u32;
var<workgroup> batch_ranks: array<u32, LANES>;
var<workgroup> batch_cards: array<BatchCard, LANES>;
// A bit for each of them that has any pixels.
var<workgroup> batch_present: array<atomic<u32>, 2>;

// Four counts of at most 32 each cannot carry out of the top byte.
fn sum_of_bytes(word: u32) -> u32 {
    return (word * 0x01010101u) >> 24u;
}

// Every thread must call it. Afterwards `span_total` is the number of the span's cards over the square.
fn open_span(square: vec2u, span: u32, lane: u32) -> SpanWord {
    let masks = mask_layout();
    let word = span * LANES + lane;
    var bits = 0u;
    if word < words_for(listed_cards())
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

fn pixels_in_square(entry: CardEntry, rank: u32, corner: vec2u) -> vec2u {
    let first = unpack_pixel(entry.pixels.x);
    let low = max(first, corner) - corner;
    let high = min(unpack_pixel(entry.pixels.y) - corner, vec2(LINE_PIXELS));
    let rows = (1u << high.y) - (1u << low.y);
    // The product carries each of four bits to the bottom of its own byte.
    let row_starts = (vec2(rows & 15u, rows >> 4u) * 0x204081u) & vec2(0x01010101u);
    let in_rectangle = row_starts * ((1u << high.x) - (1u << low.x));
    if !is_large(entry) {
        return in_rectangle;
    }
    let scale = outline_scale(entry);
    let offset = vec2f(corner) - vec2f(first) + 0.5;
    let left = outline_cells(offset.x + vec4(0.0, 1.0, 2.0, 3.0), scale.x);
    let right = outline_cells(offset.x + vec4(4.0, 5.0, 6.0, 7.0), scale.x);
    return in_rectangle & vec2(
        outline_pixels(rank, outline_cells(offset.y + vec4(0.0, 1.0, 2.0, 3.0), scale.y), left, right),
        outline_pixels(rank, outline_cells(offset.y + vec4(4.0, 5.0, 6.0, 7.0), scale.y), left, right),
    );
}

// A byte for each of four rows of an outline, with a bit for each of eight of its columns.
fn outline_pixels(rank: u32, rows: vec4u, left: vec4u, right: vec4u) -> u32 {
    let pair = rows / 2u;
    let words = vec4(outlines[rank].rows[pair.x], outlines[rank].rows[pair.y], outlines[rank].rows[pair.z], outlines[rank].rows[pair.w])
        >> (rows % 2u * 16u);
    var bytes = vec4(0u);
    for (var i = 0u; i < 4u; i++) {
        bytes |= (((words >> vec4(left[i])) & vec4(1u)) | (((words >> vec4(right[i])) & vec4(1u)) << vec4(4u))) << vec4(i);
    }
    return dot(bytes, vec4(1u, 0x100u, 0x10000u, 0x1000000u));
}

// Every thread must call it. Fills the batch with `count` of the span's cards, from its `first` on, and
// returns `batch_present`.
fn load_batch(square: vec2u, word: SpanWord, first: u32, count: u32, lane: u32) -> vec2u {
    var place = word.start - first;
    for (var bits = word.bits; bits != 0u; bits &= bits - 1u) {
        if place < LANES {
            batch_ranks[place] = word.first_rank + firstTrailingBit(bits);
        }
        place++;
    }
    if lane < 2u {
        atomicStore(&batch_present[lane], 0u);
    }
    workgroupBarrier();
    if lane < count {
        let rank = batch_ranks[lane];
        let entry = card_entries[rank];
        let pixels = pixels_in_square(entry, rank, square * LINE_PIXELS);
        batch_cards[lane] = BatchCard(pixels, entry.nearest, entry.card);
        atomicOr(&batch_present[lane / 32u], u32(any(pixels != vec2(0u))) << (lane % 32u));
    }
    workgroupBarrier();
    return vec2(atomicLoad(&batch_present[0]), atomicLoad(&batch_present[1]));
}

fn lowest_bit(bits: vec2u) -> u32 {
    return select(32u + firstTrailingBit(bits.y), firstTrailingBit(bits.x), bits.x != 0u);
}

fn without_lowest_bit(bits: vec2u) -> vec2u {
    return bits & (bits - vec2(1u, u32(bits.x == 0u)));
}
