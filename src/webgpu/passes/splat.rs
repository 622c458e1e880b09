//! Chooses the splats of each far chunk, by `merge.wgsl` and `summarise.wgsl`, and sums them into cells.

use super::{MAX_BINDING_WORDS, Pass, tile_count};
use crate::{
    scene::CHUNK_SIZE,
    webgpu::{
        device::shaders::{merge, slot, splat_color, splat_shadow, splat_surface, summarise},
        render::{
            Output,
            graph::{Graph, dispatch},
        },
    },
};

/// Each workgroup that draws splats first zeroes 8 KB of its memory. Where that is slow, there are at most this many.
const FEW_GROUPS: u32 = 256;

impl Pass {
    fn splat_words(&self, size: [u32; 2], shift: u32) -> u64 {
        let per_cell = match self.frame.output {
            Output::Color => splat_color::CELL_WORDS,
            Output::Surface | Output::Gbuffer => splat_surface::CELL_WORDS,
            Output::Depth => splat_shadow::CELL_WORDS,
        };
        u64::from(tile_count(size, 1 << shift)) * u64::from(per_cell)
    }

    /// A splat cell is 2^this pixels a side. That is one pixel, unless the view is too large.
    pub fn splat_shift(&self) -> u32 {
        let fits = |&shift: &u32| {
            [self.frame.size, self.max_size].iter().all(|&it| self.splat_words(it, shift) <= MAX_BINDING_WORDS)
        };
        (0..).find(fits).unwrap_or(0)
    }
}

pub fn add(graph: &mut Graph, pass: &Pass) {
    let (chunks, shift) = (pass.frame.scene.chunks, pass.splat_shift());
    if !pass.frame.impostors {
        return graph.buffer(slot::SPLAT_SUMS, 0);
    }
    graph.buffer(slot::SPLAT_SUMS, pass.splat_words(pass.max_size, shift) as u32);
    graph.buffer(slot::STALE_CHUNKS, chunks);
    graph.buffer(slot::SPLAT_JOBS, chunks * (CHUNK_SIZE / merge::JOB_SLOTS));
    graph.buffer(slot::BLOCK_LAYERS, tile_count(pass.max_size, 2 << shift));
    graph.zeroed_buffer(slot::BLOCK_LAYERS, tile_count(pass.size, 2 << shift));
    let (clear, draw) = match pass.frame.output {
        Output::Color => (&splat_color::CLEAR_SPLATS, &splat_color::DRAW_SPLATS),
        Output::Surface | Output::Gbuffer => (&splat_surface::CLEAR_SPLATS, &splat_surface::DRAW_SPLATS),
        Output::Depth => (&splat_shadow::CLEAR_SPLATS, &splat_shadow::DRAW_SPLATS),
    };
    let per_chunk = chunks.div_ceil(64);
    graph.compute(
        "merge",
        [
            dispatch(&merge::ADD_LAYERS, per_chunk),
            dispatch(&merge::LIST_JOBS, per_chunk),
            dispatch(&summarise::SUMMARISE_CHUNKS, pass.groups(chunks, 8192)),
        ],
    );
    let groups =
        pass.groups(if pass.frame.scene.slow_workgroup_memory { FEW_GROUPS.min(chunks) } else { chunks }, 1024);
    graph.compute("splat", [dispatch(clear, pass.groups(u32::MAX, 4096)), dispatch(draw, groups)]);
}
