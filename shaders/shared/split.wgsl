// Splits the scene between the near field, which every frame draws, and the far-field cache.
//
// An instance is cached if it stands outside a sphere about the layer's eye, and is too small from there to be a mesh.
// Both sides make the same test on the same numbers, without the wind, so each instance is drawn exactly once.

import package::rules::instance::{stored_basis, stored_offset, style_has, SLOT_BITS};
import super::assets::assets;
import super::frame::{frame, world_from_true};
import super::instance::{Instance, chunks, instance_store};
import super::store::{store_texel, CHUNK_SIZE, INSTANCE_PINNED};

// 0 draws both sides.
const SPLIT_NEAR: u32 = 1;
const SPLIT_FAR: u32 = 2;

// The cached ground starts at this share of the radius, so that reprojection opens no gap.
const GROUND_OVERLAP: f32 = 0.9;

fn is_small_enough(radius: f32, distance: f32, pixels: f32) -> bool {
    return 2.0 * radius < distance * frame.split_pixel_width * pixels * min(frame.mesh_switch, 1.0);
}

fn is_on_drawn_side(instance: Instance) -> bool {
    if frame.split_side == 0u {
        return true;
    }
    let slot = instance.slot & SLOT_BITS;
    let first = textureLoad(instance_store, store_texel(slot), 0);
    let second = textureLoad(instance_store, store_texel(slot) + vec2(1u, 0u), 0);
    let in_chunk = stored_offset(first) + stored_basis(first, second) * assets[instance.asset].center;
    let distance = length(chunks[slot / CHUNK_SIZE].origin - frame.split_center + in_chunk);
    let is_cached = distance > frame.split_radius && !style_has(instance.style, INSTANCE_PINNED)
        && is_small_enough(instance.radius, distance, assets[instance.asset].max_cached_pixels);
    return is_cached == (frame.split_side == SPLIT_FAR);
}

// False if no instance in a box is. `center` is from the eye. `max_radius` is negative if an instance is pinned.
fn box_on_drawn_side(center: vec3f, half_size: vec3f, max_radius: f32) -> bool {
    let offset = abs(center - world_from_true(frame.split_center));
    if frame.split_side == SPLIT_FAR {
        return length(offset + half_size) > frame.split_radius;
    }
    let nearest = length(max(offset - half_size, vec3(0.0)));
    return frame.split_side == 0u || nearest <= frame.split_radius || max_radius < 0.0
        || !is_small_enough(max_radius, nearest, frame.min_cached_pixels);
}

// `offset` is from the split's centre.
fn is_ground_drawn(offset: vec3f) -> bool {
    let distance = length(offset);
    return (frame.split_side != SPLIT_FAR || distance > GROUND_OVERLAP * frame.split_radius)
        && (frame.split_side != SPLIT_NEAR || distance <= frame.split_radius);
}
