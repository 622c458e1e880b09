// What the GPU knows of each cover, and the plots that it keeps of them.
//
// A plot of level 0 is 16 x 16 cells, and one of each next level is twice as wide. Every plot fills four chunks of the
// store, so above level 0 a slot stands for the 4^level instances of a square of cells.

import super::frame::{frame, world_from_true};

const PLOT_CELLS: u32 = 16;
const PLOT_CHUNKS: u32 = 4;
const TILE_WINDOW: u32 = 16;
// From this share of a cover's reach outwards, its instances dwindle away.
const FULL_REACH: f32 = 0.6;

// A raster. One that was not given has no samples.
struct FieldRecord {
    center: vec2f,
    size: vec2f,
    samples: vec2u,
    // In `cover_data`.
    start: u32,
    mirrored: u32,
    // 0 unless it comes in tiles. `size` is then the finest tile's, and `start` that of their table: for each place,
    // a tile's x, its z and one more than its slot. Each slot, after the table, has two layers.
    levels: u32,
    layer: u32,
}

struct CoverRecord {
    ground: FieldRecord,
    mask: FieldRecord,
    // The least and the greatest x and z of its area.
    area: vec4f,
    seed: vec2u,
    habitat_seed: vec2u,
    // The corner of cell zero. Its y is added to every height.
    corner: vec3f,
    spacing: f32,
    // A chunk is `whole_width` times `width_unit` wide, plus the rest. The unit is a power of two, so a far chunk's
    // corner is exact.
    whole_width: u32,
    width_unit: f32,
    width_rest: f32,
    // 0 for no limit.
    reach: f32,
    // The ground's lowest and highest, its greatest rise a metre, and its mean rise.
    heights: vec2f,
    steepest: f32,
    mean_slope: f32,
    // Of any instance: its bounding sphere, and how far that lies from its foot.
    largest_radius: f32,
    largest_extent: f32,

    // -1 where models are drawn with x reversed.
    handedness: f32,
    density: f32,
    tint: f32,
    clearing_level: f32,
    noise_per_metre: f32,
    filling_share: f32,
    first_even: u32,
    // Each is a start and a count: in `cover_kinds`, in `erased_cells`, and of the polygon's rings in `cover_data`.
    kinds: vec2u,
    erased: vec2u,
    rings: vec2u,

    // The level at which 2 x 2 plots hold all of it that an eye can see.
    top_level: u32,
    // Its part of `plots`.
    first_plot: u32,
    plot_count: u32,
    // Where its parts of `plot_lists` start. The first is the count of passes, then of jobs, and then the jobs.
    jobs: u32,
    queue: u32,
    queue_capacity: u32,
    index: u32,
    index_side: u32,
}

struct Plot {
    place: vec2i,
    level: u32,
    // 0 unless its chunks can be used again.
    is_kept: u32,
    // The last pass that drew it, and with what weight, in 255ths.
    used: u32,
    weight: u32,
    // How many slots each chunk has filled.
    drawn: array<u32, PLOT_CHUNKS>,
}

@group(0) @binding(50) var<storage> covers: array<CoverRecord>;
@group(0) @binding(51) var<storage> cover_data: array<f32>;
@group(0) @binding(52) var<storage, read_write> plots: array<Plot>;

// The raster of the finest tile that is held at a point, if any.
fn tile_at(field: FieldRecord, point: vec2f) -> FieldRecord {
    for (var level = 0u; level < field.levels; level++) {
        let size = field.size * f32(1u << level);
        let tile = floor(point / size);
        let place = vec2u(vec2i(tile)) % TILE_WINDOW;
        let entry = field.start + 3u * ((level * TILE_WINDOW + place.y) * TILE_WINDOW + place.x);
        let slot = u32(cover_data[entry + 2u]);
        if slot > 0u && all(vec2(cover_data[entry], cover_data[entry + 1u]) == tile) {
            let start = field.start + 3u * field.levels * TILE_WINDOW * TILE_WINDOW;
            return FieldRecord((tile + 0.5) * size, size, field.samples, start + (2u * slot - 2u + field.layer) * field.samples.x * field.samples.y, 0u, 0u, 0u);
        }
    }
    return FieldRecord();
}

// As `Raster::surface`: the value, and its rise per metre along x and z. The point is the sum of the two parts.
fn field_at(given: FieldRecord, origin: vec2f, offset: vec2f, absent: f32) -> vec3f {
    var field = given;
    if given.levels > 0u {
        field = tile_at(given, origin + offset);
    }
    if field.samples.x == 0u {
        return vec3(select(absent, 0.0, given.levels > 0u), 0.0, 0.0);
    }
    let from_center = (origin - field.center + offset) / field.size;
    var along = saturate(from_center + 0.5);
    var turn = select(vec2(0.0), vec2(1.0), abs(from_center) <= vec2(0.5));
    if field.mirrored != 0u {
        let periods = from_center * 0.5 + 0.25;
        let folded = periods - floor(periods + 0.5);
        along = 2.0 * abs(folded);
        turn = sign(folded);
    }
    let cells = vec2f(field.samples - 1u);
    let cell = min(floor(along * cells), cells - 1.0);
    let within = along * cells - cell;
    let first = field.start + u32(cell.y) * field.samples.x + u32(cell.x);
    let left = vec2(cover_data[first], cover_data[first + field.samples.x]);
    let rises = vec2(cover_data[first + 1u], cover_data[first + field.samples.x + 1u]) - left;
    let rows = left + rises * within.x;
    let rise = vec2(rises.x + (rises.y - rises.x) * within.y, rows.y - rows.x);
    return vec3(rows.x + (rows.y - rows.x) * within.y, rise * turn * cells / field.size);
}

// From the eye that reach is measured from, which for a shadow is the view's.
fn from_focus(position: vec3f) -> vec3f {
    return world_from_true(position) - frame.focus;
}
