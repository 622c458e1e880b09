// What the three presenting passes share.

import super::frame::frame;

fn frame_pixel(position: vec4f) -> vec2u {
    return vec2u(position.xy - frame.target_origin);
}

// Where a pixel of the target has its centre in the frame.
fn frame_point(pixel: vec2u) -> vec2f {
    return (vec2f(pixel) + 0.5) * frame.target_scale;
}

fn target_size() -> vec2u {
    return vec2u(round(vec2f(frame.size) / frame.target_scale));
}

// A depth in the camera's own convention. `FARTHEST` gives its far value.
fn host_depth(depth: f32) -> f32 {
    let along = vec2(min(depth, 1e12), 1.0);
    let is_reversed = frame.host_depth.x * frame.host_depth.w < frame.host_depth.y * frame.host_depth.z;
    return select(select(1.0, 0.0, is_reversed), saturate(dot(frame.host_depth.xy, along) / dot(frame.host_depth.zw, along)), depth < 1e29);
}
