//! Picks by drawing a few pixels around the point again, with every instance a mesh or a card.

use super::{Output, Pipeline, Renderer, Scene, Settings, Shot};
use crate::{
    Result,
    scene::{CHUNK_SIZE, Camera, CoverId, Environment},
    webgpu::device::shaders::slot,
    webgpu::device::shaders::{Picked, meshes::SHADE_SLOTS, pick},
};
use glam::{DVec2, DVec3, IVec2, Vec2, Vec3};
use std::future::Future;

const WINDOW: u32 = 9;

/// What the GPU saw.
pub enum Sighting {
    /// Of the store, at the revision that was drawn.
    Slot(u32),
    Cell(CoverId, IVec2),
    Ground,
}

impl Settings {
    pub(super) fn for_picking(self) -> Self {
        Self { pipeline: Pipeline::Tuned, antialias: false, splat_pixels: 0.01, ..self }
    }
}

impl Renderer {
    /// What shows at a point, given in pixels, of a frame of this size, and its position.
    pub fn pick(
        &mut self,
        scene: &Scene,
        shot: &Shot,
        camera: &Camera,
        size: [u32; 2],
        point: DVec2,
    ) -> Result<impl Future<Output = Result<Option<(Sighting, DVec3)>>> + use<>> {
        let settings = shot.settings.for_picking();
        let shot = Shot { settings, environment: &Environment { shadows: false, ..*shot.environment }, ..*shot };
        let window = camera.cropped(size, point - 0.5 * f64::from(WINDOW), [WINDOW; 2]);
        let mut frame = self.prepare(scene, &shot, &window, [WINDOW; 2], Output::Color)?;
        frame.adjust(|block| block.shading = SHADE_SLOTS);
        let picked = self.gpu.array::<Picked>("pick", 1, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC)?;

        self.bindings.set(slot::PICKED, &picked);
        let encoder = self.execute(scene, &frame.blocks, &frame.shape.pick());
        self.gpu.submit(encoder);
        let read = self.gpu.read_buffer::<Picked>(&picked, 0..picked.size());
        let first_derived = scene.store.capacity() * CHUNK_SIZE;
        let locate = scene.covers.as_ref().map(|covers| covers.locator(shot.instances));
        Ok(async move {
            let Picked { slot, position, origin: [x, _, z], .. } = read.await?[0];
            let sighting = match (slot, locate) {
                (pick::NO_SLOT, _) => return Ok(None),
                (pick::GROUND_SLOT, _) => Sighting::Ground,
                (_, Some(locate)) if slot >= first_derived => {
                    let (cover, cell) = locate(slot - first_derived, Vec2::new(x, z));
                    Sighting::Cell(cover, cell)
                }
                _ => Sighting::Slot(slot),
            };
            Ok(Some((sighting, frame.moment.lens.eye + Vec3::from(position).as_dvec3())))
        })
    }
}
