// Works out roughly what shape each large card has, so that pixels outside it skip the card at the cost of one bit.
// A tree fills less than half its rectangle, and between the trunks hardly any of it.
//
// One workgroup a card. It also marks the card's tiles, which one thread alone would be slow to do.

import package::shared::card::{card_mip, object_ray};
import package::shared::frame::{pixel_ray, pixel_width_at};
import package::shared::lists::{
    CardEntry, Outline, entry_card, mask_layout, outline_cells, outline_scale, totals, unpack_pixel, OUTLINE_CELLS, MACRO_TILE_PIXELS,
};
import package::shared::screen_view::ListedCard;
import package::shared::tile_marks::mark_tile;
import package::techniques::technique::technique_may_cover;

@group(0) @binding(23) var<storage> cards: array<ListedCard>;
@group(0) @binding(24) var<storage> card_entries: array<CardEntry>;
@group(0) @binding(39) var<storage, read_write> outlines: array<Outline>;

var<workgroup> outline_rows: array<atomic<u32>, OUTLINE_CELLS>;

// Every thread must call it, with `outline_rows` empty.
fn outline_card(rank: u32, lane: u32) {
    let entry = card_entries[rank];
    let card = cards[entry_card(entry)].card;
    let first = unpack_pixel(entry.pixels.x);
    let end = unpack_pixel(entry.pixels.y);

    // Texels at least as wide as a cell reach every cell that they touch.
    let cell_pixels = vec2f(end - first) / f32(OUTLINE_CELLS);
    let cell_width = sqrt(cell_pixels.x * cell_pixels.y) * pixel_width_at(card.depth);
    let level = card_mip(card) + u32(max(ceil(log2(cell_width / card.texel_width)), 1.0));
    for (var i = lane; i < OUTLINE_CELLS * OUTLINE_CELLS; i += 64u) {
        let cell = vec2(i % OUTLINE_CELLS, i / OUTLINE_CELLS);
        if technique_may_cover(card, object_ray(card, pixel_ray(vec2f(first) + (vec2f(cell) + 0.5) * cell_pixels)), level) {
            atomicOr(&outline_rows[cell.y], 1u << cell.x);
        }
    }
    workgroupBarrier();
    if lane < OUTLINE_CELLS / 2u {
        outlines[rank].rows[lane] = atomicLoad(&outline_rows[2u * lane]) | (atomicLoad(&outline_rows[2u * lane + 1u]) << 16u);
    }

    let masks = mask_layout();
    let span = (end - 1u) / MACRO_TILE_PIXELS - first / MACRO_TILE_PIXELS + 1u;
    for (var i = lane; i < span.x * span.y; i += 64u) {
        let tile = first / MACRO_TILE_PIXELS + vec2(i % span.x, i / span.x);
        let corner = vec2f(tile * MACRO_TILE_PIXELS) - vec2f(first);
        let ends = vec2(0.5, f32(MACRO_TILE_PIXELS) - 0.5).xyxy;
        let across = outline_cells(corner.x + ends, outline_scale(entry).x);
        let down = outline_cells(corner.y + ends, outline_scale(entry).y);
        var columns = 0u;
        for (var row = down.x; row <= down.y; row++) {
            columns |= atomicLoad(&outline_rows[row]);
        }
        if extractBits(columns, across.x, across.y - across.x + 1u) != 0u {
            mark_tile(masks, tile, rank);
        }
    }
}

@compute @workgroup_size(64)
fn outline_cards(
    @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    // Lavapipe would run the loop's barriers once for an idle workgroup.
    if group.x >= totals.large_cards {
        return;
    }
    for (var item = group.x; item < totals.large_cards; item += groups.x) {
        outline_card(outlines[item].large_card, lane);
        workgroupBarrier();
        if lane < OUTLINE_CELLS {
            atomicStore(&outline_rows[lane], 0u);
        }
        workgroupBarrier();
    }
}
