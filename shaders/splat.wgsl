// Draws the instances of far chunks, one thread each, by adding them into the cells that they touch.
//
// Sums have no order, but a forest seen at a low angle shows only its treetops. So a splat's colour
// counts for more the higher up its tree it lies, by as much as its chunk's crowding and the view's
// slope say that the lower parts are hidden.

import package::shared::assets::{assets, tiles};
import package::shared::atlas::{Hit, hit_depth, tile_albedo, tile_hit, tile_normal_depth, tile_ray, view_ray};
import package::shared::card::{Card, card_asset, card_level, card_surface, is_slanted, lit_position, object_ray};
import package::shared::card_setup::{PlacedCard, place_card};
import package::shared::dither::{hash, unit_from_bits};
import package::shared::frame::{frame, Ray, pixel_from_ndc, pixel_ray, pixel_width_at, ray_point, toward_eye};
import package::shared::instance::{Instance, chunks, instance_reach, load_instance, style_has};
import package::shared::lighting::SPLAT_COLOR;
import package::shared::lists::{Plan, workgroup_item};
import package::shared::paint::{Paint, paint_of, paint_row, PAINT_WORDS};
import package::shared::raster::raster_depth_of;
import package::shared::splat_cells::{
    cell_word, encode_splat_depth, splat_cells, thickness_of, BRIGHTEST_SPLAT, CELL_WORDS, SPLAT_ONE, THICKEST_CELL,
};
import package::shared::store::{CHUNK_SIZE, INSTANCE_DRAWN};

@group(0) @binding(21) var<storage> plan: Plan;
@group(0) @binding(22) var<storage> chunk_lists: array<u32>;
@group(0) @binding(28) var<storage, read_write> splat_sums: array<atomic<u32>>;

// Under this width, in cells, an instance is one point shared among four cells.
const POINT_CELLS: f32 = 1.6;
// The share of its bounding circle that a typical tree covers.
const TYPICAL_OPACITY: f32 = 0.25;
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
}

fn height_weight(splat: Splat, position: vec3f) -> f32 {
    return exp2(clamp((position.y - splat.center.y) * splat.height_falloff.x - splat.height_falloff.y, -9.0, 0.0));
}

// The farther of two samples, so that a crest's own edge does not cut splats twice.
fn depth_behind_cell(cell: vec2u) -> f32 {
    let pixel = cell << vec2(frame.splat_shift);
    return max(raster_depth_of(pixel, 0u), raster_depth_of(pixel, 3u));
}

// A far chunk's instances crowd into a few cells, so they are summed in workgroup memory first and reach
// the screen's cells once. What falls outside this window goes there directly.
const WINDOW_CELLS: u32 = 192;

var<workgroup> window_sums: array<atomic<u32>, WINDOW_CELLS * CELL_WORDS>;
// The complement of the first cell that the chunk touches, and one past the last.
var<workgroup> chunk_cells: array<atomic<u32>, 4>;
// The window's first cell and its size.
var<private> window: vec4u;

// False if the cell is too thick to take any more.
fn thicken_cell(cell: vec2u, thickness: u32) -> bool {
    let has_room = atomicAdd(&splat_sums[cell_word(cell, 0u)], thickness) <= u32(THICKEST_CELL * SPLAT_ONE);
    if !has_room {
        atomicSub(&splat_sums[cell_word(cell, 0u)], thickness);
    }
    return has_room;
}

fn add_to_cell(splat: Splat, cell: vec2u, coverage: f32, priority: f32, depth: f32, paint: Paint) {
    let weight = ceil(coverage * priority * SPLAT_ONE);
    var words: array<u32, CELL_WORDS>;
    words[0] = u32(thickness_of(coverage) * SPLAT_ONE + splat.rounding);
    words[1] = u32(weight);
    words[2] = u32(encode_splat_depth(depth - splat.lead) * weight + splat.rounding);
    for (var word = 3u; word < CELL_WORDS; word++) {
        let value = paint_row(paint, (word - 3u) / 4u)[(word - 3u) % 4u];
        words[word] = u32(clamp(value, 0.0, BRIGHTEST_SPLAT) * weight + splat.rounding);
    }
    if words[0] == 0u {
        return;
    }
    let local = cell - window.xy;
    if all(local < window.zw) {
        for (var word = 0u; word < CELL_WORDS; word++) {
            atomicAdd(&window_sums[word * WINDOW_CELLS + local.y * window.z + local.x], words[word]);
        }
    } else if thicken_cell(cell, words[0]) {
        for (var word = 1u; word < CELL_WORDS; word++) {
            atomicAdd(&splat_sums[cell_word(cell, word)], words[word]);
        }
    }
}

// Every thread of the workgroup must call it, with the cells that it will touch.
fn open_window(cells: vec4u) {
    if all(cells.xy < cells.zw) {
        atomicMax(&chunk_cells[0], ~cells.x);
        atomicMax(&chunk_cells[1], ~cells.y);
        atomicMax(&chunk_cells[2], cells.z);
        atomicMax(&chunk_cells[3], cells.w);
    }
    workgroupBarrier();
    let end = vec2(atomicLoad(&chunk_cells[2]), atomicLoad(&chunk_cells[3]));
    let first = min(~vec2(atomicLoad(&chunk_cells[0]), atomicLoad(&chunk_cells[1])), end);
    let width = clamp(end.x - first.x, 1u, WINDOW_CELLS);
    window = vec4(first, width, min(end.y - first.y, WINDOW_CELLS / width));
}

fn close_window(lane: u32) {
    workgroupBarrier();
    for (var i = lane; i < window.z * window.w; i += CHUNK_SIZE) {
        let cell = window.xy + vec2(i % window.z, i / window.z);
        let thickness = atomicLoad(&window_sums[i]);
        if thickness > 0u && thicken_cell(cell, thickness) {
            for (var word = 1u; word < CELL_WORDS; word++) {
                atomicAdd(&splat_sums[cell_word(cell, word)], atomicLoad(&window_sums[word * WINDOW_CELLS + i]));
            }
        }
    }
}

fn splat_paint(splat: Splat, hit: Hit, position: vec3f) -> Paint {
    return paint_of(card_surface(splat.card, hit), lit_position(splat.card, position), hit_depth(hit), 0.0, false, SPLAT_COLOR);
}

// Samples the nearest view once for each cell under the instance.
fn splat_picture(splat: Splat, cells: vec4u, cell_pixels: f32) {
    let asset = card_asset(splat.card);
    let level = card_level(splat.card);
    let tile = splat.card.tiles.x;
    for (var y = cells.y; y < cells.w; y++) {
        for (var x = cells.x; x < cells.z; x++) {
            let behind = depth_behind_cell(vec2(x, y));
            if behind < splat.nearest {
                continue;
            }
            let ray = pixel_ray((vec2f(vec2(x, y)) + 0.5) * cell_pixels);
            let on_tile = view_ray(is_slanted(splat.card), tile, object_ray(splat.card, ray));
            let uv = on_tile.start + on_tile.slope * 0.5;
            let albedo = tile_albedo(asset, tile, uv, level);
            if albedo.a == 0.0 {
                continue;
            }
            var color = albedo;
            if splat.color_level != level {
                color = vec4(tile_albedo(asset, tile, uv, splat.color_level).rgb, albedo.a);
            }
            let hit = tile_hit(asset, tile, on_tile, uv, splat.color_level, color);
            let depth = hit_depth(hit);
            if depth < min(behind, frame.far) && depth > frame.near {
                let position = ray_point(ray, depth);
                let coverage = albedo.a * splat.card.weights.x;
                add_to_cell(splat, vec2(x, y), coverage, height_weight(splat, position), depth, splat_paint(splat, hit, position));
            }
        }
    }
}

// Lights the instance once, and shares its whole area among the four cells around it.
fn splat_point(splat: Splat, cell_pixels: f32, crowding: f32) {
    let asset = card_asset(splat.card);
    let level = assets[asset].last_level;
    let tile = splat.card.tiles.x;
    let rows = splat.card.object_from_world;
    let u_axis = (rows * tiles[tile].u_axis.xyz).xyz;
    let v_axis = (rows * tiles[tile].v_axis.xyz).xyz;
    let eye = normalize(toward_eye(splat.center));
    // The tile's two sides in world space, across the view.
    let per_area = dot(cross(u_axis, v_axis), eye);
    let sides = mat2x3(cross(v_axis, eye), cross(eye, u_axis)) * (1.0 / per_area);
    let center_uv = vec2(tiles[tile].u_axis.w, tiles[tile].v_axis.w);

    // The last level is 3 or 4 texels a side, and these four bilinear taps weigh them all alike.
    let tap = select(0.25, 2.0 / 9.0, (assets[asset].tile_size >> level) == 3u);
    var coverage = 0.0;
    var albedo = vec4(0.0);
    var mean_uv = vec2(0.0);
    var normal = vec3(0.0);
    for (var i = 0u; i < 4u; i++) {
        let uv = 0.5 + tap * (vec2f(vec2(i & 1u, i >> 1u)) * 2.0 - 1.0);
        let texel = tile_albedo(asset, tile, uv, level);
        let weight = texel.a * height_weight(splat, splat.center + sides * (uv - center_uv));
        coverage += 0.25 * texel.a;
        albedo += vec4(texel.rgb, 1.0) * weight;
        mean_uv += uv * weight;
        normal += tile_normal_depth(asset, tile, uv, level).xyz * weight;
    }
    if coverage == 0.0 {
        return;
    }
    mean_uv /= albedo.a;
    let on_plane = splat.center + sides * (mean_uv - center_uv);
    let direction = eye / dot(eye, frame.forward);
    let ray = Ray(on_plane - direction * dot(on_plane, frame.forward), direction);
    let on_tile = tile_ray(tile, object_ray(splat.card, ray));
    var hit: Hit;
    if splat.color_level == level {
        hit = tile_hit(asset, tile, on_tile, mean_uv, level, vec4(albedo.rgb / albedo.a, 1.0));
        hit.normal = vec4((normal * (2.0 / albedo.a) - 1.0) * sign(on_tile.depth.y), hit.normal.w);
    } else {
        // The taps lie a quarter of the way out, so this carries their mean on towards the tip.
        let tip = 0.5 + 1.8 * (mean_uv - 0.5);
        hit = tile_hit(asset, tile, on_tile, tip, splat.color_level, vec4(tile_albedo(asset, tile, tip, splat.color_level).rgb, 1.0));
    }
    let depth = hit_depth(hit);
    let paint = splat_paint(splat, hit, ray_point(ray, depth));

    // Away from the view's axis, the same solid angle covers more pixels.
    let cell_width = pixel_width_at(splat.card.depth) * cell_pixels;
    // Neighbours overlap a little, which points are too coarse to show.
    let area = coverage * (1.0 - 0.035 * clamp(crowding - 0.8, 0.0, 2.0)) * splat.card.weights.x * length(direction) / (length(cross(u_axis, v_axis)) * cell_width * cell_width);
    let clip = frame.clip_from_world * vec4(on_plane, 1.0);
    let at = pixel_from_ndc(clip.xy / clip.w) / cell_pixels - 0.5;
    for (var i = 0u; i < 4u; i++) {
        let cell = floor(at) + vec2f(vec2(i & 1u, i >> 1u));
        let share = 1.0 - abs(at - cell);
        if all(cell >= vec2(0.0)) && all(cell < vec2f(splat_cells())) && depth > frame.near
            && depth < min(depth_behind_cell(vec2u(cell)), frame.far) {
            add_to_cell(splat, vec2u(cell), area * share.x * share.y, 0.25 * albedo.a / coverage, depth, paint);
        }
    }
}

@compute @workgroup_size(CHUNK_SIZE)
fn splat_chunks(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if workgroup_item(group) >= plan.far_chunks.w {
        return;
    }
    let chunk = chunk_lists[arrayLength(&chunk_lists) - 1u - workgroup_item(group)];
    let instance = load_instance(chunk * CHUNK_SIZE + lane);
    let cell_pixels = f32(1u << frame.splat_shift);
    let placed = place_card(instance, 0.0, true, cell_pixels);
    var cells = vec4(0u);
    if style_has(instance.style, INSTANCE_DRAWN) && placed.card.depth + instance.radius > frame.near {
        cells = vec4u(clamp(round(placed.rect / cell_pixels), vec4(0.0), vec4f(splat_cells().xyxy)));
    }
    open_window(cells);

    // How many opaque layers a ray crosses on its way down through the chunk. It cannot cross more
    // trees than stand in a row of it.
    let slope = abs(normalize(toward_eye(instance.center)).y);
    let rows = min(1.0 / max(slope, 1e-3), 2.0 * sqrt(f32(chunks[chunk].drawn - 1u)));
    let falloff = clamp(TYPICAL_OPACITY * chunks[chunk].crowding * rows - 0.5, 0.0, 14.0) * 0.5;
    let half_height = max(instance_reach(instance, vec3(0.0, 1.0, 0.0)), 1e-9);
    let finer = min(u32(falloff / 1.5), 2u);
    let splat = Splat(
        placed.card,
        instance.center,
        vec2(falloff / half_height, falloff),
        max(card_level(placed.card), finer) - finer,
        placed.card.depth - instance.radius,
        unit_from_bits(hash(bitcast<u32>(placed.card.depth))),
        select(0.0, SHADOW_LEAD * saturate(falloff) * half_height / max(slope, 0.1), PAINT_WORDS == 0u),
    );
    if all(cells.xy < cells.zw) {
        if 2.0 * instance.radius < POINT_CELLS * cell_pixels * pixel_width_at(placed.card.depth) {
            splat_point(splat, cell_pixels, chunks[chunk].crowding);
        } else {
            splat_picture(splat, cells, cell_pixels);
        }
    }
    close_window(lane);
}
