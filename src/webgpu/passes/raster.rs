//! The render pass: the ground's depth, the near meshes, and the plain pipeline's cards.

use super::Pass;
use crate::{
    scene::CHUNK_SIZE,
    webgpu::{
        device::{
            RenderSpec, depth_test,
            shaders::{Entry, Frame, ground, plain, slot},
        },
        render::{
            Output,
            graph::{Attachment, Draw, Graph, RenderPass},
            mesh_calls::MeshStyle,
        },
    },
};
use wgpu::{CompareFunction, TextureFormat};

const PATCH_LAYOUT: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: 4,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![0 => Uint8x4],
};

/// What the raster pass writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RasterFormat {
    /// One unlit sample per pixel. `shaders/shared/raster_texel.wgsl` has its layout.
    Surface,
    /// Lit colour, with 4× MSAA.
    Multisampled,
}

impl RasterFormat {
    pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;

    pub fn color(self) -> TextureFormat {
        if self == Self::Surface { TextureFormat::Rgba32Uint } else { TextureFormat::Rgba16Float }
    }

    pub fn samples(self) -> u32 {
        if self == Self::Multisampled { 4 } else { 1 }
    }

    pub fn spec(self, vertex: &'static Entry, fragment: &'static Entry) -> RenderSpec {
        let depth = depth_test(Self::DEPTH, CompareFunction::Greater, true);
        RenderSpec { samples: self.samples(), depth, ..RenderSpec::new(vertex, fragment, &[self.color()]) }
    }
}

pub fn add(graph: &mut Graph, pass: &Pass, uniform: &Frame, ground_patches: &[u32]) {
    let frame = pass.frame;
    if frame.output == Output::Depth {
        return;
    }
    // Later passes bind both textures, so without a draw they are one texel each.
    let format = frame.raster.unwrap_or(RasterFormat::Surface);
    let has_color = frame.plain || frame.scene.mesh_draws > 0;
    let size = if has_color || frame.scene.ground { pass.max_size } else { [1; 2] };
    graph.attachment(slot::RASTER_COLOR, size, format.color(), format.samples());
    graph.attachment(slot::RASTER_DEPTH, size, RasterFormat::DEPTH, format.samples());

    let mut draws = Vec::new();
    if frame.scene.ground && !ground_patches.is_empty() {
        let mut spec = format.spec(&ground::GROUND_VERTEX, &ground::GROUND_FRAGMENT).depth_only();
        spec.buffers = &[Some(PATCH_LAYOUT)];
        spec.targets.truncate(has_color.into());
        let first = graph.ground_patches.len() as u32;
        graph.ground_patches.extend(ground_patches);
        draws.push(Draw::Ground(spec, first..graph.ground_patches.len() as u32));
    }
    if frame.plain {
        let fragment =
            if format == RasterFormat::Multisampled { &plain::EXACT_FRAGMENT } else { &plain::FLAT_FRAGMENT };
        let mut spec = format.spec(&plain::PLAIN_VERTEX, fragment);
        spec.primitive.topology = wgpu::PrimitiveTopology::TriangleStrip;
        draws.push(Draw::Procedural(spec, 4, uniform.chunk_count * CHUNK_SIZE));
    }
    if frame.scene.mesh_draws > 0 {
        draws.push(Draw::Meshes(MeshStyle { format, cull: !frame.scene.mirrored, output: frame.output }));
    }
    if !draws.is_empty() {
        graph.render(RenderPass {
            label: if frame.plain { "plain" } else { "raster" },
            colors: Vec::from_iter(has_color.then_some(Attachment::Slot(slot::RASTER_COLOR))),
            clear_colors: true,
            depth: Some((Attachment::Slot(slot::RASTER_DEPTH), Some(0.0))),
            viewport: [0, 0, pass.size[0], pass.size[1]],
            draws,
        });
    }
}
