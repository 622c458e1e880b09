//! Resources in the slots that shaders name, and the bind groups made from them.

use super::{
    Buffer, Gpu, Pipeline, PipelineSpec, RenderSpec, Texture,
    shaders::{BufferSlot, SamplerSlot, TextureSlot, slot},
};
use crate::{Error, ErrorCode, Result};
use std::collections::HashMap;

/// How many bind groups are kept for each pipeline. Two suit textures that swap roles every frame.
const GROUPS_PER_PIPELINE: usize = 2;

#[derive(Clone, PartialEq)]
pub enum Resource {
    Buffer(wgpu::Buffer),
    View(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

/// What may be put in a slot of type `Slot`.
pub trait Bind<Slot> {
    /// The slot's id, and the resource.
    fn bind(self, slot: Slot) -> (usize, Resource);
}

impl Bind<BufferSlot> for &Buffer {
    fn bind(self, slot: BufferSlot) -> (usize, Resource) {
        (slot.id, Resource::Buffer((**self).clone()))
    }
}

impl Bind<TextureSlot> for &Texture {
    fn bind(self, slot: TextureSlot) -> (usize, Resource) {
        self.view.clone().bind(slot)
    }
}

impl Bind<TextureSlot> for wgpu::TextureView {
    fn bind(self, slot: TextureSlot) -> (usize, Resource) {
        (slot.id, Resource::View(self))
    }
}

impl Bind<SamplerSlot> for &wgpu::Sampler {
    fn bind(self, slot: SamplerSlot) -> (usize, Resource) {
        (slot.id, Resource::Sampler(self.clone()))
    }
}

fn empty_slot() -> Error {
    Error::new(ErrorCode::Gpu, "A pass uses a resource that no pass declares. Please report this.")
}

/// A bind group, after the resources that it was made from.
type CachedGroup = (Vec<Option<Resource>>, wgpu::BindGroup);

/// A pipeline gets a new bind group only when one of its own resources has changed.
pub struct Bindings {
    pub gpu: Gpu,
    resources: Vec<Option<Resource>>,
    /// By pipeline, the oldest first.
    groups: HashMap<u32, Vec<CachedGroup>>,
}

impl Bindings {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), resources: vec![None; slot::COUNT], groups: HashMap::new() }
    }

    pub fn set<Slot>(&mut self, slot: Slot, resource: impl Bind<Slot>) -> &mut Self {
        let (id, resource) = resource.bind(slot);
        self.resources[id] = Some(resource);
        self
    }

    pub fn swap(&mut self, first: TextureSlot, second: TextureSlot) {
        self.resources.swap(first.id, second.id);
    }

    pub fn buffer(&self, slot: BufferSlot) -> Result<&wgpu::Buffer> {
        if let Some(Resource::Buffer(buffer)) = &self.resources[slot.id] { Ok(buffer) } else { Err(empty_slot()) }
    }

    pub fn view(&self, slot: TextureSlot) -> Result<&wgpu::TextureView> {
        if let Some(Resource::View(view)) = &self.resources[slot.id] { Ok(view) } else { Err(empty_slot()) }
    }

    /// Group 0 of a pipeline. If a slot that it uses is empty, the device reports a validation error.
    pub fn group(&mut self, pipeline: &Pipeline) -> &wgpu::BindGroup {
        let wanted = || pipeline.bindings.iter().map(|binding| &self.resources[binding.slot]);
        let groups = self.groups.entry(pipeline.id).or_default();
        if let Some(index) = groups.iter().position(|(resources, _)| resources.iter().eq(wanted())) {
            return &groups[index].1;
        }
        let entries = pipeline.bindings.iter().zip(wanted()).filter_map(|(binding, resource)| {
            let resource = match resource.as_ref()? {
                Resource::Buffer(buffer) => buffer.as_entire_binding(),
                Resource::View(view) => wgpu::BindingResource::TextureView(view),
                Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            };
            Some(wgpu::BindGroupEntry { binding: binding.index, resource })
        });
        let entries = &entries.collect::<Vec<_>>();
        let group = self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.layout,
            entries,
        });
        if groups.len() == GROUPS_PER_PIPELINE {
            groups.remove(0);
        }
        &groups.push_mut((wanted().cloned().collect(), group)).1
    }

    /// Makes a pass ready to dispatch an entry point.
    pub fn compute<'p, 'e>(
        &mut self,
        pass: &'p mut wgpu::ComputePass<'e>,
        spec: impl Into<PipelineSpec>,
    ) -> &'p mut wgpu::ComputePass<'e> {
        let pipeline = self.gpu.pipeline(spec.into());
        pass.set_pipeline(pipeline.compute());
        pass.set_bind_group(0, self.group(&pipeline), &[]);
        pass
    }

    /// Makes a pass ready to draw.
    pub fn render<'p, 'e>(
        &mut self,
        pass: &'p mut wgpu::RenderPass<'e>,
        spec: RenderSpec,
    ) -> &'p mut wgpu::RenderPass<'e> {
        let pipeline = self.gpu.pipeline(spec.into());
        pass.set_pipeline(pipeline.render());
        pass.set_bind_group(0, self.group(&pipeline), &[]);
        pass
    }
}
