//! Axis-aligned boxes.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Tsify)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    /// The box around some points, or `None` if there are none.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        let boxes = points.into_iter().map(|point| Self { min: point, max: point });
        boxes.reduce(Self::union)
    }

    /// The box around both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    /// The longer of its horizontal sides.
    pub fn width(&self) -> f32 {
        self.size().x.max(self.size().z)
    }

    pub fn center(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    pub fn half_size(&self) -> Vec3 {
        (self.max - self.min) * 0.5
    }

    /// The radius of the sphere through the corners.
    pub fn radius(&self) -> f32 {
        self.half_size().length()
    }

    /// The width of its sphere on screen from which an error of this length is half a pixel, and so starts to show.
    pub fn pixels_that_show(&self, error: f32) -> f32 {
        self.radius() / error.max(1e-30)
    }
}
