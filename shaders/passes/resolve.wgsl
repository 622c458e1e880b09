// Finishes each pixel once. The two cards that `trace.wgsl` found to show most are traced in full, averaged with the
// mesh or the ground, and lit once. That is blended with the splats.
//
// Variants: COLOR; COLOR MULTISAMPLED; SURFACE; SHADOW

import package::rules::instance::style_has;
import package::rules::views::hit_depth;
import package::shared::active_tiles::active_tiles;
import package::shared::band::band_texel;
import package::shared::blend::{Blend, shade_blend, blend_surface};
import package::shared::card::{card_surface, lit_position};
import package::shared::card_trace::trace_card;
import package::shared::card_walk::cards;
import package::shared::frame::{frame, pixel_ray, ray_point, FARTHEST};
import package::shared::ground_surface::{ground_surface, steady_depth};
import package::shared::jittered::is_settled;
import package::shared::lighting::{shown_albedo, CARD_COLOR, GROUND_COLOR, MESH_COLOR};
import package::shared::accumulator::Accumulator;
import package::shared::raster::{raster_depths, LAST_SAMPLE};
import package::shared::raster_texel::{texel_kind, texel_mover, texel_surface, TEXEL_SELECTED};
import package::shared::resolved::{Rastered, ShadedLayer, mover, rastered_at, splats_at, store_pixel};
import package::shared::screen_tiles::{item_tile, tile_pixel, TILE_CARDS, TILE_SPLATS};
import package::shared::store::INSTANCE_SELECTED;
import package::shared::surface::Surface;
import package::shared::sway::{mover_of, NO_MOVER};
import package::shared::traced::{traced_alpha, unpack_traced};

@group(0) @binding(48) var traced: texture_2d<u32>;

// False when the scene has no ground.
override GROUND: bool = true;

// A card with less of a pixel than this gives it only its colour.
const FAINTEST_LEAD: f32 = 0.04;

// The cards, brought to their share of the pixel, and the mesh or the ground. Its depth is that of the card that shows most.
@if(!SHADOW) fn shade_pixel(pixel: vec2u, words: vec4u, card_share: f32, rastered: Rastered) -> ShadedLayer {
    let center = vec2f(pixel) + 0.5;
    let ray = pixel_ray(center);
    let found = unpack_traced(words);
    // The second card's weight fades out before it is too faint to be worth tracing.
    let second = found.second * card_share * saturate(found.second * card_share / FAINTEST_LEAD - 1.0);

    // Albedo and the selected share. Each traced card corrects the samples' mean for its own part.
    let sampled = shown_albedo(found.albedo, CARD_COLOR);
    var color = vec4(sampled * card_share, 0.0);
    var blend = Blend();
    var depth = FARTHEST;
    for (var i = 0u; i < 2u; i++) {
        let weight = select(card_share - second, second, i == 1u);
        if weight > 0.0 {
            let index = select(found.cards.x, found.cards.y, i == 1u);
            let hit = trace_card(index, center);
            let card = cards[index].card;
            let surface = card_surface(card, hit);
            // At a hard edge, rounding can make it miss what the trace hit.
            let met = hit.albedo.a > 0.0;
            let met_at = select(found.depth, hit_depth(hit), met);
            let own = min(select(found.own.x, found.own.y, i == 1u) * card_share, weight) * f32(met);
            color += vec4((shown_albedo(surface.albedo, CARD_COLOR) - sampled) * own, f32(style_has(card.style, INSTANCE_SELECTED)) * weight);
            blend = blend_surface(blend, surface, lit_position(card, ray_point(ray, met_at)), weight);
            depth = select(met_at, depth, i == 1u);
            if i == 0u {
                mover = mover_of(card.slot, 0.0);
            }
        }
    }
    if rastered.unlit_share > 0.0 {
        let kind = texel_kind(rastered.texel);
        var surface: Surface;
        var lies_at = rastered.depth;
        if GROUND && kind == 0u {
            lies_at = steady_depth(ray, lies_at);
            surface = ground_surface(ray, lies_at);
        } else {
            surface = texel_surface(rastered.texel);
        }
        color += vec4(shown_albedo(surface.albedo, select(MESH_COLOR, GROUND_COLOR, kind == 0u)), f32(kind == TEXEL_SELECTED)) * rastered.unlit_share;
        blend = blend_surface(blend, surface, ray_point(ray, lies_at), rastered.unlit_share);
    }
    return ShadedLayer(shade_blend(blend, color), blend.weight, depth);
}
@if(SHADOW) fn shade_pixel(pixel: vec2u, words: vec4u, card_share: f32, rastered: Rastered) -> ShadedLayer {
    let caster = bitcast<vec3f>(words.wxy);
    return ShadedLayer(vec4(caster.x, caster.x * caster.x + caster.y, caster.z, 0.0) * card_share, card_share, caster.x);
}

// How much of each raster sample something hides. It has been tested against the farthest already, which its mean
// depth need not pass.
fn hidden_samples(alpha: f32, depth: f32, behind: vec4f) -> vec4f {
    let farthest = max(max(behind.x, behind.y), max(behind.z, behind.w));
    return select(vec4(0.0), vec4(alpha), vec4(LAST_SAMPLE == 0u) | (vec4(depth) < behind) | (behind == vec4(farthest)));
}

// `item` is the pixel's tile, with its flags.
fn resolve_pixel(pixel: vec2u, item: u32) {
    var words = vec4(0u);
    var splats = ShadedLayer();
    if (item & TILE_CARDS) != 0u {
        words = textureLoad(traced, band_texel(pixel), 0);
    }
    if (item & TILE_SPLATS) != 0u {
        splats = splats_at(pixel);
    }
    mover = NO_MOVER;
    let behind = raster_depths(pixel);
    let by_cards = hidden_samples(traced_alpha(words), bitcast<f32>(words.w), behind);
    let by_splats = hidden_samples(splats.alpha, splats.depth, behind);
    let open = (1.0 - by_cards) * (1.0 - by_splats);
    let impostor_share = 1.0 - dot(open, vec4(0.25));
    let card_share = dot(by_cards * select(vec4(1.0), 1.0 - by_splats, splats.depth < bitcast<f32>(words.w)), vec4(0.25));
    let splat_share = max(impostor_share - card_share, 0.0);
    let solid = select(vec4(0.0), open * 0.25, behind < vec4(FARTHEST));
    let rastered = rastered_at(pixel, behind, solid);

    var seen = ShadedLayer(Accumulator(), 0.0, FARTHEST);
    if card_share + rastered.unlit_share > 1e-6 {
        seen = shade_pixel(pixel, words, card_share, rastered);
    }
    let raster_share = dot(solid, vec4(1.0));
    var depth = select(seen.depth, splats.depth, splat_share > card_share);
    if raster_share > impostor_share {
        depth = min(min(behind.x, behind.y), min(behind.z, behind.w));
    }
    if raster_share > impostor_share || splat_share > card_share {
        mover = select(NO_MOVER, texel_mover(rastered.texel), raster_share > impostor_share);
    }
    store_pixel(pixel, ShadedLayer(seen.value + splats.value * splat_share + rastered.value, impostor_share + raster_share, depth));
}

@compute @workgroup_size(64)
fn resolve_pixels(
    @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32,
) {
    for (var i = group.x; i < active_tiles.count; i += groups.x) {
        let item = active_tiles.items[i];
        let pixel = tile_pixel(item_tile(item), lane);
        if all(pixel < frame.size) && !is_settled(pixel) {
            resolve_pixel(pixel, item);
        }
    }
}
