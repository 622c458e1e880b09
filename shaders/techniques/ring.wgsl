// Horizontal views at even steps of azimuth, and then one from above. `layouts::Ring` is this file's twin on the CPU.

import package::rules::views::{Hit, Views, add_hits, scaled_hit};
import package::shared::assets::assets;
import package::shared::card::{Card, card_asset};
import package::shared::frame::Ray;
import package::shared::instance::Instance;
import package::shared::sky::PI;
import super::few_views::{silhouette_area, stack_hits, turned_to_eye};
import super::height_field::meet_view;

// The horizontal views and the top each fade in between these cosines with the direction. Half-way up, neither shows
// the whole model, so both are drawn in full.
const RING_FADE = vec2f(0.25, 0.65);

// `atan2`, with a value at the origin.
fn angle_of(y: f32, x: f32) -> f32 {
    return atan2(y, select(x, 1e-9, abs(x) < 1e-9));
}

// The two columns on either side of a direction, and the share of the second. Column 0 looks from +Z.
fn columns_around(columns: f32, direction: vec3f, nearest: bool) -> vec3f {
    let exact = (angle_of(direction.x, direction.z) / (2.0 * PI) + 1.0) * columns;
    let along = select(exact, floor(exact + 0.5), nearest);
    return vec3(vec2f((u32(along) + vec2(0u, 1u)) % u32(columns)), fract(along));
}

// The triangle between two neighbours in a row and a pole.
fn fan_views(row_start: f32, around: vec3f, pole: f32, pole_share: f32) -> Views {
    return Views(vec3u(vec3(row_start + around.xy, pole)), vec3(vec2(1.0 - around.z, around.z) * (1.0 - pole_share), pole_share));
}

fn ring_views(count: f32, direction: vec3f, nearest: bool) -> Views {
    let facing = vec2(length(direction.xz), abs(direction.y));
    let shown = smoothstep(RING_FADE.xx, RING_FADE.yy, facing);
    let top = select(shown.y / (shown.x + shown.y), f32(facing.y > facing.x), nearest);
    return fan_views(0.0, columns_around(count, direction, nearest), count, top);
}

fn horizontal_normal(count: f32, tile: f32) -> vec3f {
    return vec3(sin(2.0 * PI * tile / count), 0.0, cos(2.0 * PI * tile / count));
}

// The tile that shows most of the model from a direction.
fn largest_of_ring(asset: u32, count: f32, toward_eye: vec3f) -> f32 {
    let side = columns_around(count, toward_eye, true).x;
    let side_area = length(toward_eye.xz) * silhouette_area(asset, horizontal_normal(count, side));
    return select(side, count, abs(toward_eye.y) * assets[asset].silhouette.y > side_area);
}

// Turns that tile to the eye, wholly for an `amount` of 1.
fn pose_ring(instance: Instance, count: f32, toward_eye: vec3f, amount: f32) -> Instance {
    let tile = largest_of_ring(instance.asset, count, toward_eye);
    let normal = select(horizontal_normal(count, tile), vec3(0.0, sign(toward_eye.y), 0.0), tile == count);
    return turned_to_eye(instance, normal, toward_eye, amount);
}

fn trace_ring(card: Card, ray: Ray) -> Hit {
    let top_tile = assets[card_asset(card)].first_tile + u32(assets[card_asset(card)].parameters.x);
    let total = dot(card.weights, vec3(1.0));
    let top_weight = dot(card.weights, vec3f(card.tiles == vec3(top_tile)));
    let full = max(top_weight, total - top_weight);
    var sides = Hit();
    var top = Hit();
    for (var i = 0u; i < 3u; i++) {
        if card.weights[i] == 0.0 {
            continue;
        }
        let hit = scaled_hit(meet_view(card, card.tiles[i], ray, false), card.weights[i] / full);
        if card.tiles[i] == top_tile {
            top = hit;
        } else {
            sides = add_hits(sides, hit);
        }
    }
    return scaled_hit(stack_hits(sides, top), total);
}
