//! A whole measurement: every size from every direction.

use super::{
    Probe, Score, Stage, direction,
    fidelity::spiral,
    gauge::Gauge,
    score::{pass_from_pixels, pass_pixels},
};
use crate::{Error, Result, Task, scene::Transforms};
use glam::Vec3;
use serde::{Deserialize, Serialize};
use tsify::Tsify;

const MAX_DIRECTIONS: u32 = 1024;
const MAX_SIZES: usize = 32;
const LARGEST_PIXELS: u32 = 1024;
/// The model is scaled to this radius in metres, so that the near plane clips no tiny one.
const RADIUS: f32 = 8.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct MeasureOptions {
    /// How many, on a spiral. The default is 32.
    pub directions: u32,
    /// Whether they go under the horizon too.
    pub below: bool,
    /// Widths of the bounding sphere on screen, in pixels. The default doubles from 2 to at least 128, and on
    /// until a texel is 2 pixels wide, or to 512.
    pub sizes: Option<Vec<u32>>,
}

impl Default for MeasureOptions {
    fn default() -> Self {
        Self { directions: 32, below: false, sizes: None }
    }
}

impl MeasureOptions {
    pub fn check(&self) -> Result<()> {
        if !(1..=MAX_DIRECTIONS).contains(&self.directions) {
            return Err(Error::argument("directions", format_args!("must be from 1 to {MAX_DIRECTIONS}")));
        }
        let fit = |sizes: &Vec<u32>| {
            (1..=MAX_SIZES).contains(&sizes.len()) && sizes.iter().all(|size| (1..=LARGEST_PIXELS).contains(size))
        };
        let rule =
            || Error::argument("sizes", format_args!("must hold 1 to {MAX_SIZES} widths from 1 to {LARGEST_PIXELS}"));
        self.sizes.as_ref().is_none_or(fit).then_some(()).ok_or_else(rule)
    }
}

/// Powers of two from `smallest`, until one reaches `enough` or 512.
pub(super) fn doubling_sizes(smallest: u32, enough: f32) -> Vec<u32> {
    std::iter::successors(Some(smallest), |&size| ((size as f32) < enough.min(512.0)).then_some(2 * size)).collect()
}

#[derive(Clone, Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct SizeScore {
    /// The width of the bounding sphere on screen.
    pub pixels: u32,
    /// Over all the directions.
    #[serde(flatten)]
    pub score: Score,
    /// In the order of [`Measurement::directions`].
    pub by_direction: Vec<Score>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
pub struct Measurement {
    /// The atlas alone.
    pub gpu_bytes: u64,
    pub mesh_bytes: u64,
    /// The largest width on screen at which the impostor passes for the mesh, or 0 if it passes at no size measured.
    pub pass_pixels: f64,
    /// The smallest size measured from which all pass, up to that one. It is 0 if none passes.
    pub pass_from_pixels: u32,
    /// Unit vectors from the model to the eye.
    pub directions: Vec<Vec3>,
    /// From the smallest up.
    pub sizes: Vec<SizeScore>,
}

impl Stage {
    /// Measures its asset against its mesh, a direction at a time. It removes the stage's instances.
    pub async fn measure(&mut self, options: &MeasureOptions, task: &dyn Task) -> Result<Measurement> {
        options.check()?;
        let (gpu_bytes, mesh_bytes) = self.bytes();
        let no_mesh = || Error::argument("asset", "has no mesh to be measured against. Bake it from its model");
        let mesh_bytes = mesh_bytes.ok_or_else(no_mesh)?;
        let usual = || doubling_sizes(2, (2.0 * self.impostor.texel_true_pixels()).max(128.0));
        let mut widths = options.sizes.clone().unwrap_or_else(usual);
        widths.sort_unstable();
        widths.dedup();
        let count = options.directions;
        let place = |index| match options.below {
            true => spiral(index, (2 * index + 1) as f32 / count as f32 - 1.0),
            false => direction(index, count),
        };
        let directions: Vec<_> = (0..count).map(place).collect();

        let (bounds, gpu) = (self.impostor.bounds, self.gpu().clone());
        let scale = RADIUS / bounds.radius();
        self.instances.clear();
        self.instances.add(Self::ASSET, Transforms { scales: Some(&[scale; 3]), ..Transforms::at(&[0.0; 3]) })?;
        let center = bounds.center().as_dvec3() * f64::from(scale);

        let mut sizes = Vec::new();
        for &pixels in &widths {
            let probe = Probe { center, radius: RADIUS.into(), toward_eye: Vec3::Z, pixels };
            let mut gauge = gpu.allocating(|| Gauge::new(&gpu, &probe)).await?;
            let (mut tallies, mut running) = (Vec::new(), None);
            for &toward_eye in &directions {
                task.checkpoint().await?;
                // Each direction is submitted while the one before it runs.
                if let Some(earlier) = running.replace(gauge.tally(self, &Probe { toward_eye, ..probe }, task).await?) {
                    tallies.extend(earlier.await?);
                }
                let done = sizes.len() as f32 + tallies.len() as f32 / count as f32;
                task.progress(done / widths.len() as f32);
            }
            if let Some(last) = running {
                tallies.extend(last.await?);
            }
            let by_direction = tallies.chunks(1).map(Score::of).collect();
            sizes.push(SizeScore { pixels, score: Score::of(&tallies), by_direction });
        }
        self.instances.clear();
        task.check()?;
        let curve: Vec<_> = sizes.iter().map(|size| (size.pixels, size.score.visibility)).collect();
        Ok(Measurement {
            gpu_bytes,
            mesh_bytes,
            pass_pixels: pass_pixels(&curve),
            pass_from_pixels: pass_from_pixels(&curve),
            directions,
            sizes,
        })
    }
}
