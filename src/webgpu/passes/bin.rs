//! Lists the cards over each screen tile, and the screen tiles that hold anything.

use super::{Pass, raster::RasterFormat, tile_count};
use crate::webgpu::{
    device::shaders::{
        bin_multisampled, bin_shadow,
        bin_view::{self, TILE_PIXELS},
        slot,
    },
    render::{
        Output,
        graph::{Graph, Step, dispatch_over},
    },
};

/// The size of the masks that `screen_tiles.wgsl` describes: two planes, with 16 tiles in a word.
pub fn mask_words(size: [u32; 2]) -> u32 {
    2 * size[0].div_ceil(16 * TILE_PIXELS) * size[1].div_ceil(TILE_PIXELS)
}

impl Pass {
    /// The workgroups of a pass that strides through the list of active tiles.
    pub(super) fn tile_groups(&self) -> u32 {
        self.groups(tile_count(self.band_size(), TILE_PIXELS), TILE_PIXELS * TILE_PIXELS)
    }
}

pub fn add(graph: &mut Graph, pass: &Pass) {
    let tiles = pass.band_capacity() / (TILE_PIXELS * TILE_PIXELS);
    graph.buffer(slot::SCREEN_TILE_CARDS, if pass.frame.impostors { tiles } else { 0 });
    graph.buffer(slot::ACTIVE_TILES, tiles);
    graph.steps.push(Step::Clear(slot::ACTIVE_TILES, 0..4));
    let entry = match (pass.frame.output, pass.frame.raster) {
        (Output::Depth, _) => &bin_shadow::BIN_TILES,
        (_, Some(RasterFormat::Multisampled)) => &bin_multisampled::BIN_TILES,
        _ => &bin_view::BIN_TILES,
    };
    graph.compute("bin", [dispatch_over(entry, pass.band_size(), [8 * TILE_PIXELS, 4 * TILE_PIXELS])]);
}
