//! What a view keeps from one frame to the next. Each cache redraws only what has changed or gone stale.

pub mod cascades;
pub mod far_field;
pub mod history;
pub use crate::caches::shadow_map;
