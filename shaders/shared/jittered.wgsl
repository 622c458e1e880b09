// Which pixels the raster pass's jitter can change. All others are exact in every frame, and are never smoothed.

import super::frame::{depth_from_buffer, frame, MESHES_ALWAYS};
import super::raster::{is_mesh_at, raster_buffer_depth};

// The ground has an edge where one of two neighbours is this many times as far as the other.
const EDGE_RATIO: f32 = 1.2;

struct Surroundings {
    mesh: bool,
    edge: bool,
    // The depth of the nearest mesh or ground.
    nearest: f32,
}

// The depth buffer's value, negative where a mesh drew.
@if(!MULTISAMPLED) fn marked_depth(pixel: vec2u) -> f32 {
    let value = raster_buffer_depth(pixel, 0u);
    return select(value, -value, is_mesh_at(pixel));
}

// From the marked depths of a pixel and of its four diagonal neighbours.
fn surroundings_from(own: f32, corners: vec4f) -> Surroundings {
    let low = min(abs(corners.xy), abs(corners.zw));
    let high = max(abs(corners.xy), abs(corners.zw));
    let nearest = depth_from_buffer(max(abs(own), max(high.x, high.y)));
    let farthest = depth_from_buffer(min(abs(own), min(low.x, low.y)));
    return Surroundings(own < 0.0 || any(corners < vec4(0.0)), farthest > EDGE_RATIO * nearest, nearest);
}

@if(!MULTISAMPLED) fn surroundings_of(pixel: vec2u) -> Surroundings {
    let ends = vec4(max(pixel, vec2(1u)) - 1u, min(pixel + 1u, frame.size - 1u));
    return surroundings_from(marked_depth(pixel), vec4(marked_depth(ends.xy), marked_depth(ends.zy), marked_depth(ends.xw), marked_depth(ends.zw)));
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
