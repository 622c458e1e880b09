//! [`Engine`]: a scene of impostors and its assets, drawn by a [`Backend`].
//!
//! Everything that a user made lives on the CPU, and a back end holds only what can be rebuilt from it.
//! So edits work while the device is lost, and a new device brings the scene back.

mod assets;
mod backend;
mod covers;
mod editing;
mod environment;
mod feed;
mod residency;
#[cfg(feature = "webgl")]
mod webgl;
#[cfg(feature = "render")]
mod webgpu;

pub use assets::{Asset, AssetInfo, AssetOrigin};
pub use backend::Backend;
pub use editing::{ColorPart, Planted};
pub use feed::{Feed, OnUnload};
pub use residency::{AssetHost, DEFAULT_MAX_ASSET_BYTES, DetailLoad, Residence, ResidencyStats};
#[cfg(feature = "webgl")]
pub use webgl::WebGl;
#[cfg(feature = "render")]
pub use webgpu::*;

use crate::{
    Error, ErrorCode, Result,
    scene::{Environment, Instances, Settings, Terrain},
};
use std::{
    cell::{RefCell, RefMut},
    rc::Rc,
};

/// A scene and its back end. Clones are the same scene. Calls may overlap, since none borrows it across an await.
pub struct Engine<B: Backend>(Rc<RefCell<Option<State<B>>>>);

impl<B: Backend> Clone for Engine<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// What a frame shows.
#[derive(Default)]
pub struct World {
    instances: Instances,
    environment: Environment,
    terrain: Option<Terrain>,
    settings: Settings,
    seconds: f64,
    /// Whether any instance may have a negative scale.
    mirrored: bool,
}

/// What an [`Engine`] holds. Only its back ends can read it.
pub struct State<B: Backend> {
    world: World,
    assets: assets::Assets<B::Source>,
    backend: B,
}

impl<B: Backend> Engine<B> {
    fn with_backend(backend: B) -> Self {
        Self(Rc::new(RefCell::new(Some(State { world: World::default(), assets: assets::Assets::new(), backend }))))
    }

    fn state(&self) -> Result<RefMut<'_, State<B>>> {
        RefMut::filter_map(self.0.borrow_mut(), Option::as_mut)
            .map_err(|_| Error::new(ErrorCode::Disposed, "This Birnam has been disposed. Create another."))
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(self.state()?.world.settings)
    }

    pub fn configure(&self, settings: Settings) -> Result<()> {
        settings.check()?;
        let State { world, backend, .. } = &mut *self.state()?;
        settings.check_count(world.instances.len())?;
        backend.set_settings(world, settings)?;
        world.settings = settings;
        Ok(())
    }

    /// Frees everything. Tasks under way fail, and the device is left as it is.
    pub fn dispose(&self) {
        self.0.take();
    }
}
