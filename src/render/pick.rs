//! Picks by drawing a few pixels around the point again, with every instance a mesh or a card.

use super::{Output, Pipeline, Renderer, Scene, Settings, Shot};
use crate::{
    Result,
    gpu::shaders::{Picked, meshes::SHADE_SLOTS, pick},
    world::{Camera, Environment},
};
use glam::{DVec2, DVec3, Vec3};
use std::future::Future;

const WINDOW: u32 = 9;

impl Settings {
    pub(super) fn for_picking(self) -> Self {
        Self { pipeline: Pipeline::Tuned, antialias: false, splat_pixels: 0.01, ..self }
    }
}

impl Renderer {
    /// The slot and the position of what shows at a point, given in pixels, of a frame of this size.
    pub fn pick(
        &mut self,
        scene: &Scene,
        shot: &Shot,
        camera: &Camera,
        size: [u32; 2],
        point: DVec2,
    ) -> Result<impl Future<Output = Result<Option<(u32, DVec3)>>> + use<>> {
        let settings = shot.settings.for_picking();
        let shot = Shot { settings, environment: &Environment { shadows: false, ..*shot.environment }, ..*shot };
        let window = camera.cropped(size, point - 0.5 * f64::from(WINDOW), [WINDOW; 2]);
        let mut frame = self.prepare(scene, &shot, &window, [WINDOW; 2], Output::Color)?;
        frame.adjust(|block| block.shading = SHADE_SLOTS);
        let picked = self.gpu.array::<Picked>("pick", 1, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC)?;

        self.bindings.set("picked", &picked);
        let encoder = self.execute(scene, &frame.blocks, &frame.shape.pick());
        self.gpu.submit(encoder);
        let read = self.gpu.read_buffer::<Picked>(&picked, 0..picked.size());
        Ok(async move {
            let Picked { slot, position } = read.await?[0];
            Ok((slot != pick::NO_SLOT).then(|| (slot, frame.moment.lens.eye + Vec3::from(position).as_dvec3())))
        })
    }
}
