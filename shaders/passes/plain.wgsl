// The plain pipeline: one instanced draw of every instance, with no culling, sorting or splats.
// It is the reference for the tuned pipeline's picture and the baseline for its speed.

import package::rules::views::hit_depth;
import package::shared::assets::assets;
import package::shared::card::{Card, card_surface, lit_position, object_ray};
import package::shared::card_setup::place_card;
import package::shared::dither::{hash, mesh_samples, sample_bits, unit_from_bits, DITHER_PHASES};
import package::shared::frame::{buffer_depth, frame, pixel_ray, ray_point};
import package::shared::instance::{Instance, instance_in_view, load_instance, mesh_share, raster_mark};
import package::shared::lighting::{shade_surface, CARD_COLOR};
import package::shared::lists::{Totals, DEPTH_BUCKETS, MESH_CLASSES, SIZE_CLASSES};
import package::shared::mesh_order::mesh_place;
import package::shared::raster_texel::{RasterTargets, lit_texel};
import package::techniques::technique::technique_trace;

// `lists::Counters`, which a vertex shader may read only without its atomics.
struct FinalCounts {
    totals: Totals,
    sorting: array<u32, SIZE_CLASSES + DEPTH_BUCKETS>,
    mesh_lists: array<array<u32, 2u * MESH_CLASSES>>,
}

@group(0) @binding(20) var<storage> counters: FinalCounts;

// Its mesh's share, or 0 unless its whole class has found room in the list.
fn listed_share(instance: Instance) -> f32 {
    let share = mesh_share(instance);
    if share == 0.0 {
        return 0.0;
    }
    let place = mesh_place(instance);
    var wanted = 0u;
    for (var size = 0u; size <= place.size; size++) {
        wanted += counters.mesh_lists[place.list][size];
    }
    return select(0.0, share, wanted <= assets[instance.asset].list_capacity);
}

struct PlainVaryings {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) row_x: vec4f,
    @location(1) @interpolate(flat) row_y: vec4f,
    @location(2) @interpolate(flat) row_z: vec4f,
    @location(3) @interpolate(flat) tiles_asset: vec4u,
    @location(4) @interpolate(flat) weights_share: vec4f,
    @location(5) @interpolate(flat) style_slot: vec2u,
    @location(6) @interpolate(flat) texel_depth: vec2f,
    @location(7) @interpolate(flat) error_radius: vec4f,
}

@vertex
fn plain_vertex(@builtin(vertex_index) corner: u32, @builtin(instance_index) slot: u32) -> PlainVaryings {
    let instance = load_instance(slot);
    let share = listed_share(instance);
    if !instance_in_view(instance) || share == 1.0 {
        return PlainVaryings();
    }
    let placed = place_card(instance, share, false, 1.0);
    let card = placed.card;
    let pixel = select(placed.rect.xy, placed.rect.zw, vec2((corner & 1u) != 0u, corner > 1u));
    let ndc = (pixel / vec2f(frame.size) - 0.5) * vec2(2.0, -2.0);
    return PlainVaryings(
        vec4(ndc, saturate(buffer_depth(max(card.depth, frame.near))), 1.0),
        card.object_from_world[0], card.object_from_world[1], card.object_from_world[2],
        vec4(card.tiles, card.asset_mip), vec4(card.weights, share), vec2(card.style, card.slot),
        vec2(card.texel_width, card.depth), vec4(card.view_error, card.radius),
    );
}

struct PlainFragment {
    @location(0) color: vec4f,
    @builtin(sample_mask) samples: u32,
    @builtin(frag_depth) depth: f32,
}

fn trace_plain(in: PlainVaryings) -> PlainFragment {
    let card = Card(
        mat3x4(in.row_x, in.row_y, in.row_z), in.tiles_asset.xyz, in.tiles_asset.w, in.weights_share.xyz,
        in.style_slot.x, in.style_slot.y, in.weights_share.w, in.texel_depth.x, in.texel_depth.y,
        in.error_radius.xyz, in.error_radius.w,
    );
    let pixel = vec2u(in.clip.xy);
    let ray = pixel_ray(in.clip.xy);
    let hit = technique_trace(card, object_ray(card, ray));

    // Over all phases and samples, the thresholds are evenly spaced, in an order that each card shuffles.
    let seed = hash(card.slot ^ hash(pixel.x | (pixel.y << 16u)));
    let steps = 4u * DITHER_PHASES;
    var order = ((frame.dither_phase * 4u + vec4(0u, 1u, 2u, 3u)) * (seed | 1u) + (seed >> 6u)) % steps;
    order = ((order ^ (order >> vec4(3u))) * ((seed >> 12u) | 1u) + (seed >> 18u)) % steps;
    let covered = (vec4f(order) + unit_from_bits(hash(seed))) < vec4(hit.albedo.a * f32(steps));
    let samples = sample_bits(covered & !mesh_samples(pixel, card.mesh_share, frame.threshold_shift));
    if samples == 0u || hit_depth(hit) < frame.near || hit_depth(hit) > frame.far {
        return PlainFragment();
    }
    let color = shade_surface(card_surface(card, hit), lit_position(card, ray_point(ray, hit_depth(hit))), CARD_COLOR);
    return PlainFragment(vec4(color, raster_mark(card.style)), samples, buffer_depth(hit_depth(hit)));
}

// Four samples and a depth for each pixel: the same picture as the tuned pipeline.
@fragment
fn exact_fragment(in: PlainVaryings) -> PlainFragment {
    return trace_plain(in);
}

// One sample and the card's flat depth, which leaves early depth rejection on: plain at its fastest.
@fragment
fn flat_fragment(in: PlainVaryings) -> RasterTargets {
    let fragment = trace_plain(in);
    if (fragment.samples & 1u) == 0u {
        discard;
    }
    return RasterTargets(lit_texel(fragment.color.rgb, fragment.color.a > 1.5), 1.0);
}
