// What stands in one cell of a cover. It is the twin of `src/scene/scatter/planter.rs` and `habitat.rs`,
// which explain the rules.

import super::covers::{Site, covers};
import super::fields::{FieldRecord, cover_data, field_at};
import super::grid_map::map_point;
import super::planting_constants::{
    BRIGHTNESS_SALT, BRIGHTNESS_TENTHS, CLEARING_OCTAVES, CLEARING_SALT, CLEARING_TENTHS, DRYNESS_SALT, DRYNESS_TENTHS,
    DRY_BLUE, DRY_GREEN, DRY_RED, INSTANCE_BRIGHTNESS, INSTANCE_DRYNESS, MAX_KINDS, NODE_CELLS, SHRINK_EDGES,
    STAND_BRIGHTNESS, STAND_CONTRAST, STAND_DRYNESS, STAND_OCTAVES, STAND_TENTHS, TREE_LINE_INSET, TREE_LINE_SALT,
    TREE_LINE_TENTHS, WARPED_JITTER, WAVES_PER_PERIOD, WAVE_PERIOD_CELLS, WAVE_RUN, WOOD_EDGE_END, WOOD_EDGE_START, YAW_STEPS,
};
import super::wide_noise::{Split, Wide, fractal, fractions, hash_cell, scramble};

// The x of a free entry in `cell_tables`.
const NO_SQUARE: u32 = 0x80000000;

// An area with more edges than this is taken to have one everywhere.
const MAX_SEARCHED_EDGES: u32 = 128;

struct KindRecord {
    mask: FieldRecord,
    size: FieldRecord,
    // Each is the low end, the high end, and one over the width of an edge.
    altitude: vec3f,
    share: f32,
    slope: vec3f,
    patchiness: f32,
    scale: vec2f,
    stand_seed: vec2u,
    // The start and the count of its assets in `cover_data`.
    choices: vec2u,
    lean: f32,
    sink: f32,
    shrink: f32,
    in_clearings: f32,
    in_woods: f32,
}

@group(0) @binding(54) var<storage> cover_kinds: array<KindRecord>;
// Hash tables of squares of 8 x 8 cells. An entry is a square's x and z, and a bit per cell, one byte per row.
@group(0) @binding(55) var<storage> cell_tables: array<vec4u>;

struct Plant {
    // From the origin of the site.
    position: vec3f,
    // 1 or 0, or where the mean is asked for, the chance that it stands.
    presence: f32,
    rotation: vec4f,
    tint: vec3f,
    scale: f32,
    asset: u32,
}

// `table` is a start and a size, which is 0 or a power of two. A table is never full.
fn has_cell(table: vec2u, cell: vec2i) -> bool {
    let square = cell >> vec2(3u);
    let hash = hash_cell(Wide(0u), square).x;
    for (var probe = 0u; probe < table.y; probe++) {
        let entry = cell_tables[table.x + ((hash + probe) & (table.y - 1u))];
        if entry.x == NO_SQUARE || all(entry.xy == vec2u(square)) {
            return ((select(entry.z, entry.w, (cell.y & 4) != 0) >> u32((cell.y & 3) * 8 + (cell.x & 7))) & 1u) != 0u;
        }
    }
    return false;
}

fn ring_point(word: u32) -> vec2f {
    return bitcast<vec2f>(vec2(cover_data[word], cover_data[word + 1u]));
}

// A ring is its count of points, and then their x and z.
fn is_in_area(cover: u32, point: Split) -> bool {
    let origin = vec2f(point.whole - covers[cover].area_center);
    var is_inside = all(point.part >= covers[cover].area.xy - origin) && all(point.part < covers[cover].area.zw - origin);
    var word = covers[cover].rings.x;
    for (var ring = 0u; ring < covers[cover].rings.y && is_inside; ring++) {
        let end = word + 1u + 2u * cover_data[word];
        var is_odd = false;
        var a = ring_point(end - 2u) - origin - point.part;
        for (word++; word < end; word += 2u) {
            let b = ring_point(word) - origin - point.part;
            is_odd = is_odd != ((a.y > 0.0) != (b.y > 0.0) && (a.x * b.y > a.y * b.x) == (b.y > a.y));
            a = b;
        }
        is_inside = is_odd == (ring == 0u);
    }
    return is_inside;
}

// Whether an edge of the area may cross a square, whose centre is measured from `area_center`.
fn area_edge_meets(cover: u32, center: vec2f, half_width: f32) -> bool {
    // The margin allows for rounding far from that point.
    let reach = half_width + 1e-6 * (abs(center.x) + abs(center.y));
    var meets = any(center - reach <= covers[cover].area.xy) || any(center + reach >= covers[cover].area.zw);
    var word = covers[cover].rings.x;
    for (var ring = 0u; ring < covers[cover].rings.y && !meets; ring++) {
        let end = word + 1u + 2u * cover_data[word];
        meets = end - covers[cover].rings.x > 2u * MAX_SEARCHED_EDGES;
        var a = ring_point(end - 2u) - center;
        for (word++; word < end && !meets; word += 2u) {
            let b = ring_point(word) - center;
            let along = (b - a) / max(distance(a, b), 1e-20);
            let is_beside = abs(a.x * along.y - a.y * along.x) > 1.5 * reach + 1e-6 * length(a);
            meets = !is_beside && all(min(a, b) <= vec2(reach)) && all(max(a, b) >= vec2(-reach));
            a = b;
        }
    }
    return meets;
}

// Where a cell's instance stands within it, in cells.
fn grid_point(seed: Wide, cell: vec2i, random: vec2f) -> vec2f {
    var point = 0.5 + (random * 2.0 - 1.0) * WARPED_JITTER;
    point.x += fractions(hash_cell(~seed, vec2(0, cell.y))).x - 0.5;
    // Adding whole periods makes the cell positive.
    let in_period = (u32(cell.x) + (WAVE_PERIOD_CELLS << 23u)) % WAVE_PERIOD_CELLS;
    let wavelength = f32(WAVE_PERIOD_CELLS) / f32(WAVES_PER_PERIOD);
    let phase = (f32(in_period) + point.x) / wavelength;
    return vec2(point.x, point.y + (abs(fract(phase) - 0.5) - 0.25) * (wavelength / f32(WAVE_RUN)));
}

fn band_fit(band: vec3f, value: f32, inset: f32) -> f32 {
    return saturate(min(value - band.x, band.y - value) * band.z - inset);
}

// What may grow at a place. Its noise is nine tenths of the cost of a plant.
struct Habitat {
    is_known: bool,
    cumulative_weights: array<f32, MAX_KINDS>,
    total_weight: f32,
    chance: f32,
    // Of the stand.
    brightness_dryness: vec2f,
}

// `ground` is the altitude and the gradient, and `node` the point in the noise.
fn find_habitat(cover: u32, point: Split, ground: vec3f, node: Split, habitat: ptr<function, Habitat>) {
    let seed = covers[cover].habitat_seed;
    var woodland = 1.0;
    // The noise never falls as low as the level of no clearings.
    if covers[cover].clearing_level > -4.0 {
        let clearing = fractal(seed ^ Wide(CLEARING_SALT, 0u), node, CLEARING_TENTHS, CLEARING_OCTAVES);
        woodland = smoothstep(WOOD_EDGE_START, WOOD_EDGE_END, clearing - covers[cover].clearing_level);
    }
    var inset = -1.0;
    var suitable_share = 0.0;
    var total_weight = 0.0;
    var mean_stand_weight = 1.0;
    var max_mask = 0.0;
    let kinds = covers[cover].kinds;
    for (var index = 0u; index < kinds.y; index++) {
        let kind = &cover_kinds[kinds.x + index];
        if index == covers[cover].first_even && suitable_share > 0.0 {
            mean_stand_weight = total_weight / suitable_share;
        }
        if inset < 0.0 && min(-(*kind).altitude.x, (*kind).altitude.y) < 1e20 {
            inset = max(TREE_LINE_INSET + fractal(seed ^ Wide(TREE_LINE_SALT, 0u), node, TREE_LINE_TENTHS, 1u), 0.0);
        }
        let fit = band_fit((*kind).altitude, ground.x, inset) * band_fit((*kind).slope, length(ground.yz), 0.0);
        let mask = field_at((*kind).mask, point, 1.0).x;
        var share = (*kind).share * fit * fit * (woodland * (*kind).in_woods + (1.0 - woodland) * (*kind).in_clearings) * mask;
        max_mask = max(max_mask, mask);
        suitable_share += share;
        if share > 0.0 && (*kind).patchiness > 0.0 {
            share *= exp(STAND_CONTRAST * (*kind).patchiness * fractal((*kind).stand_seed, node, STAND_TENTHS, STAND_OCTAVES));
        }
        total_weight += share * mean_stand_weight;
        (*habitat).cumulative_weights[index] = total_weight;
    }
    (*habitat).is_known = true;
    (*habitat).total_weight = total_weight;
    (*habitat).chance = min(max_mask, suitable_share / covers[cover].filling_share);
    if covers[cover].tint != 0.0 {
        (*habitat).brightness_dryness = vec2(
            fractal(seed ^ Wide(BRIGHTNESS_SALT, 0u), node, BRIGHTNESS_TENTHS, 1u), fractal(seed ^ Wide(DRYNESS_SALT, 0u), node, DRYNESS_TENTHS, 1u),
        );
    }
}

fn choose_kind(kinds: vec2u, pick: f32, habitat: ptr<function, Habitat>) -> u32 {
    var index = 0u;
    while index + 1u < kinds.y && (*habitat).cumulative_weights[index] <= pick * (*habitat).total_weight {
        index++;
    }
    return kinds.x + index;
}

fn plant_tint(amount: f32, stand: vec2f, random: vec4f) -> vec3f {
    let brightness = 1.0 + amount * (INSTANCE_BRIGHTNESS * (random.x - random.y) + STAND_BRIGHTNESS * stand.x);
    let dryness = amount * (INSTANCE_DRYNESS * (random.z - random.w) + STAND_DRYNESS * stand.y);
    return brightness * (1.0 + vec3(DRY_RED, DRY_GREEN, DRY_BLUE) * dryness);
}

// With `mean`, the plant has the expected size and tint there, and its chance of standing as its presence. A slot that
// represents many instances then adds no noise of its own.
//
// It finds the habitat unless that is known, so the cells of one slot can share theirs.
fn plant(cover: u32, site: Site, mean: bool, habitat: ptr<function, Habitat>) -> Plant {
    let word = hash_cell(covers[cover].seed, site.cell);
    let random = fractions(word);
    let bits = scramble(word);
    let point = Split(site.origin, site.offset + grid_point(covers[cover].seed, site.cell, random.xy) * covers[cover].spacing);
    let ground = field_at(covers[cover].ground, point, 0.0) + vec4(covers[cover].lift, 0.0, 0.0, 0.0);
    let density = covers[cover].density * field_at(covers[cover].mask, point, 1.0).x * ground.w;
    let survival = select(fractions(bits).z, 0.0, mean);
    if survival >= density || !is_in_area(cover, point) || has_cell(covers[cover].erased, site.cell) {
        return Plant();
    }
    if !(*habitat).is_known {
        let node_cell = (site.cell + (vec2i(vec2(bits.x, bits.x >> 16u)) & vec2(NODE_CELLS - 1))) & vec2(-NODE_CELLS);
        find_habitat(cover, point, ground.xyz, map_point(covers[cover].noise_from_cells, Split(node_cell, vec2(0.0))), habitat);
    }
    if survival >= density * (*habitat).chance {
        return Plant();
    }

    let kind = cover_kinds[choose_kind(covers[cover].kinds, fractions(bits).w, habitat)];
    let size_factor = 1.0 - kind.shrink * (1.0 - smoothstep(0.0, SHRINK_EDGES, (kind.altitude.y - ground.x) * kind.altitude.z));
    let spread = kind.scale.y - kind.scale.x;
    let size = select(kind.scale.x + spread * random.w, sqrt(kind.scale.x * kind.scale.y + spread * spread / 3.0), mean);
    let scale = min(size * size_factor * field_at(kind.size, point, 1.0).x, 65504.0);
    let half_yaw = floor(random.z * f32(YAW_STEPS)) * (3.14159265 / f32(YAW_STEPS));
    let yaw = vec2(sin(half_yaw), cos(half_yaw));
    let up = normalize(vec3(-ground.y * kind.lean, 1.0, -ground.z * kind.lean));
    let tilt = normalize(vec3(up.z, -up.x, 1.0 + up.y));
    // The high half of a product of 32 bits by 16.
    let pick = scramble(bits).y;
    let variant = ((pick >> 16u) * kind.choices.y + (((pick & 0xffffu) * kind.choices.y) >> 16u)) >> 16u;
    return Plant(
        vec3(point.part.x, ground.x - kind.sink * scale, point.part.y),
        select(1.0, density * (*habitat).chance, mean),
        vec4(tilt.x * yaw.y - tilt.y * yaw.x, tilt.z * yaw.x, tilt.y * yaw.y + tilt.x * yaw.x, tilt.z * yaw.y),
        plant_tint(covers[cover].tint, (*habitat).brightness_dryness, select(fractions(scramble(~bits)), vec4(0.0), mean)),
        scale,
        cover_data[kind.choices.x + variant],
    );
}
