//! What a frame is asked for.

pub use crate::world::{Pipeline, Representation, Settings, Shading};

/// What a frame gives for each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Output {
    Color,
    /// The unlit surface.
    Surface,
    /// Depth alone, for a shadow map. Impostors stand in for all meshes.
    Depth,
}
