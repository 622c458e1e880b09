// One flat picture that turns to the camera. `layouts::Facing` is this file's twin on the CPU.
//
// Its parameters are its height in pixels (0 for world units), the distance over which it fades at geometry,
// and 1 if its alpha is tested.

import package::shared::assets::assets;
import package::shared::atlas::{Hit, tile_albedo, tile_axes, tile_hit, tile_place, tile_ray};
import package::shared::card::{Card, card_asset, card_level};
import package::shared::frame::{frame, Ray, pixel_step, pixel_width_at, toward_eye};
import package::shared::instance::{Instance, style_has};
import package::shared::store::{INSTANCE_CYLINDRICAL, INSTANCE_POINTING};
import super::few_views::hit_at_depth;

@if(SHADOW) const CASTING: bool = true;
@if(!SHADOW) const CASTING: bool = false;

// Its right, up and back, from the camera's up and back and the unit direction to the eye.
fn billboard_basis(camera_up: vec3f, camera_back: vec3f, to_eye: vec3f, pointing: bool, cylindrical: bool) -> mat3x3f {
    let back = select(camera_back, to_eye, pointing);
    let up = select(camera_up, vec3(0.0, 1.0, 0.0), cylindrical);
    var right = cross(up, back);
    if dot(right, right) < 1e-8 {
        // Seen along its own up. The camera's right is then across it, unless the camera looks elsewhere and is rolled.
        let camera_right = cross(camera_up, camera_back);
        right = camera_right - up * dot(up, camera_right);
        right = select(right, vec3(1.0, 0.0, 0.0), dot(right, right) < 1e-8);
    }
    right = normalize(right);
    if cylindrical {
        return mat3x3(right, up, cross(right, up));
    }
    return mat3x3(right, cross(back, right), back);
}

// Keeps the instance's centre, scale and mirroring, and drops its rotation.
fn pose_billboard(instance: Instance) -> Instance {
    let own = instance.world_from_object;
    var scale = vec3(length(own[0]), length(own[1]), length(own[2]));
    let pixels = assets[instance.asset].parameters.x;
    if pixels > 0.0 {
        scale = vec3(0.5 * pixels * pixel_width_at(dot(instance.center, frame.forward)) / assets[instance.asset].half_size.y);
    }
    let basis = billboard_basis(
        -normalize(pixel_step(vec2(0.0, 1.0), 1.0)), -frame.forward, normalize(toward_eye(instance.center)),
        style_has(instance.style, INSTANCE_POINTING), style_has(instance.style, INSTANCE_CYLINDRICAL),
    );
    var posed = instance;
    posed.world_from_object = mat3x3(basis[0] * (scale.x * sign(determinant(own))), basis[1] * scale.y, basis[2] * scale.z);
    return posed;
}

fn trace_billboard(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    let level = card_level(card);
    let parameters = assets[asset].parameters;
    let on_tile = tile_ray(tile_axes(card.tiles.x), ray);
    let uv = on_tile.start + on_tile.slope * 0.5;
    let place = tile_place(asset, card.tiles.x);
    var albedo = tile_albedo(place, uv, level);
    if parameters.z != 0.0 && level == 0u {
        // Magnified, the edge is kept one pixel wide. Smaller levels hold the share that passed the test.
        albedo.a = saturate((albedo.a - 0.5) * max(card.texel_width / pixel_width_at(card.depth), 1.0) + 0.5);
    }
    albedo.a *= card.weights.x;
    // A marker has no size in the world, so it casts no shadow.
    if albedo.a == 0.0 || (CASTING && parameters.x > 0.0) {
        return Hit();
    }
    // The card that faces the sun crosses the one that faces the eye. It is set back, or it would shade half of it.
    let set_back = select(0.0, assets[asset].cylinder_radius / length(ray.direction), CASTING);
    return hit_at_depth(tile_hit(place, on_tile, uv, level, albedo), on_tile.depth.x + 0.5 * on_tile.depth.y + set_back);
}

// `gap` is the distance from the card to the geometry behind it, in object space.
fn billboard_fade(asset: u32, gap: f32) -> f32 {
    let distance = assets[asset].parameters.y;
    return select(1.0, smoothstep(0.0, 1.0, gap / max(distance, 1e-30)), distance > 0.0);
}
