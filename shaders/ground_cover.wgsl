// Draws the canopy's cover into the ground map's alpha, so that an edit need not work the hills' shadows out again.

import package::shared::full_screen::full_screen_corner;

@group(0) @binding(16) var canopy_cover: texture_2d<f32>;
@group(0) @binding(14) var ground_sampler: sampler;

@vertex
fn cover_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return full_screen_corner(index);
}

// The map has a texel on each of the cover's, and one between each two.
@fragment
fn cover_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let texel = 0.5 * floor(position.xy) + 0.5;
    return textureSampleLevel(canopy_cover, ground_sampler, texel / vec2f(textureDimensions(canopy_cover)), 0.0).rrrr;
}
