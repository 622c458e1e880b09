//! One file for each pass, named as its shader in `shaders/passes/` is. `render/frame.rs` gives their order.

mod band;
pub mod bin;
pub mod covers;
pub mod cull;
pub mod far_store;
pub mod pick;
pub mod present;
pub mod pyramid;
pub mod raster;
pub mod resolve;
pub mod sort;
pub mod splat;
pub mod taa;
pub mod trace;

use super::render::frame::FrameConfig;

/// WebGPU's default limit on a storage binding, in 32-bit words.
const MAX_BINDING_WORDS: u64 = 32 << 20;
/// A pass over a list has at most this many workgroups, which stride through it. Indirect dispatches would leave none
/// idle, but a browser validates each of those with a dispatch of its own, which costs more than the idle groups.
const MAX_GROUPS: u32 = 2048;

/// One run of the passes, over a whole view or over a window of a cached image.
#[derive(Clone, Copy)]
pub struct Pass {
    pub frame: FrameConfig,
    /// In pixels.
    pub size: [u32; 2],
    /// The largest window of this kind. Scratch memory is sized for it, so it does not change from frame to frame.
    pub max_size: [u32; 2],
    /// Whether the far-field cache holds nearly all that is small.
    pub has_few_splats: bool,
}

impl Pass {
    /// The workgroups for a list of up to `items`, given one group for so many pixels.
    fn groups(&self, items: u32, pixels_per_group: u32) -> u32 {
        (self.size[0] * self.size[1] / pixels_per_group).clamp(16, MAX_GROUPS).min(items.max(1))
    }
}

/// How many squares of this side cover an image.
fn tile_count(size: [u32; 2], side: u32) -> u32 {
    size[0].div_ceil(side) * size[1].div_ceil(side)
}
