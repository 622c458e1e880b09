//! Impostors against their meshes, and the frame against the clock.

mod fidelity;
mod picture;
mod stage;

pub use fidelity::{Comparison, Probe, direction};
pub use picture::Picture;
pub use stage::Stage;
