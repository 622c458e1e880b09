//! The plain pipeline's one draw. `shaders/passes/plain.wgsl` has the rest.

use super::textures::RasterFormat;
use crate::webgpu::device::{Bindings, RenderSpec, depth_test, shaders::plain::PROGRAM};

pub fn spec(format: RasterFormat) -> RenderSpec {
    let fragment = if format == RasterFormat::Multisampled { "exact_fragment" } else { "flat_fragment" };
    RenderSpec {
        depth: depth_test(RasterFormat::DEPTH, wgpu::CompareFunction::Greater, true),
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
        ..format.spec(&PROGRAM, "plain_vertex", fragment)
    }
}

pub fn draw(pass: &mut wgpu::RenderPass, bindings: &mut Bindings, format: RasterFormat, slots: u32) {
    bindings.render(pass, spec(format)).draw(0..4, 0..slots);
}
