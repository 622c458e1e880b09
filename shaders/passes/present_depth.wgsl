// Writes a host's depth from a kept shadow map. Coverage is dithered, which keeps a shadow's mean darkness.

import package::shared::dither::pixel_noise;
import package::shared::frame::{frame, FARTHEST};
import package::shared::full_screen::full_screen_corner;
import package::shared::presenting::{frame_pixel, host_depth};
import package::shared::sunlight::shadow_maps;

@vertex
fn present_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return full_screen_corner(index);
}

fn dithered_depth(pixel: vec2u) -> f32 {
    // The frame may lie between the map's texels. A dithered choice among four is bilinear on average, for one load.
    let placement = frame.cascade_offsets[0];
    let steps = vec2(pixel_noise(pixel.yx), pixel_noise(vec2(pixel.x + pixel.y, pixel.x * 3u))) < fract(placement.xy);
    let size = textureDimensions(shadow_maps);
    let unwrapped = pixel + vec2u(placement.xy) + vec2u(steps);
    let texel = textureLoad(shadow_maps, select(unwrapped, unwrapped - size, unwrapped >= size), 0, 0);
    let depth = bitcast<f32>(texel.x) - placement.z;
    return select(FARTHEST, depth, unpack2x16float(texel.y).x > pixel_noise(pixel));
}

@fragment
fn depth_fragment(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    let depth = dithered_depth(frame_pixel(position));
    if depth == FARTHEST {
        discard;
    }
    return host_depth(depth);
}

@fragment
fn layer_fragment(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    return host_depth(dithered_depth(frame_pixel(position)));
}
