// Upright cards that cross at the model's axis, with a picture on each side of each, and a horizontal one for the top.
// As it shrinks, the card that faces the eye best turns to it and the others fade, which leaves one billboard.
//
// Its tiles are those of a ring. Its parameters are the number of upright cards, 1 if the top card shows up close,
// and that card's height.

import package::rules::views::{Hit, scaled_hit};
import package::shared::assets::assets;
import package::shared::atlas::{tile_albedo, tile_axes, tile_hit, tile_place, tile_ray};
import package::shared::card::{Card, card_asset, card_mip};
import package::shared::frame::{Ray, frame, pixel_width_at};
import package::shared::instance::Instance;
import super::few_views::{hit_at_depth, stack_hits};
import super::ring::{horizontal_normal, pose_ring};

// It is all billboard under the first of these sizes in pixels, and all cards over the second.
const BILLBOARD_PIXELS = vec2f(24.0, 48.0);
// A card fades out between these cosines as it turns edge-on, where it would show as a streak.
const EDGE_ON = vec2f(0.05, 0.3);

fn billboard_share(radius: f32, depth: f32) -> f32 {
    return 1.0 - smoothstep(BILLBOARD_PIXELS.x, BILLBOARD_PIXELS.y, 2.0 * radius / pixel_width_at(depth));
}

fn pose_crossed_cards(instance: Instance, toward_eye: vec3f, single: bool) -> Instance {
    let share = billboard_share(instance.radius, dot(instance.center, frame.forward));
    return pose_ring(instance, 2.0 * assets[instance.asset].parameters.x, toward_eye, select(share, 1.0, single));
}

fn trace_crossed_cards(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    let mip = card_mip(card);
    let parameters = assets[asset].parameters;
    let cards = min(u32(parameters.x), 3u);
    let speed = length(ray.direction);
    let share = billboard_share(assets[asset].radius / speed, card.depth);
    var seen = Hit();
    for (var i = 0u; i <= cards; i++) {
        let top = i == cards;
        let facing = -dot(select(horizontal_normal(2.0 * parameters.x, f32(i)), vec3(0.0, 1.0, 0.0), top), ray.direction) / speed;
        let tile = assets[asset].first_tile + i + select(0u, cards, top || facing < 0.0);
        let near = select(1.0, parameters.y, top) * smoothstep(EDGE_ON.x, EDGE_ON.y, abs(facing));
        let weight = mix(near, f32(tile == card.tiles.x), share);
        if weight == 0.0 {
            continue;
        }
        let on_tile = tile_ray(tile_axes(tile), ray);
        let z = 0.5 - select(0.0, 0.5 * parameters.z / assets[asset].tight_radius, top) * (1.0 - share);
        let uv = on_tile.start + on_tile.slope * z;
        let depth = on_tile.depth.x + on_tile.depth.y * z;
        let place = tile_place(asset, tile);
        let albedo = tile_albedo(place, uv, mip) * vec4(1.0, 1.0, 1.0, weight);
        if albedo.a == 0.0 || depth < frame.near {
            continue;
        }
        seen = stack_hits(seen, hit_at_depth(tile_hit(place, on_tile, uv, mip, albedo), depth));
    }
    return scaled_hit(seen, card.weights.x);
}
