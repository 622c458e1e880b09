// What the GPU knows of each cover, and the plots that it caches of them.
//
// A plot is a node of a cover's quadtree. At level 0 it is 16 x 16 cells, and at each next level twice as wide. Every
// plot fills four chunks of the store, so above level 0 a slot stands for the 4^level instances of a square of cells.

import super::fields::FieldRecord;
import super::frame::{frame, world_from_true};
import super::grid_map::{GridMap, map_point};
import super::wide_noise::Split;

const PLOT_CELLS: u32 = 16;
const PLOT_CHUNKS: u32 = 4;
const RECENT_EDITS: u32 = 32;
// From this share of a cover's reach outwards, its instances shrink away.
const FULL_REACH: f32 = 0.6;
// The widest cell of the viewer's grid, as a share of the reach. A step changes a fading instance's size by a fifteenth.
const VIEWER_STEP: f32 = 0.008;

struct CoverRecord {
    ground: FieldRecord,
    mask: FieldRecord,
    metres_from_cells: GridMap,
    cells_from_metres: GridMap,
    noise_from_cells: GridMap,
    // The minimum and the maximum x and z of its area. Like the polygon's points, they are measured from `area_center`.
    area: vec4f,
    area_center: vec2i,
    // The first cell whose instance can stand in the area.
    first_cell: vec2i,
    seed: vec2u,
    habitat_seed: vec2u,
    // Added to every height.
    lift: f32,
    spacing: f32,
    // 0 for no limit.
    reach: f32,
    // The ground's lowest and highest point, and its maximum and mean rise per metre.
    heights: vec2f,
    max_slope: f32,
    mean_slope: f32,
    // Of any instance: its bounding sphere, and how far that extends from its foot.
    max_radius: f32,
    max_extent: f32,

    // -1 where models are drawn with x reversed.
    handedness: f32,
    density: f32,
    tint: f32,
    clearing_level: f32,
    filling_share: f32,
    first_even: u32,
    // Each is a start and a count: in `cover_kinds`, twice in `cell_tables`, and of the polygon's rings in `cover_data`.
    kinds: vec2u,
    erased: vec2u,
    selected: vec2u,
    rings: vec2u,

    // The level at which 2 x 2 plots hold all that a camera can see of it.
    top_level: u32,
    // Its part of `plots`.
    first_plot: u32,
    plot_count: u32,
    // Where its parts of `plot_lists` start. At `jobs` are the count of passes, the count of jobs, and then the jobs.
    jobs: u32,
    queue: u32,
    queue_capacity: u32,
    index: u32,
    index_side: u32,

    edit_count: u32,
    // The first and the last cell of each recent edit, the latest first.
    edits: array<vec4i, RECENT_EDITS>,
}

struct Plot {
    coords: vec2i,
    level: u32,
    // 0 if it holds nothing, the viewer's stamp if the cover fades out in it, and otherwise 1.
    stamp: u32,
    // The last pass that drew it, and with what weight, in 255ths.
    used: u32,
    weight: u32,
    // The cover's `edit_count` in that pass.
    edit_count: u32,
    // How many slots each chunk has filled.
    drawn: array<u32, PLOT_CHUNKS>,
}

@group(0) @binding(50) var<storage> covers: array<CoverRecord>;
@group(0) @binding(52) var<storage, read_write> plots: array<Plot>;

// The corner of a cell, in metres. An f32 holds `origin` exactly.
struct Site {
    cell: vec2i,
    origin: vec2i,
    offset: vec2f,
}

fn site_of_cell(cover: u32, cell: vec2i) -> Site {
    let corner = map_point(covers[cover].metres_from_cells, Split(cell, vec2(0.0)));
    let origin = vec2i(vec2f(corner.whole));
    return Site(cell, origin, vec2f(corner.whole - origin) + corner.part);
}

fn site_beside(cover: u32, site: Site, cells: vec2i) -> Site {
    return Site(site.cell + cells, site.origin, site.offset + vec2f(cells) * covers[cover].spacing);
}

// The cell under a true position, given as a large and a small part.
fn cell_at(cover: u32, large: vec2f, small: vec2f) -> vec2i {
    return map_point(covers[cover].cells_from_metres, Split(vec2i(floor(large)), fract(large) + small)).whole;
}

// `position` is measured from the site's origin.
fn world_from_site(site: Site, position: vec3f) -> vec3f {
    return world_from_true(vec3(f32(site.origin.x), 0.0, f32(site.origin.y))) + position;
}

// The place that a cover's reach is measured from. It is on a grid, so that the plots in which the cover fades out can be
// kept while the viewer stays in one cell of it.
struct Viewer {
    position: vec3f,
    // Of that cell. It is never 0 or 1.
    stamp: u32,
}

// In a shadow map, it is not the camera.
fn viewer_of(cover: u32) -> Viewer {
    let step = exp2(floor(log2(max(covers[cover].reach * VIEWER_STEP, 1e-9))));
    let steps = frame.eye_high / step;
    let rest = fract(steps) + (frame.eye_low + frame.focus) / step;
    let cell = vec3u(vec3i(fract(floor(steps) / 1024.0) * 1024.0 + floor(rest))) & vec3(1023u);
    return Viewer(frame.focus + (0.5 - fract(rest)) * step, 0x40000000u | cell.x | (cell.y << 10u) | (cell.z << 20u));
}
