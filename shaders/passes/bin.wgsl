// Lists the nearest cards over each screen tile, with the pixels that each may cover, and lists the tiles that hold
// anything. One thread a tile.
//
// Searching the masks and testing outlines then happen once, and not 64 times. Most pixels are opaque before their
// tile's list ends. The rest go on through the masks from where it stopped.
//
// Variants: VIEW; MULTISAMPLED; SHADOW

import package::shared::band::band_rect;
import package::shared::card_walk::{card_entries, next_rank, NO_RANK};
import package::shared::frame::{frame, MESHES_ALWAYS};
import package::shared::lists::{
    CardEntry, Outline, TileCard, TileCards, Walk, entry_card, is_large, outline_cells, outline_scale, tile_index, totals, unpack_pixel, ENTRY_UNUSUAL, MAX_TILE_CARDS,
};
import package::shared::raster::raster_depth;
import package::shared::screen_tiles::{
    tile_mask_shift, tile_mask_word, SPLAT_PLANE, STATE_PLANE, STATE_RASTERISED, STATE_RESOLVED, TILE_CARDS, TILE_PIXELS, TILE_RASTER, TILE_SPLATS, TILE_UNUSUAL,
};

@group(0) @binding(39) var<storage> outlines: array<Outline>;
@group(0) @binding(46) var<storage, read_write> screen_tile_cards: array<TileCards>;
@group(0) @binding(70) var<storage, read_write> active_tiles: ActiveTileList;
@group(0) @binding(71) var<storage, read_write> screen_tile_masks: array<atomic<u32>>;
// Passes where a depth is greater than the reference.
@group(0) @binding(80) var comparison_sampler: sampler_comparison;

struct ActiveTileList {
    count: atomic<u32>,
    items: array<u32>,
}

// TAA reads this many pixels around a mesh, and a cut's samples move its edges by less.
const RASTER_APRON: i32 = 2;

// A bit for each pixel, a byte a row.
fn pixels_in_tile(entry: CardEntry, rank: u32, corner: vec2u) -> vec2u {
    let first = unpack_pixel(entry.pixels.x);
    let low = max(first, corner) - corner;
    let high = min(unpack_pixel(entry.pixels.y) - corner, vec2(TILE_PIXELS));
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

// Returns the tile's flags.
fn list_cards(tile: vec2u) -> u32 {
    let index = tile_index(tile);
    if frame.impostors == 0u {
        return 0u;
    }
    var walk = Walk();
    var count = 0u;
    var flags = 0u;
    while count < MAX_TILE_CARDS {
        let rank = next_rank(&walk, tile);
        if rank == NO_RANK {
            break;
        }
        let entry = card_entries[rank];
        let pixels = pixels_in_tile(entry, rank, tile * TILE_PIXELS);
        if any(pixels != vec2(0u)) {
            screen_tile_cards[index].cards[count] = TileCard(pixels, entry.nearest, entry_card(entry));
            flags |= TILE_CARDS | select(0u, TILE_UNUSUAL, entry.card >= ENTRY_UNUSUAL);
            count++;
        }
    }
    screen_tile_cards[index].count = count;
    screen_tile_cards[index].rest = walk;
    return flags;
}

// Whether the raster pass drew in or near the tile. Where even the smallest instance is a mesh, a whole one can come and
// go between two samples.
@if(VIEW) fn has_raster(tile: vec2u) -> bool {
    if frame.impostors == 0u || frame.meshes == MESHES_ALWAYS {
        return true;
    }
    // A frame's samples must all agree.
    if frame.sample > 1u {
        return ((atomicLoad(&screen_tile_masks[tile_mask_word(tile, STATE_PLANE)]) >> tile_mask_shift(tile)) & 3u) == STATE_RASTERISED;
    }
    let may_have = frame.has_raster != 0u && (totals.meshes > 0u || frame.has_ground_patches != 0u);
    let corner = vec2i(tile * TILE_PIXELS) - RASTER_APRON;
    let to_uv = 1.0 / vec2f(textureDimensions(raster_depth));
    const side = i32(TILE_PIXELS) + 2 * RASTER_APRON;
    var drawn = 0.0;
    // A filtered comparison with the clear value tests four pixels at once.
    for (var y = 1; y < side && drawn == 0.0 && may_have; y += 2) {
        for (var x = 1; x < side; x += 2) {
            drawn += textureSampleCompareLevel(raster_depth, comparison_sampler, vec2f(corner + vec2(x, y)) * to_uv, 0.0);
        }
    }
    return drawn > 0.0;
}
// Every texel of a shadow map must be written, and MSAA frames are too rare to be worth the search.
@if(!VIEW) fn has_raster(tile: vec2u) -> bool {
    return true;
}

var<workgroup> active_in_group: atomic<u32>;
var<workgroup> list_start: u32;

@compute @workgroup_size(8, 4)
fn bin_tiles(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = id.xy + vec2(0u, frame.band.x / TILE_PIXELS);
    var flags = 0u;
    if all(tile * TILE_PIXELS < band_rect().zw) {
        let has_splats = ((atomicLoad(&screen_tile_masks[tile_mask_word(tile, SPLAT_PLANE)]) >> tile_mask_shift(tile)) & 1u) != 0u;
        flags = list_cards(tile) | select(0u, TILE_SPLATS, has_splats) | select(0u, TILE_RASTER, has_raster(tile));
    }
    // A workgroup's tiles stay together in the list, so that neighbours share the texture cache.
    var index = 0u;
    if flags != 0u {
        index = atomicAdd(&active_in_group, 1u);
        let state = select(STATE_RESOLVED, STATE_RASTERISED, (flags & TILE_RASTER) != 0u);
        atomicOr(&screen_tile_masks[tile_mask_word(tile, STATE_PLANE)], state << tile_mask_shift(tile));
    }
    workgroupBarrier();
    if lane == 0u && atomicLoad(&active_in_group) > 0u {
        list_start = atomicAdd(&active_tiles.count, atomicLoad(&active_in_group));
    }
    workgroupBarrier();
    if flags != 0u {
        active_tiles.items[list_start + index] = tile.x | (tile.y << 12u) | flags;
    }
}
