//! The plain pipeline's one draw. `shaders/passes/plain.wgsl` has the rest.

use super::textures::RasterFormat;
use crate::webgpu::device::{Bindings, RenderSpec, depth_test, shaders::plain};

pub fn spec(format: RasterFormat) -> RenderSpec {
    let fragment = if format == RasterFormat::Multisampled { &plain::EXACT_FRAGMENT } else { &plain::FLAT_FRAGMENT };
    RenderSpec {
        depth: depth_test(RasterFormat::DEPTH, wgpu::CompareFunction::Greater, true),
        primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
        ..format.spec(&plain::PLAIN_VERTEX, fragment)
    }
}

pub fn draw(pass: &mut wgpu::RenderPass, bindings: &mut Bindings, format: RasterFormat, slots: u32) {
    bindings.render(pass, spec(format)).draw(0..4, 0..slots);
}
