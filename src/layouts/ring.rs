//! Horizontal views at even steps of azimuth, and then one from above. `shaders/techniques/ring.wgsl` is the GPU version.

use super::Views;
use crate::math::smoothstep;
use glam::{Vec3, Vec3Swizzles, vec3};
use std::f32::consts::TAU;

/// The horizontal views and the top each fade in between these cosines with the direction.
const FADE: [f32; 2] = [0.25, 0.65];

/// `atan2`, with one value at the origin whatever the signs of its zeros.
pub(super) fn angle_of(y: f32, x: f32) -> f32 {
    y.atan2(if x.abs() < 1e-9 { 1e-9 } else { x })
}

/// The two columns on either side of a direction, and the share of the second.
pub(super) fn columns_around(columns: u32, direction: Vec3, nearest: bool) -> ([u32; 2], f32) {
    let exact = (angle_of(direction.x, direction.z) / TAU + 1.0) * columns as f32;
    let along = if nearest { exact.round() } else { exact };
    ([0, 1].map(|step| (along as u32 + step) % columns), along.fract())
}

/// The triangle between two neighbours in a row and a pole.
pub(super) fn fan_views(
    row_start: u32,
    ([first, second], share): ([u32; 2], f32),
    pole: u32,
    pole_share: f32,
) -> Views {
    Views {
        tiles: [row_start + first, row_start + second, pole],
        weights: [(1.0 - share) * (1.0 - pole_share), share * (1.0 - pole_share), pole_share],
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ring {
    /// The horizontal views. The first looks from +Z, and the next from towards +X.
    pub count: u32,
}

impl Ring {
    /// The unit direction from the model to a tile's camera.
    pub fn direction(&self, tile: u32) -> Vec3 {
        let (sine, cosine) = (TAU * tile as f32 / self.count as f32).sin_cos();
        if tile < self.count { vec3(sine, 0.0, cosine) } else { Vec3::Y }
    }

    /// The views around a unit direction. With `nearest`, one of them has all the weight.
    pub fn views(&self, direction: Vec3, nearest: bool) -> Views {
        let facing = [direction.xz().length(), direction.y.abs()];
        let [level, top] = facing.map(|cosine| smoothstep(FADE[0], FADE[1], cosine));
        let top = if nearest { f32::from(facing[1] > facing[0]) } else { top / (level + top) };
        fan_views(0, columns_around(self.count, direction, nearest), self.count, top)
    }
}
