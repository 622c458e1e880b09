//! What all views of a scene share on the GPU.

use super::{
    SceneAsset, Settings, asset_tables::AssetTables, covers::Covers, ground::Ground, meshes::MeshLists,
    scratch::Scratch, sizes::PlantSizes, sky::SkyLight, store::Store,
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
use glam::DVec3;
use std::rc::Rc;
use wgpu::{TextureFormat, TextureUsages};

/// The state of the world at the moment of a frame.
#[derive(Clone, Copy)]
pub struct FrameInput<'a> {
    pub instances: &'a Instances,
    pub environment: &'a Environment,
    pub lighting: &'a Lighting,
    pub settings: Settings,
    /// The clock that the wind runs on.
    pub seconds: f64,
    /// Whether any instance may be mirrored.
    pub mirrored: bool,
    /// Where covers measure their reach from, if not from the frame's own eye.
    pub viewer: Option<DVec3>,
}

impl FrameInput<'_> {
    /// Where covers measure their reach from, in a frame with this eye.
    pub(super) fn focus(&self, eye: DVec3) -> DVec3 {
        self.viewer.unwrap_or(eye)
    }
}

pub struct GpuScene {
    pub gpu: Gpu,
    pub store: Store,
    pub pages: Pages,
    assets: Vec<Option<SceneAsset>>,
    /// Increments whenever the assets change.
    pub(in crate::webgpu) revision: u64,
    /// Increments whenever the sky or the terrain changes.
    pub(in crate::webgpu) surroundings_revision: u64,
    pub(super) sizes: PlantSizes,
    pub(super) scratch: Rc<Scratch>,
    pub(in crate::webgpu) tables: AssetTables,
    pub(super) mesh_lists: MeshLists,
    /// The asset revision, instance revision and settings that the tables were made for.
    synced: Option<(u64, u64, Settings)>,
    pub(super) sky: SkyLight,
    pub(in crate::webgpu) ground: Option<Ground>,
    pub(in crate::webgpu) covers: Option<Covers>,
    /// Bound where a frame has no shadows, ground, TAA or far-field cache.
    pub(super) blank_color: Texture,
    /// Arrays of one slice, of floats and of integers.
    blank_arrays: [Texture; 2],
    clamp_sampler: wgpu::Sampler,
    comparison_sampler: wgpu::Sampler,
}

impl GpuScene {
    pub fn new(gpu: &Gpu, lighting: &Lighting) -> Result<Self> {
        let blank = |format| TextureSpec::new("placeholder", [1, 1], format, TextureUsages::empty());
        let array = |format| gpu.texture(TextureSpec { layers: Some(1), ..blank(format) });
        Ok(Self {
            gpu: gpu.clone(),
            store: Store::new(gpu)?,
            pages: Pages::new(gpu)?,
            assets: Vec::new(),
            revision: 0,
            surroundings_revision: 0,
            sizes: PlantSizes::default(),
            scratch: Scratch::new(gpu),
            tables: AssetTables::default(),
            mesh_lists: MeshLists::default(),
            synced: None,
            sky: SkyLight::new(gpu, &lighting.sky)?,
            ground: None,
            covers: None,
            blank_color: gpu.texture(blank(TextureFormat::Rgba8Unorm))?,
            blank_arrays: [array(TextureFormat::Rgba8Unorm)?, array(TextureFormat::Rg32Uint)?],
            comparison_sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                compare: Some(wgpu::CompareFunction::Less),
                ..Default::default()
            }),
            clamp_sampler: gpu.linear_sampler([wgpu::AddressMode::ClampToEdge; 2], wgpu::MipmapFilterMode::Nearest),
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
        self.surroundings_revision += 1;
        Ok(())
    }

    pub fn set_terrain(&mut self, terrain: Option<&Terrain>, instances: &Instances) -> Result<()> {
        self.ground = terrain.map(|terrain| Ground::new(&self.gpu, terrain, instances)).transpose()?;
        self.surroundings_revision += 1;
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
        self.sizes = PlantSizes::new(&self.assets, instances);
        self.synced = Some(now);
        Ok(())
    }

    /// Brings the GPU up to date with the covers. With no change, it does nothing.
    pub fn sync_covers(&mut self, instances: &Instances) -> Result<()> {
        let remap = |area| self.ground.iter().filter(|ground| ground.maps(area)).for_each(Ground::remap);
        Covers::sync(&mut self.covers, &self.gpu, &mut self.store, instances, self.revision, remap)
    }

    pub(super) fn bind(&self, bindings: &mut Bindings) {
        self.store.bind(bindings);
        self.pages.bind(bindings);
        self.tables.bind(bindings);
        self.mesh_lists.bind(bindings);
        self.sky.bind(bindings);
        let [floats, integers] = &self.blank_arrays;
        bindings
            .set(slot::SHADOW_MAPS, integers)
            .set(slot::FAR_DEPTH, integers)
            .set(slot::CLAMP_SAMPLER, &self.clamp_sampler)
            .set(slot::COMPARISON_SAMPLER, &self.comparison_sampler);
        bindings.set(slot::FAR_COLOR, floats).set(slot::FAR_TILES, floats).set(slot::FAR_SURFACE, floats);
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
