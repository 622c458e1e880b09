// The terrain's height, exactly as `scene::Terrain::height` gives it.

import super::frame::on_ground;

@group(0) @binding(15) var ground_heights: texture_2d<f32>;

// `at` is in ground space, which is measured from the ground's centre.
fn ground_height(at: vec2f) -> f32 {
    let last = vec2f(textureDimensions(ground_heights) - 1u);
    let grid = on_ground(at).xy * last;
    let corner = min(floor(grid), last - 1.0);
    let texel = vec2i(corner);
    let north = vec2(textureLoad(ground_heights, texel, 0).r, textureLoad(ground_heights, texel + vec2(1, 0), 0).r);
    let south = vec2(textureLoad(ground_heights, texel + vec2(0, 1), 0).r, textureLoad(ground_heights, texel + 1, 0).r);
    let column = mix(north, south, grid.y - corner.y);
    return mix(column.x, column.y, grid.x - corner.x);
}
