// Ray to surface for every layout of views: each view is met on its own plane, corrected by its
// stored depth, and the results are blended.

import package::rules::views::{Hit, add_hits, blended_coverage, hull_denial, scaled_hit, view_z, weighted_albedo};
import package::shared::assets::assets;
import package::shared::atlas::{TilePlace, TileRay, tile_albedo, tile_hit, tile_normal_depth, tile_place, tile_ray};
import package::shared::card::{Card, card_asset, card_mip, card_meets_bounds, view_axes, CARD_BOUNDED, CARD_CORRECTED, CARD_SOLID};
import package::shared::frame::Ray;

// The tile depth that the view stores near the ray's crossing of its middle plane.
fn corrected_z(place: TilePlace, ray: TileRay, mip: u32) -> f32 {
    return 0.5 + view_z(tile_normal_depth(place, ray.start + ray.slope * 0.5, mip).w, ray.depth.y);
}

// `card_trace.wgsl` finds the same more quickly, for a card that has been listed.
fn trace_view_atlas(card: Card, ray: Ray) -> Hit {
    if (card.asset_mip & CARD_BOUNDED) != 0u && !card_meets_bounds(card, ray) {
        return Hit();
    }
    let mip = card_mip(card);
    let solid = (card.asset_mip & CARD_SOLID) != 0u;
    var hit = Hit();
    var denial = 0.0;
    for (var i = 0u; i < 3u; i++) {
        if card.weights[i] > 0.0 {
            let place = tile_place(card_asset(card), card.tiles[i]);
            let on_tile = tile_ray(view_axes(card, card.tiles[i]), ray);
            var z = 0.5;
            if (card.asset_mip & CARD_CORRECTED) != 0u {
                z = corrected_z(place, on_tile, mip);
            }
            if solid {
                denial += hull_denial(card.weights[i], tile_albedo(place, on_tile.start + on_tile.slope * 0.5, mip).a);
            }
            let uv = on_tile.start + on_tile.slope * z;
            let albedo = tile_albedo(place, uv, mip);
            if albedo.a > 0.0 || solid {
                hit = add_hits(hit, tile_hit(place, on_tile, uv, mip, weighted_albedo(albedo, card.weights[i])));
            }
        }
    }
    return scaled_hit(hit, blended_coverage(hit.albedo.a, solid, card.weights.x, denial) / max(hit.albedo.a, 1e-20));
}

fn view_may_cover(card: Card, tile: u32, ray: Ray, mip: u32) -> bool {
    let asset = card_asset(card);
    let on_tile = tile_ray(view_axes(card, tile), ray);
    // A finer mip's depths differ from these, so a texel must also span what parallax makes of that.
    let slack_texels = 0.25 * length(on_tile.slope) * f32(assets[asset].tile_size);
    let coarse = min(max(mip, u32(ceil(log2(clamp(slack_texels, 1.0, 1e4))))), assets[asset].last_mip);
    let place = tile_place(asset, tile);
    return tile_albedo(place, on_tile.start + on_tile.slope * 0.5, coarse).a > 0.0
        || tile_albedo(place, on_tile.start + on_tile.slope * corrected_z(place, on_tile, coarse), coarse).a > 0.0;
}

fn view_atlas_may_cover(card: Card, ray: Ray, mip: u32) -> bool {
    return view_may_cover(card, card.tiles.x, ray, mip)
        || (card.weights.y > 0.0 && view_may_cover(card, card.tiles.y, ray, mip))
        || (card.weights.z > 0.0 && view_may_cover(card, card.tiles.z, ray, mip));
}
