//! Encodes a frame graph and submits it. It decides nothing.

use super::{
    GpuScene, Renderer,
    graph::{Attachment, Draw, Graph, RenderPass, Step},
    mesh_calls::MeshCalls,
    reuse::reuse,
};
use crate::{
    Result,
    webgpu::device::{
        attachment, depth_attachment,
        shaders::{Frame, slot},
    },
};
use wgpu::BufferUsages;

const UNIFORM_BYTES: u64 = size_of::<Frame>() as u64;

impl Renderer {
    /// `outputs` are the textures that the graph presents to.
    pub(super) fn execute(&mut self, scene: &GpuScene, graph: Graph, outputs: &[&wgpu::Texture]) -> Result<()> {
        let bytes =
            [bytemuck::cast_slice(&graph.uniforms), bytemuck::cast_slice::<_, u8>(&graph.ground_patches)].concat();
        let usage = BufferUsages::COPY_SRC | BufferUsages::VERTEX;
        let capacity = (bytes.len() as u64).next_power_of_two().max(1 << 16);
        let upload = reuse(
            &mut self.upload,
            |it| it.size() >= capacity,
            || self.gpu.buffer("view's uniforms", capacity, usage),
        )?;
        self.gpu.queue.write_buffer(upload, 0, &bytes);
        let upload = wgpu::Buffer::clone(upload);
        let patches = upload.slice(graph.uniforms.len() as u64 * UNIFORM_BYTES..);

        let mut encoder = self.gpu.encoder();
        let mut ground_map = None;
        for step in graph.steps {
            let Self { bindings, timer, .. } = self;
            match step {
                Step::Uniform(index) => {
                    let offset = u64::from(index) * UNIFORM_BYTES;
                    encoder.copy_buffer_to_buffer(&upload, offset, &self.uniform, 0, UNIFORM_BYTES);
                    // The map is made from the first uniform's sun and terrain.
                    if let Some((covers, ground)) = ground_map.take().zip(scene.ground.as_ref()) {
                        ground.update_map(&mut encoder, timer, bindings, covers);
                    }
                }
                Step::GroundMap(covers) => ground_map = Some(covers),
                Step::Clear(slot, range) => {
                    encoder.clear_buffer(bindings.buffer(slot)?, range.start, Some(range.end - range.start))
                }
                Step::Copy(from, to, bytes) => {
                    encoder.copy_buffer_to_buffer(bindings.buffer(from)?, 0, bindings.buffer(to)?, 0, bytes);
                }
                Step::Swap(first, second) => bindings.swap(first, second),
                Step::Compute(label, dispatches) => {
                    let pass = &mut timer.compute_pass(&mut encoder, label);
                    for (spec, [across, down]) in dispatches {
                        bindings.compute(pass, spec).dispatch_workgroups(across, down, 1);
                    }
                }
                Step::Render(pass) => self.encode_render_pass(scene, &mut encoder, pass, outputs, patches)?,
                Step::CopyToOutput(slot, [x, y, width, height]) => {
                    let layout = wgpu::TexelCopyBufferLayout {
                        bytes_per_row: Some(4 * width.next_multiple_of(64)),
                        ..Default::default()
                    };
                    encoder.copy_buffer_to_texture(
                        wgpu::TexelCopyBufferInfo { buffer: bindings.buffer(slot)?, layout },
                        wgpu::TexelCopyTextureInfo {
                            origin: wgpu::Origin3d { x, y, z: 0 },
                            ..outputs[0].as_image_copy()
                        },
                        wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                    );
                }
            }
        }
        self.gpu.submit(encoder);
        self.gpu.check_pipelines()
    }

    fn encode_render_pass(
        &mut self,
        scene: &GpuScene,
        encoder: &mut wgpu::CommandEncoder,
        pass: RenderPass,
        outputs: &[&wgpu::Texture],
        ground_patches: wgpu::BufferSlice,
    ) -> Result<()> {
        let Self { gpu, bindings, timer, meshes, .. } = self;
        let first_mip = wgpu::TextureViewDescriptor { mip_level_count: Some(1), ..Default::default() };
        let view = |&attachment: &Attachment| match attachment {
            Attachment::Slot(slot) => bindings.view(slot).cloned(),
            Attachment::Output(index) => Ok(outputs[index].create_view(&first_mip)),
        };
        let colors: Vec<_> = pass.colors.iter().map(|(color, _)| view(color)).collect::<Result<_>>()?;
        let colors: Vec<_> =
            colors.iter().zip(&pass.colors).map(|(view, &(_, clear))| attachment(view, clear)).collect();
        let depth = pass.depth.map(|(attachment, clear)| view(&attachment).map(|view| (view, clear))).transpose()?;
        let depth = depth.as_ref().map(|(view, clear)| depth_attachment(view, *clear));

        let ([x, y, width, height], raw) = (pass.viewport, &mut timer.render_pass(encoder, pass.label, &colors, depth));
        raw.set_viewport(x as f32, y as f32, width as f32, height as f32, 0.0, 1.0);
        raw.set_scissor_rect(x, y, width, height);
        for draw in pass.draws {
            match draw {
                Draw::Procedural(spec, vertices, instances) => {
                    bindings.render(raw, spec).draw(0..vertices, 0..instances)
                }
                Draw::Ground(spec, patches) => {
                    bindings.render(raw, spec).set_vertex_buffer(0, ground_patches);
                    scene.ground.iter().for_each(|ground| ground.draw(raw, patches.clone()));
                }
                Draw::Meshes(style) => {
                    let kept = meshes.take().filter(|calls| calls.is_current(scene, bindings, style));
                    meshes.insert(kept.unwrap_or_else(|| MeshCalls::new(scene, bindings, style))).draw(gpu, raw);
                }
            }
        }
        Ok(())
    }

    /// Binds everything that the passes read, other than the view's own caches.
    pub(super) fn bind_shared(&mut self, scene: &GpuScene) {
        scene.bind(&mut self.bindings);
        self.bindings.set(slot::FRAME, &self.uniform).set(slot::DRAWN_COUNTS, &self.counts);
    }
}
