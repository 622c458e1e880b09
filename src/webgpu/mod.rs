//! The WebGPU back end: the device, the bake and the renderer.

#[doc(hidden)]
pub mod atlas;
#[doc(hidden)]
pub mod bake;
mod caches;
pub mod device;
#[doc(hidden)]
pub mod mesh;
mod passes;
pub mod render;
pub mod techniques;
