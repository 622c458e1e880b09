//! Baking assets and keeping track of them.

use super::{Birnam, State, device_lost};
use crate::{
    Error, ErrorCode, Result, Task,
    atlas::{Encoding, Impostor, Placement, Sheet},
    bake::{bake, compress},
    gpu::Gpu,
    measure::Stage,
    mesh::Mesh,
    model::{Bounds, Model},
    saved::SavedAsset,
    techniques::{BakeOptions, Recipe, Technique},
    world::AssetIndex,
};
use serde::{Deserialize, Serialize};
use std::rc::{Rc, Weak};

/// A baked impostor with its mesh, in one [`Birnam`]. The number is never used for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Asset(pub u32);

/// Where an asset's atlas came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Bake,
    Cache,
    File,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AssetInfo {
    pub technique: Technique,
    pub tiles: u32,
    pub tile_size: u32,
    /// The atlas alone.
    pub gpu_bytes: u64,
    pub compressed: bool,
    pub origin: Origin,
    /// The mesh and its textures, which assets of one model share. It is 0 for a file that was saved without.
    pub mesh_bytes: u64,
    pub bounds: Bounds,
    /// The width of its bounding sphere on screen above which the mesh takes over.
    pub switch_pixels: f32,
    pub instances: usize,
}

/// What an asset can be made again from.
#[derive(Clone)]
pub(super) enum Source {
    Model(Rc<Model>, Recipe),
    Saved(Rc<SavedAsset>),
}

/// An asset's pictures and mesh on one device, not yet in a scene.
pub(super) struct Made {
    pub impostor: Impostor,
    pub sheet: Sheet,
    pub mesh: Option<Rc<Mesh>>,
}

impl AssetInfo {
    /// Takes note of where the atlas now lies.
    pub(super) fn placed(&mut self, placement: &Placement) {
        (self.gpu_bytes, self.compressed) = (placement.bytes(), placement.encoding == Encoding::Bc7);
    }
}

pub(super) struct Entry {
    pub handle: Asset,
    pub source: Source,
    pub info: AssetInfo,
}

#[derive(Default)]
pub(super) struct Assets {
    /// By [`AssetIndex`].
    pub entries: Vec<Option<Entry>>,
    handed_out: u32,
    /// `None` leaves it to the device.
    compress: Option<bool>,
    /// So that assets of one model share its mesh.
    meshes: Vec<(Weak<Model>, Gpu, Weak<Mesh>)>,
}

impl Assets {
    pub fn find(&mut self, asset: Asset) -> Result<(AssetIndex, &mut Entry)> {
        let live = (0..).zip(&mut self.entries).filter_map(|(index, entry)| Some((index, entry.as_mut()?)));
        let unknown = || {
            Error::new(ErrorCode::Disposed, "`asset` has been disposed, or belongs to another Birnam. Bake it again.")
        };
        { live }.find(|(_, entry)| entry.handle == asset).ok_or_else(unknown)
    }

    pub fn index(&mut self, asset: Asset) -> Result<AssetIndex> {
        Ok(self.find(asset)?.0)
    }

    fn encoding(&self, gpu: &Gpu) -> Encoding {
        let able = gpu.device.features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC);
        // A software adapter decodes a block for every read, in memory that is not scarce.
        if able && self.compress.unwrap_or(!gpu.is_software()) { Encoding::Bc7 } else { Encoding::Rgba8 }
    }

    fn free_index(&mut self) -> Result<AssetIndex> {
        let index = self.entries.iter().position(Option::is_none).unwrap_or(self.entries.len());
        let full = || Error::new(ErrorCode::LimitExceeded, "A scene holds at most 65,535 assets. Dispose of some.");
        let index = AssetIndex::try_from(index).ok().filter(|&index| index < AssetIndex::MAX).ok_or_else(full)?;
        self.entries.resize_with(self.entries.len().max(usize::from(index) + 1), || None);
        Ok(index)
    }
}

impl State {
    fn add_asset(&mut self, gpu: &Gpu, source: Source, made: Made, origin: Origin) -> Result<Asset> {
        let _for_views = self.set_aside_for_views();
        let scene = self.scene.as_mut().filter(|scene| scene.gpu.is(gpu)).ok_or_else(device_lost)?;
        let index = self.assets.free_index()?;
        let Made { impostor, sheet, mesh } = made;
        let mut info = AssetInfo {
            technique: impostor.reading.technique,
            tiles: impostor.tiles.len() as u32,
            tile_size: impostor.tile_size,
            gpu_bytes: 0,
            compressed: false,
            origin,
            mesh_bytes: mesh.as_ref().map_or(0, |mesh| mesh.bytes()),
            bounds: impostor.bounds,
            switch_pixels: impostor.switch_pixels,
            instances: 0,
        };
        let marker = impostor.marker_pixels().is_some();
        scene.install(index, impostor, &sheet, mesh)?;
        scene.asset(index).inspect(|asset| info.placed(&asset.placement));
        drop(sheet);
        if self.budget.is_some() {
            // Its tables must fit too, or every frame would fail.
            scene.sync(&mut self.world.instances, self.world.settings).inspect_err(|_| scene.uninstall(index))?;
        }
        self.world.instances.set_asset(index, info.bounds.center(), info.bounds.radius());
        self.world.instances.set_marker(index, marker);
        self.assets.handed_out += 1;
        let handle = Asset(self.assets.handed_out);
        self.assets.entries[usize::from(index)] = Some(Entry { handle, source, info });
        Ok(handle)
    }
}

impl Birnam {
    async fn mesh_of(&self, gpu: &Gpu, model: &Rc<Model>, task: &dyn Task) -> Result<Rc<Mesh>> {
        let known = {
            let meshes = &mut self.state()?.assets.meshes;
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
        self.state()?.assets.meshes.push((Rc::downgrade(model), gpu.clone(), Rc::downgrade(&mesh)));
        Ok(mesh)
    }

    pub(super) async fn make(&self, gpu: &Gpu, source: &Source, task: &dyn Task) -> Result<Made> {
        let encoding = self.state()?.assets.encoding(gpu);
        let mut made = match source {
            Source::Model(model, recipe) => {
                let mesh = self.mesh_of(gpu, model, task).await?;
                let (impostor, sheet) = bake(gpu, model, &mesh, recipe, task).await?;
                Made { impostor, sheet, mesh: Some(mesh) }
            }
            Source::Saved(saved) => {
                let impostor = Impostor::of(saved)?;
                let sheet = Sheet::upload(gpu, &saved.texels, encoding, task).await?;
                let mesh = match &saved.model {
                    Some(model) => Some(self.mesh_of(gpu, model, task).await?),
                    None => None,
                };
                Made { impostor, sheet, mesh }
            }
        };
        if made.sheet.encoding != encoding {
            made.sheet = compress(gpu, &made.sheet, made.impostor.reading.technique, task).await?;
        }
        task.check()?;
        Ok(made)
    }

    /// Chooses, before the first asset, whether atlases are compressed to a quarter of their size on a device that
    /// has BC formats. By default they are, except on a software adapter.
    pub fn set_compression(&self, compress: Option<bool>) -> Result<()> {
        let assets = &mut self.state()?.assets;
        if assets.handed_out > 0 {
            return Err(Error::argument("compress", "must be chosen before the first asset is made"));
        }
        assets.compress = compress;
        Ok(())
    }

    /// How atlases are stored on the present device.
    pub fn encoding(&self) -> Result<Encoding> {
        let gpu = self.gpu()?;
        Ok(self.state()?.assets.encoding(&gpu))
    }

    /// Bakes an impostor. The asset keeps the model, for its mesh and to recover from a lost device.
    pub async fn bake(&self, model: &Rc<Model>, options: &BakeOptions, task: &dyn Task) -> Result<Asset> {
        let source = Source::Model(model.clone(), options.recipe()?);
        self.make_asset(&source.clone(), source, Origin::Bake, task).await
    }

    /// Makes an asset from one source, and keeps another to make it again.
    pub(super) async fn make_asset(
        &self,
        from: &Source,
        kept: Source,
        origin: Origin,
        task: &dyn Task,
    ) -> Result<Asset> {
        task.check()?;
        // The scene may move to another device meanwhile, and the asset must then be made there.
        loop {
            let gpu = self.gpu()?;
            let made = self.make(&gpu, from, task).await?;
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

    pub fn asset_info(&self, asset: Asset) -> Result<AssetInfo> {
        let State { assets, world, .. } = &mut *self.state()?;
        let (index, entry) = assets.find(asset)?;
        Ok(AssetInfo { instances: world.instances.count_of(index), ..entry.info.clone() })
    }

    /// A copy of an asset's texels as they lie on the GPU, with its mesh.
    pub(super) fn copy_out(&self, asset: Asset) -> Result<(Gpu, Made)> {
        let mut state = self.state()?;
        let index = state.assets.index(asset)?;
        let scene = state.scene()?;
        let live = scene.asset(index).ok_or_else(device_lost)?;
        let sheet = scene.pages.extract(&live.placement)?;
        Ok((scene.gpu.clone(), Made { impostor: live.impostor.clone(), sheet, mesh: live.mesh.clone() }))
    }

    /// A private scene with a copy of an asset, to measure it in. It counts against the budget until dropped.
    pub fn stage(&self, asset: Asset) -> Result<Stage> {
        let (gpu, Made { impostor, sheet, mesh }) = self.copy_out(asset)?;
        Stage::new(&gpu, impostor, &sheet, mesh)
    }

    /// Sets the width of an asset's bounding sphere on screen, in pixels, above which its mesh takes over.
    pub fn set_switch_pixels(&self, asset: Asset, pixels: f32) -> Result<()> {
        if !(1.0..=1e9).contains(&pixels) {
            return Err(Error::argument("switchPixels", "must be from 1 to 1e9"));
        }
        let State { assets, scene, .. } = &mut *self.state()?;
        let (index, entry) = assets.find(asset)?;
        entry.info.switch_pixels = pixels;
        scene.iter_mut().for_each(|scene| scene.set_switch_pixels(index, pixels));
        Ok(())
    }

    /// Frees an asset that has no instances. Doing so twice does nothing.
    pub fn dispose_asset(&self, asset: Asset) -> Result<()> {
        let Ok(mut state) = self.state() else { return Ok(()) };
        let Ok(index) = state.assets.index(asset) else { return Ok(()) };
        let count = state.world.instances.count_of(index);
        if count > 0 {
            return Err(Error::new(
                ErrorCode::InUse,
                format!("The asset still has {count} instances. Remove or replace them first."),
            ));
        }
        state.assets.entries[usize::from(index)] = None;
        state.scene.iter_mut().for_each(|scene| scene.uninstall(index));
        Ok(())
    }
}
