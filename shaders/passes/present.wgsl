// Composites the near field, the far-field cache and the sky, and writes the colour in a target's conventions.

import package::rules::gbuffer::decode_shadow_offset;
import package::shared::display::{Composite, composite_over, outline_at, presented, store_frame_bytes};
import package::shared::dither::DITHER_PHASES;
import package::shared::full_screen::full_screen_corner;
import package::shared::near_field::{near_color_at, near_depth_at};
import package::shared::presenting::{frame_pixel, frame_point, host_depth, target_size};
import package::shared::upscale::{is_upscaled, upscaled_color, upscaled_depth};

// The premultiplied mean of the plain pipeline's dithered frames.
@group(0) @binding(38) var accumulated: texture_2d<f32>;

// Fainter pixels write no depth to a target, so that a host's later draws show through them.
const SOLID_COVERAGE: f32 = 0.5;

@vertex
fn present_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return full_screen_corner(index);
}

fn composite_at(pixel: vec2u, needs_depth: bool) -> Composite {
    let point = frame_point(pixel);
    var near = near_depth_at(vec2u(point));
    var near_color = near_color_at(vec2u(point));
    if is_upscaled() {
        near = upscaled_depth(point).seen;
        near_color = upscaled_color(point);
    }
    return composite_over(point, near, near_color, needs_depth);
}

@fragment
fn color_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = frame_pixel(position);
    return presented(composite_at(pixel, false).color, outline_at(pixel).x);
}

// For a target that takes copies, which needs no rasteriser at all.
@compute @workgroup_size(16, 16)
fn pack_pixels(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < target_size()) {
        store_frame_bytes(id.xy, composite_at(id.xy, false).color);
    }
}

struct ColorDepth {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn color_depth_fragment(@builtin(position) position: vec4f) -> ColorDepth {
    let pixel = frame_pixel(position);
    let composite = composite_at(pixel, true);
    let outline = outline_at(pixel);
    let color = presented(composite.color, outline.x);
    if color.a == 0.0 {
        discard;
    }
    return ColorDepth(color, host_depth(select(composite.order.depth, outline.y, outline.x > 0.5)));
}

@fragment
fn solid_depth_fragment(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    let composite = composite_at(frame_pixel(position), true);
    if composite.coverage <= SOLID_COVERAGE {
        discard;
    }
    return host_depth(composite.order.depth);
}

struct ColorLayer {
    @location(0) color: vec4f,
    @location(1) shadow_offset: f32,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn layer_fragment(@builtin(position) position: vec4f) -> ColorLayer {
    let composite = composite_at(frame_pixel(position), true);
    return ColorLayer(presented(composite.color, 0.0), decode_shadow_offset(composite.order.shadow_offset), host_depth(composite.order.depth));
}

@fragment
fn accumulate_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return composite_at(frame_pixel(position), false).color / f32(DITHER_PHASES);
}

@fragment
fn accumulated_fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = frame_pixel(position);
    return presented(textureLoad(accumulated, pixel, 0), outline_at(pixel).x);
}
