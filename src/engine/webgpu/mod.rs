//! The WebGPU back end, and the calls that only it has: baking, views, picking and measuring.

mod baking;
mod budget;
mod device;
mod measuring;
mod picking;
mod preparing;
mod residency;
mod saving;
mod views;

pub use measuring::ActiveTile;
pub use picking::{Hit, Pick, PickTarget};
pub use preparing::PrepareOptions;
pub use residency::SnapshotNeed;
pub use views::{Stats, View};

use super::{Asset, AssetInfo, AssetOrigin, Backend, Engine, Feed, World};
use crate::{
    Error, ErrorCode, Result,
    asset::AssetData,
    model::Model,
    scene::{Admit, AssetIndex, Environment, Instances, Lighting, Settings, Sky, Terrain},
    webgpu::render::{GpuScene, Store},
    webgpu::techniques::Recipe,
};
use std::{ops::Range, rc::Rc};

/// A scene that WebGPU draws.
pub type Birnam = Engine<WebGpu>;
type State = super::State<WebGpu>;

pub struct WebGpu {
    lighting: Lighting,
    panorama: Option<Rc<Sky>>,
    baker: baking::Baker,
    views: views::Views,
    expected: preparing::Expected,
    /// `None` while the device is lost.
    scene: Option<GpuScene>,
    /// `Some` only while the device is lost.
    lost_usage: Option<budget::LostUsage>,
    switches: device::DeviceSwitches,
    budget: Option<u64>,
    /// How many have been announced.
    snapshots: u32,
}

/// What an asset is rebuilt from on a new device.
#[derive(Clone)]
pub enum Source {
    Model(Rc<Model>, Recipe),
    /// What is kept has only the coarse mips, since the asset's details have sources of their own.
    Saved(Rc<AssetData>),
}

fn device_lost() -> Error {
    Error::new(ErrorCode::DeviceLost, "The GPU device was lost. Wait until the state is 'ready', and try again.")
}

impl Backend for WebGpu {
    type Source = Source;

    fn edit<T>(&mut self, world: &mut World, edit: impl FnOnce(&mut Instances, Admit) -> Result<T>) -> Result<T> {
        self.edit_within_budget(world, edit)
    }

    fn set_settings(&mut self, world: &mut World, settings: Settings) -> Result<()> {
        let _reserved = self.reserve_view_memory();
        self.scene.iter_mut().try_for_each(|scene| scene.sync(&mut world.instances, settings))
    }

    fn set_lighting(&mut self, environment: &Environment, panorama: Option<Rc<Sky>>) -> Result<()> {
        let panorama = panorama.or(self.panorama.clone());
        let lighting = environment.lighting(panorama.as_ref())?;
        let _reserved = self.reserve_view_memory();
        self.scene.iter_mut().try_for_each(|scene| scene.set_lighting(&lighting))?;
        (self.lighting, self.panorama) = (lighting, panorama);
        Ok(())
    }

    fn set_terrain(&mut self, world: &World, terrain: Option<&Terrain>) -> Result<()> {
        self.check_terrain_fits(world, terrain)?;
        let _reserved = self.reserve_view_memory();
        self.scene.iter_mut().try_for_each(|scene| scene.set_terrain(terrain, &world.instances))
    }

    fn check_can_cover(&self) -> Result<()> {
        self.scene.as_ref().map(drop).ok_or_else(device_lost)
    }

    fn covers_changed(&mut self, world: &World) -> Result<()> {
        let Some(scene) = &mut self.scene else { return Ok(()) };
        scene.sync_covers(&world.instances)?;
        self.check_views_fit("these covers")
    }

    fn asset_changed(&mut self, index: AssetIndex, info: Option<&AssetInfo>) {
        let Some(scene) = &mut self.scene else { return };
        match info {
            Some(info) => scene.set_switch_pixels(index, info.switch_pixels),
            None => scene.uninstall(index),
        }
    }

    fn check_memory(&self, world: &World, more_chunks: u32) -> impl Future<Output = Result<()>> + use<> {
        let needed = self.chunks_needed(world) + more_chunks;
        let gpu = self.scene.as_ref().filter(|scene| needed > scene.store.capacity()).map(|scene| scene.gpu.clone());
        async move {
            match gpu {
                Some(gpu) => gpu.check_room(Store::bytes_for(needed)).await,
                None => Ok(()),
            }
        }
    }

    fn defer_upload(&mut self, chunks: Range<u32>) {
        self.scene.iter_mut().for_each(|scene| scene.store.defer(chunks.clone()));
    }

    fn upload_slice(&mut self, world: &mut World) -> Result<u32> {
        let Some(scene) = &mut self.scene else { return Ok(0) };
        scene.store.sync(&mut world.instances)?;
        Ok(scene.store.catch_up(&world.instances))
    }

    fn store_capacity(&self) -> u32 {
        self.scene.as_ref().map_or(u32::MAX, |scene| scene.store.capacity())
    }

    fn shrink_store(&mut self, world: &World, chunks: u32) {
        self.fit_store(world, |scene, needed| scene.store.resize(needed.max(chunks.min(scene.store.capacity()))));
    }
}
