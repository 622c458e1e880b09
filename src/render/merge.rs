//! Chooses how many of each far chunk's instances to draw. `shaders/merge.wgsl` has the method.

use super::lists::Lists;
use crate::gpu::{
    Bindings,
    shaders::{self, Plan},
};
use std::mem::offset_of;

pub fn merge(pass: &mut wgpu::ComputePass, bindings: &mut Bindings, lists: &Lists, multisampled: bool) {
    let program = if multisampled { &shaders::merge_multisampled::PROGRAM } else { &shaders::merge::PROGRAM };
    let each_chunk = offset_of!(Plan, far_chunks) as u64;
    bindings.compute(pass, program, "add_layers").dispatch_workgroups_indirect(&lists.plan, each_chunk);
    bindings.compute(pass, program, "list_jobs").dispatch_workgroups_indirect(&lists.plan, each_chunk);
    bindings.compute(pass, program, "plan_splats").dispatch_workgroups(1, 1, 1);
}
