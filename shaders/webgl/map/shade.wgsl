// What the two programs that darken the ground share. A tree's shade is an ellipse, from its foot away from the sun.

import package::webgl::uniforms::camera;
import super::fog::with_map_fog;
import super::terrain::has_terrain;
import super::uniforms::map;

fn shade_direction() -> vec2f {
    return -normalize(map.sun.xz + 1e-6);
}

// The radii across the sun's direction and along it.
fn shade_radii(crown_radius: f32, height: f32) -> vec2f {
    return 1.1 * crown_radius + vec2(0.0, 0.35 * height * length(map.sun.xz) / max(map.sun.y, 0.6));
}

// Through the middle of one tree's shade.
fn shade_transmittance() -> f32 {
    return max(1.0 - map.shade.a, 0.01);
}

fn shade_color(point: vec3f, brightness: f32) -> vec3f {
    return with_map_fog(map.shade.rgb * brightness, 1.0 / max((camera.clip_from_world * vec4(point, 1.0)).w, 1e-6));
}

// Terrain curves away from a flat shape of this size, so the shape is moved towards the eye.
fn lifted_position(point: vec3f, size: f32) -> vec4f {
    let lift = select(0.0, min(size / length(point), 0.5), has_terrain());
    return camera.clip_from_world * vec4(point * (1.0 - lift), 1.0);
}
