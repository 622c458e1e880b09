//! What all views of a scene share on the GPU, and the renderer that each view has. `frame.rs` gives the order of passes.

mod asset_tables;
mod cover_heap;
mod cover_records;
pub(super) mod covers;
mod execute;
pub(super) mod frame;
pub(super) mod graph;
pub(super) mod ground;
mod inspect;
pub(super) mod mesh_calls;
mod meshes;
pub(super) mod output;
mod pipeline_set;
mod plan;
mod renderer;
mod reuse;
mod scene;
mod scratch;
mod sky;
mod store;
mod target;
pub(super) mod uniform;
pub(super) use crate::caches::window;

pub use super::passes::{pick::PickReadback, present::Destination};
pub use ground::ground_bytes;
pub use inspect::{AtlasOptions, AtlasPicture, Channel};
pub use pipeline_set::{AssetMix, PipelineSet};
pub use renderer::{Drawn, Renderer};
pub use scene::{FrameInput, GpuScene};
pub use store::Store;
pub use target::Target;

pub use crate::scene::{Pipeline, Representation, Settings, Shading};

/// What a frame gives for each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize, tsify::Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum Output {
    Color,
    /// The unlit surface.
    Surface,
    /// The same surface, packed into two integer textures for a host's own shaders.
    Gbuffer,
    /// Depth alone, for a shadow map. Impostors stand in for all meshes.
    Depth,
}

pub struct SceneAsset {
    pub impostor: crate::asset::Impostor,
    pub placement: crate::webgpu::atlas::Placement,
    /// `None` without one, and while it is not resident.
    pub mesh: Option<std::rc::Rc<crate::webgpu::mesh::Mesh>>,
    /// The scene's revision when it was installed, and its `detail_revision` when its mips last came, went or moved.
    installed: u64,
    placed: u64,
}
