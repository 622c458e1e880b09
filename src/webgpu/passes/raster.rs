//! The render passes: the ground's depth, the near meshes, and the plain pipeline's cards.

use super::Pass;
use crate::{
    scene::CHUNK_SIZE,
    webgpu::{
        device::{
            RenderSpec, depth_test,
            shaders::{Entry, Frame, TextureSlot, ground, plain, slot},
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

const COLOR_SLOTS: [TextureSlot; 2] = [slot::RASTER_COLOR, slot::RASTER_MASK];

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

    pub fn colors(self) -> &'static [TextureFormat] {
        match self {
            Self::Surface => &[TextureFormat::Rgba32Uint, TextureFormat::R8Unorm],
            Self::Multisampled => &[TextureFormat::Rgba16Float],
        }
    }

    pub fn samples(self) -> u32 {
        if self == Self::Multisampled { 4 } else { 1 }
    }

    pub fn spec(self, vertex: &'static Entry, fragment: &'static Entry) -> RenderSpec {
        let depth = depth_test(Self::DEPTH, CompareFunction::Greater, true);
        RenderSpec { samples: self.samples(), depth, ..RenderSpec::new(vertex, fragment, self.colors()) }
    }
}

fn render(graph: &mut Graph, pass: &Pass, colors: Vec<(Attachment, bool)>, clear_depth: bool, draws: Vec<Draw>) {
    graph.render(RenderPass {
        label: if pass.frame.plain { "plain" } else { "raster" },
        colors,
        depth: Some((Attachment::Slot(slot::RASTER_DEPTH), clear_depth.then_some(0.0))),
        viewport: [0, 0, pass.size[0], pass.size[1]],
        draws,
    });
}

/// Declares the targets, and draws the ground if it has any patches.
pub fn add_ground(graph: &mut Graph, pass: &Pass, patches: &[u32]) {
    let frame = pass.frame;
    if frame.output == Output::Depth {
        return;
    }
    // Later passes bind these textures, so without a draw they are one texel each.
    let format = frame.raster.unwrap_or(RasterFormat::Surface);
    let size = if frame.raster.is_some() { pass.max_size } else { [1; 2] };
    for (slot, &color) in COLOR_SLOTS.into_iter().zip(format.colors()) {
        graph.attachment(slot, size, color, format.samples());
    }
    graph.attachment(slot::RASTER_DEPTH, size, RasterFormat::DEPTH, format.samples());

    if frame.scene.ground && !patches.is_empty() {
        let spec = format.spec(&ground::GROUND_VERTEX, &ground::GROUND_FRAGMENT);
        let spec = RenderSpec { buffers: &[Some(PATCH_LAYOUT)], targets: Vec::new(), ..spec };
        let first = graph.ground_patches.len() as u32;
        graph.ground_patches.extend(patches);
        render(graph, pass, Vec::new(), true, vec![Draw::Ground(spec, first..first + patches.len() as u32)]);
    }
}

/// Draws the listed meshes, and the plain pipeline's cards. Unless it `is_first`, it adds to the occluders.
pub fn add_instances(graph: &mut Graph, pass: &Pass, uniform: &Frame, is_first: bool) {
    let (frame, mut draws) = (pass.frame, Vec::new());
    let Some(format) = frame.raster else { return };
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
        // The last target is the one that says what has been drawn.
        let count = format.colors().len();
        let colors = (0..count).map(|index| (Attachment::Slot(COLOR_SLOTS[index]), is_first && index == count - 1));
        render(graph, pass, colors.collect(), is_first && uniform.has_ground_patches == 0, draws);
    }
}
