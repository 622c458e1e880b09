//! The history with which a view smooths its meshes. `shaders/passes/temporal.wgsl` has the method.

use super::reuse::reuse_if_wanted;
use crate::{
    Result,
    scene::Lens,
    webgpu::device::shaders::slot,
    webgpu::device::{Bindings, Gpu, Texture, TextureSpec, shaders::Frame},
};
use glam::{DMat4, Vec2};
use wgpu::{TextureFormat, TextureUsages};

/// Steps that spread any run of frames evenly over a pixel, and over the range of a threshold.
const JITTER_STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);
const THRESHOLD_STEP: f32 = 0.618_034;
/// A frame without a history takes these samples, in eighths of a pixel: the rotated grid of four-sample antialiasing.
pub const SAMPLES: [[f32; 2]; 4] = [[-1.0, -3.0], [3.0, -1.0], [-3.0, 1.0], [1.0, 3.0]];

pub struct Temporal {
    history: Texture,
    pub settled: Texture,
    sampler: wgpu::Sampler,
    /// How many frames the history has seen, until it wraps. `None` while it is empty.
    frames: Option<u8>,
}

/// `shift` is in pixels, and `threshold` from 0 to 1.
fn jittered(block: &Frame, shift: Vec2, threshold: f32) -> Frame {
    let jitter = 2.0 * shift / Vec2::from(block.size.map(|side| side as f32));
    // The threshold's shift is never zero, since that means that samples will not be averaged.
    Frame { jitter: jitter.into(), threshold_shift: 1.0 + threshold.fract(), ..*block }
}

impl Temporal {
    fn new(gpu: &Gpu, size: [u32; 2]) -> Result<Self> {
        let texture = |usage| gpu.texture(TextureSpec::new("view's history", size, TextureFormat::Rgba16Float, usage));
        Ok(Self {
            history: texture(TextureUsages::COPY_DST)?,
            settled: texture(TextureUsages::STORAGE_BINDING | TextureUsages::COPY_SRC)?,
            sampler: gpu.linear_sampler([wgpu::AddressMode::ClampToEdge; 2], wgpu::MipmapFilterMode::Nearest),
            frames: None,
        })
    }

    /// Keeps what is in `slot` if it has the wanted size, and otherwise starts afresh.
    pub fn fit(slot: &mut Option<Self>, gpu: &Gpu, size: Option<[u32; 2]>) -> Result<()> {
        reuse_if_wanted(slot, size, |temporal, size| temporal.history.spec.size == size, |size| Self::new(gpu, size))
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        bindings
            .set(slot::HISTORY, &self.history)
            .set(slot::SETTLED, &self.settled)
            .set(slot::HISTORY_SAMPLER, &self.sampler);
    }

    /// Moves on a frame, and gives the block of each of its samples. `last` is the frame that it follows on from.
    pub fn advance(&mut self, block: &Frame, lens: &Lens, last: Option<&Lens>) -> Vec<Frame> {
        let Some((frames, last)) = self.frames.zip(last) else {
            self.frames = Some(0);
            let sample = |(index, eighths): (u32, [f32; 2])| Frame {
                sample: index + 1,
                ..jittered(block, Vec2::from(eighths) / 8.0, index as f32 / SAMPLES.len() as f32)
            };
            return (0..).zip(SAMPLES).map(sample).collect();
        };
        let count = f32::from(*self.frames.insert(frames.wrapping_add(1)));
        let moved = last.clip_from_world * DMat4::from_translation(lens.eye - last.eye);
        vec![Frame {
            previous_clip_from_world: moved.as_mat4().to_cols_array_2d(),
            ..jittered(block, (JITTER_STEP * count).fract() - 0.5, THRESHOLD_STEP * count)
        }]
    }

    pub fn remember(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.copy_texture_to_texture(
            self.settled.as_image_copy(),
            self.history.as_image_copy(),
            self.history.size(),
        );
    }
}
