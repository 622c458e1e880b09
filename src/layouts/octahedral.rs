//! The whole sphere, unfolded onto a square grid: straight up at the centre, and straight down at the corners.
//! `shaders/techniques/octahedral.wgsl` is the GPU version.

use super::{
    Views,
    square_grid::{square_point, square_views},
};
use glam::{Vec2, Vec2Swizzles, Vec3, Vec3Swizzles, vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Octahedral {
    /// Views along a side; at least 3. An odd number puts views on both poles and on the horizon.
    pub side: u32,
}

/// Mirrors a point in the diamond that is the horizon. Both zeros count as positive, which `signum` would not do.
fn unfold(point: Vec2) -> Vec2 {
    (1.0 - point.yx().abs()) * Vec2::select(point.cmplt(Vec2::ZERO), Vec2::NEG_ONE, Vec2::ONE)
}

impl Octahedral {
    /// The unit direction from the model to a tile's camera.
    pub fn direction(&self, tile: u32) -> Vec3 {
        let square = square_point(self.side, tile);
        let height = 1.0 - square.abs().element_sum();
        let flat = if height < 0.0 { unfold(square) } else { square };
        vec3(flat.x, height, flat.y).normalize()
    }

    /// The triangle of views around a unit direction.
    pub fn views(&self, direction: Vec3) -> Views {
        let flat = direction.xz() / direction.abs().element_sum();
        square_views(self.side, if direction.y < 0.0 { unfold(flat) } else { flat })
    }
}
