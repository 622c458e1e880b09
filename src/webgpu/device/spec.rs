//! Pipelines as plain data, so that work can say which it needs long before it runs.

use super::shaders::{Entry, cull::VIEW_ATLASES};
use wgpu::ShaderStages;

/// Values for a shader's `override`s. Those that a pipeline does not use are left out, and of two the later counts.
pub type Constants = Vec<(&'static str, i32)>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RenderSpec {
    pub vertex: &'static Entry,
    pub fragment: &'static Entry,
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
    pub fn new(vertex: &'static Entry, fragment: &'static Entry, formats: &[wgpu::TextureFormat]) -> Self {
        Self {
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
    Compute(&'static Entry, Constants),
    Render(RenderSpec),
}

impl From<RenderSpec> for PipelineSpec {
    fn from(spec: RenderSpec) -> Self {
        Self::Render(spec)
    }
}

impl From<&'static Entry> for PipelineSpec {
    fn from(entry: &'static Entry) -> Self {
        Self::Compute(entry, Vec::new())
    }
}

impl PipelineSpec {
    /// With more constants.
    pub fn with(mut self, more: &[(&'static str, i32)]) -> Self {
        self.constants_mut().extend(more);
        self
    }

    fn constants_mut(&mut self) -> &mut Constants {
        let (Self::Compute(.., constants) | Self::Render(RenderSpec { constants, .. })) = self;
        constants
    }

    /// The compute or fragment entry point.
    pub fn entry(&self) -> &'static Entry {
        let (&Self::Compute(entry, _) | &Self::Render(RenderSpec { fragment: entry, .. })) = self;
        entry
    }

    pub(super) fn stages(&self) -> Vec<(&'static Entry, ShaderStages)> {
        match *self {
            Self::Compute(entry, _) => vec![(entry, ShaderStages::COMPUTE)],
            Self::Render(RenderSpec { vertex, fragment, .. }) => {
                vec![(vertex, ShaderStages::VERTEX), (fragment, ShaderStages::FRAGMENT)]
            }
        }
    }

    fn constant(&self, name: &str) -> Option<(&'static str, i32)> {
        let (Self::Compute(_, constants) | Self::Render(RenderSpec { constants, .. })) = self;
        constants.iter().rev().find(|(known, _)| *known == name).copied()
    }

    /// Whether it needs no techniques other than view atlases.
    pub fn is_lean(&self) -> bool {
        self.constant("TECHNIQUES").is_some_and(|(_, bits)| bits as u32 & !VIEW_ATLASES == 0)
    }

    /// The values for one stage. Safari 26 refuses a stage that is given an override which it does not use.
    pub fn constants_for(&self, entry: &Entry) -> Vec<(&'static str, f64)> {
        let used = entry.overrides[usize::from(self.is_lean())].iter().filter_map(|name| self.constant(name));
        used.map(|(name, value)| (name, value.into())).collect()
    }

    /// With one value for each constant that it uses, so that two specs of one pipeline are equal.
    pub(super) fn normalised(mut self) -> Self {
        let names = self.stages().into_iter().flat_map(|(entry, _)| entry.overrides[0]);
        *self.constants_mut() = names.filter_map(|name| self.constant(name)).collect();
        self
    }
}
