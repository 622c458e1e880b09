//! Pipelines, kept once made. Work [prepares](Gpu::prepare) its own, which a browser compiles side by side and off the
//! frame. One that nobody prepared is made on the spot, and everything that follows it on the GPU waits.

use super::{
    Gpu, PipelineSpec, RenderSpec, platform,
    preparation::{Preparation, Verdict},
    shaders::Binding,
};
use crate::{Error, ErrorCode, Result};
use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};
use wgpu::ShaderStages;

pub(super) enum Raw {
    Compute(wgpu::ComputePipeline),
    Render(wgpu::RenderPipeline),
}

pub struct Pipeline {
    raw: Raw,
    verdict: Verdict,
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
    pub on_the_spot: u32,
}

#[derive(Default)]
pub(super) struct Cache {
    layouts: RefCell<HashMap<&'static [wgpu::BindGroupLayoutEntry], wgpu::BindGroupLayout>>,
    made: RefCell<HashMap<PipelineSpec, Rc<Pipeline>>>,
    compiling: RefCell<HashMap<PipelineSpec, Verdict>>,
    /// Those of the pipelines that have been used lately, and are not known to be good.
    doubts: RefCell<Vec<Verdict>>,
    count: Cell<PipelineCount>,
}

/// All of a pipeline that is quick to make. Group 0's layout comes from what the entry points use.
pub(super) struct Draft {
    pub spec: PipelineSpec,
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    first_group: wgpu::BindGroupLayout,
    bindings: Vec<&'static Binding>,
}

impl Draft {
    fn new(gpu: &Gpu, spec: PipelineSpec) -> Self {
        // In the order of their slots.
        let mut used: Vec<(&'static Binding, ShaderStages)> = Vec::new();
        for (entry, stage) in spec.stages() {
            for binding in entry.bindings {
                match used.binary_search_by_key(&binding.slot, |(known, _)| known.slot) {
                    Ok(place) => used[place].1 |= stage,
                    Err(place) => used.insert(place, (binding, stage)),
                }
            }
        }
        let entry = |&(binding, visibility): &(&Binding, _)| wgpu::BindGroupLayoutEntry {
            binding: binding.slot,
            visibility,
            ty: binding.ty,
            count: None,
        };
        let (device, entries): (_, Vec<_>) = (&gpu.device, used.iter().map(entry).collect());
        let first_group =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let second_group = match spec {
            PipelineSpec::Render(RenderSpec { second_group: entries @ [_, ..], .. }) => Some(gpu.group_layout(entries)),
            _ => None,
        };
        let groups: Vec<_> = [&first_group].into_iter().chain(&second_group).map(Some).collect();
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };
        let source = wgpu::ShaderSource::Wgsl(spec.source().into());
        Self {
            module: device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(spec.label()), source }),
            layout: device.create_pipeline_layout(&layout),
            bindings: used.into_iter().map(|(binding, _)| binding).collect(),
            first_group,
            spec,
        }
    }

    pub fn create(&self, device: &wgpu::Device) -> Raw {
        let (label, layout, module) = (Some(self.spec.label()), Some(&self.layout), &self.module);
        match &self.spec {
            PipelineSpec::Compute(_, entry, _) => {
                Raw::Compute(device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label,
                    layout,
                    module,
                    entry_point: Some(entry),
                    compilation_options: Default::default(),
                    cache: None,
                }))
            }
            PipelineSpec::Render(spec) => Raw::Render(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label,
                layout,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(spec.vertex),
                    compilation_options: Default::default(),
                    buffers: spec.buffers,
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(spec.fragment),
                    compilation_options: Default::default(),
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

fn rejection(label: &str, words: String) -> Error {
    let remedy = "Update the browser and the graphics driver, and report this if it goes on.";
    Error::new(ErrorCode::Gpu, format!("The GPU rejected the pipeline `{label}`. {remedy} It said: {}", words.trim()))
}

impl Cache {
    /// One that was made on the spot meanwhile stays, since bind groups have been made for it.
    fn keep(&self, draft: Draft, raw: Raw, verdict: Verdict) -> Rc<Pipeline> {
        let mut made = self.made.borrow_mut();
        let (id, Draft { spec, first_group: layout, bindings, .. }) = (made.len() as u32, draft);
        made.entry(spec).or_insert_with(|| Rc::new(Pipeline { raw, verdict, id, layout, bindings })).clone()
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

    /// Starts on those of these pipelines that are new, in order. They go on compiling if the result is dropped.
    pub fn prepare(&self, specs: Vec<PipelineSpec>) -> Preparation {
        let verdict = |spec: PipelineSpec| {
            let spec = spec.normalised();
            let made = self.pipelines.made.borrow().get(&spec).map(|pipeline| pipeline.verdict.clone());
            let known = made.or_else(|| self.pipelines.compiling.borrow().get(&spec).cloned());
            known.unwrap_or_else(|| self.start_compiling(spec))
        };
        Preparation::new(specs.into_iter().map(verdict).collect())
    }

    fn start_compiling(&self, spec: PipelineSpec) -> Verdict {
        let (gpu, verdict) = (self.clone(), Verdict::default());
        self.pipelines.compiling.borrow_mut().insert(spec.clone(), verdict.clone());
        self.pipelines.count.update(|count| PipelineCount { prepared: count.prepared + 1, ..count });
        let scopes = self.catch_errors();
        let draft = Draft::new(self, spec);
        let compiling = platform::Compiling::start(&self.device, &draft);
        let (caught, result) = (scopes.close(), verdict.clone());
        platform::spawn(async move {
            let (caught, raw) = (caught.await, compiling.finish(&gpu.device, &draft).await);
            gpu.pipelines.compiling.borrow_mut().remove(&draft.spec);
            // A bad module is the cause, of which the pipeline's own error only says that there was one.
            let raw = caught.map_or(raw, |error| Err(error.to_string()));
            let raw = raw.map_err(|words| rejection(draft.spec.label(), words));
            verdict.give(raw.map(|raw| _ = gpu.pipelines.keep(draft, raw, verdict.clone())));
        });
        result
    }

    fn make_on_the_spot(&self, spec: PipelineSpec) -> Rc<Pipeline> {
        self.pipelines.count.update(|count| PipelineCount { on_the_spot: count.on_the_spot + 1, ..count });
        let (label, verdict, scopes) = (spec.label(), Verdict::default(), self.catch_errors());
        let draft = Draft::new(self, spec);
        let raw = draft.create(&self.device);
        let (caught, pipeline) = (scopes.close(), self.pipelines.keep(draft, raw, verdict.clone()));
        platform::spawn(async move {
            verdict.give(caught.await.map_or(Ok(()), |error| Err(rejection(label, error.to_string()))));
        });
        pipeline
    }

    /// For work that is being encoded.
    pub fn pipeline(&self, spec: PipelineSpec) -> Rc<Pipeline> {
        let spec = spec.normalised();
        let made = self.pipelines.made.borrow().get(&spec).cloned();
        let pipeline = made.unwrap_or_else(|| self.make_on_the_spot(spec));
        self.rely_on(&pipeline);
        pipeline
    }

    /// Has the next check or read-back fail if the pipeline turns out to have been rejected.
    pub fn rely_on(&self, Pipeline { verdict, .. }: &Pipeline) {
        let mut doubts = self.pipelines.doubts.borrow_mut();
        if verdict.given() != Some(Ok(())) && !doubts.iter().any(|known| known.is(verdict)) {
            doubts.push(verdict.clone());
        }
    }

    /// Fails if recent work is known to have used a rejected pipeline. A browser says so only after the first use.
    pub fn check_pipelines(&self) -> Result<()> {
        let mut doubts = self.pipelines.doubts.borrow_mut();
        let result = doubts.iter().filter_map(Verdict::given).collect();
        doubts.retain(|verdict| verdict.given().is_none());
        result
    }

    /// The same, for a caller that can wait to know.
    pub(super) fn take_doubts(&self) -> Preparation {
        Preparation::new(self.pipelines.doubts.take())
    }
}
