// The few surfaces that a pixel shows, averaged into one so that it is lit once.
//
// Lighting already copes with a spread of normals. What it cannot average is place, so shadow and haze are looked up
// at each surface's own depth, and their means light the mean surface. Hills' shadows are broad, and are looked up once.

import package::techniques::technique::{TECHNIQUES, VIEW_ATLASES};
import super::assets::READS_EMISSION;
import super::lighting::{Light, sun_share_on, sunlight_from};
import super::sky::clear_share;
import super::accumulator::{Accumulator, surface_value};
import super::surface::Surface;

struct Blend {
    // Each times its weight.
    position: vec3f,
    weight: f32,
    emission: vec3f,
    clear: vec3f,
    // These scale the albedo, so like an atlas's texels they are weighted by brightness too.
    normal: vec3f,
    brightness: f32,
    material: vec4f,
    specular: f32,
    sun_share: f32,
}

// Only lit colour needs to know the light.
@if(COLOR) const LIT = true;
@if(!COLOR) const LIT = false;

// `lit_at` is where its light is looked up.
fn blend_surface(blend: Blend, surface: Surface, lit_at: vec3f, weight: f32) -> Blend {
    var light = vec4(0.0);
    if LIT {
        light = vec4(clear_share(lit_at), sun_share_on(surface, lit_at, 0.0));
    }
    // The last term stands for what even black reflects.
    let bright = weight * dot(vec4(surface.albedo, 1.0), vec4(0.2126, 0.7152, 0.0722, 0.04));
    return Blend(
        blend.position + lit_at * weight, blend.weight + weight,
        blend.emission + surface.emission * weight, blend.clear + light.rgb * weight,
        blend.normal + surface.normal * bright, blend.brightness + bright,
        blend.material + vec4(surface.roughness, surface.metallic, surface.occlusion, surface.translucency) * bright,
        blend.specular + surface.specular * bright, blend.sun_share + light.a * bright,
    );
}

// `color` is the albedo and the selected share, times their weights. The result is times the blend's weight.
fn shade_blend(blend: Blend, color: vec4f) -> Accumulator {
    let per_weight = 1.0 / blend.weight;
    let per_bright = 1.0 / blend.brightness;
    let material = blend.material * per_bright;
    // What is unlit emits its own colour, and that is known for every layer.
    let unlit = blend.specular == 0.0 && material.y > 0.99;
    // A true impostor's glass gives what it refracts as emission.
    let may_emit = READS_EMISSION || (TECHNIQUES & ~VIEW_ATLASES) != 0u;
    let surface = Surface(
        color.rgb * per_weight, blend.normal * per_bright, material.x, material.y, material.z, material.w,
        blend.specular * per_bright, select(vec3(0.0), select(blend.emission, color.rgb, unlit) * per_weight, may_emit),
    );
    let light = Light(sunlight_from(blend.sun_share * per_bright, blend.position * per_weight), blend.clear * per_weight);
    return surface_value(surface, blend.position * per_weight, light, color.a * per_weight) * blend.weight;
}
