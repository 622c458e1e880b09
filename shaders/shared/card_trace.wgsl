// Traces one listed card at a pixel: first for coverage, colour and depth alone, and in full if it turns out to show.

import package::rules::instance::style_has;
import package::rules::views::{Hit, add_hits, blended_coverage, hit_depth, hull_denial, point_at, weighted_albedo};
import package::techniques::technique::{technique_fade, technique_trace, TECHNIQUES, VIEW_ATLASES};
import super::assets::assets;
import super::atlas::hit_surface;
import super::card::{card_asset, card_meets_bounds, object_ray, CARD_BOUNDED, CARD_CORRECTED, CARD_SOLID};
import super::card_walk::cards;
import super::frame::pixel_ray;
import super::screen_view::{
    cross_view, meet_screen_view, view_albedo, view_has, view_hit, view_material, view_shape, view_weight, VIEW_ABSENT, VIEW_FOLLOWED,
};
import super::store::INSTANCE_LEAVES_ONLY;

// The screen tiles that a pipeline traces. Without the code for unusual cards, it is a fifth faster.
const USUAL_TILES: u32 = 1;
const UNUSUAL_TILES: u32 = 2;
override TRACED_TILES: u32 = USUAL_TILES | UNUSUAL_TILES;

struct CoverageSample {
    albedo: vec3f,
    alpha: f32,
    depth: f32,
    // Read only for an instance whose colour applies to its leaves alone.
    translucency: f32,
}

fn has_screen_views(card: u32) -> bool {
    return (TECHNIQUES & VIEW_ATLASES) != 0u && ((TECHNIQUES & ~VIEW_ATLASES) == 0u || !view_has(cards[card].views[0], VIEW_ABSENT));
}

// A shadow keeps the depth of every layer, so it needs each exactly.
@if(SHADOW) const EXACT_DEPTH = true;
@if(!SHADOW) const EXACT_DEPTH = false;

@if(SHADOW) fn needs_translucency(card: u32) -> bool {
    return false;
}
@if(!SHADOW) fn needs_translucency(card: u32) -> bool {
    return TRACED_TILES != USUAL_TILES && style_has(cards[card].card.style, INSTANCE_LEAVES_ONLY);
}

fn sample_views(card: u32, pixel: vec2f) -> CoverageSample {
    var color = vec4(0.0);
    var alpha = 0.0;
    var total = 0.0;
    var denial = 0.0;
    var translucency = 0.0;
    var flags = VIEW_FOLLOWED;
    for (var i = 0u; (flags & VIEW_FOLLOWED) != 0u; i++) {
        let view = cards[card].views[i];
        let crossing = cross_view(view, pixel);
        var point = meet_screen_view(view, crossing);
        let albedo = view_albedo(view, point.xy);
        if EXACT_DEPTH && view_has(view, CARD_CORRECTED) {
            point.z = point_at(crossing, view_shape(view, point.xy).w).z;
        }
        if TRACED_TILES != USUAL_TILES && view_has(view, CARD_SOLID) {
            denial += hull_denial(view_weight(view), view_albedo(view, crossing.middle.xy).a);
        }
        let weight = weighted_albedo(albedo, view_weight(view)).a;
        color += vec4(albedo.rgb, point.z) * weight;
        if needs_translucency(card) {
            translucency += view_material(view, point.xy).w * weight;
        }
        total += weight;
        alpha += albedo.a * view_weight(view);
        flags = view.page_mip;
    }
    alpha = blended_coverage(alpha, TRACED_TILES != USUAL_TILES && (flags & CARD_SOLID) != 0u, view_weight(cards[card].views[0]), denial);
    if (flags & CARD_BOUNDED) != 0u && alpha > 0.0 {
        alpha *= f32(card_meets_bounds(cards[card].card, object_ray(cards[card].card, pixel_ray(pixel))));
    }
    color /= max(total, 1e-20);
    return CoverageSample(color.rgb, alpha, color.w, translucency / max(total, 1e-20));
}

// `behind` is the depth of the mesh or the ground there.
fn sample_card(card: u32, pixel: vec2f, behind: f32) -> CoverageSample {
    if has_screen_views(card) {
        return sample_views(card, pixel);
    }
    let ray = pixel_ray(pixel);
    let hit = technique_trace(cards[card].card, object_ray(cards[card].card, ray));
    let alpha = min(hit.albedo.a, 1.0) * technique_fade(cards[card].card, ray, behind - hit_depth(hit));
    var translucency = 0.0;
    if needs_translucency(card) {
        translucency = hit_surface(card_asset(cards[card].card), hit).translucency;
    }
    return CoverageSample(hit.albedo.rgb / max(hit.albedo.a, 1e-20), alpha, hit_depth(hit), translucency);
}

// Its coverage is only the weight of its other fields.
fn trace_card(card: u32, pixel: vec2f) -> Hit {
    if !has_screen_views(card) {
        return technique_trace(cards[card].card, object_ray(cards[card].card, pixel_ray(pixel)));
    }
    let specular = assets[card_asset(cards[card].card)].specular;
    var hit = Hit();
    var flags = VIEW_FOLLOWED;
    for (var i = 0u; (flags & VIEW_FOLLOWED) != 0u; i++) {
        let view = cards[card].views[i];
        let crossing = cross_view(view, pixel);
        let texel = meet_screen_view(view, crossing).xy;
        let albedo = view_albedo(view, texel);
        hit = add_hits(hit, view_hit(view, crossing, texel, weighted_albedo(albedo, view_weight(view)), specular));
        flags = view.page_mip;
    }
    return hit;
}
