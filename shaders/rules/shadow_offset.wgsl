// How far towards the light a point looks up its shadow. Every offset scales with the instance's radius.

// For Birnam's own cascades, which model a crown's shadow on itself. A card's depth is a mean, inside the crown, where there is
// less sun than its leaves get on average. `tests/gpu/shadows.rs` holds the result to the mesh's brightness.
const CASCADE_OFFSET: f32 = 0.035;
// For a host's shadow map, where baked occlusion stands in for an instance's shadow on itself. A solid only has to clear
// its impostor's depth error, and foliage most of its crown.
const SOLID_OFFSET: f32 = 0.08;
const FOLIAGE_OFFSET: f32 = 0.4;

fn cascade_shadow_offset(radius: f32) -> f32 {
    return CASCADE_OFFSET * radius;
}

// `sway` is the asset's: 0 for a rock and 1 for a tree.
fn host_shadow_offset(radius: f32, sway: f32) -> f32 {
    return mix(SOLID_OFFSET, FOLIAGE_OFFSET, sway) * radius;
}

// How far a card is set back in a host's shadow map, whose texels are `texel` wide. three.js avoids acne by casting from back
// faces, which a card does not have. `offset` is `host_shadow_offset`.
fn caster_slope_bias(mean_normal: vec3f, light: vec3f, texel: f32, offset: f32) -> f32 {
    let slope = length(cross(mean_normal, light)) / max(dot(mean_normal, light), 0.1);
    return min(slope * max(2.0 * texel, offset), 4.0 * offset) * smoothstep(0.7, 0.95, length(mean_normal));
}
