// What the vertex stages of cards, splats and meshes share: loading an instance, and passing a point on.

import package::rules::card::{billboard_basis, posed_billboard};
import package::rules::instance::{brightness_bits, stored_asset, stored_basis, stored_max_scale, stored_offset, stored_scale, stored_style, style_has, SLOT_BITS};
import package::rules::lod::mesh_fade;
import package::rules::shadow_offset::host_shadow_offset;
import package::rules::views::{Views, heaviest_first};
import package::rules::wind::{sheared, wind_lean};
import package::shared::dither::hash;
import package::shared::frame::{MESHES_ALWAYS, MESHES_NEVER};
import package::shared::store::{
    INSTANCE_COLORED, INSTANCE_CYLINDRICAL, INSTANCE_DRAWN, INSTANCE_PINNED, INSTANCE_POINTING, INSTANCE_SELECTED,
};
import package::techniques::azimuth_elevation::azimuth_elevation_views;
import package::techniques::hemi_octahedral::hemi_octahedral_views;
import package::techniques::octahedral::octahedral_views;
import package::techniques::technique::{AZIMUTH_ELEVATION, BILLBOARD, HEMI_OCTAHEDRAL, OCTAHEDRAL};
import super::fragment::smooth_point;
@if(MAP) import super::map::placing::place_on_map;
import super::plots::{is_handed_over, is_planted, plot_header, plot_texel, quarter_offset, size_at_reach, MAX_PLOT_SLOPE, STYLE_PLANTED};
import super::tables::{asset_record, list_table, store_table, table_texel, ASSET_BOX, ASSET_CACHING, ASSET_COLOR, ASSET_KIND, ASSET_SPHERE};
import super::uniforms::{camera, direction_to_eye, draw, is_back_to_front, pixel_width, CLOSE_VIEWS, DRAW_ALL, DRAW_OUTLINE};

// The instance that `unpack_instance` last loaded. These are not a struct, since some Adreno drivers narrow a struct's members to 16 bits.
var<private> instance_basis: mat3x3f;
var<private> instance_origin: vec3f;
var<private> instance_center: vec3f;
var<private> instance_radius: f32;
var<private> instance_asset: u32;
var<private> instance_kind: vec4f;
var<private> instance_style: u32;
var<private> instance_slot: u32;
// Random bits that follow from its transform, so that its dither stays as it is when it moves to another slot.
var<private> instance_seed: u32;
// For a merged slot of a cover: the ground's gradient, how many instances it stands for, and its width. Otherwise zero.
var<private> instance_merged: vec4f;

// The CPU lists meshes by where they are stored, so on a map the cross-fade must go by that too.
@if(MAP) var<private> stored_past_switch: f32;

// Which of `draw.copies` the last entry was read for.
var<private> copy_index: u32;

// In world space, for a host's own vertex code.
var<private> vertex_normal: vec3f;

// The outline is this many pixels wide along each axis.
const OUTLINE_PIXELS: f32 = 1.5;

fn list_entry(instance_index: u32) -> vec4u {
    // There are one or four, and a GPU has no integer division.
    let index = instance_index >> (draw.copies >> 1u);
    copy_index = instance_index & (draw.copies - 1u);
    let place = select(index, draw.count - 1u - index, is_back_to_front());
    return textureLoad(list_table, table_texel(draw.first + place), 0);
}

// The rule of `shared/split.wgsl`. Each side has its own eye and so its own rounding, and an instance on the brink is drawn by both.
fn is_on_drawn_side(center: vec3f, radius: f32) -> bool {
    let range = distance(center, camera.split.xyz) * (1.0 + 1e-5 * camera.split_side);
    let max_radius = 0.5 * range * camera.split_pixel_width * asset_record(instance_asset, ASSET_CACHING).x;
    let is_cached = range > camera.split.w && radius < max_radius && !style_has(instance_style, INSTANCE_PINNED | INSTANCE_SELECTED);
    return is_cached == (camera.split_side > 0.0);
}

// Returns false if this draw does not show it.
fn unpack_instance(entry: vec4u, slot: u32) -> bool {
    var first: vec4u;
    var second: vec4u;
    var size = 1.0;
    var shift = vec3(0.0);
    let origin = bitcast<vec3f>(entry.xyz);
    if is_planted(slot) {
        let header = plot_header(slot);
        first = plot_texel(slot, 0u);
        second = plot_texel(slot, 1u) | vec4(0u, 0u, 0u, STYLE_PLANTED);
        size = size_at_reach(distance(origin + stored_offset(first), camera.viewer) / header.x, first.x ^ first.z ^ second.y);
        if size == 0.0 || !is_handed_over(slot, header) {
            return false;
        }
        // `Instances::plant_plot` says which fields of a merged slot have another use.
        if header.z > 1.0 {
            let gradient = MAX_PLOT_SLOPE * vec2(unpack2x16snorm(first.w).x, unpack2x16snorm(second.x).x);
            let per_side = header.z * stored_scale(second).z;
            instance_merged = vec4(gradient, per_side * per_side, header.y * header.z);
            if draw.copies > 1u {
                let offset = quarter_offset(copy_index, first.x ^ first.z) * instance_merged.w;
                shift = vec3(offset.x, dot(offset, gradient), offset.y);
                instance_merged *= vec4(1.0, 1.0, 0.25, 0.5);
            }
            first.w &= 0xffff0000u;
            second = vec4(second.x & 0xffff0000u, second.y, (second.z & 0xffff0000u) | (second.y >> 16u), second.w);
        }
    } else {
        first = textureLoad(store_table, table_texel(2u * slot), 0);
        second = textureLoad(store_table, table_texel(2u * slot + 1u), 0);
    }
    instance_style = stored_style(second);
    if !style_has(instance_style, INSTANCE_DRAWN) || (draw.selection != DRAW_ALL && !style_has(instance_style, INSTANCE_SELECTED)) {
        return false;
    }
    instance_asset = stored_asset(second);
    let sphere = asset_record(instance_asset, ASSET_SPHERE);
    let basis = stored_basis(first, second);
    let radius = sphere.w * stored_max_scale(second);
    if camera.split_side != 0.0 && !is_on_drawn_side(origin + stored_offset(first) + basis * sphere.xyz, radius) {
        return false;
    }
    instance_kind = asset_record(instance_asset, ASSET_KIND);
    instance_slot = slot & SLOT_BITS;
    if style_has(instance_style, INSTANCE_COLORED) {
        instance_slot |= brightness_bits(asset_record(instance_asset, ASSET_COLOR).rgb);
    }
    instance_origin = origin + shift + stored_offset(first);
    let cell = vec2u(vec2i(floor(2.0 * (instance_origin.xz + camera.wrapped_eye.xz) + 0.37))) & vec2(2047u);
    instance_seed = hash(cell.x ^ (cell.y << 11u) ^ first.w ^ second.y);
    instance_basis = basis * size;
    if any(camera.wind.xy != vec2(0.0)) {
        instance_basis = sheared(instance_basis, wind_lean(instance_origin.xz + camera.eye.xz, camera.wind.xy, camera.wind.z) * instance_kind.y);
    }
    instance_center = instance_origin + instance_basis * sphere.xyz;
    instance_radius = radius * size;
    @if(MAP) {
        stored_past_switch = size_over_switch();
        return place_on_map();
    }
    @if(!MAP) return true;
}

// By distance rather than depth, so that turning the head changes nothing.
fn size_over_switch() -> f32 {
    return 2.0 * instance_radius / (pixel_width(length(instance_center)) * instance_kind.z * camera.mesh_switch);
}

fn instance_past_switch() -> f32 {
    @if(MAP) return stored_past_switch;
    @if(!MAP) return size_over_switch();
}

fn instance_mesh_share() -> f32 {
    if camera.meshes == MESHES_NEVER || instance_kind.z == 0.0 {
        return 0.0;
    }
    return select(mesh_fade(instance_past_switch()), 1.0, camera.meshes == MESHES_ALWAYS || style_has(instance_style, INSTANCE_PINNED));
}

fn is_billboard(method: vec4f) -> bool {
    return (1u << u32(method.x)) == BILLBOARD;
}

fn has_close_views(method: vec4f) -> bool {
    return (1u << u32(method.x)) == HEMI_OCTAHEDRAL && method.y >= f32(CLOSE_VIEWS);
}

// Turns a billboard to the camera.
fn pose_instance(method: vec4f) {
    if is_billboard(method) {
        let marker_scale = 0.5 * method.y * pixel_width(dot(instance_center, camera.forward)) / asset_record(instance_asset, ASSET_BOX).y;
        let facing = billboard_basis(
            camera.up, -camera.forward, direction_to_eye(instance_center),
            style_has(instance_style, INSTANCE_POINTING), style_has(instance_style, INSTANCE_CYLINDRICAL),
        );
        instance_basis = posed_billboard(instance_basis, facing, marker_scale);
    }
}

// Heaviest first. The tiles count from the asset's first.
fn atlas_views(method: vec4f, direction: vec3f, nearest: bool) -> Views {
    let technique = 1u << u32(method.x);
    var views = Views(vec3(0u), vec3(1.0, 0.0, 0.0));
    if technique == HEMI_OCTAHEDRAL {
        views = hemi_octahedral_views(method.y, direction);
    } else if technique == OCTAHEDRAL {
        views = octahedral_views(method.y, direction);
    } else if technique == AZIMUTH_ELEVATION {
        views = azimuth_elevation_views(method.y, method.z, direction, nearest);
    }
    views = heaviest_first(views);
    return Views(views.tiles, select(views.weights, vec3(1.0, 0.0, 0.0), nearest));
}

// The unit vector across the line of sight that is nearest to `up`.
fn upright(up: vec3f, to_eye: vec3f) -> vec3f {
    let across = cross(up, to_eye);
    let any_across = cross(to_eye.yzx + vec3(0.3, -0.7, 0.0), to_eye);
    return normalize(cross(to_eye, select(any_across, across, dot(across, across) > 1e-6 * dot(up, up))));
}

fn emit_point(point: vec3f) {
    var shift = vec3(0.0);
    if draw.selection == DRAW_OUTLINE {
        let corner = vec2f(vec2(copy_index, copy_index >> 1u) & vec2(1u)) * 2.0 - 1.0;
        shift = (cross(camera.forward, camera.up) * corner.x + camera.up * corner.y) * (OUTLINE_PIXELS * pixel_width(dot(point, camera.forward)));
    }
    smooth_point = vec4(point + shift, host_shadow_offset(instance_radius, instance_kind.y));
}
