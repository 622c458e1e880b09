//! How a scene is drawn.

use super::meshes::{MOST_MESHES, too_many_meshes};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Representation {
    /// Meshes near and impostors far.
    #[default]
    Auto,
    Mesh,
    Impostor,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pipeline {
    #[default]
    Tuned,
    /// One instanced draw of everything: the oracle for tests and the baseline for benchmarks.
    Plain,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shading {
    #[default]
    Lit,
    /// Base colour, without light or tone mapping.
    Albedo,
    /// Meshes orange, cards green and splats blue.
    Classes,
}

/// What a frame gives for each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Output {
    Color,
    /// The unlit surface.
    Surface,
    /// Depth alone, for a shadow map. Impostors stand in for all meshes.
    Depth,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Settings {
    pub representation: Representation,
    pub pipeline: Pipeline,
    pub shading: Shading,
    /// Four samples a pixel for meshes and the ground. Without it, plain cards also lose their depth
    /// for each pixel. Tuned impostors are always smooth.
    pub antialias: bool,
    /// Antialiases by blending each frame's meshes with the last's, instead of with four samples. It is faster.
    /// A frame that does not follow on from the last one, and a snapshot, still take four samples.
    pub temporal: bool,
    /// Scales the size at which every asset becomes its mesh. Above 1 is faster and blurrier.
    pub mesh_switch: f32,
    /// Instances narrower than this many pixels may become splats.
    pub splat_pixels: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            representation: Representation::Auto,
            pipeline: Pipeline::Tuned,
            shading: Shading::Lit,
            antialias: true,
            temporal: true,
            mesh_switch: 1.0,
            splat_pixels: 8.0,
        }
    }
}

impl Settings {
    /// Refuses more instances than these settings can draw.
    pub fn check_count(&self, instances: usize) -> Result<()> {
        if self.representation == Representation::Mesh && instances > MOST_MESHES as usize {
            return Err(too_many_meshes());
        }
        Ok(())
    }

    pub fn check(&self) -> Result<()> {
        if !(0.01..=100.0).contains(&self.mesh_switch) {
            return Err(Error::argument("meshSwitch", "must be from 0.01 to 100"));
        }
        if !(0.01..=64.0).contains(&self.splat_pixels) {
            return Err(Error::argument("splatPixels", "must be from 0.01 to 64"));
        }
        Ok(())
    }
}
