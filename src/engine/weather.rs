//! The environment, the ground and the clock.

use super::{Birnam, State};
use crate::{
    Error, Result,
    world::{Environment, Sky, SkyKind, Terrain},
};
use std::rc::Rc;

impl State {
    fn relight(&mut self, environment: Environment, panorama: Option<Rc<Sky>>) -> Result<()> {
        let lighting = environment.lighting(panorama.as_ref())?;
        let _for_views = self.set_aside_for_views();
        self.scene.iter_mut().try_for_each(|scene| scene.set_lighting(&lighting))?;
        (self.world.environment, self.world.lighting, self.world.panorama) = (environment, lighting, panorama);
        Ok(())
    }
}

impl Birnam {
    pub fn environment(&self) -> Result<Environment> {
        Ok(self.state()?.world.environment)
    }

    pub fn set_environment(&self, environment: Environment) -> Result<()> {
        let mut state = self.state()?;
        if environment.lights_like(&state.world.environment) {
            state.world.environment = environment;
            return Ok(());
        }
        let panorama = state.world.panorama.clone();
        state.relight(environment, panorama)
    }

    /// Lights the scene by a panorama, such as [`Sky::from_hdr`] gives.
    pub fn set_panorama(&self, sky: Sky) -> Result<()> {
        let mut state = self.state()?;
        let environment = Environment { sky: SkyKind::Panorama, ..state.world.environment };
        state.relight(environment, Some(Rc::new(sky)))
    }

    /// Sets the ground that is drawn and that later scatters follow. Instances stay where they are.
    pub fn set_terrain(&self, terrain: Option<Terrain>) -> Result<()> {
        let mut state = self.state()?;
        state.check_terrain_fits(terrain.as_ref())?;
        let _for_views = state.set_aside_for_views();
        let State { world, scene, .. } = &mut *state;
        scene.iter_mut().try_for_each(|scene| scene.set_terrain(terrain.as_ref(), &world.instances))?;
        world.terrain = terrain;
        Ok(())
    }

    /// A clone, which shares its samples.
    pub fn terrain(&self) -> Result<Option<Terrain>> {
        Ok(self.state()?.world.terrain.clone())
    }

    /// Sets the clock that the wind runs on. It stands still between calls.
    pub fn set_time(&self, seconds: f64) -> Result<()> {
        if !seconds.is_finite() {
            return Err(Error::argument("seconds", "must be finite"));
        }
        self.state()?.world.seconds = seconds;
        Ok(())
    }
}
