//! Finishes each pixel once. `shaders/resolve.wgsl` has the method.

use super::Output;
use crate::gpu::{
    Bindings,
    shaders::{resolve_color, resolve_multisampled, resolve_shadow, resolve_surface},
};

pub fn resolve(
    pass: &mut wgpu::ComputePass,
    bindings: &mut Bindings,
    size: [u32; 2],
    output: Output,
    multisampled: bool,
) {
    let program = match output {
        Output::Color if multisampled => &resolve_multisampled::PROGRAM,
        Output::Color => &resolve_color::PROGRAM,
        Output::Surface => &resolve_surface::PROGRAM,
        Output::Depth => &resolve_shadow::PROGRAM,
    };
    bindings.compute(pass, program, "resolve_pixels").dispatch_workgroups(size[0].div_ceil(8), size[1].div_ceil(8), 1);
}
