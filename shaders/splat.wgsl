// Draws the instances that `merge.wgsl` keeps of far chunks, one thread each, by adding them into the cells
// that they touch.
//
// Sums have no order, but a forest seen at a low angle shows only its treetops. So a splat's colour
// counts for more the higher up its tree it lies, by as much as its chunk's crowding and the view's
// slope say that the lower parts are hidden.

import package::shared::assets::assets;
import package::shared::atlas::{
    Hit, TilePlace, hit_depth, shaped_hit, tile_albedo, tile_axes, tile_hit, tile_normal_depth, tile_place, tile_ray, view_ray,
};
import package::shared::card::{Card, card_asset, card_level, card_surface, is_slanted, lit_position, object_ray};
import package::shared::card_setup::place_card;
import package::shared::dither::{hash, unit_from_bits};
import package::shared::frame::{frame, Ray, pixel_from_ndc, pixel_ray, pixel_width_at, ray_point, toward_eye};
import package::shared::instance::{Instance, chunks, instance_reach, load_instance, style_has};
import package::shared::lighting::SPLAT_COLOR;
import package::shared::lists::{SplatJob, totals, JOB_SLOTS};
import package::shared::paint::{Paint, paint_of, paint_row, PAINT_WORDS};
import package::shared::splat_cells::{
    cell_pixels, cell_word, depth_behind_cell, encode_splat_depth, splat_cells, thickness_of, BRIGHTEST_SPLAT, SPLAT_ONE,
    THICKEST_CELL, TYPICAL_OPACITY,
};
import package::shared::store::{CHUNK_SIZE, INSTANCE_DRAWN};

@group(0) @binding(28) var<storage, read_write> splat_sums: array<atomic<u32>>;
@group(0) @binding(40) var<storage> splat_jobs: array<SplatJob>;

// Under this width, in cells, an instance is one point shared among four cells.
const POINT_CELLS: f32 = 1.6;
// In a shadow, the canopy stops light this many half heights above the mean depth of its splats.
const SHADOW_LEAD: f32 = 0.5;

struct Splat {
    card: Card,
    center: vec3f,
    // A point that is h metres above the centre has 2^(x h - y) times the weight of the very top.
    height_falloff: vec2f,
    // The level that colour is read from. Where only treetops show, it is finer than that of coverage.
    color_level: u32,
    nearest: f32,
    // Rounds the fixed point without bias, however faint the splat.
    rounding: f32,
    // How far before the mean of the splats in a cell the first of them lies.
    lead: f32,
    // How many instances it stands for.
    count: f32,
}

fn height_weight(splat: Splat, position: vec3f) -> f32 {
    return exp2(clamp((position.y - splat.center.y) * splat.height_falloff.x - splat.height_falloff.y, -9.0, 0.0));
}

// False if the cell is too thick to take any more.
fn thicken_cell(cell: vec2u, thickness: u32) -> bool {
    let has_room = atomicAdd(&splat_sums[cell_word(cell, 0u)], thickness) <= u32(THICKEST_CELL * SPLAT_ONE);
    if !has_room {
        atomicSub(&splat_sums[cell_word(cell, 0u)], thickness);
    }
    return has_room;
}

fn add_to_cell(splat: Splat, cell: vec2u, coverage: f32, priority: f32, depth: f32, paint: Paint) {
    let weight = ceil(coverage * priority * splat.count * SPLAT_ONE);
    let thickness = u32(thickness_of(coverage) * splat.count * SPLAT_ONE + splat.rounding);
    if thickness > 0u && thicken_cell(cell, thickness) {
        atomicAdd(&splat_sums[cell_word(cell, 1u)], u32(weight));
        atomicAdd(&splat_sums[cell_word(cell, 2u)], u32(encode_splat_depth(depth - splat.lead) * weight + splat.rounding));
        for (var word = 0u; word < PAINT_WORDS; word++) {
            let value = clamp(paint_row(paint, word / 4u)[word % 4u], 0.0, BRIGHTEST_SPLAT);
            atomicAdd(&splat_sums[cell_word(cell, 3u + word)], u32(value * weight + splat.rounding));
        }
    }
}

fn splat_paint(splat: Splat, hit: Hit, position: vec3f) -> Paint {
    return paint_of(card_surface(splat.card, hit), lit_position(splat.card, position), hit_depth(hit), 0.0, false, SPLAT_COLOR);
}

fn splat_cell(splat: Splat, place: TilePlace, to_tile: mat3x4f, cell: vec2u, behind: f32) {
    let level = card_level(splat.card);
    let ray = pixel_ray((vec2f(cell) + 0.5) * cell_pixels());
    let on_tile = view_ray(is_slanted(splat.card), to_tile, object_ray(splat.card, ray));
    let uv = on_tile.start + on_tile.slope * 0.5;
    let albedo = tile_albedo(place, uv, level);
    if albedo.a > 0.0 {
        var color = albedo;
        if splat.color_level != level {
            color = vec4(tile_albedo(place, uv, splat.color_level).rgb, albedo.a);
        }
        let hit = tile_hit(place, on_tile, uv, splat.color_level, color);
        let depth = hit_depth(hit);
        if depth < min(behind, frame.far) && depth > frame.near {
            let position = ray_point(ray, depth);
            let coverage = albedo.a * splat.card.weights.x;
            add_to_cell(splat, cell, coverage, height_weight(splat, position), depth, splat_paint(splat, hit, position));
        }
    }
}

// Samples the nearest view once for each cell under the instance.
fn splat_picture(splat: Splat, cells: vec4u) {
    let place = tile_place(card_asset(splat.card), splat.card.tiles.x);
    let to_tile = tile_axes(splat.card.tiles.x);
    for (var y = cells.y; y < cells.w; y++) {
        for (var x = cells.x; x < cells.z; x++) {
            let behind = depth_behind_cell(vec2(x, y));
            if behind >= splat.nearest {
                splat_cell(splat, place, to_tile, vec2(x, y), behind);
            }
        }
    }
}

// Lights the instance once, and shares its whole area among the four cells around it.
fn splat_point(splat: Splat, crowding: f32) {
    let asset = card_asset(splat.card);
    let level = assets[asset].last_level;
    let place = tile_place(asset, splat.card.tiles.x);
    let to_tile = tile_axes(splat.card.tiles.x);
    let rows = splat.card.object_from_world;
    let u_axis = (rows * to_tile[0].xyz).xyz;
    let v_axis = (rows * to_tile[1].xyz).xyz;
    let eye = normalize(toward_eye(splat.center));
    // The tile's two sides in world space, across the view.
    let per_area = dot(cross(u_axis, v_axis), eye);
    let sides = mat2x3(cross(v_axis, eye), cross(eye, u_axis)) * (1.0 / per_area);
    let center_uv = vec2(to_tile[0].w, to_tile[1].w);

    // The last level is 3 or 4 texels a side, and these four bilinear taps weigh them all alike.
    let tap = select(0.25, 2.0 / 9.0, (place.size >> level) == 3u);
    var coverage = 0.0;
    var albedo = vec4(0.0);
    var mean_uv = vec2(0.0);
    var shape = vec4(0.0);
    for (var i = 0u; i < 4u; i++) {
        let uv = 0.5 + tap * (vec2f(vec2(i & 1u, i >> 1u)) * 2.0 - 1.0);
        let texel = tile_albedo(place, uv, level);
        let weight = texel.a * height_weight(splat, splat.center + sides * (uv - center_uv));
        coverage += 0.25 * texel.a;
        albedo += vec4(texel.rgb, 1.0) * weight;
        mean_uv += uv * weight;
        shape += tile_normal_depth(place, uv, level) * weight;
    }
    if coverage == 0.0 {
        return;
    }
    mean_uv /= albedo.a;
    let on_plane = splat.center + sides * (mean_uv - center_uv);
    let direction = eye / dot(eye, frame.forward);
    let ray = Ray(on_plane - direction * dot(on_plane, frame.forward), direction);
    let on_tile = tile_ray(to_tile, object_ray(splat.card, ray));
    var hit: Hit;
    if splat.color_level == level {
        hit = shaped_hit(place, on_tile, mean_uv, level, vec4(albedo.rgb / albedo.a, 1.0), shape / albedo.a);
    } else {
        // The taps lie a quarter of the way out, so this carries their mean on towards the tip.
        let tip = 0.5 + 1.8 * (mean_uv - 0.5);
        hit = tile_hit(place, on_tile, tip, splat.color_level, vec4(tile_albedo(place, tip, splat.color_level).rgb, 1.0));
    }
    let depth = hit_depth(hit);
    let paint = splat_paint(splat, hit, ray_point(ray, depth));

    // Away from the view's axis, the same solid angle covers more pixels.
    let cell_width = pixel_width_at(splat.card.depth) * cell_pixels();
    // Neighbours overlap a little, which points are too coarse to show.
    let area = coverage * (1.0 - 0.035 * clamp(crowding - 0.8, 0.0, 2.0)) * splat.card.weights.x
        * length(direction) / (length(cross(u_axis, v_axis)) * cell_width * cell_width);
    let clip = frame.clip_from_world * vec4(on_plane, 1.0);
    let at = pixel_from_ndc(clip.xy / clip.w) / cell_pixels() - 0.5;
    for (var i = 0u; i < 4u; i++) {
        let cell = floor(at) + vec2f(vec2(i & 1u, i >> 1u));
        let share = 1.0 - abs(at - cell);
        if all(cell >= vec2(0.0)) && all(cell < vec2f(splat_cells())) && depth > frame.near
            && depth < min(depth_behind_cell(vec2u(cell)), frame.far) {
            add_to_cell(splat, vec2u(cell), area * share.x * share.y, 0.25 * albedo.a / coverage, depth, paint);
        }
    }
}

fn splat_instance(chunk: u32, instance: Instance, count: f32) {
    let placed = place_card(instance, 0.0, true, cell_pixels());
    let cells = vec4u(clamp(round(placed.rect / cell_pixels()), vec4(0.0), vec4f(splat_cells().xyxy)));
    if !style_has(instance.style, INSTANCE_DRAWN) || placed.card.depth + instance.radius <= frame.near || any(cells.xy >= cells.zw) {
        return;
    }
    // How many opaque layers a ray crosses on its way down through the chunk. It cannot cross more
    // trees than stand in a row of it.
    let slope = abs(normalize(toward_eye(instance.center)).y);
    let rows = min(1.0 / max(slope, 1e-3), 2.0 * sqrt(f32(chunks[chunk].drawn - 1u)));
    let falloff = clamp(TYPICAL_OPACITY * chunks[chunk].crowding * rows - 0.5, 0.0, 14.0) * 0.5;
    let half_height = max(instance_reach(instance, vec3(0.0, 1.0, 0.0)), 1e-9);
    let finer = u32(falloff >= 1.0);
    let splat = Splat(
        placed.card,
        instance.center,
        vec2(falloff / half_height, falloff),
        max(card_level(placed.card), finer) - finer,
        placed.card.depth - instance.radius,
        unit_from_bits(hash(bitcast<u32>(placed.card.depth))),
        select(0.0, SHADOW_LEAD * saturate(falloff) * half_height / max(slope, 0.1), PAINT_WORDS == 0u),
        count,
    );
    if 2.0 * instance.radius < POINT_CELLS * cell_pixels() * pixel_width_at(placed.card.depth) {
        splat_point(splat, chunks[chunk].crowding);
    } else {
        splat_picture(splat, cells);
    }
}

fn splat_slot(job: SplatJob, lane: u32) {
    let chunk = job.first / CHUNK_SIZE;
    let turn = job.first % CHUNK_SIZE + lane;
    // In this order, any first few slots are spread evenly through the chunk.
    let spread = (reverseBits(turn) ^ hash(chunk)) >> countLeadingZeros(CHUNK_SIZE - 1u);
    let place = select(spread, turn, job.kept == f32(CHUNK_SIZE));
    if f32(turn) < job.kept {
        splat_instance(chunk, load_instance(chunk * CHUNK_SIZE + place), min(job.kept - f32(turn), 1.0) * f32(CHUNK_SIZE) / job.kept);
    }
}

@compute @workgroup_size(64)
fn draw_splats(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var thread = id.x; thread < totals.splat_jobs * JOB_SLOTS; thread += 64u * groups.x) {
        splat_slot(splat_jobs[thread / JOB_SLOTS], thread % JOB_SLOTS);
    }
}
