// Loads an instance from the store, culls it, and finds its share of the cross-fade to its mesh.

import package::rules::card::bounds_extent;
import package::rules::instance::{brightness_bits, stored_asset, stored_basis, stored_max_scale, stored_offset, stored_style, style_has};
import package::rules::lod::mesh_fade;
import package::rules::wind::{sheared, wind_lean};
import super::assets::assets;
import super::frame::{clip_row, frame, pixel_width_at, world_from_true, MESHES_NEAR, MESHES_NEVER};
import super::store::{Chunk, store_texel, CHUNK_SIZE, INSTANCE_COLORED, INSTANCE_DRAWN, INSTANCE_PINNED, INSTANCE_SELECTED};

@group(0) @binding(3) var<storage> chunks: array<Chunk>;
@group(0) @binding(4) var instance_store: texture_2d<u32>;

struct Instance {
    world_from_object: mat3x3f,
    center: vec3f,
    radius: f32,
    asset: u32,
    // Tint or colour in the low three bytes, flags in the top one.
    style: u32,
    // With `brightness_bits`, if it has a colour.
    slot: u32,
}

// What an instance writes to the raster pass's alpha, where the ground leaves 0.
fn raster_mark(style: u32) -> f32 {
    return select(1.0, 2.0, style_has(style, INSTANCE_SELECTED));
}

fn load_instance(slot: u32) -> Instance {
    let texel = store_texel(slot);
    let first = textureLoad(instance_store, texel, 0);
    let second = textureLoad(instance_store, texel + vec2(1u, 0u), 0);
    let asset = stored_asset(second);
    let style = stored_style(second);
    let chunk_origin = chunks[slot / CHUNK_SIZE].origin;
    let offset = stored_offset(first);
    var basis = stored_basis(first, second);
    if any(frame.wind != vec2(0.0)) {
        basis = sheared(basis, wind_lean(chunk_origin.xz + offset.xz, frame.wind, frame.seconds) * assets[asset].sway);
    }
    let center = world_from_true(chunk_origin) + offset + basis * assets[asset].center;
    var slot_word = slot;
    if style_has(style, INSTANCE_COLORED) {
        slot_word |= brightness_bits(assets[asset].mean_albedo);
    }
    return Instance(basis, center, assets[asset].radius * stored_max_scale(second), asset, style, slot_word);
}

// The instance's extent from its centre along a world axis, times the axis's length.
fn instance_reach(instance: Instance, axis: vec3f) -> f32 {
    let asset = &assets[instance.asset];
    return bounds_extent((*asset).half_size, (*asset).cylinder_radius, (*asset).tight_radius, axis * instance.world_from_object);
}

// Frustum culling, with a margin of 4 pixels for filtering.
fn instance_in_view(instance: Instance) -> bool {
    if !style_has(instance.style, INSTANCE_DRAWN) {
        return false;
    }
    let widened = clip_row(3u) * (1.0 + (8.0 + frame.marker_pixels) / f32(min(frame.size.x, frame.size.y)));
    for (var side = 0u; side < 4u; side++) {
        let plane = widened + clip_row(side / 2u) * select(1.0, -1.0, side % 2u == 0u);
        if dot(plane, vec4(instance.center, 1.0)) < -instance.radius * length(plane.xyz) {
            return false;
        }
    }
    let depth = dot(instance.center, frame.forward);
    let reach = instance_reach(instance, frame.forward);
    return depth + reach > frame.near && depth - reach < frame.far;
}

// By distance rather than depth, so that turning the head changes nothing.
fn instance_pixels(instance: Instance) -> f32 {
    return 2.0 * instance.radius / pixel_width_at(length(instance.center));
}

// Whether it is a mesh at any size.
fn is_always_mesh(instance: Instance) -> bool {
    return frame.meshes != MESHES_NEVER && assets[instance.asset].list_capacity > 0u
        && (frame.meshes != MESHES_NEAR || style_has(instance.style, INSTANCE_PINNED));
}

// Whether it is also certain of a place in its list, so that no splat need stand in for it.
fn is_sure_mesh(instance: Instance) -> bool {
    return frame.room_for_meshes != 0u && is_always_mesh(instance);
}

// 0 is all impostor and 1 is all mesh.
fn mesh_share(instance: Instance) -> f32 {
    if frame.meshes == MESHES_NEVER || assets[instance.asset].list_capacity == 0u {
        return 0.0;
    }
    if is_always_mesh(instance) {
        return 1.0;
    }
    return mesh_fade(instance_pixels(instance) / (assets[instance.asset].switch_pixels * frame.mesh_switch));
}
