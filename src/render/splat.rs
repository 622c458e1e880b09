//! Draws the far field. `shaders/splat.wgsl` has the method.

use super::{Output, lists::Lists};
use crate::gpu::{
    Bindings,
    shaders::{splat_color, splat_multisampled, splat_shadow, splat_surface},
};

/// Thickness, weight and depth, and then the paint.
pub fn cell_words(output: Output) -> u32 {
    3 + match output {
        Output::Color => splat_color::PAINT_WORDS,
        Output::Surface => splat_surface::PAINT_WORDS,
        Output::Depth => splat_shadow::PAINT_WORDS,
    }
}

pub fn splat(pass: &mut wgpu::ComputePass, bindings: &mut Bindings, lists: &Lists, output: Output, multisampled: bool) {
    let program = match output {
        Output::Color if multisampled => &splat_multisampled::PROGRAM,
        Output::Color => &splat_color::PROGRAM,
        Output::Surface => &splat_surface::PROGRAM,
        Output::Depth => &splat_shadow::PROGRAM,
    };
    bindings.compute(pass, program, "draw_splats").dispatch_workgroups(lists.spec.chunk_groups(), 1, 1);
}
