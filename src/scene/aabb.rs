//! Boxes in world space.

use glam::DVec3;

/// An axis-aligned box, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: DVec3,
    pub max: DVec3,
}

impl Aabb {
    /// Larger than any scene, but finite, so that its centre and size are numbers.
    pub const EVERYWHERE: Self = Self { min: DVec3::splat(-1e15), max: DVec3::splat(1e15) };
    pub(super) const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub(super) fn around(points: impl Iterator<Item = DVec3>) -> Self {
        points.fold(Self::EMPTY, Self::with)
    }

    #[inline(always)]
    pub(super) fn with(self, point: DVec3) -> Self {
        self.union(Self { min: point, max: point })
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Widened by `margin` on every side.
    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    pub fn center(self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    /// The length of the longest side.
    pub(super) fn extent(self) -> f64 {
        self.size().max_element()
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    pub fn nearest_squared(self, point: DVec3) -> f64 {
        (self.min - point).max(point - self.max).max(DVec3::ZERO).length_squared()
    }

    pub fn farthest_squared(self, point: DVec3) -> f64 {
        (point - self.min).max(self.max - point).length_squared()
    }

    pub(super) fn is_within(self, distance: f64, point: DVec3) -> bool {
        self.nearest_squared(point) <= distance * distance
    }
}
