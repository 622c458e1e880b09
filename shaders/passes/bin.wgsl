// Lists the nearest cards over each square of 8 x 8 pixels, with the pixels that each may cover. One thread a square.
//
// Searching the masks and testing outlines then happen once, and not 64 times. Most pixels are opaque before their
// square's list ends; the rest go on through the masks from where it stopped.

import package::shared::card_walk::{card_entries, next_rank, NO_RANK};
import package::shared::frame::frame;
import package::shared::lists::{
    CardEntry, Outline, Square, SquareCard, Walk, is_large, outline_cells, outline_scale, square_index, unpack_pixel, LINE_PIXELS,
    MOST_SQUARES, SQUARE_CARDS,
};

@group(0) @binding(39) var<storage> outlines: array<Outline>;
@group(0) @binding(46) var<storage, read_write> squares: array<Square>;

// A bit for each pixel, a byte a row.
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

@compute @workgroup_size(8, 4)
fn bin_cards(@builtin(global_invocation_id) id: vec3u) {
    let square = square_index(id.xy);
    if any(id.xy * LINE_PIXELS >= frame.size) || square >= MOST_SQUARES {
        return;
    }
    var walk = Walk();
    var count = 0u;
    while count < SQUARE_CARDS {
        let rank = next_rank(&walk, id.xy);
        if rank == NO_RANK {
            break;
        }
        let entry = card_entries[rank];
        let pixels = pixels_in_square(entry, rank, id.xy * LINE_PIXELS);
        if any(pixels != vec2(0u)) {
            squares[square].cards[count] = SquareCard(pixels, entry.nearest, entry.card);
            count++;
        }
    }
    squares[square].count = count;
    squares[square].rest = walk;
}
