//! Orders the cards from front to back and bins them by pixel. `shaders/sort.wgsl` and `outline.wgsl` have the method.

use super::lists::Lists;
use crate::gpu::{
    Bindings,
    shaders::{Plan, outline, sort::PROGRAM},
};
use std::mem::offset_of;

pub fn sort(pass: &mut wgpu::ComputePass, bindings: &mut Bindings, lists: &Lists) {
    let each_card = offset_of!(Plan, cards) as u64;
    bindings.compute(pass, &PROGRAM, "plan_cards").dispatch_workgroups(1, 1, 1);
    bindings.compute(pass, &PROGRAM, "count_cards").dispatch_workgroups_indirect(&lists.plan, each_card);
    bindings.compute(pass, &PROGRAM, "scan_buckets").dispatch_workgroups(1, 1, 1);
    bindings.compute(pass, &PROGRAM, "bucket_cards").dispatch_workgroups_indirect(&lists.plan, each_card);
    bindings.compute(pass, &PROGRAM, "mark_cards").dispatch_workgroups_indirect(&lists.plan, each_card);
    bindings.compute(pass, &PROGRAM, "plan_outlines").dispatch_workgroups(1, 1, 1);
    let each_large_card = offset_of!(Plan, large_cards) as u64;
    bindings
        .compute(pass, &outline::PROGRAM, "outline_cards")
        .dispatch_workgroups_indirect(&lists.plan, each_large_card);
}
