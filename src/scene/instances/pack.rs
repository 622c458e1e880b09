//! The form in which the GPU holds instances and chunks.

use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::{DVec4, Quat, Vec3, Vec4};

use super::{Instance, Instances, SLOTS};
use crate::scene::constants::{DRAWN, HIDDEN, PINNED};

/// Rounding a scale to a half float moves a point by up to 2⁻¹¹ of its distance from the model's origin, and rounding
/// the rotation by far less. Boxes allow for both, and for rounding their own corners.
const ROUNDING: f32 = 1.0 / 1024.0;

/// One slot, as eight words. A hole is all zeros.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct PackedInstance {
    /// Relative to the chunk's origin.
    pub position: Vec3,
    /// A unit quaternion xyzw, as snorm16.
    pub rotation: [i16; 4],
    /// The bits of three half floats.
    pub scale: [u16; 3],
    pub asset: u16,
    /// Linear multipliers, in 128ths.
    pub tint: [u8; 3],
    pub flags: u8,
}

/// What culling needs to know of a chunk. With nothing drawn, all but the origin is zero.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct PackedChunk {
    /// A point in world space near the instances.
    pub origin: Vec3,
    /// How many slots have the `DRAWN` flag.
    pub drawn: u32,
    /// With `max`, a box around every drawn instance's bounding sphere, relative to the origin.
    pub min: Vec3,
    /// The largest of those spheres, negated if any of the drawn instances is `PINNED` or a marker.
    pub largest_radius: f32,
    pub max: Vec3,
    /// The spheres' cross-sections, summed, over the box's area seen from above.
    pub crowding: f32,
}

const _: () = assert!(size_of::<PackedInstance>() == 32 && size_of::<PackedChunk>() == 48);

impl Instances {
    /// Fills all the slots of a chunk and describes it. Past the last chunk, they are all holes.
    pub fn pack_chunk(&self, index: u32, slots: &mut [PackedInstance; SLOTS]) -> PackedChunk {
        let chunk = self.chunks.get(index as usize);
        slots[chunk.map_or(0, |chunk| chunk.len())..].fill(PackedInstance::zeroed());
        let Some(chunk) = chunk else { return PackedChunk::zeroed() };
        self.pack_slots(self.tree.bounds_of(chunk.leaf).center().as_vec3(), chunk.without_ids(), slots)
    }

    pub(super) fn pack_slots(
        &self,
        origin: Vec3,
        instances: &[Instance],
        slots: &mut [PackedInstance; SLOTS],
    ) -> PackedChunk {
        let (mut min, mut max) = (Vec3::MAX, Vec3::MIN);
        let (mut drawn, mut pinned, mut largest_radius, mut squared_radii) = (0, false, 0.0, 0.0);
        for (slot, instance) in slots.iter_mut().zip(instances) {
            *slot = instance.packed(origin, self.handedness());
            if instance.is_drawn() {
                let radius = self.enclose(instance, slot.position, &mut min, &mut max);
                drawn += 1;
                pinned |= instance.has(PINNED) | self.assets[usize::from(instance.asset)].marker;
                largest_radius = if radius > largest_radius { radius } else { largest_radius };
                squared_radii += radius * radius;
            }
        }
        if drawn == 0 {
            return PackedChunk { origin, ..PackedChunk::zeroed() };
        }
        let size = max - min;
        let crowding = PI * squared_radii / (size.x * size.z).max(f32::MIN_POSITIVE);
        let largest_radius = if pinned { -largest_radius } else { largest_radius };
        PackedChunk { origin, drawn, min, largest_radius, max, crowding }
    }

    /// Packs one slot for a chunk as it was last packed, and widens that to hold it.
    pub fn patch_slot(&self, slot: u32, chunk: &mut PackedChunk) -> PackedInstance {
        let instance = self.instance(slot);
        let packed = instance.packed(chunk.origin, self.handedness());
        if instance.is_drawn() {
            let radius = self.enclose(&instance, packed.position, &mut chunk.min, &mut chunk.max);
            chunk.largest_radius = radius.max(chunk.largest_radius.abs()).copysign(chunk.largest_radius);
        }
        packed
    }

    /// Widens a box to hold the bounding sphere of an instance at this place in it, and returns the radius.
    #[inline(always)]
    fn enclose(&self, instance: &Instance, position: Vec3, min: &mut Vec3, max: &mut Vec3) -> f32 {
        let (offset, radius) = self.sphere_of(instance, instance.unit_rotation());
        let reach = radius + ROUNDING * (radius + offset.abs().element_sum()) + f32::EPSILON * position.abs();
        (*min, *max) = (min.min(position + offset - reach), max.max(position + offset + reach));
        radius
    }

    /// No instance of this asset has a larger scale.
    pub fn max_scale_of(&self, asset: super::AssetIndex) -> f32 {
        self.assets.get(usize::from(asset)).map_or(0.0, |entry| entry.usage.largest_scale)
    }

    /// What multiplies every scale along x.
    pub fn handedness(&self) -> f32 {
        if self.left_handed { -1.0 } else { 1.0 }
    }

    /// An instance's bounding sphere: the offset of its centre from the instance's position, and its radius.
    pub(super) fn sphere_of(&self, instance: &Instance, unit_rotation: Quat) -> (Vec3, f32) {
        let asset = &self.assets[usize::from(instance.asset)];
        let (center, axis) =
            (instance.scale * asset.center.with_x(asset.center.x * self.handedness()), unit_rotation.xyz());
        // Half the arithmetic of the general product, which does not assume a unit quaternion.
        let twist = 2.0 * axis.cross(center);
        (center + unit_rotation.w * twist + axis.cross(twist), asset.radius * instance.largest_scale())
    }
}

impl Instance {
    #[inline(always)]
    fn packed(&self, origin: Vec3, handedness: f32) -> PackedInstance {
        let rotation = self.unit_rotation();
        PackedInstance {
            position: (self.position - origin.as_dvec3()).as_vec3(),
            rotation: [snorm16(rotation.x), snorm16(rotation.y), snorm16(rotation.z), snorm16(rotation.w)],
            scale: [half_bits(self.scale.x * handedness), half_bits(self.scale.y), half_bits(self.scale.z)],
            asset: self.asset,
            tint: self.tint,
            flags: self.flags & !(HIDDEN as u8) | if self.is_drawn() { DRAWN as u8 } else { 0 },
        }
    }

    #[inline(always)]
    pub(super) fn is_drawn(&self) -> bool {
        !self.has(HIDDEN) && self.scale.element_product() != 0.0
    }

    pub(super) fn unit_rotation(&self) -> Quat {
        let given = Vec4::from(self.rotation);
        let is_unit = (given.length_squared() - 1.0).abs() < 1e-5;
        // In doubles, the square of any finite `f32` neither overflows nor vanishes.
        Quat::from_vec4(if is_unit { given } else { DVec4::from(given).normalize().as_vec4() })
    }
}

/// Rounds a value from -1 to 1. Adding 1.5 × 2²³ leaves the nearest integer in the low bits of the float.
pub(super) fn snorm16(value: f32) -> i16 {
    (value * 32767.0 + 12_582_912.0).to_bits() as i16
}

/// Rounds zero or a value within the scale range. With no other cases it is several times faster than a full
/// conversion.
pub(super) fn half_bits(value: f32) -> u16 {
    let (sign, magnitude) = (value.to_bits() >> 16 & 0x8000, value.to_bits() & 0x7fff_ffff);
    // The exponent's bias falls from 127 to 15, and the mantissa loses 13 bits.
    (sign | (magnitude + (1 << 12)).saturating_sub((127 - 15) << 23) >> 13) as u16
}
