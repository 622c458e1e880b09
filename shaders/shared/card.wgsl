// A card: one instance, made ready for pixels to trace. It is a window on the screen, not a quad in the world.

import package::rules::card::{meets_bounds, slant_axis, surface_in_world};
import package::rules::instance::tinted;
import package::rules::shadow_offset::cascade_shadow_offset;
import package::rules::views::Hit;
import super::assets::assets;
import super::atlas::{hit_surface, tile_axes};
import super::frame::{Ray, frame};
import super::surface::Surface;

// The booleans of `CardReading`.
const CARD_SLANTED: u32 = 0x1000000;
const CARD_CORRECTED: u32 = 0x2000000;
const CARD_BOUNDED: u32 = 0x4000000;
const CARD_SOLID: u32 = 0x8000000;

struct Card {
    // The three rows of the map from world space to object space.
    object_from_world: mat3x4f,
    tiles: vec3u,
    // The asset, then the mip in the third byte, and its flags.
    asset_mip: u32,
    // The views' weights. They add up to less than one where a tiny instance was enlarged.
    weights: vec3f,
    style: u32,
    slot: u32,
    mesh_share: f32,
    // The width of a texel of its mip, in metres.
    texel_width: f32,
    // The depth of its centre.
    depth: f32,
    // In object space: the direction to the eye, less the mean direction from which its views were captured.
    view_error: vec3f,
    // The instance's radius.
    radius: f32,
}

fn card_asset(card: Card) -> u32 {
    return card.asset_mip & 0xffffu;
}

fn card_mip(card: Card) -> u32 {
    return (card.asset_mip >> 16u) & 0xffu;
}

fn is_slanted(card: Card) -> bool {
    return (card.asset_mip & CARD_SLANTED) != 0u;
}

// A depth along it is the same depth along the world ray.
fn object_ray(card: Card, ray: Ray) -> Ray {
    return Ray(vec4(ray.origin, 1.0) * card.object_from_world, vec4(ray.direction, 0.0) * card.object_from_world);
}

// The map from object space to one of its tiles, with the correction for slant.
fn view_axes(card: Card, tile: u32) -> mat3x4f {
    var axes = tile_axes(tile);
    if is_slanted(card) {
        let sight = select(vec4(frame.forward, 0.0), vec4(0.0, 0.0, 0.0, 1.0), frame.perspective != 0u);
        let across = vec4(slant_axis(normalize(axes[2].xyz), normalize(sight * card.object_from_world)), 0.0);
        let pull = across * axes;
        axes -= mat3x4(across * pull.x, across * pull.y, across * pull.z);
    }
    return axes;
}

// Whether an object-space ray passes through the card's asset.
fn card_meets_bounds(card: Card, ray: Ray) -> bool {
    let asset = &assets[card_asset(card)];
    return meets_bounds(ray.origin, ray.direction, frame.near, (*asset).radius, (*asset).half_size.y, (*asset).cylinder_radius);
}

// In world space, and tinted.
fn card_surface(card: Card, hit: Hit) -> Surface {
    let rows = mat3x3(card.object_from_world[0].xyz, card.object_from_world[1].xyz, card.object_from_world[2].xyz);
    return tinted(surface_in_world(hit_surface(card_asset(card), hit), card.view_error, rows), card.style, card.slot);
}

// Where a hit looks up its shadow.
fn lit_position(card: Card, position: vec3f) -> vec3f {
    return position + frame.sun_direction * cascade_shadow_offset(card.radius);
}
