// Six views on three planes. A ray meets the three views that face it, and the nearest hit shows.
//
// With depth correction, each view of a solid is a height field, which the ray marches. A hit on one of its cliffs
// is a place that the view never saw, and is left to the other two. Foliage is too ragged to march, so its views
// are corrected once, as in a view atlas, and averaged.

import package::shared::assets::{assets, ASSET_PARALLAX};
import package::shared::atlas::{Hit, TileRay, add_hits, tile_albedo, tile_hit, tile_normal_depth, tile_ray};
import package::shared::card::{Card, card_asset, card_level};
import package::shared::frame::{frame, Ray, FARTHEST};
import super::few_views::{box_span, face_against, hit_at_depth, is_porous, scaled_hit};

const HEIGHT_STEPS: u32 = 6;
const HEIGHT_HALVINGS: u32 = 4;
// A crossing is a cliff if the ray is still this far from the stored depth, as a share of the model's width.
const CLIFF = vec2f(0.02, 0.05);

// How far behind the stored depth the ray is when its tile depth is z.
fn height_gap(asset: u32, tile: u32, ray: TileRay, z: f32, level: u32) -> f32 {
    return z - tile_normal_depth(asset, tile, ray.start + ray.slope * z, level).w;
}

// The tile depth at which the ray passes behind the stored one, and how far to trust it.
fn march_heights(asset: u32, tile: u32, ray: TileRay, span: vec2f, level: u32) -> vec2f {
    let range = (span - ray.depth.x) / ray.depth.y;
    // Each is a tile depth and the gap there.
    var before = vec2(range.x, height_gap(asset, tile, ray, range.x, level));
    var after = before;
    for (var i = 1u; i <= HEIGHT_STEPS && (before.y >= 0.0 || after.y < 0.0); i++) {
        let z = mix(range.x, range.y, f32(i) / f32(HEIGHT_STEPS));
        before = after;
        after = vec2(z, height_gap(asset, tile, ray, z, level));
    }
    if before.y >= 0.0 || after.y < 0.0 {
        return vec2(0.5, 0.0);
    }
    for (var i = 0u; i < HEIGHT_HALVINGS; i++) {
        let z = 0.5 * (before.x + after.x);
        let middle = vec2(z, height_gap(asset, tile, ray, z, level));
        before = select(before, middle, middle.y < 0.0);
        after = select(middle, after, middle.y < 0.0);
    }
    let z = mix(before.x, after.x, before.y / (before.y - after.y));
    return vec2(z, 1.0 - smoothstep(CLIFF.x, CLIFF.y, after.y - before.y - (after.x - before.x)));
}

fn meet_face(card: Card, ray: Ray, axis: u32) -> Hit {
    let asset = card_asset(card);
    let level = card_level(card);
    let tile = assets[asset].first_tile + face_against(axis, ray.direction);
    let heading = abs(normalize(ray.direction));
    if heading[axis] < 1e-3 {
        return Hit();
    }
    let on_tile = tile_ray(tile, ray);
    var found = vec2(0.5, 1.0);
    if (assets[asset].flags & ASSET_PARALLAX) != 0u {
        if is_porous(asset) {
            let shares = heading * heading * heading * heading;
            found = vec2(0.5 - height_gap(asset, tile, on_tile, 0.5, level), shares[axis] / dot(shares, vec3(1.0)));
        } else {
            let span = box_span(ray, assets[asset].half_size + CLIFF.x * assets[asset].tight_radius);
            if span.x >= span.y {
                return Hit();
            }
            found = march_heights(asset, tile, on_tile, span, level);
        }
    }
    let depth = on_tile.depth.x + on_tile.depth.y * found.x;
    let uv = on_tile.start + on_tile.slope * found.x;
    let albedo = tile_albedo(asset, tile, uv, level) * vec4(1.0, 1.0, 1.0, found.y);
    if albedo.a == 0.0 || depth < frame.near {
        return Hit();
    }
    return hit_at_depth(tile_hit(asset, tile, on_tile, uv, level, albedo), depth);
}

fn trace_six_view(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    // Where views agree on the depth to within this, the one that faces the surface best is the sharpest.
    let tie = select(0.0, 0.1, (assets[asset].flags & ASSET_PARALLAX) != 0u) * assets[asset].tight_radius / length(ray.direction);
    var front = Hit();
    var front_rank = FARTHEST;
    var rest = Hit();
    for (var axis = 0u; axis < 3u; axis++) {
        let hit = meet_face(card, ray, axis);
        if hit.albedo.a == 0.0 {
            continue;
        }
        let rank = (hit.normal.w - tie * abs(hit.normal[axis])) / hit.albedo.a;
        if rank < front_rank {
            rest = add_hits(rest, front);
            front = hit;
            front_rank = rank;
        } else {
            rest = add_hits(rest, hit);
        }
    }
    // The others fill what the nearest leaves open. Coverages add, since two views meet along an edge of each.
    let filled = add_hits(front, scaled_hit(rest, saturate((1.0 - front.albedo.a) / max(rest.albedo.a, 1e-6))));
    return scaled_hit(filled, card.weights.x);
}
