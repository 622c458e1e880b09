// A card: one instance, made ready for pixels to trace. It is a window on the screen, not a quad in the world.

import super::atlas::{Hit, hit_surface, tile_axes};
import super::frame::{frame, Ray};
import super::instance::styled;
import super::surface::Surface;

// The tiles that show an asset from one direction, heaviest first. The weights add up to one.
struct Views {
    tiles: vec3u,
    weights: vec3f,
}

// Its views blend, and are seen at enough of a slant to need drawing in. See `view_axes`.
const CARD_SLANTED: u32 = 0x1000000;
// Its views are corrected by their stored depth.
const CARD_CORRECTED: u32 = 0x2000000;
// It is so close or so slanted that its views could show something outside the asset's bounds.
const CARD_BOUNDED: u32 = 0x4000000;
// It shows no foliage, and blends views that are far enough apart to miss parts of it. See `hull_denial`.
const CARD_SOLID: u32 = 0x8000000;

struct Card {
    // The three rows of the map from world space to object space.
    object_from_world: mat3x4f,
    tiles: vec3u,
    // The asset, then the atlas level in the third byte, and its flags.
    asset_level: u32,
    // The views' weights. They add up to less than one where a tiny instance was enlarged.
    weights: vec3f,
    style: u32,
    slot: u32,
    mesh_share: f32,
    // The width of a texel of its level, in metres.
    texel_width: f32,
    // The depth of its centre.
    depth: f32,
    // In object space: the direction to the eye, less the mean direction from which its views were captured.
    view_error: vec3f,
    // The instance's radius.
    radius: f32,
}

fn card_asset(card: Card) -> u32 {
    return card.asset_level & 0xffffu;
}

fn card_level(card: Card) -> u32 {
    return (card.asset_level >> 16u) & 0xffu;
}

fn is_slanted(card: Card) -> bool {
    return (card.asset_level & CARD_SLANTED) != 0u;
}

fn inverse_rows(m: mat3x3f) -> mat3x3f {
    let cofactors = mat3x3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    return cofactors * (1.0 / dot(m[0], cofactors[0]));
}

// A depth along it is the same depth along the world ray.
fn object_ray(card: Card, ray: Ray) -> Ray {
    return Ray(vec4(ray.origin, 1.0) * card.object_from_world, vec4(ray.direction, 0.0) * card.object_from_world);
}

// The map from object space to one of its tiles.
//
// A flat picture seen at a slant is narrower than the solid that it shows, since the side that has come into view is
// missing from it. Where views blend, space is drawn in towards the middle, across the line of sight, to make up for that.
fn view_axes(card: Card, tile: u32) -> mat3x4f {
    var axes = tile_axes(tile);
    if is_slanted(card) {
        let sight = select(vec4(frame.forward, 0.0), vec4(0.0, 0.0, 0.0, 1.0), frame.perspective != 0u);
        let along = normalize(sight * card.object_from_world);
        let axis = normalize(axes[2].xyz);
        let cosine = dot(axis, along);
        let across = vec4(axis - along * cosine, 0.0);
        let pull = across * axes * (1.0 / (1.0 + abs(cosine)));
        axes -= mat3x4(across * pull.x, across * pull.y, across * pull.z);
    }
    return axes;
}

// In world space, and tinted. The normal keeps its length, which says how much the true normals disagree.
fn card_surface(card: Card, hit: Hit) -> Surface {
    var surface = hit_surface(card_asset(card), hit);
    // Many leaves under one texel face the viewer on average, wherever the viewer stands.
    let scatter = saturate(1.8 * (1.0 - dot(surface.normal, surface.normal)));
    surface.normal += card.view_error * (scatter * length(surface.normal));
    // And the most open of them are those that face the light, which their mean openness leaves out.
    surface.occlusion += 0.05 * scatter * surface.occlusion * (1.0 - surface.occlusion);
    let normal = (card.object_from_world * surface.normal).xyz;
    surface.normal = normal * sqrt(dot(surface.normal, surface.normal) / max(dot(normal, normal), 1e-36));
    return tinted(surface, card.style, card.slot);
}

// Where to light a hit. Its depth is a mean, inside the crown, where there is less sun than its leaves
// get on average; so it is moved towards the sun. tests/gpu/shadows.rs holds the result to the mesh's brightness.
fn lit_position(card: Card, position: vec3f) -> vec3f {
    return position + frame.sun_direction * (0.035 * card.radius);
}

fn tinted(surface: Surface, style: u32, slot: u32) -> Surface {
    var result = surface;
    result.albedo = min(styled(surface.albedo, style, slot), vec3(1.0));
    // What is unlit emits its albedo.
    let emission = styled(surface.emission, style, slot);
    result.emission = select(emission, min(emission, vec3(1.0)), surface.specular == 0.0 && surface.metallic > 0.99);
    return result;
}
