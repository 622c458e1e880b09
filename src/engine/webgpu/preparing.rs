//! Compiling ahead what frames will need, so that none has to wait for it.

use super::{Birnam, Source, State};
use crate::{
    Result, Task,
    asset::Technique,
    model::Model,
    scene::Settings,
    webgpu::bake,
    webgpu::device::{Gpu, PipelineSpec},
    webgpu::mesh::{Mesh, PartStyle},
    webgpu::render::{AssetMix, Destination, GpuScene, PipelineSet},
};
use serde::Deserialize;
use tsify::Tsify;

/// How future frames will differ from the current scene's.
#[derive(Clone, Copy, Debug, Default, Deserialize, Tsify)]
#[serde(deny_unknown_fields, default)]
pub struct PrepareOptions {
    pub settings: Option<Settings>,
    /// As in the environment.
    pub shadows: Option<bool>,
    /// Whether there will be a ground.
    pub terrain: Option<bool>,
    /// Whether there will be a cover.
    pub cover: Option<bool>,
}

/// What the host has announced.
#[derive(Default)]
pub(super) struct Expected {
    destinations: Vec<Destination>,
    /// How many terrains are on their way.
    terrains: u32,
}

/// What frames' pipelines depend on, of an asset that is about to be added or to get its mesh.
#[derive(Clone, Copy)]
pub(super) struct AssetKind<'a> {
    pub technique: Technique,
    pub model: Option<&'a Model>,
    pub reads_emission: bool,
}

impl Source {
    fn kind(&self) -> AssetKind<'_> {
        let (technique, model, uniform_specular) = match self {
            Self::Model(model, recipe) => {
                (recipe.method.parameters.technique(), Some(&**model), bake::uniform_specular(model))
            }
            Self::Saved(saved) => (saved.impostor.technique(), saved.model.as_deref(), saved.impostor.uniform_specular),
        };
        AssetKind { technique, model, reads_emission: uniform_specular.is_none() }
    }
}

impl State {
    pub(super) fn pipeline_set(&self, scene: &GpuScene) -> PipelineSet {
        let world = &self.world;
        PipelineSet {
            settings: world.settings,
            shadows: world.environment.shadows,
            ground: world.terrain.is_some() || self.backend.expected.terrains > 0,
            covers: !world.instances.covers().is_empty(),
            mirrored: world.mirrored,
            assets: AssetMix::of(scene),
        }
    }

    /// For every destination that has been announced, or that a view last drew to.
    pub(super) fn frame_pipelines(&self, pipeline_set: &PipelineSet) -> Vec<PipelineSpec> {
        let mut destinations = self.backend.expected.destinations.clone();
        for destination in self.backend.views.destinations() {
            if !destinations.contains(&destination) {
                destinations.push(destination);
            }
        }
        destinations.into_iter().flat_map(|destination| pipeline_set.pipelines(destination)).collect()
    }

    fn current_pipeline_set(&self) -> Result<PipelineSet> {
        Ok(self.pipeline_set(self.backend.scene.as_ref().ok_or_else(super::device_lost)?))
    }

    /// The pipelines that frames will need once an asset is in the scene, with its mesh or without.
    fn frame_pipelines_with(&self, kind: AssetKind) -> Result<Vec<PipelineSpec>> {
        let mut pipeline_set = self.current_pipeline_set()?;
        pipeline_set.assets.reads_emission |= kind.reads_emission;
        pipeline_set.assets.add(kind.technique, kind.model.iter().flat_map(|model| model.parts()).map(PartStyle::of));
        Ok(self.frame_pipelines(&pipeline_set))
    }
}

impl Birnam {
    /// Announces a destination, so that its pipelines compile with each new asset. Views' last destinations count already.
    pub fn expect(&self, destination: Destination) -> Result<()> {
        let destinations = &mut self.state()?.backend.expected.destinations;
        if !destinations.contains(&destination) {
            destinations.push(destination);
        }
        Ok(())
    }

    /// Marks the start or the end of a terrain's creation. In between, pipelines are compiled with the ground.
    pub fn expect_terrain(&self, coming: bool) -> Result<()> {
        let terrains = &mut self.state()?.backend.expected.terrains;
        *terrains = terrains.saturating_add_signed(if coming { 1 } else { -1 });
        Ok(())
    }

    /// Starts compiling the pipelines that any asset will need, while a model or a saved asset loads.
    pub fn anticipate(&self, bake: bool) -> Result<()> {
        let gpu = self.gpu()?;
        if bake {
            gpu.prepare(bake::common_pipelines());
            gpu.prepare(Vec::from_iter(bake::compress_pipeline(self.encoding()?)));
        }
        let state = self.state()?;
        gpu.prepare(state.frame_pipelines(&state.current_pipeline_set()?));
        Ok(())
    }

    /// Resolves once frames of instances can be drawn like that without compiling anything. It changes no setting.
    pub async fn prepare(&self, options: PrepareOptions, task: &dyn Task) -> Result<()> {
        task.check()?;
        options.settings.iter().try_for_each(Settings::check)?;
        let specs = {
            let state = self.state()?;
            let now = state.current_pipeline_set()?;
            state.frame_pipelines(&PipelineSet {
                settings: options.settings.unwrap_or(now.settings),
                shadows: options.shadows.unwrap_or(now.shadows),
                ground: options.terrain.unwrap_or(now.ground),
                covers: options.cover.unwrap_or(now.covers),
                ..now
            })
        };
        self.gpu()?.prepare(specs).ready_with_progress(task, &|done| task.progress(done)).await?;
        task.progress(1.0);
        Ok(())
    }

    /// Starts compiling the pipelines that create and draw an asset, in order of use.
    pub(super) fn start_compiling(&self, gpu: &Gpu, source: &Source) -> Result<()> {
        if let Source::Model(model, recipe) = source {
            gpu.prepare(Mesh::pipelines(model));
            gpu.prepare(bake::pipelines(model, recipe));
            gpu.prepare(Vec::from_iter(bake::compress_pipeline(self.encoding()?)));
        }
        gpu.prepare(self.state()?.frame_pipelines_with(source.kind())?);
        Ok(())
    }

    /// Waits until frames can draw an asset. The settings and the other assets may change meanwhile, so it checks again.
    pub(super) async fn finish_compiling(&self, gpu: &Gpu, source: &Source, task: &dyn Task) -> Result<()> {
        self.compile_frames_with(gpu, source.kind(), task).await
    }

    pub(super) async fn compile_frames_with(&self, gpu: &Gpu, kind: AssetKind<'_>, task: &dyn Task) -> Result<()> {
        loop {
            let compiling = gpu.prepare(self.state()?.frame_pipelines_with(kind)?);
            if compiling.all_ready() {
                return Ok(());
            }
            compiling.ready(task).await?;
        }
    }

    pub(super) async fn prepare_picking(&self) -> Result<()> {
        let specs = self.state()?.current_pipeline_set()?.pipelines(Destination::Pick);
        self.gpu()?.prepare(specs).ready(&()).await
    }
}
