//! Runs a plan, with the resources that the view has bound. It decides nothing.

use super::{
    Renderer, Scene, plain,
    plan::{Eye, Step},
    uniform::STRIDE,
};
use crate::webgpu::device::{
    Bindings,
    shaders::{Frame, slot},
};

impl Renderer {
    /// The blocks are the frame's one buffer write.
    pub(super) fn execute(&mut self, scene: &Scene, blocks: &[Frame], steps: &[Step]) -> wgpu::CommandEncoder {
        self.gpu.queue.write_buffer(&self.blocks, 0, bytemuck::cast_slice(blocks));
        let Self { gpu, timer, bindings, sun_bindings, .. } = self;
        let mut encoder = gpu.encoder();
        let mut eyes: [&mut Bindings; 2] = [bindings, sun_bindings];
        timer.start_frame();
        for step in steps {
            match step {
                &Step::Load(eye, block) => {
                    let own = eyes[eye as usize].buffer(slot::FRAME).unwrap();
                    encoder.copy_buffer_to_buffer(&self.blocks, u64::from(block) * STRIDE, own, 0, STRIDE);
                }
                &Step::Clear(name, bytes) => {
                    encoder.clear_buffer(eyes[Eye::View as usize].buffer(name).unwrap(), 0, Some(bytes))
                }
                Step::MapGround => {
                    scene.ground.iter().for_each(|ground| {
                        ground.update_map(&mut encoder, timer, eyes[Eye::View as usize], scene.covers.is_some())
                    });
                }
                Step::Compute(eye, name, dispatches) => {
                    let pass = &mut timer.compute_pass(&mut encoder, name);
                    for dispatch in dispatches {
                        let [across, down] = dispatch.groups;
                        let ready = eyes[*eye as usize].compute(pass, dispatch.entry);
                        ready.dispatch_workgroups(across, down, 1);
                    }
                }
                &Step::Raster { plain_slots } => {
                    let Some(raster) = &self.raster else { continue };
                    let bindings = &mut *eyes[Eye::View as usize];
                    let pass = &mut raster.pass(&mut encoder, timer, if plain_slots > 0 { "plain" } else { "raster" });
                    if let Some(ground) = &scene.ground {
                        ground.draw(pass, bindings, raster.format, scene.covers.is_some(), blocks[0].ground_reach);
                    }
                    if plain_slots > 0 {
                        plain::draw(pass, bindings, raster.format, plain_slots);
                    }
                    self.meshes.iter().for_each(|meshes| meshes.draw(gpu, pass));
                }
                Step::Blank => self.resolved.iter().for_each(|resolved| resolved.clear(&mut encoder)),
                Step::Remember => self.temporal.iter().for_each(|temporal| temporal.remember(&mut encoder)),
            }
        }
        self.shadows.iter_mut().for_each(super::shadows::Shadows::mark_drawn);
        encoder
    }
}
