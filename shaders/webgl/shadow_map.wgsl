// Copies a kept shadow map into the host's, as one triangle over its viewport. `src/webgl/shadows.rs` keeps the map.

import super::fragment::{found_point, smooth_point};
import super::uniforms::camera;
import super::vertex::vertex_normal;

struct Kept {
    // In the viewport's pixels from its top left corner, to the world at a depth between the clip planes.
    world_from_pixel: mat4x4f,
    // The texel at that corner. The map wraps round.
    origin: vec2f,
    // A stored value s lies x s + y metres beyond that depth.
    metres: vec2f,
}

@group(0) @binding(14) var<uniform> kept: Kept;
@group(0) @binding(15) var kept_map: texture_2d<f32>;

var<private> in_corner: vec3f;
var<private> smooth_texel: vec2f;

fn place_vertex(instance_index: u32, vertex_index: u32) -> bool {
    let pixel = in_corner.xy * camera.size;
    smooth_point = kept.world_from_pixel * vec4(pixel, 0.0, 1.0);
    smooth_texel = kept.origin + pixel;
    vertex_normal = -camera.forward;
    return true;
}

fn find_surface(pixel: vec2f, anticlockwise: bool) {
    let size = vec2i(textureDimensions(kept_map));
    let unwrapped = vec2i(smooth_texel);
    let texel = unwrapped - size * vec2i(unwrapped >= size);
    let stored = textureLoad(kept_map, vec2(texel.x, size.y - 1 - texel.y), 0).x;
    found_point = smooth_point.xyz + camera.sight * (stored * kept.metres.x + kept.metres.y);
}
