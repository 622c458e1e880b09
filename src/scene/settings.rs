//! How a scene is drawn.

use crate::{Error, ErrorCode, Result, error::within};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// As many entries as fit WebGPU's default limit on a storage binding.
pub const MAX_MESHES: u32 = 1 << 21;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Representation {
    /// Meshes near and impostors far.
    #[default]
    Auto,
    Mesh,
    Impostor,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Pipeline {
    #[default]
    Tuned,
    /// One instanced draw of everything: the oracle for tests and the baseline for benchmarks.
    Plain,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Shading {
    #[default]
    Lit,
    /// Base colour, without light or tone mapping.
    Albedo,
    /// Meshes orange, cards green and splats blue.
    Classes,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Tsify)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub struct Settings {
    pub representation: Representation,
    pub pipeline: Pipeline,
    pub shading: Shading,
    /// Antialiases meshes and the ground. Without it, plain cards also lose their per-pixel
    /// depth. Tuned impostors are always smooth.
    pub antialias: bool,
    /// Antialiases with TAA instead of 4× MSAA, which is faster. A snapshot still takes four samples, and so does a frame
    /// after a camera cut, unless the wind is moving.
    pub temporal: bool,
    /// Keeps the far field from frame to frame, and reprojects it. It is several times faster, and takes about 40 bytes
    /// per pixel. It needs `temporal`.
    pub far_field_cache: bool,
    /// Scales the size at which every asset becomes its mesh. Above 1 is faster and blurrier.
    pub mesh_switch: f32,
    /// Instances narrower than this many pixels may become splats.
    pub splat_pixels: f32,
    /// A view with more pixels than this is drawn smaller and scaled up: in WebGL, only its far field. Snapshots never are.
    pub max_pixels: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            representation: Representation::Auto,
            pipeline: Pipeline::Tuned,
            shading: Shading::Lit,
            antialias: true,
            temporal: true,
            far_field_cache: true,
            mesh_switch: 1.0,
            splat_pixels: 8.0,
            max_pixels: 2.5e6,
        }
    }
}

impl Settings {
    /// Refuses more instances than these settings can draw.
    pub fn check_count(&self, instances: usize) -> Result<()> {
        if self.representation == Representation::Mesh && instances > MAX_MESHES as usize {
            let remedy = "Use the 'auto' representation, and pin fewer";
            let message = format!("At most {MAX_MESHES} instances can be meshes at once. {remedy}.");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        Ok(())
    }

    /// The size at which a view of this size is drawn.
    pub fn frame_size(&self, size: [u32; 2]) -> [u32; 2] {
        let scale = (self.max_pixels / (f64::from(size[0]) * f64::from(size[1]))).sqrt().min(1.0);
        size.map(|side| ((f64::from(side) * scale) as u32).max(1))
    }

    pub fn check(&self) -> Result<()> {
        within("maxPixels", self.max_pixels, 1024.0..=1e9)?;
        within("meshSwitch", self.mesh_switch, 0.01..=100.0)?;
        within("splatPixels", self.splat_pixels, 0.01..=64.0).map(drop)
    }
}
