//! Whether a point lies on an instance.

use super::{Instances, SLOTS};
use glam::DVec3;

impl Instances {
    /// Whether the bounding sphere of the instance in a slot holds the point.
    pub fn slot_reaches(&self, slot: u32, point: DVec3) -> bool {
        let instance = self.chunks.get(slot as usize / SLOTS).and_then(|chunk| chunk.get(slot as usize % SLOTS));
        instance.is_some_and(|instance| {
            let (offset, radius) = self.sphere_of(&instance, instance.unit_rotation());
            point.distance(instance.position + offset.as_dvec3()) <= f64::from(radius)
        })
    }
}
