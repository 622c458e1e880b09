// What a host with materials of its own calls, in its own view space.

import package::rules::lighting::{ambient_response, host_diffuse, host_roughness, host_specular, microfacets_of, sky_reflectance};
import package::shared::surface::Surface;
import super::fragment::{found_point, found_surface, smooth_point};
import super::uniforms::camera;

// The point and the unit normal that `surface_to_view` leaves.
var<private> found_view: vec4f;
var<private> found_normal: vec3f;

// Takes what `find_surface` found into the host's view space.
fn surface_to_view() {
    found_view = camera.view_from_world * vec4(found_point, 1.0);
    found_normal = normalize((camera.view_from_normal * vec4(found_surface.normal + 1e-6, 0.0)).xyz);
    found_surface.normal = found_normal * length(found_surface.normal);
}

// Where the surface looks up its shadow, in view space.
fn shadow_point(to_light: vec3f) -> vec4f {
    return found_view + vec4(to_light * smooth_point.w * length(camera.view_from_world[0]), 0.0);
}

// The surface's own depth value, from 0 to 1.
fn found_depth() -> f32 {
    let clip = camera.clip_from_world * vec4(found_point, 1.0);
    return mix(clip.z / clip.w, 1.0, camera.depth_shift);
}

// What the surface reflects of one direct light, diffusely and specularly. All three vectors are in one space.
fn direct_response(light: vec3f, eye: vec3f) -> mat2x3f {
    let surface = found_surface;
    let material = vec4(surface.roughness, surface.metallic, surface.occlusion, surface.translucency);
    return mat2x3(
        surface.albedo * (1.0 - surface.metallic) * host_diffuse(surface.normal, light, eye, surface.occlusion, surface.translucency),
        host_specular(surface.albedo, surface.normal, material, surface.specular, light, eye),
    );
}

// What it reflects of light that comes evenly from all round.
fn ambient_reflectance(eye: vec3f) -> vec3f {
    let diffuse = found_surface.albedo * (1.0 - found_surface.metallic) * ambient_response(found_surface.translucency);
    return (diffuse + sky_reflectance(microfacets_of(found_surface, eye))) * found_surface.occlusion;
}

// For a host that reads an environment map: what scales its diffuse and its specular light.
fn environment_response() -> mat2x3f {
    return mat2x3(ambient_response(found_surface.translucency), vec3(found_surface.specular)) * found_surface.occlusion;
}

fn environment_roughness() -> f32 {
    return host_roughness(found_surface.roughness, found_surface.normal);
}
