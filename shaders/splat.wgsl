// Draws the instances of far chunks, one thread each, by adding them into the cells that they touch.
//
// Sums have no order, but a forest seen at a low angle shows only its treetops. So a splat's colour
// counts for more the higher up its tree it lies, by as much as its chunk's crowding and the view's
// slope say that the lower parts are hidden.

import package::shared::assets::{assets, tiles};
import package::shared::atlas::{Hit, hit_depth, tile_albedo, tile_hit, tile_ray};
import package::shared::card::{Card, card_asset, card_level, card_surface, object_ray};
import package::shared::card_setup::{PlacedCard, place_card};
import package::shared::dither::{hash, unit_from_bits};
import package::shared::frame::{frame, Ray, pixel_from_ndc, pixel_ray, pixel_width_at, ray_point, toward_eye};
import package::shared::instance::{Instance, chunks, instance_in_view, instance_reach, load_instance};
import package::shared::lighting::SPLAT_COLOR;
import package::shared::lists::{Plan, workgroup_item};
import package::shared::paint::{Paint, paint_of, paint_row, PAINT_WORDS};
import package::shared::raster::raster_depth_of;
import package::shared::splat_cells::{
    cell_word, encode_splat_depth, splat_cells, thickness_of, BRIGHTEST_SPLAT, SPLAT_ONE, THICKEST_CELL,
};
import package::shared::store::CHUNK_SIZE;

@group(0) @binding(21) var<storage> plan: Plan;
@group(0) @binding(22) var<storage> chunk_lists: array<u32>;
@group(0) @binding(28) var<storage, read_write> splat_sums: array<atomic<u32>>;

// Under this width, in cells, an instance is one point shared among four cells.
const POINT_CELLS: f32 = 1.6;
// The share of its bounding circle that a typical tree covers.
const TYPICAL_OPACITY: f32 = 0.2;

struct Splat {
    card: Card,
    center: vec3f,
    // A point that is h metres above the centre has 2^(x h - y) times the weight of the very top.
    height_falloff: vec2f,
    nearest: f32,
    // Rounds the fixed point without bias, however faint the splat.
    rounding: f32,
}

fn height_weight(splat: Splat, position: vec3f) -> f32 {
    return exp2(clamp((position.y - splat.center.y) * splat.height_falloff.x - splat.height_falloff.y, -6.0, 0.0));
}

// The farther of two samples, so that a crest's own edge does not cut splats twice.
fn depth_behind_cell(cell: vec2u) -> f32 {
    let pixel = cell << vec2(frame.splat_shift);
    return max(raster_depth_of(pixel, 0u), raster_depth_of(pixel, 3u));
}

fn add_to_cell(splat: Splat, cell: vec2u, coverage: f32, priority: f32, depth: f32, paint: Paint) {
    let thickness = u32(thickness_of(coverage) * SPLAT_ONE + splat.rounding);
    if thickness == 0u {
        return;
    }
    if atomicAdd(&splat_sums[cell_word(cell, 0u)], thickness) > u32(THICKEST_CELL * SPLAT_ONE) {
        atomicSub(&splat_sums[cell_word(cell, 0u)], thickness);
        return;
    }
    let weight = ceil(coverage * priority * SPLAT_ONE);
    atomicAdd(&splat_sums[cell_word(cell, 1u)], u32(weight));
    atomicAdd(&splat_sums[cell_word(cell, 2u)], u32(encode_splat_depth(depth) * weight + splat.rounding));
    for (var word = 0u; word < PAINT_WORDS; word++) {
        let value = clamp(paint_row(paint, word / 4u)[word % 4u], 0.0, BRIGHTEST_SPLAT);
        atomicAdd(&splat_sums[cell_word(cell, 3u + word)], u32(value * weight + splat.rounding));
    }
}

fn splat_paint(splat: Splat, hit: Hit, position: vec3f) -> Paint {
    return paint_of(card_surface(splat.card, hit), position, hit_depth(hit), 0.0, false, SPLAT_COLOR);
}

// Samples the nearest view once for each cell under the instance.
fn splat_picture(splat: Splat, rect: vec4f, cell_pixels: f32) {
    let asset = card_asset(splat.card);
    let level = card_level(splat.card);
    let tile = splat.card.tiles.x;
    let cells = vec4u(clamp(round(rect / cell_pixels), vec4(0.0), vec4f(splat_cells().xyxy)));
    for (var y = cells.y; y < cells.w; y++) {
        for (var x = cells.x; x < cells.z; x++) {
            let behind = depth_behind_cell(vec2(x, y));
            if behind < splat.nearest {
                continue;
            }
            let ray = pixel_ray((vec2f(vec2(x, y)) + 0.5) * cell_pixels);
            let on_tile = tile_ray(tile, object_ray(splat.card, ray));
            let uv = on_tile.start + on_tile.slope * 0.5;
            let albedo = tile_albedo(asset, tile, uv, level);
            if albedo.a == 0.0 {
                continue;
            }
            let hit = tile_hit(asset, tile, on_tile, uv, level, albedo);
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
fn splat_point(splat: Splat, cell_pixels: f32) {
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
    for (var i = 0u; i < 4u; i++) {
        let uv = 0.5 + tap * (vec2f(vec2(i & 1u, i >> 1u)) * 2.0 - 1.0);
        let texel = tile_albedo(asset, tile, uv, level);
        let weight = texel.a * height_weight(splat, splat.center + sides * (uv - center_uv));
        coverage += 0.25 * texel.a;
        albedo += vec4(texel.rgb, 1.0) * weight;
        mean_uv += uv * weight;
    }
    if coverage == 0.0 {
        return;
    }
    mean_uv /= albedo.a;
    let on_plane = splat.center + sides * (mean_uv - center_uv);
    let direction = eye / dot(eye, frame.forward);
    let ray = Ray(on_plane - direction * dot(on_plane, frame.forward), direction);
    let hit = tile_hit(asset, tile, tile_ray(tile, object_ray(splat.card, ray)), mean_uv, level, vec4(albedo.rgb / albedo.a, 1.0));
    let depth = hit_depth(hit);
    let paint = splat_paint(splat, hit, ray_point(ray, depth));

    // Away from the view's axis, the same solid angle covers more pixels.
    let cell_width = pixel_width_at(splat.card.depth) * cell_pixels;
    let area = coverage * splat.card.weights.x * length(direction) / (abs(per_area) * cell_width * cell_width);
    let clip = frame.clip_from_world * vec4(on_plane, 1.0);
    let at = pixel_from_ndc(clip.xy / clip.w) / cell_pixels - 0.5;
    for (var i = 0u; i < 4u; i++) {
        let cell = floor(at) + vec2f(vec2(i & 1u, i >> 1u));
        let share = 1.0 - abs(at - cell);
        if all(cell >= vec2(0.0)) && all(cell < vec2f(splat_cells())) && depth < depth_behind_cell(vec2u(cell)) {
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
    if !instance_in_view(instance) {
        return;
    }
    let cell_pixels = f32(1u << frame.splat_shift);
    let placed = place_card(instance, 0.0, true, cell_pixels);

    // How many opaque layers a ray crosses on its way down through the chunk. It cannot cross more
    // trees than stand in a row of it.
    let slope = abs(normalize(toward_eye(instance.center)).y);
    let rows = min(1.0 / max(slope, 1e-3), 2.0 * sqrt(f32(chunks[chunk].drawn - 1u)));
    let falloff = clamp(TYPICAL_OPACITY * chunks[chunk].crowding * rows - 0.5, 0.0, 8.0) * 0.5;
    let splat = Splat(
        placed.card,
        instance.center,
        vec2(falloff / max(instance_reach(instance, vec3(0.0, 1.0, 0.0)), 1e-9), falloff),
        placed.card.depth - instance.radius,
        unit_from_bits(hash(bitcast<u32>(placed.card.depth))),
    );
    if 2.0 * instance.radius < POINT_CELLS * cell_pixels * pixel_width_at(placed.card.depth) {
        splat_point(splat, cell_pixels);
    } else {
        splat_picture(splat, placed.rect, cell_pixels);
    }
}
