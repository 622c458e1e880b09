// The one lighting function. Meshes, cards, splats and the ground all call it.
//
// It lights a whole pixel's worth of normals, of which only the mean is known. With a unit normal it is
// glTF's model: Lambert and GGX. As the mean shortens, the cosines become expected values and the
// highlight widens, so a crown two pixels wide is as bright as its leaves are together.

import super::frame::{frame, toward_eye, SHADE_ALBEDO, SHADE_CLASSES};
import super::sky::{clear_share, sky_irradiance, sky_radiance, through_haze};
import super::sunlight::sunlight_at;
import super::surface::Surface;

// The colours of the view that shows how each instance is drawn.
const MESH_COLOR = vec3f(1.0, 0.22, 0.05);
const CARD_COLOR = vec3f(0.08, 0.75, 0.15);
const SPLAT_COLOR = vec3f(0.1, 0.3, 1.0);
const GROUND_COLOR = vec3f(0.5);

// A sharp highlight is dimmed until its peak is 1 / (4 GLINT_LIMIT) times the sun's light. A screen would clip
// the rest away up close, and from afar it would come back as sparks, or spread out and brighten the whole object.
const GLINT_LIMIT: f32 = 0.2;

// What a canopy passes on of the sunlight that it catches. It keeps the shade of a wood warm and green.
const CANOPY_GLOW = vec3f(0.1, 0.115, 0.04);

// The mean of max(n·l, 0) and of max(-n·l, 0). Both follow from the mean of |n·l|, which is estimated
// from its variance: 1/4 for normals that point everywhere, and for those that fill a hemisphere,
// whose mean is 2/3 long, nothing along their axis and 0.324 across it.
fn mean_cosines(mean_normal: vec3f, light: vec3f) -> vec2f {
    let length_squared = dot(mean_normal, mean_normal);
    let along = dot(mean_normal, light);
    let hemisphere = saturate(length_squared * 2.25);
    let across = 1.0 - hemisphere * along * along / max(length_squared, 1e-6);
    // Eight-bit normals are up to 1% short without meaning it.
    let variance = max(0.99 - length_squared, 0.0) * mix(0.25, 0.324, hemisphere) * max(across, 0.0);
    let magnitude = sqrt(along * along + variance);
    return 0.5 * vec2(magnitude + along, magnitude - along);
}

fn fresnel_weight(cosine: f32) -> f32 {
    let x = saturate(1.0 - cosine);
    return x * x * x * x * x;
}

// What depends on where a surface stands.
struct Light {
    // The share of the sun that arrives directly, and the share that a canopy overhead has caught and scatters.
    sunlight: vec2f,
    // The share of its light that gets through the haze.
    clear: vec3f,
}

fn sunlight_on(surface: Surface, position: vec3f, finest: f32) -> vec2f {
    if frame.shadows != 0u {
        return sunlight_at(position, surface.translucency < 0.05 && dot(surface.normal, surface.normal) > 0.85, finest);
    }
    return unshadowed_sunlight(surface);
}

// Without shadows, the depths of a crown would be as bright as its top, and a forest would look like a lawn.
// What hides the sky then hides the sun too, and leaves pass some on to each other. It is linear, so that
// a texel's mean gets the mean light.
fn unshadowed_sunlight(surface: Surface) -> vec2f {
    return vec2(max(1.45 * surface.occlusion - 0.45, 0.0) * (1.0 + 0.8 * surface.translucency), 0.0);
}

fn light_at(surface: Surface, position: vec3f) -> Light {
    return Light(sunlight_on(surface, position, 0.0), clear_share(position));
}

// What arrives at a surface, whichever way it is seen from.
struct Incoming {
    // The mean cosines with the sun, of the front and of the back.
    to_sun: vec2f,
    sun: vec3f,
    ambient: vec3f,
}

fn incoming_light(surface: Surface, sunlight: vec2f) -> Incoming {
    let to_sun = mean_cosines(surface.normal, frame.sun_direction);
    let scattered = frame.sun_color * CANOPY_GLOW * (sunlight.y * (0.7 + 0.3 * surface.normal.y + 0.4 * (to_sun.x - to_sun.y)));
    return Incoming(to_sun, frame.sun_color * sunlight.x, sky_irradiance(surface.normal) + scattered);
}

// What a surface reflects of the sun, for each unit of sun and of cosine, and of the sky where none of that is hidden.
struct Gloss {
    sun: vec3f,
    sky: vec3f,
}

// How a surface mirrors towards an eye, whatever the light.
struct Facets {
    normal: vec3f,
    width_squared: f32,
    head_on: vec3f,
    grazing: vec3f,
    to_eye: f32,
    // What `GLINT_LIMIT` leaves of its highlight.
    kept: f32,
}

fn facets_of(surface: Surface, eye: vec3f) -> Facets {
    let agreement = max(length(surface.normal), 1e-3);
    let roughness = max(surface.roughness, 0.06);
    let own_width = roughness * roughness * roughness * roughness;
    let head_on = mix(vec3(0.04), surface.albedo, surface.metallic);
    return Facets(
        surface.normal / agreement,
        min(own_width + 2.0 * max(0.99 - agreement, 0.0) / agreement, 1.0),
        head_on * surface.specular,
        // A rough surface shades its own grazing reflection.
        max(head_on, vec3(1.0 - roughness)) * surface.specular,
        max(mean_cosines(surface.normal, eye).x, 1e-3),
        min(own_width / (GLINT_LIMIT * max(head_on.g, 0.04)), 1.0),
    );
}

// `to_light` is the front's mean cosine with the light.
fn highlight(facets: Facets, light: vec3f, to_light: f32, eye: vec3f) -> vec3f {
    let sum = eye + light;
    let halfway = sum * inverseSqrt(max(dot(sum, sum), 1e-8));
    let facing = saturate(dot(facets.normal, halfway));
    let slope = facing * facing * (facets.width_squared - 1.0) + 1.0;
    let unmasked = 0.5 / mix(2.0 * to_light * facets.to_eye + 1e-4, to_light + facets.to_eye, sqrt(facets.width_squared));
    let reflected = mix(facets.head_on, facets.grazing, fresnel_weight(dot(eye, halfway)));
    return reflected * (facets.kept * unmasked * facets.width_squared / (slope * slope));
}

fn gloss_of(surface: Surface, incoming: Incoming, eye: vec3f) -> Gloss {
    let facets = facets_of(surface, eye);
    let blur = sqrt(sqrt(facets.width_squared));
    var mirrored = incoming.ambient;
    if blur < 0.6 {
        mirrored = mix(sky_radiance(reflect(-eye, facets.normal), blur), mirrored, smoothstep(0.35, 0.6, blur));
    }
    let sky = mix(facets.head_on, facets.grazing, fresnel_weight(facets.to_eye)) * mirrored;
    return Gloss(highlight(facets, frame.sun_direction, incoming.to_sun.x, eye), sky);
}

fn outgoing_light(surface: Surface, incoming: Incoming, gloss: Gloss) -> vec3f {
    let diffuse = surface.albedo * (1.0 - surface.metallic);
    // Light that has crossed a leaf is yellower and more saturated than light that it reflects.
    let through = diffuse * surface.translucency * vec3(1.5, 1.5, 0.6);
    let direct = ((diffuse + gloss.sun) * incoming.to_sun.x + through * incoming.to_sun.y) * incoming.sun;
    return direct + ((diffuse + through * 0.5) * incoming.ambient + gloss.sky) * surface.occlusion + surface.emission;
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
    let incoming = incoming_light(surface, light.sunlight);
    let color = outgoing_light(surface, incoming, gloss_of(surface, incoming, normalize(toward_eye(position))));
    return through_haze(color, position, light.clear);
}

fn shade_surface(surface: Surface, position: vec3f, class_color: vec3f) -> vec3f {
    var shown = surface;
    shown.albedo = shown_albedo(surface.albedo, class_color);
    return shade_in(shown, position, light_at(surface, position));
}
