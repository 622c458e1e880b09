//! Frustum culling, and the choice between mesh, card and splat.

use super::{Pass, bin};
use crate::webgpu::{
    device::shaders::{cull, mesh_draws, slot},
    render::graph::{Graph, dispatch},
};

pub fn add(graph: &mut Graph, pass: &Pass) {
    let (scene, cards) = (pass.frame.scene, pass.card_capacity());
    let has_meshes = scene.mesh_draws > 0;
    graph.zeroed_buffer(slot::COUNTERS, if has_meshes { scene.assets * cull::MESH_LODS } else { 0 });
    graph.zeroed_buffer(slot::SCREEN_TILE_MASKS, bin::mask_words(pass.max_size));
    // A chunk with pinned instances can be in both the near and the far list.
    graph.buffer(slot::CHUNK_LISTS, 2 * scene.chunks);
    graph.buffer(slot::CARDS, cards);
    graph.buffer(slot::CARD_ENTRIES, cards);
    if !pass.frame.impostors && !has_meshes {
        return;
    }
    let (per_chunk, near_chunks) = (scene.chunks.div_ceil(64), pass.groups(scene.chunks, 1024));
    let dispatches = [
        Some(dispatch(&cull::WEIGH_CHUNKS, per_chunk)),
        Some(dispatch(&cull::LIST_CHUNKS, per_chunk)),
        has_meshes.then(|| dispatch(&cull::WEIGH_MESHES, near_chunks)),
        Some(dispatch(&cull::CLASSIFY_INSTANCES, near_chunks)),
        has_meshes.then(|| dispatch(&mesh_draws::COUNT_DRAWS, scene.mesh_draws.div_ceil(64))),
    ];
    graph.compute("cull", dispatches.into_iter().flatten());
}
