// What the fragment stages of cards, splats and meshes share.

import package::rules::instance::{styled, tinted, OUTLINE_COLOR};
import package::shared::dither::pixel_noise;
import package::shared::surface::Surface;
import super::uniforms::{draw, is_back_to_front, COVERAGE_BLENDED, COVERAGE_DITHER, COVERAGE_SAMPLES, DRAW_OUTLINE};

// The point in world space, and its shadow offset.
var<private> smooth_point: vec4f;
// The style, the slot word, and two words of the program's own.
var<private> flat_instance: vec4u;

// What `find_surface` leaves for the lighting, in world space. The alpha is for alpha to coverage or for blending.
var<private> found_surface: Surface;
var<private> found_point: vec3f;
var<private> found_alpha: f32;

// A fragment with less alpha than this is discarded.
const MIN_ALPHA: f32 = 0.05;

// Alpha to coverage gives every layer the same samples, so two half-covered layers would still cover a half. So `noise` pushes
// each layer's coverage towards 0 or 1, without changing its mean. `calm` blends back to plain alpha to coverage, to reduce
// the noise on large cards.
fn alpha_for(coverage: f32, noise: f32, calm: f32) -> f32 {
    let threshold = mix(0.001, 0.999, fract(noise));
    if draw.coverage == COVERAGE_SAMPLES {
        let pushed = saturate((coverage - threshold) / max(2.0 * min(coverage, 1.0 - coverage), 1e-4) + 0.5);
        return mix(pushed, coverage, calm);
    }
    if is_back_to_front() {
        return select(f32(draw.coverage == COVERAGE_BLENDED), coverage, coverage < draw.cutoff);
    }
    return f32(coverage >= select(draw.cutoff, threshold, draw.coverage == COVERAGE_DITHER));
}

fn pack_halves(values: vec4f) -> vec2u {
    return vec2(pack2x16float(values.xy), pack2x16float(values.zw));
}

fn unpack_halves(words: vec2u) -> vec4f {
    return vec4(unpack2x16float(words.x), unpack2x16float(words.y));
}

// During a cross-fade, each pixel shows either the mesh or the card.
fn shows_mesh(pixel: vec2f, mesh_share: f32) -> bool {
    return mesh_share > 0.0 && pixel_noise(vec2u(pixel.yx)) < mesh_share;
}

fn keep_surface(surface: Surface) {
    found_surface = surface;
    found_surface.albedo = min(styled(surface.albedo, surface.translucency, flat_instance.x, flat_instance.y), vec3(1.0));
    if any(surface.emission != vec3(0.0)) {
        found_surface = tinted(surface, flat_instance.x, flat_instance.y);
    }
    if draw.selection == DRAW_OUTLINE {
        found_surface = Surface(vec3(0.0), surface.normal, 1.0, 1.0, 0.0, 0.0, 0.0, OUTLINE_COLOR);
    }
}
