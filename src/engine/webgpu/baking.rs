//! Making assets on a device, by baking or from saved texels.

use super::{Asset, AssetInfo, AssetOrigin, Birnam, Source, State, device::SubTask, device_lost};
use crate::{
    Error, Result, Task,
    asset::{AssetData, Detail, DetailData, Encoding, Impostor, Technique, Texels, over_asset_budget},
    engine::residency::{Details, Sources},
    measure::Stage,
    model::Model,
    scene::AssetIndex,
    webgpu::atlas::{Placement, Sheet},
    webgpu::bake::{bake, compress},
    webgpu::device::Gpu,
    webgpu::mesh::Mesh,
    webgpu::render::GpuScene,
    webgpu::techniques::BakeOptions,
};
use std::rc::{Rc, Weak};

/// An asset's pictures and mesh on one device, not yet in a scene.
pub(super) struct GpuAsset {
    pub impostor: Impostor,
    pub sheet: Sheet,
    pub mesh: Option<Rc<Mesh>>,
}

impl AssetInfo {
    /// Records the atlas's current place in the pages.
    pub(super) fn placed(&mut self, placement: &Placement) {
        (self.gpu_bytes, self.compressed) = (placement.bytes(), placement.encoding.is_compressed());
    }
}

#[derive(Default)]
pub(super) struct Baker {
    /// `None` leaves it to the device.
    compress: Option<bool>,
    /// So that assets of one model share its mesh.
    meshes: Vec<(Weak<Model>, Gpu, Weak<Mesh>)>,
}

impl Baker {
    pub fn encoding(&self, gpu: &Gpu) -> Encoding {
        let has = |feature| gpu.device.features().contains(feature);
        match () {
            // A software adapter decodes a block for every read, in memory that is not scarce.
            () if !self.compress.unwrap_or(!gpu.is_software()) => Encoding::Rgba8,
            () if has(wgpu::Features::TEXTURE_COMPRESSION_BC) => Encoding::Bc7,
            () if has(wgpu::Features::TEXTURE_COMPRESSION_ASTC) => Encoding::Astc,
            () => Encoding::Rgba8,
        }
    }
}

impl State {
    /// Installs what `details` says is resident.
    fn add_asset(
        &mut self,
        gpu: &Gpu,
        source: &Source,
        made: &GpuAsset,
        details: &Details,
        origin: AssetOrigin,
    ) -> Result<Asset> {
        let _reserved = self.backend.reserve_view_memory();
        let scene = self.backend.scene.as_mut().filter(|scene| scene.gpu.is(gpu)).ok_or_else(device_lost)?;
        let index = self.assets.free_index()?;
        let placement = made.install(scene, index, details)?;
        if self.backend.budget.is_some() {
            // Its tables must fit too, or every frame would fail.
            scene.sync(&mut self.world.instances, self.world.settings).inspect_err(|_| scene.uninstall(index))?;
        }
        let entry = self.register(index, &made.impostor, source.clone(), details.clone(), origin);
        entry.info.placed(&placement);
        let asset = entry.handle;
        self.evict_surplus_meshes();
        Ok(asset)
    }
}

impl GpuAsset {
    /// Installs what it has of that which `details` says is resident.
    pub fn install(&self, scene: &mut GpuScene, index: AssetIndex, details: &Details) -> Result<Placement> {
        let mips = self.sheet.mips.start.max(details.first_mip)..self.sheet.mips.end;
        let placement = scene.install_mips(index, self.impostor.clone(), &self.sheet, mips)?;
        scene.set_mesh(index, self.mesh.clone().filter(|_| details.has_mesh));
        Ok(placement)
    }
}

impl Birnam {
    pub(super) async fn mesh_of(&self, gpu: &Gpu, model: &Rc<Model>, task: &dyn Task) -> Result<Rc<Mesh>> {
        let known = {
            let meshes = &mut self.state()?.backend.baker.meshes;
            meshes.retain(|(.., mesh)| mesh.strong_count() > 0);
            meshes
                .iter()
                .find(|(of, on, _)| of.as_ptr() == Rc::as_ptr(model) && on.is(gpu))
                .and_then(|(.., mesh)| mesh.upgrade())
        };
        if let Some(mesh) = known {
            return Ok(mesh);
        }
        let mesh = Rc::new(Mesh::upload(gpu, model, task).await?);
        self.state()?.backend.baker.meshes.push((Rc::downgrade(model), gpu.clone(), Rc::downgrade(&mesh)));
        Ok(mesh)
    }

    /// Saved texels as a sheet in an encoding.
    pub(super) async fn sheet_of(
        &self,
        gpu: &Gpu,
        texels: Rc<Texels>,
        encoding: Encoding,
        technique: Technique,
        task: &dyn Task,
    ) -> Result<Sheet> {
        let texels = if texels.encoding == encoding { texels } else { self.convert(texels, Encoding::Rgba8).await? };
        let sheet = Sheet::upload(gpu, &texels, encoding, task).await?;
        if sheet.encoding == encoding { Ok(sheet) } else { compress(gpu, sheet, encoding, technique, task).await }
    }

    /// Reads back the mips of a bake that will not be resident, for the host to keep.
    pub(super) async fn keep_mips(
        &self,
        gpu: &Gpu,
        sheet: &Sheet,
        details: &mut Details,
        task: &dyn Task,
    ) -> Result<()> {
        for mip in 0..details.first_mip {
            let texels = Rc::new(sheet.read(gpu, mip..mip + 1, task).await?);
            details.sources[Detail::Mip(mip).index()] = Some(self.host()?.keep(DetailData::Mip(texels)));
        }
        Ok(())
    }

    /// Hands a bake that does not fit to the host, model and all, so that hundreds of them take little of the heap.
    /// Returns what is left to keep.
    async fn keep_bake(
        &self,
        gpu: &Gpu,
        made: &GpuAsset,
        source: &Source,
        details: &mut Details,
        task: &dyn Task,
    ) -> Result<Source> {
        let (Source::Model(model, _), sheet) = (source, &made.sheet) else { return Ok(source.clone()) };
        self.keep_mips(gpu, sheet, details, task).await?;
        // No file or other device takes ASTC, so such an asset must be able to bake again.
        if sheet.encoding == Encoding::Astc {
            return Ok(source.clone());
        }
        let texels = Rc::new(sheet.read(gpu, sheet.layout.coarse_mips(), task).await?);
        details.sources[Detail::Mesh.index()] = Some(self.host()?.keep(DetailData::Mesh(model.clone())));
        Ok(Source::Saved(Rc::new(AssetData { impostor: made.impostor.clone(), texels, model: None, bake_key: None })))
    }

    pub(super) async fn make(&self, gpu: &Gpu, source: &Source, task: &dyn Task) -> Result<GpuAsset> {
        let encoding = self.state()?.backend.baker.encoding(gpu);
        self.build_encoded(gpu, source, encoding, task).await
    }

    pub(super) async fn build_encoded(
        &self,
        gpu: &Gpu,
        source: &Source,
        encoding: Encoding,
        task: &dyn Task,
    ) -> Result<GpuAsset> {
        let made = match source {
            Source::Model(model, recipe) => {
                let mesh = self.mesh_of(gpu, model, task).await?;
                let (impostor, sheet) = bake(gpu, model, &mesh, recipe, task).await?;
                let sheet = compress(gpu, sheet, encoding, impostor.technique(), task).await?;
                GpuAsset { impostor, sheet, mesh: Some(mesh) }
            }
            Source::Saved(saved) => {
                let impostor = saved.check().map(|()| saved.impostor.clone())?;
                let sheet = self.sheet_of(gpu, saved.texels.clone(), encoding, impostor.technique(), task).await?;
                let mesh = match &saved.model {
                    Some(model) => Some(self.mesh_of(gpu, model, task).await?),
                    None => None,
                };
                GpuAsset { impostor, sheet, mesh }
            }
        };
        task.check()?;
        Ok(made)
    }

    /// Chooses, before the first asset, whether atlases are compressed to a quarter of their size on a device that
    /// has BC or ASTC formats. By default they are, except on a software adapter.
    pub fn set_compression(&self, compress: Option<bool>) -> Result<()> {
        let mut state = self.state()?;
        if state.assets.last_handle > 0 {
            return Err(Error::argument("compress", "must be chosen before the first asset is made"));
        }
        state.backend.baker.compress = compress;
        Ok(())
    }

    /// How atlases are stored on the present device.
    pub fn encoding(&self) -> Result<Encoding> {
        let gpu = self.gpu()?;
        Ok(self.state()?.backend.baker.encoding(&gpu))
    }

    /// Bakes an impostor. The asset keeps the model, for its mesh and to recover from a lost device.
    pub async fn bake(&self, model: &Rc<Model>, options: &BakeOptions, task: &dyn Task) -> Result<Asset> {
        let source = Source::Model(model.clone(), options.recipe()?);
        self.make_asset(&source.clone(), source, None, AssetOrigin::Bake, task).await
    }

    /// Makes an asset from one source, and keeps another to make it again. A loaded asset comes with its `details`.
    /// All that was made of it goes in if it fits the budget, and otherwise its coarse mips alone.
    pub(super) async fn make_asset(
        &self,
        from: &Source,
        kept: Source,
        details: Option<Details>,
        origin: AssetOrigin,
        task: &dyn Task,
    ) -> Result<Asset> {
        task.check()?;
        // The scene may move to another device meanwhile, and the asset must then be made there.
        loop {
            let gpu = self.gpu()?;
            self.start_compiling(&gpu, from)?;
            let made = self.make(&gpu, from, task).await?;
            self.finish_compiling(&gpu, from, task).await?;
            let mut sources = details.as_ref().map_or_else(Sources::default, |details| details.sources.clone());
            if let Source::Model(model, _) = &kept {
                sources[Detail::Mesh.index()] = Some(Rc::new(DetailData::Mesh(model.clone())));
            }
            let mesh_bytes = made.mesh.as_deref().map(Mesh::bytes).or(details.as_ref().map(Details::mesh_bytes));
            let mut coarse = Details::new(&made.impostor, made.sheet.encoding, mesh_bytes.unwrap_or(0), sources);
            let whole = coarse.whole();
            let is_whole = made.sheet.mips.start == 0 && made.mesh.is_some() == whole.has_mesh;
            if !is_whole || self.state()?.has_room_for(&whole) {
                let growth = self.state()?.scene()?.pages.growth(&made.sheet);
                gpu.check_room(growth).await?;
            }
            task.check()?;
            if !self.gpu()?.is(&gpu) {
                continue;
            }
            let add = |state: &mut State, kept: &Source, details: &Details| {
                state.add_asset(&gpu, kept, &made, details, origin)
            };
            let fits = is_whole && self.state()?.has_room_for(&whole);
            let added = if fits { add(&mut *self.state()?, &kept, &whole) } else { Err(over_asset_budget()) };
            let asset = match added {
                Err(error) if error == over_asset_budget() => {
                    let kept = self.keep_bake(&gpu, &made, &kept, &mut coarse, task).await?;
                    self.add_coarse(&coarse, |state| task.check().and_then(|()| add(state, &kept, &coarse))).await?
                }
                added => added?,
            };
            task.progress(1.0);
            return Ok(asset);
        }
    }

    /// A copy of an asset's resident mips, with its mesh if that is resident.
    pub(super) fn copy_resident(&self, asset: Asset) -> Result<(Gpu, GpuAsset)> {
        let mut state = self.state()?;
        let index = state.assets.index(asset)?;
        let scene = state.scene()?;
        let live = scene.asset(index).ok_or_else(device_lost)?;
        let sheet = scene.pages.extract(&live.placement, live.placement.mips())?;
        Ok((scene.gpu.clone(), GpuAsset { impostor: live.impostor.clone(), sheet, mesh: live.mesh.clone() }))
    }

    /// A copy of all of an asset. If all is resident, it is taken before the first wait.
    pub(super) async fn copy_whole(&self, asset: Asset, task: &dyn Task) -> Result<(Gpu, GpuAsset)> {
        if self.state()?.assets.find(asset)?.1.details.is_whole() {
            return self.copy_resident(asset);
        }
        let (gpu, source) = (self.gpu()?, Source::Saved(Rc::new(self.whole_data(asset, task).await?)));
        let made = self.make(&gpu, &source, &SubTask { whole: task, done: 0, total: usize::MAX }).await?;
        Ok((gpu, made))
    }

    /// A private scene with a copy of what is resident of an asset. It counts against `maxGpuBytes` until dropped.
    pub fn stage(&self, asset: Asset) -> Result<Stage> {
        let (gpu, GpuAsset { impostor, sheet, mesh }) = self.copy_resident(asset)?;
        Stage::new(&gpu, impostor, &sheet, mesh)
    }
}
