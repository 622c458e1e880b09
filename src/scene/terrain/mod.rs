//! The ground: a raster of heights, perhaps with a picture laid over it.

mod erosion;
mod hills;

use std::sync::Arc;

use glam::{DVec2, Vec3};

use super::raster::{GapFill, MAX_RASTER_SIDE, MAX_VALUE, Raster, RasterBuilder, range_of};
use crate::model::Image;
use crate::{Error, ErrorCode, Result, Task};

/// The most samples along one side.
pub const MAX_TERRAIN_SIDE: u32 = 4097;

/// Clones share their samples.
#[derive(Clone, Debug, PartialEq)]
pub struct Terrain {
    raster: Raster,
    /// The raster without its gaps, which is what is drawn.
    surface: Raster,
    color: Option<Arc<Image>>,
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
        if !(0.0..=MAX_VALUE).contains(&height_m) {
            return Err(Error::argument("height", "must be from 0 to 10,000 km"));
        }
        let mut heights = hills::generate(seed.into());
        let [low, high] = range_of(&heights);
        heights.iter_mut().for_each(|height| *height = (*height - low) / (high - low) * height_m);
        Self::from_heights(hills::SIDE as u32, heights, size_m)
    }

    /// Fails if a square of heights cannot have so many samples a side.
    pub fn check_side(side: u32) -> Result<()> {
        if side > MAX_TERRAIN_SIDE {
            let message = format!("`side` is {side}, and a terrain has at most {MAX_TERRAIN_SIDE} samples a side.");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        Ok(())
    }

    /// Takes `side`² heights in metres, for a square that is centred on the origin and mirrored beyond its edges.
    pub fn from_heights(side: u32, heights: Vec<f32>, size_m: f32) -> Result<Self> {
        Self::check_side(side)?;
        if side < 2 {
            return Err(Error::argument("side", "must be at least 2"));
        }
        if heights.len() != (side * side) as usize {
            let rule = format!("must hold {side} × {side} numbers, not {}", heights.len());
            return Err(Error::argument("heights", rule));
        }
        check_size(size_m)?;
        heights.iter().try_for_each(|&height| check_height("heights", height))?;
        let half = f64::from(size_m) / 2.0;
        let mut builder = RasterBuilder::new(heights.len(), side, [-half, -half, half, half], Default::default())?;
        builder.push_exact(&heights)?;
        let raster = builder.finish().mirrored();
        Ok(Self { surface: raster.clone(), raster, color: None })
    }

    /// Heights in metres. Unless the raster is mirrored, nothing is drawn beyond its edges.
    /// Where it has no data, nothing is planted, and the ground is drawn at the nearest known height.
    pub async fn from_raster(raster: Raster, task: &dyn Task) -> Result<Self> {
        let mut surface = raster.clone();
        if raster.has_gaps() {
            let mut fill = GapFill::new(raster.values().to_vec(), raster.samples().x);
            while !fill.step(1 << 20) {
                task.checkpoint().await?;
            }
            if fill.values[0].is_nan() {
                return Err(Error::argument("ground", "must have data in at least one sample"));
            }
            surface = raster.with_filled_gaps(fill);
        }
        Ok(Self { raster, surface, color: None })
    }

    /// With an sRGB picture that covers the raster, its top row at the least z, in place of meadow, litter and rock.
    pub fn with_color(self, image: Image) -> Result<Self> {
        let (width, height) = (image.width as usize, image.height as usize);
        let is_sized = [image.width, image.height].iter().all(|side| (1..=MAX_RASTER_SIDE).contains(side));
        if !is_sized || image.rgba.len() != 4 * width * height {
            return Err(Error::argument(
                "color",
                format!("must hold whole RGBA pixels, 1 to {MAX_RASTER_SIDE} a side"),
            ));
        }
        Ok(Self { color: Some(Arc::new(image)), ..self })
    }

    pub fn color(&self) -> Option<&Image> {
        self.color.as_deref()
    }

    pub fn raster(&self) -> &Raster {
        &self.raster
    }

    /// How many samples lie along x.
    pub fn side(&self) -> u32 {
        self.raster.samples().x
    }

    /// The length along x, in metres.
    pub fn size(&self) -> f32 {
        self.raster.size().x as f32
    }

    pub fn heights(&self) -> &[f32] {
        self.surface.values()
    }

    /// The lowest and the highest sample.
    pub fn range(&self) -> [f32; 2] {
        self.raster.range()
    }

    /// Bilinear between the samples.
    pub fn height(&self, x: f64, z: f64) -> f32 {
        self.surface.surface(DVec2::new(x, z)).0
    }

    /// The unit normal of the bilinear surface.
    pub fn normal(&self, x: f64, z: f64) -> Vec3 {
        let gradient = self.surface.surface(DVec2::new(x, z)).1;
        Vec3::new(-gradient.x, 1.0, -gradient.y).normalize()
    }
}

fn check_size(size_m: f32) -> Result<()> {
    let is_valid = (1e-3..=MAX_VALUE).contains(&size_m);
    if is_valid { Ok(()) } else { Err(Error::argument("size", "must be from 1 mm to 10,000 km")) }
}

fn check_height(name: &str, height_m: f32) -> Result<()> {
    if height_m.abs() <= MAX_VALUE { Ok(()) } else { Err(Error::argument(name, "must be finite and within 10,000 km")) }
}
