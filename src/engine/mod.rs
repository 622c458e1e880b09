//! [`Birnam`]: a scene of impostors, its assets and its views.
//!
//! Everything that a user made lives on the CPU, and the GPU holds only what can be made again from it.
//! So edits work while the device is lost, and a new device brings the scene back.
//! Without the `render` feature there is no device at all, and assets, ids, scatter, edits and queries are the same.

mod assets;
mod editing;
#[cfg(not(feature = "render"))]
mod no_device;
mod weather;

#[cfg(feature = "render")]
mod baking;
#[cfg(feature = "render")]
mod covers;
#[cfg(feature = "render")]
mod device;
#[cfg(feature = "render")]
mod feed;
#[cfg(feature = "render")]
mod measuring;
#[cfg(feature = "render")]
mod on_device;
#[cfg(feature = "render")]
mod picking;
#[cfg(feature = "render")]
mod preparing;
#[cfg(feature = "render")]
mod room;
#[cfg(feature = "render")]
mod saving;
#[cfg(feature = "render")]
mod views;

pub use assets::{Asset, AssetInfo, Origin};
pub use editing::Planted;
#[cfg(feature = "render")]
pub use {
    feed::Feed,
    measuring::ActiveTile,
    picking::{Hit, Pick, Struck},
    preparing::Prospect,
    views::{Stats, View},
};

use crate::{
    Error, ErrorCode, Result,
    scene::{Environment, Instances, Settings, Terrain},
};
use std::{
    cell::{RefCell, RefMut},
    rc::Rc,
};

/// A scene and the means to draw it. Clones are the same scene, and calls may overlap: none holds it across an await.
#[derive(Clone)]
pub struct Birnam(Rc<RefCell<Option<State>>>);

/// What a frame shows.
#[derive(Default)]
struct World {
    instances: Instances,
    environment: Environment,
    terrain: Option<Terrain>,
    settings: Settings,
    seconds: f64,
    mirrored: bool,
}

struct State {
    world: World,
    assets: assets::Assets,
    #[cfg(feature = "render")]
    lighting: crate::scene::Lighting,
    #[cfg(feature = "render")]
    panorama: Option<Rc<crate::scene::Sky>>,
    #[cfg(feature = "render")]
    baker: baking::Baker,
    #[cfg(feature = "render")]
    views: views::Views,
    #[cfg(feature = "render")]
    expected: preparing::Expected,
    /// `None` while the device is lost.
    #[cfg(feature = "render")]
    scene: Option<crate::webgpu::render::Scene>,
    /// Only while the device is lost.
    #[cfg(feature = "render")]
    claim: Option<room::Claim>,
    #[cfg(feature = "render")]
    moves: device::Moves,
    #[cfg(feature = "render")]
    budget: Option<u64>,
}

#[cfg(feature = "render")]
fn device_lost() -> Error {
    Error::new(ErrorCode::DeviceLost, "The GPU device was lost. Wait until the state is 'ready', and try again.")
}

impl Birnam {
    fn holding(state: State) -> Self {
        Self(Rc::new(RefCell::new(Some(state))))
    }

    fn state(&self) -> Result<RefMut<'_, State>> {
        RefMut::filter_map(self.0.borrow_mut(), Option::as_mut)
            .map_err(|_| Error::new(ErrorCode::Disposed, "This Birnam has been disposed. Create another."))
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(self.state()?.world.settings)
    }

    pub fn configure(&self, settings: Settings) -> Result<()> {
        settings.check()?;
        let mut state = self.state()?;
        settings.check_count(state.world.instances.len())?;
        state.show_settings(settings)?;
        state.world.settings = settings;
        Ok(())
    }

    /// Frees everything. Tasks under way fail, and the device is left as it is.
    pub fn dispose(&self) {
        self.0.take();
    }
}
