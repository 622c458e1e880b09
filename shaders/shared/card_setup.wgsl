// Turns an instance into a card: its views, its atlas level and its rectangle on the screen.

import package::techniques::technique::{technique_pose, technique_view_error, technique_views, uses_technique, VIEW_ATLASES};
import super::assets::{assets, capture_axes, is_coarse, tiles, ASSET_BLENDS, ASSET_PARALLAX, ASSET_SPARSE};
import super::atlas::tile_place;
import super::card::{Card, card_asset, inverse_rows, view_axes, CARD_BOUNDED, CARD_CORRECTED, CARD_SLANTED, CARD_SOLID};
import super::frame::{frame, clip_row, pixel_from_ndc, pixel_width_at, toward_eye};
import super::instance::{Instance, instance_reach};
import super::screen_view::{ScreenView, screen_view, VIEW_ABSENT};

// The level is the finest whose texels are at least this many pixels wide. Any finer would sparkle.
const NARROWEST_TEXEL: f32 = 0.55;
// The cosine of 10°. A picture seen at less of a slant than that is under 1.5% too narrow.
// Dense views reach it only from under the horizon.
const SLANT: f32 = 0.985;
// The cosine of 14°. Views that are nearer than this differ by less than one of a few texels.
const COARSE_SLANT: f32 = 0.97;
// Of a view atlas, this much is taken off each view's weight: at the finest level, and at the others. The blend
// is then sharper and still continuous, and reads about half as many views. At a third, all three could vanish.
const LIGHTEST_VIEW = vec2f(0.25, 0.3);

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

    // An area across the view is this many times larger in object space.
    let area_scale = abs(determinant(rows)) / length(object_eye);
    let depth = dot(instance.center, frame.forward);
    let pixel_width = pixel_width_at(depth) * cell;
    let texels_per_metre = sqrt(area_scale) * dot(views.weights, vec3(
        tiles[views.tiles.x].texels_per_unit, tiles[views.tiles.y].texels_per_unit, tiles[views.tiles.z].texels_per_unit,
    ));
    let wanted_width = NARROWEST_TEXEL * pixel_width * texels_per_metre;
    let level = min(u32(max(ceil(log2(wanted_width)), 0.0)), assets[instance.asset].last_level);
    // Past the last level, an instance is drawn larger and fainter, so it cannot slip between pixels.
    let growth = max(wanted_width / f32(1u << level), 1.0);
    let texel_width = f32(1u << level) * growth / texels_per_metre;

    let direction = normalize(object_eye);
    let slant = dot(abs(direction * capture_axes(views.tiles)), views.weights);
    let flags = assets[instance.asset].flags;
    // From inside a tree rays run every way, and drawing them all in would smear it across the screen.
    let inside = frame.perspective != 0u && length(instance.center) < 1.3 * instance.radius;
    let slanted = !inside && (flags & ASSET_BLENDS) != 0u && ((flags & ASSET_SPARSE) != 0u || slant < SLANT);
    let coarse = is_coarse(instance.asset, level);
    // A solid's edges would be seen to hurry from one view to the next.
    let solid = slanted && assets[instance.asset].sway == 0.0;
    if !single && !solid && uses_technique(instance.asset, VIEW_ATLASES) {
        let kept = max(views.weights - select(LIGHTEST_VIEW.y, LIGHTEST_VIEW.x, level == 0u), vec3(0.0));
        views.weights = select(kept / dot(kept, vec3(1.0)), vec3(1.0, 0.0, 0.0), coarse && slant > COARSE_SLANT);
    }
    // A GPU's x / x is not always 1, so the first weight cannot tell whether it is the only one.
    let corrected = (flags & ASSET_PARALLAX) != 0u && (!coarse || views.weights.y > 0.0);
    let bounded = level == 0u && ((slanted && slant < SLANT) || inside);
    let reading = dot(vec4u(vec4(slanted, corrected, bounded, solid && corrected && !coarse)), vec4(CARD_SLANTED, CARD_CORRECTED, CARD_BOUNDED, CARD_SOLID));

    let shrunk = rows * (1.0 / growth);
    let eye = -instance.center * shrunk;
    let card = Card(
        mat3x4(vec4(shrunk[0], eye.x), vec4(shrunk[1], eye.y), vec4(shrunk[2], eye.z)),
        views.tiles, instance.asset | (level << 16u) | reading, views.weights / (growth * growth),
        instance.style, instance.slot, mesh_share, texel_width, depth,
        technique_view_error(instance.asset, views, direction), instance.radius,
    );
    let nearest = -dot(instance.center, world_eye) - instance_reach(instance, world_eye);
    return PlacedCard(card, screen_rect(instance, growth, 0.75 * cell * texel_width / pixel_width), nearest);
}

// One of its views, heaviest first.
fn place_view(card: Card, index: u32) -> ScreenView {
    if !uses_technique(card_asset(card), VIEW_ATLASES) {
        return ScreenView(mat3x4f(), 0u, 0u, VIEW_ABSENT, 0.0);
    }
    let tile = card.tiles[index];
    let followed = vec3(card.weights.yz, 0.0)[index] > 0.0;
    return screen_view(card, view_axes(card, tile), tile_place(card_asset(card), tile), card.weights[index], followed);
}
