//! Pipelines as plain data, so that work can say which it needs long before it runs.

use super::shaders::{Entry, Program};
use wgpu::ShaderStages;

/// Values for a shader's `override`s. Those that a pipeline does not use are left out, and of two the later counts.
pub type Constants = Vec<(&'static str, i32)>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RenderSpec {
    pub program: &'static Program,
    pub vertex: &'static str,
    pub fragment: &'static str,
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
            fragment,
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

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum PipelineSpec {
    Compute(&'static Program, &'static str, Constants),
    Render(RenderSpec),
}

impl From<RenderSpec> for PipelineSpec {
    fn from(spec: RenderSpec) -> Self {
        Self::Render(spec)
    }
}

impl PipelineSpec {
    pub fn compute(program: &'static Program, entry: &'static str) -> Self {
        Self::Compute(program, entry, Vec::new())
    }

    /// With more constants.
    pub fn with(mut self, more: &[(&'static str, i32)]) -> Self {
        self.constants().extend(more);
        self
    }

    fn constants(&mut self) -> &mut Constants {
        let (Self::Compute(.., constants) | Self::Render(RenderSpec { constants, .. })) = self;
        constants
    }

    /// Its last entry point.
    pub fn label(&self) -> &'static str {
        let (&Self::Compute(_, entry, _) | &Self::Render(RenderSpec { fragment: entry, .. })) = self;
        entry
    }

    pub(super) fn stages(&self) -> impl Iterator<Item = (&'static Entry, ShaderStages)> + use<> {
        let stages = match *self {
            Self::Compute(program, entry, _) => [Some((program.entry(entry), ShaderStages::COMPUTE)), None],
            Self::Render(RenderSpec { program, vertex, fragment, .. }) => [
                Some((program.entry(vertex), ShaderStages::VERTEX)),
                Some((program.entry(fragment), ShaderStages::FRAGMENT)),
            ],
        };
        stages.into_iter().flatten()
    }

    /// With one value for each constant that it uses, so that two specs of one pipeline are equal.
    pub(super) fn normalised(mut self) -> Self {
        let stages = self.stages();
        let constants = self.constants();
        let given = |name: &&str| constants.iter().rev().find(|(known, _)| known == name).copied();
        *constants = stages.flat_map(|(entry, _)| entry.overrides).filter_map(given).collect();
        self
    }

    /// The WGSL that a device is given.
    pub fn source(&self) -> String {
        let (Self::Compute(.., constants) | Self::Render(RenderSpec { constants, .. })) = self;
        Entry::source(self.stages().map(|(entry, _)| entry), constants)
    }
}
