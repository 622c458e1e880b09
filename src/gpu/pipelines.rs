//! Pipelines, made when first asked for and kept. Group 0's layout comes from what the entry points use.

use super::{
    Gpu,
    shaders::{Binding, Program},
};
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    hash::Hash,
    rc::Rc,
};
use wgpu::ShaderStages;

/// Values for a shader's `override`s. Those that a program lacks are left out.
pub type Constants = Vec<(&'static str, i32)>;

pub struct Pipeline<T> {
    pub raw: T,
    pub(super) id: u32,
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) bindings: Vec<&'static Binding>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RenderSpec {
    pub program: &'static Program,
    pub vertex: &'static str,
    pub fragment: Option<&'static str>,
    pub constants: Constants,
    pub buffers: &'static [Option<wgpu::VertexBufferLayout<'static>>],
    /// The layout of group 1.
    pub second_group: &'static [wgpu::BindGroupLayoutEntry],
    pub targets: Vec<Option<wgpu::ColorTargetState>>,
    pub depth: Option<wgpu::DepthStencilState>,
    pub primitive: wgpu::PrimitiveState,
    pub samples: u32,
}

impl RenderSpec {
    /// Triangles with no vertex buffers, culling, blending or depth.
    pub fn new(
        program: &'static Program,
        vertex: &'static str,
        fragment: &'static str,
        formats: &[wgpu::TextureFormat],
    ) -> Self {
        Self {
            program,
            vertex,
            fragment: Some(fragment),
            constants: Vec::new(),
            buffers: &[],
            second_group: &[],
            targets: formats.iter().map(|&format| Some(format.into())).collect(),
            depth: None,
            primitive: Default::default(),
            samples: 1,
        }
    }

    /// Leaves its colour targets as they are.
    pub fn depth_only(mut self) -> Self {
        self.targets.iter_mut().flatten().for_each(|target| target.write_mask = wgpu::ColorWrites::empty());
        self
    }
}

type ComputeSpec = (&'static Program, &'static str, Constants);

#[derive(Default)]
pub(super) struct Cache {
    modules: RefCell<HashMap<(&'static Program, Constants), wgpu::ShaderModule>>,
    layouts: RefCell<HashMap<&'static [wgpu::BindGroupLayoutEntry], wgpu::BindGroupLayout>>,
    compute: RefCell<HashMap<ComputeSpec, Rc<Pipeline<wgpu::ComputePipeline>>>>,
    render: RefCell<HashMap<RenderSpec, Rc<Pipeline<wgpu::RenderPipeline>>>>,
    made: Cell<u32>,
}

fn cached<K: Hash + Eq, V: Clone>(map: &RefCell<HashMap<K, V>>, key: K, make: impl FnOnce(&K) -> V) -> V {
    map.borrow_mut().entry(key).or_insert_with_key(make).clone()
}

fn known_constants(program: &Program, constants: &Constants) -> Constants {
    constants.iter().copied().filter(|(name, _)| program.overrides.contains(name)).collect()
}

impl Gpu {
    fn module(&self, program: &'static Program, constants: &Constants) -> wgpu::ShaderModule {
        cached(&self.pipelines.modules, (program, constants.clone()), |_| {
            let source = wgpu::ShaderSource::Wgsl(program.source_with(constants).into());
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(program.name), source })
        })
    }

    /// The one layout with these entries.
    pub fn group_layout(&self, entries: &'static [wgpu::BindGroupLayoutEntry]) -> wgpu::BindGroupLayout {
        cached(&self.pipelines.layouts, entries, |_| {
            self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
        })
    }

    fn pipeline<T>(
        &self,
        program: &'static Program,
        stages: &[(Option<&str>, ShaderStages)],
        second_group: &'static [wgpu::BindGroupLayoutEntry],
        constants: &Constants,
        make: impl FnOnce(&wgpu::PipelineLayout, &wgpu::ShaderModule) -> T,
    ) -> Rc<Pipeline<T>> {
        let mut used = BTreeMap::new();
        for &(name, stage) in stages {
            for binding in
                program.entries.iter().filter(|entry| Some(entry.name) == name).flat_map(|entry| entry.bindings)
            {
                used.entry(binding.slot).or_insert((binding, ShaderStages::NONE)).1 |= stage;
            }
        }
        let entry = |&(binding, visibility): &(&Binding, _)| wgpu::BindGroupLayoutEntry {
            binding: binding.slot,
            visibility,
            ty: binding.ty,
            count: None,
        };
        let entries: Vec<_> = used.values().map(entry).collect();
        let layout =
            self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let second = (!second_group.is_empty()).then(|| self.group_layout(second_group));
        let groups: Vec<_> = [&layout].into_iter().chain(&second).map(Some).collect();
        let descriptor = wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups, ..Default::default() };

        let raw = make(&self.device.create_pipeline_layout(&descriptor), &self.module(program, constants));
        let id = self.pipelines.made.replace(self.pipelines.made.get() + 1);
        Rc::new(Pipeline { raw, id, layout, bindings: used.into_values().map(|(binding, _)| binding).collect() })
    }

    pub fn compute_pipeline(
        &self,
        program: &'static Program,
        entry: &'static str,
        constants: &Constants,
    ) -> Rc<Pipeline<wgpu::ComputePipeline>> {
        cached(&self.pipelines.compute, (program, entry, known_constants(program, constants)), |(.., constants)| {
            self.pipeline(program, &[(Some(entry), ShaderStages::COMPUTE)], &[], constants, |layout, module| {
                self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: Some(entry),
                    layout: Some(layout),
                    module,
                    entry_point: Some(entry),
                    compilation_options: Default::default(),
                    cache: None,
                })
            })
        })
    }

    pub fn render_pipeline(&self, mut spec: RenderSpec) -> Rc<Pipeline<wgpu::RenderPipeline>> {
        spec.constants = known_constants(spec.program, &spec.constants);
        cached(&self.pipelines.render, spec, |spec| {
            let stages = [(Some(spec.vertex), ShaderStages::VERTEX), (spec.fragment, ShaderStages::FRAGMENT)];
            self.pipeline(spec.program, &stages, spec.second_group, &spec.constants, |layout, module| {
                self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                    label: Some(spec.fragment.unwrap_or(spec.vertex)),
                    layout: Some(layout),
                    vertex: wgpu::VertexState {
                        module,
                        entry_point: Some(spec.vertex),
                        compilation_options: Default::default(),
                        buffers: spec.buffers,
                    },
                    fragment: spec.fragment.map(|entry| wgpu::FragmentState {
                        module,
                        entry_point: Some(entry),
                        compilation_options: Default::default(),
                        targets: &spec.targets,
                    }),
                    primitive: spec.primitive,
                    depth_stencil: spec.depth.clone(),
                    multisample: wgpu::MultisampleState { count: spec.samples, ..Default::default() },
                    multiview_mask: None,
                    cache: None,
                })
            })
        })
    }
}
