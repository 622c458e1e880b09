// What stands in one cell of a cover. It is the twin of `src/scene/scatter/planter.rs` and `habitat.rs`, which say why.

import super::covers::{FieldRecord, covers, cover_data, field_at};
import super::wide_noise::{Wide, fractal, fractions, hash_cell, scramble};

const MOST_KINDS: u32 = 64;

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
// In order: a chunk's x and z, and a bit for each of its cells, a byte a row.
@group(0) @binding(55) var<storage> erased_cells: array<vec4i>;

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

// The corner of a cell, in two parts. Only the first is large, and it is exact.
struct Site {
    cell: vec2i,
    origin: vec2f,
    offset: vec2f,
}

fn site_of_chunk(cover: u32, chunk: vec2i) -> Site {
    let units = chunk * i32(covers[cover].whole_width);
    let rest = vec2f(units & vec2(255)) * covers[cover].width_unit + vec2f(chunk) * covers[cover].width_rest;
    return Site(chunk * 8, vec2f(units & vec2(-256)) * covers[cover].width_unit, rest + covers[cover].corner.xz);
}

fn site_beside(cover: u32, site: Site, cells: vec2i) -> Site {
    return Site(site.cell + cells, site.origin, site.offset + vec2f(cells) * covers[cover].spacing);
}

fn is_erased(cover: u32, cell: vec2i) -> bool {
    let chunk = cell >> vec2(3u);
    var range = covers[cover].erased.x + vec2(0u, covers[cover].erased.y);
    while range.x < range.y {
        let middle = (range.x + range.y) / 2u;
        let entry = erased_cells[middle];
        if all(entry.xy == chunk) {
            return ((select(entry.z, entry.w, (cell.y & 4) != 0) >> u32((cell.y & 3) * 8 + (cell.x & 7))) & 1) != 0;
        }
        let is_before = entry.x < chunk.x || (entry.x == chunk.x && entry.y < chunk.y);
        range = select(vec2(range.x, middle), vec2(middle + 1u, range.y), is_before);
    }
    return false;
}

// A ring is its count of points, and then their x and z.
fn is_in_area(cover: u32, origin: vec2f, offset: vec2f) -> bool {
    var is_inside = all(offset >= covers[cover].area.xy - origin) && all(offset < covers[cover].area.zw - origin);
    var word = covers[cover].rings.x;
    for (var ring = 0u; ring < covers[cover].rings.y && is_inside; ring++) {
        let end = word + 1u + 2u * u32(cover_data[word]);
        var is_odd = false;
        var a = vec2(cover_data[end - 2u], cover_data[end - 1u]) - origin - offset;
        for (word++; word < end; word += 2u) {
            let b = vec2(cover_data[word], cover_data[word + 1u]) - origin - offset;
            is_odd = is_odd != ((a.y > 0.0) != (b.y > 0.0) && (a.x * b.y > a.y * b.x) == (b.y > a.y));
            a = b;
        }
        is_inside = is_odd == (ring == 0u);
    }
    return is_inside;
}

// Where a cell's instance stands within it, in cells. The waves come round in 173 cells.
fn grid_point(seed: Wide, cell: vec2i, random: vec2f) -> vec2f {
    var point = 0.5 + (random * 2.0 - 1.0) * 0.333;
    point.x += fractions(hash_cell(~seed, vec2(0, cell.y))).x - 0.5;
    let phase = (f32(u32(cell.x + 173 * 0x100000) % 173u) + point.x) / 17.3;
    return vec2(point.x, point.y + (abs(fract(phase) - 0.5) - 0.25) * (0.2 * 17.3));
}

fn band_fit(band: vec3f, value: f32, retreat: f32) -> f32 {
    return saturate(min(value - band.x, band.y - value) * band.z - retreat);
}

struct Choice {
    kind: u32,
    chance: f32,
}

// `ground` is the altitude and the gradient, and `node` the place in the noise.
fn choose_kind(cover: u32, site: Site, offset: vec2f, ground: vec3f, node: vec2f, pick: f32) -> Choice {
    let seed = covers[cover].habitat_seed;
    var woodland = 1.0;
    // The noise never falls as low as the level of no clearings.
    if covers[cover].clearing_level > -4.0 {
        woodland = smoothstep(-0.04, 0.24, fractal(seed ^ Wide(1u, 0u), node, 3u) - covers[cover].clearing_level);
    }
    var retreat = -1.0;
    var odds: array<f32, MOST_KINDS>;
    var suited = 0.0;
    var total_odds = 0.0;
    var mean_favour = 1.0;
    var fullest_mask = 0.0;
    let kinds = covers[cover].kinds;
    for (var place = 0u; place < kinds.y; place++) {
        let kind = &cover_kinds[kinds.x + place];
        if place == covers[cover].first_even && suited > 0.0 {
            mean_favour = total_odds / suited;
        }
        if retreat < 0.0 && min(-(*kind).altitude.x, (*kind).altitude.y) < 1e20 {
            retreat = max(0.4 + fractal(seed ^ Wide(2u, 0u), node * 2.5, 1u), 0.0);
        }
        let fit = band_fit((*kind).altitude, ground.x, retreat) * band_fit((*kind).slope, length(ground.yz), 0.0);
        let mask = field_at((*kind).mask, site.origin, offset, 1.0).x;
        var share = (*kind).share * fit * fit * (woodland * (*kind).in_woods + (1.0 - woodland) * (*kind).in_clearings) * mask;
        fullest_mask = max(fullest_mask, mask);
        suited += share;
        if share > 0.0 && (*kind).patchiness > 0.0 {
            share *= exp(7.0 * (*kind).patchiness * fractal((*kind).stand_seed, node * 0.8, 2u));
        }
        total_odds += share * mean_favour;
        odds[place] = total_odds;
    }
    var place = 0u;
    while place + 1u < kinds.y && odds[place] <= pick * total_odds {
        place++;
    }
    return Choice(kinds.x + place, min(fullest_mask, suited / covers[cover].filling_share));
}

fn plant_tint(cover: u32, node: vec2f, random: vec4f) -> vec3f {
    let amount = covers[cover].tint;
    if amount == 0.0 {
        return vec3(1.0);
    }
    let seed = covers[cover].habitat_seed;
    let brightness = 1.0 + amount * (0.35 * (random.x - random.y) + 0.3 * fractal(seed ^ Wide(3u, 0u), node * 1.7, 1u));
    let dryness = amount * (0.6 * (random.z - random.w) + 0.7 * fractal(seed ^ Wide(4u, 0u), node * 1.1, 1u));
    return brightness * (1.0 + vec3(0.4, 0.08, -0.3) * dryness);
}

// With `mean`, it has the size and the tint that are expected there, and stands in part. One that speaks for many
// then adds no noise of its own.
fn plant(cover: u32, site: Site, mean: bool) -> Plant {
    let word = hash_cell(covers[cover].seed, site.cell);
    let random = fractions(word);
    let luck = scramble(word);
    let offset = site.offset + grid_point(covers[cover].seed, site.cell, random.xy) * covers[cover].spacing;
    let ground = field_at(covers[cover].ground, site.origin, offset, 0.0) + vec3(covers[cover].corner.y, 0.0, 0.0);
    let density = covers[cover].density * field_at(covers[cover].mask, site.origin, offset, 1.0).x;
    let survival = select(fractions(luck).z, 0.0, mean);
    if survival >= density || !is_in_area(cover, site.origin, offset) || is_erased(cover, site.cell) {
        return Plant();
    }
    let node_cell = (site.cell + vec2i(vec2(luck.x, luck.x >> 16u) & vec2(3u))) & vec2(-4);
    let node = (covers[cover].corner.xz + vec2f(node_cell) * covers[cover].spacing) * covers[cover].noise_per_metre;
    let choice = choose_kind(cover, site, offset, ground, node, fractions(luck).w);
    if survival >= density * choice.chance {
        return Plant();
    }

    let kind = cover_kinds[choice.kind];
    let vigour = 1.0 - kind.shrink * (1.0 - smoothstep(0.0, 3.0, (kind.altitude.y - ground.x) * kind.altitude.z));
    let spread = kind.scale.y - kind.scale.x;
    let size = select(kind.scale.x + spread * random.w, sqrt(kind.scale.x * kind.scale.y + spread * spread / 3.0), mean);
    let scale = min(size * vigour * field_at(kind.size, site.origin, offset, 1.0).x, 65504.0);
    let half_yaw = floor(random.z * 1024.0) * (3.14159265 / 1024.0);
    let yaw = vec2(sin(half_yaw), cos(half_yaw));
    let up = normalize(vec3(-ground.y * kind.lean, 1.0, -ground.z * kind.lean));
    let tilt = normalize(vec3(up.z, -up.x, 1.0 + up.y));
    // The high half of a product of 32 bits by 16.
    let bits = scramble(luck).y;
    let variant = ((bits >> 16u) * kind.choices.y + (((bits & 0xffffu) * kind.choices.y) >> 16u)) >> 16u;
    return Plant(
        vec3(offset.x, ground.x - kind.sink * scale, offset.y),
        select(1.0, density * choice.chance, mean),
        vec4(tilt.x * yaw.y - tilt.y * yaw.x, tilt.z * yaw.x, tilt.y * yaw.y + tilt.x * yaw.x, tilt.z * yaw.y),
        plant_tint(cover, node, select(fractions(scramble(~luck)), vec4(0.0), mean)),
        scale,
        u32(cover_data[kind.choices.x + variant]),
    );
}
