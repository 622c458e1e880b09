//! Models on the CPU.

mod builder;
#[cfg(feature = "codecs")]
mod compressed;
mod files;
mod geometry;
mod materials;
#[cfg(feature = "codecs")]
mod mutation;
mod nursery;
mod packs;
mod plants;
#[cfg(feature = "codecs")]
mod real_models;
mod refusals;
#[cfg(all(feature = "codecs", feature = "render"))]
mod saved_damage;
mod scene_graphs;
mod trunks;
