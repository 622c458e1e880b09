//! Culls chunks and then instances, into meshes, cards and splats. `shaders/cull.wgsl` has the method.

use super::lists::Lists;
use crate::gpu::{Bindings, shaders::cull::PROGRAM};

pub fn cull(pass: &mut wgpu::ComputePass, bindings: &mut Bindings, lists: &Lists) {
    let groups = lists.spec.chunks.div_ceil(64);
    bindings.compute(pass, &PROGRAM, "weigh_chunks").dispatch_workgroups(groups, 1, 1);
    bindings.compute(pass, &PROGRAM, "list_chunks").dispatch_workgroups(groups, 1, 1);
    bindings.compute(pass, &PROGRAM, "classify_instances").dispatch_workgroups(lists.spec.chunk_groups(), 1, 1);
}
