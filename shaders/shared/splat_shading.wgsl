// Shades a splat. It is lit once, as its mean surface. Where it spans several cells, each differs from that mean
// by its own albedo, and to first order by its normal and its height, which leaves the mean as it is.

import super::frame::{frame, toward_eye, SHADE_ALBEDO, SHADE_CLASSES};
import super::lighting::{Light, gloss_of, incoming_light, outgoing_light, shown_albedo, sunlight_on, unshadowed_sunlight, SPLAT_COLOR};
import super::accumulator::{Accumulator, surface_value};
import super::sky::{clear_share, through_haze};
import super::surface::Surface;

// How far towards the sun a lone tree's shadow is looked up, and what scales the light that its occlusion leaves it.
// The second was fitted to the shadowed trees of `benches/fidelity.rs`.
const CLEAR_RADII: f32 = 1.5;
const OWN_SHADE: f32 = 0.98;
// In a wood, a splat takes no shadow from texels narrower than this many radii. Those would show its crown's own dark
// middle, and each fine cascade would lie on the forest as a disc.
const CANOPY_TEXEL: f32 = 1.3;

// Where `baked_sunlight` reaches zero.
const SUNLESS_OCCLUSION: f32 = 0.31;

// How a cell differs from the mean of its splat.
struct Variation {
    // A ratio.
    albedo: vec3f,
    // In world space.
    normal: vec3f,
    occlusion: f32,
}

fn no_variation() -> Variation {
    return Variation(vec3(1.0), vec3(0.0), 0.0);
}

@if(COLOR) struct SplatShading {
    color: vec3f,
    haze: vec3f,
    // The colour's relative change for a change of normal, and of occlusion.
    by_normal: vec3f,
    by_occlusion: f32,
}
@if(SURFACE) alias SplatShading = Surface;
@if(SHADOW) alias SplatShading = f32;

// `alone` is 1 for a tree in the open, and 0 in a closed wood.
@if(COLOR) fn shade_splat(mean: Surface, position: vec3f, radius: f32, alone: f32) -> SplatShading {
    if frame.shading == SHADE_ALBEDO {
        return SplatShading(mean.albedo, vec3(0.0), vec3(0.0), 0.0);
    }
    var surface = mean;
    surface.albedo = shown_albedo(mean.albedo, SPLAT_COLOR);
    // In a wood, the shadow at a crown's middle is the canopy's, and stands for all of it. In the open that is the crown's
    // own darkest place. So the shadow is looked up clear of the crown, and its occlusion says how it shades itself.
    var sunlight = sunlight_on(surface, position + frame.sun_direction * (CLEAR_RADII * alone * radius), CANOPY_TEXEL * (1.0 - alone) * radius);
    if frame.shadows != 0u {
        sunlight.x *= mix(1.0, min(OWN_SHADE * unshadowed_sunlight(surface).x, 1.0), alone);
    }
    let eye = normalize(toward_eye(position));
    let incoming = incoming_light(surface, sunlight, eye);
    let color = outgoing_light(surface, incoming, gloss_of(surface, incoming, eye));
    let clear = clear_share(position);
    // Of a spread of normals, those that face the sun gain as the mean turns to it.
    let facing = incoming.to_sun.x / (incoming.to_sun.x + incoming.to_sun.y + 1e-4);
    let white = incoming.sun.g * incoming.to_sun.x + incoming.ambient.g * surface.occlusion + 1e-4;
    let reflected = 1.0 - saturate(surface.emission.g / (color.g + 1e-6));
    // Skylight grows as the occlusion does. Sunlight sets in later, and grows faster.
    let by_occlusion = vec2(1.0) / max(surface.occlusion - vec2(0.0, SUNLESS_OCCLUSION), vec2(0.3, 0.15));
    return SplatShading(
        color * clear, through_haze(vec3(0.0), position, clear), frame.sun_direction * (reflected * incoming.sun.g * facing / white),
        reflected * mix(by_occlusion.x, by_occlusion.y, incoming.sun.g * incoming.to_sun.x / white),
    );
}
@if(SURFACE) fn shade_splat(mean: Surface, position: vec3f, radius: f32, alone: f32) -> SplatShading {
    return mean;
}
@if(SHADOW) fn shade_splat(mean: Surface, position: vec3f, radius: f32, alone: f32) -> SplatShading {
    return 0.0;
}

@if(COLOR) fn shade_cell(shading: SplatShading, variation: Variation) -> Accumulator {
    let light = max(1.0 + dot(shading.by_normal, variation.normal) + shading.by_occlusion * variation.occlusion, 0.1);
    return vec4(shading.color * select(variation.albedo, vec3(1.0), frame.shading == SHADE_CLASSES) * light + shading.haze, 0.0);
}
@if(SURFACE) fn shade_cell(shading: SplatShading, variation: Variation) -> Accumulator {
    var surface = shading;
    surface.albedo = min(surface.albedo * variation.albedo, vec3(1.0));
    surface.emission *= variation.albedo;
    surface.normal += variation.normal;
    surface.occlusion = saturate(surface.occlusion + variation.occlusion);
    return surface_value(surface, vec3(0.0), Light(), 0.0);
}
@if(SHADOW) fn shade_cell(shading: SplatShading, variation: Variation) -> Accumulator {
    return Accumulator();
}
