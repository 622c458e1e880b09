// Lights a surface by the frame's sun, sky and haze, with the BRDF of `rules/lighting.wgsl`.
// Meshes, cards, splats and the ground all call it.

import package::rules::lighting::{
    ambient_response, baked_sunlight, diffuse_response, highlight, mean_cosines, microfacets_of, sky_reflectance,
};
import super::frame::{frame, toward_eye, SHADE_ALBEDO, SHADE_CLASSES};
import super::sky::{clear_share, sky_irradiance, sky_radiance, through_haze};
import super::sunlight::{sunlight_at, unshadowed_share};
import super::surface::Surface;

// The colours of the view that shows how each instance is drawn.
const MESH_COLOR = vec3f(1.0, 0.22, 0.05);
const CARD_COLOR = vec3f(0.08, 0.75, 0.15);
const SPLAT_COLOR = vec3f(0.1, 0.3, 1.0);
const GROUND_COLOR = vec3f(0.5);

// What a canopy passes on of the sunlight that it catches. It keeps the shade of a wood warm and green.
const CANOPY_GLOW = vec3f(0.1, 0.115, 0.04);

// What depends on where a surface stands.
struct Light {
    // The share of the sun that arrives directly, and the share that a canopy overhead has caught and scatters.
    sunlight: vec2f,
    // The share of its light that gets through the haze.
    clear: vec3f,
}

// The share of the sun that the instances leave. Without shadows, baked occlusion stands in for them.
fn sun_share_on(surface: Surface, position: vec3f, finest: f32) -> f32 {
    if frame.shadows != 0u {
        return unshadowed_share(position, surface.translucency < 0.05 && dot(surface.normal, surface.normal) > 0.85, finest);
    }
    return unshadowed_sunlight(surface).x;
}

fn sunlight_from(share: f32, position: vec3f) -> vec2f {
    if frame.shadows != 0u {
        return sunlight_at(position, share);
    }
    return vec2(share, 0.0);
}

fn sunlight_on(surface: Surface, position: vec3f, finest: f32) -> vec2f {
    return sunlight_from(sun_share_on(surface, position, finest), position);
}

fn unshadowed_sunlight(surface: Surface) -> vec2f {
    return vec2(baked_sunlight(surface.occlusion, surface.translucency), 0.0);
}

fn light_at(surface: Surface, position: vec3f) -> Light {
    return Light(sunlight_on(surface, position, 0.0), clear_share(position));
}

// What arrives at the part of a surface that the eye sees.
struct Incoming {
    // The mean cosines with the sun, of the front and of the back.
    to_sun: vec2f,
    sun: vec3f,
    ambient: vec3f,
}

fn incoming_light(surface: Surface, sunlight: vec2f, eye: vec3f) -> Incoming {
    let to_sun = mean_cosines(surface.normal, surface.translucency, frame.sun_direction, eye);
    let scattered = frame.sun_color * CANOPY_GLOW * (sunlight.y * (0.7 + 0.3 * surface.normal.y + 0.4 * (to_sun.x - to_sun.y)));
    return Incoming(to_sun, frame.sun_color * sunlight.x, sky_irradiance(surface.normal) + scattered);
}

// What a surface reflects of the sun, for each unit of sun and of cosine, and of the sky where none of that is hidden.
struct Gloss {
    sun: vec3f,
    sky: vec3f,
}

fn gloss_of(surface: Surface, incoming: Incoming, eye: vec3f) -> Gloss {
    let facets = microfacets_of(surface, eye);
    let blur = sqrt(sqrt(facets.alpha_squared));
    var mirrored = incoming.ambient;
    if blur < 0.6 {
        mirrored = mix(sky_radiance(reflect(-eye, facets.normal), blur), mirrored, smoothstep(0.35, 0.6, blur));
    }
    return Gloss(highlight(facets, frame.sun_direction, incoming.to_sun.x, eye), sky_reflectance(facets) * mirrored);
}

fn outgoing_light(surface: Surface, incoming: Incoming, gloss: Gloss) -> vec3f {
    let diffuse = surface.albedo * (1.0 - surface.metallic);
    let direct = (diffuse * diffuse_response(incoming.to_sun, surface.translucency) + gloss.sun * incoming.to_sun.x) * incoming.sun;
    let ambient = diffuse * ambient_response(surface.translucency) * incoming.ambient + gloss.sky;
    return direct + ambient * surface.occlusion + surface.emission;
}

// The albedo that the frame's shading shows for a class of surface.
fn shown_albedo(albedo: vec3f, class_color: vec3f) -> vec3f {
    return select(albedo, class_color * 0.4, frame.shading == SHADE_CLASSES);
}

// The colour that reaches the eye.
fn shade_in(surface: Surface, position: vec3f, light: Light) -> vec3f {
    if frame.shading == SHADE_ALBEDO {
        return surface.albedo;
    }
    let eye = normalize(toward_eye(position));
    let incoming = incoming_light(surface, light.sunlight, eye);
    let color = outgoing_light(surface, incoming, gloss_of(surface, incoming, eye));
    return through_haze(color, position, light.clear);
}

fn shade_surface(surface: Surface, position: vec3f, class_color: vec3f) -> vec3f {
    var shown = surface;
    shown.albedo = shown_albedo(surface.albedo, class_color);
    return shade_in(shown, position, light_at(surface, position));
}
