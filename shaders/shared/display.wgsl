// Turns a pixel of the near field into the colour that a target shows: it adds the far-field cache and the sky, tone maps,
// and draws the selection's outline.

import package::rules::instance::OUTLINE_COLOR;
import package::rules::reprojection::without_overshoot;
import super::composite::{Order, far_behind, order_of, outline_offset, selection_at};
import super::far_field::{far_color, far_cubic, far_tap, far_taps, far_texel};
import super::frame::{frame, pixel_ray, SHADE_ALBEDO};
import super::near_field::NearDepth;
import super::presenting::{frame_point, target_size};
import super::sky::backdrop;
import super::surface::srgb_from_linear;

// The frame's bytes, in rows of a multiple of 64 pixels.
@group(0) @binding(43) var<storage, read_write> frame_bytes: array<u32>;

// The target is for display: expose, tone map and draw the selection's outline.
override DISPLAY: bool = true;
// The target holds sRGB values but does not encode them itself.
override ENCODE: bool = false;
override PREMULTIPLY: bool = true;
override BLUE_FIRST: bool = false;

// Tone mapping leaves colours under this as they are.
const SHOULDER: f32 = 0.6;

struct Composite {
    // Premultiplied, with the sky.
    color: vec4f,
    // Without the sky.
    coverage: f32,
    order: Order,
}

// `point` is in the frame. Without `needs_depth`, the order has only its weights.
fn composite_over(point: vec2f, near: NearDepth, near_color: vec4f, needs_depth: bool) -> Composite {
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

fn store_frame_bytes(pixel: vec2u, premultiplied: vec4f) {
    let color = presented(premultiplied, outline_at(pixel).x);
    frame_bytes[pixel.y * ((target_size().x + 63u) & ~63u) + pixel.x] = pack4x8unorm(select(color, color.bgra, BLUE_FIRST));
}
