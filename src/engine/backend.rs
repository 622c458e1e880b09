//! What the engine asks of the API that draws it.

use super::{AssetInfo, World};
use crate::{
    Result,
    scene::{Admit, AssetIndex, Environment, Instances, Settings, Sky, Terrain},
};
use std::{ops::Range, rc::Rc};

/// A back end hears of each change before it takes effect, and can refuse it, for example for lack of memory.
/// The defaults accept everything, which suits a back end that reads the [`World`] before each frame.
pub trait Backend: 'static {
    /// What the engine keeps for each asset, so that it can be rebuilt on another device.
    type Source;

    /// Runs an edit of the instances. The edit calls [`Admit`] with the size that it will reach, before it changes anything.
    fn edit<T>(&mut self, world: &mut World, edit: impl FnOnce(&mut Instances, Admit) -> Result<T>) -> Result<T> {
        edit(&mut world.instances, &mut |demand| world.settings.check_count(demand.instances))
    }

    fn set_settings(&mut self, _world: &mut World, _settings: Settings) -> Result<()> {
        Ok(())
    }

    /// Without a new panorama, the last one stays.
    fn set_lighting(&mut self, environment: &Environment, _panorama: Option<Rc<Sky>>) -> Result<()> {
        environment.check()
    }

    fn set_terrain(&mut self, _world: &World, _terrain: Option<&Terrain>) -> Result<()> {
        Ok(())
    }

    /// Fails if a cover cannot be added now.
    fn check_can_cover(&self) -> Result<()> {
        Ok(())
    }

    /// Called after a cover was added, removed or erased from. On an error, the engine undoes that.
    fn covers_changed(&mut self, _world: &World) -> Result<()> {
        Ok(())
    }

    /// The asset has a new switch size, or with `None` has been disposed.
    fn asset_changed(&mut self, _index: AssetIndex, _info: Option<&AssetInfo>) {}

    /// Resolves once the device has shown that it can allocate this many more chunks.
    fn check_memory(&self, _world: &World, _more_chunks: u32) -> impl Future<Output = Result<()>> + use<Self> {
        async { Ok(()) }
    }

    /// Leaves these chunks for [`Self::upload_slice`], so that no frame has to upload them all.
    fn defer_upload(&mut self, _chunks: Range<u32>) {}

    /// Uploads some of the deferred chunks, and returns how many are left.
    fn upload_slice(&mut self, _world: &mut World) -> Result<u32> {
        Ok(0)
    }

    /// How many chunks the instance store has allocated.
    fn store_capacity(&self) -> u32 {
        u32::MAX
    }

    /// Shrinks the instance store to this many chunks, or to what the instances need if that is more.
    fn shrink_store(&mut self, _world: &World, _chunks: u32) {}
}
