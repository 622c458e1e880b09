//! Temporal antialiasing of meshes and of the ground's skyline, and the history that it keeps for a view.

use super::{
    Pass,
    present::{self, Destination},
};
use crate::{
    Result,
    webgpu::{
        caches::history::FrameHistory,
        device::{
            Bindings, Gpu, Texture, TextureSpec,
            shaders::{Frame, slot, taa, taa_presents},
        },
        render::graph::{Graph, Step, dispatch_over},
    },
};
use glam::{DMat4, Vec2};
use wgpu::{TextureFormat, TextureUsages};

/// Steps that spread any run of frames evenly over a pixel, and over the range of an alpha threshold.
const JITTER_STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);
const THRESHOLD_STEP: f32 = 0.618_034;
/// A frame without a history takes these samples, in eighths of a pixel: the rotated grid of 4× MSAA.
const CUT_SAMPLES: [[f32; 2]; 4] = [[-1.0, -3.0], [3.0, -1.0], [-3.0, 1.0], [1.0, 3.0]];

/// A workgroup strides down a column of screen tiles.
const GROUP_PIXELS: [u32; 2] = [taa::TILE_PIXELS, 8 * taa::TILE_PIXELS];

pub fn add(graph: &mut Graph, pass: &Pass) {
    let frame = &pass.frame;
    if !frame.taa {
        return;
    }
    let mut spec = (&taa::BLEND_HISTORY).into();
    if let Destination::Canvas(format) = frame.destination {
        spec = present::packing(graph, frame, &taa_presents::BLEND_HISTORY, format);
        graph.is_packed = frame.size == frame.target_size;
    }
    graph.steps.push(Step::Swap(slot::TAA_HISTORY, slot::TAA_RESULT));
    graph.compute("temporal", [dispatch_over(spec, pass.size, GROUP_PIXELS)]);
}

pub struct TaaHistory {
    pub size: [u32; 2],
    /// They swap slots with every sample.
    _textures: [Texture; 2],
    /// How many frames the history has seen, until it wraps. `None` while it is empty.
    frames: Option<u8>,
    samples: f32,
}

/// `shift` is in pixels, and `threshold` from 0 to 1.
fn jittered(uniform: &Frame, shift: Vec2, threshold: f32) -> Frame {
    let jitter = 2.0 * shift / Vec2::from(uniform.size.map(|side| side as f32));
    // A threshold shift of zero would mean that the samples are not averaged.
    Frame { jitter: jitter.into(), threshold_shift: 1.0 + threshold.fract(), has_taa: 1, ..*uniform }
}

impl TaaHistory {
    pub fn new(gpu: &Gpu, size: [u32; 2], bindings: &mut Bindings) -> Result<Self> {
        let spec = TextureSpec::new("view's history", size, TextureFormat::Rgba16Float, TextureUsages::STORAGE_BINDING);
        let textures = [gpu.texture(spec)?, gpu.texture(spec)?];
        bindings.set(slot::TAA_HISTORY, &textures[0]).set(slot::TAA_RESULT, &textures[1]);
        Ok(Self { size, _textures: textures, frames: None, samples: 0.0 })
    }

    /// Moves on a frame, and gives a uniform for each of its samples.
    pub fn advance(&mut self, uniform: &Frame, history: &FrameHistory) -> Vec<Frame> {
        let (lens, last) = (&history.lens, history.last_lens.as_ref().filter(|_| !history.is_cut));
        let Some((frames, last)) = self.frames.zip(last) else {
            self.frames = Some(0);
            // While the wind runs, the next frames are on their way with more samples.
            let count = if history.is_animated { 1 } else { CUT_SAMPLES.len() };
            self.samples = count as f32;
            let sample = |(index, eighths): (u32, [f32; 2])| Frame {
                sample: index + 1,
                ..jittered(uniform, Vec2::from(eighths) / 8.0, index as f32 / count as f32)
            };
            return (0..).zip(CUT_SAMPLES).take(count).map(sample).collect();
        };
        let count = f32::from(*self.frames.insert(frames.wrapping_add(1)));
        let moved = last.clip_from_world * DMat4::from_translation(lens.eye - last.eye);
        self.samples += 1.0;
        vec![Frame {
            max_history: 1.0 - 1.0 / self.samples,
            previous_clip_from_world: moved.as_mat4().to_cols_array_2d(),
            ..jittered(uniform, (JITTER_STEP * count).fract() - 0.5, THRESHOLD_STEP * count)
        }]
    }
}
