//! Tests that draw. They share one device, with WebGPU's default limits, and fail if there is no adapter.

#![cfg(all(feature = "render", not(target_arch = "wasm32")))]

mod merging;
mod models;
mod support;
mod techniques_support;

mod detail;
mod editing;
mod far_field;
mod measuring;
mod pipelines;
mod pitfalls;
#[cfg(feature = "codecs")]
mod saved;
#[cfg(feature = "cli")]
mod saved_command;
mod saved_compression;
mod shadows;
mod techniques;
mod techniques_billboards;
mod techniques_layouts;
mod techniques_true_impostor;
