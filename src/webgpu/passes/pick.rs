//! Picks by drawing a few pixels around the point again, with every instance a mesh or a card.

use crate::webgpu::render::{Destination, FrameInput, GpuScene, Pipeline, Renderer, Settings, output::Presentation};
use crate::{
    Result,
    scene::{CHUNK_SIZE, Camera, CoverId, Environment, Lens},
    webgpu::device::shaders::slot,
    webgpu::device::shaders::{Picked, meshes::SHADE_SLOTS, pick},
};
use glam::{DVec2, DVec3, IVec2, Vec3};
use std::future::Future;

const WINDOW: u32 = 9;

/// What the GPU saw.
pub enum PickReadback {
    /// Of the store, at the revision that was drawn.
    Slot(u32),
    Cell(CoverId, IVec2),
    Ground,
}

impl Settings {
    pub(in crate::webgpu) fn for_picking(self) -> Self {
        Self { pipeline: Pipeline::Tuned, antialias: false, splat_pixels: 0.01, ..self }
    }
}

impl Renderer {
    /// What shows at a point, given in pixels, of a frame of this size, and its position.
    pub fn pick(
        &mut self,
        scene: &GpuScene,
        input: &FrameInput,
        camera: &Camera,
        size: [u32; 2],
        point: DVec2,
    ) -> Result<impl Future<Output = Result<Option<(PickReadback, DVec3)>>> + use<>> {
        let settings = input.settings.for_picking();
        let input =
            FrameInput { settings, environment: &Environment { shadows: false, ..*input.environment }, ..*input };
        let lens = Lens::new(&camera.cropped(size, point - 0.5 * f64::from(WINDOW), [WINDOW; 2]), [WINDOW; 2]);
        let picked = self.gpu.array::<Picked>("pick", 1, wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC)?;
        self.bindings.set(slot::PICKED, &picked);
        self.last = None;
        let to = Presentation { destination: Destination::Pick, outputs: &[], origin: [0; 2] };
        self.draw(scene, &input, lens, to, |uniform| uniform.shading = SHADE_SLOTS)?;
        let read = self.gpu.read_buffer::<Picked>(&picked, 0..picked.size());
        let first_derived = scene.store.capacity() * CHUNK_SIZE;
        let locate = scene.covers.as_ref().map(|covers| covers.locator(input.instances));
        Ok(async move {
            let Picked { slot, position, origin, offset, .. } = read.await?[0];
            let readback = match (slot, locate) {
                (pick::NO_SLOT, _) => return Ok(None),
                (pick::GROUND_SLOT, _) => PickReadback::Ground,
                (_, Some(locate)) if slot >= first_derived => {
                    let base = Vec3::from(origin).as_dvec3() + Vec3::from(offset).as_dvec3();
                    let (cover, cell) = locate(slot - first_derived, DVec2::new(base.x, base.z));
                    PickReadback::Cell(cover, cell)
                }
                _ => PickReadback::Slot(slot),
            };
            Ok(Some((readback, lens.eye + Vec3::from(position).as_dvec3())))
        })
    }
}
