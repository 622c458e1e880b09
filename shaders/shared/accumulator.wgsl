// What a pixel gathers from the surfaces that it sees, for each kind of output. It is linear:
// the passes only scale it and add it up.

import super::lighting::{Light, shade_in};
import super::surface::Surface;

// Lit colour, and 1 for a selected instance. Splats keep the first ACCUMULATOR_WORDS components.
@if(COLOR) alias Accumulator = vec4f;
@if(COLOR) const ACCUMULATOR_WORDS: u32 = 3;
@if(COLOR) fn surface_value(surface: Surface, position: vec3f, light: Light, selected: f32) -> Accumulator {
    return vec4(shade_in(surface, position, light), selected);
}

// The depth, its square and its uncertainty, from which a shadow's mean and spread follow. No surface is needed.
@if(SHADOW) alias Accumulator = vec4f;
@if(SHADOW) const ACCUMULATOR_WORDS: u32 = 0;

// The unlit surface.
@if(SURFACE) alias Accumulator = mat4x4f;
@if(SURFACE) const ACCUMULATOR_WORDS: u32 = 12;
// Light passes through no metal, so the two share a word: metalness above a half, and translucency below.
@if(SURFACE) fn surface_value(surface: Surface, position: vec3f, light: Light, selected: f32) -> Accumulator {
    return mat4x4(
        vec4(surface.albedo, surface.roughness),
        vec4(surface.normal * 0.5 + 0.5, 0.5 + 0.5 * mix(-surface.translucency, 1.0, surface.metallic)),
        vec4(surface.emission, surface.occlusion),
        vec4(selected, 0.0, 0.0, 0.0),
    );
}

@if(!SURFACE) fn accumulator_row(value: Accumulator, row: u32) -> vec4f {
    return value;
}
@if(SURFACE) fn accumulator_row(value: Accumulator, row: u32) -> vec4f {
    var rows = value;
    return rows[row];
}
