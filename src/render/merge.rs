//! Chooses how many of each far chunk's instances to draw. `shaders/merge.wgsl` has the method.

use super::lists::Lists;
use crate::gpu::{Bindings, shaders};

pub fn merge(pass: &mut wgpu::ComputePass, bindings: &mut Bindings, lists: &Lists, multisampled: bool) {
    let program = if multisampled { &shaders::merge_multisampled::PROGRAM } else { &shaders::merge::PROGRAM };
    let groups = (lists.spec.chunks * shaders::merge::MERGE_LANES).div_ceil(64);
    for entry in ["add_layers", "list_jobs"] {
        bindings.compute(pass, program, entry).dispatch_workgroups(groups, 1, 1);
    }
}
