// One of a card's views, as a map from a pixel straight to a texel.
//
// The way from pixel to world to object to tile is the same for all of a card's pixels, so culling multiplies it
// out once. A pixel then tries a view with nine products, a division and two reads.

import package::rules::views::{Crossing, Hit, crossing_of, hit_of, material_place, place_corner, place_page, point_at, share_on_tile};
import super::assets::{tiles, READS_EMISSION};
import super::atlas::{TilePlace, linear_pages, read_pages, srgb_pages};
import super::card::{Card, card_mip, CARD_BOUNDED, CARD_CORRECTED, CARD_SOLID};
import super::frame::frame;

// Beside the card's own flags: another view follows this one.
const VIEW_FOLLOWED: u32 = 0x80000000u;
// The card has no such views, and is traced by its technique.
const VIEW_ABSENT: u32 = 0x40000000u;

// Its space is the tile's, with x and y in texels of the card's mip, and z from -0.5, nearest, to 0.5.
struct ScreenView {
    // Each row's xyz times (x, y, 1) in pixels is the part of the ray that varies: its direction in perspective, and
    // otherwise its origin. Their w is the other part.
    rows: mat3x4f,
    // Half floats, which hold whole numbers this small exactly: the tile's corner in its page, and its side and weight.
    corner: u32,
    side_weight: u32,
    // The page, then the mip in the third byte, and the flags.
    page_mip: u32,
    // The place of its material and emission.
    material: u32,
}

struct ListedCard {
    views: array<ScreenView, 3>,
    card: Card,
}

fn screen_view(card: Card, to_tile: mat3x4f, place: TilePlace, weight: f32, followed: bool) -> ScreenView {
    let mip = card_mip(card);
    let side = f32(place.size >> mip);
    var rows = mat3x4(to_tile[0] * side, to_tile[1] * side, to_tile[2] - vec4(0.0, 0.0, 0.0, 0.5));
    for (var i = 0u; i < 3u; i++) {
        let row = card.object_from_world * rows[i].xyz + vec4(0.0, 0.0, 0.0, rows[i].w);
        let origins = row.xyz * frame.ray_origin + vec3(0.0, 0.0, row.w);
        let directions = row.xyz * frame.ray_direction;
        rows[i] = select(vec4(origins, directions.z), vec4(directions, origins.z), frame.perspective != 0u);
    }
    let at = tiles[place.tile].places[mip];
    let material_mip = max(mip, 1u);
    let flags = (card.asset_mip & (CARD_BOUNDED | CARD_CORRECTED | CARD_SOLID)) | select(0u, VIEW_FOLLOWED, followed);
    return ScreenView(
        rows, pack2x16float(place_corner(at)), pack2x16float(vec2(side, weight)),
        place_page(at) | (mip << 16u) | flags, material_place(tiles[place.tile].places[material_mip], material_mip),
    );
}

fn view_has(view: ScreenView, flag: u32) -> bool {
    return (view.page_mip & flag) != 0u;
}

fn cross_view(view: ScreenView, pixel: vec2f) -> Crossing {
    let varied = vec4(pixel, 1.0, 0.0) * view.rows;
    let fixed = vec3(view.rows[0].w, view.rows[1].w, view.rows[2].w);
    let origin = select(varied, fixed, frame.perspective != 0u);
    let direction = select(fixed, varied, frame.perspective != 0u);
    return crossing_of(origin, direction);
}

fn read_view(pages: texture_2d_array<f32>, view: ScreenView, texel: vec2f) -> vec4f {
    return read_pages(pages, unpack2x16float(view.corner), view.page_mip & 0xffffu, unpack2x16float(view.side_weight).x, texel);
}

// The second plane of the pages starts at mip 1.
fn read_view_material(pages: texture_2d_array<f32>, view: ScreenView, texel: vec2f) -> vec4f {
    let scale = select(1.0, 0.5, (view.page_mip & 0xff0000u) == 0u);
    let side = unpack2x16float(view.side_weight).x * scale;
    return read_pages(pages, place_corner(view.material), place_page(view.material), side, texel * scale);
}

fn view_weight(view: ScreenView) -> f32 {
    return unpack2x16float(view.side_weight).y;
}

// The normal and the tile depth.
fn view_shape(view: ScreenView, texel: vec2f) -> vec4f {
    return read_view(linear_pages, view, texel);
}

fn view_albedo(view: ScreenView, texel: vec2f) -> vec4f {
    let found = read_view(srgb_pages, view, texel);
    return vec4(found.rgb, found.a * share_on_tile(texel, unpack2x16float(view.side_weight).x));
}

fn view_material(view: ScreenView, texel: vec2f) -> vec4f {
    return read_view_material(linear_pages, view, texel);
}

// The texel that a pixel shows, and about how deep it lies: one step of parallax from the middle.
fn meet_screen_view(view: ScreenView, crossing: Crossing) -> vec3f {
    let point = point_at(crossing, view_shape(view, crossing.middle.xy).w);
    return vec3(select(crossing.middle.xy, point.xy, view_has(view, CARD_CORRECTED)), point.z);
}

// Completes a read of `view_albedo`. `specular` is negative when the emission plane has it.
fn view_hit(view: ScreenView, crossing: Crossing, texel: vec2f, albedo: vec4f, specular: f32) -> Hit {
    let shape = view_shape(view, texel);
    var emission = vec4(0.0, 0.0, 0.0, specular);
    if READS_EMISSION && specular < 0.0 {
        emission = read_view_material(srgb_pages, view, texel);
    }
    return hit_of(albedo, shape.xyz, view_material(view, texel), emission, sign(crossing.slope.z), point_at(crossing, shape.w).z);
}
