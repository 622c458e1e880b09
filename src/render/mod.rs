//! The passes of a frame. `frame.rs` shows their order.

mod asset_tables;
mod cascades;
mod cull;
mod frame;
mod ground;
mod inspect;
mod lists;
mod merge;
mod meshes;
mod pick;
mod plain;
mod present;
mod resolve;
mod reuse;
mod scene;
mod settings;
mod shadows;
mod sky;
mod sort;
mod splat;
mod store;
mod target;
mod temporal;
mod textures;
mod uniform;

pub use frame::{Drawn, Renderer};
pub use inspect::{AtlasOptions, AtlasPicture, Channel};
pub use present::Layer;
pub use scene::{Scene, SceneAsset, Shot};
pub use settings::{Output, Pipeline, Representation, Settings, Shading};
pub use target::Target;
