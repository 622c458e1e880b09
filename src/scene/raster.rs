//! A grid of numbers over a rectangle of ground, bilinear between its samples.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec2};

use crate::{Error, ErrorCode, Result};

/// The most samples along one side, which is WebGPU's default limit on a texture, and the most in all.
pub const MAX_RASTER_SIDE: u32 = 8192;
pub const MAX_RASTER_SAMPLES: usize = 4097 * 4097;
/// The longest side, the farthest corner and the largest value either way.
pub(super) const MAX_LENGTH_M: f32 = 1e7;

/// Rows run along x and follow each other along z. The first and the last sample lie on the corners of its area, and
/// beyond that it keeps the value at its edge. Clones share their samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Raster {
    values: Arc<Vec<f32>>,
    samples: UVec2,
    center: DVec2,
    size_m: DVec2,
    range: [f32; 2],
    is_mirrored: bool,
}

impl Raster {
    /// `area` is the least x and z, and then the greatest.
    pub fn new(values: Vec<f32>, columns: u32, area: [f64; 4]) -> Result<Self> {
        let rows = values.len() / columns.max(1) as usize;
        if columns < 2 || rows < 2 || rows * columns as usize != values.len() {
            let rule = format!(
                "must hold at least 2 whole rows of at least 2, and holds {} in rows of {columns}",
                values.len()
            );
            return Err(Error::argument("values", rule));
        }
        if rows.max(columns as usize) > MAX_RASTER_SIDE as usize || values.len() > MAX_RASTER_SAMPLES {
            let message = format!(
                "`values` is {columns} × {rows}, and a raster has at most {MAX_RASTER_SIDE} samples a side and \
                 4097 × 4097 in all."
            );
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        if let Some(index) = values.iter().position(|value| value.is_nan() || value.abs() > MAX_LENGTH_M) {
            let rule = format!("must be finite and within 10 million, and holds {} at index {index}", values[index]);
            return Err(Error::argument("values", rule));
        }
        let [low, high] = corners_of(area)?;
        Ok(Self {
            range: range_of(&values),
            values: Arc::new(values),
            samples: UVec2::new(columns, rows as u32),
            center: 0.5 * (low + high),
            size_m: high - low,
            is_mirrored: false,
        })
    }

    /// One channel of an RGBA image that covers the area, with its top row at the least z. `range` is what the bytes
    /// 0 and 255 stand for.
    pub fn from_image(rgba: &[u8], width: u32, channel: usize, range: [f32; 2], area: [f64; 4]) -> Result<Self> {
        if channel > 3 {
            return Err(Error::argument("channel", "must be red, green, blue or alpha"));
        }
        let height = rgba.len() / 4 / width.max(1) as usize;
        if width < 2 || height < 2 || 4 * height * width as usize != rgba.len() {
            return Err(Error::argument("image", "must hold at least 2 × 2 whole RGBA pixels"));
        }
        let [low, high] = corners_of(area)?;
        let inset = 0.5 * (high - low) / DVec2::new(width.into(), height as f64);
        let (low, high) = (low + inset, high - inset);
        let value = |pixel: &[u8; 4]| range[0] + (range[1] - range[0]) * (f32::from(pixel[channel]) / 255.0);
        Self::new(rgba.as_chunks().0.iter().map(value).collect(), width, [low.x, low.y, high.x, high.y])
    }

    /// The same, repeated in mirror image beyond its edges.
    pub fn mirrored(self) -> Self {
        Self { is_mirrored: true, ..self }
    }

    pub fn is_mirrored(&self) -> bool {
        self.is_mirrored
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// How many columns and rows it has.
    pub fn samples(&self) -> UVec2 {
        self.samples
    }

    pub fn center(&self) -> DVec2 {
        self.center
    }

    /// Along x and z, in metres.
    pub fn size(&self) -> DVec2 {
        self.size_m
    }

    /// The lowest and the highest sample.
    pub fn range(&self) -> [f32; 2] {
        self.range
    }

    /// The greatest rise a metre, and about the mean.
    pub fn slopes(&self) -> [f32; 2] {
        let (columns, per_m) = (self.samples.x as usize, (self.samples - 1).as_vec2() / self.size_m.as_vec2());
        let (mut steepest, mut sum) = (Vec2::ZERO, 0.0);
        for (row, next) in self.values.chunks(columns).zip(self.values.chunks(columns).skip(1)) {
            for x in 1..columns {
                let near = Vec2::new(row[x] - row[x - 1], next[x] - row[x]).abs() * per_m;
                let far = Vec2::new(next[x] - next[x - 1], next[x - 1] - row[x - 1]).abs() * per_m;
                (steepest, sum) = (steepest.max(near).max(far), sum + f64::from(near.max_element()));
            }
        }
        [steepest.length(), (sum / f64::from((self.samples - 1).element_product())) as f32]
    }

    /// Whether one is a clone of the other, which is quicker to tell than whether they are equal.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.values, &other.values) && self.is_mirrored == other.is_mirrored
    }

    /// The value, and its rise per metre along x and z.
    pub fn surface(&self, point: DVec2) -> (f32, Vec2) {
        let ((column, right, x_sign), (row, down, z_sign)) = (self.locate(point, 0), self.locate(point, 1));
        let columns = self.samples.x as usize;
        let corners = &self.values[row * columns + column..][..columns + 2];
        let (near_rise, far_rise) = (corners[1] - corners[0], corners[columns + 1] - corners[columns]);
        let (near, far) = (corners[0] + near_rise * right, corners[columns] + far_rise * right);
        let rise = Vec2::new((near_rise + (far_rise - near_rise) * down) * x_sign, (far - near) * z_sign);
        (near + (far - near) * down, rise * ((self.samples - 1).as_vec2() / self.size_m.as_vec2()))
    }

    /// Along an axis: the cell that a point falls in, how far across it, and -1 in a mirror image or 0 past an edge.
    #[inline(always)]
    fn locate(&self, point: DVec2, axis: usize) -> (usize, f32, f32) {
        let (from_center, cells) = ((point[axis] - self.center[axis]) / self.size_m[axis], self.samples[axis] - 1);
        let (along, sign) = if self.is_mirrored {
            // The field and its mirror image repeat together. `folded` runs from -0.5 to 0.5 over the pair.
            let periods = from_center * 0.5 + 0.25;
            let folded = periods - (periods + 0.5).floor();
            (2.0 * folded.abs(), 1.0_f32.copysign(folded as f32))
        } else {
            ((from_center + 0.5).clamp(0.0, 1.0), f32::from(from_center.abs() <= 0.5))
        };
        let samples = along * f64::from(cells);
        let cell = (samples as u32).min(cells - 1);
        (cell as usize, (samples - f64::from(cell)) as f32, sign)
    }
}

pub(super) fn range_of(values: &[f32]) -> [f32; 2] {
    let widen = |[low, high]: [f32; 2], &v: &f32| [if v < low { v } else { low }, if v > high { v } else { high }];
    values.iter().fold([f32::MAX, f32::MIN], widen)
}

/// The least and the greatest corner of a rectangle that a caller gave.
pub(super) fn corners_of(area: [f64; 4]) -> Result<[DVec2; 2]> {
    let [low, high] = [DVec2::new(area[0], area[1]), DVec2::new(area[2], area[3])];
    if area.iter().all(|x| x.abs() <= MAX_LENGTH_M.into()) && (high - low).min_element() >= 1e-3 {
        return Ok([low, high]);
    }
    Err(Error::argument("area", "must be [minX, minZ, maxX, maxZ], at least 1 mm a side and within 10,000 km"))
}
