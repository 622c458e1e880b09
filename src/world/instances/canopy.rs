//! How much of the ground lies under instances, so that the ground can turn from meadow to forest floor.

use std::f32::consts::PI;

use glam::{DVec2, Vec3Swizzles};

use super::Instances;
use crate::world::Aabb;
use crate::{Error, Result};

const MAX_SIDE: u32 = 2049;
/// About this share of a tree's bounding sphere, seen from above, is crown.
const CROWN_SHARE: f32 = 0.5;

impl Instances {
    /// Cover from 0 (open) to 255 (closed) at `side`² points, laid out like the samples of a terrain `size_m` across.
    /// It visits every instance within that square.
    pub fn canopy_cover(&self, side: u32, size_m: f32) -> Result<Vec<u8>> {
        if !(2..=MAX_SIDE).contains(&side) {
            return Err(Error::argument("side", format!("must be from 2 to {MAX_SIDE}")));
        }
        if !(size_m.is_finite() && size_m > 0.0) {
            return Err(Error::argument("size", "must be a positive number of metres"));
        }
        let (side, half_m) = (side as usize, f64::from(size_m) / 2.0);
        let last = (side - 1) as f64;
        let samples_per_m = last / f64::from(size_m);
        let crown_per_squared_radius = CROWN_SHARE * PI * (samples_per_m * samples_per_m) as f32;
        let is_inside = |b: Aabb| b.min.xz().max_element() <= half_m && b.max.xz().min_element() >= -half_m;

        // Crown area over ground area, shared between the four samples around each instance.
        let mut layers = vec![0.0_f32; side * side];
        for instance in self.tree.search(is_inside).flat_map(|chunk| self.chunks[chunk].without_ids()) {
            let point = (instance.position.xz() + half_m) * samples_per_m;
            if !instance.is_drawn() || point.cmplt(DVec2::ZERO).any() || point.max_element() >= last {
                continue;
            }
            let radius = self.assets[usize::from(instance.asset)].radius * instance.largest_scale();
            let crown = crown_per_squared_radius * radius * radius;
            let (x, z) = (point.x as usize, point.y as usize);
            let (right, down) = ((point.x - x as f64) as f32, (point.y - z as f64) as f32);
            for (row, share) in [(z, crown * (1.0 - down)), (z + 1, crown * down)] {
                layers[row * side + x] += share * (1.0 - right);
                layers[row * side + x + 1] += share * right;
            }
        }
        crate::world::grid::blur(&mut layers, side, 0.25);
        // Crowns that fall at random leave a share of exp(-layers) open.
        Ok(layers.iter().map(|layers| (255.5 * (1.0 - (-layers).exp())) as u8).collect())
    }
}
