//! Plans what a kept image must redraw. The plans are plain data, which both back ends carry out.

pub mod far_plan;
pub mod motion;
pub mod reprojection;
pub mod shadow_map;
pub mod sizes;
pub mod window;
