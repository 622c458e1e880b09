//! The passes of a frame. `plan.rs` shows their order.

mod asset_tables;
mod cascades;
mod continuity;
mod cover_heap;
mod cover_records;
mod covers;
mod destination;
mod execute;
mod frame;
mod ground;
mod inspect;
mod lists;
mod mesh_calls;
mod meshes;
mod outlook;
mod pick;
mod plain;
mod plan;
mod present;
mod reuse;
mod scene;
mod shadows;
mod sky;
mod store;
mod summaries;
mod target;
mod temporal;
mod textures;
mod uniform;

pub use destination::Destination;
pub use frame::{Drawn, Renderer};
pub use ground::ground_bytes;
pub use inspect::{AtlasOptions, AtlasPicture, Channel};
pub use outlook::{AssetMix, Outlook};
pub use pick::Sighting;
pub use present::Layer;
pub use scene::{Scene, Shot};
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
    /// Depth alone, for a shadow map. Impostors stand in for all meshes.
    Depth,
}

pub struct SceneAsset {
    pub impostor: crate::asset::Impostor,
    pub placement: crate::webgpu::atlas::Placement,
    pub mesh: Option<std::rc::Rc<crate::webgpu::mesh::Mesh>>,
}
