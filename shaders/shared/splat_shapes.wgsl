// The three shapes in which a splat is added to its cells: its picture, an even box, or a tent.

import package::rules::views::point_at;
import super::accumulator::Accumulator;
import super::atlas::tile_place;
import super::band::clamped_to_band;
import super::card::view_axes;
import super::card_setup::place_card;
import super::frame::{frame, pixel_from_ndc, pixel_ray, pixel_step, pixel_width_at, ray_point, toward_eye};
import super::instance::Instance;
import super::screen_view::{cross_view, screen_view, view_albedo, view_shape};
import super::sky::PI;
import super::splat_canopy::{height_weight, RIPPLE_LENGTH};
import super::splat_cells::{depth_behind_cell, encode_splat_depth, row_mask, thickness_of, SPLAT_ONE};
import super::splat_shading::{SplatShading, Variation, no_variation, shade_cell};
import super::splat_sums::{add_words, cell_words};

// Added to both sides of a ratio of albedos, since even black reflects.
const DARKEST: f32 = 0.02;
// How much nearer than its middle the ground under a tent may be: so many times its width at a low angle, and this
// share of its depth for the terrain's grids, whose cells are at most a twenty-fourth of their distance.
const MAX_SLANT: f32 = 8.0;
const GROUND_ERROR: f32 = 0.02;

struct Splat {
    shading: SplatShading,
    center: vec3f,
    // As `Canopy` has it.
    height_falloff: vec2f,
    // Rounds the fixed point without bias, however faint the splat.
    rounding: f32,
    // How far before the mean of the splats in a cell the first of them lies.
    lead: f32,
    // How many instances it stands for.
    count: f32,
    piled: bool,
    // Its top and its bottom on the screen. They are equal where the view is too steep for a skyline.
    rows: vec2f,
}

fn add_to_cell(splat: Splat, cell: vec2u, coverage: f32, priority: f32, depth: f32, value: Accumulator) {
    let weight = ceil(coverage * priority * splat.count * SPLAT_ONE);
    let thickness = u32(thickness_of(coverage) * splat.count * SPLAT_ONE + splat.rounding);
    if thickness > 0u {
        var rows = 0u;
        if splat.rows.x < splat.rows.y {
            rows = row_mask(cell, splat.rows);
        }
        add_words(cell, cell_words(thickness, weight, encode_splat_depth(depth - splat.lead, weight), value, rows, splat.rounding), splat.piled);
    }
}

// Cells are taken in one loop, so that threads whose rectangles differ in shape stay in step.
fn next_cell(cell: vec2u, cells: vec4u) -> vec2u {
    return select(vec2(cell.x + 1u, cell.y), vec2(cells.x, cell.y + 1u), cell.x + 1u == cells.z);
}

// What a picture's cells are compared with, in object space.
struct SplatMean {
    albedo: vec3f,
    normal: vec3f,
    // In the world, above the centre.
    height: f32,
    // How much more open it is for each metre up.
    occlusion_slope: f32,
    // The amplitude of its ripple, and the phase.
    ripple: vec2f,
}

// Reads the nearest view once for each cell under the instance.
fn splat_picture(splat: Splat, instance: Instance, mean: SplatMean) {
    let placed = place_card(instance, 0.0, true, 1.0);
    let card = placed.card;
    let cells = clamped_to_band(round(placed.rect));
    let view = screen_view(card, view_axes(card, card.tiles.x), tile_place(instance.asset, card.tiles.x), 1.0, false);
    let rows = mat3x3(card.object_from_world[0].xyz, card.object_from_world[1].xyz, card.object_from_world[2].xyz);
    let turn = rows * inverseSqrt(dot(rows[1], rows[1]));
    let per_albedo = 1.0 / (mean.albedo + DARKEST);
    // The ripple runs in any direction, and moves with the tree.
    let middle = 0.5 * (placed.rect.x + placed.rect.z);
    let wave = vec2(cos(7.0 * mean.ripple.y), sin(7.0 * mean.ripple.y) * pixel_width_at(card.depth)) * (2.0 * PI / (RIPPLE_LENGTH * instance.radius));

    for (var cell = cells.xy; cell.y < cells.w && cells.x < cells.z; cell = next_cell(cell, cells)) {
        let pixel = vec2f(cell) + 0.5;
        let crossing = cross_view(view, pixel);
        let albedo = view_albedo(view, crossing.middle.xy);
        if albedo.a > 0.0 {
            let shape = view_shape(view, crossing.middle.xy);
            let depth = point_at(crossing, shape.w).z;
            if depth < depth_behind_cell(cell) && depth > frame.near {
                let height = ray_point(pixel_ray(pixel), depth).y - splat.center.y;
                let ripple = mean.ripple.x * sin(dot(vec2(height, pixel.x - middle), wave) + mean.ripple.y);
                let variation = Variation(
                    (albedo.rgb + DARKEST) * per_albedo * (1.0 + ripple),
                    turn * ((shape.xyz * 2.0 - 1.0) * sign(crossing.slope.z) - mean.normal),
                    (height - mean.height) * mean.occlusion_slope,
                );
                let priority = height_weight(splat.height_falloff, height);
                add_to_cell(splat, cell, albedo.a * card.weights.x, priority, depth, shade_cell(splat.shading, variation));
            }
        }
    }
}

// Spreads an area evenly over a box about a position. Both are in cells. A box of one cell is a bilinear point.
fn splat_box(splat: Splat, position: vec3f, least_size: vec2f, area: f32, priority: f32) {
    let depth = dot(position, frame.forward);
    let clip = frame.clip_from_world * vec4(position, 1.0);
    let size = least_size * sqrt(max(area / (least_size.x * least_size.y), 1.0));
    let rect = pixel_from_ndc(clip.xy / clip.w).xyxy + 0.5 * vec4(-size, size);
    let cells = clamped_to_band(vec4(floor(rect.xy), ceil(rect.zw)));
    let value = shade_cell(splat.shading, no_variation());
    let cover = area / (size.x * size.y);
    for (var cell = cells.xy; cell.y < cells.w && cells.x < cells.z && depth > frame.near; cell = next_cell(cell, cells)) {
        let overlap = min(rect.zw, vec2f(cell) + 1.0) - max(rect.xy, vec2f(cell));
        if depth < depth_behind_cell(cell) {
            add_to_cell(splat, cell, cover * overlap.x * overlap.y, priority, depth, value);
        }
    }
}

// The share of a tent from -1 to 1 that lies below each value.
fn tent_below(along: vec4f) -> vec4f {
    let within = clamp(along, vec4(-1.0), vec4(1.0));
    return 0.5 + within * (1.0 - 0.5 * abs(within));
}

// Spreads a slot of a cover's coarser levels over the ground that it stands for. Boxes in a lattice would leave a moiré,
// and tents that reach their neighbours add up to an even sheet. `extent` is that ground's width and its rise.
fn splat_tent(splat: Splat, position: vec3f, own_size: vec2f, extent: vec2f, area: f32, priority: f32) {
    let depth = dot(position, frame.forward);
    let sight = normalize(toward_eye(position));
    var spread = vec2(0.0);
    for (var axis = 0; axis < 2; axis++) {
        let along = normalize(pixel_step(vec2(f32(1 - axis), f32(axis)), 1.0));
        let moved = along - frame.forward * (dot(sight, along) / dot(sight, frame.forward));
        spread[axis] = length(moved * extent.xyx) / pixel_width_at(depth);
    }
    let reach = sqrt(spread * spread + 0.5 * own_size * own_size);
    let clip = frame.clip_from_world * vec4(position, 1.0);
    let middle = pixel_from_ndc(clip.xy / clip.w);
    let cells = clamped_to_band(vec4(floor(middle - reach), ceil(middle + reach)));
    let value = shade_cell(splat.shading, no_variation());
    // It has one depth, and the ground under it has many.
    let slack = length(extent) * min(1.0 / max(abs(sight.y), 1e-3), MAX_SLANT) + GROUND_ERROR * depth * f32(frame.perspective);
    for (var cell = cells.xy; cell.y < cells.w && cells.x < cells.z && depth > frame.near; cell = next_cell(cell, cells)) {
        let below = tent_below((vec4f(cell.xyxy + vec4(0u, 0u, 1u, 1u)) - middle.xyxy) / reach.xyxy);
        let behind = depth_behind_cell(cell);
        if depth - slack < behind {
            add_to_cell(splat, cell, area * (below.z - below.x) * (below.w - below.y), priority, min(depth, 0.998 * behind), value);
        }
    }
}
