//! Orders the cards from front to back and bins them by pixel. `shaders/sort.wgsl` and `outline.wgsl` have the method.

use super::lists::Lists;
use crate::gpu::{
    Bindings,
    shaders::{outline, sort::PROGRAM},
};

pub fn sort(pass: &mut wgpu::ComputePass, bindings: &mut Bindings, lists: &Lists) {
    // At least enough threads to clear the masks quickly.
    let groups = lists.spec.card_capacity().div_ceil(64).max(32);
    for (entry, groups) in
        [("count_cards", groups), ("scan_buckets", 1), ("bucket_cards", groups), ("mark_cards", groups)]
    {
        bindings.compute(pass, &PROGRAM, entry).dispatch_workgroups(groups, 1, 1);
    }
    bindings.compute(pass, &outline::PROGRAM, "outline_cards").dispatch_workgroups(
        lists.spec.large_card_groups(),
        1,
        1,
    );
}
