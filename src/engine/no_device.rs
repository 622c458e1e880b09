//! The engine without WebGPU. Nothing is told of a change: a back end reads what it needs before each frame.

use super::{
    Asset, Birnam, Origin, State, World,
    assets::{Entry, Source},
};
use crate::{
    Result, Task,
    asset::{AssetData, Encoding},
    scene::{Admit, AssetIndex, Environment, Instances, Settings, Sky, Terrain},
    webgl::{Context, Shown, Textures},
};
use std::{ops::Range, rc::Rc};

impl Default for Birnam {
    fn default() -> Self {
        Self::holding(State { world: World::default(), assets: Default::default() })
    }
}

impl Birnam {
    pub fn load_asset(&self, data: AssetData) -> Result<Asset> {
        data.check()?;
        data.texels.check()?;
        let (mut state, data) = (self.state()?, Rc::new(data));
        let index = state.assets.free_index()?;
        let entry = state.register(index, &data.impostor, Source::Saved(data.clone()), Origin::File);
        entry.stored_as(data.texels.encoding);
        Ok(entry.handle)
    }

    pub fn asset_data(&self, asset: Asset) -> Result<Rc<AssetData>> {
        let mut state = self.state()?;
        let Source::Saved(data) = &state.assets.find(asset)?.1.source;
        Ok(data.clone())
    }

    /// Brings a WebGL context up to date.
    pub fn upload_to(&self, context: &mut Context, textures: &dyn Textures) -> Result<()> {
        let State { world, assets } = &mut *self.state()?;
        let shown = |Entry { handle, source: Source::Saved(data), info }: &Entry| Shown {
            number: handle.0,
            data: data.clone(),
            switch_pixels: info.switch_pixels,
        };
        if context.show(assets.entries.iter().map(|entry| entry.as_ref().map(shown)).collect(), textures)? {
            assets.entries.iter_mut().flatten().for_each(|entry| entry.stored_as(context.encoding()));
        }
        context.store(&mut world.instances, textures)
    }

    /// See [`Environment::wind_at`].
    pub fn wind(&self) -> Result<glam::Vec3> {
        let world = &self.state()?.world;
        Ok(world.environment.wind_at(world.seconds))
    }

    pub(super) async fn check_device_has_room(&self, _more_chunks: u32, task: &dyn Task) -> Result<()> {
        task.check()
    }
}

impl Entry {
    fn stored_as(&mut self, encoding: Encoding) {
        let Source::Saved(data) = &self.source;
        // The four planes and their levels come to 10/3 of the first level.
        let first_level = encoding.bytes(crate::asset::PAGE_SIZE * data.texels.layout.rows());
        (self.info.gpu_bytes, self.info.compressed) = (u64::from(first_level) * 10 / 3, encoding == Encoding::Bc7);
    }
}

impl State {
    pub(super) fn edit<T>(&mut self, edit: impl FnOnce(&mut Instances, Admit) -> Result<T>) -> Result<T> {
        edit(&mut self.world.instances, &mut |demand| self.world.settings.check_count(demand.instances))
    }

    pub(super) fn show_settings(&mut self, _: Settings) -> Result<()> {
        Ok(())
    }

    pub(super) fn relight(&mut self, environment: &Environment, _: Option<Rc<Sky>>) -> Result<()> {
        environment.check()
    }

    pub(super) fn show_terrain(&mut self, _: Option<&Terrain>) -> Result<()> {
        Ok(())
    }

    pub(super) fn upload_slice(&mut self) -> Result<u32> {
        Ok(0)
    }

    pub(super) fn store_capacity(&self) -> u32 {
        u32::MAX
    }

    pub(super) fn shrink_store(&mut self, _: u32) {}
    pub(super) fn defer_upload(&mut self, _: Range<u32>) {}
    pub(super) fn asset_changed(&mut self, _: AssetIndex) {}
}
