//! The ground: a square height field centred on the origin, mirrored beyond its edges.

mod erosion;
mod hills;

use std::sync::Arc;

use glam::{Vec2, Vec3};

use crate::{Error, ErrorCode, Result};

/// The most samples along one side.
pub const MAX_TERRAIN_SIDE: u32 = 4097;
/// The largest size, and the largest height either way.
const MAX_LENGTH_M: f32 = 1e7;

/// Sample `i` of a row lies at `-size / 2 + i * size / (side - 1)`. Rows run along x and follow each other along z.
/// Clones share their samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Terrain {
    side: u32,
    size_m: f32,
    heights: Arc<Vec<f32>>,
    range: [f32; 2],
}

impl Terrain {
    /// An endless plane.
    pub fn flat(height_m: f32) -> Result<Self> {
        check_height("height", height_m)?;
        Self::from_heights(2, vec![height_m; 4], 1000.0)
    }

    /// Eroded hills from 0 to `height_m`, at 1025² samples. They look best some 15 to 25 times as wide as high.
    pub fn from_seed(seed: u32, size_m: f32, height_m: f32) -> Result<Self> {
        check_size(size_m)?;
        if !(0.0..=MAX_LENGTH_M).contains(&height_m) {
            return Err(Error::argument("height", "must be from 0 to 10,000 km"));
        }
        let mut heights = hills::generate(seed.into());
        let [low, high] = range_of(&heights);
        heights.iter_mut().for_each(|height| *height = (*height - low) / (high - low) * height_m);
        Self::from_heights(hills::SIDE as u32, heights, size_m)
    }

    /// Takes `side`² heights in metres.
    pub fn from_heights(side: u32, heights: Vec<f32>, size_m: f32) -> Result<Self> {
        if side > MAX_TERRAIN_SIDE {
            let message = format!("`side` is {side}, and a terrain has at most {MAX_TERRAIN_SIDE} samples a side.");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        if side < 2 {
            return Err(Error::argument("side", "must be at least 2"));
        }
        if heights.len() != (side * side) as usize {
            let rule = format!("must hold {side} × {side} numbers, not {}", heights.len());
            return Err(Error::argument("heights", rule));
        }
        check_size(size_m)?;
        heights.iter().try_for_each(|&height| check_height("heights", height))?;
        Ok(Self { side, size_m, range: range_of(&heights), heights: Arc::new(heights) })
    }

    pub fn side(&self) -> u32 {
        self.side
    }

    /// The length of a side, in metres.
    pub fn size(&self) -> f32 {
        self.size_m
    }

    pub fn heights(&self) -> &[f32] {
        &self.heights
    }

    /// The lowest and the highest sample.
    pub fn range(&self) -> [f32; 2] {
        self.range
    }

    /// Bilinear between the samples.
    pub fn height(&self, x: f64, z: f64) -> f32 {
        self.surface(x, z).0
    }

    /// The unit normal of the bilinear surface.
    pub fn normal(&self, x: f64, z: f64) -> Vec3 {
        let gradient = self.surface(x, z).1;
        Vec3::new(-gradient.x, 1.0, -gradient.y).normalize()
    }

    /// The height, and its rise per metre along x and z.
    pub(super) fn surface(&self, x: f64, z: f64) -> (f32, Vec2) {
        let ((column, right, x_sign), (row, down, z_sign)) = (self.locate(x), self.locate(z));
        let side = self.side as usize;
        let corners = &self.heights[row * side + column..][..side + 2];
        let (near_rise, far_rise) = (corners[1] - corners[0], corners[side + 1] - corners[side]);
        let (near, far) = (corners[0] + near_rise * right, corners[side] + far_rise * right);
        let rise = Vec2::new((near_rise + (far_rise - near_rise) * down) * x_sign, (far - near) * z_sign);
        (near + (far - near) * down, rise * ((self.side - 1) as f32 / self.size_m))
    }

    /// The cell that a coordinate falls in, how far across it, and -1 where the field is mirrored.
    fn locate(&self, coordinate_m: f64) -> (usize, f32, f32) {
        // The field and its mirror image repeat together. `folded` runs from -0.5 to 0.5 over the pair.
        let periods = coordinate_m / f64::from(self.size_m) * 0.5 + 0.25;
        let folded = periods - (periods + 0.5).floor();
        let samples = folded.abs() * f64::from(2 * (self.side - 1));
        let cell = (samples as u32).min(self.side - 2);
        (cell as usize, (samples - f64::from(cell)) as f32, 1.0_f32.copysign(folded as f32))
    }
}

fn range_of(heights: &[f32]) -> [f32; 2] {
    let widen = |[low, high]: [f32; 2], &h: &f32| [if h < low { h } else { low }, if h > high { h } else { high }];
    heights.iter().fold([f32::MAX, f32::MIN], widen)
}

fn check_size(size_m: f32) -> Result<()> {
    let is_valid = (1e-3..=MAX_LENGTH_M).contains(&size_m);
    if is_valid { Ok(()) } else { Err(Error::argument("size", "must be from 1 mm to 10,000 km")) }
}

fn check_height(name: &str, height_m: f32) -> Result<()> {
    if height_m.abs() <= MAX_LENGTH_M {
        Ok(())
    } else {
        Err(Error::argument(name, "must be finite and within 10,000 km"))
    }
}
