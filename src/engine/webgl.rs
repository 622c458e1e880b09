//! The WebGL 2 back end. It holds no GPU state: each context reads what has changed before it draws.

use super::{Asset, AssetOrigin, Backend, Engine, State, assets};
use crate::{
    Error, ErrorCode, Result,
    asset::{AssetData, Encoding},
    webgl::{Context, Shown, Textures},
};
use std::rc::Rc;

pub struct WebGl;

type Entry = assets::Entry<Rc<AssetData>>;

impl Backend for WebGl {
    type Source = Rc<AssetData>;

    fn check_can_cover(&self) -> Result<()> {
        Err(Error::new(ErrorCode::NoWebgpu, "A cover needs WebGPU. In WebGL, use `scatter`."))
    }
}

impl Default for Engine<WebGl> {
    fn default() -> Self {
        Self::with_backend(WebGl)
    }
}

impl Engine<WebGl> {
    pub fn load_asset(&self, data: AssetData) -> Result<Asset> {
        data.check()?;
        data.texels.check()?;
        let (mut state, data) = (self.state()?, Rc::new(data));
        let index = state.assets.free_index()?;
        let entry = state.register(index, &data.impostor, data.clone(), AssetOrigin::File);
        entry.stored_as(data.texels.encoding);
        Ok(entry.handle)
    }

    pub fn asset_data(&self, asset: Asset) -> Result<Rc<AssetData>> {
        Ok(self.state()?.assets.find(asset)?.1.source.clone())
    }

    /// Brings a WebGL context up to date.
    pub fn upload_to(&self, context: &mut Context, textures: &dyn Textures) -> Result<()> {
        let State { world, assets, .. } = &mut *self.state()?;
        let shown = |Entry { handle, source: data, info }: &Entry| Shown {
            number: handle.0,
            data: data.clone(),
            switch_pixels: info.switch_pixels,
        };
        if context.show(assets.entries.iter().map(|entry| entry.as_ref().map(shown)).collect(), textures)? {
            assets.entries.iter_mut().flatten().for_each(|entry| entry.stored_as(context.encoding()));
        }
        context.store(&mut world.instances, textures)
    }

    /// See [`crate::scene::Environment::wind_at`].
    pub fn wind(&self) -> Result<glam::Vec3> {
        let world = &self.state()?.world;
        Ok(world.environment.wind_at(world.seconds))
    }
}

impl Entry {
    fn stored_as(&mut self, encoding: Encoding) {
        // The four planes and their levels come to 10/3 of the first level.
        let first_level = encoding.bytes(crate::asset::PAGE_SIZE * self.source.texels.layout.rows());
        (self.info.gpu_bytes, self.info.compressed) = (u64::from(first_level) * 10 / 3, encoding == Encoding::Bc7);
    }
}
