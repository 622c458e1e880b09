//! The pipelines that future frames will need, worked out before there is anything to draw.
//!
//! They are read from the same frame graph that a real frame runs, so a new pass needs nothing more.

use super::{
    Destination, GpuScene, Settings,
    asset_tables::AssetTables,
    covers::CoverSpec,
    frame::{FrameConfig, SceneConfig},
    ground::Ground,
    store::Store,
};
use crate::{asset::Technique, webgpu::device::PipelineSpec, webgpu::mesh::PartStyle};

/// What pipelines depend on, of a scene's assets.
#[derive(Clone, Debug, Default)]
pub struct AssetMix {
    /// One bit for each technique.
    techniques: u32,
    parts: Vec<PartStyle>,
    some_lack_meshes: bool,
    pub reads_emission: bool,
}

impl AssetMix {
    pub fn of(scene: &GpuScene) -> Self {
        let mut mix = Self::default();
        for asset in scene.assets().iter().flatten() {
            mix.reads_emission |= asset.impostor.uniform_specular.is_none();
            mix.add(asset.impostor.technique(), asset.mesh.iter().flat_map(|mesh| mesh.styles()));
        }
        mix
    }

    /// An asset without a mesh has no parts.
    pub fn add(&mut self, technique: Technique, parts: impl Iterator<Item = PartStyle>) {
        self.techniques |= 1 << technique as u32;
        let mut parts = parts.peekable();
        self.some_lack_meshes |= parts.peek().is_none();
        for part in parts {
            if !self.parts.contains(&part) {
                self.parts.push(part);
            }
        }
    }
}

/// All that decides the pipelines of a frame with instances. With no assets yet, a default bake is assumed.
#[derive(Clone, Debug)]
pub struct PipelineSet {
    pub settings: Settings,
    pub shadows: bool,
    pub ground: bool,
    pub covers: bool,
    /// Whether any instance may be mirrored.
    pub mirrored: bool,
    pub assets: AssetMix,
}

impl PipelineSet {
    /// For frames that go there. The last passes come first, since they take longest to compile.
    pub fn pipelines(&self, destination: Destination) -> Vec<PipelineSpec> {
        let AssetMix { techniques, parts, some_lack_meshes, reads_emission } = &self.assets;
        let is_pick = destination == Destination::Pick;
        let scene = SceneConfig {
            chunks: 1,
            assets: 1,
            techniques: (*techniques).max(1),
            mesh_draws: (*techniques == 0 || !parts.is_empty()).into(),
            meshes_for_all: !some_lack_meshes,
            mirrored: self.mirrored,
            ground: self.ground,
            covers: self.covers.then_some(CoverSpec { count: 1, chunks: 1 }),
            shadows: self.shadows && !is_pick,
            many_instances: true,
            reads_emission: *reads_emission,
            ..Default::default()
        };
        let settings = if is_pick { self.settings.for_picking() } else { self.settings };
        let mut specs = FrameConfig::new([1; 2], destination, settings, scene).full_graph().pipelines(parts);
        specs.reverse();
        specs.extend(AssetTables::pipelines().into_iter().chain([Store::pipeline()]));
        specs.extend(Ground::upload_pipelines().into_iter().filter(|_| self.ground));
        specs
    }
}
