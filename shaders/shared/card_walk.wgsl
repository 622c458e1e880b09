// Walks the cards whose rectangles touch a screen tile, from front to back. `lists.wgsl` describes the masks.

import super::frame::{Ray, frame};
import super::lists::{CardEntry, Walk, listed_cards, mask_layout, MACRO_TILE_PIXELS};
import super::screen_tiles::TILE_PIXELS;
import super::screen_view::ListedCard;

@group(0) @binding(23) var<storage> cards: array<ListedCard>;
@group(0) @binding(24) var<storage> card_entries: array<CardEntry>;
@group(0) @binding(27) var<storage> card_masks: array<u32>;

const NO_RANK: u32 = 0xffffffffu;

// Converts a depth along this ray to the measure of `CardEntry::nearest`.
fn sort_scale(ray: Ray) -> f32 {
    return select(1.0, length(ray.direction), frame.perspective != 0u);
}

// The next card's place in the order, or NO_RANK.
fn next_rank(walk: ptr<function, Walk>, tile: vec2u) -> u32 {
    let masks = mask_layout();
    let macro_tile = tile / (MACRO_TILE_PIXELS / TILE_PIXELS);
    let summary = macro_tile.y * masks.tile_columns + macro_tile.x;
    while (*walk).bits.z == 0u {
        if (*walk).bits.y != 0u {
            (*walk).words.z = (*walk).words.y * 32u + firstTrailingBit((*walk).bits.y);
            (*walk).bits.y &= (*walk).bits.y - 1u;
            let lines = masks.lines_start + (*walk).words.z * masks.line_count;
            (*walk).bits.z = card_masks[lines + tile.x] & card_masks[lines + masks.line_columns + tile.y];
        } else if (*walk).bits.x != 0u {
            (*walk).words.y = ((*walk).words.x - 1u) * 32u + firstTrailingBit((*walk).bits.x);
            (*walk).bits.x &= (*walk).bits.x - 1u;
            (*walk).bits.y = card_masks[masks.middle_start + (*walk).words.y * masks.tile_count + summary];
        } else if ((*walk).words.x << 15u) < listed_cards() {
            (*walk).bits.x = card_masks[(*walk).words.x * masks.tile_count + summary];
            (*walk).words.x++;
        } else {
            return NO_RANK;
        }
    }
    let rank = (*walk).words.z * 32u + firstTrailingBit((*walk).bits.z);
    (*walk).bits.z &= (*walk).bits.z - 1u;
    return rank;
}

fn entry_holds(entry: CardEntry, pixel: vec2u) -> bool {
    // Both halves are compared at once: a borrow clears the bit above each.
    let at = pixel.x | (pixel.y << 16u);
    return (((at | 0x80008000u) - entry.pixels.x) & ((entry.pixels.y + 0x7fff7fffu) - at) & 0x80008000u) == 0x80008000u;
}
