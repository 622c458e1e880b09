//! The frame graph: a frame's commands and scratch resources, as plain data.
//!
//! Each pass in `passes/` adds its steps, and declares the resources that it writes. Building a graph needs no device.
//! The pipelines to compile, the scratch memory to allocate and the commands to encode all come from it.

use super::mesh_calls::MeshStyle;
use crate::webgpu::{
    device::{
        Constants, PipelineSpec, RenderSpec, TextureSpec,
        shaders::{BufferSlot, Frame, TextureSlot},
    },
    mesh::PartStyle,
    render::ground::Ground,
};
use std::ops::Range;
use wgpu::{TextureFormat, TextureUsages};

/// A compute pipeline, and its workgroups across and down.
pub type Dispatch = (PipelineSpec, [u32; 2]);

pub fn dispatch(spec: impl Into<PipelineSpec>, groups: u32) -> Dispatch {
    (spec.into(), [groups, 1])
}

/// Covers `size` with workgroups that each take `per_group` pixels.
pub fn dispatch_over(spec: impl Into<PipelineSpec>, size: [u32; 2], per_group: [u32; 2]) -> Dispatch {
    (spec.into(), [0, 1].map(|axis| size[axis].div_ceil(per_group[axis])))
}

#[derive(Clone, Copy)]
pub enum Attachment {
    Slot(TextureSlot),
    /// One of the textures that the frame is presented to, by its index.
    Output(usize),
}

pub enum Draw {
    /// Without vertex buffers: so many vertices and instances.
    Procedural(RenderSpec, u32, u32),
    /// A range of [`Graph::ground_patches`].
    Ground(RenderSpec, Range<u32>),
    Meshes(MeshStyle),
}

pub struct RenderPass {
    pub label: &'static str,
    /// Each with whether it is cleared.
    pub colors: Vec<(Attachment, bool)>,
    /// With the value that it is cleared to, if any.
    pub depth: Option<(Attachment, Option<f32>)>,
    /// Left, top, width and height.
    pub viewport: [u32; 4],
    pub draws: Vec<Draw>,
}

pub enum Step {
    /// Loads one of [`Graph::uniforms`] into the `frame` uniform.
    Uniform(u32),
    Clear(BufferSlot, Range<u64>),
    /// Copies so many bytes from the start of one buffer to the start of another.
    Copy(BufferSlot, BufferSlot, u64),
    /// Exchanges two slots' textures, in this frame and the next.
    Swap(TextureSlot, TextureSlot),
    /// Updates the ground's map if the terrain, the sun or the canopy has changed. The flag says whether there are covers.
    GroundMap(bool),
    Compute(&'static str, Vec<Dispatch>),
    Render(RenderPass),
    /// Copies rows of four-byte pixels, each padded to 64 pixels, into a viewport of the first output.
    CopyToOutput(BufferSlot, [u32; 4]),
}

/// Resources whose contents no frame needs from an earlier one, so that all views can share them.
#[derive(Clone, Default, PartialEq)]
pub struct ScratchNeeds {
    pub buffers: Vec<(BufferSlot, u64)>,
    pub textures: Vec<(TextureSlot, TextureSpec)>,
}

impl ScratchNeeds {
    fn add_buffer(&mut self, slot: BufferSlot, bytes: u64) {
        match self.buffers.iter_mut().find(|(known, _)| *known == slot) {
            Some((_, known)) => *known = bytes.max(*known),
            None => self.buffers.push((slot, bytes)),
        }
    }

    fn add_texture(&mut self, slot: TextureSlot, spec: TextureSpec) {
        match self.textures.iter_mut().find(|(known, other)| *known == slot && other.is_like(&spec)) {
            Some((_, known)) => known.size = [0, 1].map(|axis| known.size[axis].max(spec.size[axis])),
            None => self.textures.push((slot, spec)),
        }
    }

    /// Grows to meet the other's needs too.
    pub fn merge(&mut self, other: &Self) {
        other.buffers.iter().for_each(|&(slot, bytes)| self.add_buffer(slot, bytes));
        other.textures.iter().for_each(|&(slot, spec)| self.add_texture(slot, spec));
    }

    pub fn bytes(&self) -> u64 {
        let textures = self.textures.iter().map(|(_, spec)| spec.bytes());
        self.buffers.iter().map(|&(_, bytes)| bytes).chain(textures).sum()
    }
}

#[derive(Default)]
pub struct Graph {
    pub steps: Vec<Step>,
    /// These two are the frame's one buffer write.
    pub uniforms: Vec<Frame>,
    pub ground_patches: Vec<u32>,
    pub scratch: ScratchNeeds,
    /// Given to every pipeline that is added.
    pub constants: Constants,
    /// Whether TAA has already packed the canvas's bytes.
    pub is_packed: bool,
    /// While this is set, passes are timed under it, and not under their own labels.
    pub group: Option<&'static str>,
}

impl Graph {
    /// The steps that follow read this uniform.
    pub fn set_uniform(&mut self, uniform: Frame) {
        if self.uniforms.last() != Some(&uniform) {
            self.steps.push(Step::Uniform(self.uniforms.len() as u32));
            self.uniforms.push(uniform);
        }
    }

    /// Declares a scratch buffer with so many elements in its runtime-sized array.
    pub fn buffer(&mut self, slot: BufferSlot, count: u32) {
        self.scratch.add_buffer(slot, slot.bytes(count));
    }

    /// Declares a scratch buffer, and zeroes it at this point of the frame.
    pub fn zeroed_buffer(&mut self, slot: BufferSlot, count: u32) {
        self.buffer(slot, count);
        self.steps.push(Step::Clear(slot, 0..slot.bytes(count)));
    }

    /// Declares a scratch texture that compute shaders write.
    pub fn texture(&mut self, slot: TextureSlot, size: [u32; 2], format: TextureFormat) {
        self.scratch.add_texture(slot, TextureSpec::new(SCRATCH_LABEL, size, format, TextureUsages::STORAGE_BINDING));
    }

    /// Declares a scratch texture that render passes write.
    pub fn attachment(&mut self, slot: TextureSlot, size: [u32; 2], format: TextureFormat, samples: u32) {
        let spec = TextureSpec::new(SCRATCH_LABEL, size, format, TextureUsages::RENDER_ATTACHMENT);
        self.scratch.add_texture(slot, TextureSpec { samples, ..spec });
    }

    pub fn compute(&mut self, label: &'static str, dispatches: impl IntoIterator<Item = Dispatch>) {
        let label = self.group.unwrap_or(label);
        let dispatches = dispatches.into_iter().map(|(spec, groups)| (spec.with(&self.constants), groups));
        match self.steps.last_mut() {
            Some(Step::Compute(last, earlier)) if *last == label => earlier.extend(dispatches),
            _ => self.steps.push(Step::Compute(label, dispatches.collect())),
        }
    }

    pub fn render(&mut self, mut pass: RenderPass) {
        pass.label = self.group.unwrap_or(pass.label);
        for draw in &mut pass.draws {
            if let Draw::Procedural(spec, ..) = draw {
                spec.constants.extend(&self.constants);
            }
        }
        self.steps.push(Step::Render(pass));
    }

    /// Every pipeline that its steps run, for meshes with parts of these styles.
    pub fn pipelines(&self, parts: &[PartStyle]) -> Vec<PipelineSpec> {
        let of_draw = |draw: &Draw| match draw {
            Draw::Procedural(spec, ..) | Draw::Ground(spec, _) => vec![spec.clone().into()],
            Draw::Meshes(style) => parts.iter().map(|&part| style.spec(part).into()).collect(),
        };
        let of_step = |step: &Step| match step {
            Step::Compute(_, dispatches) => dispatches.iter().map(|(spec, _)| spec.clone()).collect(),
            Step::Render(pass) => pass.draws.iter().flat_map(of_draw).collect(),
            &Step::GroundMap(covers) => Ground::map_pipelines(covers),
            _ => Vec::new(),
        };
        self.steps.iter().flat_map(of_step).collect()
    }
}

pub const SCRATCH_LABEL: &str = "views' scratch memory";
