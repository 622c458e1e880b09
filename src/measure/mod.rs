//! Impostors against their meshes, and the frame against the clock.

#[doc(hidden)]
pub mod candidates;
mod fidelity;
#[cfg(not(target_arch = "wasm32"))]
mod forest;
mod gauge;
mod picture;
mod score;
mod stage;
mod survey;

pub use candidates::Budget;
pub use fidelity::{Comparison, Probe, direction};
#[cfg(not(target_arch = "wasm32"))]
pub use forest::{ForestOptions, ForestReport, Timing, ViewReport, forest};
pub use picture::Picture;
pub use score::Score;
pub use stage::Stage;
pub use survey::{MeasureOptions, Measurement, SizeScore};
