// The entry points of WebGL's three programs. A bare context runs them as they are. A host with materials of its own takes
// everything but `main`, and calls `place_vertex` and `find_surface` itself.

@if(CARDS) import super::cards::{find_surface, place_vertex};
@if(MESHES) import super::meshes::{find_surface, place_vertex};
@if(SPLATS) import super::splats::{find_surface, place_vertex};
import package::rules::instance::SLOT_BITS;
import package::rules::lighting::{ambient_response, fresnel_weight, host_diffuse, host_roughness, host_specular, microfacets_of};
import package::shared::surface::{Surface, srgb_from_linear};
import super::fragment::{flat_instance, found_alpha, found_point, found_surface, smooth_point};
import super::plots::STYLE_PLANTED;
import super::uniforms::{camera, direction_to_eye};

// A white diffuse surface shows `ambient`, plus `sun_color` if it faces the sun.
struct Lights {
    sun_direction: vec3f,
    sun_color: vec3f,
    ambient: vec3f,
    // 1 if the target holds sRGB values but does not encode them itself.
    encodes: u32,
}

// A pick skips points on the negative side of any plane. Unused planes are zero.
struct Clipping {
    planes: array<vec4f, 8>,
}

@group(0) @binding(11) var<uniform> lights: Lights;
@group(0) @binding(12) var<uniform> clipping: Clipping;

@vertex
fn vertex(@builtin(instance_index) instance_index: u32, @builtin(vertex_index) vertex_index: u32) -> @builtin(position) vec4f {
    if !place_vertex(instance_index, vertex_index) {
        return vec4(2.0, 2.0, 2.0, 1.0);
    }
    return camera.clip_from_world * vec4(smooth_point.xyz, 1.0);
}

// What a surface reflects of one direct light. All three vectors are in one space.
fn direct_response(surface: Surface, light: vec3f, eye: vec3f) -> mat2x3f {
    let material = vec4(surface.roughness, surface.metallic, surface.occlusion, surface.translucency);
    return mat2x3(
        surface.albedo * (1.0 - surface.metallic) * host_diffuse(surface.normal, light, surface.occlusion, surface.translucency),
        host_specular(surface.albedo, surface.normal, material, surface.specular, light, eye),
    );
}

@fragment
fn color(@builtin(position) pixel: vec4f, @builtin(front_facing) anticlockwise: bool) -> @location(0) vec4f {
    find_surface(pixel.xy, anticlockwise);
    let surface = found_surface;
    let eye = direction_to_eye(found_point);
    let facets = microfacets_of(surface, eye);
    let diffuse = surface.albedo * (1.0 - surface.metallic) * ambient_response(surface.translucency);
    let ambient = (diffuse + mix(facets.f0, facets.f90, fresnel_weight(facets.to_eye))) * lights.ambient * surface.occlusion;
    let lit = direct_response(surface, lights.sun_direction, eye) * vec2(1.0) * lights.sun_color + ambient + surface.emission;
    // Hosts call this, and the GLSL holds only what an entry point reaches.
    _ = host_roughness(surface.roughness, surface.normal);
    return vec4(select(lit, srgb_from_linear(lit), lights.encodes != 0u), found_alpha);
}

// The bits of the point in world space, and the slot plus one. A cover's slot also has `STYLE_PLANTED`.
@fragment
fn pick(@builtin(position) pixel: vec4f, @builtin(front_facing) anticlockwise: bool) -> @location(0) vec4u {
    find_surface(pixel.xy, anticlockwise);
    for (var i = 0; i < 8; i++) {
        if dot(clipping.planes[i], vec4(found_point, 1.0)) < 0.0 {
            discard;
        }
    }
    return vec4(bitcast<vec3u>(found_point), ((flat_instance.y & SLOT_BITS) | (flat_instance.x & STYLE_PLANTED)) + 1u);
}
