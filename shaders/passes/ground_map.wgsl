// Works out, when the terrain, the sun or the forest changes, what shading needs to know of the ground.

import package::shared::canopy::canopy_at;
import package::shared::frame::frame;
import package::shared::heights::ground_height;

@group(0) @binding(17) var ground_map_out: texture_storage_2d<rgba16float, write>;

const SHADOW_STEPS: u32 = 48;

@compute @workgroup_size(8, 8)
fn map_ground(@builtin(global_invocation_id) id: vec3u) {
    let side = textureDimensions(ground_map_out).x;
    if any(id.xy >= vec2(side)) {
        return;
    }
    let steps = frame.ground_size / f32(side - 1u);
    let spacing = max(steps.x, steps.y);
    let along = vec2f(id.xy) / f32(side - 1u);
    let at = (along - 0.5) * frame.ground_size;
    let normal = normalize(vec3(
        (ground_height(at - vec2(steps.x, 0.0)) - ground_height(at + vec2(steps.x, 0.0))) / steps.x,
        2.0,
        (ground_height(at - vec2(0.0, steps.y)) - ground_height(at + vec2(0.0, steps.y))) / steps.y,
    ));

    // Looks towards the sun in growing steps for the hill whose shadow reaches highest here.
    let level = max(length(frame.sun_direction.xz), 1e-3);
    var shadow_height = ground_height(at) - 50.0;
    var distance = 1.5 * spacing;
    for (var i = 0u; i < SHADOW_STEPS; i++) {
        let hill = ground_height(at + frame.sun_direction.xz * (distance / level));
        shadow_height = max(shadow_height, hill - distance * frame.sun_direction.y / level - 2.0);
        distance += max(spacing, 0.12 * distance);
    }

    textureStore(ground_map_out, id.xy, vec4(normal.xz, shadow_height, canopy_at(id.xy)));
}
