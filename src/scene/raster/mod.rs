//! A grid of numbers over a rectangle of ground.

mod builder;
mod gaps;
mod image;
mod mesh;

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec2};

pub use builder::{Channel, HeightEncoding, RasterBuilder, SampleFormat};
pub(super) use gaps::GapFill;
pub use image::DataImage;
pub use mesh::MeshHeights;

use crate::{Error, Result};

/// The most samples along one side, which is WebGPU's default limit on a texture, and the most in all.
pub const MAX_RASTER_SIDE: u32 = 8192;
pub const MAX_RASTER_SAMPLES: usize = 4097 * 4097;
/// The largest height or other value, positive or negative.
pub(super) const MAX_VALUE: f32 = 1e7;
/// How far from the origin an area may reach. Web Mercator reaches 20,000 km, and UTM with a zone prefix 61,000.
pub(super) const MAX_AREA_M: f64 = 1e8;

/// Rows run along x and follow each other along z. The first and the last sample lie on the corners of its area, and
/// beyond that it keeps the value at its edge. A NaN sample has no data. Clones share their samples.
#[derive(Clone, Debug)]
pub struct Raster {
    values: Arc<Vec<f32>>,
    samples: UVec2,
    center: DVec2,
    size_m: DVec2,
    range: [f32; 2],
    slopes: [f32; 2],
    has_gaps: bool,
    is_nearest: bool,
    is_mirrored: bool,
}

impl Raster {
    /// `area` is the minimum x and z, and then the maximum. See [`SampleFormat`] for the values that mean no data.
    pub fn new(values: Vec<f32>, columns: u32, area: [f64; 4]) -> Result<Self> {
        let mut builder = RasterBuilder::new(values.len(), columns, area, SampleFormat::default())?;
        builder.push(&values)?;
        Ok(builder.finish())
    }

    /// The same, repeated in mirror image beyond its edges.
    pub fn mirrored(self) -> Self {
        Self { is_mirrored: true, ..self }
    }

    /// The same, with or without interpolation between its samples.
    pub fn with_nearest(self, is_nearest: bool) -> Self {
        Self { is_nearest, ..self }
    }

    pub(super) fn with_filled_gaps(&self, fill: GapFill) -> Self {
        Self { values: Arc::new(fill.values), has_gaps: false, ..self.clone() }
    }

    pub fn is_mirrored(&self) -> bool {
        self.is_mirrored
    }

    /// Whether a point takes its nearest sample, as on a map of classes. Otherwise it is bilinear.
    pub fn is_nearest(&self) -> bool {
        self.is_nearest
    }

    /// Whether any sample has no data.
    pub fn has_gaps(&self) -> bool {
        self.has_gaps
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

    /// The lowest and the highest sample, or zeros if none has data.
    pub fn range(&self) -> [f32; 2] {
        self.range
    }

    /// The maximum rise per metre between samples that have data, and roughly the mean.
    pub fn slopes(&self) -> [f32; 2] {
        self.slopes
    }

    /// Whether one is a clone of the other, which is quicker to tell than whether they are equal.
    pub fn shares_samples(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.values, &other.values)
    }

    /// The value, and its rise per metre along x and z. The value is NaN where the nearest sample has no data.
    /// `field_at` in `shaders/shared/fields.wgsl` is its twin.
    pub fn surface(&self, point: DVec2) -> (f32, Vec2) {
        let ((column, right, x_sign), (row, down, z_sign)) = (self.locate(point, 0), self.locate(point, 1));
        let columns = self.samples.x as usize;
        let values = &self.values[row * columns + column..][..columns + 2];
        let mut corners = [values[0], values[1], values[columns], values[columns + 1]];
        if self.has_gaps || self.is_nearest {
            let nearest = corners[usize::from(right >= 0.5) + 2 * usize::from(down >= 0.5)];
            corners = corners.map(|value| if self.is_nearest || value.is_nan() { nearest } else { value });
        }
        let (near_rise, far_rise) = (corners[1] - corners[0], corners[3] - corners[2]);
        let (near, far) = (corners[0] + near_rise * right, corners[2] + far_rise * right);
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

/// Samples are compared by their bits, so gaps are equal.
impl PartialEq for Raster {
    fn eq(&self, other: &Self) -> bool {
        let shape = |it: &Self| (it.samples, it.center, it.size_m, it.range, it.slopes, it.is_nearest, it.is_mirrored);
        let [own, others] = [self, other].map(|it| bytemuck::cast_slice::<f32, u32>(it.values()));
        shape(self) == shape(other) && (self.shares_samples(other) || own == others)
    }
}

/// The minimum and the maximum, ignoring NaN.
pub(super) fn range_of(values: &[f32]) -> [f32; 2] {
    let widen = |[low, high]: [f32; 2], &v: &f32| [if v < low { v } else { low }, if v > high { v } else { high }];
    values.iter().fold([f32::MAX, f32::MIN], widen)
}

/// The minimum and the maximum corner of a rectangle that a caller gave.
pub(super) fn corners_of(area: [f64; 4]) -> Result<[DVec2; 2]> {
    let [low, high] = [DVec2::new(area[0], area[1]), DVec2::new(area[2], area[3])];
    if area.iter().all(|x| x.abs() <= MAX_AREA_M) && (high - low).min_element() >= 1e-3 {
        return Ok([low, high]);
    }
    Err(Error::argument("area", "must be [minX, minZ, maxX, maxZ], at least 1 mm a side and within 100,000 km"))
}
