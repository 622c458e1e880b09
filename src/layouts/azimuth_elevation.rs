//! Rows of views at even steps of elevation, from the top down, and then one view from each pole.
//! `shaders/techniques/azimuth_elevation.wgsl` is the GPU version.

use super::{
    Ring, Views,
    ring::{angle_of, columns_around, fan_views},
};
use glam::{Vec3, Vec3Swizzles};
use std::f32::consts::PI;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AzimuthElevation {
    pub columns: u32,
    /// Each lies in the middle of an equal band of elevation, so only an odd number has a horizontal row.
    pub rows: u32,
}

impl AzimuthElevation {
    pub fn tiles(&self) -> u32 {
        self.columns * self.rows + 2
    }

    /// The unit direction from the model to a tile's camera.
    pub fn direction(&self, tile: u32) -> Vec3 {
        if let Some(pole) = tile.checked_sub(self.columns * self.rows) {
            return if pole == 0 { Vec3::Y } else { Vec3::NEG_Y };
        }
        let rows = self.rows as f32;
        let (height, level) = ((0.5 * (rows - 1.0) - (tile / self.columns) as f32) * PI / rows).sin_cos();
        Ring { count: self.columns }.direction(tile % self.columns) * level + Vec3::Y * height
    }

    /// The triangle of views around a unit direction. With `nearest`, one of them has all the weight.
    pub fn views(&self, direction: Vec3, nearest: bool) -> Views {
        let (columns, rows) = (self.columns, self.rows as f32);
        let snap = |value: f32| if nearest { value.round() } else { value };
        let around = columns_around(columns, direction, nearest);
        let exact = 0.5 * (rows - 1.0) - angle_of(direction.y, direction.xz().length()) * rows / PI;
        let inside = exact.clamp(0.0, rows - 1.0);
        if exact != inside || self.rows == 1 {
            let past = (2.0 * (exact - inside).abs()).min(1.0);
            let pole = columns * self.rows + u32::from(direction.y < 0.0);
            return fan_views(inside as u32 * columns, around, pole, snap(past));
        }
        let row = snap(exact).floor().min(rows - 2.0);
        let (([first, second], across), down) = (around, snap(exact) - row);
        let middle = if across > down { second } else { first + columns };
        Views {
            tiles: [first, second + columns, middle].map(|tile| row as u32 * columns + tile),
            weights: [1.0 - across.max(down), across.min(down), (across - down).abs()],
        }
    }
}
