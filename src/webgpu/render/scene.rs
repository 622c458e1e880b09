//! What all views of a scene share on the GPU.

use super::{
    Pipeline, SceneAsset, Settings,
    asset_tables::AssetTables,
    covers::{CoverSpec, Covers},
    ground::Ground,
    meshes::MeshLists,
    sky::SkyLight,
    store::Store,
    textures::Raster,
};
use crate::{
    Result,
    asset::Impostor,
    scene::{AssetIndex, Environment, Instances, Lighting, Terrain},
    webgpu::atlas::{Pages, Placement, Sheet},
    webgpu::device::shaders::slot,
    webgpu::device::{Bindings, Gpu, Texture, TextureSpec},
    webgpu::mesh::Mesh,
};
use std::rc::Rc;
use wgpu::{TextureFormat, TextureUsages};

/// The state of the world at the moment of a frame.
#[derive(Clone, Copy)]
pub struct Shot<'a> {
    pub instances: &'a Instances,
    pub environment: &'a Environment,
    pub lighting: &'a Lighting,
    pub settings: Settings,
    /// The clock that the wind runs on.
    pub seconds: f64,
    /// Whether any instance may be mirrored.
    pub mirrored: bool,
}

impl Shot<'_> {
    /// For a frame that must be whole by itself, with no history.
    pub(super) fn alone(self) -> Self {
        Self { settings: Settings { temporal: false, ..self.settings }, ..self }
    }
}

pub struct Scene {
    pub gpu: Gpu,
    pub store: Store,
    pub pages: Pages,
    assets: Vec<Option<SceneAsset>>,
    /// Rises whenever the assets change.
    pub(super) revision: u64,
    pub(super) tables: AssetTables,
    pub(super) mesh_lists: MeshLists,
    /// The asset revision, instance revision and settings that the tables were made for.
    synced: Option<(u64, u64, Settings)>,
    pub(super) sky: SkyLight,
    pub(super) ground: Option<Ground>,
    pub(super) covers: Option<Covers>,
    /// Bound where a frame has no shadows, ground or raster pass.
    pub(super) blank_color: Texture,
    pub(super) blank_raster: Texture,
    pub(super) blank_depth: Texture,
    pub(super) blank_cascades: Texture,
}

impl Scene {
    pub fn new(gpu: &Gpu, lighting: &Lighting) -> Result<Self> {
        let blank = |format| TextureSpec::new("placeholder", [1, 1], format, TextureUsages::empty());
        Ok(Self {
            gpu: gpu.clone(),
            store: Store::new(gpu)?,
            pages: Pages::new(gpu)?,
            assets: Vec::new(),
            revision: 0,
            tables: AssetTables::default(),
            mesh_lists: MeshLists::default(),
            synced: None,
            sky: SkyLight::new(gpu, &lighting.sky)?,
            ground: None,
            covers: None,
            blank_color: gpu.texture(blank(TextureFormat::Rgba8Unorm))?,
            blank_raster: gpu.texture(blank(TextureFormat::Rgba32Uint))?,
            blank_depth: gpu.texture(blank(TextureFormat::Depth32Float))?,
            blank_cascades: gpu.texture(TextureSpec { layers: Some(1), ..blank(TextureFormat::Rg32Uint) })?,
        })
    }

    pub fn asset(&self, index: AssetIndex) -> Option<&SceneAsset> {
        self.assets.get(usize::from(index))?.as_ref()
    }

    pub(super) fn assets(&self) -> &[Option<SceneAsset>] {
        &self.assets
    }

    /// Gives a free index an impostor, whose texels are copied from the sheet.
    pub fn install(
        &mut self,
        index: AssetIndex,
        impostor: Impostor,
        sheet: &Sheet,
        mesh: Option<Rc<Mesh>>,
    ) -> Result<Placement> {
        let placement = self.pages.install(sheet)?;
        self.assets.resize_with(self.assets.len().max(usize::from(index) + 1), || None);
        self.assets[usize::from(index)] = Some(SceneAsset { impostor, placement: placement.clone(), mesh });
        self.revision += 1;
        Ok(placement)
    }

    pub fn uninstall(&mut self, index: AssetIndex) {
        if let Some(asset) = self.assets.get_mut(usize::from(index)).and_then(Option::take) {
            self.pages.release(&asset.placement);
            let placements = self.assets.iter_mut().flatten().map(|asset| &mut asset.placement);
            self.pages.close_gaps(placements.collect()).unwrap_or_default();
            self.revision += 1;
        }
    }

    pub fn set_switch_pixels(&mut self, index: AssetIndex, pixels: f32) {
        if let Some(Some(asset)) = self.assets.get_mut(usize::from(index)) {
            asset.impostor.switch_pixels = pixels;
            self.revision += 1;
        }
    }

    pub fn set_lighting(&mut self, lighting: &Lighting) -> Result<()> {
        self.sky = SkyLight::new(&self.gpu, &lighting.sky)?;
        self.ground.iter().for_each(Ground::remap);
        Ok(())
    }

    pub fn set_terrain(&mut self, terrain: Option<&Terrain>, instances: &Instances) -> Result<()> {
        self.ground = terrain.map(|terrain| Ground::new(&self.gpu, terrain, instances)).transpose()?;
        Ok(())
    }

    /// Brings the GPU up to date with any edits. With none, it does nothing.
    pub fn sync(&mut self, instances: &mut Instances, settings: Settings) -> Result<()> {
        // The store may grow for either, which the other must then know.
        self.store.reserve(instances.chunk_count())?;
        self.sync_covers(instances)?;
        self.store.sync(instances)?;
        let now = (self.revision, instances.revision(), settings);
        if self.synced == Some(now) {
            return Ok(());
        }
        let room = self.gpu.room().saturating_add(self.mesh_lists.bytes());
        let capacities = MeshLists::plan(&self.assets, instances, settings.representation, room);
        let synced = self.synced.take();
        if synced.is_none_or(|(revision, ..)| revision != self.revision) || capacities != self.mesh_lists.capacities {
            // The old ones are freed first, so that the two never share a budget.
            (self.mesh_lists, self.tables) = Default::default();
            self.mesh_lists = MeshLists::new(&self.gpu, &self.assets, capacities)?;
            self.tables = AssetTables::new(&self.gpu, &self.assets, &self.mesh_lists, &self.pages)?;
        }
        self.mesh_lists.count(&self.assets, instances, settings.representation);
        self.synced = Some(now);
        Ok(())
    }

    /// Brings the GPU up to date with the covers. With no change, it does nothing.
    pub fn sync_covers(&mut self, instances: &Instances) -> Result<()> {
        let remap = || self.ground.iter().for_each(Ground::remap);
        Covers::sync(&mut self.covers, &self.gpu, &mut self.store, instances, self.revision, remap)
    }

    /// The plain pipeline draws only what is stored.
    pub(super) fn drawn_covers(&self, settings: Settings) -> Option<CoverSpec> {
        self.covers.as_ref().filter(|_| settings.pipeline == Pipeline::Tuned).map(Covers::spec)
    }

    /// Binds a frame's raster targets, or placeholders if it has none.
    pub(super) fn bind_raster(&self, raster: Option<&Raster>, bindings: &mut Bindings) {
        bindings.set(slot::RASTER_DEPTH, raster.map_or(&self.blank_depth, |raster| &raster.depth));
        bindings.set(slot::RASTER_COLOR, raster.map_or(&self.blank_raster, |raster| &raster.color));
    }

    pub(super) fn bind(&self, bindings: &mut Bindings) {
        self.store.bind(bindings);
        self.pages.bind(bindings);
        self.tables.bind(bindings);
        self.mesh_lists.bind(bindings);
        self.sky.bind(bindings);
        self.covers.iter().for_each(|covers| covers.bind(bindings));
        bindings.set(slot::DERIVED_CANOPY, self.covers.as_ref().map_or(&self.blank_color, Covers::canopy));
        bindings.set(
            slot::GROUND_COLOR,
            self.ground.as_ref().and_then(|it| it.color.as_ref()).unwrap_or(&self.blank_color),
        );
        match &self.ground {
            Some(ground) => ground.bind(bindings),
            None => {
                bindings.set(slot::GROUND_MAP, &self.blank_color).set(slot::GROUND_SAMPLER, &self.sky.sampler);
                bindings.set(slot::GROUND_DETAIL, &self.blank_color).set(slot::DETAIL_SAMPLER, &self.sky.sampler);
            }
        }
    }
}
