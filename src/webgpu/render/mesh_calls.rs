//! The calls that draw near meshes: one indirect draw for each part and LOD, built once.
//!
//! They are kept in a bundle, so that a frame's cost does not grow with the assets. Safari would build that again at
//! every use, so there they are made in the pass, in an order that needs fewer of them.

use super::{
    GpuScene, Output,
    meshes::{ENTRY_LAYOUT, draws},
};
use crate::webgpu::passes::raster::RasterFormat;
use crate::{
    webgpu::device::{
        Bindings, Gpu, Pipeline, RenderSpec,
        shaders::{MeshDraw, meshes, meshes_multisampled},
    },
    webgpu::mesh::{MATERIAL_LAYOUT, PartStyle, VERTEX_LAYOUT},
};
use std::rc::Rc;
use wgpu::util::RenderEncoder;

/// What the calls depend on, besides the bindings.
#[derive(Clone, Copy, PartialEq)]
pub struct MeshStyle {
    pub format: RasterFormat,
    /// Whether the rasteriser may cull back faces. With mirrored instances or views, the fragment shader does.
    pub cull: bool,
    pub output: Output,
}

impl MeshStyle {
    pub fn spec(self, part: PartStyle) -> RenderSpec {
        let (vertex, fragment) = match self.format {
            RasterFormat::Surface => (&meshes::MESH_VERTEX, &meshes::SURFACE_FRAGMENT),
            RasterFormat::Multisampled => {
                (&meshes_multisampled::MESH_VERTEX, &meshes_multisampled::MULTISAMPLED_FRAGMENT)
            }
        };
        let cull_mode = (self.cull && !part.double_sided).then_some(wgpu::Face::Back);
        RenderSpec {
            constants: vec![
                ("KNOWN_FLAGS", part.cutout_flags.map_or(-1, |flags| flags as i32)),
                ("CUTOUT", part.cutout_flags.is_some().into()),
                ("MOTION", (self.output == Output::Surface).into()),
            ],
            buffers: &[Some(VERTEX_LAYOUT), Some(ENTRY_LAYOUT)],
            second_group: &MATERIAL_LAYOUT,
            primitive: wgpu::PrimitiveState { cull_mode, ..Default::default() },
            ..self.format.spec(vertex, fragment)
        }
    }
}

enum Call {
    Pipeline(Rc<Pipeline>, wgpu::BindGroup),
    /// A material, with its vertices and indices.
    Piece(wgpu::BindGroup, wgpu::Buffer, wgpu::Buffer),
    /// Where its list starts among the entries, and its arguments among the draws, in bytes.
    Draw(u64, u64),
}

pub struct MeshCalls {
    style: MeshStyle,
    calls: Vec<Call>,
    pipelines: Vec<Rc<Pipeline>>,
    /// The entries and the draws.
    lists: [wgpu::Buffer; 2],
    bundle: Option<wgpu::RenderBundle>,
}

impl MeshCalls {
    pub fn new(scene: &GpuScene, bindings: &mut Bindings, style: MeshStyle) -> Self {
        let (gpu, lists) = (&scene.gpu, &scene.mesh_lists);
        let mut draws: Vec<_> = (0..).zip(draws(scene.assets(), &lists.capacities)).collect();
        // Solid parts are cheap and hide much, so they go first. Without a bundle, an asset's coarser LODs go together.
        draws.sort_unstable_by_key(|(index, draw)| {
            let together = (gpu.quirks.slow_bundles && draw.level > 0).then_some((draw.asset, &raw const *draw.piece));
            (draw.part.material.style.cutout_flags, together, *index)
        });
        let (mut calls, mut pipelines, mut last) = (Vec::new(), Vec::new(), None);
        for (index, draw) in draws {
            let (material, piece) = (&draw.part.material, draw.piece);
            let before = last.replace((material.style, &raw const *piece));
            if before.is_none_or(|(part, _)| part != material.style) {
                let pipeline = gpu.pipeline(style.spec(material.style).into());
                calls.push(Call::Pipeline(pipeline.clone(), bindings.group(&pipeline).clone()));
                if !pipelines.iter().any(|known| Rc::ptr_eq(known, &pipeline)) {
                    pipelines.push(pipeline);
                }
            }
            if before != last {
                calls.push(Call::Piece(material.group.clone(), piece.vertices.clone(), piece.indices.clone()));
            }
            // An indirect draw may not start at a later instance, so the buffer starts at its list instead.
            let (start, length, _) = lists.place(draw.asset);
            let entries = u64::from(start + draw.level * length) * ENTRY_LAYOUT.array_stride;
            calls.push(Call::Draw(entries, index * size_of::<MeshDraw>() as u64));
        }
        let mut made = Self { style, calls, pipelines, lists: lists.raw(), bundle: None };
        if !gpu.quirks.slow_bundles {
            let mut bundle = gpu.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
                label: Some("meshes"),
                color_formats: &Vec::from_iter(style.format.colors().iter().copied().map(Some)),
                depth_stencil: Some(wgpu::RenderBundleDepthStencil {
                    format: RasterFormat::DEPTH,
                    depth_read_only: false,
                    stencil_read_only: true,
                }),
                sample_count: style.format.samples(),
                multiview: None,
            });
            made.make_calls(&mut bundle);
            made.bundle = Some(bundle.finish(&Default::default()));
        }
        made
    }

    /// Whether these are still the calls that `new` would make.
    pub fn is_current(&self, scene: &GpuScene, bindings: &mut Bindings, style: MeshStyle) -> bool {
        let is_bound =
            |call: &Call| !matches!(call, Call::Pipeline(pipeline, group) if bindings.group(pipeline) != group);
        self.style == style && self.lists == scene.mesh_lists.raw() && self.calls.iter().all(is_bound)
    }

    fn make_calls(&self, encoder: &mut dyn RenderEncoder) {
        let [entries, draws] = &self.lists;
        for call in &self.calls {
            match call {
                Call::Pipeline(pipeline, group) => {
                    encoder.set_pipeline(pipeline.render());
                    encoder.set_bind_group(0, Some(group), &[]);
                }
                Call::Piece(material, vertices, indices) => {
                    encoder.set_bind_group(1, Some(material), &[]);
                    encoder.set_vertex_buffer(0, Some(vertices.slice(..)));
                    encoder.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                }
                &Call::Draw(start, arguments) => {
                    encoder.set_vertex_buffer(1, Some(entries.slice(start..)));
                    encoder.draw_indexed_indirect(draws, arguments);
                }
            }
        }
    }

    pub fn draw(&self, gpu: &Gpu, pass: &mut wgpu::RenderPass) {
        self.pipelines.iter().for_each(|pipeline| gpu.watch_for_errors(pipeline));
        match &self.bundle {
            Some(bundle) => pass.execute_bundles([bundle]),
            None => self.make_calls(pass),
        }
    }
}
