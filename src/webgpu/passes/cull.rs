//! Frustum and occlusion culling, and the choice between mesh, card and splat.

use super::{Pass, bin};
use crate::webgpu::{
    device::{
        PipelineSpec,
        shaders::{cull, mesh_draws, slot},
    },
    render::graph::{Dispatch, Graph, dispatch},
};

impl Pass {
    fn near_chunk_groups(&self) -> u32 {
        self.groups(self.frame.scene.chunks, 2048)
    }

    fn count_draws(&self, occluders: bool) -> Option<Dispatch> {
        let spec = PipelineSpec::from(&mesh_draws::COUNT_DRAWS).with(&[("OCCLUDERS", occluders.into())]);
        (self.frame.scene.mesh_draws > 0).then(|| dispatch(spec, self.frame.scene.mesh_draws.div_ceil(64)))
    }
}

/// Lists the near and the far chunks, and counts the meshes that the near ones hold.
pub fn add_chunks(graph: &mut Graph, pass: &Pass) {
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
    let per_chunk = scene.chunks.div_ceil(64);
    graph.compute("cull", [dispatch(&cull::WEIGH_CHUNKS, per_chunk), dispatch(&cull::LIST_CHUNKS, per_chunk)]);
    graph.compute("cull", has_meshes.then(|| dispatch(&cull::WEIGH_MESHES, pass.near_chunk_groups())));
}

pub fn add_occluders(graph: &mut Graph, pass: &Pass) {
    graph.compute("cull", [dispatch(&cull::LIST_OCCLUDERS, pass.near_chunk_groups())]);
    graph.compute("cull", pass.count_draws(true));
}

/// Lists the cards, and the meshes that are not occluders.
pub fn add_instances(graph: &mut Graph, pass: &Pass) {
    if pass.frame.impostors || pass.frame.scene.mesh_draws > 0 {
        graph.compute("cull", [dispatch(&cull::CLASSIFY_INSTANCES, pass.near_chunk_groups())]);
        graph.compute("cull", pass.count_draws(false));
    }
}
