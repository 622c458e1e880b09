// Composites the near field, the far-field cache and the sky, and writes the colour in a target's conventions.

import package::rules::gbuffer::decode_shadow_offset;
import package::rules::instance::OUTLINE_COLOR;
import package::rules::reprojection::without_overshoot;
import package::shared::composite::{Order, far_behind, order_of, outline_offset, selection_at};
import package::shared::dither::DITHER_PHASES;
import package::shared::far_field::{far_color, far_cubic, far_tap, far_taps, far_texel};
import package::shared::frame::{frame, pixel_ray, SHADE_ALBEDO};
import package::shared::full_screen::full_screen_corner;
import package::shared::near_field::{near_color_at, near_depth_at};
import package::shared::presenting::{frame_pixel, frame_point, host_depth, target_size};
import package::shared::sky::backdrop;
import package::shared::surface::srgb_from_linear;
import package::shared::upscale::{is_upscaled, upscaled_color, upscaled_depth};

// The frame's bytes, in rows of a multiple of 64 pixels.
@group(0) @binding(43) var<storage, read_write> frame_bytes: array<u32>;
// The premultiplied mean of the plain pipeline's dithered frames.
@group(0) @binding(38) var accumulated: texture_2d<f32>;

// The target is for display: expose, tone map and draw the selection's outline.
override DISPLAY: bool = true;
// The target holds sRGB values but does not encode them itself.
override ENCODE: bool = false;
override PREMULTIPLY: bool = true;
override BLUE_FIRST: bool = false;

// Tone mapping leaves colours under this as they are.
const SHOULDER: f32 = 0.6;
// Fainter pixels write no depth to a target, so that a host's later draws show through them.
const SOLID_COVERAGE: f32 = 0.5;

@vertex
fn present_vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return full_screen_corner(index);
}

struct Composite {
    // Premultiplied, with the sky.
    color: vec4f,
    // Without the sky.
    coverage: f32,
    order: Order,
}

// Without `needs_depth`, the order has only its weights.
fn composite_at(pixel: vec2u, needs_depth: bool) -> Composite {
    let point = frame_point(pixel);
    var near = near_depth_at(vec2u(point));
    var near_color = near_color_at(vec2u(point));
    if is_upscaled() {
        near = upscaled_depth(point).seen;
        near_color = upscaled_color(point);
    }
    let far = far_behind(point, near, near_color.a);
    var cached = vec4(0.0);
    if far.inverse_depth > 0.0 {
        let taps = far_taps(far);
        cached = without_overshoot(far_cubic(far_color, taps, far_tap(far_color, taps.center, 0u)));
    }
    var order = Order(1.0, 1.0 - near_color.a, 0.0, 0u, false);
    if needs_depth || (near.coverage > 0.0 && cached.a > 0.0) {
        order = order_of(near, near_color.a, far, cached.a);
    }
    var color = near_color * order.near_weight + cached * order.far_weight;
    if frame.show_sky != 0u && color.a < 0.999 {
        color += vec4(backdrop(normalize(pixel_ray(point).direction)), 1.0) * (1.0 - color.a);
    }
    return Composite(color, 1.0 - (1.0 - near.coverage) * (1.0 - cached.a), order);
}

// Bends the brightest channel towards 1, and whitens what is far too bright.
fn tone_mapped(color: vec3f) -> vec3f {
    let peak = max(max(color.r, color.g), max(color.b, SHOULDER));
    let excess = peak - SHOULDER;
    let mapped = SHOULDER + excess * (1.0 - SHOULDER) / (excess + 1.0 - SHOULDER);
    return mix(color * (mapped / peak), vec3(mapped), 1.0 - 1.0 / (1.0 + 0.15 * (peak - mapped)));
}

// How much outline a pixel gets, and the depth of the selected instance beside it.
fn outline_at(pixel: vec2u) -> vec2f {
    var best = vec2(0.0);
    if frame.outline != 0u {
        let point = frame_point(pixel);
        let far = far_texel(point);
        for (var i = 0; i < 9; i++) {
            let other = selection_at(vec2u(point), far, outline_offset(i));
            best = select(best, other, other.x > best.x);
        }
        best.x = saturate((best.x - selection_at(vec2u(point), far, vec2(0)).x) * 2.0 - 0.4);
    }
    return best;
}

fn presented(premultiplied: vec4f, outline: f32) -> vec4f {
    var color = vec4(min(premultiplied.rgb / max(premultiplied.a, 1e-6), vec3(60000.0)), premultiplied.a);
    if DISPLAY && frame.shading != SHADE_ALBEDO {
        let exposed = color.rgb * frame.exposure;
        let shown = select(saturate(exposed), tone_mapped(exposed), frame.tone_mapping != 0u);
        let alpha = mix(color.a, 1.0, outline);
        color = vec4(mix(shown, OUTLINE_COLOR, outline / max(alpha, 1e-6)), alpha);
    }
    if ENCODE {
        color = vec4(srgb_from_linear(color.rgb), color.a);
    }
    return vec4(color.rgb * select(1.0, color.a, PREMULTIPLY), color.a);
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
        let color = presented(composite_at(id.xy, false).color, outline_at(id.xy).x);
        frame_bytes[id.y * ((target_size().x + 63u) & ~63u) + id.x] = pack4x8unorm(select(color, color.bgra, BLUE_FIRST));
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
