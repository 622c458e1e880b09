// Turns an instance into a card: its views, its mip and its rectangle on the screen.

import package::rules::card::{card_reading, eye_is_inside, texel_density};
import package::rules::instance::inverse_rows;
import package::techniques::technique::{technique_pose, technique_view_error, technique_views, uses_technique, VIEW_ATLASES};
import super::assets::{assets, capture_axes, tiles};
import super::atlas::tile_place;
import super::card::{Card, card_asset, view_axes, CARD_BOUNDED, CARD_CORRECTED, CARD_SLANTED, CARD_SOLID};
import super::frame::{clip_row, frame, pixel_from_ndc, pixel_width_at, toward_eye};
import super::instance::{Instance, instance_reach};
import super::screen_view::{ScreenView, screen_view, VIEW_ABSENT};

struct PlacedCard {
    card: Card,
    // Left, top, right and bottom, in pixels. It may leave the screen.
    rect: vec4f,
    // How near it comes, along the line from the eye to its centre.
    nearest: f32,
}

// Bounds the instance on the screen, as if it were `growth` times its size.
fn screen_rect(instance: Instance, growth: f32, margin: f32) -> vec4f {
    let clip = frame.clip_from_world * vec4(instance.center, 1.0);
    let along_w = clip_row(3u).xyz;
    let nearest_w = clip.w - growth * instance_reach(instance, along_w);
    if nearest_w <= 0.05 * abs(clip.w) {
        return vec4(vec2(0.0), vec2f(frame.size));
    }
    // Its reach from the two planes that meet in the line from the eye to its centre.
    let ndc = clip.xy / clip.w;
    let reach = vec2(
        instance_reach(instance, clip_row(0u).xyz - along_w * ndc.x),
        instance_reach(instance, clip_row(1u).xyz - along_w * ndc.y),
    );
    let half_size = reach * vec2f(frame.size) * (0.5 * growth / nearest_w) + margin;
    let center = pixel_from_ndc(ndc);
    return vec4(center - half_size, center + half_size);
}

// The pixels whose centres lie in the rectangle: the first, and one past the last.
fn covered_pixels(rect: vec4f) -> vec4u {
    return vec4u(clamp(round(rect), vec4(0.0), vec4f(frame.size.xyxy)));
}

// `single` keeps only the nearest view. `cell` is the width of the squares that will sample it, in pixels.
fn place_card(stored: Instance, mesh_share: f32, single: bool, cell: f32) -> PlacedCard {
    let instance = technique_pose(stored, single);
    let rows = inverse_rows(instance.world_from_object);
    let world_eye = normalize(toward_eye(instance.center));
    let object_eye = world_eye * rows;
    var views = technique_views(instance.asset, normalize(object_eye), single);
    views.tiles += assets[instance.asset].first_tile;

    let depth = dot(instance.center, frame.forward);
    let pixel_width = pixel_width_at(depth) * cell;
    let texels_per_metre = texel_density(rows, object_eye, dot(views.weights, vec3(
        tiles[views.tiles.x].texels_per_unit, tiles[views.tiles.y].texels_per_unit, tiles[views.tiles.z].texels_per_unit,
    )));
    let direction = normalize(object_eye);
    let asset = &assets[instance.asset];
    let reading = card_reading(
        views.weights, dot(abs(direction * capture_axes(views.tiles)), views.weights), pixel_width * texels_per_metre,
        frame.perspective != 0u && eye_is_inside(instance.center, instance.radius),
        !single && uses_technique(instance.asset, VIEW_ATLASES),
        (*asset).flags, f32((*asset).tile_size), vec2f(vec2((*asset).first_mip, (*asset).last_mip)), (*asset).sway,
    );
    let mip = u32(reading.mip);
    let growth = reading.growth;
    let texel_width = f32(1u << mip) * growth / texels_per_metre;
    let flags = dot(
        vec4u(vec4(reading.slanted, reading.corrected, reading.bounded, reading.solid)),
        vec4(CARD_SLANTED, CARD_CORRECTED, CARD_BOUNDED, CARD_SOLID),
    );
    views.weights = reading.weights * (growth * growth);

    let shrunk = rows * (1.0 / growth);
    let eye = -instance.center * shrunk;
    let card = Card(
        mat3x4(vec4(shrunk[0], eye.x), vec4(shrunk[1], eye.y), vec4(shrunk[2], eye.z)),
        views.tiles, instance.asset | (mip << 16u) | flags, reading.weights,
        instance.style, instance.slot, mesh_share, texel_width, depth,
        technique_view_error(instance.asset, views, direction), instance.radius,
    );
    let nearest = -dot(instance.center, world_eye) - instance_reach(instance, world_eye);
    return PlacedCard(card, screen_rect(instance, growth, 0.75 * cell * texel_width / pixel_width), nearest);
}

// One of its views, heaviest first.
fn place_view(card: Card, index: u32) -> ScreenView {
    if !uses_technique(card_asset(card), VIEW_ATLASES) {
        return ScreenView(mat3x4f(), 0u, 0u, VIEW_ABSENT, 0u);
    }
    let tile = card.tiles[index];
    let followed = vec3(card.weights.yz, 0.0)[index] > 0.0;
    return screen_view(card, view_axes(card, tile), tile_place(card_asset(card), tile), card.weights[index], followed);
}
