//! Draws a batch of views side by side, in one pass with one draw per part.

use crate::{
    Result,
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Gpu, RenderSpec, Texture, TextureSpec, attachment, depth_attachment, depth_test, shaders::capture,
    },
    webgpu::mesh::{MATERIAL_LAYOUT, Mesh, SURFACE_FORMATS, VERTEX_LAYOUT},
};
use wgpu::{TextureFormat, TextureUsages};

/// The largest capture, in pixels. At 96 bytes each, this bounds the memory that a bake needs temporarily.
const LARGEST: [u32; 2] = [1536, 384];
const SAMPLES: u32 = 4;
const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

pub struct Capture {
    surface: Vec<Texture>,
    depth: Texture,
    /// The depth of the layer before, when peeling.
    peeled: Option<Texture>,
    /// Without emission, its target is left black, which saves a good part of the time.
    glows: bool,
}

impl Capture {
    pub fn spec(double_sided: bool, glows: bool, layer: Option<u32>) -> RenderSpec {
        let fragment = if layer.is_some() { &capture::PEEL_FRAGMENT } else { &capture::CAPTURE_FRAGMENT };
        let cull_mode = (!double_sided && layer.unwrap_or(0) == 0).then_some(wgpu::Face::Back);
        let mut spec = RenderSpec {
            buffers: &[Some(VERTEX_LAYOUT)],
            constants: vec![("ALPHA_SHARPNESS", 3)],
            second_group: &MATERIAL_LAYOUT,
            depth: depth_test(DEPTH_FORMAT, wgpu::CompareFunction::Less, true),
            primitive: wgpu::PrimitiveState { cull_mode, ..Default::default() },
            samples: SAMPLES,
            ..RenderSpec::new(&capture::CAPTURE_VERTEX, fragment, &SURFACE_FORMATS)
        };
        if let [.., Some(emission)] = &mut spec.targets[..]
            && !glows
        {
            emission.write_mask = wgpu::ColorWrites::empty();
        }
        spec
    }

    /// The columns and rows of a capture of at most `wanted` tiles.
    pub fn grid(tile_pixels: u32, wanted: u32) -> [u32; 2] {
        let [columns, rows] = LARGEST.map(|pixels| (pixels / tile_pixels).max(1));
        [columns.min(wanted), rows.min(wanted.div_ceil(columns))]
    }

    pub fn new(gpu: &Gpu, grid: [u32; 2], tile_pixels: u32, peels: bool, glows: bool) -> Result<Self> {
        let size = grid.map(|tiles| tiles * tile_pixels);
        let target = |format| {
            gpu.texture(TextureSpec {
                samples: SAMPLES,
                ..TextureSpec::new("bake's capture", size, format, TextureUsages::RENDER_ATTACHMENT)
            })
        };
        Ok(Self {
            surface: SURFACE_FORMATS.into_iter().map(target).collect::<Result<_>>()?,
            depth: target(DEPTH_FORMAT)?,
            glows,
            peeled: peels.then(|| target(DEPTH_FORMAT)).transpose()?,
        })
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        let slots = [
            slot::CAPTURED_ALBEDO,
            slot::CAPTURED_NORMAL,
            slot::CAPTURED_MATERIAL,
            slot::CAPTURED_EMISSION,
            slot::CAPTURED_DEPTH,
        ];
        for (slot, texture) in slots.into_iter().zip(self.surface.iter().chain([&self.depth])) {
            bindings.set(slot, texture);
        }
    }

    /// Keeps the last capture's depth, for the next to be drawn behind.
    pub fn peel(&mut self, bindings: &mut Bindings) {
        if let Some(peeled) = &mut self.peeled {
            std::mem::swap(peeled, &mut self.depth);
            bindings.set(slot::PEELED_DEPTH, &*peeled).set(slot::CAPTURED_DEPTH, &self.depth);
        }
    }

    pub fn encode(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        bindings: &mut Bindings,
        mesh: &Mesh,
        lod: usize,
        views: u32,
        layer: Option<u32>,
    ) {
        // Depth says which samples are covered, so the colours need no clearing.
        let targets: Vec<_> = self.surface.iter().map(|texture| attachment(&texture.view, false)).collect();
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("capture"),
            color_attachments: &targets,
            depth_stencil_attachment: Some(depth_attachment(&self.depth.view, Some(1.0))),
            ..Default::default()
        });
        for part in &mesh.parts {
            let spec = Self::spec(part.material.style.double_sided, self.glows, layer);
            bindings.render(&mut pass, spec).set_bind_group(1, &part.material.group, &[]);
            for piece in &part.pieces {
                pass.set_vertex_buffer(0, piece.vertices.slice(..));
                pass.set_index_buffer(piece.indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(piece.levels[lod].clone(), 0, 0..views);
            }
        }
    }
}
