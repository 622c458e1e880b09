// Splats, 64 to an entry. Each is one opaque triangle with the area, the height and the mean surface of its nearest tile.
// So the rasteriser finds its coverage, overlapping splats add up, and no fragment is discarded.
//
// The vertex stage finds the whole surface, and passes it on as halves.

import package::rules::card::surface_in_world;
import package::rules::instance::{inverse_rows, tinted};
import package::rules::views::view_error;
import package::shared::dither::hash;
import package::shared::surface::Surface;
import super::fragment::{flat_instance, found_alpha, found_point, found_surface, pack_halves, smooth_point, unpack_halves};
import super::tables::{asset_record, record, record_words, ASSET_METHOD, TILE_CENTROID, TILE_SURFACE, TILE_TEXELS};
import super::uniforms::{direction_to_eye, draw};
import super::vertex::{
    atlas_views, emit_point, instance_asset, instance_basis, instance_center, instance_kind, instance_merged, instance_mesh_share, instance_slot,
    instance_style, is_billboard, list_entry, pose_instance, unpack_instance, upright, vertex_normal,
};

// In widths of its slot. Rows of such triangles already hide what is behind them.
const MAX_MERGED_BASE: f32 = 2.5;

// The triangle's corner, about its centroid, and the instance's place in its chunk.
var<private> in_corner: vec3f;
// The albedo and the roughness, and the normal and the translucency.
var<private> flat_surface: vec4u;
var<private> centroid_occlusion: f32;
// The metalness and the specular scale. `flat_instance` has the emission.
var<private> flat_metal: u32;

// The base and the height of a triangle with the area of all the instances of a merged slot, from those of one.
// It grows along the ground, so a wood keeps its true height on a skyline, and a slope does not cut it off.
fn merged_sides(own: mat2x3f, to_eye: vec3f) -> mat2x3f {
    let normal = normalize(vec3(-instance_merged.x, 1.0, -instance_merged.y));
    let across = normalize(own[0] - normal * dot(own[0], normal) + vec3(1e-9, 0.0, 0.0));
    let away = cross(normal, across) * instance_merged.w * max(1.0 - inverseSqrt(instance_merged.z), 0.0);
    // What a height adds to the area on screen, for each metre of base.
    let area_axis = cross(to_eye, across);
    let height = own[1] + select(-away, away, dot(away, area_axis) * dot(own[1], area_axis) > 0.0);
    let base = instance_merged.z * length(cross(own[0], own[1])) / max(abs(dot(height, area_axis)), 1e-9);
    return mat2x3(across * min(base, max(MAX_MERGED_BASE * instance_merged.w, length(own[0]))), height);
}

fn place_vertex(instance_index: u32, vertex_index: u32) -> bool {
    let entry = list_entry(instance_index);
    let group = entry.w + u32(in_corner.z) * draw.stride;
    if !unpack_instance(entry, group + (hash(entry.w) & (draw.stride - 1u))) || (instance_merged.w == 0.0 && instance_mesh_share() > 0.5) {
        return false;
    }
    let method = asset_record(instance_asset, ASSET_METHOD);
    pose_instance(method);
    let rows = inverse_rows(instance_basis);
    vertex_normal = direction_to_eye(instance_center);
    let direction = normalize(vertex_normal * rows);
    let tile = u32(instance_kind.w) + TILE_TEXELS * atlas_views(method, direction, true).tiles.x;
    let centroid = record(tile + TILE_CENTROID);
    let first = record_words(tile + TILE_SURFACE);
    let second = record_words(tile + TILE_SURFACE + 1u);
    let emission = unpack_halves(second.yz);
    let height = max(emission.w * sqrt(centroid.w), 1e-20);
    let facing = select(direction, vec3(0.0, 0.0, 1.0), is_billboard(method));
    let up = upright(vec3(0.0, 1.0, 0.0), facing);
    var sides = mat2x3(instance_basis * cross(up, facing) * (2.0 * centroid.w / height), instance_basis * up * height);
    if instance_merged.w > 0.0 {
        sides = merged_sides(sides, vertex_normal);
    }
    // Seen from the side it only widens, which keeps a skyline's height.
    let taller = mix(1.0, sqrt(f32(draw.stride)), abs(direction.y));
    sides = mat2x3(sides[0] * (f32(draw.stride) / taller), sides[1] * taller);
    emit_point(instance_center + instance_basis * centroid.xyz + sides * in_corner.xy);

    let albedo = unpack_halves(first.xy);
    let normal = unpack_halves(first.zw);
    let material = unpack4x8unorm(second.x);
    let mean = Surface(albedo.rgb, normal.xyz, material.x, material.y, albedo.w, material.z, material.w, emission.rgb);
    let axis = 2.0 * unpack4x8unorm(second.w).xyz - 1.0;
    let error = view_error(mat3x3(axis, axis, axis), vec3(1.0, 0.0, 0.0), facing);
    let surface = tinted(surface_in_world(mean, error, rows), instance_style, instance_slot);
    flat_instance = vec4(instance_style, instance_slot, pack_halves(vec4(min(surface.emission, vec3(6e4)), 0.0)));
    flat_surface = vec4(pack_halves(vec4(surface.albedo, surface.roughness)), pack_halves(vec4(surface.normal, surface.translucency)));
    flat_metal = pack2x16float(vec2(surface.metallic, surface.specular));
    // A forest that is seen edge-on shows only its treetops, which are the least occluded.
    centroid_occlusion = surface.occlusion + normal.w * in_corner.y;
    return true;
}

fn find_surface(pixel: vec2f, anticlockwise: bool) {
    let albedo = unpack_halves(flat_surface.xy);
    let normal = unpack_halves(flat_surface.zw);
    let metal = unpack2x16float(flat_metal);
    found_surface = Surface(
        albedo.rgb, normal.xyz, albedo.w, metal.x, saturate(centroid_occlusion), normal.w, metal.y, unpack_halves(flat_instance.zw).rgb,
    );
    found_point = smooth_point.xyz;
    found_alpha = 1.0;
}
