// The lighting of a pixel's worth of normals, of which only the mean is known.
//
// With a unit normal it is glTF's model: Lambert and GGX. As the mean shortens, the cosines become expected values and
// the highlight widens (Toksvig), so a crown two pixels wide is as bright as its leaves together.
// A white diffuse surface that faces a light shows that light's colour: there is no factor of π.

import package::shared::surface::Surface;

// Eight-bit normals are up to 1% short without meaning it.
const FULL_LENGTH: f32 = 0.99;
// A sharp highlight is dimmed until its peak is 1 / (4 GLINT_LIMIT) times the light. A screen would clip the rest up
// close, and from afar it would return as sparks or brighten the whole object.
const GLINT_LIMIT: f32 = 0.2;

// The means of max(n·l, 0) and of max(-n·l, 0). Both follow from the mean of |n·l|, which is estimated from its variance.
// That is 1/4 for normals that point everywhere. For those that fill a hemisphere, whose mean is 2/3 long, it is 0 along
// their axis and 0.324 across it.
fn mean_cosines(mean_normal: vec3f, light: vec3f) -> vec2f {
    let length_squared = dot(mean_normal, mean_normal);
    let along = dot(mean_normal, light);
    let hemisphere = saturate(length_squared * 2.25);
    let across = 1.0 - hemisphere * along * along / max(length_squared, 1e-6);
    let variance = max(FULL_LENGTH - length_squared, 0.0) * mix(0.25, 0.324, hemisphere) * max(across, 0.0);
    let magnitude = sqrt(along * along + variance);
    return 0.5 * vec2(magnitude + along, magnitude - along);
}

// The share of direct light that arrives, where no shadow map has a crown's shadow on itself. What hides the sky then hides
// the sun too, and leaves pass some light on to each other. It is linear, so a texel's mean gets the mean light.
fn baked_sunlight(occlusion: f32, translucency: f32) -> f32 {
    return max(1.45 * occlusion - 0.45, 0.0) * (1.0 + 0.8 * translucency);
}

// Light that has crossed a leaf is yellower and more saturated than light that it reflects.
fn leaf_transmission(translucency: f32) -> vec3f {
    return translucency * vec3(1.5, 1.5, 0.6);
}

// Multiplies the diffuse colour and a direct light. `cosines` is `mean_cosines`.
fn diffuse_response(cosines: vec2f, translucency: f32) -> vec3f {
    return cosines.x + leaf_transmission(translucency) * cosines.y;
}

// Multiplies the diffuse colour and the ambient light, before occlusion.
fn ambient_response(translucency: f32) -> vec3f {
    return 1.0 + 0.5 * leaf_transmission(translucency);
}

// GGX's α², widened by the spread of the normals.
fn widened_alpha_squared(roughness: f32, normal_length: f32) -> f32 {
    let spread = 2.0 * max(FULL_LENGTH - normal_length, 0.0) / max(normal_length, 1e-3);
    return min(roughness * roughness * roughness * roughness + spread, 1.0);
}

fn fresnel_weight(cosine: f32) -> f32 {
    let x = saturate(1.0 - cosine);
    return x * x * x * x * x;
}

// The part of the specular BRDF that does not depend on the light.
struct Microfacets {
    normal: vec3f,
    alpha_squared: f32,
    f0: vec3f,
    f90: vec3f,
    // The mean cosine with the eye.
    to_eye: f32,
    // What `GLINT_LIMIT` leaves of the highlight.
    kept: f32,
}

fn microfacets_of(surface: Surface, eye: vec3f) -> Microfacets {
    let normal_length = max(length(surface.normal), 1e-3);
    let roughness = max(surface.roughness, 0.06);
    let f0 = mix(vec3(0.04), surface.albedo, surface.metallic);
    return Microfacets(
        surface.normal / normal_length,
        widened_alpha_squared(roughness, normal_length),
        f0 * surface.specular,
        // A rough surface shades its own grazing reflection.
        max(f0, vec3(1.0 - roughness)) * surface.specular,
        max(mean_cosines(surface.normal, eye).x, 1e-3),
        min(roughness * roughness * roughness * roughness / (GLINT_LIMIT * max(f0.g, 0.04)), 1.0),
    );
}

// Per unit of light and of cosine. `to_light` is the front's mean cosine with the light.
fn highlight(facets: Microfacets, light: vec3f, to_light: f32, eye: vec3f) -> vec3f {
    let sum = eye + light;
    let halfway = sum * inverseSqrt(max(dot(sum, sum), 1e-8));
    let facing = saturate(dot(facets.normal, halfway));
    let slope = facing * facing * (facets.alpha_squared - 1.0) + 1.0;
    let visibility = 0.5 / mix(2.0 * to_light * facets.to_eye + 1e-4, to_light + facets.to_eye, sqrt(facets.alpha_squared));
    let fresnel = mix(facets.f0, facets.f90, fresnel_weight(dot(eye, halfway)));
    return fresnel * (facets.kept * visibility * facets.alpha_squared / (slope * slope));
}

// The rest is for hosts that light a surface themselves. Their shadow maps leave out a crown's shadow on itself.

// Multiplies a light's colour and the diffuse colour.
fn host_diffuse(mean_normal: vec3f, light: vec3f, occlusion: f32, translucency: f32) -> vec3f {
    return diffuse_response(mean_cosines(mean_normal, light), translucency) * baked_sunlight(occlusion, translucency);
}

// Multiplies a light's colour. `material` is roughness, metalness, occlusion and translucency.
fn host_specular(albedo: vec3f, mean_normal: vec3f, material: vec4f, specular: f32, light: vec3f, eye: vec3f) -> vec3f {
    let surface = Surface(albedo, mean_normal, material.x, material.y, material.z, material.w, specular, vec3(0.0));
    let cosine = mean_cosines(mean_normal, light).x;
    return highlight(microfacets_of(surface, eye), light, cosine, eye) * (cosine * baked_sunlight(material.z, material.w));
}

// The perceptual roughness at which a host reads its environment.
fn host_roughness(roughness: f32, mean_normal: vec3f) -> f32 {
    return sqrt(sqrt(widened_alpha_squared(roughness, length(mean_normal))));
}
