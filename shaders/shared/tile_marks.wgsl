// Writes the card masks that `lists.wgsl` describes.

import super::lists::MaskLayout;

@group(0) @binding(27) var<storage, read_write> card_masks: array<atomic<u32>>;

fn mark_tile(masks: MaskLayout, tile: vec2u, rank: u32) {
    let index = tile.y * masks.tile_columns + tile.x;
    atomicOr(&card_masks[masks.middle_start + (rank >> 10u) * masks.tile_count + index], 1u << ((rank >> 5u) & 31u));
    atomicOr(&card_masks[(rank >> 15u) * masks.tile_count + index], 1u << ((rank >> 10u) & 31u));
}
