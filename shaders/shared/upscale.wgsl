// Reads the near field for a pixel of a target that may be larger than the frame.
//
// Colour and coverage are filtered. Depth never is: it comes from the pixel that shows most, so edges meet a host's geometry
// cleanly. The far-field cache needs nothing here, since it is resampled in any case.

import super::frame::{frame, FARTHEST};
import super::near_field::{NearDepth, clamped_pixel, near_color_at, near_depth_at};

// Under a half, the filter is sharper than a bilinear one.
const FILTER_RADIUS: f32 = 0.4;

fn is_upscaled() -> bool {
    return min(frame.target_scale.x, frame.target_scale.y) < 1.0;
}

struct NearTap {
    pixel: vec2u,
    weight: f32,
}

// One of four.
fn near_tap(point: vec2f, index: u32) -> NearTap {
    let corner = vec2(index & 1u, index >> 1u);
    let along = saturate((fract(point - 0.5) - 0.5) * (0.5 / FILTER_RADIUS) + 0.5);
    let weights = select(1.0 - along, along, corner == vec2(1u));
    return NearTap(clamped_pixel(vec2i(floor(point - 0.5)) + vec2i(corner)), weights.x * weights.y);
}

struct NearSample {
    seen: NearDepth,
    // The one that shows most.
    pixel: vec2u,
}

fn upscaled_depth(point: vec2f) -> NearSample {
    var best = NearSample(NearDepth(FARTHEST, 0.0, 0u), vec2u(point));
    var coverage = 0.0;
    var most = 0.0;
    for (var i = 0u; i < 4u; i++) {
        let tap = near_tap(point, i);
        let seen = near_depth_at(tap.pixel);
        coverage += seen.coverage * tap.weight;
        if seen.coverage * tap.weight > most {
            most = seen.coverage * tap.weight;
            best = NearSample(seen, tap.pixel);
        }
    }
    best.seen.coverage = coverage;
    return best;
}

fn upscaled_color(point: vec2f) -> vec4f {
    var color = vec4(0.0);
    for (var i = 0u; i < 4u; i++) {
        let tap = near_tap(point, i);
        color += near_color_at(tap.pixel) * tap.weight;
    }
    return color;
}
