//! Measuring assets, looking into their atlases, and baking the best that a budget allows.

use super::{Asset, Birnam, State, WebGpu, baking::GpuAsset, device::SubTask, device_lost};
use crate::{
    Error, Result, Task,
    measure::{Budget, MeasureOptions, Measurement, Stage, candidates},
    model::Model,
    scene::Instances,
    webgpu::render::{AtlasOptions, AtlasPicture, GpuScene},
    webgpu::techniques::BakeOptions,
};
use glam::Vec3;
use serde::Serialize;
use std::rc::Rc;
use tsify::Tsify;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Tsify)]
pub struct ActiveTile {
    pub tile: u32,
    pub weight: f32,
}

/// An asset that no caller has seen yet, and that is freed however its task ends.
struct Trial<'a> {
    birnam: &'a Birnam,
    asset: Asset,
}

impl Trial<'_> {
    fn keep(self) -> Asset {
        std::mem::ManuallyDrop::new(self).asset
    }
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        // It has no instances, which is the only cause of failure.
        self.birnam.dispose_asset(self.asset).unwrap_or_default();
    }
}

impl Birnam {
    /// Compares an asset's impostor with its mesh, in a private scene under the default light.
    /// To act on the result, give its `pass_pixels` to [`Self::set_switch_pixels`].
    pub async fn measure(&self, asset: Asset, options: &MeasureOptions, task: &dyn Task) -> Result<Measurement> {
        options.check()?;
        task.check()?;
        let (gpu, GpuAsset { impostor, sheet, mesh }) = self.copy_whole(asset, task).await?;
        let mut stage = Stage::new(&gpu, impostor, &sheet, mesh)?;
        drop(sheet);
        let measurement = stage.measure(options, task).await?;
        self.state()?;
        task.progress(1.0);
        Ok(measurement)
    }

    /// Bakes and measures a few atlases that fit a budget, and keeps the one that passes for the mesh
    /// at the largest size. That becomes its switch size. What `options` gives is the same in them all.
    pub async fn bake_within(
        &self,
        model: &Rc<Model>,
        budget: &Budget,
        options: &BakeOptions,
        task: &dyn Task,
    ) -> Result<(Asset, Measurement)> {
        let candidates = candidates::within(budget, options, self.encoding()?)?;
        let trial = budget.trial_of(&candidates);
        trial.check()?;
        let share = |done| SubTask { whole: task, done, total: 2 * candidates.len() };
        let mut best: Option<(Trial, Measurement)> = None;
        for (index, candidate) in candidates.iter().enumerate() {
            let baked = Trial { birnam: self, asset: self.bake(model, &candidate.options, &share(2 * index)).await? };
            let measurement = self.measure(baked.asset, &trial, &share(2 * index + 1)).await?;
            if best.as_ref().is_none_or(|(_, best)| candidates::beats(&measurement, best)) {
                best = Some((baked, measurement));
            }
        }
        let (winner, measurement) = best.expect("`within` fails rather than find none");
        if measurement.pass_pixels > 0.0 && !options.never_switches(model)? {
            self.set_switch_pixels(winner.asset, measurement.pass_pixels as f32)?;
        }
        Ok((winner.keep(), measurement))
    }

    /// One channel and mip of an asset's atlas. A resident mip is copied by this call; the future only reads it back.
    pub fn read_atlas(
        &self,
        asset: Asset,
        options: &AtlasOptions,
    ) -> Result<impl Future<Output = Result<AtlasPicture>> + use<>> {
        let mut state = self.state()?;
        let reserved = state.backend.reserve_view_memory();
        let State { assets, world, backend: WebGpu { scene, .. } } = &mut *state;
        let (index, scene) = (assets.index(asset)?, scene.as_mut().ok_or_else(device_lost)?);
        scene.sync(&mut world.instances, world.settings)?;
        drop(reserved);
        let live = scene.asset(index).ok_or_else(device_lost)?;
        let (layout, is_resident) = (live.impostor.layout(), options.level >= live.placement.mips().start);
        let resident = is_resident.then(|| scene.read_atlas(index, layout, options)).transpose()?;
        let (birnam, options) = (self.clone(), *options);
        Ok(async move {
            if let Some(read) = resident {
                return read.await;
            }
            let (gpu, GpuAsset { impostor, sheet, .. }) = birnam.copy_whole(asset, &()).await?;
            let mut scene = GpuScene::new(&gpu, &birnam.state()?.backend.lighting)?;
            scene.install(0, impostor, &sheet, None)?;
            scene.sync(&mut Instances::new(), Default::default())?;
            scene.read_atlas(0, layout, &options)?.await
        })
    }

    /// The tiles that show an asset to an eye in this direction from it, in the model's own space. Heaviest first.
    pub fn active_tiles(&self, asset: Asset, direction: Vec3) -> Result<Vec<ActiveTile>> {
        let unit =
            direction.try_normalize().ok_or_else(|| Error::argument("direction", "must be finite and not zero"))?;
        let mut state = self.state()?;
        let index = state.assets.index(asset)?;
        let views = state.scene()?.asset(index).ok_or_else(device_lost)?.impostor.method.views(unit);
        let mut active: Vec<ActiveTile> = Vec::new();
        for (tile, weight) in views.tiles.into_iter().zip(views.weights).filter(|&(_, weight)| weight > 0.0) {
            match active.iter_mut().find(|known| known.tile == tile) {
                Some(known) => known.weight += weight,
                None => active.push(ActiveTile { tile, weight }),
            }
        }
        active.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Ok(active)
    }
}
