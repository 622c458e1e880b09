//! Resources by the names that shaders give them, and the bind groups made from those.

use super::{Buffer, Constants, Gpu, Pipeline, PipelineSpec, RenderSpec, Texture, shaders::Program};
use std::collections::HashMap;

#[derive(Clone, PartialEq)]
pub enum Resource {
    /// From an offset on, and so many bytes or all the rest.
    Buffer(wgpu::Buffer, u64, Option<wgpu::BufferSize>),
    View(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl From<&Buffer> for Resource {
    fn from(buffer: &Buffer) -> Self {
        Self::Buffer((**buffer).clone(), 0, None)
    }
}

impl From<&Texture> for Resource {
    fn from(texture: &Texture) -> Self {
        Self::View(texture.view.clone())
    }
}

impl From<wgpu::TextureView> for Resource {
    fn from(view: wgpu::TextureView) -> Self {
        Self::View(view)
    }
}

impl From<&wgpu::Sampler> for Resource {
    fn from(sampler: &wgpu::Sampler) -> Self {
        Self::Sampler(sampler.clone())
    }
}

/// Setting a name to what it already is costs nothing, so a frame in which nothing changed makes no bind group.
pub struct Bindings {
    pub gpu: Gpu,
    /// Given to every pipeline that is run through these bindings.
    pub constants: Constants,
    resources: Vec<(&'static str, Resource)>,
    groups: HashMap<u32, wgpu::BindGroup>,
    revision: u64,
}

impl Bindings {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), constants: Vec::new(), resources: Vec::new(), groups: HashMap::new(), revision: 0 }
    }

    pub fn set(&mut self, name: &'static str, resource: impl Into<Resource>) -> &mut Self {
        let resource = resource.into();
        match self.resources.iter_mut().find(|(known, _)| *known == name) {
            Some((_, known)) if *known == resource => {}
            Some((_, known)) => {
                *known = resource;
                self.groups.clear();
                self.revision += 1;
            }
            None => self.resources.push((name, resource)),
        }
        self
    }

    /// # Panics
    /// If no buffer has that name, which no input can cause.
    pub fn buffer(&self, name: &str) -> &wgpu::Buffer {
        match self.resources.iter().find(|(known, _)| *known == name) {
            Some((_, Resource::Buffer(buffer, ..))) => buffer,
            _ => panic!("`{name}` is not a bound buffer"),
        }
    }

    /// Rises whenever the bind groups made so far go out of date.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Group 0 of a pipeline.
    ///
    /// # Panics
    /// If the shader uses a name that was never set, which no input can cause.
    pub fn group(&mut self, pipeline: &Pipeline) -> &wgpu::BindGroup {
        self.groups.entry(pipeline.id).or_insert_with(|| {
            let entries: Vec<_> = (pipeline.bindings.iter())
                .map(|binding| {
                    let found = self.resources.iter().find(|(name, _)| *name == binding.name);
                    let resource = match &found.unwrap_or_else(|| panic!("`{}` is not bound", binding.name)).1 {
                        Resource::Buffer(buffer, offset, size) => {
                            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: *offset, size: *size })
                        }
                        Resource::View(view) => wgpu::BindingResource::TextureView(view),
                        Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
                    };
                    wgpu::BindGroupEntry { binding: binding.slot, resource }
                })
                .collect();
            self.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.layout,
                entries: &entries,
            })
        })
    }

    /// Makes a pass ready to dispatch an entry point.
    pub fn compute<'p, 'e>(
        &mut self,
        pass: &'p mut wgpu::ComputePass<'e>,
        program: &'static Program,
        entry: &'static str,
    ) -> &'p mut wgpu::ComputePass<'e> {
        self.compute_with(pass, PipelineSpec::compute(program, entry))
    }

    /// Likewise, with constants of its own.
    pub fn compute_with<'p, 'e>(
        &mut self,
        pass: &'p mut wgpu::ComputePass<'e>,
        spec: PipelineSpec,
    ) -> &'p mut wgpu::ComputePass<'e> {
        let pipeline = self.gpu.pipeline(spec.with(&self.constants));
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
        let pipeline = self.gpu.pipeline(PipelineSpec::from(spec).with(&self.constants));
        pass.set_pipeline(pipeline.render());
        pass.set_bind_group(0, self.group(&pipeline), &[]);
        pass
    }
}
