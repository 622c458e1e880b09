//! The WebGPU back end: the device, the bake and the renderer.

pub mod atlas;
pub mod bake;
pub mod device;
pub mod mesh;
pub mod render;
pub mod techniques;
