//! How assets, and their fine mips and meshes, come into a context and leave it.

use super::{Context, Look, MeshData, mesh::Mesh};
use crate::{
    Result,
    asset::{AssetData, Detail, Encoding, PageLimits, Texels},
    scene::AssetIndex,
};
use std::rc::Rc;

/// What is resident of an asset. It outlives a context, so that a new one can be filled at once.
#[derive(Clone)]
pub struct Held {
    /// With its coarse mips as they were saved, and no model.
    pub data: AssetData,
    /// The coarse mips, and then each finer one, best in the context's encoding.
    pub mips: Vec<Rc<Texels>>,
    /// It is dropped once the assets pass their budget. A new context then loads it when it is needed.
    pub mesh: Option<Rc<MeshData>>,
    pub looks: Rc<[Look]>,
}

/// An asset's mesh, or the mip before its finest.
pub enum Upload {
    Mip(Rc<Texels>),
    Mesh(Rc<MeshData>),
}

impl Context {
    /// The block compression that it can sample, or `Rgba8`.
    pub fn compression(&self) -> Encoding {
        self.device.gl.compression()
    }

    pub fn page_bytes(&self) -> u64 {
        self.assets.pages.iter().map(|pages| pages.bytes()).sum()
    }

    pub fn set_page_limits(&mut self, limits: PageLimits) {
        self.assets.limits = limits;
    }

    /// Whether an asset's atlas is compressed here, and its mesh's bytes if that is resident.
    pub fn residency(&self, index: AssetIndex) -> Option<(bool, Option<u64>)> {
        self.assets.get(index).map(|asset| (asset.compressed, asset.mesh.as_ref().map(Mesh::bytes)))
    }

    /// Changes the assets and uploads the result, failing if [`Self::asset_bytes`] would pass `limit`.
    fn within(&mut self, limit: u64, change: &mut dyn FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.device.limit.set(limit.saturating_add(self.bytes() - self.asset_bytes()));
        let result = change(self).and_then(|()| self.assets.upload(&self.device));
        self.device.limit.set(u64::MAX);
        result
    }

    /// Does a little of growing the pages ahead of so many more bytes, within `limit` as for [`Self::add_assets`]. Returns
    /// whether there is more to do. Growing writes every asset again, which at once would hold up many frames.
    pub fn grow_ahead(&mut self, compressed: bool, more_bytes: u64, limit: u64) -> Result<bool> {
        let mut has_more = false;
        self.within(limit, &mut |own| {
            own.assets.grow_ahead(&own.device, compressed, more_bytes).map(|it| has_more = it)
        })?;
        Ok(has_more)
    }

    /// Uploads assets with their switch sizes. If [`Self::asset_bytes`] would pass `limit`, or on any error, none is added.
    pub fn add_assets(&mut self, added: &[(AssetIndex, &Held, f32)], limit: u64) -> Result<()> {
        let insert = &mut |own: &mut Self| {
            added.iter().try_for_each(|&(index, held, pixels)| own.assets.insert(&own.device, index, held, pixels))
        };
        self.within(limit, insert).inspect_err(|_| added.iter().for_each(|&(index, ..)| self.assets.remove(index)))
    }

    /// Adds a detail, within `limit` as for [`Self::add_assets`].
    pub fn add_detail(&mut self, index: AssetIndex, data: &Upload, limit: u64) -> Result<()> {
        let mut added = None;
        let insert = &mut |own: &mut Self| own.assets.add_detail(&own.device, index, data).map(|detail| added = detail);
        let result = self.within(limit, insert);
        match (&result, added) {
            (Err(_), Some(detail)) => self.remove_detail(index, detail),
            (_, Some(detail)) => self.follow_detail(detail),
            _ => {}
        }
        result
    }

    pub fn remove_detail(&mut self, index: AssetIndex, detail: Detail) {
        self.assets.remove_detail(index, detail);
        self.follow_detail(detail);
    }

    /// Lists name meshes, and not mips.
    fn follow_detail(&mut self, detail: Detail) {
        if detail == Detail::Mesh {
            self.lists.iter_mut().for_each(|kept| kept.culling = None);
        }
    }
}
