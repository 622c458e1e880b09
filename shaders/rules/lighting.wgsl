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

// What leaves add to the Fresnel weight of their mean normal, for each unit of variance. The visible ones of a random set
// have a mean weight of 1/21, and a variance of 5/9. A glossy solid matches its mesh better without this.
const FRESNEL_PER_VARIANCE: f32 = 0.08;
// From the first variance to the second, a pixel's normals go from being those of one leaf to those of many.
const MANY_LEAVES = vec2f(0.35, 0.6);

// How much the normals under a pixel disagree: their total variance.
fn normal_variance(mean_normal: vec3f) -> f32 {
    return max(FULL_LENGTH - dot(mean_normal, mean_normal), 0.0);
}

// From 0 for a solid to 1 for leaves, which alone are translucent.
fn leaf_weight(translucency: f32) -> f32 {
    return saturate(5.0 * translucency);
}

// For a solid, the share of that variance that spreads |n·l|. That is 1/4 for normals that point everywhere. For those that
// fill a hemisphere, whose mean is 2/3 long, it is 0 along their axis and 0.324 across it.
fn solid_spread(mean_normal: vec3f, light: vec3f) -> f32 {
    let length_squared = dot(mean_normal, mean_normal);
    let along = dot(mean_normal, light);
    let hemisphere = saturate(length_squared * 2.25);
    return mix(0.25, 0.324, hemisphere) * max(1.0 - hemisphere * along * along / max(length_squared, 1e-6), 0.0);
}

// The same for leaves. Those that show face the eye, so their normals spread across the line of sight and hardly along it.
// Where their mean leans to one side, as that of a conifer's boughs leans up, they lie in layers and show both faces. They
// then spread mostly in the direction of that lean. The constants were fitted to lone trees and to edge-on patches.
fn leaf_spread(mean_normal: vec3f, light: vec3f, eye: vec3f) -> f32 {
    let lean = mean_normal - eye * dot(mean_normal, eye);
    let layering = lean * inverseSqrt(dot(lean, lean) + 0.3);
    let across = 0.31 * max(1.0 - 1.45 * dot(layering, layering), 0.0);
    return mix(across, 0.06, dot(light, eye) * dot(light, eye)) + dot(layering, light) * dot(layering, light);
}

// The means of max(n·l, 0) and of max(-n·l, 0). Both follow from the mean of |n·l|, which is estimated from its variance.
fn mean_cosines(mean_normal: vec3f, translucency: f32, light: vec3f, eye: vec3f) -> vec2f {
    let variance = normal_variance(mean_normal);
    let leafy = leaf_weight(translucency) * saturate((variance - MANY_LEAVES.x) / (MANY_LEAVES.y - MANY_LEAVES.x));
    let spread = mix(solid_spread(mean_normal, light), leaf_spread(mean_normal, light, eye), leafy);
    let along = dot(mean_normal, light);
    let magnitude = sqrt(along * along + variance * spread);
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
    // The mean Fresnel weight towards the eye.
    grazing: f32,
}

fn microfacets_of(surface: Surface, eye: vec3f) -> Microfacets {
    let normal_length = max(length(surface.normal), 1e-3);
    let roughness = max(surface.roughness, 0.06);
    let f0 = mix(vec3(0.04), surface.albedo, surface.metallic);
    let to_eye = max(mean_cosines(surface.normal, surface.translucency, eye, eye).x, 1e-3);
    return Microfacets(
        surface.normal / normal_length,
        widened_alpha_squared(roughness, normal_length),
        f0 * surface.specular,
        // A rough surface shades its own grazing reflection.
        max(f0, vec3(1.0 - roughness)) * surface.specular,
        to_eye,
        min(roughness * roughness * roughness * roughness / (GLINT_LIMIT * max(f0.g, 0.04)), 1.0),
        saturate(fresnel_weight(to_eye) + FRESNEL_PER_VARIANCE * leaf_weight(surface.translucency) * normal_variance(surface.normal)),
    );
}

// What it reflects of an even sky.
fn sky_reflectance(facets: Microfacets) -> vec3f {
    return mix(facets.f0, facets.f90, facets.grazing);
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
fn host_diffuse(mean_normal: vec3f, light: vec3f, eye: vec3f, occlusion: f32, translucency: f32) -> vec3f {
    return diffuse_response(mean_cosines(mean_normal, translucency, light, eye), translucency) * baked_sunlight(occlusion, translucency);
}

// Multiplies a light's colour. `material` is roughness, metalness, occlusion and translucency.
fn host_specular(albedo: vec3f, mean_normal: vec3f, material: vec4f, specular: f32, light: vec3f, eye: vec3f) -> vec3f {
    let surface = Surface(albedo, mean_normal, material.x, material.y, material.z, material.w, specular, vec3(0.0));
    let cosine = mean_cosines(mean_normal, material.w, light, eye).x;
    return highlight(microfacets_of(surface, eye), light, cosine, eye) * (cosine * baked_sunlight(material.z, material.w));
}

// The perceptual roughness at which a host reads its environment.
fn host_roughness(roughness: f32, mean_normal: vec3f) -> f32 {
    return sqrt(sqrt(widened_alpha_squared(roughness, length(mean_normal))));
}
