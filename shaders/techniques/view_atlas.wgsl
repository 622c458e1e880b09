// Ray to surface for every layout of views: each view is met on its own plane, corrected by its
// stored depth, and the results are blended.

import package::shared::assets::{assets, capture_axes};
import package::shared::atlas::{
    Hit, TilePlace, TileRay, add_hits, scaled_hit, tile_albedo, tile_hit, tile_normal_depth, tile_place, tile_ray,
};
import package::shared::card::{Card, Views, card_asset, card_level, view_axes, CARD_BOUNDED, CARD_CORRECTED, CARD_SOLID};
import package::shared::frame::{frame, Ray};

// A view has its full say in a solid's hull from the reciprocal of this weight on.
const HULL_WEIGHT: f32 = 10.0;
// Added to a view's coverage, so that where none has any, the colour and the depth beyond their outlines are used.
const TRACE: f32 = 1e-6;

fn heaviest_first(views: Views) -> Views {
    var sorted = views;
    if sorted.weights.y > sorted.weights.x {
        sorted = Views(sorted.tiles.yxz, sorted.weights.yxz);
    }
    if sorted.weights.z > sorted.weights.y {
        sorted = Views(sorted.tiles.xzy, sorted.weights.xzy);
    }
    if sorted.weights.y > sorted.weights.x {
        sorted = Views(sorted.tiles.yxz, sorted.weights.yxz);
    }
    return sorted;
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

// Parallax can carry a view off a solid near its outline, and the view's weight would then be see-through. But what
// every view covers on its own plane, uncorrected, lies inside the solid. This is how far one view denies that.
fn hull_denial(weight: f32, uncorrected_coverage: f32) -> f32 {
    return min(HULL_WEIGHT * weight, 1.0) * (1.0 - uncorrected_coverage);
}

// One view alone says nothing of a hull.
fn hull_coverage(heaviest: f32, denial: f32) -> f32 {
    return saturate(1.0 - denial) * min(HULL_WEIGHT * (1.0 - heaviest), 1.0);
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

// `card_trace.wgsl` finds the same more quickly, for a card that has been listed.
fn trace_view_atlas(card: Card, ray: Ray) -> Hit {
    if (card.asset_level & CARD_BOUNDED) != 0u && !meets_bounds(card_asset(card), ray) {
        return Hit();
    }
    let level = card_level(card);
    let solid = (card.asset_level & CARD_SOLID) != 0u;
    var hit = Hit();
    var denial = f32(!solid);
    for (var i = 0u; i < 3u; i++) {
        if card.weights[i] > 0.0 {
            let place = tile_place(card_asset(card), card.tiles[i]);
            let on_tile = tile_ray(view_axes(card, card.tiles[i]), ray);
            var z = 0.5;
            if (card.asset_level & CARD_CORRECTED) != 0u {
                z = corrected_z(place, on_tile, level);
            }
            if solid {
                denial += hull_denial(card.weights[i], tile_albedo(place, on_tile.start + on_tile.slope * 0.5, level).a);
            }
            let uv = on_tile.start + on_tile.slope * z;
            let albedo = tile_albedo(place, uv, level);
            if albedo.a > 0.0 || solid {
                hit = add_hits(hit, tile_hit(place, on_tile, uv, level, vec4(albedo.rgb, (albedo.a + TRACE) * card.weights[i])));
            }
        }
    }
    return scaled_hit(hit, max(hull_coverage(card.weights.x, denial) / max(hit.albedo.a, 1e-20), 1.0));
}

fn view_may_cover(card: Card, tile: u32, ray: Ray, level: u32) -> bool {
    let asset = card_asset(card);
    let on_tile = tile_ray(view_axes(card, tile), ray);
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
