// The entry points of WebGL's programs. A bare context runs them as they are. A host with materials of its own takes
// everything of `vertex` and `host` but `main`, and calls `place_vertex`, `find_surface` and `host.wgsl` itself.
// With `MAP`, they are the map layer's.

@if(CARDS) import super::cards::{find_surface, place_vertex};
@if(FAR_FIELD) import super::far_field::{find_surface, place_vertex};
@if(MESHES) import super::meshes::{find_surface, place_vertex};
@if(SHADOW_MAP) import super::shadow_map::{find_surface, place_vertex};
@if(SPLATS) import super::splats::{find_surface, place_vertex};
import package::rules::instance::SLOT_BITS;
import package::shared::surface::srgb_from_linear;
import super::far_texels::{WindowTexel, window_texel};
import super::fragment::{flat_instance, found_alpha, found_point, found_surface, smooth_point};
import super::host::{
    ambient_reflectance, direct_response, environment_response, environment_roughness, found_depth, shadow_point, surface_to_view,
};
@if(MAP) import super::map::fog::with_map_fog;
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

@fragment
fn color(@builtin(position) pixel: vec4f, @builtin(front_facing) anticlockwise: bool) -> @location(0) vec4f {
    find_surface(pixel.xy, anticlockwise);
    let eye = direction_to_eye(found_point);
    let direct = direct_response(lights.sun_direction, eye) * vec2(1.0) * lights.sun_color;
    let lit = direct + ambient_reflectance(eye) * lights.ambient + found_surface.emission;
    // `solids` and `far_field` write this, and the GLSL holds only what an entry point reaches.
    _ = found_depth();
    let encoded = select(lit, srgb_from_linear(lit), lights.encodes != 0u);
    @if(MAP && FAR_FIELD) return vec4(with_map_fog(encoded, 1.0 / (camera.clip_from_world * vec4(found_point, 1.0)).w), found_alpha);
    @if(MAP && !FAR_FIELD) return vec4(with_map_fog(encoded, pixel.w), found_alpha);
    @if(!MAP) return vec4(encoded, found_alpha);
}

// For a window of the far-field cache.
@fragment
fn cache(@builtin(position) pixel: vec4f) -> WindowTexel {
    find_surface(pixel.xy, true);
    _ = found_depth();
    return window_texel(found_surface, found_alpha, camera.split.w / max(dot(found_point, camera.forward), camera.near));
}

// It is never run, and only reaches what a host calls.
@fragment
fn host(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    find_surface(pixel.xy, true);
    surface_to_view();
    _ = direct_response(pixel.xyz, ambient_reflectance(pixel.xyz)) + environment_response();
    return shadow_point(pixel.xyz) * found_depth() * environment_roughness() * found_alpha;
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
