//! Chooses the splats of each far chunk, by `merge.wgsl` and `summarise.wgsl`, and sums them into cells.

use super::Pass;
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

/// Each workgroup that draws splats first zeroes 8 KB of its memory. Where that is slow, or where most would
/// then be idle, there are at most this many.
const FEW_GROUPS: u32 = 256;

pub fn add(graph: &mut Graph, pass: &Pass) {
    let (chunks, cells) = (pass.frame.scene.chunks, pass.band_capacity());
    if !pass.frame.impostors {
        return graph.buffer(slot::SPLAT_SUMS, 0);
    }
    graph.buffer(slot::STALE_CHUNKS, chunks);
    graph.buffer(slot::SPLAT_JOBS, chunks * (CHUNK_SIZE / merge::JOB_SLOTS));
    graph.zeroed_buffer(slot::BLOCK_LAYERS, cells / 4);
    let (clear, draw, words) = match pass.frame.output {
        Output::Color => (&splat_color::CLEAR_SPLATS, &splat_color::DRAW_SPLATS, splat_color::CELL_WORDS),
        Output::Surface | Output::Gbuffer => {
            (&splat_surface::CLEAR_SPLATS, &splat_surface::DRAW_SPLATS, splat_surface::CELL_WORDS)
        }
        Output::Depth => (&splat_shadow::CLEAR_SPLATS, &splat_shadow::DRAW_SPLATS, splat_shadow::CELL_WORDS),
    };
    graph.buffer(slot::SPLAT_SUMS, cells * words);
    let per_chunk = chunks.div_ceil(64);
    graph.compute(
        "merge",
        [
            dispatch(&merge::ADD_LAYERS, per_chunk),
            dispatch(&merge::LIST_JOBS, per_chunk),
            dispatch(&summarise::SUMMARISE_CHUNKS, pass.groups(chunks, 16384)),
        ],
    );
    let has_few_groups = pass.has_few_splats || pass.frame.scene.slow_workgroup_memory;
    let groups = pass.groups(if has_few_groups { FEW_GROUPS.min(chunks) } else { chunks }, 2048);
    graph.compute("splat", [dispatch(clear, pass.groups(u32::MAX, 8192)), dispatch(draw, groups)]);
}
