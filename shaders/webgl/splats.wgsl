// Splats, 64 to an entry. Each is one opaque triangle with the area, the height and the mean surface of its nearest tile.
// So the rasteriser finds its coverage, overlapping splats add up, and no fragment is discarded.
//
// Varyings are much of a splat's cost, so the fragment stage reads most of the surface for itself.

import package::rules::card::surface_in_world;
import package::rules::instance::inverse_rows;
import package::rules::views::view_error;
import package::shared::surface::Surface;
import super::fragment::{flat_instance, found_alpha, found_point, keep_surface, smooth_point};
import super::tables::{
    asset_record, record, ASSET_METHOD, TILE_ALBEDO, TILE_CENTROID, TILE_EMISSION, TILE_MATERIAL, TILE_NORMAL, TILE_TEXELS,
};
import super::uniforms::direction_to_eye;
import super::vertex::{
    atlas_views, emit_point, instance_asset, instance_basis, instance_center, instance_kind, instance_mesh_share, instance_slot,
    instance_style, is_billboard, list_entry, pose_instance, unpack_instance, upright, vertex_normal,
};

// The triangle's corner, about its centroid, and the instance's place in its chunk.
var<private> in_corner: vec3f;
var<private> flat_tile: u32;
var<private> centroid_height: f32;

fn tile_surface(tile: u32) -> Surface {
    let normal = record(tile + TILE_NORMAL);
    let material = record(tile + TILE_MATERIAL);
    return Surface(
        record(tile + TILE_ALBEDO).rgb, normal.xyz, material.x, material.y, material.z, material.w, normal.w,
        record(tile + TILE_EMISSION).rgb,
    );
}

fn place_vertex(instance_index: u32, vertex_index: u32) -> bool {
    let entry = list_entry(instance_index);
    if !unpack_instance(entry, entry.w + u32(in_corner.z)) || instance_mesh_share() > 0.5 {
        return false;
    }
    let method = asset_record(instance_asset, ASSET_METHOD);
    pose_instance(method);
    let rows = inverse_rows(instance_basis);
    vertex_normal = direction_to_eye(instance_center);
    let direction = normalize(vertex_normal * rows);
    let tile = u32(instance_kind.w) + TILE_TEXELS * atlas_views(method, direction, true).tiles.x;
    let centroid = record(tile + TILE_CENTROID);
    let height = record(tile + TILE_ALBEDO).w;
    let facing = select(direction, vec3(0.0, 0.0, 1.0), is_billboard(method));
    let up = upright(vec3(0.0, 1.0, 0.0), facing);
    let corner = cross(up, facing) * (in_corner.x * 2.0 * centroid.w / height) + up * (in_corner.y * height);
    emit_point(instance_center + instance_basis * (centroid.xyz + corner), instance_index);

    let axis = normalize(record(tile + 2u).xyz);
    let surface = surface_in_world(tile_surface(tile), view_error(mat3x3(axis, axis, axis), vec3(1.0, 0.0, 0.0), facing), rows);
    flat_instance = vec4(instance_style, instance_slot, pack2x16snorm(surface.normal.xy), pack2x16snorm(vec2(surface.normal.z, surface.occlusion)));
    flat_tile = tile;
    centroid_height = in_corner.y;
    return true;
}

fn find_surface(pixel: vec2f, anticlockwise: bool) {
    var surface = tile_surface(flat_tile);
    let normal_occlusion = vec4(unpack2x16snorm(flat_instance.z), unpack2x16snorm(flat_instance.w));
    surface.normal = normal_occlusion.xyz;
    // A forest that is seen edge-on shows only its treetops, which are the least occluded.
    surface.occlusion = saturate(normal_occlusion.w + record(flat_tile + TILE_EMISSION).w * centroid_height);
    keep_surface(surface);
    found_point = smooth_point.xyz;
    found_alpha = 1.0;
}
