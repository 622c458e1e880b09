// Draws the instances and the summaries that `merge.wgsl` chooses for far chunks, one thread each, by adding them into
// the cells that they touch.
//
// Sums have no order, but a forest seen at a low angle shows only its treetops. So a splat's colour
// counts for more the higher up its tree it lies, by as much as its chunk's crowding and the view's
// slope say that the lower parts are hidden.
//
// Variants: COLOR; SURFACE; SHADOW

import package::rules::instance::{inverse_rows, style_has, NO_TINT};
import package::rules::views::{Hit, point_at};
import package::shared::active_tiles::active_tiles;
import package::shared::assets::assets;
import package::shared::atlas::tile_place;
import package::shared::band::clamped_to_band;
import package::shared::card::{Card, card_surface, lit_position, view_axes};
import package::shared::card_setup::place_card;
import package::shared::chunk_on_screen::splat_rect;
import package::shared::dither::{hash, unit_from_bits};
import package::shared::frame::{frame, pixel_from_ndc, pixel_ray, pixel_step, pixel_width_at, ray_point, toward_eye, world_from_true};
import package::shared::instance::{Instance, chunks, instance_reach, is_sure_mesh, load_instance};
import package::shared::lists::{SplatJob, is_piled, job_chunk, job_shelter, sampling_offset, totals, JOB_SLOTS};
import package::shared::looks::{Zone, TileLook, zone_shares, unpack_zone};
import package::shared::accumulator::{Accumulator, ACCUMULATOR_WORDS};
import package::shared::screen_tiles::{item_tile, tile_pixel, TILE_SPLATS};
import package::shared::screen_view::{cross_view, screen_view, view_albedo, view_shape};
import package::shared::sky::PI;
import package::shared::splat_cells::{depth_behind_cell, encode_splat_depth, row_mask, thickness_of, SKYLINE_SLOPES, SPLAT_ONE};
import package::shared::splat_shading::{SplatShading, Variation, shade_cell, no_variation, shade_splat};
import package::shared::splat_sums::{add_words, cell_words, clear_cell, empty_window, window, window_over, HAS_WINDOW};
import package::shared::split::is_on_drawn_side;
import package::shared::store::{chunk_seed, derived_level, is_derived, slot_weight, CHUNK_SIZE, INSTANCE_COLORED, INSTANCE_DRAWN};
import package::shared::summaries::{ChunkSummaries, FINE_TILES};
import package::techniques::technique::{technique_pose, technique_views, uses_technique, VIEW_ATLASES};

@group(0) @binding(40) var<storage> splat_jobs: array<SplatJob>;
@group(0) @binding(44) var<storage> summaries: array<ChunkSummaries>;
@group(0) @binding(47) var<storage> tile_looks: array<TileLook>;

// An instance under x cells wide has no shape worth reading, and is drawn as an even box. Seen edge-on, a forest's trunks
// line up in one row of cells, and the limit is y.
const BOX_CELLS = vec2f(4.3, 2.5);
// A view is edge-on below the first slope, and not at all above the second.
const EDGE_ON_SLOPES = vec2f(0.03, 0.08);
// An even box with this share of a crown's width spreads its area about as far as the crown does.
const BOX_SHARE: f32 = 0.6;
// A tree's tip is too thin to fill a row, so on a skyline it reaches only a share of its height. That is the first for a
// level ray, and the second from the slope in z, where fewer trees stand behind each other. Fitted to edge-on patches.
const CROWN_REACH = vec3f(1.0, 0.72, 0.035);
// Each opaque layer past the first half of one halves the weight of a tree's middle so many times, up to a limit.
// These and the next were fitted to patches and to deep woods, against their meshes.
const OPEN_LAYERS: f32 = 0.5;
const MAX_LAYERS: f32 = 4.0;
const HIDING_PER_LAYER: f32 = 1.3;
// A view starts to graze the canopy at the slope in x, and wholly does y octaves below that.
const GRAZING = vec2f(0.1, 3.6);
// It then sees the front of a wood from the side, with this share of that hiding.
const FRONT_HIDING: f32 = 0.2;
// Behind the front it sees only the very tips, which are brighter than the top zone's mean. So the surface goes on past
// that zone, by this share of its difference from the next.
const TIP_EXTRAPOLATION: f32 = 1.0;
// Once crowding times this reaches 1, a tree is shaded by its neighbours rather than by itself.
const CROWDED: f32 = 1.0;
// In a shadow, the canopy stops light this many half heights above the mean depth of its splats.
const SHADOW_LEAD: f32 = 0.5;
// Added to both sides of a ratio of albedos, since even black reflects.
const DARKEST: f32 = 0.02;
// How much nearer than its middle the ground under a tent may be: so many times its width at a low angle, and this
// share of its depth for the terrain's grids, whose cells are at most a twenty-fourth of their distance.
const MAX_SLANT: f32 = 8.0;
const GROUND_ERROR: f32 = 0.02;
// An even sheet covers more than trees of the same area, which overlap. Level 1 must match those, and the next levels
// match summaries, which are even too. Fitted to the scatters of `tests/gpu/covers.rs`.
const TENT_SHARE: f32 = 0.975;

struct Splat {
    shading: SplatShading,
    center: vec3f,
    // A point that is h metres above the centre has 2^(x h - y) times the weight of the very top.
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

fn height_weight(falloff: vec2f, height: f32) -> f32 {
    return exp2(clamp(height * falloff.x - falloff.y, -9.0, 0.0));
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

    for (var cell = cells.xy; cell.y < cells.w && cells.x < cells.z; cell = next_cell(cell, cells)) {
        let pixel = vec2f(cell) + 0.5;
        let crossing = cross_view(view, pixel);
        let albedo = view_albedo(view, crossing.middle.xy);
        if albedo.a > 0.0 {
            let shape = view_shape(view, crossing.middle.xy);
            let depth = point_at(crossing, shape.w).z;
            if depth < depth_behind_cell(cell) && depth > frame.near {
                let height = ray_point(pixel_ray(pixel), depth).y - splat.center.y;
                let variation = Variation(
                    (albedo.rgb + DARKEST) * per_albedo,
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

// The zones' mean, with these weights.
fn mean_zone(zones: array<Zone, 3>, weights: vec3f) -> Zone {
    let shares = weights / dot(weights, vec3(1.0));
    return zones[0] * shares.x + zones[1] * shares.y + zones[2] * shares.z;
}

// `color` multiplies its albedo and its emission.
fn splat_instance(chunk: u32, stored: Instance, count: f32, color: vec3f, job: SplatJob) {
    let instance = technique_pose(stored, true);
    let depth = dot(instance.center, frame.forward);
    if depth + instance.radius <= frame.near {
        return;
    }
    let asset = instance.asset;
    let rows = inverse_rows(instance.world_from_object);
    let eye = normalize(toward_eye(instance.center));
    let object_eye = eye * rows;
    let direction = normalize(object_eye);
    let look = tile_looks[assets[asset].first_tile + technique_views(asset, direction, true).tiles.x];
    let axis = unpack4x8snorm(look.axis_specular);
    // A picture seen from behind stands for the side that was not captured.
    let side = select(1.0, -1.0, dot(axis.xyz, direction) > 0.0);

    // How many opaque layers a ray crosses on its way down through the chunk. It cannot cross more
    // trees than stand in a row of it.
    let slope = abs(eye.y);
    let crowding = chunks[chunk].crowding;
    // Stored chunks are full, however sparse their instances.
    let members = select(chunks[chunk].drawn, CHUNK_SIZE, is_derived(chunks[chunk].drawn));
    let box = chunks[chunk].high - chunks[chunk].low;
    // The ground's rise adds to the angle, since slopes that face the eye fill most of a view.
    let spread = max(box - 2.01 * abs(chunks[chunk].largest_radius), vec3(0.0));
    let over_ground = max(slope + spread.y / (max(spread.x, spread.z) + instance.radius), 1e-3);
    let in_row = min(1.0 / over_ground, 2.0 * sqrt(f32(members - 1u)));
    let opacity = look.area / (PI * assets[asset].radius * assets[asset].radius);
    let in_wood = clamp(opacity * crowding * in_row - OPEN_LAYERS, 0.0, MAX_LAYERS) * HIDING_PER_LAYER;
    let grazing = saturate(log2(GRAZING.x / over_ground) / GRAZING.y) * f32(ACCUMULATOR_WORDS > 0u);
    let hiding = in_wood * mix(1.0, FRONT_HIDING, saturate(2.0 * grazing) * (1.0 - job_shelter(job)));
    let half_height = max(instance_reach(instance, vec3(0.0, 1.0, 0.0)), 1e-9);
    // The canopy's top is that of the chunk's tallest, so a short tree's tip is hidden too. That gives a far wood its grain.
    let canopy_top = half_height * clamp(2.0 * abs(chunks[chunk].largest_radius) / instance.radius - 1.0, 1.0, 2.0);
    let falloff = vec2(hiding, hiding * canopy_top) / half_height;

    let zones = array(unpack_zone(look.zones[0]), unpack_zone(look.zones[1]), unpack_zone(look.zones[2]));
    let to_world = instance.world_from_object * assets[asset].radius;
    let heights = vec3(to_world[0].y, to_world[1].y, to_world[2].y) * mat3x3(zones[0][2].xyz, zones[1][2].xyz, zones[2][2].xyz);
    let shares = zone_shares(look);
    let priorities = vec3(height_weight(falloff, heights.x), height_weight(falloff, heights.y), height_weight(falloff, heights.z));
    let weights = shares * priorities;
    let mean = mean_zone(zones, weights);
    let position = instance.center + to_world * mean[2].xyz;
    let past_top = grazing * job_shelter(job) * saturate(0.5 * hiding) * f32(min(shares.x, shares.y) > 0.01);
    var lit = mean + (zones[0] - zones[1]) * (TIP_EXTRAPOLATION * past_top);
    lit[0] = vec4(clamp(lit[0].rgb, 0.5 * mean[0].rgb, 1.5 * mean[0].rgb), 0.0);
    lit[1] = vec4(lit[1].xyz / max(length(lit[1].xyz), 1.0), saturate(lit[1].a));

    var card = Card();
    card.object_from_world = mat3x4(vec4(rows[0], 0.0), vec4(rows[1], 0.0), vec4(rows[2], 0.0));
    card.asset_mip = asset;
    card.style = instance.style;
    card.slot = instance.slot;
    card.radius = instance.radius;
    card.view_error = select(vec3(0.0), direction + axis.xyz * side, uses_technique(asset, VIEW_ATLASES));
    let material = vec4(mean[0].a, mean[3].a, lit[1].a, mean[2].a);
    var surface = card_surface(card, Hit(vec4(lit[0].rgb, 1.0), vec4(lit[1].xyz * side, 0.0), material, vec4(mean[3].rgb, axis.a)));
    surface.albedo = min(surface.albedo * color, vec3(1.0));
    surface.emission *= color;

    let alone = saturate(1.0 - CROWDED * crowding * f32(members - 1u) / f32(members));
    let cell_width = pixel_width_at(depth);
    let level = derived_level(chunks[chunk].drawn);
    let axes = mat2x3(normalize(pixel_step(vec2(1.0, 0.0), 1.0)), normalize(pixel_step(vec2(0.0, 1.0), 1.0)));
    let reach = vec2(instance_reach(instance, axes[0]), instance_reach(instance, axes[1]));
    // The centres of eight slots span seven of their squares.
    let spans = max(box - 2.0 * instance.radius, vec3(0.0)) / 7.0;
    // What stands for several instances reaches as far as they do. One that stands clear of others keeps all its blur.
    let stands_for = (max(spans.x, spans.z) * slope + spans.y) * (sqrt(count) - 1.0) / f32(1u << level);
    let half_rows = (mix(CROWN_REACH.x, CROWN_REACH.y, sqrt(saturate(slope / CROWN_REACH.z))) * reach.y + 0.5 * max(stands_for, 0.0)) / cell_width + 1.5 * saturate(1.0 - in_wood);
    let clip = frame.clip_from_world * vec4(instance.center, 1.0);
    let rows_reached = pixel_from_ndc(clip.xy / clip.w).y + vec2(-half_rows, half_rows) * f32(slope < 1.2 * SKYLINE_SLOPES.y);
    let splat = Splat(
        shade_splat(surface, lit_position(card, position), instance.radius, alone), instance.center, falloff, unit_from_bits(hash(bitcast<u32>(depth))),
        select(0.0, SHADOW_LEAD * saturate(hiding) * half_height / max(slope, 0.1), ACCUMULATOR_WORDS == 0u), count, is_piled(job), rows_reached,
    );
    // Away from the view's axis, the same solid angle covers more pixels.
    let area = look.area * length(object_eye) / (abs(determinant(rows) * dot(eye, frame.forward)) * cell_width * cell_width);
    let edge_on = saturate((EDGE_ON_SLOPES.y - slope) / (EDGE_ON_SLOPES.y - EDGE_ON_SLOPES.x));
    if 2.0 * instance.radius < mix(BOX_CELLS.x, BOX_CELLS.y, edge_on) * cell_width || level > 0u {
        // Neighbours overlap a little, which boxes are too coarse to show. tests/gpu/far_field.rs holds the coverage that results.
        let apart = area * (1.0 - 0.035 * clamp(crowding - 0.8, 0.0, 2.0));
        let size = max(reach * (2.0 * BOX_SHARE / cell_width), vec2(1.0));
        if level == 0u {
            splat_box(splat, position, size, apart, dot(weights, vec3(1.0)));
        } else {
            splat_tent(splat, position, size, vec2(max(spans.x, spans.z), spans.y), select(1.0, TENT_SHARE, level == 1u) * apart, dot(weights, vec3(1.0)));
        }
    } else {
        // Cells are coarser than zones, so they favour the top about half as much, or three quarters edge-on.
        let seen = mean_zone(zones, shares * pow(priorities, vec3(mix(0.5, 0.75, edge_on))));
        let occlusions = vec2(mix(zones[1][1].a, zones[0][1].a, shares.x / max(shares.x + shares.y, 1e-6)), zones[2][1].a);
        let rise = dot(heights.xy, shares.xy) / max(shares.x + shares.y, 1e-6) - heights.z;
        let occlusion_slope = (occlusions.x - occlusions.y) * rise / (rise * rise + 0.05 * half_height * half_height) * f32(shares.z > 0.01);
        splat_picture(splat, stored, SplatMean(seen[0].rgb, seen[1].xyz * side, (to_world * seen[2].xyz).y, occlusion_slope));
    }
}

// How many instances this sample stands for, when a chunk draws only `kept` of its slots.
fn sampled_count(seed: u32, turn: u32, kept: f32) -> f32 {
    // Each chunk has a random offset, so that the right share show of the chunks that keep less than one slot.
    // An instance fades in as `kept` passes its turn.
    let fade = max(min(min(0.5 * kept, 1.0), f32(CHUNK_SIZE) - kept), 1e-6);
    return saturate((kept - f32(turn) - sampling_offset(seed)) / fade + 0.5) * f32(CHUNK_SIZE) / kept;
}

fn splat_slot(job: SplatJob, lane: u32) {
    let chunk = job_chunk(job);
    let turn = job.first % CHUNK_SIZE + lane;
    let seed = chunk_seed(chunk, chunks[chunk].drawn);
    // In this order, any first few slots are spread evenly through the chunk.
    let spread = (reverseBits(turn) ^ hash(seed)) >> countLeadingZeros(CHUNK_SIZE - 1u);
    var place = select(spread, turn, job.kept == f32(CHUNK_SIZE));
    var color_count = vec4(vec3(1.0), sampled_count(seed, turn, job.kept) * slot_weight(chunks[chunk].drawn));
    var center = vec3(0.0);
    if job.kept < 0.0 {
        let summary = summaries[chunk].tiles[select(FINE_TILES + turn, turn, job.kept == -f32(FINE_TILES))];
        place = summary.center_place >> 24u;
        color_count = vec4(unpack2x16float(summary.color_count[0]), unpack2x16float(summary.color_count[1]));
        center = world_from_true(chunks[chunk].origin) + mix(chunks[chunk].low, chunks[chunk].high, unpack4x8unorm(summary.center_place).xyz);
    }
    var instance = load_instance(chunk * CHUNK_SIZE + place);
    let is_drawn = style_has(instance.style, INSTANCE_DRAWN) && is_on_drawn_side(instance);
    if job.kept < 0.0 {
        instance.center = center;
        instance.style = (instance.style & (0xff000000u ^ (INSTANCE_COLORED << 24u))) | NO_TINT;
    }
    if color_count.a > 0.0 && is_drawn && !is_sure_mesh(instance) {
        splat_instance(chunk, instance, color_count.a, color_count.rgb, job);
    }
}

// Each iteration of a workgroup draws a whole chunk or, after those, a run of small jobs.
@compute @workgroup_size(CHUNK_SIZE)
fn draw_splats(
    @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    let turns = totals.whole_jobs + (totals.splat_jobs * JOB_SLOTS + CHUNK_SIZE - 1u) / CHUNK_SIZE;
    // Lavapipe would run the loop's barriers once for an idle workgroup.
    if group.x >= turns {
        return;
    }
    for (var turn = group.x; turn < turns; turn += groups.x) {
        let is_whole_job = turn < totals.whole_jobs;
        let small_job = ((turn - totals.whole_jobs) * CHUNK_SIZE + lane) / JOB_SLOTS;
        let job = splat_jobs[select(small_job, arrayLength(&splat_jobs) - 1u - turn, is_whole_job)];
        window = vec4(0u);
        if HAS_WINDOW && is_whole_job {
            window = window_over(splat_rect(job_chunk(job)));
        }
        if is_whole_job || small_job < totals.splat_jobs {
            splat_slot(job, select(lane % JOB_SLOTS, lane, is_whole_job));
        }
        if HAS_WINDOW && is_whole_job {
            empty_window(lane, is_piled(job));
        }
    }
}

// Zeroes the sums of the tiles that splats can touch.
@compute @workgroup_size(64)
fn clear_splats(
    @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    for (var i = group.x; i < active_tiles.count; i += groups.x) {
        let item = active_tiles.items[i];
        let pixel = tile_pixel(item_tile(item), lane);
        if (item & TILE_SPLATS) != 0u && all(pixel < frame.size) {
            clear_cell(pixel);
        }
    }
}
