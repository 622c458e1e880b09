//! Impostors against their meshes, and the frame against the clock.

mod fidelity;
#[cfg(not(target_arch = "wasm32"))]
mod forest;
mod picture;
mod stage;

pub use fidelity::{Comparison, Probe, direction};
#[cfg(not(target_arch = "wasm32"))]
pub use forest::{ForestOptions, ForestReport, Timing, ViewReport, forest};
pub use picture::Picture;
pub use stage::Stage;
