//! The history with which a view smooths its meshes over time. `shaders/temporal.wgsl` has the method.

use super::reuse::reuse_if_wanted;
use crate::{
    Result,
    gpu::{
        Bindings, Gpu, Texture, TextureSpec, Timer,
        shaders::{Frame, temporal::PROGRAM},
    },
    world::Lens,
};
use glam::{DMat4, Vec2};
use wgpu::{TextureFormat, TextureUsages};

/// Steps that spread any run of frames evenly over a pixel, and over the range of a threshold.
const JITTER_STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);
const THRESHOLD_STEP: f32 = 0.618_034;

pub struct Temporal {
    history: Texture,
    pub settled: Texture,
    sampler: wgpu::Sampler,
    previous: Option<Lens>,
    frames: u8,
}

impl Temporal {
    fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self> {
        let texture = |usage| gpu.texture(TextureSpec::new("view's history", size, TextureFormat::Rgba16Float, usage));
        Ok(Self {
            history: texture(TextureUsages::COPY_DST)?,
            settled: texture(TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC)?,
            sampler: gpu.linear_sampler([wgpu::AddressMode::ClampToEdge; 2], wgpu::MipmapFilterMode::Nearest),
            previous: None,
            frames: 0,
        })
    }

    /// Keeps what is in `slot` if it has the wanted size, and otherwise starts afresh.
    pub fn fit(slot: &mut Option<Self>, gpu: &Gpu, size: Option<[u32; 2]>) -> Result<()> {
        reuse_if_wanted(slot, size, |temporal, size| temporal.history.spec.size == size, |size| Self::new(gpu, size))
    }

    /// Moves on a frame. In the first, the block's matrix stays zero, which the shader reads as no history.
    pub fn advance(&mut self, lens: &Lens, block: &mut Frame, bindings: &mut Bindings) {
        bindings.set("history", &self.history).set("settled", &self.settled).set("history_sampler", &self.sampler);
        if let Some(previous) = self.previous.replace(*lens) {
            let moved = previous.clip_from_world * DMat4::from_translation(lens.eye - previous.eye);
            block.previous_clip_from_world = moved.as_mat4().to_cols_array_2d();
        }
        self.frames = self.frames.wrapping_add(1);
        let shift = (JITTER_STEP * f32::from(self.frames)).fract() - 0.5;
        block.jitter = (2.0 * shift / Vec2::from(lens.size.map(|side| side as f32))).into();
        // Never quite zero, since zero means that the frame is not temporal.
        block.threshold_shift = 1.0 + (THRESHOLD_STEP * f32::from(self.frames)).fract();
    }

    pub fn settle(&self, encoder: &mut wgpu::CommandEncoder, timer: &mut Timer, bindings: &mut Bindings) {
        let [across, down] = self.history.spec.size.map(|side| side.div_ceil(8));
        bindings
            .compute(&mut timer.compute_pass(encoder, "temporal"), &PROGRAM, "settle_pixels")
            .dispatch_workgroups(across, down, 1);
        encoder.copy_texture_to_texture(
            self.settled.as_image_copy(),
            self.history.as_image_copy(),
            self.history.size(),
        );
    }
}
