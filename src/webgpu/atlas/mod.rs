//! An asset's pictures on the GPU, and their place in its memory.

mod pages;
mod sheet;
mod stack;

pub use pages::{Pages, Placement};
pub use sheet::Sheet;

use crate::{
    asset::TileFrame,
    asset::{self},
    webgpu::device::shaders::{TileRecord, filter, resolve_color},
};

const _: () = assert!(
    asset::PAGE_SIZE == filter::PAGE_SIZE
        && asset::COARSE_SIDE >= crate::rules::LOOK_SIDE
        && asset::MAX_MARCH_STEPS == resolve_color::MAX_MARCH_STEPS
        && asset::MAX_REFINE_STEPS == resolve_color::MAX_REFINE_STEPS
);

impl TileFrame {
    /// A tile's GPU record, without its places in the pages.
    pub fn record(&self, tile_size: u32) -> TileRecord {
        TileRecord {
            u_axis: self.u.into(),
            v_axis: self.v.into(),
            depth_axis: self.depth.into(),
            texels_per_unit: self.density() * tile_size as f32,
            ..Default::default()
        }
    }
}
