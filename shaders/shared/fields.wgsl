// A cover's rasters and tiles.

import super::grid_map::{GridMap, map_point, map_scale};
import super::wide_noise::Split;

const TILE_WINDOW: u32 = 16;
const FIELD_MIRRORED: u32 = 1;
const FIELD_NEAREST: u32 = 2;

// A raster, or one layer of a cover's tiles. One that was not given has no samples.
struct FieldRecord {
    // From metres to samples, or to tiles of level 0.
    map: GridMap,
    samples: vec2u,
    // In `cover_data`.
    start: u32,
    flags: u32,
    // 0 unless it comes in tiles. `start` is then that of their table, whose entries are a tile's x, its z, its slot
    // plus one, and a byte of flags per layer. The slots follow the table, with two layers each.
    levels: u32,
    layer: u32,
}

// Samples, tile tables, polygons and lists of assets.
@group(0) @binding(51) var<storage> cover_data: array<u32>;

// As `Raster::surface`: the value, its rise per metre along x and z, and 1. All four are 0 where there is no data.
fn field_at(field: FieldRecord, metres: Split, absent: f32) -> vec4f {
    if field.samples.x == 0u {
        return vec4(absent, 0.0, 0.0, 1.0);
    }
    let cells = vec2i(field.samples - 1u);
    var at = map_point(field.map, metres);
    var per_metre = map_scale(field.map);
    var start = field.start;
    var flags = field.flags;
    if field.levels > 0u {
        let level = finest_level(field, at.whole);
        if level == field.levels {
            return vec4(0.0);
        }
        let tile = at.whole >> vec2(level);
        let entry = tile_entry(field, tile, level);
        let table_words = 4u * field.levels * TILE_WINDOW * TILE_WINDOW;
        start += table_words + (2u * cover_data[entry + 2u] - 2u + field.layer) * field.samples.x * field.samples.y;
        flags = cover_data[entry + 3u] >> (8u * field.layer);
        let samples_per_tile = vec2f(cells) / f32(1u << level);
        let in_tile = (vec2f(at.whole - (tile << vec2(level))) + at.part) * samples_per_tile;
        at = Split(vec2i(in_tile), fract(in_tile));
        per_metre *= samples_per_tile;
    }
    if (flags & FIELD_MIRRORED) != 0u {
        let remainder = at.whole - at.whole / (2 * cells) * (2 * cells);
        let phase = select(remainder, remainder + 2 * cells, remainder < vec2(0));
        let is_reversed = phase >= cells;
        at = Split(select(phase, 2 * cells - 1 - phase, is_reversed), select(at.part, 1.0 - at.part, is_reversed));
        per_metre = select(per_metre, -per_metre, is_reversed);
    }
    let cell = clamp(at.whole, vec2(0), cells - 1);
    let within = select(vec2f(at.whole > cell), at.part, cell == at.whole);
    per_metre *= vec2f(cell == at.whole);

    let first = start + u32(cell.y) * field.samples.x + u32(cell.x);
    let below = first + field.samples.x;
    let words = vec4(cover_data[first], cover_data[first + 1u], cover_data[below], cover_data[below + 1u]);
    let nearest = words[u32(within.x >= 0.5) + 2u * u32(within.y >= 0.5)];
    // WGSL does not promise NaN, so samples without data are told by their bits.
    if (nearest << 1u) > 0xff000000u {
        return vec4(0.0);
    }
    let takes_nearest = ((words << vec4(1u)) > vec4(0xff000000u)) | vec4((flags & FIELD_NEAREST) != 0u);
    let corners = bitcast<vec4f>(select(words, vec4(nearest), takes_nearest));
    let rises = corners.yw - corners.xz;
    let rows = corners.xz + rises * within.x;
    let rise = vec2(rises.x + (rises.y - rises.x) * within.y, rows.y - rows.x);
    return vec4(rows.x + (rows.y - rows.x) * within.y, rise * per_metre, 1.0);
}

fn tile_entry(field: FieldRecord, tile: vec2i, level: u32) -> u32 {
    let wrapped = vec2u(tile) % TILE_WINDOW;
    return field.start + 4u * ((level * TILE_WINDOW + wrapped.y) * TILE_WINDOW + wrapped.x);
}

// The finest level at which a tile is held over a tile of level 0, or `field.levels` if none is.
fn finest_level(field: FieldRecord, finest_tile: vec2i) -> u32 {
    var level = 0u;
    for (; level < field.levels; level++) {
        let tile = finest_tile >> vec2(level);
        let entry = tile_entry(field, tile, level);
        if cover_data[entry + 2u] > 0u && all(vec2(cover_data[entry], cover_data[entry + 1u]) == vec2u(tile)) {
            break;
        }
    }
    return level;
}
