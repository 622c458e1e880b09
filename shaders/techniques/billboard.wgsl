// One flat picture that turns to the camera. `layouts::Facing` is this file's twin on the CPU.
//
// Its parameters are its height in pixels (0 for world units), the distance over which it fades at geometry,
// and 1 if its alpha is tested.

import package::rules::card::{billboard_basis, posed_billboard, sharpened_alpha};
import package::rules::instance::style_has;
import package::rules::views::Hit;
import package::shared::assets::assets;
import package::shared::atlas::{tile_albedo, tile_axes, tile_hit, tile_place, tile_ray};
import package::shared::card::{Card, card_asset, card_mip};
import package::shared::frame::{Ray, frame, pixel_step, pixel_width_at, toward_eye};
import package::shared::instance::Instance;
import package::shared::store::{INSTANCE_CYLINDRICAL, INSTANCE_POINTING};
import super::few_views::hit_at_depth;

@if(SHADOW) const CASTING: bool = true;
@if(!SHADOW) const CASTING: bool = false;

fn pose_billboard(instance: Instance) -> Instance {
    let asset = &assets[instance.asset];
    let marker_scale = 0.5 * (*asset).parameters.x * frame.target_scale.y * pixel_width_at(dot(instance.center, frame.forward)) / (*asset).half_size.y;
    let facing = billboard_basis(
        -normalize(pixel_step(vec2(0.0, 1.0), 1.0)), -frame.forward, normalize(toward_eye(instance.center)),
        style_has(instance.style, INSTANCE_POINTING), style_has(instance.style, INSTANCE_CYLINDRICAL),
    );
    var posed = instance;
    posed.world_from_object = posed_billboard(instance.world_from_object, facing, marker_scale);
    return posed;
}

fn trace_billboard(card: Card, ray: Ray) -> Hit {
    let asset = card_asset(card);
    let mip = card_mip(card);
    let parameters = assets[asset].parameters;
    let on_tile = tile_ray(tile_axes(card.tiles.x), ray);
    let uv = on_tile.start + on_tile.slope * 0.5;
    let place = tile_place(asset, card.tiles.x);
    var albedo = tile_albedo(place, uv, mip);
    if parameters.z != 0.0 && mip == 0u {
        // The other mips hold the share of texels that passed the test.
        albedo.a = sharpened_alpha(albedo.a, card.texel_width / pixel_width_at(card.depth));
    }
    albedo.a *= card.weights.x;
    // A marker has no size in the world, so it casts no shadow.
    if albedo.a == 0.0 || (CASTING && parameters.x > 0.0) {
        return Hit();
    }
    // The card that faces the sun crosses the one that faces the eye. It is set back, or it would shade half of it.
    let set_back = select(0.0, assets[asset].cylinder_radius / length(ray.direction), CASTING);
    return hit_at_depth(tile_hit(place, on_tile, uv, mip, albedo), on_tile.depth.x + 0.5 * on_tile.depth.y + set_back);
}

// `gap` is the distance from the card to the geometry behind it, in object space.
fn billboard_fade(asset: u32, gap: f32) -> f32 {
    let distance = assets[asset].parameters.y;
    return select(1.0, smoothstep(0.0, 1.0, gap / max(distance, 1e-30)), distance > 0.0);
}
