//! Keeping track of assets.

use super::{
    Backend, Engine, State,
    residency::{Details, Residency},
};
use crate::{
    Error, ErrorCode, Result,
    asset::{Impostor, Technique},
    model::{Bounds, Trunk},
    scene::AssetIndex,
};
use serde::{Deserialize, Serialize};
use tsify::Tsify;

/// A baked impostor with its mesh, in one [`Engine`]. The number is never used for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Asset(pub u32);

/// Where an asset's atlas came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Tsify)]
#[serde(rename_all = "kebab-case")]
pub enum AssetOrigin {
    Bake,
    Cache,
    File,
}

#[derive(Clone, Debug, PartialEq, Serialize, Tsify)]
#[serde(rename_all = "camelCase")]
#[tsify(missing_as_null)]
pub struct AssetInfo {
    pub technique: Technique,
    pub tiles: u32,
    pub tile_size: u32,
    /// The atlas alone, with every mip resident.
    pub gpu_bytes: u64,
    pub compressed: bool,
    pub origin: AssetOrigin,
    /// The mesh and its textures, which assets of one model share. It is 0 for a file that was saved without.
    pub mesh_bytes: u64,
    pub bounds: Bounds,
    /// The stem below the crown, for a collider. It is `null` for what has none, such as a rock or grass.
    pub trunk: Option<Trunk>,
    /// The width of its bounding sphere on screen above which the mesh takes over.
    pub switch_pixels: f32,
    pub instances: usize,
    /// The finest mip that is on the GPU now, where 0 is the finest of all, and whether the mesh is.
    pub resident_mip: u32,
    pub resident_mesh: bool,
}

pub(super) struct Entry<S> {
    pub handle: Asset,
    /// See [`Backend::Source`].
    pub source: S,
    pub info: AssetInfo,
    pub details: Details,
}

pub(super) struct Assets<S> {
    /// By [`AssetIndex`].
    pub entries: Vec<Option<Entry<S>>>,
    pub last_handle: u32,
    pub residency: Residency,
}

impl<S> Assets<S> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), last_handle: 0, residency: Residency::default() }
    }

    pub fn live(&self) -> impl Iterator<Item = (AssetIndex, &Entry<S>)> {
        self.entries.iter().enumerate().filter_map(|(index, entry)| Some((index as AssetIndex, entry.as_ref()?)))
    }

    pub fn find(&mut self, asset: Asset) -> Result<(AssetIndex, &mut Entry<S>)> {
        let live = (0..).zip(&mut self.entries).filter_map(|(index, entry)| Some((index, entry.as_mut()?)));
        let unknown = || {
            Error::new(ErrorCode::Disposed, "`asset` has been disposed, or belongs to another Birnam. Bake it again.")
        };
        { live }.find(|(_, entry)| entry.handle == asset).ok_or_else(unknown)
    }

    pub fn index(&mut self, asset: Asset) -> Result<AssetIndex> {
        Ok(self.find(asset)?.0)
    }

    pub fn free_index(&mut self) -> Result<AssetIndex> {
        let index = self.entries.iter().position(Option::is_none).unwrap_or(self.entries.len());
        let full = || Error::new(ErrorCode::LimitExceeded, "A scene holds at most 65,535 assets. Dispose of some.");
        let index = AssetIndex::try_from(index).ok().filter(|&index| index < AssetIndex::MAX).ok_or_else(full)?;
        self.entries.resize_with(self.entries.len().max(usize::from(index) + 1), || None);
        Ok(index)
    }
}

impl<B: Backend> State<B> {
    /// Makes an asset known at a free index, once its back end has it.
    pub(super) fn register(
        &mut self,
        index: AssetIndex,
        impostor: &Impostor,
        source: B::Source,
        details: Details,
        origin: AssetOrigin,
    ) -> &mut Entry<B::Source> {
        let info = AssetInfo {
            technique: impostor.technique(),
            tiles: impostor.tiles.len() as u32,
            tile_size: impostor.tile_size,
            gpu_bytes: 0,
            compressed: false,
            origin,
            mesh_bytes: details.mesh_bytes(),
            bounds: impostor.bounds,
            trunk: impostor.trunk,
            switch_pixels: impostor.switch_pixels,
            instances: 0,
            resident_mip: 0,
            resident_mesh: false,
        };
        self.world.instances.set_asset(index, info.bounds.center(), info.bounds.radius());
        self.world.instances.set_marker(index, impostor.marker_pixels().is_some());
        self.assets.last_handle += 1;
        self.assets.residency.invalidate();
        let handle = Asset(self.assets.last_handle);
        self.assets.entries[usize::from(index)].insert(Entry { handle, source, info, details })
    }
}

impl<B: Backend> Engine<B> {
    pub fn asset_info(&self, asset: Asset) -> Result<AssetInfo> {
        let State { assets, world, .. } = &mut *self.state()?;
        let (index, entry) = assets.find(asset)?;
        let (resident_mip, resident_mesh) = (entry.details.first_mip, entry.details.has_mesh);
        Ok(AssetInfo { instances: world.instances.count_of(index), resident_mip, resident_mesh, ..entry.info.clone() })
    }

    /// Sets the width of an asset's bounding sphere on screen, in pixels, above which its mesh takes over.
    pub fn set_switch_pixels(&self, asset: Asset, pixels: f32) -> Result<()> {
        if !(1.0..=1e9).contains(&pixels) {
            return Err(Error::argument("switchPixels", "must be from 1 to 1e9"));
        }
        let State { assets, backend, .. } = &mut *self.state()?;
        let (index, entry) = assets.find(asset)?;
        entry.info.switch_pixels = pixels;
        backend.asset_changed(index, Some(&entry.info));
        assets.residency.invalidate();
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
        if state.world.instances.is_covered(index) {
            return Err(Error::new(
                ErrorCode::InUse,
                "The asset is in a cover. Dispose of that, or replace the asset, first.",
            ));
        }
        state.assets.entries[usize::from(index)] = None;
        state.backend.asset_changed(index, None);
        state.assets.residency.invalidate();
        Ok(())
    }
}
