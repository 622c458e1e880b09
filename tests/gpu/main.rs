//! Tests that draw. They share one device, with WebGPU's default limits, and fail if there is no adapter.

#![cfg(all(feature = "render", not(target_arch = "wasm32")))]

mod merging;
mod models;
mod support;
mod tasks;
mod techniques_support;

mod budget;
mod caches;
mod continuity;
mod cover_edits;
mod covers;
mod cut_outs;
mod detail;
mod editing;
mod far_field;
#[cfg(feature = "codecs")]
mod file_format;
mod full_lists;
mod leaf_colors;
mod measuring;
mod near_field;
mod pipelines;
mod pipelines_ahead;
mod pitfalls;
mod random_edits;
mod random_streams;
#[cfg(feature = "codecs")]
mod residency;
#[cfg(feature = "codecs")]
mod saved;
#[cfg(feature = "cli")]
mod saved_command;
mod saved_compression;
mod shadows;
mod sharpness;
mod techniques;
mod techniques_billboards;
mod techniques_layouts;
mod techniques_true_impostor;
mod terrain;
