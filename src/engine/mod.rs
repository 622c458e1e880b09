//! [`Birnam`]: a scene of impostors, its assets and its views.
//!
//! Everything that a user made lives on the CPU, and the GPU holds only what can be made again from it.
//! So edits work while the device is lost, and a new device brings the scene back.

mod assets;
mod device;
mod editing;
mod measuring;
mod room;
mod saving;
mod views;
mod weather;

pub use assets::{Asset, AssetInfo, Origin};
pub use measuring::ActiveTile;
pub use views::{Pick, Stats, View};

use crate::{
    Error, ErrorCode, Result,
    gpu::Gpu,
    render::{Scene, Settings, Shot},
    world::{Environment, Instances, Lighting, Sky, Terrain},
};
use std::{
    cell::{RefCell, RefMut},
    rc::Rc,
};

/// A scene and the means to draw it. Clones are the same scene, and calls may overlap: none holds it across an await.
#[derive(Clone)]
pub struct Birnam(Rc<RefCell<Option<State>>>);

/// What a frame shows.
struct World {
    instances: Instances,
    environment: Environment,
    lighting: Lighting,
    panorama: Option<Rc<Sky>>,
    terrain: Option<Terrain>,
    settings: Settings,
    seconds: f64,
    mirrored: bool,
}

impl World {
    fn shot(&self) -> Shot<'_> {
        let Self { instances, environment, lighting, .. } = self;
        Shot {
            instances,
            environment,
            lighting,
            settings: self.settings,
            seconds: self.seconds,
            mirrored: self.mirrored,
        }
    }
}

struct State {
    world: World,
    assets: assets::Assets,
    views: views::Views,
    /// `None` while the device is lost.
    scene: Option<Scene>,
    /// Only while the device is lost.
    claim: Option<room::Claim>,
    moves: device::Moves,
    budget: Option<u64>,
}

fn device_lost() -> Error {
    Error::new(ErrorCode::DeviceLost, "The GPU device was lost. Wait until the state is 'ready', and try again.")
}

impl State {
    fn scene(&mut self) -> Result<&mut Scene> {
        self.scene.as_mut().ok_or_else(device_lost)
    }
}

impl Birnam {
    /// An empty scene: no ground, sky, haze or wind. Past `max_gpu_bytes`, calls fail rather than allocate.
    pub fn new(gpu: &Gpu, max_gpu_bytes: Option<u64>) -> Result<Self> {
        let environment = Environment::default();
        let lighting = environment.lighting(None)?;
        let scene = Scene::new(&gpu.with_budget(max_gpu_bytes), &lighting)?;
        let world = World {
            instances: Instances::new(),
            environment,
            lighting,
            panorama: None,
            terrain: None,
            settings: Settings::default(),
            seconds: 0.0,
            mirrored: false,
        };
        let (assets, views, moves) = Default::default();
        let state = State { world, assets, views, scene: Some(scene), claim: None, moves, budget: max_gpu_bytes };
        Ok(Self(Rc::new(RefCell::new(Some(state)))))
    }

    fn state(&self) -> Result<RefMut<'_, State>> {
        RefMut::filter_map(self.0.borrow_mut(), Option::as_mut)
            .map_err(|_| Error::new(ErrorCode::Disposed, "This Birnam has been disposed. Create another."))
    }

    /// The device that it draws on.
    pub fn gpu(&self) -> Result<Gpu> {
        Ok(self.state()?.scene()?.gpu.clone())
    }

    pub fn settings(&self) -> Result<Settings> {
        Ok(self.state()?.world.settings)
    }

    pub fn configure(&self, settings: Settings) -> Result<()> {
        settings.check()?;
        let mut state = self.state()?;
        settings.check_count(state.world.instances.len())?;
        let _for_views = state.set_aside_for_views();
        let State { world, scene, .. } = &mut *state;
        if let Some(scene) = scene {
            scene.sync(&mut world.instances, settings)?;
        }
        world.settings = settings;
        Ok(())
    }

    /// Frees everything. Tasks under way fail, and the device is left as it is.
    pub fn dispose(&self) {
        self.0.take();
    }
}
