// Visits the cards over one pixel, from front to back. `lists.wgsl` describes the masks.

import super::card::Card;
import super::frame::{frame, Ray};
import super::lists::{CardEntry, Plan, mask_layout, unpack_pixel, words_for, LINE_PIXELS, TILE_PIXELS};

@group(0) @binding(21) var<storage> plan: Plan;
@group(0) @binding(23) var<storage> cards: array<Card>;
@group(0) @binding(24) var<storage> card_entries: array<CardEntry>;
@group(0) @binding(27) var<storage> card_masks: array<u32>;

const NO_CARD: u32 = 0xffffffffu;

struct Walk {
    // The bits still to visit at the top, middle and bottom level, and which word each came from.
    bits: vec3u,
    words: vec3u,
}

fn start_walk() -> Walk {
    return Walk(vec3(0u), vec3(0xffffffffu, 0u, 0u));
}

// Converts a depth along this ray to the measure of `CardEntry::nearest`.
fn sort_scale(ray: Ray) -> f32 {
    return select(1.0, length(ray.direction), frame.perspective != 0u);
}

// The next card over the pixel that starts before `limit`, or NO_CARD.
fn next_card(walk: ptr<function, Walk>, pixel: vec2u, limit: f32) -> u32 {
    let masks = mask_layout();
    let tile = pixel.y / TILE_PIXELS * masks.tile_columns + pixel.x / TILE_PIXELS;
    var found = NO_CARD;
    loop {
        let bits = (*walk).bits;
        if bits.z != 0u {
            (*walk).bits.z = bits.z & (bits.z - 1u);
            let entry = card_entries[(*walk).words.z * 32u + firstTrailingBit(bits.z)];
            if entry.nearest > limit {
                break;
            }
            if all(pixel >= unpack_pixel(entry.pixels.x)) && all(pixel < unpack_pixel(entry.pixels.y)) {
                found = entry.card;
                break;
            }
        } else if bits.y != 0u {
            let word = (*walk).words.y * 32u + firstTrailingBit(bits.y);
            let lines = masks.lines_start + word * masks.line_count;
            let column = card_masks[lines + pixel.x / LINE_PIXELS];
            let row = card_masks[lines + masks.line_columns + pixel.y / LINE_PIXELS];
            (*walk).bits = vec3(bits.x, bits.y & (bits.y - 1u), column & row);
            (*walk).words.z = word;
        } else if bits.x != 0u {
            let word = (*walk).words.x * 32u + firstTrailingBit(bits.x);
            (*walk).bits = vec3(bits.x & (bits.x - 1u), card_masks[masks.middle_start + word * masks.tile_count + tile], 0u);
            (*walk).words.y = word;
        } else {
            let word = (*walk).words.x + 1u;
            if word >= words_for(words_for(words_for(plan.cards.w))) {
                break;
            }
            (*walk).bits.x = card_masks[word * masks.tile_count + tile];
            (*walk).words.x = word;
        }
    }
    return found;
}
