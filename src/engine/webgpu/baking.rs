//! Making assets on a device, by baking or from saved texels.

use super::{Asset, AssetInfo, AssetOrigin, Birnam, Source, State, device_lost};
use crate::{
    Error, Result, Task,
    asset::{Encoding, Impostor},
    measure::Stage,
    model::Model,
    webgpu::atlas::{Placement, Sheet},
    webgpu::bake::{bake, compress},
    webgpu::device::Gpu,
    webgpu::mesh::Mesh,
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
    fn encoding(&self, gpu: &Gpu) -> Encoding {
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
    fn add_asset(&mut self, gpu: &Gpu, source: Source, made: GpuAsset, origin: AssetOrigin) -> Result<Asset> {
        let _reserved = self.backend.reserve_view_memory();
        let scene = self.backend.scene.as_mut().filter(|scene| scene.gpu.is(gpu)).ok_or_else(device_lost)?;
        let index = self.assets.free_index()?;
        let GpuAsset { impostor, sheet, mesh } = made;
        let mesh_bytes = mesh.as_ref().map_or(0, |mesh| mesh.bytes());
        let placement = scene.install(index, impostor.clone(), &sheet, mesh)?;
        drop(sheet);
        if self.backend.budget.is_some() {
            // Its tables must fit too, or every frame would fail.
            scene.sync(&mut self.world.instances, self.world.settings).inspect_err(|_| scene.uninstall(index))?;
        }
        let entry = self.register(index, &impostor, source, origin);
        entry.info.mesh_bytes = mesh_bytes;
        entry.info.placed(&placement);
        Ok(entry.handle)
    }
}

impl Birnam {
    async fn mesh_of(&self, gpu: &Gpu, model: &Rc<Model>, task: &dyn Task) -> Result<Rc<Mesh>> {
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
        let mut made = match source {
            Source::Model(model, recipe) => {
                let mesh = self.mesh_of(gpu, model, task).await?;
                let (impostor, sheet) = bake(gpu, model, &mesh, recipe, task).await?;
                GpuAsset { impostor, sheet, mesh: Some(mesh) }
            }
            Source::Saved(saved) => {
                let impostor = saved.check().map(|()| saved.impostor.clone())?;
                let sheet = Sheet::upload(gpu, &saved.texels, encoding, task).await?;
                let mesh = match &saved.model {
                    Some(model) => Some(self.mesh_of(gpu, model, task).await?),
                    None => None,
                };
                GpuAsset { impostor, sheet, mesh }
            }
        };
        if made.sheet.encoding != encoding {
            made.sheet = compress(gpu, made.sheet, encoding, made.impostor.technique(), task).await?;
        }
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
        self.make_asset(&source.clone(), source, AssetOrigin::Bake, task).await
    }

    /// Makes an asset from one source, and keeps another to make it again.
    pub(super) async fn make_asset(
        &self,
        from: &Source,
        kept: Source,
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
            let growth = self.state()?.scene()?.pages.growth(&made.sheet);
            gpu.check_room(growth).await?;
            task.check()?;
            if self.gpu()?.is(&gpu) {
                let asset = self.state()?.add_asset(&gpu, kept, made, origin)?;
                task.progress(1.0);
                return Ok(asset);
            }
        }
    }

    /// A copy of an asset's texels as they lie on the GPU, with its mesh.
    pub(super) fn copy_asset(&self, asset: Asset) -> Result<(Gpu, GpuAsset)> {
        let mut state = self.state()?;
        let index = state.assets.index(asset)?;
        let scene = state.scene()?;
        let live = scene.asset(index).ok_or_else(device_lost)?;
        let sheet = scene.pages.extract(&live.placement, live.placement.mips())?;
        Ok((scene.gpu.clone(), GpuAsset { impostor: live.impostor.clone(), sheet, mesh: live.mesh.clone() }))
    }

    /// A private scene with a copy of an asset, to measure it in. It counts against the budget until dropped.
    pub fn stage(&self, asset: Asset) -> Result<Stage> {
        let (gpu, GpuAsset { impostor, sheet, mesh }) = self.copy_asset(asset)?;
        Stage::new(&gpu, impostor, &sheet, mesh)
    }
}
