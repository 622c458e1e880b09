//! One instance as it was given, and a chunk of them.

use glam::{DVec3, Vec3};

use super::AssetIndex;
use crate::scene::Aabb;
use crate::scene::constants::CHUNK_SIZE;

pub const SLOTS: usize = CHUNK_SIZE as usize;
/// The byte that stands for a tint of 1.
pub const TINT_ONE: u8 = 128;
pub const NO_TINT: [u8; 3] = [TINT_ONE; 3];

#[derive(Clone, Copy)]
pub struct Instance {
    pub position: DVec3,
    /// A quaternion xyzw of any length but zero.
    pub rotation: [f32; 4],
    pub scale: Vec3,
    pub id: u32,
    pub asset: AssetIndex,
    pub tint: [u8; 3],
    pub flags: u8,
}

const _: () = assert!(size_of::<Instance>() == 64);

impl Instance {
    pub fn at_origin(id: u32, asset: AssetIndex) -> Self {
        let rotation = [0.0, 0.0, 0.0, 1.0];
        Self { position: DVec3::ZERO, rotation, scale: Vec3::ONE, id, asset, tint: NO_TINT, flags: 0 }
    }

    pub fn has(&self, flag: u32) -> bool {
        u32::from(self.flags) & flag != 0
    }

    #[inline(always)]
    pub fn largest_scale(&self) -> f32 {
        self.scale.abs().max_element()
    }
}

/// Up to [`SLOTS`] neighbours. Its holes are all at the end.
pub struct Chunk {
    instances: Vec<Instance>,
    /// Added to each stored id, so that a scatter gets its ids without a visit to every instance.
    pub(super) id_offset: u32,
    /// The box that the instances were in when they joined. Moves leave it alone, so small ones cannot add up.
    pub(super) home: Aabb,
    /// Its node in the tree.
    pub(super) leaf: u32,
    /// Its box in the tree may be larger than it needs to be.
    pub(super) oversized: bool,
    /// It is spread thinly over many other chunks.
    pub(super) loose: bool,
}

impl Chunk {
    pub fn new(mut instances: Vec<Instance>) -> Self {
        instances.reserve_exact(SLOTS - instances.len());
        let home = Aabb::around(instances.iter().map(|instance| instance.position));
        Self { instances, id_offset: 0, home, leaf: 0, oversized: false, loose: false }
    }

    pub fn len(&self) -> usize {
        self.instances.len()
    }

    #[inline(always)]
    pub(super) fn get(&self, place: usize) -> Option<Instance> {
        self.instances.get(place).map(|&stored| Instance { id: stored.id.wrapping_add(self.id_offset), ..stored })
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Instance> {
        (0..self.len()).filter_map(|place| self.get(place))
    }

    /// The instances as they are stored, which is quicker than [`Self::iter`] but gives ids that mean nothing.
    pub(super) fn without_ids(&self) -> &[Instance] {
        &self.instances
    }

    /// Replaces the instance at `place`, or appends one if `place` is the first hole.
    pub(super) fn set(&mut self, place: usize, instance: Instance) {
        let stored = Instance { id: instance.id.wrapping_sub(self.id_offset), ..instance };
        match self.instances.get_mut(place) {
            Some(existing) => *existing = stored,
            None => self.instances.push(stored),
        }
    }

    /// Takes each instance's asset for a place in this list.
    pub fn map_assets(&mut self, assets: &[AssetIndex]) {
        self.instances.iter_mut().for_each(|instance| instance.asset = assets[usize::from(instance.asset)]);
    }

    /// Drops the instance at `place` and moves the last one there.
    pub(super) fn swap_remove(&mut self, place: usize) {
        self.instances.swap_remove(place);
        self.oversized = true;
    }

    pub(super) fn tight_bounds(&self) -> Aabb {
        Aabb::around(self.instances.iter().map(|instance| instance.position))
    }
}
