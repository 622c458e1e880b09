// What a pixel gathers from the surfaces that it sees, for each kind of output. Paint is linear:
// the passes only scale it and add it up.

import super::lighting::shade_surface;
import super::surface::Surface;

// Lit colour, and 1 for a selected instance. Splats keep the first PAINT_WORDS components.
@if(COLOR) alias Paint = vec4f;
@if(COLOR) const PAINT_WORDS: u32 = 3;
@if(COLOR) fn paint_of(surface: Surface, position: vec3f, depth: f32, blur: f32, selected: bool, class_color: vec3f) -> Paint {
    return vec4(shade_surface(surface, position, class_color), f32(selected));
}

// The depth, its square and the square of its uncertainty, from which a shadow's mean and spread follow.
@if(SHADOW) alias Paint = vec4f;
@if(SHADOW) const PAINT_WORDS: u32 = 0;
@if(SHADOW) fn paint_of(surface: Surface, position: vec3f, depth: f32, blur: f32, selected: bool, class_color: vec3f) -> Paint {
    return vec4(depth, depth * depth, blur, 0.0);
}

// The unlit surface.
@if(SURFACE) alias Paint = mat4x4f;
@if(SURFACE) const PAINT_WORDS: u32 = 12;
@if(SURFACE) fn paint_of(surface: Surface, position: vec3f, depth: f32, blur: f32, selected: bool, class_color: vec3f) -> Paint {
    return mat4x4(
        vec4(surface.albedo, surface.roughness),
        vec4(surface.normal * 0.5 + 0.5, surface.metallic),
        vec4(surface.emission, surface.occlusion),
        vec4(f32(selected), 0.0, 0.0, 0.0),
    );
}

@if(!SURFACE) fn paint_row(paint: Paint, row: u32) -> vec4f {
    return paint;
}
@if(SURFACE) fn paint_row(paint: Paint, row: u32) -> vec4f {
    var rows = paint;
    return rows[row];
}
