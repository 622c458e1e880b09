//! What all views of a scene share on the GPU.

use super::{
    SceneAsset, Settings, asset_tables::AssetTables, covers::Covers, ground::Ground, meshes::MeshLists,
    scratch::Scratch, sky::SkyLight, store::Store,
};
use crate::{
    Result,
    asset::Impostor,
    caches::sizes::PlantSizes,
    scene::{AssetIndex, Environment, Instances, Lighting, Terrain},
    webgpu::atlas::{Pages, Placement, Sheet},
    webgpu::device::shaders::slot,
    webgpu::device::{Bindings, Gpu, Texture, TextureSpec},
    webgpu::mesh::Mesh,
};
use glam::DVec3;
use std::{ops::Range, rc::Rc};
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
    /// Increments whenever mips or meshes come, go or move. The caches catch up with that over some frames.
    pub(in crate::webgpu) detail_revision: u64,
    /// Increments whenever the sky or the terrain changes.
    pub(in crate::webgpu) surroundings_revision: u64,
    pub(super) sizes: PlantSizes,
    pub(super) scratch: Rc<Scratch>,
    pub(in crate::webgpu) tables: AssetTables,
    pub(super) mesh_lists: MeshLists,
    /// The asset and detail revisions, the instance revision and the settings that the tables were made for.
    synced: Option<([u64; 2], u64, Settings)>,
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
            detail_revision: 0,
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
        self.install_mips(index, impostor, sheet, sheet.mips.clone()).inspect(|_| self.set_mesh(index, mesh))
    }

    /// Likewise with no mesh, and only some of the mips. They must include the coarse ones.
    pub fn install_mips(
        &mut self,
        index: AssetIndex,
        impostor: Impostor,
        sheet: &Sheet,
        mips: Range<u32>,
    ) -> Result<Placement> {
        let mut placement = Placement::new(sheet);
        self.pages.insert(&mut placement, sheet, mips)?;
        self.revision += 1;
        self.assets.resize_with(self.assets.len().max(usize::from(index) + 1), || None);
        let (installed, placed) = (self.revision, self.detail_revision);
        self.assets[usize::from(index)] =
            Some(SceneAsset { impostor, placement: placement.clone(), mesh: None, installed, placed });
        Ok(placement)
    }

    pub fn uninstall(&mut self, index: AssetIndex) {
        if let Some(SceneAsset { mut placement, .. }) = self.assets.get_mut(usize::from(index)).and_then(Option::take) {
            let (mips, bytes) = (placement.mips(), self.pages.bytes());
            self.pages.release(&mut placement, mips);
            let placements = self.assets.iter_mut().flatten().map(|asset| &mut asset.placement);
            self.pages.shrink(placements.collect()).unwrap_or_default();
            if self.pages.bytes() != bytes {
                self.detail_revision += 1;
                self.assets.iter_mut().flatten().for_each(|asset| asset.placed = self.detail_revision);
            }
            self.mesh_lists.is_stale = true;
            self.revision += 1;
        }
    }

    /// Adds the mip before an asset's finest from a sheet, or without a sheet removes its finest.
    pub fn step_mip(&mut self, index: AssetIndex, sheet: Option<&Sheet>) -> Result<()> {
        let Some(Some(asset)) = self.assets.get_mut(usize::from(index)) else { return Ok(()) };
        let first = asset.placement.mips().start;
        match sheet {
            Some(sheet) => self.pages.insert(&mut asset.placement, sheet, first - 1..first)?,
            None => self.pages.release(&mut asset.placement, first..first + 1),
        }
        self.detail_revision += 1;
        asset.placed = self.detail_revision;
        Ok(())
    }

    pub fn set_mesh(&mut self, index: AssetIndex, mesh: Option<Rc<Mesh>>) {
        if let Some(Some(asset)) = self.assets.get_mut(usize::from(index)) {
            self.mesh_lists.is_stale |= asset.mesh.is_some() || mesh.is_some();
            asset.mesh = mesh;
            self.detail_revision += 1;
        }
    }

    /// Makes every cache start again.
    pub fn invalidate_caches(&mut self) {
        self.revision += 1;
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
        let now = ([self.revision, self.detail_revision], instances.revision(), settings);
        if self.synced == Some(now) {
            return Ok(());
        }
        let room = self.gpu.room().saturating_add(self.mesh_lists.bytes());
        let capacities = MeshLists::plan(&self.assets, instances, settings.representation, room);
        let synced = self.synced.take();
        let has_new_lists = synced.is_none() || self.mesh_lists.is_stale || capacities != self.mesh_lists.capacities;
        if has_new_lists {
            // The old ones are freed first, so that the two never share a budget.
            self.mesh_lists = MeshLists::default();
            self.mesh_lists = MeshLists::new(&self.gpu, &self.assets, capacities)?;
        }
        if has_new_lists || synced.is_some_and(|(revisions, ..)| revisions != now.0) {
            self.tables.update(&self.gpu, &self.assets, &self.mesh_lists, &self.pages)?;
        }
        self.mesh_lists.count(&self.assets, instances, settings.representation);
        self.sizes = PlantSizes::new(
            self.assets.len(),
            |index| Some(&self.assets.get(usize::from(index))?.as_ref()?.impostor),
            instances,
        );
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
