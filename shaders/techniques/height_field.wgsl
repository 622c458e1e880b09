// Meets one view from far off its axis, where the single correction of a view atlas is not enough.
//
// A view of a solid is a height field, which the ray marches. Foliage is too ragged for that, and is corrected once.

import package::rules::card::ASSET_PARALLAX;
import package::rules::views::{Hit, hit_depth};
import package::shared::assets::assets;
import package::shared::atlas::{TilePlace, TileRay, tile_albedo, tile_axes, tile_hit, tile_normal_depth, tile_place, tile_ray};
import package::shared::card::{Card, card_asset, card_mip};
import package::shared::frame::{Ray, frame};
import super::few_views::{box_span, hit_at_depth, is_porous};

const HEIGHT_STEPS: u32 = 8;
const HEIGHT_HALVINGS: u32 = 4;
// A crossing is a cliff if the stored depth jumps by more than this share of the model's width.
const CLIFF: f32 = 0.035;

// How far behind the stored depth the ray is when its tile depth is z.
fn height_gap(place: TilePlace, ray: TileRay, z: f32, mip: u32) -> f32 {
    return z - tile_normal_depth(place, ray.start + ray.slope * z, mip).w;
}

// The tile depth at which the ray hits, and that at which to read the surface. Both are negative for a miss.
fn march_heights(place: TilePlace, ray: TileRay, span: vec2f, mip: u32) -> vec2f {
    let range = (span - ray.depth.x) / ray.depth.y;
    // Each is a tile depth and the gap there.
    var before = vec2(range.x, height_gap(place, ray, range.x, mip));
    var after = before;
    for (var i = 1u; i <= HEIGHT_STEPS && (before.y >= 0.0 || after.y < 0.0); i++) {
        let z = mix(range.x, range.y, f32(i) / f32(HEIGHT_STEPS));
        before = after;
        after = vec2(z, height_gap(place, ray, z, mip));
    }
    if before.y >= 0.0 || after.y < 0.0 {
        return vec2(-1.0);
    }
    let foot = before;
    for (var i = 0u; i < HEIGHT_HALVINGS; i++) {
        let z = 0.5 * (before.x + after.x);
        let middle = vec2(z, height_gap(place, ray, z, mip));
        before = select(before, middle, middle.y < 0.0);
        after = select(middle, after, middle.y < 0.0);
    }
    if after.y - before.y - (after.x - before.x) > CLIFF {
        // This view never saw the cliff, which may be a wall or an overhang. The floor at its foot is taken to go
        // on beneath it. If it is a wall, another view has a nearer hit.
        return select(vec2(-1.0), vec2(foot.x - foot.y, foot.x), foot.x - foot.y < range.y);
    }
    return vec2(mix(before.x, after.x, before.y / (before.y - after.y)));
}

// Without correction, `flat` puts the hit on the plane rather than at its stored depth.
fn meet_view(card: Card, tile: u32, ray: Ray, flat: bool) -> Hit {
    let asset = card_asset(card);
    let mip = card_mip(card);
    let on_tile = tile_ray(tile_axes(tile), ray);
    let place = tile_place(asset, tile);
    var z = vec2(0.5);
    let corrected = (assets[asset].flags & ASSET_PARALLAX) != 0u && on_tile.depth.y > 0.0;
    if corrected {
        let span = box_span(ray, assets[asset].half_size + CLIFF * assets[asset].tight_radius);
        if span.x >= span.y {
            return Hit();
        }
        if is_porous(asset) {
            z -= height_gap(place, on_tile, 0.5, mip);
        } else {
            z = march_heights(place, on_tile, span, mip);
        }
    }
    let depth = on_tile.depth.x + on_tile.depth.y * z.x;
    if z.x == -1.0 || depth < frame.near {
        return Hit();
    }
    let uv = on_tile.start + on_tile.slope * z.y;
    var albedo = tile_albedo(place, uv, mip);
    if z.x != z.y {
        albedo.a = min(albedo.a, tile_albedo(place, on_tile.start + on_tile.slope * z.x, mip).a);
    }
    if albedo.a == 0.0 {
        return Hit();
    }
    let hit = tile_hit(place, on_tile, uv, mip, albedo);
    return hit_at_depth(hit, select(hit_depth(hit), depth, corrected || flat));
}
