// Meshes, one instance to an entry, with the material function that WebGPU draws and bakes with.

import package::rules::instance::inverse_rows;
import package::rules::wind::{flutter_amplitude, flutter_wave, FLUTTER_AXIS};
import package::shared::dither::{hash, pixel_noise, unit_from_bits};
import package::shared::material::{material_coverage, material_has, material_surface, MATERIAL_BLEND, MATERIAL_DOUBLE_SIDED, MATERIAL_MASK};
import super::fragment::{alpha_for, flat_instance, found_alpha, found_point, keep_surface, shows_mesh, smooth_point, MIN_ALPHA};
import super::uniforms::{camera, draw, COVERAGE_KNOWN};
import super::vertex::{
    emit_point, instance_basis, instance_kind, instance_mesh_share, instance_origin, instance_past_switch, instance_radius,
    instance_seed, instance_slot, instance_style, list_entry, unpack_instance, vertex_normal,
};

// As `src/webgl/mesh.rs` writes them. The position has the flutter in w, and the normal the openness.
var<private> in_position: vec4f;
var<private> in_normal: vec4f;
var<private> in_uvs: vec4f;
var<private> in_color: vec4f;

var<private> smooth_uvs: vec4f;
// With the vertex's alpha.
var<private> centroid_normal: vec4f;
// The vertex's colour and openness.
var<private> centroid_shade: vec4f;

fn place_vertex(instance_index: u32, vertex_index: u32) -> bool {
    let entry = list_entry(instance_index);
    if !unpack_instance(entry, entry.w) {
        return false;
    }
    let mesh_share = instance_mesh_share();
    let amplitude = flutter_amplitude(instance_past_switch(), camera.wind.xy, instance_kind.y, instance_radius);
    let flutter = amplitude * in_position.w * flutter_wave(camera.wind.z, in_position.xyz, instance_seed);
    emit_point(instance_origin + instance_basis * in_position.xyz + FLUTTER_AXIS * flutter);
    vertex_normal = normalize(inverse_rows(instance_basis) * in_normal.xyz);
    smooth_uvs = in_uvs;
    centroid_normal = vec4(vertex_normal, in_color.a);
    centroid_shade = vec4(in_color.rgb, in_normal.w);
    // The share is negative where a mirrored instance or view reverses the winding.
    let signed_share = mesh_share * sign(determinant(instance_basis)) * camera.handedness;
    let noise = unit_from_bits(hash(vertex_index + instance_seed));
    flat_instance = vec4(instance_style, instance_slot, bitcast<vec2u>(vec2(signed_share, noise)));
    return mesh_share > 0.0;
}

fn find_surface(pixel: vec2f, anticlockwise: bool) {
    let share_noise = bitcast<vec2f>(flat_instance.zw);
    let front = anticlockwise == (share_noise.x > 0.0);
    found_alpha = 1.0;
    if draw.coverage != COVERAGE_KNOWN {
        if material_has(MATERIAL_MASK | MATERIAL_BLEND) {
            // A leaf keeps one threshold all over, which is steady in motion. A blended sheet is dithered, or its triangles would show.
            let dither = select(0.0, pixel_noise(vec2u(pixel)), material_has(MATERIAL_BLEND));
            found_alpha = alpha_for(material_coverage(smooth_uvs, centroid_normal.w), share_noise.y + dither, 0.0);
        }
        if found_alpha < MIN_ALPHA || !shows_mesh(pixel, abs(share_noise.x)) || !(front || material_has(MATERIAL_DOUBLE_SIDED)) {
            discard;
        }
    }
    keep_surface(material_surface(smooth_point.xyz, centroid_normal.xyz, smooth_uvs, centroid_shade, front));
    found_point = smooth_point.xyz;
}
