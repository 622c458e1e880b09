//! Birnam turns any glTF model into an impostor and draws a million of them.
//!
//! Data flows down the list of layers in `docs/architecture.md`, and a module imports only from those above it.

mod error;
pub mod model;
#[cfg(target_arch = "wasm32")]
pub mod web;
pub mod world;

pub use error::{Error, ErrorCode, Result};
