// How much of the ground lies under stored instances and under covers.

@group(0) @binding(16) var canopy_cover: texture_2d<f32>;
@group(0) @binding(56) var derived_canopy: texture_2d<f32>;
@group(0) @binding(14) var ground_sampler: sampler;

// The ground's map has a texel on each of the canopy's, and one between each two.
fn canopy_at(map_texel: vec2u) -> f32 {
    let uv = (0.5 * vec2f(map_texel) + 0.5) / vec2f(textureDimensions(canopy_cover));
    let stored = textureSampleLevel(canopy_cover, ground_sampler, uv, 0.0).r;
    return stored + (1.0 - stored) * textureSampleLevel(derived_canopy, ground_sampler, uv, 0.0).r;
}
