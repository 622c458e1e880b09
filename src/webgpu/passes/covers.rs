//! Puts what the eye sees of the covers into the store, by `plots.wgsl` and `derive.wgsl`.

use super::{MAX_GROUPS, Pass};
use crate::webgpu::{
    device::shaders::{derive, plots},
    render::graph::{Graph, dispatch, dispatch_over},
};

pub fn add(graph: &mut Graph, pass: &Pass) {
    let Some(covers) = pass.frame.scene.covers else { return };
    let size = [covers.chunks, covers.count];
    graph.compute(
        "cover",
        [
            dispatch(&plots::CHOOSE_PLOTS, covers.count),
            dispatch_over(&derive::DERIVE_CHUNKS, [covers.chunks.min(MAX_GROUPS), covers.count], [8, 1]),
            dispatch_over(&derive::SHOW_CHUNKS, size, [64, 1]),
        ],
    );
}
