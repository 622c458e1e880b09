//! Builds a raster from a caller's samples, some rows at a time, so that a large one can pause.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec2};
use serde::Deserialize;

use super::{MAX_RASTER_SAMPLES, MAX_RASTER_SIDE, MAX_VALUE, Raster, corners_of, range_of};
use crate::scene::memory::reserved;
use crate::{Error, ErrorCode, Result};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    R,
    G,
    B,
    A,
}

/// A height in metres that is packed into red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeightEncoding {
    Terrarium,
    TerrainRgb,
}

/// How to read samples. NaN, -9999, -32768 and ±3.4e38 always mean no data.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SampleFormat {
    /// Another sample that means no data.
    pub no_data: Option<f64>,
    /// The field is 1 where the nearest sample is one of these, and 0 elsewhere.
    pub classes: Option<Vec<f32>>,
    /// For an image. The default is red.
    pub channel: Option<Channel>,
    /// For an image: what its darkest and its brightest level stand for. The default is 0 and 1.
    pub range: Option<[f32; 2]>,
    /// For an image, in place of a channel.
    pub encoding: Option<HeightEncoding>,
}

impl SampleFormat {
    /// The value of a sample, or NaN for no data.
    #[inline]
    pub(super) fn read(&self, sample: f32) -> f32 {
        let is_usual = sample == -9999.0 || sample == -32768.0 || (3.39e38..=f32::MAX).contains(&sample.abs());
        if is_usual || self.no_data.is_some_and(|no_data| sample == no_data as f32) {
            return f32::NAN;
        }
        self.classes.as_ref().map_or(sample, |classes| classes.contains(&sample).into())
    }
}

pub struct RasterBuilder {
    format: SampleFormat,
    values: Vec<f32>,
    samples: UVec2,
    corners: [DVec2; 2],
    range: [f32; 2],
    has_gaps: bool,
    /// Between neighbouring samples, along x and z.
    max_rise: Vec2,
    slope_sum: f64,
}

impl RasterBuilder {
    /// The columns and rows of a raster of so many samples, if they are within the limits.
    pub fn check_size(count: usize, columns: u32) -> Result<UVec2> {
        let rows = count / columns.max(1) as usize;
        if columns < 2 || rows < 2 || rows * columns as usize != count {
            let rule = format!("must hold at least 2 whole rows of at least 2, and holds {count} in rows of {columns}");
            return Err(Error::argument("values", rule));
        }
        if rows.max(columns as usize) > MAX_RASTER_SIDE as usize || count > MAX_RASTER_SAMPLES {
            let message = format!(
                "`values` is {columns} × {rows}, and a raster has at most {MAX_RASTER_SIDE} samples a side and \
                 4097 × 4097 in all."
            );
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        Ok(UVec2::new(columns, rows as u32))
    }

    /// For `count` samples, of which the first and the last lie on the corners of `area`.
    pub fn new(count: usize, columns: u32, area: [f64; 4], format: SampleFormat) -> Result<Self> {
        Ok(Self {
            samples: Self::check_size(count, columns)?,
            corners: corners_of(area)?,
            values: reserved(count)?,
            format,
            range: range_of(&[]),
            has_gaps: false,
            max_rise: Vec2::ZERO,
            slope_sum: 0.0,
        })
    }

    /// Makes the samples the centres of pixels that cover the area.
    pub fn of_pixels(self) -> Self {
        let [low, high] = self.corners;
        let inset = 0.5 * (high - low) / self.samples.as_dvec2();
        Self { corners: [low + inset, high - inset], ..self }
    }

    /// Reads the next whole rows.
    pub fn push(&mut self, samples: &[f32]) -> Result<()> {
        let start = self.values.len();
        self.values.extend(samples.iter().map(|&sample| self.format.read(sample)));
        self.measure_from(start)
    }

    /// Takes the next whole rows as they are.
    pub(in crate::scene) fn push_exact(&mut self, values: &[f32]) -> Result<()> {
        self.values.extend_from_slice(values);
        self.measure_from(self.values.len() - values.len())
    }

    fn measure_from(&mut self, start: usize) -> Result<()> {
        let (added, columns) = (&self.values[start..], self.samples.x as usize);
        if let Some(index) = added.iter().position(|value| value.abs() > MAX_VALUE) {
            let (value, index) = (added[index], start + index);
            let rule = format!("must be within 10 million, and holds {value} at index {index}. Pass it as `noData`");
            return Err(Error::argument("values", rule));
        }
        let [low, high] = range_of(added);
        self.range = [self.range[0].min(low), self.range[1].max(high)];
        self.has_gaps |= added.iter().any(|value| value.is_nan());

        // Unlike `f32::max`, this is one instruction. A rise across a gap is NaN, and loses.
        let max = |known: f32, new: f32| if new > known { new } else { known };
        let per_m = self.samples_per_m();
        let rows = self.values[start.saturating_sub(columns)..].chunks(columns);
        for (row, next) in rows.clone().zip(rows.skip(1)) {
            let (mut max_rise, mut sum) = (self.max_rise, 0.0);
            for x in 1..columns {
                let rise = Vec2::new(row[x] - row[x - 1], next[x] - row[x]).abs();
                max_rise.x = max(max(max_rise.x, rise.x), (next[x] - next[x - 1]).abs());
                max_rise.y = max(max(max_rise.y, rise.y), (next[x - 1] - row[x - 1]).abs());
                sum += max(max(0.0, rise.x * per_m.x), rise.y * per_m.y);
            }
            (self.max_rise, self.slope_sum) = (max_rise, self.slope_sum + f64::from(sum));
        }
        Ok(())
    }

    fn samples_per_m(&self) -> Vec2 {
        ((self.samples - 1).as_dvec2() / (self.corners[1] - self.corners[0])).as_vec2()
    }

    /// Every row must have been pushed.
    pub fn finish(self) -> Raster {
        assert_eq!(self.values.len(), self.samples.element_product() as usize);
        let mean_slope = self.slope_sum / f64::from((self.samples - 1).element_product());
        let [low, high] = self.corners;
        Raster {
            slopes: [(self.max_rise * self.samples_per_m()).length(), mean_slope as f32],
            values: Arc::new(self.values),
            samples: self.samples,
            center: 0.5 * (low + high),
            size_m: high - low,
            range: if self.range[0] <= self.range[1] { self.range } else { [0.0; 2] },
            has_gaps: self.has_gaps,
            is_nearest: self.format.classes.is_some(),
            is_mirrored: false,
        }
    }
}
