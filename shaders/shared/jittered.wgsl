// Which pixels the raster pass's jitter can change. All others are exact in every frame, and are never smoothed.

import super::frame::{depth_from_buffer, frame, MESHES_ALWAYS};
import super::raster::{raster_buffer_depth, raster_texel_at};

// The ground has an edge where one of two neighbours is this many times as far as the other.
const EDGE_RATIO: f32 = 1.2;

struct Surroundings {
    mesh: bool,
    edge: bool,
    // The depth of the nearest mesh or ground.
    nearest: f32,
}

// From the pixel and its four diagonal neighbours.
@if(!MULTISAMPLED) fn surroundings_of(pixel: vec2u) -> Surroundings {
    var mark = raster_texel_at(pixel).x;
    var range = vec2(raster_buffer_depth(pixel, 0u));
    let corners = vec4(max(pixel, vec2(1u)) - 1u, min(pixel + 1u, frame.size - 1u));
    for (var i = 0u; i < 4u; i++) {
        let other = select(corners.xy, corners.zw, vec2(i % 2u == 1u, i >= 2u));
        let value = raster_buffer_depth(other, 0u);
        range = vec2(min(range.x, value), max(range.y, value));
        mark |= raster_texel_at(other).x;
    }
    let nearest = depth_from_buffer(range.y);
    return Surroundings(mark != 0u, depth_from_buffer(range.x) > EDGE_RATIO * nearest, nearest);
}

// Whether a frame's later samples must resolve the pixel again. Where even the smallest instance is a mesh, a whole
// one can come and go between two samples.
fn needs_more_samples(around: Surroundings) -> bool {
    return around.mesh || around.edge || frame.meshes == MESHES_ALWAYS;
}

@if(!MULTISAMPLED && !SHADOW) fn is_settled(pixel: vec2u) -> bool {
    return frame.sample > 1u && !needs_more_samples(surroundings_of(pixel));
}
@if(MULTISAMPLED || SHADOW) fn is_settled(pixel: vec2u) -> bool {
    return false;
}
