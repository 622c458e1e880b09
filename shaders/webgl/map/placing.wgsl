// Moves an instance onto the map's terrain, and gives it the size that its entry asks for.

import package::rules::instance::style_has;
import package::shared::store::INSTANCE_COLORED;
import package::webgl::uniforms::{camera, pixel_width};
import package::webgl::vertex::{instance_basis, instance_center, instance_origin, instance_radius, instance_style};
import super::terrain::{find_ground, ground_height, slope_brightness};
import super::uniforms::{map, MAP_ENTRIES};

fn tint_by_slope() {
    let own = (vec3(instance_style) >> vec3(0u, 8u, 16u)) & vec3(255u);
    let tint = vec3u(min(vec3f(own) * slope_brightness(), vec3(255.0)));
    instance_style = (instance_style & 0xff000000u) | tint.r | (tint.g << 8u) | (tint.b << 16u);
}

// Returns false if it is not drawn.
fn place_on_map() -> bool {
    if !find_ground(instance_origin.xz) {
        return false;
    }
    let stretch = length(instance_basis[2]) / length(instance_basis[0]);
    let number = u32(clamp(round((stretch - 1.0) / map.entry_stretch), 0.0, f32(MAP_ENTRIES - 1u)));
    // A coloured instance's style holds a colour, and not a tint.
    if number == 0u && !style_has(instance_style, INSTANCE_COLORED) {
        tint_by_slope();
    }
    instance_radius /= stretch;
    let sizing = map.entries[number];
    let growth = sizing.y * max(1.0, sizing.x * pixel_width(dot(instance_origin, camera.forward)) / (2.0 * instance_radius));
    let scale = growth * vec3(map.units_per_metre, 1.0, map.units_per_metre);
    let to_center = (instance_center - instance_origin) * scale;
    instance_origin.y = ground_height - camera.eye.y;
    instance_center = instance_origin + to_center;
    instance_basis = mat3x3(instance_basis[0] * scale, instance_basis[1] * scale, instance_basis[2] * scale / stretch);
    instance_radius *= growth;
    return growth > 0.0;
}
