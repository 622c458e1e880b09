//! Compares an impostor with its mesh on the GPU, at one size. Only a few sums a direction are read back.
//!
//! [`Stage::pairs`] and [`super::Comparison`] are its twin on the CPU, for when the pictures themselves are wanted.

use super::{Probe, Stage};
use crate::{
    Result, Task,
    scene::Camera,
    webgpu::device::shaders::slot,
    webgpu::device::{
        Bindings, Buffer, Gpu, Texture, TextureSpec,
        shaders::{
            Entry, Tally,
            gauge::{self, REFERENCE_SHIFTS},
        },
    },
    webgpu::render::{Renderer, Representation, Settings, Target},
};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

pub(super) struct Gauge {
    bindings: Bindings,
    /// One for each size of frame, so that neither makes its textures again for every direction.
    mesh_renderer: Renderer,
    zoomed: Texture,
    shifted: Texture,
    candidates: Buffer,
    details: Buffer,
    shift: Buffer,
    tallies: Buffer,
    _scratch: [Buffer; 2],
}

fn draw(stage: &mut Stage, representation: Representation, camera: &Camera, color: &Texture) -> Result<()> {
    let chosen = stage.settings;
    stage.settings = Settings { representation, temporal: false, ..chosen };
    let drawn = stage.render(camera, Target { color: Some(color), ..Default::default() });
    stage.settings = chosen;
    drawn
}

impl Gauge {
    /// For probes of this one's size.
    pub fn new(gpu: &Gpu, probe: &Probe) -> Result<Self> {
        let (label, side, inner) = ("measurement", probe.side(), probe.inner_side());
        let picture = |side| {
            gpu.texture(TextureSpec::new(
                label,
                [side; 2],
                TextureFormat::Rgba16Float,
                TextureUsages::RENDER_ATTACHMENT,
            ))
        };
        let pixels = |count| gpu.array::<[f32; 4]>(label, count, BufferUsages::STORAGE);
        let (zoomed, shifted) = (picture(inner * probe.zoom())?, picture(side)?);
        let (strips, references, candidates) =
            (pixels(inner * zoomed.height())?, pixels(side * side)?, pixels(side * side)?);
        let tallies = gpu.array::<Tally>(label, side, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?;
        let details = gpu.array::<[f32; 2]>(label, side * side, BufferUsages::STORAGE)?;
        let shift = gpu.array::<u32>(label, 1, BufferUsages::UNIFORM)?;
        let mut bindings = Bindings::new(gpu);
        bindings
            .set(slot::ZOOMED, &zoomed)
            .set(slot::SHIFTED, &shifted)
            .set(slot::STRIPS, &strips)
            .set(slot::DETAILS, &details)
            .set(slot::SHIFT, &shift);
        bindings.set(slot::REFERENCES, &references).set(slot::CANDIDATES, &candidates).set(slot::TALLIES, &tallies);
        let mesh_renderer = Renderer::new(gpu)?;
        Ok(Self {
            bindings,
            mesh_renderer,
            zoomed,
            shifted,
            candidates,
            details,
            shift,
            tallies,
            _scratch: [strips, references],
        })
    }

    /// Submits entry points in order, each with so many workgroups across and down.
    fn run(&mut self, steps: &[(&'static Entry, [u32; 2])]) {
        let mut encoder = self.bindings.gpu.encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for &(entry, [across, down]) in steps {
            self.bindings.compute(&mut pass, entry).dispatch_workgroups(across, down, 1);
        }
        drop(pass);
        self.bindings.gpu.submit(encoder);
    }

    /// Draws both from one direction, pausing after every frame. The inner future only reads the sums back.
    pub async fn tally(
        &mut self,
        stage: &mut Stage,
        probe: &Probe,
        task: &dyn Task,
    ) -> Result<impl Future<Output = Result<Vec<Tally>>> + use<>> {
        let gpu = stage.gpu().clone();
        let [side, inner, tall] = [probe.side(), probe.inner_side(), self.zoomed.height()].map(|n| n.div_ceil(8));

        std::mem::swap(&mut stage.renderer, &mut self.mesh_renderer);
        let drawn = draw(stage, Representation::Mesh, &probe.inner_camera(), &self.zoomed);
        std::mem::swap(&mut stage.renderer, &mut self.mesh_renderer);
        drawn?;
        let mut encoder = gpu.encoder();
        encoder.clear_buffer(&self.candidates, 0, None);
        encoder.clear_buffer(&self.details, 0, None);
        gpu.submit(encoder);
        // The last leaves the reference unshifted.
        for shift in (0..REFERENCE_SHIFTS).rev() {
            gpu.queue.write_buffer(&self.shift, 0, bytemuck::bytes_of(&shift));
            self.run(&[
                (&gauge::FILTER_ACROSS, [inner, tall]),
                (&gauge::FILTER_DOWN, [inner; 2]),
                (&gauge::ADD_REFERENCE_DETAIL, [side; 2]),
            ]);
        }

        for camera in probe.shifted(probe.camera()) {
            task.checkpoint().await?;
            draw(stage, Representation::Impostor, &camera, &self.shifted)?;
            self.run(&[(&gauge::ADD_SHIFT, [side; 2])]);
        }
        self.run(&[(&gauge::TALLY_ROWS, [probe.side().div_ceil(16), 1]), (&gauge::ADD_ROWS, [1, 1])]);
        Ok(gpu.read_buffer(&self.tallies, 0..size_of::<Tally>() as u64))
    }
}
