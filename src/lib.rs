//! Birnam turns any glTF model into an impostor and draws a million of them.
//!
//! Data flows down the list of layers in `docs/contributing/architecture.md`, and a module imports only from those above it.
//! [`engine::Birnam`] ties them together.

mod error;
mod math;
mod task;

pub mod asset;
pub mod engine;
pub mod layouts;
pub mod model;
pub mod saved;
pub mod scene;
pub mod webgl;

#[cfg(feature = "render")]
pub mod measure;
#[cfg(feature = "render")]
pub mod webgpu;

#[cfg(target_arch = "wasm32")]
pub mod web;

pub use error::{Error, ErrorCode, Result};
pub use task::Task;
