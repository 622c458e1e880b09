//! The cubes of space that no chunk leaves, however sparse its instances are.
//!
//! The GPU holds a position as an `f32` offset from the middle of its chunk, which within one cube is exact to 2 mm.
//! A limit on each chunk's own width would do that too, but the number of chunks would then depend on the order of
//! the edits, and an undo could need room that the scene never had.

use glam::{DVec3, IVec3};

use super::Map;
use crate::scene::Aabb;

/// A power of two, so that dividing by it is exact.
const HALF_SIDE_M: f64 = 65536.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region(IVec3);

impl Region {
    /// Around the origin. Most scenes use no other.
    const HOME: Self = Self(IVec3::ZERO);

    #[inline]
    pub fn of(point: DVec3) -> Self {
        match point.abs().max_element() < HALF_SIDE_M {
            true => Self::HOME,
            false => Self(((point / HALF_SIDE_M).floor().as_ivec3() + 1) >> 1),
        }
    }

    pub fn center(self) -> DVec3 {
        self.0.as_dvec3() * (2.0 * HALF_SIDE_M)
    }

    /// Exactly the points that lie in it.
    pub fn bounds(self) -> Aabb {
        Aabb { min: self.center() - HALF_SIDE_M, max: (self.center() + HALF_SIDE_M).map(f64::next_down) }
    }
}

/// A number of instances for each region but the one around the origin.
#[derive(Default)]
pub struct RegionCounts(Map<Region, isize>);

impl RegionCounts {
    #[inline]
    pub fn count(&mut self, position: DVec3, change: isize) {
        let region = Region::of(position);
        if region != Region::HOME {
            self.count_away(region, change);
        }
    }

    fn count_away(&mut self, region: Region, change: isize) {
        let count = self.0.entry(region).or_default();
        *count += change;
        if *count == 0 {
            self.0.remove(&region);
        }
    }

    /// How many of those regions would have instances after some changes.
    pub fn regions_after(&self, changes: &Self) -> usize {
        changes.0.iter().fold(self.0.len(), |regions, (region, change)| match self.0.get(region) {
            Some(count) => regions - usize::from(count + change == 0),
            None => regions + 1,
        })
    }
}
