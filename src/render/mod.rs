//! The passes of a frame. `plan.rs` shows their order.

mod asset_tables;
mod cascades;
mod continuity;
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
mod settings;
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
pub use inspect::{AtlasOptions, AtlasPicture, Channel};
pub use outlook::{AssetMix, Outlook};
pub use present::Layer;
pub use scene::{Scene, SceneAsset, Shot};
pub use settings::{Output, Pipeline, Representation, Settings, Shading};
pub use target::Target;
