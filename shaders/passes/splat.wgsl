// Draws the instances and the summaries that `merge.wgsl` chooses for far chunks, one thread each, by adding them into
// the cells that they touch.
//
// Variants: COLOR; SURFACE; SHADOW

import package::rules::instance::{inverse_rows, style_has, NO_TINT};
import package::rules::views::Hit;
import package::shared::accumulator::ACCUMULATOR_WORDS;
import package::shared::active_tiles::active_tiles;
import package::shared::assets::assets;
import package::shared::card::{Card, card_surface, lit_position};
import package::shared::chunk_on_screen::splat_rect;
import package::shared::dither::{hash, unit_from_bits};
import package::shared::frame::{frame, pixel_from_ndc, pixel_step, pixel_width_at, toward_eye, world_from_true};
import package::shared::instance::{Instance, chunks, instance_reach, is_sure_mesh, load_instance};
import package::shared::lists::{SplatJob, is_piled, job_chunk, job_shelter, sampling_offset, totals, JOB_SLOTS};
import package::shared::looks::{TileLook, mean_zone, unpack_zone, zone_shares};
import package::shared::screen_tiles::{item_tile, tile_pixel, TILE_SPLATS};
import package::shared::sky::PI;
import package::shared::splat_canopy::{canopy_around, height_weight, with_tips, RIPPLE_LENGTH};
import package::shared::splat_cells::SKYLINE_SLOPES;
import package::shared::splat_shading::shade_splat;
import package::shared::splat_shapes::{Splat, SplatMean, splat_box, splat_picture, splat_tent};
import package::shared::splat_sums::{clear_cell, empty_window, window, window_over, HAS_WINDOW};
import package::shared::split::is_on_drawn_side;
import package::shared::store::{chunk_seed, derived_level, slot_weight, CHUNK_SIZE, INSTANCE_COLORED, INSTANCE_DRAWN};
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
// In a shadow, the canopy stops light this many half heights above the mean depth of its splats.
const SHADOW_LEAD: f32 = 0.5;
// An even sheet covers more than trees of the same area, which overlap. Level 1 must match those, and the next levels
// match summaries, which are even too. Fitted to the scatters of `tests/gpu/covers.rs`.
const TENT_SHARE: f32 = 0.975;

// `color` multiplies its albedo and its emission. `random` is its own, from -1 to 1.
fn splat_instance(chunk: u32, stored: Instance, count: f32, color: vec3f, random: f32, job: SplatJob) {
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

    let slope = abs(eye.y);
    let half_height = max(instance_reach(instance, vec3(0.0, 1.0, 0.0)), 1e-9);
    let opacity = look.area / (PI * assets[asset].radius * assets[asset].radius);
    let canopy = canopy_around(chunks[chunk], instance.radius, half_height, opacity, slope, job_shelter(job));
    let falloff = canopy.height_falloff;
    let zones = array(unpack_zone(look.zones[0]), unpack_zone(look.zones[1]), unpack_zone(look.zones[2]));
    let to_world = instance.world_from_object * assets[asset].radius;
    let heights = vec3(to_world[0].y, to_world[1].y, to_world[2].y) * mat3x3(zones[0][2].xyz, zones[1][2].xyz, zones[2][2].xyz);
    let shares = zone_shares(look);
    let priorities = vec3(height_weight(falloff, heights.x), height_weight(falloff, heights.y), height_weight(falloff, heights.z));
    let weights = shares * priorities;
    let mean = mean_zone(zones, weights);
    let position = instance.center + to_world * mean[2].xyz;
    let lit = with_tips(mean, zones, canopy.tips * f32(min(shares.x, shares.y) > 0.01));

    var card = Card();
    card.object_from_world = mat3x4(vec4(rows[0], 0.0), vec4(rows[1], 0.0), vec4(rows[2], 0.0));
    card.asset_mip = asset;
    card.style = instance.style;
    card.slot = instance.slot;
    card.radius = instance.radius;
    card.view_error = select(vec3(0.0), direction + axis.xyz * side, uses_technique(asset, VIEW_ATLASES));
    let material = vec4(lit[0].a, lit[3].a, lit[1].a, lit[2].a);
    var surface = card_surface(card, Hit(vec4(lit[0].rgb, 1.0), vec4(lit[1].xyz * side, 0.0), material, vec4(lit[3].rgb, axis.a)));
    let grain = canopy.grain * inverseSqrt(max(count, 1.0));
    let albedo = min(surface.albedo * color, vec3(1.0));
    surface.albedo = albedo + min(albedo, 1.0 - albedo) * (grain.x * random);
    surface.emission *= color;

    let cell_width = pixel_width_at(depth);
    let level = derived_level(chunks[chunk].drawn);
    let axes = mat2x3(normalize(pixel_step(vec2(1.0, 0.0), 1.0)), normalize(pixel_step(vec2(0.0, 1.0), 1.0)));
    let reach = vec2(instance_reach(instance, axes[0]), instance_reach(instance, axes[1]));
    // The centres of eight slots span seven of their squares.
    let spans = max(chunks[chunk].high - chunks[chunk].low - 2.0 * instance.radius, vec3(0.0)) / 7.0;
    // What stands for several instances reaches as far as they do. One that stands clear of others keeps all its blur.
    let stands_for = (max(spans.x, spans.z) * slope + spans.y) * (sqrt(count) - 1.0) / f32(1u << level);
    let half_rows = (mix(CROWN_REACH.x, CROWN_REACH.y, sqrt(saturate(slope / CROWN_REACH.z))) * reach.y + 0.5 * max(stands_for, 0.0)) / cell_width + 1.5 * (1.0 - canopy.closed);
    let clip = frame.clip_from_world * vec4(instance.center, 1.0);
    let rows_reached = pixel_from_ndc(clip.xy / clip.w).y + vec2(-half_rows, half_rows) * f32(slope < 1.2 * SKYLINE_SLOPES.y);
    let splat = Splat(
        shade_splat(surface, lit_position(card, position), instance.radius, canopy.alone), instance.center, falloff, unit_from_bits(hash(bitcast<u32>(depth))),
        select(0.0, SHADOW_LEAD * canopy.closed * half_height / max(slope, 0.1), ACCUMULATOR_WORDS == 0u), count, is_piled(job), rows_reached,
    );
    // Away from the view's axis, the same solid angle covers more pixels.
    let area = look.area * length(object_eye) / (abs(determinant(rows) * dot(eye, frame.forward)) * cell_width * cell_width);
    let edge_on = saturate((EDGE_ON_SLOPES.y - slope) / (EDGE_ON_SLOPES.y - EDGE_ON_SLOPES.x));
    if 2.0 * instance.radius < mix(BOX_CELLS.x, BOX_CELLS.y, edge_on) * cell_width || level > 0u {
        // Neighbours overlap a little, which boxes are too coarse to show. tests/gpu/far_field.rs holds the coverage that results.
        let apart = area * (1.0 - 0.035 * clamp(chunks[chunk].crowding - 0.8, 0.0, 2.0));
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
        // A ripple fades before its waves are short enough to alias.
        let ripple = vec2(grain.y * saturate(RIPPLE_LENGTH * instance.radius / cell_width - 1.2), 97.0 * random);
        splat_picture(splat, stored, SplatMean(seen[0].rgb, seen[1].xyz * side, (to_world * seen[2].xyz).y, occlusion_slope, ripple));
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
        // A low-discrepancy sequence keeps each chunk's mean brightness.
        splat_instance(chunk, instance, color_count.a, color_count.rgb, 2.0 * sampling_offset(hash(seed) + place) - 1.0, job);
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
