// Draws the canopy's cover into the ground map's alpha, so that an edit need not work the hills' shadows out again.

import package::shared::canopy::canopy_at;
import package::shared::full_screen::full_screen_corner;

@vertex
fn cover_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return full_screen_corner(index);
}

@fragment
fn cover_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return vec4(canopy_at(vec2u(position.xy)));
}
