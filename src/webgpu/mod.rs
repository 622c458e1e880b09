//! The WebGPU back end: the device, the bake and the renderer.

pub mod atlas;
pub mod bake;
mod caches;
pub mod device;
pub mod mesh;
mod passes;
pub mod render;
pub mod techniques;
