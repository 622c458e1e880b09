// Whether an instance is a mesh, a card or a splat. A size in pixels is the width of its bounding sphere.
//
// WebGL culls on the CPU, so `src/webgl/lists.rs` repeats the chunk rules with these constants.

import super::wind::MAX_LEAN;

// The cross-fade from card to mesh starts at the switch size, and ends at this multiple of it.
const FADE_END: f32 = 1.2;

// 0 is all impostor and 1 is all mesh. `past_switch` is the size in pixels over the switch size.
fn mesh_fade(past_switch: f32) -> f32 {
    return saturate((past_switch - 1.0) / (FADE_END - 1.0));
}

// How far wind can carry a chunk's instances out of its box.
fn chunk_margin(max_radius: f32, wind: vec2f) -> f32 {
    return 2.0 * max_radius * MAX_LEAN * length(wind);
}

// The nearest depth at which the centre of a chunk's largest instance can lie. Its size there decides between cards and splats.
fn chunk_lod_depth(center: vec3f, half_size: vec3f, max_radius: f32, forward: vec3f) -> f32 {
    return dot(center, forward) - dot(half_size, abs(forward)) + max_radius;
}
