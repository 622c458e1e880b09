// Ray to surface for every layout of views: each view is met on its own plane, corrected by its
// stored depth, and the results are blended.

import package::shared::assets::{assets, capture_axes, is_coarse, ASSET_PARALLAX};
import package::shared::atlas::{Hit, TileRay, add_hits, tile_albedo, tile_hit, tile_normal_depth, view_ray};
import package::shared::card::{Card, Views, card_asset, card_level, is_slanted};
import package::shared::frame::Ray;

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

// Where the ray meets the depth that the view stores near its crossing of the middle plane.
fn corrected_uv(asset: u32, tile: u32, ray: TileRay, level: u32) -> vec2f {
    let on_plane = ray.start + ray.slope * 0.5;
    if (assets[asset].flags & ASSET_PARALLAX) == 0u {
        return on_plane;
    }
    let z = tile_normal_depth(asset, tile, on_plane, level).w;
    return on_plane + ray.slope * (sign(ray.depth.y) * (z - 0.5));
}

fn trace_one_view(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    let level = card_level(card);
    let on_tile = view_ray(is_slanted(card), card.tiles.x, ray);
    var uv = on_tile.start + on_tile.slope * 0.5;
    if !is_coarse(asset, level) {
        uv = corrected_uv(asset, card.tiles.x, on_tile, level);
    }
    let albedo = tile_albedo(asset, card.tiles.x, uv, level) * vec4(1.0, 1.0, 1.0, card.weights.x);
    if albedo.a == 0.0 {
        return Hit();
    }
    return tile_hit(asset, card.tiles.x, on_tile, uv, level, albedo);
}

fn trace_view_atlas(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    let level = card_level(card);
    // Parallax must not carry anything outside the sphere by which the instance is culled.
    let miss = cross(ray.origin, ray.direction);
    if level == 0u && is_slanted(card) && dot(miss, miss) > 1.1 * assets[asset].radius * assets[asset].radius * dot(ray.direction, ray.direction) {
        return Hit();
    }
    if card.weights.y == 0.0 && card.weights.z == 0.0 {
        return trace_one_view(card, ray);
    }
    let slanted = is_slanted(card);
    let rays = array(view_ray(slanted, card.tiles.x, ray), view_ray(slanted, card.tiles.y, ray), view_ray(slanted, card.tiles.z, ray));
    // Written out rather than looped, so that each round of three reads is in flight at once.
    let uvs = array(
        corrected_uv(asset, card.tiles.x, rays[0], level),
        corrected_uv(asset, card.tiles.y, rays[1], level),
        corrected_uv(asset, card.tiles.z, rays[2], level),
    );
    let albedos = array(
        tile_albedo(asset, card.tiles.x, uvs[0], level) * vec4(1.0, 1.0, 1.0, card.weights.x),
        tile_albedo(asset, card.tiles.y, uvs[1], level) * vec4(1.0, 1.0, 1.0, card.weights.y),
        tile_albedo(asset, card.tiles.z, uvs[2], level) * vec4(1.0, 1.0, 1.0, card.weights.z),
    );
    if albedos[0].a + albedos[1].a + albedos[2].a == 0.0 {
        return Hit();
    }
    return add_hits(
        tile_hit(asset, card.tiles.x, rays[0], uvs[0], level, albedos[0]),
        add_hits(
            tile_hit(asset, card.tiles.y, rays[1], uvs[1], level, albedos[1]),
            tile_hit(asset, card.tiles.z, rays[2], uvs[2], level, albedos[2]),
        ),
    );
}

fn view_may_cover(card: Card, tile: u32, ray: Ray, level: u32) -> bool {
    let asset = card_asset(card);
    let on_tile = view_ray(is_slanted(card), tile, ray);
    // A finer level's depths differ from these, so a texel must also span what parallax makes of that.
    let slack_texels = 0.25 * length(on_tile.slope) * f32(assets[asset].tile_size);
    let coarse = min(max(level, u32(ceil(log2(clamp(slack_texels, 1.0, 1e4))))), assets[asset].last_level);
    return tile_albedo(asset, tile, on_tile.start + on_tile.slope * 0.5, coarse).a > 0.0
        || tile_albedo(asset, tile, corrected_uv(asset, tile, on_tile, coarse), coarse).a > 0.0;
}

fn view_atlas_may_cover(card: Card, ray: Ray, level: u32) -> bool {
    return view_may_cover(card, card.tiles.x, ray, level) || view_may_cover(card, card.tiles.y, ray, level)
        || view_may_cover(card, card.tiles.z, ray, level);
}
