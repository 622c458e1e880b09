//! Pipelines, kept once made. [`Gpu::prepare`] has the browser compile them in parallel, ahead of their use.
//! A pipeline that was not prepared is created synchronously, and stalls the GPU.

use super::{
    Gpu, PipelineSpec, RenderSpec, platform,
    preparation::{CompileStatus, Preparation},
    shaders::Binding,
};
use crate::{Error, ErrorCode, Result};
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

pub(super) enum Raw {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
}

pub struct Pipeline {
    raw: Raw,
    status: CompileStatus,
    pub(super) id: u32,
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) bindings: Vec<&'static Binding>,
}

impl Pipeline {
    /// # Panics
    /// If it is of the other kind, which no input can cause.
    pub fn compute(&self) -> &wgpu::ComputePipeline {
        let Raw::Compute(raw) = &self.raw else { panic!("not a compute pipeline") };
        raw
    }

    /// # Panics
    /// Likewise.
    pub fn render(&self) -> &wgpu::RenderPipeline {
        let Raw::Render(raw) = &self.raw else { panic!("not a render pipeline") };
        raw
    }
}

/// How many pipelines a device has been asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PipelineCount {
    pub prepared: u32,
    pub synchronous: u32,
}

#[derive(Default)]
pub(super) struct Cache {
    layouts: RefCell<HashMap<&'static [wgpu::BindGroupLayoutEntry], wgpu::BindGroupLayout>>,
    made: RefCell<HashMap<PipelineSpec, Rc<Pipeline>>>,
    compiling: RefCell<HashMap<PipelineSpec, CompileStatus>>,
    /// Pipelines that have been used lately, and that the device has not yet accepted.
    unchecked: RefCell<Vec<CompileStatus>>,
    count: Cell<PipelineCount>,
}

/// The parts of a pipeline that are quick to create. Group 0's layout comes from what the entry points use.
pub(super) struct PipelineParts {
    pub spec: PipelineSpec,
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    first_group: wgpu::BindGroupLayout,
    bindings: Vec<&'static Binding>,
}

impl PipelineParts {
    fn new(gpu: &Gpu, spec: PipelineSpec) -> Self {
        let mut used = BTreeMap::new();
        for (entry, stage) in spec.stages() {
            for binding in entry.bindings {
                used.entry(binding.index).or_insert((binding, stage)).1 |= stage;
            }
        }
        let entry = |&(binding, visibility): &(&Binding, _)| wgpu::BindGroupLayoutEntry {
            binding: binding.index,
            visibility,
            ty: binding.ty,
            count: None,
        };
        let (device, entries): (_, Vec<_>) = (&gpu.device, used.values().map(entry).collect());
        let first_group =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let second_group = match spec {
            PipelineSpec::Render(RenderSpec { second_group: entries @ [_, ..], .. }) => Some(gpu.group_layout(entries)),
            _ => None,
        };
        let groups: Vec<_> = [&first_group].into_iter().chain(&second_group).map(Some).collect();
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };
        // Pipelines share no module, so that each one that fails has the compiler's own message.
        let program = spec.entry().program;
        let source = wgpu::ShaderSource::Wgsl(program.source(spec.is_lean()).into());
        Self {
            module: device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(program.name), source }),
            layout: device.create_pipeline_layout(&layout),
            bindings: used.into_values().map(|(binding, _)| binding).collect(),
            first_group,
            spec,
        }
    }

    pub fn create(&self, device: &wgpu::Device) -> Raw {
        let (label, layout, module) = (Some(self.spec.entry().name), Some(&self.layout), &self.module);
        match &self.spec {
            PipelineSpec::Compute(entry, _) => {
                Raw::Compute(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label,
                    layout,
                    module,
                    entry_point: Some(entry.name),
                    compilation_options: options(&self.spec.constants_for(entry)),
                    cache: None,
                }))
            }
            PipelineSpec::Render(spec) => Raw::Render(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label,
                layout,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(spec.vertex.name),
                    compilation_options: options(&self.spec.constants_for(spec.vertex)),
                    buffers: spec.buffers,
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(spec.fragment.name),
                    compilation_options: options(&self.spec.constants_for(spec.fragment)),
                    targets: &spec.targets,
                }),
                primitive: spec.primitive,
                depth_stencil: spec.depth.clone(),
                multisample: wgpu::MultisampleState { count: spec.samples, ..Default::default() },
                multiview_mask: None,
                cache: None,
            })),
        }
    }
}

fn options<'a>(constants: &'a [(&'a str, f64)]) -> wgpu::PipelineCompilationOptions<'a> {
    wgpu::PipelineCompilationOptions { constants, ..Default::default() }
}

fn rejection(label: &str, message: String) -> Error {
    let remedy = "Update the browser and the graphics driver, and report this if it goes on.";
    Error::new(ErrorCode::Gpu, format!("The GPU rejected the pipeline `{label}`. {remedy} It said: {}", message.trim()))
}

impl Cache {
    /// If the same pipeline was created synchronously meanwhile, that one stays, since it has bind groups.
    fn keep(&self, parts: PipelineParts, raw: Raw, status: CompileStatus) -> Rc<Pipeline> {
        let mut made = self.made.borrow_mut();
        let (id, PipelineParts { spec, first_group: layout, bindings, .. }) = (made.len() as u32, parts);
        made.entry(spec).or_insert_with(|| Rc::new(Pipeline { raw, status, id, layout, bindings })).clone()
    }
}

impl Gpu {
    /// The one layout with these entries.
    pub fn group_layout(&self, entries: &'static [wgpu::BindGroupLayoutEntry]) -> wgpu::BindGroupLayout {
        let make = || self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        self.pipelines.layouts.borrow_mut().entry(entries).or_insert_with(make).clone()
    }

    pub fn pipeline_count(&self) -> PipelineCount {
        self.pipelines.count.get()
    }

    /// Starts compiling those of these pipelines that are new, in order. They go on compiling if the result is dropped.
    pub fn prepare(&self, specs: Vec<PipelineSpec>) -> Preparation {
        let status = |spec: PipelineSpec| {
            let spec = spec.normalised();
            let made = self.pipelines.made.borrow().get(&spec).map(|pipeline| pipeline.status.clone());
            let known = made.or_else(|| self.pipelines.compiling.borrow().get(&spec).cloned());
            known.unwrap_or_else(|| self.start_compiling(spec))
        };
        Preparation::new(specs.into_iter().map(status).collect())
    }

    fn start_compiling(&self, spec: PipelineSpec) -> CompileStatus {
        let (gpu, status) = (self.clone(), CompileStatus::default());
        self.pipelines.compiling.borrow_mut().insert(spec.clone(), status.clone());
        self.pipelines.count.update(|count| PipelineCount { prepared: count.prepared + 1, ..count });
        let scopes = self.catch_errors();
        let parts = PipelineParts::new(self, spec);
        let compiling = platform::Compiling::start(&self.device, &parts);
        let (caught, result) = (scopes.close(), status.clone());
        platform::spawn(async move {
            let (caught, raw) = (caught.await, compiling.finish(&gpu.device, &parts).await);
            gpu.pipelines.compiling.borrow_mut().remove(&parts.spec);
            // A module's error names the cause. The pipeline's error only says that the module is invalid.
            let raw = caught.map_or(raw, |error| Err(error.to_string()));
            let raw = raw.map_err(|message| rejection(parts.spec.entry().name, message));
            status.set(raw.map(|raw| _ = gpu.pipelines.keep(parts, raw, status.clone())));
        });
        result
    }

    fn create_now(&self, spec: PipelineSpec) -> Rc<Pipeline> {
        self.pipelines.count.update(|count| PipelineCount { synchronous: count.synchronous + 1, ..count });
        let (label, status, scopes) = (spec.entry().name, CompileStatus::default(), self.catch_errors());
        let parts = PipelineParts::new(self, spec);
        let raw = parts.create(&self.device);
        let (caught, pipeline) = (scopes.close(), self.pipelines.keep(parts, raw, status.clone()));
        platform::spawn(async move {
            status.set(caught.await.map_or(Ok(()), |error| Err(rejection(label, error.to_string()))));
        });
        pipeline
    }

    /// For work that is being encoded.
    pub fn pipeline(&self, spec: PipelineSpec) -> Rc<Pipeline> {
        let spec = spec.normalised();
        let made = self.pipelines.made.borrow().get(&spec).cloned();
        let pipeline = made.unwrap_or_else(|| self.create_now(spec));
        self.watch_for_errors(&pipeline);
        pipeline
    }

    /// Makes the next check or read-back fail if the device rejects this pipeline.
    pub fn watch_for_errors(&self, Pipeline { status, .. }: &Pipeline) {
        let mut unchecked = self.pipelines.unchecked.borrow_mut();
        if status.get() != Some(Ok(())) && !unchecked.iter().any(|known| known.is(status)) {
            unchecked.push(status.clone());
        }
    }

    /// Fails if recent work is known to have used a rejected pipeline. A browser says so only after the first use.
    pub fn check_pipelines(&self) -> Result<()> {
        let mut unchecked = self.pipelines.unchecked.borrow_mut();
        let result = unchecked.iter().filter_map(CompileStatus::get).collect();
        unchecked.retain(|status| status.get().is_none());
        result
    }

    /// The same, for a caller that can wait to know.
    pub(super) fn take_unchecked(&self) -> Preparation {
        Preparation::new(self.pipelines.unchecked.take())
    }
}
