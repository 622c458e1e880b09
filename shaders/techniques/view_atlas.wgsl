// Ray to surface for every layout of views: each view is met on its own plane, corrected by its
// stored depth, and the results are blended.

import package::shared::assets::{assets, capture_axes};
import package::shared::atlas::{
    Hit, TilePlace, TileRay, add_hits, tile_albedo, tile_axes, tile_hit, tile_normal_depth, tile_place, view_ray,
};
import package::shared::card::{Card, Views, card_asset, card_level, is_slanted, CARD_BOUNDED, CARD_CORRECTED};
import package::shared::frame::{frame, Ray};

fn heaviest_first(views: Views) -> Views {
    let w = views.weights;
    if w.y > w.x && w.y >= w.z {
        return Views(views.tiles.yxz, w.yxz);
    }
    if w.z > w.x {
        return Views(views.tiles.zyx, w.zyx);
    }
    return views;
}

// The mean direction towards the views' cameras. One that is seen from behind counts as turned round.
fn captured_direction(views: Views, toward_eye: vec3f) -> vec3f {
    let axes = capture_axes(views.tiles);
    return axes * (views.weights * sign(toward_eye * axes));
}

// The tile depth that the view stores near the ray's crossing of its middle plane.
fn corrected_z(place: TilePlace, ray: TileRay, level: u32) -> f32 {
    return 0.5 + sign(ray.depth.y) * (tile_normal_depth(place, ray.start + ray.slope * 0.5, level).w - 0.5);
}

fn trace_view(card: Card, tile: u32, weight: f32, ray: Ray) -> Hit {
    let level = card_level(card);
    let place = tile_place(card_asset(card), tile);
    let on_tile = view_ray(is_slanted(card), tile_axes(tile), ray);
    var z = 0.5;
    if (card.asset_level & CARD_CORRECTED) != 0u {
        z = corrected_z(place, on_tile, level);
    }
    let uv = on_tile.start + on_tile.slope * z;
    let albedo = tile_albedo(place, uv, level) * vec4(1.0, 1.0, 1.0, weight);
    var hit = Hit();
    if albedo.a > 0.0 {
        hit = tile_hit(place, on_tile, uv, level, albedo);
    }
    return hit;
}

// Whether the ray, past the near plane, passes through the asset's upright cylinder, and through its sphere.
fn meets_bounds(asset: u32, ray: Ray) -> bool {
    let slack = 0.05 * assets[asset].radius;
    let half_height = assets[asset].half_size.y + slack;
    let per_rise = 1.0 / select(ray.direction.y, 1e-20, abs(ray.direction.y) < 1e-20);
    let level = -ray.origin.y * per_rise + half_height * abs(per_rise) * vec2(-1.0, 1.0);
    let closest = -dot(ray.origin.xz, ray.direction.xz) / max(dot(ray.direction.xz, ray.direction.xz), 1e-30);
    let from_axis = length(ray.origin.xz + ray.direction.xz * min(max(closest, max(level.x, frame.near)), level.y));
    let miss = cross(ray.origin, ray.direction);
    return level.y > frame.near && from_axis < assets[asset].cylinder_radius + slack
        && dot(miss, miss) < 1.1 * assets[asset].radius * assets[asset].radius * dot(ray.direction, ray.direction);
}

fn trace_view_atlas(card: Card, ray: Ray) -> Hit {
    var hit = Hit();
    if (card.asset_level & CARD_BOUNDED) == 0u || meets_bounds(card_asset(card), ray) {
        hit = trace_view(card, card.tiles.x, card.weights.x, ray);
        if card.weights.y > 0.0 {
            hit = add_hits(hit, trace_view(card, card.tiles.y, card.weights.y, ray));
        }
        if card.weights.z > 0.0 {
            hit = add_hits(hit, trace_view(card, card.tiles.z, card.weights.z, ray));
        }
    }
    return hit;
}

fn view_may_cover(card: Card, tile: u32, ray: Ray, level: u32) -> bool {
    let asset = card_asset(card);
    let on_tile = view_ray(is_slanted(card), tile_axes(tile), ray);
    // A finer level's depths differ from these, so a texel must also span what parallax makes of that.
    let slack_texels = 0.25 * length(on_tile.slope) * f32(assets[asset].tile_size);
    let coarse = min(max(level, u32(ceil(log2(clamp(slack_texels, 1.0, 1e4))))), assets[asset].last_level);
    let place = tile_place(asset, tile);
    return tile_albedo(place, on_tile.start + on_tile.slope * 0.5, coarse).a > 0.0
        || tile_albedo(place, on_tile.start + on_tile.slope * corrected_z(place, on_tile, coarse), coarse).a > 0.0;
}

fn view_atlas_may_cover(card: Card, ray: Ray, level: u32) -> bool {
    return view_may_cover(card, card.tiles.x, ray, level)
        || (card.weights.y > 0.0 && view_may_cover(card, card.tiles.y, ray, level))
        || (card.weights.z > 0.0 && view_may_cover(card, card.tiles.z, ray, level));
}
