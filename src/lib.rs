//! Birnam turns any glTF model into an impostor and draws a million of them.
//!
//! `docs/contributing/architecture.md` lists the modules.
//! [`model`] loads and grows models, and [`engine::Engine`] ties the layers together.
//!
//! The hidden modules are public only for the integration tests and the benchmarks, and may change in any release.

mod error;
mod json;
mod math;
mod task;

pub mod asset;
// Without a back end, no engine can be made.
#[cfg(feature = "shaders")]
pub mod engine;
#[doc(hidden)]
pub mod layouts;
pub mod model;
#[doc(hidden)]
pub mod saved;
pub mod scene;

// WebGL uses only some of it.
#[cfg(feature = "shaders")]
#[cfg_attr(not(feature = "render"), allow(dead_code))]
mod caches;
#[cfg(feature = "render")]
pub mod measure;
#[cfg(feature = "shaders")]
mod rules;
#[cfg(feature = "webgl")]
#[doc(hidden)]
pub mod webgl;
#[cfg(feature = "render")]
pub mod webgpu;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(any(feature = "cli", not(target_arch = "wasm32")))]
#[doc(hidden)]
pub mod os;

#[cfg(all(target_arch = "wasm32", not(feature = "cli")))]
mod web;

pub use error::{Error, ErrorCode, Result};
pub use task::Task;
