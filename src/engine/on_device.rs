//! Passes each change on to the device. `no_device.rs` has the same calls, for a build without one.

use super::State;
use crate::{
    Result,
    scene::{AssetIndex, Environment, Settings, Sky, Terrain},
};
use std::{ops::Range, rc::Rc};

impl State {
    pub(super) fn show_settings(&mut self, settings: Settings) -> Result<()> {
        let _for_views = self.set_aside_for_views();
        self.scene.iter_mut().try_for_each(|scene| scene.sync(&mut self.world.instances, settings))
    }

    /// Without a new panorama, it keeps the last.
    pub(super) fn relight(&mut self, environment: &Environment, panorama: Option<Rc<Sky>>) -> Result<()> {
        let panorama = panorama.or(self.panorama.clone());
        let lighting = environment.lighting(panorama.as_ref())?;
        let _for_views = self.set_aside_for_views();
        self.scene.iter_mut().try_for_each(|scene| scene.set_lighting(&lighting))?;
        (self.lighting, self.panorama) = (lighting, panorama);
        Ok(())
    }

    pub(super) fn show_terrain(&mut self, terrain: Option<&Terrain>) -> Result<()> {
        self.check_terrain_fits(terrain)?;
        let _for_views = self.set_aside_for_views();
        self.scene.iter_mut().try_for_each(|scene| scene.set_terrain(terrain, &self.world.instances))
    }

    /// It has a new switch size, or has been disposed.
    pub(super) fn asset_changed(&mut self, index: AssetIndex) {
        let Some(scene) = &mut self.scene else { return };
        match &self.assets.entries[usize::from(index)] {
            Some(entry) => scene.set_switch_pixels(index, entry.info.switch_pixels),
            None => scene.uninstall(index),
        }
    }

    pub(super) fn defer_upload(&mut self, chunks: Range<u32>) {
        self.scene.iter_mut().for_each(|scene| scene.store.defer(chunks.clone()));
    }

    /// Uploads a slice of a scatter or a restore, and returns how many chunks are left.
    pub(super) fn upload_slice(&mut self) -> Result<u32> {
        let Some(scene) = &mut self.scene else { return Ok(0) };
        scene.store.sync(&mut self.world.instances)?;
        Ok(scene.store.catch_up(&self.world.instances))
    }
}
