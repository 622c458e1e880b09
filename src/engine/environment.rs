//! The environment, the ground and the clock.

use super::{Backend, Engine, State};
use crate::{
    Error, Result,
    scene::{Environment, Sky, SkyKind, Terrain},
};
use std::rc::Rc;

impl<B: Backend> Engine<B> {
    pub fn environment(&self) -> Result<Environment> {
        Ok(self.state()?.world.environment)
    }

    pub fn set_environment(&self, environment: Environment) -> Result<()> {
        let mut state = self.state()?;
        if !environment.lights_like(&state.world.environment) {
            state.backend.set_lighting(&environment, None)?;
        }
        state.world.environment = environment;
        Ok(())
    }

    /// Lights the scene by a panorama, such as [`Sky::from_hdr`] gives.
    pub fn set_panorama(&self, sky: Sky) -> Result<()> {
        let mut state = self.state()?;
        let environment = Environment { sky: SkyKind::Panorama, ..state.world.environment };
        state.backend.set_lighting(&environment, Some(Rc::new(sky)))?;
        state.world.environment = environment;
        Ok(())
    }

    /// Sets the ground that is drawn and that later scatters follow. Instances stay where they are.
    pub fn set_terrain(&self, terrain: Option<Terrain>) -> Result<()> {
        let State { world, backend, .. } = &mut *self.state()?;
        backend.set_terrain(world, terrain.as_ref())?;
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
